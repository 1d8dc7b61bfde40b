"""Requirements, on single readings."""

import pytest
from boresight.checks import gates, requirements
from boresight.checks.decision import Contest, Field, decide
from boresight.checks.gates import Limit, Place, Reading

DEV = Place("dev", "all", "all", "{}")
LATENCY = Limit(1, "latency", "max", 100, "fail", False, is_requirement=True)
PRICE = Limit(2, "usd", "max", 1, "fail", False, is_requirement=True)


def judged(limit=LATENCY, champion=None, **values):
    return [
        gates.judge(limit, model, DEV, Reading(value, n=100), 30, champion) for model, value in values.items()
    ]


def failing(results, champion=None, muted=()):
    graded = requirements.graded(results, champion, muted)
    return "".join(found.model for found in graded if found.finding and found.finding.severity == "fail")


def always(miss, rival):
    return True


def test_only_the_champion_or_every_model_fails_the_run():
    assert failing(judged(A=150, B=50)) == ""
    assert failing(judged(A=150, B=120)) == "AB"
    assert failing(judged(A=150)) == "A"
    assert failing(judged(champion="A", A=150, B=50), "A") == "A"
    assert failing(judged(champion="B", A=150, B=50), "B") == ""
    assert failing(judged(A=150, B=50) + judged(PRICE, A=0.5, B=2)) == "AB"
    both = judged(A=150, B=120)
    assert failing(both, muted=both[1:]) == ""


def test_a_leader_that_misses_one_is_no_evidence_against_the_metric():
    assert not gates.leader_outclassed({"A": 0.03, "B": 0.05}, judged(A=150, B=50), always)


def test_a_model_that_cannot_be_judged_is_not_known_to_meet_it():
    results = judged(A=50, B=None)
    assert [bool(requirements.unproven(model, results)) for model in "ABC"] == [False, True, True]


@pytest.mark.parametrize(
    ("values", "is_significant", "explained"),
    [
        ({"A": 150, "B": 50}, False, True),
        ({"A": 90, "B": 50}, True, False),
        ({"A": 150, "B": None}, True, False),
        ({"A": 300, "B": 150}, True, True),
        ({"A": 300, "B": 290}, False, False),
        ({"A": 150, "B": 300}, True, False),
    ],
)
def test_when_it_explains_a_preference(values, is_significant, explained):
    assert requirements.explain("B", "A", judged(**values), lambda miss, rival: is_significant) == explained


@pytest.mark.parametrize(
    ("low", "high", "limit"),
    [(55, 208, 100), (0.003, 0.02, 0.01), (101, 103, 102), (-9, -2, -5), (-1, 2, 0), (0.71, 0.78, 0.75)],
)
def test_a_limit_is_round_and_clear_of_both_sides(low, high, limit):
    assert requirements.round_number(low, high) == limit


def decided(leads, barred, **kind):
    """`leads` are over the champion, A, which misses a requirement."""
    contests = {
        (model, "A"): [Contest("dev", lead, 0.01, 1e-9, 1000, 0.01, **kind)] for model, lead in leads.items()
    }
    barred = dict.fromkeys(barred, "misses gates[1]")
    models = ["A", *leads]
    return decide(
        Field(
            metric="error",
            alpha=0.05,
            champion="A",
            models=models,
            contests=contests,
            barred=barred,
            unfit=barred,
        )
    )


def test_a_champion_that_misses_one_gives_way_to_the_best_that_does_not():
    assert decided({"B": -0.1, "C": -0.05, "D": 0.1}, "AD")[:2] == ("promote", "C")
    assert decided({"B": -0.1}, "A", is_live=True, is_arm=True)[:2] == ("promote", "B")
    stayed = decided({"B": 0.1}, "AB")
    assert stayed[:2] == ("stay", "A") and "no other model may take its place" in stayed.reason
