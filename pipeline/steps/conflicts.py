"""Where the primary metric's ranking is at odds with the preferences or the gates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...checks import gates, preferences
from ...checks.findings import Finding
from ...checks.gates import Judged
from ..measure.comparisons import holm, tested
from ..measure.intervals import Z
from ..prepare import Examples
from ..tally.slices import ALL
from .comparisons import ranking
from .gates import judge_gates
from .study import Study
from .verdict import muted


@dataclass
class Conflicts:
    gates: list[Judged]
    """Without the misses that are muted."""
    findings: list[Finding] = field(default_factory=list)
    wanted: list[tuple[str, str]] = field(default_factory=list)
    """For each unmuted reason to change the metric: a model that should be ahead, and the one that is."""
    held: list[tuple[str, str]] = field(default_factory=list)
    """The preferences that a new metric must agree with."""


def conflicts_of(study: Study, examples: Examples | None) -> Conflicts:
    """Its findings are those of the gates too."""
    judged = judge_gates(study)
    found = Conflicts([one for one in judged if not _is_muted_miss(study, one)])
    found.findings += [one.finding for one in judged if one.finding]
    if examples:
        _hold_to_preferences(study, examples, found)
        _hold_to_gates(study, examples, found)
    return found


def overall_values(study: Study, examples: Examples, metric: str) -> dict[str, float]:
    rows = study.table("metrics").filter(dataset=examples.name, segment=ALL.segment, metric=metric)
    return dict(rows.drop_nulls("value").select("model", "value").rows())


def _is_muted_miss(study: Study, one: Judged) -> bool:
    return one.outcome == "missed" and one.finding is not None and muted(study, one.finding).muted


def _hold_to_preferences(study: Study, examples: Examples, found: Conflicts) -> None:
    pairs = list(dict.fromkeys((one.better, one.worse) for one in study.config.preferences))
    tests = list(_tests(study, examples, pairs, found.findings))
    for test, p_value in zip(tests, holm([test.p_value for test in tests]), strict=True):
        adjusted = test._replace(p_value=p_value)
        findings = list(
            preferences.judge(adjusted, examples.name, study.primary.name, study.config.alarms.alpha)
        )
        found.findings += findings
        if not any(muted(study, finding).muted for finding in findings):
            found.held.append((test.better, test.worse))
            found.wanted += [found.held[-1] for one in findings if one.evidence_for == "change_metric"]


def _tests(
    study: Study, examples: Examples, pairs: Sequence[tuple[str, str]], untested: list[Finding]
) -> Iterator[preferences.Tested]:
    metric, min_n = study.primary, study.config.alarms.min_n
    values = overall_values(study, examples, metric.name)
    rows = study.table("comparisons").filter(dataset=examples.name, segment=ALL.segment, metric=metric.name)
    compared = {frozenset((row["model_a"], row["model_b"])): row for row in rows.to_dicts()}
    for better, worse in pairs:
        row = compared.get(frozenset((better, worse)))
        if lacking := [model for model in (better, worse) if model not in values]:
            why = f"{lacking[0]} has no {metric.name} in {examples.name}"
        elif row is None or row["n"] < min_n:
            why = f"they share too few labelled examples in {examples.name} (min_n is {min_n})"
        else:
            ours, theirs = metric.badness(values[better]), metric.badness(values[worse])
            half = math.inf if row["low"] is None else (row["high"] - row["low"]) / 2
            sign = (1 if row["model_a"] == better else -1) * (1 if metric.better == "lower" else -1)
            behind, p_value = sign * row["difference"], row["p_value"]
            if metric.better == "zero":
                behind, p_value = ours - theirs, _p_of_distances(study, examples, better, worse, p_value)
            is_vague = behind > 0 and half > max(ours, theirs) / 2
            shown = (values[better], values[worse]) if ours >= theirs or not behind else None
            yield preferences.Tested(better, worse, shown, behind, p_value, is_vague)
            continue
        untested.append(preferences.untested(better, worse, why))


def _p_of_distances(study: Study, examples: Examples, a: str, b: str, paired: float | None) -> float | None:
    """Values on opposite sides of zero can differ surely, and yet be equally far from it."""
    rows = study.table("metrics").filter(
        dataset=examples.name, segment=ALL.segment, metric=study.primary.name
    )
    first, second = (rows.filter(model=model).select("value", "low", "high").row(0) for model in (a, b))
    if paired is None or None in (*first, *second):
        return None
    # The models' errors may move together, and then the margins of their sum add up.
    error = (first[2] - first[1] + second[2] - second[1]) / (2 * Z)
    return max(paired, tested(first[0] + second[0], error**2).p_value or 0.0)


def _hold_to_gates(study: Study, examples: Examples, found: Conflicts) -> None:
    """A rival that ties for first place is no sign of a wrong metric."""
    order, metric = ranking(study, examples), study.primary
    badness = {name: metric.badness(v) for name, v in overall_values(study, examples, metric.name).items()}
    for one in gates.outclassed(order[0], found.gates, order) if order else ():
        if not math.isclose(badness[one.rivals[0]], badness[order[0]], rel_tol=1e-11):
            found.findings.append(preferences.gate_against_ranking(one, examples.name, metric.name))
            if not muted(study, found.findings[-1]).muted:
                found.wanted.append((one.rivals[0], order[0]))
