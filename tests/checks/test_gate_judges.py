"""Gates and preferences, on single readings."""

import pytest
from boresight.checks import gates, preferences
from boresight.checks.gates import Limit, Place, Reading

DEV = Place("dev", "all", "all", "{}")


def always(miss, rival):
    return True


def judged(model, reading, champion=None, **limit):
    settings = {
        "gate": 1,
        "metric": "recall",
        "kind": "min",
        "bound": 0.9,
        "severity": "fail",
        "confident": False,
    }
    return gates.judge(Limit(**settings | limit), model, DEV, reading, 30, champion)


@pytest.mark.parametrize(
    ("reading", "confident", "outcome", "severity"),
    [
        (Reading(0.95, 0.9, 0.98, 100), False, "passed", None),
        (Reading(0.3 * 3, 0.8, 0.95, 100), False, "passed", None),
        (Reading(0.85, 0.8, 0.91, 100), False, "missed", "fail"),
        (Reading(0.85, 0.8, 0.91, 100), True, "passed", "info"),
        (Reading(0.85, 0.8, 0.89, 100), True, "missed", "fail"),
        (Reading(0.85, None, None, 100), True, "unjudged", "warn"),
        (Reading(1.0, 0.9, 1.0, 29), False, "unjudged", "warn"),
        (Reading(reason="no labels"), False, "unjudged", "warn"),
    ],
)
def test_a_reading_against_its_limit(reading, confident, outcome, severity):
    result = judged("A", reading, confident=confident)
    assert (result.outcome, result.finding and result.finding.severity) == (outcome, severity)


def test_only_the_champion_fails_the_run():
    assert judged("B", Reading(0.5, 0.4, 0.6, 100), champion="A").finding.severity == "warn"
    assert judged("A", Reading(0.5, 0.4, 0.6, 100), champion="A").finding.severity == "fail"


def test_leader_fails_gate():
    results = [judged("A", Reading(0.5, 0.4, 0.6, 100)), judged("B", Reading(0.95, 0.9, 0.98, 100))]
    (found,) = gates.leader_outclassed({"A": 0.03, "B": 0.05}, results, always)
    finding = preferences.gate_against_ranking(found, "dev", "error")
    assert (finding.check_name, finding.model, finding.evidence_for) == (
        "leader_fails_gate",
        "A",
        "change_metric",
    )
    assert gates.barred(["A", "B"], results, always) == {"A"}
    assert not gates.leader_outclassed({"A": 0.05, "B": 0.03}, results, always)
    assert not gates.leader_outclassed({"A": 0.03, "B": 0.03}, results, always)


def test_a_rival_that_was_not_judged_outclasses_nobody():
    results = [judged("A", Reading(0.5, 0.4, 0.6, 100)), judged("B", Reading(1.0, 0.5, 1.0, 3))]
    assert not gates.leader_outclassed({"A": 0.03, "B": 0.05}, results, always)


@pytest.mark.parametrize(
    ("behind", "p_value", "is_vague", "evidence"),
    [
        (-0.02, 0.001, False, []),
        (0.02, 0.001, False, ["change_metric"]),
        (0.02, 0.3, False, ["unchecked"]),
        (0.02, 0.3, True, ["inconclusive"]),
    ],
)
def test_a_preference_against_the_metric(behind, p_value, is_vague, evidence):
    tested = preferences.Tested("B", "A", (0.05, 0.03), behind, p_value, is_vague)
    assert [found.evidence_for for found in preferences.judge(tested, "dev", "error", 0.05)] == evidence


def test_preferences_in_a_circle():
    assert not list(preferences.circle([("A", "B"), ("B", "C"), ("A", "C")]))
    assert [f.check_name for f in preferences.circle([("A", "B"), ("B", "C"), ("C", "A")])] == [
        "preferences_conflict"
    ]


def test_a_rival_must_be_significantly_better_where_the_leader_misses():
    results = [judged("A", Reading(0.89, 0.85, 0.93, 100)), judged("B", Reading(0.91, 0.87, 0.95, 100))]
    assert not gates.leader_outclassed({"A": 0.03, "B": 0.05}, results, lambda miss, rival: False)


def test_a_gate_is_not_passed_by_skipping():
    assert judged("A", Reading(0.95, 0.9, 0.98, 100, at_worst=0.89)).outcome == "evaded"
    assert judged("A", Reading(0.95, 0.9, 0.98, 100, at_worst=0.91)).outcome == "passed"
