"""Whether neighbours in the ranking could change places, were the suspects' labels other than they are."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ....sql import Snippet
from ...measure.metric import Metric
from ...measure.relabelling import Standing, fewest_to_turn
from ...measure.tallies import Rows
from ...prepare import Examples, Model
from ...tally.sample import sample_of
from ...tasks import Table
from ..models.metrics import Measured
from ..night import Night

MOST_RANKED = 6
"""The best models, whose order is tried."""
SAMPLED = 20_000
"""The examples that stand for those that are no suspects."""


def turns(
    night: Night, measured: Measured, examples: Examples, suspects: pl.DataFrame
) -> list[dict[str, object]]:
    """The rows of `label_turns`."""
    metric = _metric(night, examples)
    models = [_narrowed(examples.models[name]) for name in measured.ranking(examples, metric)[:MOST_RANKED]]
    if len(models) < 2:
        return []
    others = sample_of(examples, models, most=SAMPLED).frame.join(
        suspects, ["k1", "k2"], "anti", maintain_order="left"
    )
    values, badness = measured.values(examples, metric), measured.badness(examples, metric)
    rows: list[dict[str, object]] = []
    for place, pair in enumerate(itertools.pairwise(models), 1):
        ahead, behind = pair
        versions = _versions(suspects, behind)
        columns = ["actual", "w", *ahead.answer_columns, *behind.answer_columns]
        frame = pl.concat([part.select(columns) for part in (others, *versions)])
        frame = _with_terms(examples, frame, pair, metric)
        standings = []
        for model in pair:
            total = measured.whole_sums[examples.name, model.name].total("w")
            rest = total - float(suspects.filter(model.column("scored"))["w"].sum())
            own = _rows(examples, frame, model, metric, others.height, rest)
            standings.append(Standing(own, values[model.name].value, badness[model.name]))
        lines = np.arange(others.height, frame.height).reshape(len(versions), -1)
        rows.append(
            {
                "metric": metric.name,
                "place": place,
                "model_a": ahead.name,
                "model_b": behind.name,
                "lead": badness[behind.name] - badness[ahead.name],
                "turns_at": fewest_to_turn(metric, standings[0], standings[1], lines),
            }
        )
    return rows


def _metric(night: Night, examples: Examples) -> Metric:
    """The primary one, unless it needs every class's probability: there may be thousands, so they are not read."""
    has_one_score = all(len(model.score_columns) <= 1 for model in examples.models.values())
    if night.primary.needs == "prediction" or (
        night.primary.needs in ("score", "probability") and has_one_score
    ):
        return night.primary
    return night.metric(examples.task.loss)


def _narrowed(model: Model) -> Model:
    """Without its probability of each class."""
    return replace(model, probabilities=False, score_columns={}) if len(model.score_columns) > 1 else model


def _versions(suspects: pl.DataFrame, behind: Model) -> list[pl.DataFrame]:
    """The suspects under their own labels, under the suggested ones, and under those that `behind` would like."""
    labels = [pl.col("actual"), pl.col("suggested")]
    if behind.predicts:
        labels.append(pl.coalesce(behind.column("predicted"), "actual"))
    return [suspects.with_columns(actual=label) for label in labels]


def _with_terms(
    examples: Examples, frame: pl.DataFrame, models: Sequence[Model], metric: Metric
) -> pl.DataFrame:
    """Has the task's SQL work out the metric's terms under the labels that the frame has."""
    terms = {
        model.column(f"x_{name}"): Snippet(model.sql(term))
        for model in models
        for name, term in metric.row_terms.items()
    }
    if not terms:
        return frame
    engine, task, numbered = examples.engine, examples.task, frame.with_columns(line=pl.int_range(pl.len()))
    table = task.examples(engine, Table(engine.register(numbered), numbered.columns), models)
    table = task.priced(engine, table, models, examples.costs)
    return frame.hstack(engine.collect("tally/relabelled", examples=table, terms=terms).sort("line"))


def _rows(
    examples: Examples, frame: pl.DataFrame, model: Model, metric: Metric, sampled: int, rest: float
) -> Rows:
    """The first lines are `sampled` ones, and are weighted up to the `rest` of the dataset."""
    terms = {name: model.column(f"x_{name}") for name in metric.row_terms}
    has_value = pl.all_horizontal(
        model.column("scored"), *(pl.col(term).is_not_null() for term in terms.values())
    )
    w = frame.select(pl.col("w") * has_value).to_series().to_numpy(writable=True)
    if drawn := w[:sampled].sum():
        w[:sampled] *= max(rest, 0.0) / drawn
    names = {
        name: model.column(name) for name in ("predicted", "score") if model.column(name) in frame
    } | terms
    columns = {name: frame[column].fill_null(0).to_numpy() for name, column in names.items()}
    return Rows(w, frame["actual"].to_numpy(), examples.costs, columns)
