"""`sample`, and what a run makes of its file."""

import re
import shlex

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import BoresightError, load_config
from boresight.pipeline.cli import main
from boresight.pipeline.sets.sample import sample
from projects import DATE, findings, metric, run_project, run_without_catalog
from simulated import SETTINGS, two_models

N = 6000


def logs(seed=0, n=N):
    """Simulated: calibrated scores of A, and B, which overrules A on one example in twenty."""
    random = np.random.default_rng(seed)
    score = random.beta(0.4, 0.4, n)
    other = np.where(random.random(n) < 0.05, 1 - score, score)
    label = (random.random(n) < score).astype(int)
    return pl.DataFrame({"id": [f"e{seed}-{i}" for i in range(n)], "A": score, "B": other, "label": label})


LOGS = logs()
WRONG = {model: ((LOGS[model] >= 0.5) != LOGS["label"]).to_numpy().astype(float) for model in "AB"}
PAIR = {"columns": {"score": "{model}"}, "models": ["A", "B"], "champion": "A"}


def config(labels=None, **production):
    production = {"predictions": LOGS.drop("label"), **production}
    if labels is not None:
        production["labels"] = labels
    return load_config({"task": "binary", **PAIR, "datasets": {"production": production}})


def fill(path, rows=None):
    sheet = pl.read_csv(path, schema_overrides={"label": pl.Int64})
    truth = sheet.select("id").join(LOGS, "id", maintain_order="left")["label"]
    sheet = sheet.with_columns(label=pl.when(pl.int_range(pl.len()) < (rows or sheet.height)).then(truth))
    sheet.write_csv(path)
    return sheet


def ran(folder, labels):
    return run_without_catalog(config(labels), date=DATE, store=folder / "results")


def error(result):
    return metric(result, "error", model="A")


def difference(result):
    return result.tables["comparisons"].filter(metric="error", segment="all").row(0, named=True)


def weighted_error(sheet, weight="sample_weight"):
    rows = sheet.drop_nulls("label").join(LOGS.drop("label"), "id")
    return np.average((rows["A"] >= 0.5) != rows["label"], weights=rows[weight])


def test_a_filled_file_needs_no_other_setting_and_gives_the_interval_that_was_said(tmp_path):
    datasets = {"dev": {"predictions": logs(1)}, "production": {"predictions": LOGS.drop("label")}}
    with_dev = load_config({"task": "binary", **PAIR, "datasets": datasets})
    made = sample(with_dev, 200, out := tmp_path / "s.csv", compare=("A", "B"))
    empty = pl.read_csv(out)
    assert empty.columns == ["id", "sample_weight", "label", "boresight_sample"]
    assert (empty["id"].n_unique(), empty["label"].null_count()) == (200, 200)
    assert empty["sample_weight"].sum() == pytest.approx(N)
    sheet, result = fill(out), ran(tmp_path, str(out))
    assert error(result)["value"] == pytest.approx(weighted_error(sheet))
    found, truth = difference(result), WRONG["A"] - WRONG["B"]
    half = (found["high"] - found["low"]) / 2
    assert found["low"] < truth.mean() < found["high"]
    assert half == pytest.approx(made.half_width, rel=0.25)
    assert half < 1.96 * truth.std() / 200**0.5 / 3
    assert "B is worse than A" in result.tables["runs"]["decision_reason"][0]
    assert not findings(result, "sample_misfit") + findings(result, "biased_labels")


def test_weights_in_any_other_file_still_need_naming_and_say_so(tmp_path):
    sample(config(), 200, out := tmp_path / "s.csv")
    sheet = fill(out).drop("boresight_sample").with_columns(one=1)
    result = ran(tmp_path, sheet)
    assert error(result)["value"] == pytest.approx(weighted_error(sheet, "one"))
    assert findings(result, "sample_weight_unused")


def test_a_stratum_s_labels_stand_for_its_empty_rows_even_from_a_spreadsheet(tmp_path):
    sample(config(), 200, out := tmp_path / "s.csv", compare=("A", "B"))
    sheet = fill(out, 120).with_columns(pl.col("sample_weight").round(2))
    text = sheet.sort("id").write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    out.write_bytes(text.encode("utf-8-sig"))
    raised = pl.col("sample_weight") * (pl.len() / pl.col("label").count()).over("boresight_sample")
    result = ran(tmp_path, str(out))
    assert error(result)["value"] == pytest.approx(weighted_error(sheet.with_columns(raised)))
    assert error(ran(tmp_path, sheet.drop_nulls("label")))["value"] == pytest.approx(error(result)["value"])
    assert not findings(result, "sample_misfit")


def test_a_stratum_with_no_label_sets_the_labels_aside_and_lost_rows_are_told(tmp_path):
    sample(config(), 200, out := tmp_path / "s.csv", compare=("A", "B"))
    sheet, is_light = fill(out), pl.col("sample_weight") < 20
    result = ran(tmp_path, sheet.with_columns(label=pl.when(is_light).then("label")))
    assert "partly filled" in findings(result, "biased_labels")[0]["message"]
    deleted = ran(tmp_path, sheet.filter(is_light))
    assert findings(deleted, "sample_misfit")
    assert findings(deleted, "biased_labels")


def test_older_labels_count_once_whether_the_file_replaces_or_joins_them(tmp_path):
    complaints = LOGS.filter(pl.Series(WRONG["A"] > 0)).head(500).select("id", "label")
    made = sample(config(complaints), 400, out := tmp_path / "s.csv")
    empty = pl.read_csv(out, schema_overrides={"label": pl.Int64})
    assert (made.kept, empty["label"].null_count()) == (500, 400)
    assert empty["sample_weight"].sum() == pytest.approx(N)
    fill(out)
    alone, beside = (error(ran(tmp_path, labels)) for labels in (str(out), [complaints, str(out)]))
    assert alone["low"] < WRONG["A"].mean() < alone["high"]
    assert (beside["value"], beside["n"]) == (pytest.approx(alone["value"]), 900)


def test_labels_that_come_later_from_elsewhere_leave_the_estimate_to_the_draw(tmp_path):
    sample(config(), 400, out := tmp_path / "s.csv")
    sheet = fill(out)
    complaints = LOGS.filter(pl.Series(WRONG["A"] > 0)).head(100).select("id", "label")
    assert set(complaints["id"]) & set(sheet["id"])
    result = ran(tmp_path, [complaints, str(out)])
    assert (error(result)["value"], error(result)["n"]) == (pytest.approx(weighted_error(sheet)), 400)
    assert result.tables["quarantine"].is_empty()


def test_a_complaint_does_not_fill_an_empty_row_of_the_draw(tmp_path):
    sample(config(), 400, out := tmp_path / "s.csv")
    sheet = fill(out, 200)
    complaints = LOGS.filter(pl.Series(WRONG["A"] > 0)).select("id", "label")
    assert error(ran(tmp_path, [complaints, sheet]))["value"] == pytest.approx(
        error(ran(tmp_path, sheet))["value"]
    )


def test_a_correction_keeps_the_weight_that_the_example_was_drawn_with(tmp_path):
    sample(config(), 200, out := tmp_path / "s.csv")
    sheet = fill(out).with_columns(at=pl.lit("2026-01-01"))
    mended = sheet.head(30).select("id", label=1 - pl.col("label"), at=pl.lit("2026-01-02"))
    project = config([sheet, mended], columns={"label_time": "at"})
    result = run_without_catalog(project, date=DATE, store=tmp_path / "results")
    assert error(result)["value"] == pytest.approx(weighted_error(sheet.update(mended, on="id")))


def test_draws_that_overlap_lose_no_label(tmp_path):
    sheets = []
    for seed in (0, 1):
        sample(config(), 600, out := tmp_path / f"{seed}.csv", seed=seed, compare=("A", "B"))
        sheets.append(fill(out))
    result, distinct = ran(tmp_path, sheets), pl.concat(sheets)["id"].n_unique()
    assert error(result)["n"] == distinct < 1000
    assert error(result)["weight"] == pytest.approx(N)
    assert difference(result)["difference"] == pytest.approx((WRONG["A"] - WRONG["B"]).mean(), abs=0.004)
    assert not findings(result, "biased_labels")


def test_beside_the_annotators_the_file_breaks_ties_and_its_copies_cast_no_vote(tmp_path):
    first = LOGS.head(200).select("id", "label", rater=pl.lit("x"))
    is_tied = pl.int_range(pl.len()) < 100
    second = first.with_columns(
        label=pl.when(is_tied).then(1 - pl.col("label")).otherwise("label"), rater=pl.lit("y")
    )
    settings = {"predictions": LOGS.head(400).drop("label"), "columns": {"annotator": "rater"}}
    sample(config([first, second], **settings), 90, out := tmp_path / "s.csv")
    sheet = fill(out).with_columns(pl.col("rater").fill_null("z"))
    result = run_without_catalog(config([first, second, sheet], **settings), date=DATE, store=tmp_path / "r")
    assert error(result)["value"] == pytest.approx(weighted_error(sheet))
    agreement = result.tables["agreement"]
    assert set(agreement["annotator"]) == {None, "x", "y", "z"}
    broken = sheet.filter(rater="z").join(first, "id").height
    assert agreement.filter(statistic="ties")["value"].item() == 100 - broken < 100


def test_other_commands_allow_for_a_sample(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sample(config(), 300, out := tmp_path / "s.csv", compare=("A", "B"))
    fill(out)
    LOGS.drop("label").write_csv("live.csv")
    (tmp_path / "boresight.toml").write_text(
        'task = "binary"\nmodels = ["A", "B"]\ncolumns.score = "{model}"\n'
        'datasets.production = { predictions = "live.csv", labels = "s.csv" }\n'
    )
    main(["run"])
    assert main(["confusion"]) == 0
    assert "only --weighted agrees" in capsys.readouterr().out
    assert main(["resample", "--size", "500", "--out", "sets"]) == 0
    new = pl.read_csv("sets/dev.csv").join(LOGS, "id")
    differ = (new["A"] >= 0.5) != (new["B"] >= 0.5)
    assert np.average(differ, weights=new["sample_weight"]) == pytest.approx(0.05, abs=0.025)


def test_a_second_file_of_judgments_copies_those_that_the_first_copied(tmp_path):
    rows = pl.DataFrame({"query": range(100)}).join(
        pl.DataFrame({"item": [1, 2], "rank": [1, 2]}), how="cross"
    )
    labels = [rows.head(40).select("query", "item", relevance=1)]
    for name in ("1.csv", "2.csv"):
        project = load_config(
            {"task": "retrieval", "datasets": {"dev": {"predictions": rows, "labels": labels}}}
        )
        sample(project, 10, out := tmp_path / name)
        sheet = pl.read_csv(out, schema_overrides={"relevance": pl.Float64})
        assert sheet["relevance"].count() == 40
        labels.append(sheet.with_columns(pl.col("relevance").fill_null(0)))


def test_a_second_draw_adds_to_the_first_by_its_size(tmp_path):
    sample(config(), 100, first := tmp_path / "1.csv")
    old = fill(first)
    sample(config(str(first)), 300, second := tmp_path / "2.csv")
    new = fill(second)
    assert not set(old["id"]) & set(new["id"])
    result = ran(tmp_path, [str(first), str(second)])
    assert error(result)["value"] == pytest.approx(weighted_error(old) / 4 + weighted_error(new) * 3 / 4)
    assert not findings(result, "sample_misfit")


def test_the_draw_is_of_the_window_that_has_waited_and_a_later_one_is_checked_for_bias(tmp_path):
    day = pl.when(pl.int_range(pl.len()) < N // 2).then(pl.lit("2026-03-08")).otherwise(pl.lit("2026-03-09"))
    rows = LOGS.with_columns(day=day)
    settings = {
        "predictions": rows.drop("label"),
        "window_days": 1,
        "label_delay_days": 2,
        "columns": {"time": "day"},
    }
    sample(config(**settings), 100, out := tmp_path / "s.csv", date=DATE)
    assert fill(out).join(rows, "id")["day"].unique().to_list() == ["2026-03-08"]
    flagged = rows.filter(pl.col("A") > 0.5, day="2026-03-09").select("id", "label")
    later = run_without_catalog(
        config([str(out), flagged], **settings), date="2026-03-11", store=tmp_path / "r"
    )
    assert findings(later, "biased_labels")


@pytest.mark.parametrize(
    ("task", "primary"),
    [("binary", "auc"), ("multiclass", "macro_f1"), ("regression", "mae"), ("retrieval", "map")],
)
def test_every_task_gets_back_its_metric_with_weights_groups_and_its_own_names(tmp_path, task, primary):
    label, keys = ("relevance", ["query", "item"]) if task == "retrieval" else ("label", ["id", "site"])
    rows = two_models(task, 900).drop_nulls(label).rename({label: "truth"}).with_columns(site=pl.lit("007"))
    columns = SETTINGS[task]["columns"] | {label: "truth"} | ({} if task == "retrieval" else {"id": keys})
    if task == "regression":
        rows, columns = rows.with_columns(user=pl.col("id").str.tail(2)), columns | {"group": "user"}
    settings = SETTINGS[task] | {
        "task": task,
        "columns": columns,
        "metric": {"primary": primary},
        "show": ["device"],
    }
    truth, production = rows.select(*keys, "truth").unique(), {"predictions": rows.drop("truth")}
    project = load_config(settings | {"datasets": {"production": production}})
    sample(project, 250, out := tmp_path / "s.csv", compare=("A", "B"))
    sheet = pl.read_csv(out, infer_schema=False)
    assert sheet["truth"].is_null().all()
    assert sheet.join(rows, [*keys, "device"], "semi", nulls_equal=True).height == sheet.height
    sheet.drop("truth").join(truth, keys).write_csv(out)
    drawn, whole = (
        run_project(tmp_path, datasets={"production": production | {"labels": labels}}, **settings)
        for labels in (str(out), truth)
    )
    found = metric(drawn, primary, model="A")
    assert found["n"] == 250
    assert found["low"] < metric(whole, primary, model="A")["value"] < found["high"]
    assert not findings(drawn, "sample_misfit")


def test_arms_without_probabilities_are_each_drawn_from(tmp_path):
    arm = pl.when(pl.int_range(pl.len()) % 5 == 0).then(pl.lit("B")).otherwise(pl.lit("A"))
    rows = LOGS.select("id", model=arm, prediction=(pl.col("A") > 0.5).cast(int))
    project = load_config({"task": "binary", "datasets": {"production": {"predictions": rows}}})
    made = sample(project, 200, out := tmp_path / "s.csv", compare=("A", "B"))
    weights = pl.read_csv(out).join(rows, "id").group_by("model").agg(pl.col("sample_weight").sum())
    assert dict(weights.rows()) == pytest.approx({"A": 4800, "B": 1200})
    assert made.half_width < made.at_random


def test_it_refuses_what_it_cannot_do_and_loses_nothing(tmp_path):
    (out := tmp_path / "s.csv").write_text("an hour of work")
    with pytest.raises(BoresightError, match="never replaced"):
        sample(config(), 100, out)
    assert out.read_text() == "an hour of work"
    with pytest.raises(BoresightError, match="'C' has scored no example"):
        sample(config(), 100, tmp_path / "t.csv", compare=("A", "C"))
    with pytest.raises(BoresightError, match="Every example of 'production' has a label"):
        sample(config(LOGS.select("id", "label")), 100, tmp_path / "t.csv")


@pytest.mark.parametrize("has_production", [True, False])
def test_advice_to_label_more_is_this_command_and_runs_as_written(tmp_path, monkeypatch, has_production):
    monkeypatch.chdir(tmp_path)
    dev = logs(1, 60 if has_production else 2000)
    dev.with_columns(label=pl.when(pl.int_range(pl.len()) < 60).then("label")).write_csv("dev.csv")
    LOGS.drop("label").write_csv("live.csv")
    text = 'task = "binary"\nmodels = ["A", "B"]\ncolumns.score = "{model}"\ndatasets.dev.predictions = "dev.csv"\n'
    if has_production:
        text += 'datasets.production.predictions = "live.csv"\n'
    (tmp_path / "boresight.toml").write_text(text)
    result = run_without_catalog(load_config("boresight.toml"), date=DATE)
    for advice in (
        findings(result, "set_too_small")[0]["action"],
        result.tables["runs"]["decision_reason"][0],
    ):
        words = shlex.split(re.search("`boresight (sample [^`]*)`", advice)[1])
        assert "--compare" in words
        assert ("--dataset" in words) != has_production
        assert main(words) == 0
        out = tmp_path / words[words.index("--out") + 1]
        assert pl.read_csv(out)["label"].null_count() == int(words[words.index("--size") + 1])
        out.unlink()
