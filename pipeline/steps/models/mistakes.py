"""Makes `mistakes` and `residuals`: where a model goes wrong, example by example."""

import polars as pl

from ...measure.metric import Metric
from ...prepare import Examples, Model
from ...tally.mistakes import mistakes_of
from ...tally.sample import DRAWN, sample_of, with_ids
from ...tally.shown import shown_as_json
from ..night import Night
from ..output import Output, part

MOST_MISTAKES = 100
RESIDUAL_BINS = 20
FEWEST_IN_BIN = 20


def list_mistakes(night: Night) -> Output:
    parts = []
    for examples in night.labelled:
        found = [
            _costliest(examples, model, metric).with_columns(model=pl.lit(model.name))
            for model in examples.models.values()
            if (metric := pricing(night, model))
        ]
        if found:
            frame = with_ids(examples, pl.concat(found))
            frame = frame.with_columns(shown_as_json(examples, frame)).drop("k1", "k2", "u", "doubt")
            shown = (
                examples.task.shown(frame[column], examples.classes) for column in ("actual", "predicted")
            )
            parts.append(part("mistakes", frame.with_columns(shown), dataset=examples.name))
        if "residuals" in examples.task.detail_tables and examples.whole.n_labelled:
            parts += [
                part("residuals", _residuals(examples.whole, model), dataset=examples.name, model=model.name)
                for model in examples.models.values()
            ]
    return Output(parts, [])


def pricing(night: Night, model: Model, *, signed: bool = True) -> Metric | None:
    """What says how bad one example is: the primary metric, if it can. Its errors may cancel only if `signed`."""
    metrics = (metric for metric in (night.primary, night.loss) if signed or metric.better != "zero")
    return next((metric for metric in metrics if metric.loss and not model.lacks(metric)), None)


def _costliest(examples: Examples, model: Model, metric: Metric) -> pl.DataFrame:
    mistakes = mistakes_of(examples, model, metric)
    frame = examples.engine.collect("tally/costliest", mistakes=mistakes, most=MOST_MISTAKES)
    return frame.sort("loss", "doubt", "u", "k2", descending=[True, False, False, False])


def _residuals(examples: Examples, model: Model) -> pl.DataFrame:
    frame = sample_of(examples, [model], most=DRAWN).scored_by(model).frame.filter(pl.col("w") > 0)
    bins, w = min(max(frame.height // FEWEST_IN_BIN, 1), RESIDUAL_BINS), pl.col("w")
    predicted, residual = pl.col(model.column("predicted")), pl.col("residual")
    rows = frame.with_columns(
        residual=predicted - pl.col("actual"), bin=(predicted.rank("min") - 1) * bins // pl.len()
    )
    reached = (w.cum_sum() / w.sum()).round(9)
    return (
        rows.sort("residual", maintain_order=True)
        .group_by("bin")
        .agg(
            *(
                residual.filter(reached >= percent / 100).first().alias(f"p{percent}")
                for percent in (10, 50, 90)
            ),
            predicted=(w * predicted).sum() / w.sum(),
            mean=(w * residual).sum() / w.sum(),
            n=pl.len(),
        )
        .sort("bin")
    )
