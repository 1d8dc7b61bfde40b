"""Makes `suspects` and `label_turns`: the labels most likely to be wrong, and whether the ranking rests on them."""

import polars as pl

from ...prepare import Examples
from ...tally.sample import with_ids
from ...tally.shown import shown_as_json
from ..models.metrics import Measured
from ..night import Night
from ..output import Output, part
from .turns import turns

MOST_SUSPECTS = 5000


def list_suspects(night: Night, measured: Measured) -> Output:
    parts = []
    for examples in (dataset.whole for dataset in night.datasets.values()):
        models = list(examples.models.values())
        if not examples.n_labelled or not any(model.predicts for model in models):
            continue
        found = examples.task.suspects(examples.engine, examples.table, models, MOST_SUSPECTS)
        if found.height:
            parts.append(part("suspects", _listed(examples, found), dataset=examples.name))
            parts.append(part("label_turns", turns(night, measured, examples, found), dataset=examples.name))
    return Output(parts, [])


def _listed(examples: Examples, found: pl.DataFrame) -> pl.DataFrame:
    task, rows = examples.task, with_ids(examples, found)
    return rows.select(
        "id",
        place=pl.int_range(1, pl.len() + 1),
        label=task.shown(rows["actual"], examples.classes),
        suggested=task.shown(rows["suggested"], examples.classes),
        score="doubt",
        shown=shown_as_json(examples, rows),
    )
