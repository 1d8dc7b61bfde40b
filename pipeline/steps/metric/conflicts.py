"""Where the primary metric's ranking is at odds with the preferences or the gates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ....checks import gates, preferences, requirements
from ....checks.findings import Finding
from ....checks.gates import IsBeaten, Judged
from ....checks.values import Comparison, Value
from ...measure.comparisons import holm
from ...measure.metric import Metric
from ...prepare import Examples
from ..models.comparisons import Compared, lead_at_risk, lead_of
from ..models.fairness import Fairness
from ..models.metrics import Measured
from ..night import Night
from .gates import Gates


@dataclass(frozen=True)
class Conflicts:
    gates: list[Judged]
    """Without the misses that are muted."""
    muted: set[Judged]
    is_beaten: IsBeaten
    findings: list[Finding]
    """Those of the gates too."""
    wanted: list[tuple[str, str]]
    """For each unmuted reason to change the metric: a model that should be ahead, and the model that is."""
    held: list[tuple[str, str]]
    """The preferences that a new metric must agree with."""
    explained: list[tuple[str, str]]
    """The preferences that a requirement accounts for."""
    unconfirmed: list[tuple[str, str]]
    """Those that the metric is at odds with, but within the noise."""

    def barred(self, models: list[str]) -> set[str]:
        return gates.barred(models, self.gates, self.is_beaten)


def conflicts_of(night: Night, measured: Measured, compared: Compared, fairness: Fairness) -> Conflicts:
    found = Gates(night, measured, compared, fairness)
    examples, metric = night.judged, night.primary
    muted = {
        gate
        for gate in found.judged
        if gate.outcome == "missed" and gate.finding and night.is_muted(gate.finding)
    }
    findings = [
        gate.finding for gate in requirements.graded(found.judged, night.champion, muted) if gate.finding
    ]
    judged = [gate for gate in found.judged if gate not in muted]
    if examples is None:
        return Conflicts(judged, muted, found.is_beaten, findings, [], [], [], [])
    results = list(_tests(night, measured, compared, examples, examples.name in fairness.biased))
    findings += [result for result in results if isinstance(result, Finding)]
    tests = [result for result in results if not isinstance(result, Finding)]
    wanted, held, explained, unconfirmed = [], [], [], []
    for test, p_value in zip(tests, holm([test.p_value for test in tests]), strict=True):
        if requirements.explain(test.better, test.worse, judged, found.is_beaten):
            explained.append((test.better, test.worse))
            continue
        own = list(
            preferences.judge(
                test._replace(p_value=p_value),
                examples.name,
                metric.name,
                night.config.alarms.alpha,
                night.unit(metric),
            )
        )
        findings += own
        if not any(map(night.is_muted, own)):
            held.append((test.better, test.worse))
            wanted += [held[-1] for finding in own if finding.evidence_for == "change_metric"]
            unconfirmed += [held[-1] for finding in own if finding.evidence_for != "change_metric"]
    for outclassed in gates.leader_outclassed(measured.badness(examples), judged, found.is_beaten):
        findings.append(preferences.gate_against_ranking(outclassed, examples.name, metric.name))
        if not night.is_muted(findings[-1]):
            wanted.append((outclassed.rivals[0], str(outclassed.miss.model)))
    return Conflicts(judged, muted, found.is_beaten, findings, wanted, held, explained, unconfirmed)


def _tests(
    night: Night, measured: Measured, compared: Compared, examples: Examples, is_biased: bool
) -> Iterator[preferences.Tested | Finding]:
    """Each preference's test, or the finding that says why it has none."""
    metric, min_n = night.primary, night.config.alarms.min_n
    values, rows = measured.values(examples), compared.overall(examples, metric)
    for better, worse in dict.fromkeys((p.better, p.worse) for p in night.config.preferences):
        row = rows.get(frozenset((better, worse)))
        if is_biased:
            yield preferences.untested(
                better,
                worse,
                f"which examples of {examples.name} have {night.truth} depends on a model's output",
            )
        elif lacking := [model for model in (better, worse) if model not in values]:
            yield preferences.untested(better, worse, f"{lacking[0]} has no {metric.name} in {examples.name}")
        elif row is None or row.n < min_n:
            why = f"they share too few examples with {night.truth} in {examples.name} (min_n is {min_n})"
            yield preferences.untested(better, worse, why)
        elif _leads_by_lacking(measured, examples, values[worse], values[better], row):
            yield preferences.led_by_lacking(better, worse, examples.name, metric.name)
        else:
            scale = max(measured.scale(examples, model) for model in (better, worse))
            yield _test(metric, values[better], values[worse], row, scale)


def _leads_by_lacking(
    measured: Measured, examples: Examples, ours: Value, theirs: Value, row: Comparison
) -> bool:
    """Whether our model lacks more values than theirs, and those could undo its lead."""
    if measured.missing_share(examples, ours.model) <= measured.missing_share(examples, theirs.model):
        return False
    metric = measured.night.primary
    at_worst = measured.at_worst(examples, ours.model, metric, ours.value)
    return 0 < lead_of(metric, ours, theirs, row) <= lead_at_risk(metric, ours, theirs, row, at_worst)


def _test(metric: Metric, better: Value, worse: Value, row: Comparison, scale: float) -> preferences.Tested:
    ours, theirs = metric.badness(better.value), metric.badness(worse.value)
    behind = lead_of(metric, worse, better, row)
    half = math.inf if row.low is None or row.high is None else (row.high - row.low) / 2
    is_vague = behind > 0 and half > scale / 2
    shown = (better.value, worse.value) if ours >= theirs or not behind else None
    return preferences.Tested(better.model, worse.model, shown, behind, row.p_value, is_vague)
