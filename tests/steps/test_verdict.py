"""Every row of the verdict's table, from files to `runs.verdict`; and the mutes."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config, run
from projects import DATE, findings, run_project
from rivals import COLUMNS, PREFER_B, TASKS, rivals

ROW = np.arange(2000)
PREFER_A = [{"better": "A", "worse": "B"}]


def judged(folder, frame=None, task="binary", **settings):
    return run_project(
        folder, rivals(task) if frame is None else frame, task=task, columns=COLUMNS, **settings
    )


def evidence(result, kind):
    return set(result.tables["findings"].filter(evidence_for=kind, muted=False)["check_name"])


def next_step(result):
    return result.tables["runs"]["next_step"][0]


def shifted(task):
    """Dev, where A is bad on the 5% that are dark, and production, where 40% are."""

    def examples(dark, first_id):
        frame = rivals(task, wrong={"A": [*range(0, dark, 2), *range(1900, 1920)], "B": range(7, 2000, 13)})
        return frame.drop("tag").with_columns(id=ROW + first_id, light=np.where(dark > ROW, "dark", "bright"))

    return {
        "frame": examples(100, 0),
        "segments": ["light"],
        "datasets": {"production": {"predictions": examples(800, 5000)}},
    }


@pytest.mark.parametrize("task", TASKS)
class TestTable:
    def test_keep(self, tmp_path, task):
        result = judged(tmp_path, task=task, preferences=PREFER_A)
        assert (result.verdict, result.exit_status) == ("keep", 0)
        assert "`boresight slices`" in next_step(result)

    def test_change_metric_is_a_warning(self, tmp_path, task):
        result = judged(tmp_path, task=task, preferences=PREFER_B)
        assert (result.verdict, result.exit_status) == ("change_metric", 0)
        assert evidence(result, "change_metric") == {"preference"}
        assert "Paste the proposal" in next_step(result)

    def test_change_sets(self, tmp_path, task):
        result = judged(tmp_path, task=task, **shifted(task))
        assert (result.verdict, result.exit_status) == ("change_sets", 0)
        assert "`boresight resample" in next_step(result)

    def test_change_both(self, tmp_path, task):
        result = judged(tmp_path, task=task, preferences=PREFER_B, **shifted(task))
        assert result.verdict == "change_both"
        assert "Paste the proposal" in next_step(result)
        assert "`boresight resample" in next_step(result)

    def test_too_little_data_is_inconclusive(self, tmp_path, task):
        result = judged(tmp_path, rivals(task, n=29), task, preferences=PREFER_A)
        assert (result.verdict, result.exit_status) == ("inconclusive", 0)
        assert "too_little_data" in evidence(result, "inconclusive")

    def test_too_much_quarantined_is_inconclusive_whatever_the_rest_shows(self, tmp_path, task):
        frame = rivals(task, id=[*range(1900), *[None] * 100])
        result = judged(tmp_path, frame, task, preferences=PREFER_B)
        assert (result.verdict, result.exit_status) == ("inconclusive", 1)
        assert "`boresight validate --" in next_step(result)


def test_keep_says_what_it_could_not_check(tmp_path):
    for models, words in ((["A"], "With one model"), (["A", "B"], "No preferences")):
        result = judged(tmp_path, models=models)
        (note,) = findings(result, "no_preferences")
        assert (result.verdict, note["evidence_for"], note["message"].startswith(words)) == (
            "keep",
            "unchecked",
            True,
        )


@pytest.mark.parametrize(("a", "b", "verdict"), [(200, 210, "keep"), (3, 6, "inconclusive")])
def test_a_lead_within_the_noise_is_no_reason_to_change(tmp_path, a, b, verdict):
    result = judged(tmp_path, rivals(wrong={"A": range(a), "B": range(1000, 1000 + b)}), preferences=PREFER_B)
    assert result.verdict == verdict
    assert "cannot tell them apart" in findings(result, "preference")[0]["message"]


def test_biases_of_opposite_sign_and_equal_size_contradict_no_preference(tmp_path):
    noise = np.where(ROW % 2, 1.0, -1.0)
    frame = pl.DataFrame({"label": ROW * 1.0, "pred_A": ROW + 1 + noise, "pred_B": ROW - 1.01 + noise})
    assert (
        judged(
            frame=frame, folder=tmp_path, task="regression", preferences=PREFER_B, metric={"primary": "bias"}
        ).verdict
        == "keep"
    )


def test_a_gate_that_every_model_misses_fails_the_run_and_keeps_the_metric(tmp_path):
    result = judged(tmp_path, gates=[{"metric": "error", "max": 0.01}])
    assert (result.verdict, result.exit_status) == ("keep", 1)
    assert "mend what fails" in next_step(result)


def test_test_stands_in_for_dev(tmp_path):
    result = run_project(
        tmp_path, datasets={"test": {"predictions": rivals()}}, columns=COLUMNS, preferences=PREFER_B
    )
    assert (result.verdict, findings(result, "preference")[0]["dataset"]) == ("change_metric", "test")


@pytest.mark.parametrize(
    "settings",
    [
        {"frame": rivals().clear()},
        {"frame": rivals(), "where": "id < 0"},
        {"frame": rivals(label=[None] * 2000)},
        {"frame": rivals(pred_A=ROW * 0, pred_B=ROW * 0), "metric": {"primary": "precision"}},
        {"frame": rivals(tag=["x"] * 2000), "metric": {"weights": {"x": 0}}},
        {"datasets": {"production": {"predictions": rivals(), "where": "id < 0"}}},
    ],
    ids=["no rows", "all excluded", "no labels", "undefined", "no weight", "no production"],
)
def test_with_nothing_to_judge_the_verdict_is_inconclusive(tmp_path, settings):
    result = judged(tmp_path, **settings, gates=[{"metric": "error", "max": 1}])
    assert result.verdict == "inconclusive"
    assert "`boresight run --" in next_step(result)


def mute(check_name, until=DATE, **more):
    return {"check_name": check_name, "reason": "known", "until": until, **more}


GATED = {"gates": [{"metric": "error", "max": 0.5, "segment": "tag"}], "alarms": {"min_n": 20}}


def test_a_muted_finding_is_stored_and_counts_for_nothing_through_its_last_day(tmp_path):
    mutes = [mute("Gate", slice="EXPLICIT", model="A", dataset="dev"), mute("preference")]
    result = judged(tmp_path, **GATED, preferences=PREFER_B, mute=mutes)
    assert (result.verdict, result.exit_status) == ("keep", 0)
    muted = result.tables["findings"].filter("muted").select("check_name", "severity", "mute_reason")
    assert muted.rows() == [("gate", "fail", "known"), ("preference", "warn", "known")]
    assert not findings(result, "mute_unused")


def test_a_mute_that_has_ended_or_matches_nothing_says_so(tmp_path):
    mutes = [
        mute("gate", "2026-03-09"),
        mute("gates"),
        mute("gate", slice="other"),
        mute("drift", "2020-01-01"),
    ]
    result = judged(tmp_path, **GATED, mute=mutes)
    assert (result.verdict, result.exit_status) == ("change_metric", 1)
    assert [row["severity"] for row in findings(result, "mute_expired")] == ["warn", "info"]
    assert [row["message"] for row in findings(result, "mute_unused")] == [
        "mute[2] of 'gates' matches no finding of this run. Did you mean 'gate'?",
        "mute[3] of 'gate' matches no finding of this run.",
    ]


def test_a_job_that_fails_on_warnings_stops_an_unserved_challenger_on_every_date(tmp_path):
    labels = [n % 2 for n in range(400)]
    right = pl.DataFrame({"id": range(400), "model": "live", "label": labels, "prediction": labels})
    worse = right.with_columns(
        model=pl.lit("new"),
        prediction=pl.when(pl.col("id") < 80).then(1 - pl.col("label")).otherwise("label"),
    )
    config = load_config(
        {
            "task": "binary",
            "champion": "live",
            "gates": [{"metric": "error", "max_worsening": 0.01}],
            "datasets": {
                "dev": {"predictions": pl.concat([right, worse])},
                "production": {"predictions": right.with_columns(pl.col("id") + 1000)},
            },
        }
    )

    def night(day, fail_on):
        result = run(config, date=f"2026-03-0{day}", store=tmp_path, fail_on=fail_on)
        gates = result.tables["findings"].filter(check_name="gate", model="new")
        return result.exit_status, gates["severity"].to_list()

    assert night(1, "warn") == night(2, "warn") == (1, ["warn"])
    assert night(3, "fail") == (0, ["info"])
