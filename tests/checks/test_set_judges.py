"""Drift, coverage, and moves of the metric between sets."""

import pytest
from boresight.checks import coverage, production, sets
from boresight.checks.commands import Commands
from boresight.checks.coverage import Hole
from boresight.checks.drift import ColumnDrift
from boresight.checks.production import Outlook
from boresight.checks.values import Comparison
from boresight.checks.winner import Challenge, Lead, winner_changes


def move(change, half):
    """Error is 0.1 on dev, so 0.01 is tolerated."""
    return sets.Move("A", "error", "dev", "production", 0.1, change, change - half, change + half, 0.0, 0.1)


def judged(**known):
    outlook = Outlook(model="A", reference="dev", dataset="production", **known)
    return {finding.check_name: finding.evidence_for for finding in production.judge(outlook)}


@pytest.mark.parametrize(
    ("distance", "psi", "p_adjusted", "drifted"),
    [
        (0.2, 0.0, 0.01, True),
        (0.02, 0.3, 0.01, True),
        (0.02, 0.02, 1e-9, False),
        (0.5, 1, 0.2, False),
        (0.5, 1, None, None),
    ],
)
def test_drift_is_both_significant_and_large(distance, psi, p_adjusted, drifted):
    row = ColumnDrift("dev", "production", "all", "all", "{}", "age", distance=distance, psi=psi)
    assert row.judged(p_adjusted, 0.05, 0.1).drifted is drifted


def test_a_column_that_separates_counts_only_if_it_is_sliced_by():
    holes = [
        Hole(1.0, "it is new", "year"),
        Hole(0.95, "it is new", "app", True),
        Hole(0.04, "it is new", "age"),
    ]
    found = coverage.uncovered("dev", "production", coverage.counted(holes), 0.05)
    assert [finding.column_name for finding in found] == ["app"]
    assert [finding.column_name for finding in coverage.separating("dev", "production", holes)] == ["year"]


def test_a_move_counts_once_its_whole_interval_is_past_the_tolerance():
    assert judged(measured=move(0.04, 0.02)) == {"production_gap": "change_sets"}
    assert judged(measured=move(0.025, 0.02)) == {}
    assert judged(estimated=[move(0.04, 0.02)]) == {
        "mix_moves_metric": "change_sets",
        "no_production_labels": "unchecked",
    }


def test_labels_of_the_same_examples_overrule_an_estimate():
    known = {"estimated": [move(0.04, 0.02)], "measured": move(0, 0.01)}
    assert judged(**known, is_all_labelled=True) == {"mix_moves_metric": None}
    assert judged(**known) == {"mix_moves_metric": "change_sets"}


def test_too_uncertain():
    assert judged(measured=move(0, 0.06), is_mostly_labelled=True) == {"too_uncertain": "inconclusive"}
    assert judged(measured=move(0, 0.04), is_mostly_labelled=True) == {}
    assert judged(obstacle="there is only one group") == {"too_little_data": "inconclusive"}


@pytest.mark.parametrize(
    ("measured", "swing", "reweighted", "how"),
    [
        (Lead(0.02, 0.001), Lead(0.04, 0.001), None, "on production, B is better"),
        (Lead(0.02, 0.001), Lead(0.03, 0.2), None, None),
        (None, None, Lead(0.02, 0.001), "on examples like production's, B would be better"),
        (Lead(-0.02, 0.001), None, Lead(0.02, 0.001), None),
    ],
)
def test_another_winner(measured, swing, reweighted, how):
    found = winner_changes(
        "dev", "production", "A", "error", [Challenge("B", measured, swing, reweighted)], 0.05, True
    )
    assert how in found.message if how else found is None


def test_gaps_among_the_sets_are_overfitting_only_where_the_sets_look_alike():
    worse = move(0.05, 0.01)
    assert sets.dev_against_test(worse, []).check_name == "dev_overfitted"
    assert sets.dev_against_test(worse, ["age"]).check_name == "dev_test_differ"
    assert sets.train_against_held_out(worse, []).check_name == "overfitting"
    assert sets.train_against_held_out(worse, ["age"]).check_name == "train_differs"
    assert sets.dev_against_test(move(-0.05, 0.01), []) is None


def test_the_size_that_would_tell_two_models_apart():
    """1,000 examples give ±0.02. A difference of 0.01 takes 1000 (2.8016 / 1.96 * 2)² = 8,173."""
    row = Comparison("dev", "all", "all", "{}", "error", "A", "B", True, 1000, 0.01, -0.01, 0.03, 0.33)
    assert [found.bound for found in sets.too_small(row, "B", sets.Aim(0.005, 0.05), 0.05)] == [8200]
    assert not list(sets.too_small(row, "B", sets.Aim(0.03, 0.05), 0.05))


@pytest.mark.parametrize(
    ("most", "advised"), [(5000, "resample --size 5000"), (600, "Add more graded examples")]
)
def test_larger_sets_are_advised_only_where_production_can_fill_them(most, advised):
    row = Comparison("dev", "all", "all", "{}", "error", "A", "B", True, 1000, 0.01, -0.01, 0.03, 0.33)
    (found,) = sets.too_small(row, "B", sets.Aim(0.005, 0.05), 0.05)
    assert advised in Commands(most=most).spelled(found.action)


def test_an_estimate_does_not_cancel_a_doubt_that_labels_raise():
    steady = {"estimated": [move(0, 0.01)], "with_noise": move(0, 0.02)}
    assert judged(**steady, measured=move(0.07, 0.07)) == {"too_uncertain": "inconclusive"}
    assert judged(**steady, measured=move(0.01, 0.07)) == {"no_production_labels": "unchecked"}


def test_estimates_that_disagree_ask_for_labels_until_labels_settle_it():
    known = {"estimated": [move(0, 0.01)], "by_class_shares": move(0.1, 0.03)}
    assert judged(**known)["estimates_disagree"] == "inconclusive"
    assert judged(**known, measured=move(0, 0.02)) == {}
    assert "estimates_disagree" not in judged(estimated=[move(0, 0.01)], by_class_shares=move(0.03, 0.03))
    assert "estimates_disagree" not in judged(estimated=[move(0.09, 0.02)], by_class_shares=move(0.1, 0.03))


def test_only_ample_labels_show_no_change():
    assert production.show_no_change([move(0.005, 0.02), None])
    assert not production.show_no_change([move(0, 0.06)])
    assert not production.show_no_change([move(0.025, 0.02)])
    assert not production.show_no_change([move(0, 0.02), move(0.1, 0.06)])
