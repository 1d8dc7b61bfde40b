"""A model's mistakes: the examples on which it has a loss."""

import polars as pl

from ...sql import Snippet, subquery
from ..inputs.spec import ROW_BITS
from ..measure.metric import Metric
from ..prepare import Examples, Model


def mistakes_of(examples: Examples, model: Model, metric: Metric) -> Snippet:
    """The rows of `sql/tally/mistakes.sql`, for a metric that has a `loss`."""
    assert metric.loss
    return subquery(
        "tally/mistakes",
        examples=examples.table,
        model=model.number,
        loss=Snippet(model.sql(metric.loss)),
        perfect=metric.perfect,
        better=metric.better,
        shows_value=metric.measure is not None,
        predicts=model.predicts,
        has_score=model.scores,
        has_probabilities=model.probabilities,
    )


def losses_of(examples: Examples, model: Model, metric: Metric, ids: pl.Series) -> pl.DataFrame:
    """The rows of `sql/tally/categorised.sql`, for ids as `with_ids` spells them."""
    sheet = ids.to_frame("id")
    if examples.ids is None:
        parts = pl.col("id").str.extract_groups(r"^(.*):(\d+)$").struct
        starts = {name: number << ROW_BITS for number, name in enumerate(examples.files)}
        start = parts[0].replace_strict(starts, default=None, return_dtype=pl.Int64)
        sheet = sheet.with_columns(k2=start + parts[1].cast(pl.Int64, strict=False))
    return examples.engine.collect(
        "tally/categorised",
        mistakes=mistakes_of(examples, model, metric),
        ids=examples.ids,
        sheet=examples.engine.register(sheet),
    )
