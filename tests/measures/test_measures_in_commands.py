"""The commands and the report know a measure from the store alone. The data are simulated."""

import json

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config, run
from boresight.pipeline.cli import main
from projects import DATE, metric

NAME = "Cost <$> İΣ"
SCORES = f"""
task = "scores"
segments = ["kind"]
columns = {{ trial = "try" }}
[measures."{NAME}"]
value = "tokens * price"
better = "lower"
percentiles = [50]
[measures.ok]
better = "higher"
any_of = [2]
[datasets.dev]
predictions = "dev.csv"
features = "features.csv"
[datasets.production]
predictions = "production.csv"
features = "features.csv"
"""


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def called(*arguments):
        assert main(list(arguments)) == 0, capsys.readouterr()
        return capsys.readouterr().out

    return called


def write_scores(folder):
    random = np.random.default_rng(0)
    features = pl.DataFrame({"id": range(400), "kind": ["short", "long"] * 200, "price": [1, 3] * 200})
    rows = features.select("id").join(pl.DataFrame({"model": [*"AABB"], "try": [0, 1, 0, 1]}), how="cross")
    rows = rows.with_columns(tokens=random.integers(10, 20, 1600) + 5 * (rows["model"] == "A").to_numpy())
    rows = rows.with_columns(ok=np.where(random.random(1600) < 0.7, "pass", "fail"))
    features.write_csv(folder / "features.csv")
    rows.head(800).write_csv(folder / "dev.csv")
    rows.tail(800).filter(pl.col("try") == 0).drop("ok", "try").write_csv(folder / "production.csv")
    (folder / "boresight.toml").write_text(SCORES, encoding="utf-8")
    rows = rows.filter((pl.col("id") < 200) | (pl.col("try") == 0))
    return rows.join(features, "id").with_columns(cost=pl.col("tokens") * pl.col("price"))


def test_the_commands_rank_by_the_stored_direction(tmp_path, call):
    rows = write_scores(tmp_path)
    call("run", "--date", DATE)
    (tmp_path / "boresight.toml").unlink()

    def asked(*arguments):
        return json.loads(call(*arguments, "--store", "results", "--format", "json"))

    assert {row["ahead"] for row in asked("compare", "--metric", NAME.lower())} == {"B"}
    assert {row["metric"] for row in asked("metrics", "--metric", "OK@2")} == {"ok@2"}
    assert {row["metric"] for row in asked("history")} == {NAME}
    assert {row["metric"] for row in asked("history", "--metric", f"{NAME}_P50")} == {f"{NAME}_p50"}
    assert asked("slices", "--model", "A", "--dataset", "dev")[0]["slice"] == "long"
    costs = rows.filter(pl.col("id") < 200, model="A").group_by("id").agg(pl.col("cost").mean())
    assert asked("mistakes", "--model", "A", "--dataset", "dev")[0]["value"] == costs["cost"].max()
    for command in ("metrics", "compare", "history", "slices", "mistakes", "drift"):
        assert call(command, "--store", "results")
    call("report", "--store", "results", "--out", "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Cost &lt;$&gt; İΣ; lower is better" in page
    assert "at least one of 2 tries" in page


def test_new_sets_keep_each_trial_and_what_measures_read(tmp_path, call):
    rows = write_scores(tmp_path)
    call("resample", "--size", "60", "--out", "new", "--date", DATE)
    sheet = pl.read_csv("new/dev.csv")
    result = run(load_config("new/boresight.toml"), date=DATE)
    costs = rows.filter(model="A").group_by("id").agg(pl.col("cost").mean()).join(sheet, "id")
    row = metric(result, NAME, dataset="dev", model="A")
    assert (row["n"], row["value"]) == (
        60,
        pytest.approx(np.average(costs["cost"], weights=costs["sample_weight"])),
    )
    assert pl.read_csv("new/dev_predictions.csv").columns == ["id", "model", "try", "ok", "tokens"]
    call("split", "--folds", "4", "--out", "folds.csv")
    assert pl.read_csv("folds.csv")["fold"].value_counts()["count"].to_list() == [50] * 4


def test_new_sets_ask_for_labels_whatever_the_primary_metric(tmp_path, call):
    random = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"id": range(400), **{name: random.random(400) for name in ("y", "p_A", "p_B", "ms_A", "ms_B")}}
    )
    rows.head(200).write_csv("dev.csv")
    rows.tail(200).drop("y").write_csv("production.csv")
    (tmp_path / "boresight.toml").write_text(
        'task = "regression"\ncolumns = { label = "y", prediction = "p_{model}" }\nmetric = { primary = "ms" }\n'
        'measures.ms = { value = "ms_{model}", better = "lower" }\n'
        'datasets = { dev = { predictions = "dev.csv" }, production = { predictions = "production.csv" } }\n'
    )
    call("resample", "--size", "60", "--out", "new", "--date", DATE)
    sheet = pl.read_csv("new/test.csv").join(rows, "id")
    assert sheet["needs_label"].all()
    result = run(load_config("new/boresight.toml"), date=DATE)
    assert metric(result, "ms", dataset="test", model="B")["value"] == pytest.approx(sheet["ms_B"].mean())


def test_a_lead_that_rests_on_missing_values_is_no_plain_win_and_no_fault_of_the_metric(tmp_path, call):
    grades = {"ok_A": [1] * 70 + [0] * 30, "ok_B": [None] * 40 + [1] * 60}
    pl.DataFrame(grades).with_row_index("id").write_csv(tmp_path / "dev.csv")
    (tmp_path / "boresight.toml").write_text(
        """
        task = "scores"
        champion = "A"
        measures.ok = { value = "ok_{model}", better = "higher", any_of = [2] }
        preferences = [{ better = "A", worse = "B" }]
        datasets.dev.predictions = "dev.csv"
        """
    )
    assert "Verdict: inconclusive" in call("run", "--date", DATE)
    shown = " ".join(call("compare").split())
    assert "B is better on the values that it has" in shown
    assert "Decision: stay with A" in shown
    assert "since no model has a value" in call("compare", "--metric", "ok@2")
    call("report")
    assert "B is better on the values that it has" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("bias_of_b", "is_clear"), [(-0.1001, False), (-0.3, True), (0.3, True)])
def test_where_nearer_zero_is_better_a_win_is_being_nearer(tmp_path, call, bias_of_b, is_clear):
    label, noise = np.arange(200.0), np.tile([-0.1, 0.1], 100)
    rows = {"label": label, "y_A": label + 0.1 + noise, "y_B": label + bias_of_b - noise}
    pl.DataFrame(rows).write_csv(tmp_path / "dev.csv")
    (tmp_path / "boresight.toml").write_text(
        """
        task = "regression"
        columns.prediction = "y_{model}"
        metric.primary = "bias"
        datasets.dev.predictions = "dev.csv"
        """
    )
    call("run", "--date", DATE)
    (row,) = json.loads(call("compare", "--format", "json"))
    assert row["difference"] == pytest.approx(0.1 - bias_of_b)
    assert (row["ahead"], row["significant"], row["n_needed"]) == ("A", is_clear, None)
    call("report")
    assert ("A is better" in (tmp_path / "report.html").read_text("utf-8")) == is_clear
