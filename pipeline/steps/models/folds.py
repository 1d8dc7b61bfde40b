"""Makes `cv`: each model over the folds, and each against the best."""

from collections.abc import Iterator, Mapping

import polars as pl

from ....checks import models as checks
from ....checks.findings import Finding
from ....checks.ranking import places
from ....checks.values import Value
from ...measure.comparisons import across_folds, holm
from ...measure.metric import Metric
from ..night import Night
from ..output import Output, part
from .metrics import Measured


def cross_validate(night: Night, measured: Measured) -> Output:
    parts, findings = [], list[Finding]()
    for examples in night.labelled:
        if not (segment := night.fold_segment(examples)):
            continue
        folds = measured.metrics.filter(
            pl.col("class").is_null(), pl.col("n") > 0, dataset=examples.name, segment=segment
        )
        primary = folds.filter(metric=night.primary.name)
        sizes = {(model, fold): n for model, fold, n in primary.select("model", "slice", "n").rows()}
        incomplete = list(checks.incomplete_folds(examples.name, list(examples.models), sizes))
        findings += incomplete
        complete = examples.models.keys() - {finding.model for finding in incomplete}
        for metric in night.plan.metrics:
            defined = folds.filter(metric=metric.name).drop_nulls("value")
            rows = list(_rows(metric, defined, complete, measured.values(examples, metric)))
            parts.append(part("cv", rows, dataset=examples.name, metric=metric.name, segment=segment))
    return Output(parts, findings)


def _rows(
    metric: Metric, folds: pl.DataFrame, complete: set[str], pooled: Mapping[str, Value]
) -> Iterator[dict[str, object]]:
    """Only a model with a value on the whole of every fold can be the best, or be tested against it."""
    values = {
        str(model): own["value"].to_numpy() for (model,), own in folds.group_by("model", maintain_order=True)
    }
    count = folds["slice_keys"].n_unique()
    rivals = [model for model in values if model in complete and len(values[model]) == count]
    best = next(iter(places({model: metric.badness(values[model].mean()) for model in rivals})), None)
    p_values = [
        across_folds(own - values[best]).p_value
        if best and model != best and model in rivals and count > 1
        else None
        for model, own in values.items()
    ]
    for (model, own), p_value, p_adjusted in zip(values.items(), p_values, holm(p_values), strict=True):
        yield {
            "model": model,
            "mean": own.mean(),
            "sd": own.std(ddof=1) if len(own) > 1 else None,
            "pooled": pooled[model].value if model in pooled else None,
            "folds": len(own),
            "best": model == best,
            "p_value": p_value,
            "p_adjusted": p_adjusted,
        }
