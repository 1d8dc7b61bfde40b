"""Whether the examples behind each metric are a fair sample: labels that follow an output, and models that skip."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ....checks import labelling
from ....checks import production as checks
from ....checks.findings import Finding
from ....checks.skipping import Skipped, skips
from ...config import TRAINING
from ...measure.columns import DriftColumn
from ...measure.labelling import uneven_coverage
from ...measure.metric import Metric
from ...measure.tallies import Floats, Sums
from ...prepare import Examples
from ...tally.sample import MOST_SAMPLED, sample_of
from ...tally.traffic import traffic_of
from ..night import Night
from ..output import Output
from .metrics import Measured
from .missing import missing_findings

SHARE_OF_ALPHA = 0.1
"""Setting labels aside hides what only they can show, so the test for it is this much stricter than others."""


@dataclass(frozen=True)
class Fairness(Output):
    biased: set[str]
    """The datasets whose labels depend on a model's output."""
    skipped: dict[tuple[str, str], Skipped]
    """By dataset and model, for the models that skip."""

    def at_worst(
        self, examples: Examples, model: str, metric: Metric, value: float, share: float = 0.0
    ) -> float:
        """A model's value with the examples that it skipped all wrong. `share` is what it skipped of a slice."""
        if not (skipped := self.skipped.get((examples.name, model))):
            return value
        worst = max(metric.limits(examples.costs), key=metric.badness)
        return skipped._replace(share=max(skipped.share, share)).at_worst(value, worst, not metric.loss)


def check_fairness(night: Night, measured: Measured) -> Fairness:
    labelled = [examples.whole for examples in night.datasets.values() if examples.whole.n_labelled]
    biases = {examples.name: found for examples in labelled if (found := label_bias(night, examples))}
    skipped = {
        (examples.name, model): found
        for examples in labelled
        if examples.role not in TRAINING
        for model, found in _skipped(night, measured, examples)
    }
    findings = [
        *biases.values(),
        *(finding for examples in night.labelled for finding in _weights_of_labels(night, examples)),
        *(skips(dataset, model, found) for (dataset, model), found in skipped.items()),
        *missing_findings(night, measured.metrics),
    ]
    return Fairness([], findings, set(biases), skipped)


def label_bias(night: Night, examples: Examples) -> Finding | None:
    """Where the chance of a label depends on an output, and no `sample_weight` corrects for it."""
    if examples.draws:
        is_needed = any(examples is needed for needed in (night.judged, night.reference))
        return labelling.empty_strata(examples.name, examples.draws.unseen, is_needed)
    if not 0 < examples.n_labelled < examples.n or "sample_weight" in examples.has:
        return None
    models = list(examples.models.values())
    labelled = sample_of(examples, models, most=MOST_SAMPLED).frame
    unlabelled = sample_of(examples, models, labelled=False, most=MOST_SAMPLED).frame.filter(
        ~pl.col("measurable")
    )
    outputs = examples.task.drift_columns(models, examples.classes, labelled=False)
    causes = [(column.name, pl.col(column.alias), column.levels) for column in outputs]
    predicted = {model.column("predicted") for model in models}
    if len(predictions := [column for column in outputs if column.alias in predicted]) > 1:
        causes.append(_disagreement(predictions))
    for name, values, levels in causes:
        has, lacks = (
            frame.select(values.cast(pl.Float64)).to_series().to_numpy() for frame in (labelled, unlabelled)
        )
        alpha = night.config.alarms.alpha * SHARE_OF_ALPHA / len(causes)
        if uneven := uneven_coverage(has, lacks, examples.n_labelled / examples.n, levels, alpha):
            is_needed = any(examples is needed for needed in (night.judged, night.reference))
            return checks.biased_labels(examples.name, name, *uneven, is_needed, night.truth)
    return None


def _disagreement(predictions: Sequence[DriftColumn]) -> tuple[str, pl.Expr, tuple[str, ...]]:
    """Reviewers are often sent the examples that models differ on, which no output shows by itself."""
    columns = [pl.col(column.alias) for column in predictions]
    is_shared = pl.sum_horizontal(column.is_not_null() for column in columns) > 1
    spread = pl.when(is_shared).then(pl.max_horizontal(columns) - pl.min_horizontal(columns))
    if predictions[0].levels:
        return "(models differ)", spread > 0, ("false", "true")
    return "(models differ by)", spread, ()


def _weights_of_labels(night: Night, examples: Examples) -> Iterator[Finding]:
    columns = night.plan.datasets[examples.name].column_names.get("labels", ())
    if examples.draws:
        yield from labelling.misfit(examples.name, examples.draws.stands_for, examples.n)
    elif "sample_weight" not in night.plan.datasets[examples.name].aliases and "sample_weight" in columns:
        yield labelling.unused_weights(examples.name)


def _skipped(night: Night, measured: Measured, examples: Examples) -> Iterator[tuple[str, Skipped]]:
    traffic, unscored = traffic_of(examples), _unscored(night, examples)
    weights = {
        model: _by_class(examples, measured.whole_sums[examples.name, model]) for model in examples.models
    }
    for model, own in weights.items():
        if n := traffic.skipped[model] + max(unscored, _failed_in_arm(night, examples, model)):
            share = n / (n + measured.whole_sums[examples.name, model].total("n_scored"))
            if not traffic.skipped[model] or traffic.arms:
                yield model, Skipped(n, share)
                continue
            fullest = np.max(list(weights.values()), axis=0)
            by_weight = 1 - own.sum() / fullest.sum() if fullest.any() else 0.0
            of_a_class = np.max(1 - own[fullest > 0] / fullest[fullest > 0], initial=0.0)
            yield model, Skipped(n, max(share, float(by_weight)), float(of_a_class))


def _failed_in_arm(night: Night, examples: Examples, model: str) -> int:
    """The labelled examples that an arm lost to invalid outputs, where it fails twice as often as another arm.

    No other model scored them, so they are no examples, and are taken to have labels as often as the rest.
    """
    staged, traffic = night.prepared.datasets[examples.name].staged, traffic_of(examples)

    def odds(name: str) -> float:
        return staged.failures(name).total() / max(staged.valid_rows(name), 1)

    if not any(traffic.are_arms(model, arm) and odds(model) > 2 * odds(arm) for arm in examples.models):
        return 0
    return round(odds(model) * traffic.scored[model] * examples.n_labelled / examples.n)


def _by_class(examples: Examples, sums: Sums) -> Floats:
    return np.bincount(sums.columns["actual"], sums.columns["w"], max(len(examples.classes), 1)).astype(float)


def _unscored(night: Night, examples: Examples) -> int:
    """The labels of a fixed set that no model scored. Not where they may belong to another set, window or sample."""
    dataset = night.prepared.datasets[examples.name]
    labels = dataset.staged.plan.inputs.get("labels")
    if examples.role == "production" or dataset.staged.plan.window or not labels or labels.repeats:
        return 0
    if night.config.datasets[examples.name].where or _shares_labels(night, examples.name):
        return 0
    unmatched = next(
        account.outcomes["unmatched"] for account in dataset.accounts if account.input == "labels"
    )
    return unmatched if unmatched < examples.n_labelled else 0


def _shares_labels(night: Night, name: str) -> bool:
    """Whether another dataset reads its labels from one of the same places."""

    def places(dataset: str) -> set[object]:
        labels = night.plan.datasets[dataset].inputs.get("labels")
        sources = [reading.layout.source for reading in labels.readings] if labels else []
        return {source.location if source.frame is None else id(source.frame) for source in sources}

    return any(places(name) & places(other) for other in night.plan.datasets if other != name)
