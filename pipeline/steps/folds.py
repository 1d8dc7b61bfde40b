"""Fills `cv`: each model over the folds, and each against the best."""

from collections.abc import Iterator

import polars as pl

from ...checks import models as checks
from ..measure.comparisons import across_folds, holm
from ..measure.metric import Metric
from ..prepare import Examples
from ..tally.slices import ALL
from .study import Study


def cross_validate(study: Study) -> None:
    for examples in study.labelled:
        if segment := study.fold_segment(examples):
            table = study.table("metrics").filter(pl.col("class").is_null(), dataset=examples.name)
            folds = table.filter(pl.col("n") > 0, segment=segment)
            complete = _complete(study, examples, folds)
            for metric in study.plan.metrics:
                pooled = dict(
                    table.filter(segment=ALL.segment, metric=metric.name).select("model", "value").rows()
                )
                rows = list(
                    _rows(metric, folds.filter(metric=metric.name).drop_nulls("value"), complete, pooled)
                )
                study.add("cv", rows, dataset=examples.name, metric=metric.name, segment=segment)


def _complete(study: Study, examples: Examples, folds: pl.DataFrame) -> set[str]:
    """The models that scored every fold whole. Skipping a hard fold, or part of one, would flatter a model."""
    sizes = {(model, fold): n for model, fold, n in folds.select("model", "slice", "n").rows()}
    whole = dict(folds.group_by("slice", maintain_order=True).agg(pl.col("n").max()).rows())
    complete = set()
    for model in examples.models:
        if short := [fold for fold, n in whole.items() if sizes.get((model, fold), 0) < n]:
            study.report([checks.incomplete_folds(examples.name, model, short)])
        else:
            complete.add(model)
    return complete


def _rows(
    metric: Metric, folds: pl.DataFrame, complete: set[str], pooled: dict[str, float | None]
) -> Iterator[dict[str, object]]:
    values = {
        str(model): part["value"].to_numpy()
        for (model,), part in folds.group_by("model", maintain_order=True)
    }
    rivals = [
        model
        for model in values
        if model in complete and len(values[model]) == folds["slice_keys"].n_unique()
    ]
    best = min(rivals, key=lambda model: float(f"{metric.badness(values[model].mean()):.12g}"), default=None)
    p_values = [
        across_folds(own - values[best]).p_value
        if best and model != best and model in rivals and len(own) > 1
        else None
        for model, own in values.items()
    ]
    for (model, own), p_value, p_adjusted in zip(values.items(), p_values, holm(p_values), strict=True):
        yield {
            "model": model,
            "mean": own.mean(),
            "sd": own.std(ddof=1) if len(own) > 1 else None,
            "pooled": pooled[model],
            "folds": len(own),
            "best": model == best,
            "p_value": p_value,
            "p_adjusted": p_adjusted,
        }
