"""From findings to the verdict."""

import datetime as dt

import pytest
from boresight.checks import mutes
from boresight.checks.decision import Decision
from boresight.checks.drift import POOL
from boresight.checks.findings import Finding
from boresight.checks.verdict import decide, exit_status, next_step

METRIC = Finding("preference", "warn", "", dataset="dev", evidence_for="change_metric")
SETS = Finding("shared_ids", "warn", "", POOL, "test", evidence_for="change_sets")
DOUBT = Finding("too_uncertain", "warn", "", "Label more.", "production", evidence_for="inconclusive")
SPOILED = Finding("quarantined", "fail", "", "Mend it.", "test", evidence_for="inconclusive")
BROKEN = Finding("drift", "warn", "", "Mend it.", "production", evidence_for="fix_pipeline")
NOTE = Finding("no_production", "info", "", evidence_for="unchecked")


@pytest.mark.parametrize(
    ("findings", "verdict"),
    [
        ([NOTE], "keep"),
        ([DOUBT], "inconclusive"),
        ([DOUBT, METRIC], "change_metric"),
        ([DOUBT, SETS], "change_sets"),
        ([SETS, METRIC], "change_both"),
        ([SETS, SPOILED], "inconclusive"),
        ([SETS, SPOILED, METRIC], "change_metric"),
        ([SETS, METRIC, DOUBT, SPOILED, BROKEN], "fix_pipeline"),
    ],
)
def test_the_verdict(findings, verdict):
    assert decide(findings, "dev").name == verdict


def test_the_next_step_is_an_action_and_never_found_in_prose():
    prose = Finding(
        "uncovered", "warn", "", "A column named `boresight split` is new.", evidence_for="change_sets"
    )
    assert decide([prose, SETS], "dev").next_step == POOL.words.replace("split`", "split --out split.csv`")


def test_a_mute_holds_until_its_date():
    until = dt.date(2026, 3, 10)
    known = [mutes.Mute("shared_ids", "known", until), mutes.Mute("drift", "old", dt.date.max)]
    during, after = (mutes.applied([SETS], known, date) for date in (until, until + dt.timedelta(1)))
    assert (decide(during, "dev").name, decide(after, "dev").name) == ("keep", "change_sets")
    assert [finding.check_name for finding in after] == ["shared_ids", "mute_expired", "mute_unused"]


@pytest.mark.parametrize(
    ("findings", "statuses"),
    [
        ([NOTE], [0, 0, 0, 0]),
        ([Finding("drift", "warn", "")], [0, 0, 1, 0]),
        ([DOUBT], [0, 1, 1, 0]),
        ([BROKEN], [0, 1, 1, 0]),
        ([Finding("gate", "fail", "")], [1, 1, 1, 0]),
    ],
)
def test_the_exit_status(findings, statuses):
    verdict = decide(findings, "dev").name
    assert [exit_status(findings, verdict, on) for on in ("fail", "verdict", "warn", "never")] == statuses


def test_with_no_champion_and_no_winner_the_next_step_says_so():
    steps = [next_step(decide([], "dev"), Decision("stay", model, "")) for model in (None, "A")]
    assert "No model has won yet" in steps[0] and "work on the model" in steps[1]
