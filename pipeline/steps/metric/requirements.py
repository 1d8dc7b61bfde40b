"""Looks for a gate on a measure that explains why users prefer a model: it is quicker, say, or cheaper."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....checks import requirements
from ....checks.values import is_significant
from ...config import TRAINING, Gate
from ...measure.metric import Metric
from ...prepare import Examples
from ...toml_text import toml_text
from ..models.comparisons import Compared
from ..models.fairness import Fairness
from ..models.metrics import Measured
from ..night import Night
from .conflicts import Conflicts, conflicts_of

Pairs = Sequence[tuple[str, str]]
"""Each is a model that users prefer, and the model that they prefer it to."""


class Proposed(NamedTuple):
    words: str
    toml: str


def propose_requirement(
    night: Night,
    measured: Measured,
    compared: Compared,
    fairness: Fairness,
    conflicts: Conflicts,
    pairs: Pairs,
) -> Proposed | None:
    """A gate that explains every pair and goes against no preference, once all are judged again with it."""
    examples = night.judged
    assert examples
    unwanted = {worse for _, worse in pairs}
    wanted = {better for better, _ in (*conflicts.held, *conflicts.explained)} - unwanted
    found = [
        (*limit, metric)
        for metric in _telling(night, compared, examples, pairs)
        if (limit := _limit(night, measured, examples, metric, wanted, unwanted))
    ]
    for _, bound, metric in sorted(found, key=lambda candidate: -candidate[0]):
        kind = "max" if metric.better == "lower" else "min"
        gate = Gate.model_construct(metric=metric.name).model_copy(update={kind: bound})
        gates = [*night.config.gates, gate]
        trial = replace(
            night, plan=replace(night.plan, config=night.config.model_copy(update={"gates": gates}))
        )
        left = conflicts_of(trial, measured, compared, fairness)
        newly_out = requirements.missing(left.gates).keys() - requirements.missing(conflicts.gates).keys()
        if not left.wanted and set(pairs) <= set(left.explained) and not wanted & newly_out:
            values = measured.values(examples, metric)
            unit = night.unit(metric).apart(*(values[model].value for model in pairs[0]))
            shown = " against ".join(unit.value(values[model].value) for model in pairs[0])
            words = (
                f"{pairs[0][0]} has the better {unit.named(metric.name)} ({shown}). Keep {night.primary.name} to "
                f"rank models, and add a gate: {metric.name} of at {'most' if kind == 'max' else 'least'} "
                f"{unit.exact(bound)} rules out {' and '.join(sorted(newly_out or unwanted))}."
            )
            return Proposed(words, f"[[gates]]\nmetric = {toml_text(metric.name)}\n{kind} = {bound:.15g}\n")
    return None


def is_better_in_quality(night: Night, compared: Compared, pairs: Pairs) -> bool:
    """Whether a preferred model clearly leads on a slice or by a built-in metric, and so is not only quicker."""
    assert night.judged
    for better, worse in pairs:
        tests = [
            (row, metric)
            for metric in night.plan.metrics
            if metric.measure in (None, night.primary.measure)
            for row in compared.of(night.judged, metric)
            if row.models == {better, worse}
        ]
        level = night.config.alarms.alpha / max(len(tests), 1)
        if any(
            row.behind(better, metric.better) < 0 and is_significant(row.p_value, level)
            for row, metric in tests
        ):
            return True
    return False


def _telling(night: Night, compared: Compared, examples: Examples, pairs: Pairs) -> Iterator[Metric]:
    """The metrics of other measures than the primary one, by which each preferred model is significantly better."""
    metrics = [metric for metric in night.plan.metrics if metric.measure not in (None, night.primary.measure)]
    for metric in metrics:
        rows, level = compared.overall(examples, metric), night.config.alarms.alpha / len(metrics)
        if all(
            (row := rows.get(frozenset((better, worse))))
            and row.behind(better, metric.better) < 0
            and is_significant(row.p_value, level)
            for better, worse in pairs
        ):
            yield metric


def _limit(
    night: Night, measured: Measured, examples: Examples, metric: Metric, wanted: set[str], unwanted: set[str]
) -> tuple[float, float] | None:
    """How far apart the two sides are for their size, and a round limit between them.

    The gate will hold in every dataset but train, so the wanted models must meet it in each.
    """
    sign = 1 if metric.better == "lower" else -1
    meeting = [
        sign * found.value
        for dataset in night.datasets.values()
        for model, found in measured.values(dataset, metric).items()
        if model in wanted and dataset.role not in TRAINING
    ]
    missing = [
        sign * found.value for model, found in measured.values(examples, metric).items() if model in unwanted
    ]
    if not meeting or not missing or max(meeting) >= min(missing):
        return None
    low, high = max(meeting), min(missing)
    return (high - low) / (abs(high) + abs(low)), sign * requirements.round_number(low, high) + 0.0
