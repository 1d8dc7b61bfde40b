"""`sample` for a task without labels: graded answers, drawn at random, for people to review."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ..config import overridden
from ..errors import BoresightError
from ..inputs.cells import LONGEST_TO_REVIEW
from ..plan.layouts import as_names
from ..prepare import Examples, Model
from ..steps.labels.reviewing import why_no_sheet
from ..steps.night import Night
from ..tally.sample import sample_of
from ..tally.shown import shown_columns
from .candidates import KEY
from .copies import identified
from .files import append_csv, written_aside
from .ids import id_columns
from .sheets import with_shown


@dataclass(frozen=True)
class ToReview:
    dataset: str
    measure: str
    counts: dict[str, int]
    """The answers that were drawn, by model."""
    to_fill: list[str]
    """The column of people's values comes first."""
    formulas: int


def draw_reviews(
    night: Night, examples: Examples, models: Sequence[Model], size: int, seed: int, out: Path
) -> ToReview:
    """Writes `size` answers of each model that nobody has reviewed, to the same examples where it can.

    Each has the same chance, so the file needs no weights, and adds to earlier reviews that were drawn at random. It
    leaves out the judge's grade, which would sway the reviewer.
    """
    if why := why_no_sheet(night, examples):
        raise BoresightError(f"The file of `sample` {why}. Draw the answers to review yourself, at random.")
    config = night.config
    columns = overridden(config.columns, config.datasets[examples.name].columns)
    measure = night.plan.task.measures[night.primary.measure or 0]
    human = config.measures[measure.name].human or f"{measure.name}_by_people"
    metric = night.metric(measure.name)
    graded = examples.seen_by(metric)
    own = [graded.models[model.name] for model in models if model.name in graded.models]
    pool = sample_of(graded, own, [metric])
    pool = pool.where(pl.col("w") > 0)
    luck = np.random.default_rng(seed).random(pool.frame.height)
    parts = [pl.DataFrame(schema={"k1": pl.Int64, "k2": pl.Int64, "luck": pl.Float64, "model": pl.String})]
    for model in own:
        free = pool.frame.with_columns(luck=luck).filter(model.column("scored"))
        if reviewed := pool.outputs[model.number].get(measure.stands_for):
            free = free.filter(pl.col(reviewed).fill_null(0) == 0)
        parts.append(free.bottom_k(size, by="luck").select(*KEY, "luck", model=pl.lit(model.name)))
    rows = pl.concat(parts, how="vertical_relaxed")
    if rows.is_empty():
        raise BoresightError(
            f"{examples.name!r} has no graded answer that still needs a review. Add answers, or pass another --dataset."
        )
    rows = identified(examples, rows).sort("luck", "model")
    to_fill = [human, *as_names(columns.annotator)]
    sheet = rows.select(
        *id_columns(as_names(columns.id or "id")),
        pl.col("model").alias(columns.model or "model"),
        *(pl.lit(None, pl.String).alias(name) for name in to_fill),
    )
    sheet = with_shown(sheet, shown_columns(examples, rows, LONGEST_TO_REVIEW))
    with written_aside(out.parent) as scratch:
        formulas = append_csv(sheet, scratch / out.name)
    counts = dict(rows.group_by("model").len().sort("model").rows())
    return ToReview(examples.name, measure.name, counts, to_fill, formulas)
