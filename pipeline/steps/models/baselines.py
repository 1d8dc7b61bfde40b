"""Holds each model against the baselines, and the ranking against other metrics and against slices."""

from collections.abc import Iterator

import numpy as np

from ....checks import models as checks
from ....checks.findings import Finding
from ...config import TRAINING
from ...measure.tallies import Sums
from ...prepare import Examples
from ..night import Night
from ..output import Output
from .comparisons import Compared
from .metrics import Measured


def judge_models(night: Night, measured: Measured, compared: Compared) -> Output:
    primary, alarms, findings = night.primary, night.config.alarms, list[Finding]()
    for examples in night.labelled:
        for model in examples.models:
            findings += _against_baselines(night, measured, examples, model)
        if examples.role not in TRAINING and len(order := measured.ranking(examples)) > 1:
            # Only metrics of overall quality have a say: precision and recall, for one, are meant to pull apart.
            overall = [metric for metric in night.plan.metrics if metric.name in examples.task.overall]
            badness = {metric.name: measured.badness(examples, metric) for metric in overall}
            findings += checks.disagreement(examples.name, primary.name, order[0], badness)
            rows = compared.of(examples, primary)
            findings += checks.reversals(
                rows, order[0], primary.better, alarms.alpha, alarms.min_n, night.unit()
            )
    return Output([], findings)


def class_weights(sums: Sums) -> checks.ClassWeights:
    return checks.ClassWeights(
        *(np.bincount(sums.columns["actual"], sums.columns[name]).tolist() for name in ("n", "w", "w2", "s"))
    )


def _against_baselines(night: Night, measured: Measured, examples: Examples, model: str) -> Iterator[Finding]:
    auc, macro_auc, error, r2 = (
        measured.overall.get((examples.name, name), {}).get(model)
        for name in ("auc", "macro_auc", "error", "r2")
    )
    sums = measured.whole_sums[examples.name, model]
    if reason := measured.why_undefined(examples, model, night.primary):
        yield checks.no_primary(examples.name, model, night.primary.name, reason)
    if area := auc or macro_auc:
        yield from checks.against_chance(area, examples.task.positive(examples.classes))
    if auc and class_weights(sums).differ_by_class_alone:
        yield checks.weights_cannot_move(auc)
    if error:
        yield from checks.against_majority(error, examples.classes, class_weights(sums))
    if r2:
        yield from checks.against_mean(r2)
