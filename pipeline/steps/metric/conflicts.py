"""Where the primary metric's ranking is at odds with the preferences or the gates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ....checks import gates, preferences
from ....checks.findings import Finding
from ....checks.gates import Judged
from ....checks.values import Comparison, Value
from ...measure.comparisons import holm, tested
from ...measure.intervals import Z
from ...measure.metric import Metric
from ...prepare import Examples
from ..models.comparisons import Compared
from ..models.metrics import Measured
from ..night import Night
from .gates import judge_gates


@dataclass(frozen=True)
class Conflicts:
    gates: list[Judged]
    """Without the misses that are muted."""
    findings: list[Finding]
    """Those of the gates too."""
    wanted: list[tuple[str, str]]
    """For each unmuted reason to change the metric: a model that should be ahead, and the model that is."""
    held: list[tuple[str, str]]
    """The preferences that a new metric must agree with."""


def conflicts_of(night: Night, measured: Measured, compared: Compared) -> Conflicts:
    judged, examples, metric = judge_gates(night, measured, compared), night.judged, night.primary
    findings = [gate.finding for gate in judged if gate.finding]
    judged = [
        gate
        for gate in judged
        if not (gate.outcome == "missed" and gate.finding and night.is_muted(gate.finding))
    ]
    if examples is None:
        return Conflicts(judged, findings, [], [])
    results = list(_tests(night, measured, compared, examples))
    findings += [result for result in results if isinstance(result, Finding)]
    tests = [result for result in results if not isinstance(result, Finding)]
    wanted, held = [], []
    for test, p_value in zip(tests, holm([test.p_value for test in tests]), strict=True):
        own = list(
            preferences.judge(
                test._replace(p_value=p_value), examples.name, metric.name, night.config.alarms.alpha
            )
        )
        findings += own
        if not any(map(night.is_muted, own)):
            held.append((test.better, test.worse))
            wanted += [held[-1] for finding in own if finding.evidence_for == "change_metric"]
    for outclassed in gates.leader_outclassed(measured.badness(examples), judged):
        findings.append(preferences.gate_against_ranking(outclassed, examples.name, metric.name))
        if not night.is_muted(findings[-1]):
            wanted.append((outclassed.rivals[0], str(outclassed.miss.model)))
    return Conflicts(judged, findings, wanted, held)


def _tests(
    night: Night, measured: Measured, compared: Compared, examples: Examples
) -> Iterator[preferences.Tested | Finding]:
    """Each preference's test, or the finding that says why it has none."""
    metric, min_n = night.primary, night.config.alarms.min_n
    values, rows = measured.values(examples), compared.overall(examples, metric)
    for better, worse in dict.fromkeys((p.better, p.worse) for p in night.config.preferences):
        row = rows.get(frozenset((better, worse)))
        if lacking := [model for model in (better, worse) if model not in values]:
            yield preferences.untested(better, worse, f"{lacking[0]} has no {metric.name} in {examples.name}")
        elif row is None or row.n < min_n:
            why = f"they share too few labelled examples in {examples.name} (min_n is {min_n})"
            yield preferences.untested(better, worse, why)
        else:
            scale = max(measured.scale(examples, model) for model in (better, worse))
            yield _test(metric, values[better], values[worse], row, scale)


def _test(metric: Metric, better: Value, worse: Value, row: Comparison, scale: float) -> preferences.Tested:
    ours, theirs = metric.badness(better.value), metric.badness(worse.value)
    behind, p_value = row.behind(better.model, metric.better), row.p_value
    if metric.better == "zero":
        behind, p_value = ours - theirs, _p_of_distances(better, worse, p_value)
    half = math.inf if row.low is None or row.high is None else (row.high - row.low) / 2
    is_vague = behind > 0 and half > scale / 2
    shown = (better.value, worse.value) if ours >= theirs or not behind else None
    return preferences.Tested(better.model, worse.model, shown, behind, p_value, is_vague)


def _p_of_distances(a: Value, b: Value, paired: float | None) -> float | None:
    """Values on opposite sides of zero can differ surely, and yet be equally far from it."""
    if paired is None or a.low is None or a.high is None or b.low is None or b.high is None:
        return None
    # The models' errors may move together, and then the margins of their sum add up.
    error = (a.high - a.low + b.high - b.low) / (2 * Z)
    return max(paired, tested(a.value + b.value, error**2).p_value or 0.0)
