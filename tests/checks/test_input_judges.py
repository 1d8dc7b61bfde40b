"""Tonight's inputs, alone and against earlier nights."""

import datetime as dt
from collections import Counter

from boresight.checks import nights, quality
from boresight.checks.nights import Snapshot
from boresight.checks.values import Value

TODAY = dt.date(2026, 3, 10)


def snapshot(days_ago=0, **changed):
    usual = Snapshot(
        TODAY,
        "production",
        "production",
        "v1",
        None,
        None,
        1000,
        500,
        None,
        '{"predictions": ["age"]}',
        '["cat"]',
        '["A"]',
        "{}",
    )
    return usual._replace(run_date=TODAY - dt.timedelta(days_ago), **changed)


def changes(**changed):
    earlier = [snapshot(days_ago) for days_ago in (3, 2, 1)]
    return [found.check_name for found in nights.changes(snapshot(**changed), earlier, earlier, [])]


def test_changes_since_earlier_nights():
    assert changes(n=1200, n_labelled=590, version="v2") == []
    assert changes(n=400, n_labelled=200) == ["volume_changed"]
    assert changes(n_labelled=100) == ["label_coverage_changed"]
    assert changes(role="dev", version="v2") == ["dataset_changed"]
    assert changes(models='["B"]') == ["new_model", "model_vanished"]
    assert changes(classes='["Cat", "dog"]', tags='{"blurry": 3}') == ["new_class", "new_tag"]
    assert changes(column_names='{"predictions": ["size"]}') == ["column_vanished"]


def test_a_step_in_the_metric():
    def error(value):
        return Value("production", "A", "error", value, value - 0.01, value + 0.01, 1000)

    earlier = [error(0.1), error(0.102), error(0.098)]
    assert [found.bound for found in nights.steps([error(0.13)], earlier, 0, 0.1, 0.05, 30, {"A": 0})] == [
        0.1
    ]
    assert not list(nights.steps([error(0.11)], earlier, 0, 0.1, 0.05, 30, {"A": 0}))
    assert not list(nights.steps([error(0.13)], earlier[:2], 0, 0.1, 0.05, 30, {"A": 0}))
    assert not list(nights.steps([error(0.13)], earlier, 0, 0.1, 0.05, 30, {"A": 0.4}))


def test_rows_left_out_do_not_water_down_the_quarantined_share():
    outcomes = {"used": 98, "quarantined": 2, "excluded": 900}
    (found,) = quality.quarantined("dev", "labels", outcomes, {("label", "is missing"): 2}, 0.01)
    assert (found.severity, found.value) == ("fail", 0.02)


def test_labels_that_match_nothing_may_be_of_other_days_unless_their_ids_look_different():
    def severities(ids, has_window):
        return [
            f.severity
            for f in quality.poor_join("dev", "labels", Counter(unmatched=50), 100, ids, has_window)
        ]

    assert severities(("7", "8"), has_window=False) == ["fail"]
    assert severities(("7", "8"), has_window=True) == []
    assert severities(("7", "007"), has_window=True) == ["fail"]


def test_missing_days():
    days = [TODAY - dt.timedelta(1), TODAY]
    assert [f.check_name for f in quality.freshness("production", days, {})] == ["freshness", "window_gaps"]
    assert not list(quality.freshness("production", days, dict.fromkeys(days, 5)))


def test_weighted_tags_that_are_absent_or_rare():
    found = quality.weighted_tags(
        "dev", {"gone": 5, "rare": 5, "plain": 1, "ample": 5}, {"rare": 9, "plain": 2, "ample": 10}
    )
    assert [(f.check_name, f.slice) for f in found] == [("tag_unmatched", "gone"), ("tag_rare", "rare")]
