"""New, continuing and resolved findings, and their causes, on small values."""

import datetime as dt
from dataclasses import replace

import pytest
from boresight.checks import mutes, own
from boresight.checks import nights as changes
from boresight.checks.causes import OUTPUT, with_causes
from boresight.checks.continuity import DAYS_KEPT, Earlier, Sight, dated, not_rechecked, past
from boresight.checks.findings import Finding


def day(number):
    return dt.date(2026, 3, 1) + dt.timedelta(number - 1)


def found(check, severity="warn", message="Off by 1.", dataset="production", **fields):
    return own.OwnFinding(check, severity, message, dataset=dataset, **fields)


def nights(**by_day):
    """From `d3=[findings]`, in the order of the dates."""
    dates = {day(int(name[1:])): findings for name, findings in by_day.items()}
    return [Earlier(date, [(f, date) for f in findings]) for date, findings in reversed(dates.items())]


GATE = found("gate", model="A", metric="error", subject="max 0.1")
DRIFT = found("drift", column_name="width")
GAP = found("production_gap", model="A", metric="error", evidence_for="change_sets")
MIX = replace(GAP, check_name="mix_moves_metric", segment="device", slice="phone")
BROKEN = found("broken_column", column_name="width", evidence_for="fix_pipeline")
APART = found("separating_column", column_name="width", evidence_for="unchecked")
SERVED = replace(GAP, check_name="fails_when_served", evidence_for="fix_pipeline", cause="A")
SMALL = found("set_too_small", dataset="dev", metric="error")
MINE = found("mine", dataset=None)
SIGHT = Sight(
    configured={"dev", "production"},
    own_checks={"mine"},
    models={"dev": {"A"}, "production": {"A"}},
    labelled={"dev", "production"},
    measured={(name, "A", "error", "all", "all") for name in ("dev", "production")},
    reference="dev",
    compared={("production", "width")},
    steady={("production", "width", "all", "all")},
)
UNLABELLED = replace(SIGHT, labelled={"dev"}, measured={("dev", "A", "error", "all", "all")})


@pytest.mark.parametrize(
    ("earlier", "tonight", "since"),
    [
        ({}, GATE, 9),
        ({"d2": [GATE], "d7": [GATE]}, replace(GATE, message="Off by 2.", value=2), 2),
        ({"d6": [GATE], "d7": [], "d8": [GATE]}, GATE, 8),
        ({"d8": [replace(GATE, first_seen=day(1))]}, GATE, 1),
        ({"d7": [GATE], "d8": [replace(GATE, first_seen=day(8))]}, GATE, 7),  # the 7th was filled in later
        ({"d7": [], "d8": [replace(GATE, first_seen=day(1))]}, GATE, 8),  # and here run again
        ({"d8": [replace(GATE, subject=None)]}, GATE, 8),
        ({"d8": [replace(GATE, muted=True)]}, GATE, 8),
        ({"d8": [GATE]}, replace(GATE, severity="fail"), 9),
        ({"d8": [replace(GATE, severity="fail")]}, GATE, 8),
        ({"d8": [GATE]}, replace(GATE, subject="max 0.1 for cat"), 9),
        ({"d8": [replace(GATE, evidence_for="unchecked")]}, GATE, 9),
        ({"d8": [replace(GAP, evidence_for=None)]}, GAP, 9),
        ({"d8": [MIX]}, replace(MIX, slice="watch"), 8),
        ({"d8": [DRIFT]}, replace(DRIFT, segment="device", slice="phone"), 8),
        ({"d8": [replace(DRIFT, segment="device", slice="phone")]}, DRIFT, 9),
        ({"d8": [found("new_class")]}, found("new_class"), 9),
        ({"d8": [MINE]}, replace(MINE, message="Off by 2.5e-3."), 8),
        ({"d8": [MINE]}, replace(MINE, message="Late by 1."), 9),
    ],
)
def test_first_seen(earlier, tonight, since):
    assert dated([tonight], day(9), nights(**earlier))[0].first_seen == day(since)


@pytest.mark.parametrize(
    ("old", "tonight", "sight", "status"),
    [
        (GATE, [], SIGHT, "resolved"),
        (GATE, [replace(GATE, severity="info")], SIGHT, "resolved"),
        (GATE, [replace(GATE, severity="fail")], SIGHT, None),
        (GATE, [replace(GATE, muted=True)], SIGHT, None),
        (GATE, [], UNLABELLED, "not_rechecked"),
        (GATE, [replace(GATE, evidence_for="unchecked")], SIGHT, "not_rechecked"),
        (GATE, [found("quarantined", "fail", evidence_for="inconclusive")], SIGHT, "not_rechecked"),
        (replace(GATE, segment="device", slice="gone"), [], SIGHT, "not_rechecked"),
        (GATE, [], replace(SIGHT, configured={"dev"}), None),
        (GAP, [], UNLABELLED, "not_rechecked"),
        (GAP, [found("too_uncertain", evidence_for="inconclusive")], SIGHT, "not_rechecked"),
        (MIX, [found("no_production_labels", "info", evidence_for="unchecked")], UNLABELLED, "resolved"),
        (MIX, [BROKEN], SIGHT, "not_rechecked"),
        (GAP, [found("dataset_changed", dataset="dev")], UNLABELLED, None),
        (SMALL, [SMALL], SIGHT, None),
        (APART, [replace(APART, column_name="age")], SIGHT, "resolved"),
        (replace(DRIFT, segment="device", slice="phone"), [DRIFT], SIGHT, None),
        (DRIFT, [], UNLABELLED, "resolved"),
        (DRIFT, [], replace(SIGHT, steady=()), "not_rechecked"),
        (found("broken_column", column_name="width"), [], SIGHT, "resolved"),
        (found("broken_column", column_name="width"), [], replace(SIGHT, compared=()), "not_rechecked"),
        (found("quarantined"), [], replace(SIGHT, models={"dev": {"A"}}), "not_rechecked"),
        (found("model_vanished", model="B"), [], SIGHT, None),
        (MINE, [], SIGHT, "resolved"),
        (MINE, [found("no_production_labels", "info", evidence_for="unchecked")], SIGHT, "not_rechecked"),
        (replace(MINE, model="A"), [own.could_not_run("mine", "fail", "")], SIGHT, "not_rechecked"),
    ],
)
def test_a_finding_is_resolved_only_where_the_run_looked_again(old, tonight, sight, status):
    ended = past(tonight, day(9), nights(d7=[old], d8=[old]), sight)
    expected = [(status, day(7), day(8))] if status else []
    assert [(row.status, row.finding.first_seen, row.last_seen) for row in ended] == expected


def test_what_is_not_looked_at_again_keeps_its_date_and_is_forgotten_in_the_end():
    earlier = [Earlier(day(3), [(GATE, day(2))]), *nights(d1=[GATE], d2=[GATE])]
    assert dated([GATE], day(4), earlier)[0].first_seen == day(1)
    assert [row.last_seen for row in past([], day(2 + DAYS_KEPT), earlier, UNLABELLED)] == [day(2)]
    assert past([], day(3 + DAYS_KEPT), earlier, UNLABELLED) == []


def test_a_model_that_is_not_served_warns_once_and_again_when_it_is():
    [first] = dated([GATE], day(1), [], unserved={"A"})
    [second] = dated([GATE], day(2), nights(d1=[first]), unserved={"A"})
    [third] = dated([GATE], day(3), nights(d1=[first], d2=[second]), unserved={"A"})
    [served] = dated([GATE], day(3), nights(d1=[first], d2=[second]))
    told = [(f.severity, f.first_seen.day) for f in (first, second, third, served)]
    assert told == [("warn", 1), ("info", 1), ("info", 1), ("warn", 3)]
    failure = replace(GATE, severity="fail")
    assert dated([failure], day(2), nights(d1=[failure]), unserved={"A"})[0].severity == "fail"


@pytest.mark.parametrize(
    ("findings", "causes"),
    [
        ([DRIFT, replace(DRIFT, column_name="age"), found("joint_drift"), MIX], [0, 0, 0, 0]),
        ([DRIFT, replace(DRIFT, column_name="age"), found("broken_column", column_name="width")], [0, 1, 0]),
        ([DRIFT, replace(DRIFT, dataset="europe")], [0, 1]),
        ([BROKEN, *(found("uncovered", column_name=name) for name in ("width", None, "age"))], [0, 0, 0, 1]),
        ([SERVED, GAP, replace(GAP, model="B"), found("winner_changes", model="B")], [0, 0, 1, 0]),
        (
            [found("broken_column", column_name="age"), replace(DRIFT, subject=OUTPUT), MIX, DRIFT],
            [0, 0, 0, 1],
        ),
        ([GAP, found("fails_when_served", model="A"), found("too_uncertain", dataset="dev")], [0, 0, 1]),
        (
            [GATE, replace(GATE, dataset="dev"), replace(GATE, model="B"), replace(GATE, subject="x")],
            [0, 0, 1, 2],
        ),
        ([found("freshness"), found("no_examples"), found("no_examples", dataset="dev")], [0, 0, 1]),
        ([found("primary_undefined", model=m, dataset=d, metric="auc") for m in "AB" for d in "xy"], [0] * 4),
        ([MINE, replace(MINE, message="Off by 2.")], [0, 1]),
        ([found("mine", message=f"Id {number} is late.") for number in (1, 2)], [0, 1]),
        ([Finding("weak_slice", "info", f"Weak where {rule}.") for rule in ("a > 1", "b > 1")], [0, 1]),
    ],
)
def test_causes(findings, causes):
    names = [finding.cause for finding in with_causes(findings)]
    assert [list(dict.fromkeys(names)).index(name) for name in names] == causes


def test_a_set_that_is_too_small_warns_once():
    told = [dated([SMALL], day(2), earlier)[0].severity for earlier in ([], nights(d1=[SMALL]))]
    assert told == ["warn", "info"]


@pytest.mark.parametrize(("before", "now", "told"), [(0.1, 0.7, 0.1), (0.01, 0.05, None), (0.4, 0.6, None)])
def test_a_share_that_doubles_is_worse(before, now, told):
    [tonight] = dated([replace(DRIFT, value=now)], day(2), nights(d1=[replace(DRIFT, value=before)]))
    assert (tonight.worsened_from, tonight.first_seen) == (told, day(1))


def test_effects_are_not_resolved_before_their_cause():
    ended = past([], day(2), nights(d1=[SERVED, replace(MIX, cause="A")]), UNLABELLED)
    assert [(row.finding.check_name, row.status) for row in ended] == [("fails_when_served", "not_rechecked")]
    lost = [found(check, cause="missing logs") for check in ("freshness", "too_little_data")]
    assert past([], day(2), nights(d1=lost), SIGHT) == []


@pytest.mark.parametrize(
    ("old", "sight", "subjects"),
    [
        ([GAP, SERVED], UNLABELLED, ["fails_when_served"]),
        ([GAP], UNLABELLED, ["production_gap"]),
        ([SERVED], SIGHT, []),
        ([replace(SERVED, muted=True)], UNLABELLED, []),
        ([SERVED], replace(UNLABELLED, models={"production": {"B"}}), []),
        ([BROKEN], replace(UNLABELLED, compared=()), []),
    ],
)
def test_trouble_that_labels_showed_stays_a_doubt_while_they_are_missing(old, sight, subjects):
    doubts = not_rechecked(past([], day(2), nights(d1=old), sight), sight)
    assert [(doubt.subject, doubt.evidence_for) for doubt in doubts] == [
        (s, "inconclusive") for s in subjects
    ]


def test_a_muted_broken_column_takes_its_drift_with_it():
    uncovered = found("uncovered", column_name="width", evidence_for="change_sets")
    findings = [BROKEN, DRIFT, APART, replace(DRIFT, column_name="age"), uncovered]
    marked = mutes.applied(findings, [mutes.Mute("broken_column", "cents", day(1))], day(1))
    assert [finding.muted for finding in marked] == [True, True, True, False, False]


def test_labels_that_come_back_are_no_change():
    def warns(*labelled):
        *earlier, now = (
            changes.Snapshot(
                day(1), "production", "production", "", None, None, 1000, n, None, "", "", "", ""
            )
            for n in labelled
        )
        return bool(list(changes.coverage(now, earlier)))

    assert not warns(1000, 0, 0, 0, 1000)
    assert warns(0, 0, 0, 1000) and warns(0, 1000, 1000, 0)
