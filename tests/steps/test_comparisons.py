import math

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config
from boresight.pipeline.flow import what_if
from boresight.pipeline.tally import sample
from projects import findings, metric, run_project, value
from scipy import stats
from simulated import SETTINGS, two_models
from sklearn.metrics import f1_score, roc_auc_score
from tables import assert_same_tables


def comparison(result, name, slice="all"):
    (row,) = result.tables["comparisons"].filter(metric=name, slice=slice).to_dicts()
    return row


def shared(data):
    return data.drop_nulls("label").pivot("model", values=data.columns[-2]).drop_nulls(["A", "B"])


def test_error_is_compared_on_the_examples_that_both_scored(tmp_path):
    data = two_models("binary").slice(50, 700)
    result = run_project(tmp_path, data, segments=["device"], **SETTINGS["binary"])
    rows = shared(data).filter(device="phone")
    w, y = rows["weight"].to_numpy(), rows["label"].to_numpy()
    d = 1.0 * ((rows["A"] >= 0.5).to_numpy() != y) - ((rows["B"] >= 0.5).to_numpy() != y)
    difference = np.average(d, weights=w)
    error = math.sqrt(np.sum(w**2 * (d - difference) ** 2) + w.max() ** 2) / w.sum()
    row = comparison(result, "error", "phone")
    assert (row["paired"], row["n"], row["model_a"]) == (True, rows.height, "A")
    wanted = (
        difference,
        *stats.norm.interval(0.95, difference, error),
        2 * stats.norm.sf(abs(difference) / error),
    )
    assert (row["difference"], row["low"], row["high"], row["p_value"]) == pytest.approx(wanted)


def test_unweighted_losses_get_the_paired_t_test(tmp_path):
    data = two_models("regression")
    rows = shared(data)
    wanted = stats.ttest_rel(*((rows[model] - rows["label"]).abs() for model in "AB"))
    row = comparison(run_project(tmp_path, data, task="regression"), "mae")
    assert (row["p_value"], row["low"], row["high"]) == pytest.approx(
        (wanted.pvalue, *wanted.confidence_interval())
    )


def test_a_sample_gives_the_variance_and_never_the_value(tmp_path, monkeypatch):
    data = two_models("binary", 8000).slice(500, 15000)
    whole = run_project(tmp_path / "whole", data, **SETTINGS["binary"])
    monkeypatch.setattr(sample, "WHOLE", 3000)
    monkeypatch.setattr(sample, "DRAWN", 3000)
    sampled, rows = run_project(tmp_path / "sampled", data, **SETTINGS["binary"]), shared(data)
    oracles = {"auc": roc_auc_score, "f1": lambda y, score, **weights: f1_score(y, score >= 0.5, **weights)}
    for name, oracle in oracles.items():
        a, b = (oracle(rows["label"], rows[model], sample_weight=rows["weight"]) for model in "AB")
        exact, estimated = comparison(whole, name), comparison(sampled, name)
        assert (exact["difference"], estimated["difference"]) == pytest.approx((a - b, a - b), abs=1e-9)
        assert estimated["high"] - estimated["low"] == pytest.approx(exact["high"] - exact["low"], rel=0.1)


def test_a_canary_is_compared_unpaired(tmp_path):
    data = {"id": range(150), "model": ["A"] * 70 + ["B"] * 80, "label": [1] * 150}
    row = comparison(
        run_project(tmp_path, data | {"prediction": [1] * 56 + [0] * 14 + [1] * 48 + [0] * 32}), "accuracy"
    )
    assert (row["paired"], row["n"]) == (False, 150)
    assert (row["difference"], row["low"], row["high"]) == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_copies_within_a_group_add_no_certainty(tmp_path, task):
    data = two_models(task, 300).with_columns(user="id")
    copies = pl.concat(data.with_columns(pl.col("id") + f"-{copy}") for copy in range(4))
    settings = SETTINGS[task] | {"columns": SETTINGS[task]["columns"] | {"group": "user"}}
    once = run_project(tmp_path / "once", data, task=task, **SETTINGS[task])
    grouped = run_project(tmp_path / "grouped", copies, task=task, **settings)
    for table in ("metrics", "comparisons"):
        widths = [
            (result.tables[table]["high"] - result.tables[table]["low"]).to_numpy()
            for result in (grouped, once)
        ]
        np.testing.assert_allclose(*widths, rtol=0.2)


def test_a_slice_where_the_better_model_is_worse(tmp_path):
    a, b = [1] * 900 + [0] * 40 + [1] * 60, [0] * 200 + [1] * 800
    data = {"label": [1] * 1000, "A": a, "B": b, "device": ["phone"] * 900 + ["watch"] * 100}
    result = run_project(
        tmp_path, data, models=["A", "B"], columns={"prediction": "{model}"}, segments=["device"]
    )
    assert [(f["model"], f["slice"], f["value"]) for f in findings(result, "worse_on_slice")] == [
        ("A", "watch", 0.4)
    ]


def test_many_models_are_compared_with_the_champion_and_at_the_top(tmp_path):
    data = {"label": [0.0] * 3} | {f"m{i}": [i + 1.0, i, i] for i in range(7)}
    result = run_project(
        tmp_path,
        data,
        task="regression",
        columns={"prediction": "m{model}"},
        champion="3",
        preferences=[{"better": "5", "worse": "6"}],
    )
    pairs = {a + b for a, b in result.tables["comparisons"].select("model_a", "model_b").rows()}
    assert pairs == {"03", "13", "23", "34", "35", "36", "01", "56"}


def test_cross_validation_picks_among_settings_that_scored_every_fold(tmp_path):
    data = {
        "label": [0.0] * 4,
        "fold": [1, 2, 3, 4],
        "A": [1, 2, 3, 4],
        "B": [2, 4, 4, 7],
        "C": [0, 0, 0, None],
    }
    settings = {
        "models": list("ABC"),
        "columns": {"prediction": "{model}", "fold": "fold"},
        "metric": {"primary": "mae"},
    }
    result = run_project(tmp_path, data, task="regression", **settings)
    cv = result.tables["cv"].filter(metric="mae")
    statistic = 1.75 / math.sqrt((1 / 4 + 1 / 3) * np.var([1, 2, 1, 3], ddof=1))
    assert cv.select("model", "best", "folds").rows() == [("A", True, 4), ("B", False, 4), ("C", False, 3)]
    assert cv["p_value"].to_list() == pytest.approx([None, 2 * stats.t.sf(statistic, 3), None])
    assert [finding["model"] for finding in findings(result, "folds_incomplete")] == ["C"]


def test_mistakes_come_costliest_first(tmp_path):
    data = {
        "id": list("abcde"),
        "label": [1, 0, 0, 1, 1],
        "score": [0.4, 0.6, 0.1, 0.2, 0.1],
        "w": [1, 1, 9, 3, 1],
    }
    costs = [{"actual": 0, "predicted": 1, "cost": 5}]
    result = run_project(tmp_path, data, columns={"weight": "w"}, metric={"primary": "cost", "costs": costs})
    rows = result.tables["mistakes"].select("id", "actual", "predicted", "loss").rows()
    assert rows == [("b", "0", "1", 5), ("d", "1", "0", 3), ("e", "1", "0", 1), ("a", "1", "0", 1)]


def test_residuals_by_prediction(tmp_path):
    data = {"prediction": [1.0] * 20 + [50.0] * 20, "label": [1.0] * 20 + [50.0 - i for i in range(1, 21)]}
    table = run_project(tmp_path, data, task="regression").tables["residuals"]
    assert table.select("predicted", "mean", "p10", "p50", "p90", "n").rows() == [
        (1, 0, 0, 0, 0, 20),
        (50, 10.5, 2, 10, 18, 20),
    ]


def test_models_that_learned_nothing(tmp_path):
    label = np.arange(400) % 10 == 0
    data = {"label": label, "lazy": np.full(400, 0.1), "good": 0.1 + 0.8 * label}
    result = run_project(tmp_path, data, models=["lazy", "good"], columns={"score": "{model}"})
    assert (value(result, "error", model="lazy"), metric(result, "auc", model="lazy")["value"]) == (0.1, 0.5)
    for check in ("no_better_than_chance", "no_better_than_baseline"):
        assert [finding["model"] for finding in findings(result, check)] == ["lazy"]
    flat = run_project(tmp_path / "flat", {"label": [1, 2, 3], "prediction": [2, 2, 2]}, task="regression")
    assert "the mean" in findings(flat, "no_better_than_baseline")[0]["message"]


def test_a_sample_of_many_columns_keeps_its_rows_together(tmp_path, monkeypatch):
    project = SETTINGS["multiclass"] | {"task": "multiclass", "predictions": two_models("multiclass", 120)}
    whole = run_project(tmp_path / "whole", **project)
    monkeypatch.setattr(sample, "MOST_IN_A_SCAN", 3)
    assert whole.tables["comparisons"].filter(metric="macro_auc")["p_value"].count()
    assert_same_tables(whole, run_project(tmp_path / "parts", **project))


def test_another_weight_is_tried_where_the_champion_is_read_from_production():
    rows = pl.DataFrame(
        {
            "id": [1, 2, 3],
            "model": ["A", "A", "B"],
            "label": [0, 1, 1],
            "prediction": [0, 1, 0],
            "tag": ["x"] * 3,
        }
    )
    config = load_config({"task": "binary", "datasets": {"production": {"predictions": rows}}})
    assert what_if(config, {"x": 2})["runs"]["champion"].item() == "A"
