"""Which model to ship, from single contests."""

import numpy as np
import pytest
from boresight.checks.decision import Contest, Field, decide
from boresight.checks.sets import labels_needed
from boresight.checks.skipping import Skipped
from scipy import stats


def contest(lead, half=0.01, **kind):
    p_value = 2 * stats.norm.sf(abs(lead) / (half / 1.959964))
    return Contest("production" if kind.get("is_live") else "dev", lead, half, p_value, 1000, 0.01, **kind)


def shadow(lead, half=0.01):
    return contest(lead, half, is_live=True, is_nightly=True)


def arm(lead, half=0.01):
    return shadow(lead, half)._replace(is_arm=True)


def decided(*contests, champion="A", **known):
    """`contests` are of B against A."""
    both = {("B", "A"): contests, ("A", "B"): [found._replace(lead=-found.lead) for found in contests]}
    return decide(
        Field(metric="error", alpha=0.05, champion=champion, models=["B", "A"], contests=both, **known)
    )


@pytest.mark.parametrize(
    ("contests", "decision"),
    [
        ([contest(0.015)], ("promote", "B")),
        ([contest(0.005)], ("stay", "A")),
        ([contest(-0.05)], ("stay", "A")),
        ([], ("stay", "A")),
        ([arm(0.015)], ("stay", "A")),
        ([arm(0.02), contest(-0.05)], ("promote", "B")),
        ([arm(-0.02), contest(0.05)], ("roll_back", "B")),
        ([arm(0, 0.1), contest(0.05)], ("stay", "A")),
        ([shadow(-0.05), contest(0.05)], ("stay", "A")),
        ([shadow(0), contest(0.05)], ("stay", "A")),
        ([shadow(0, 0.1), contest(0.05)], ("promote", "B")),
        ([contest(0.05, allowance=0.045)], ("stay", "A")),
        ([contest(0.05, allowance=0.02)], ("promote", "B")),
    ],
)
def test_a_challenger_against_the_champion(contests, decision):
    assert decided(*contests)[:2] == decision


def test_a_barred_or_refuted_winner_is_not_promoted():
    stayed = decided(contest(0.05), barred={"B": "misses gates[1]"})
    assert stayed.name == "stay" and stayed.reason.endswith("but it misses gates[1].")
    assert decided(contest(0.05), refuted={("B", "A")}).name == "stay"
    assert decided(arm(0.05), refuted={("B", "A")}).name == "promote"


def test_with_no_champion_a_model_must_clearly_lead():
    assert decided(contest(-0.05), champion=None)[:2] == ("promote", "A")
    assert decided(contest(0.005), champion=None)[:2] == ("stay", None)
    assert decided(contest(0.05), champion=None, barred={"B": "misses gates[1]"})[:2] == ("promote", "A")


def test_one_model_has_no_decision():
    assert decide(Field(metric="error", alpha=0.05, champion="A", models=["A"], contests={})) is None


def test_the_labels_that_it_would_take():
    """It takes 15.7 (sd / difference)² for each of two arms: 3,140 in all for a tenth of the sd, at 5% and 80%."""
    assert labels_needed(400, 1.959964 * 0.1, 0.1, 0.05) == 3200
    assert "It would take about 2,100 " in decided(contest(0.005)).reason


@pytest.mark.simulation
def test_equal_arms_are_left_alone_in_95_months_of_100():
    random = np.random.default_rng(0)
    leads = random.normal(0, 0.01 / 1.959964, (2000, 30))
    alarms = [decided(arm(month[np.abs(month).argmax()])).name != "stay" for month in leads]
    assert 0.02 < np.mean(alarms) <= 0.05


def test_a_value_with_the_skipped_examples_all_wrong():
    assert Skipped(100, 0.1).at_worst(0.05, 1.0, False) == pytest.approx((0.05 * 900 + 100) / 1000)
    assert Skipped(10, 0.01, 0.5).at_worst(0.9, 0.0, True) == pytest.approx(0.45)
    assert Skipped(100, 0.1).at_worst(2.0, np.inf, False) == np.inf


def test_a_lead_beyond_its_interval_that_is_not_yet_clear_says_why():
    assert "could still be chance, since it is tested every night" in decided(arm(0.012)).reason
    assert "be chance" not in decided(arm(0.005)).reason
