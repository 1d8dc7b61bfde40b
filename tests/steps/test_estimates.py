"""Production's metric without labels, the gap once they come, and what the verdict hears of both."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
import simulated
from photos import photos
from projects import DATA, DATE, findings, needs_data, run_project, value
from sklearn import metrics
from tables import assert_same_tables

TWO = {"columns": {"prediction": "pred_{model}"}}


def run(folder, dev, production, **settings):
    datasets = {"production": {"predictions": production}}
    return run_project(folder, dev, datasets=datasets, **{"segments": ["quality"], **settings})


def estimate(result, method="reweighted", **where):
    return result.tables["estimates"].filter(method=method, **where).row(named=True)


def evidence(result, kind="change_sets"):
    return set(result.tables["findings"].filter(evidence_for=kind)["check_name"])


def counted(**slices):
    """Each slice has so many examples, of which so many are wrong."""
    rows = [(name, int(i < wrong)) for name, (n, wrong) in slices.items() for i in range(n)]
    return pl.DataFrame(rows, ["quality", "label"], orient="row").with_columns(prediction=0)


def test_the_gap_is_split_as_by_hand(tmp_path):
    result = run(tmp_path, counted(a=(900, 90), b=(100, 50)), counted(a=(500, 50), b=(500, 300)))
    assert estimate(result)["value"] == pytest.approx(0.5 * 0.1 + 0.5 * 0.5)
    assert estimate(result, "loss_model")["value"] == pytest.approx(0.3, abs=0.01)
    assert (estimate(result)["reference_value"], estimate(result)["measured"]) == pytest.approx((0.14, 0.35))
    gaps = {row[0]: row[1:] for row in result.tables["gaps"]["slice", "share", "mix", "unexplained"].rows()}
    assert gaps["all"] == pytest.approx((1, 0.16, 0.05))
    assert gaps["a"] == pytest.approx((0.5, -0.4 * (0.1 - 0.14), 0))
    assert gaps["b"] == pytest.approx((0.5, 0.4 * (0.5 - 0.14), 0.5 * 0.1))
    assert evidence(result) == {"production_gap", "mix_moves_metric"}
    assert findings(result, "mix_moves_metric")[0]["slice"] == "b"


@pytest.mark.parametrize("segments", [["quality"], []])
def test_more_blurry_photos_change_the_sets_without_labels(tmp_path, segments):
    production = photos(5000, 0.4, seed=1, labelled=False)
    result = run(tmp_path, photos(2000), production, segments=segments, drift={"columns": ["width", "noise"]})
    for row in (estimate(result), estimate(result, "loss_model")):
        assert 0.045 < row["low"] < 0.6 * 0.03 + 0.4 * 0.15 < row["high"] < 0.13
    assert "does not explain" in estimate(result, "prior_shift")["reason"]
    assert (result.verdict, evidence(result)) == ("change_sets", {"mix_moves_metric"})
    assert "boresight resample" in result.tables["runs"]["next_step"].item()


def test_drift_that_moves_no_metric_is_a_warning_and_keep_says_what_it_assumed(tmp_path):
    result = run(tmp_path, counted(a=(1800, 180), b=(200, 20)), counted(a=(900, 0), b=(900, 0)).drop("label"))
    assert result.verdict == "keep"
    assert findings(result, "drift")[0]["severity"] == "warn"
    assert "no_production_labels" in evidence(result, "unchecked")


def test_labels_show_what_the_mix_cannot(tmp_path):
    result = run(tmp_path, counted(a=(1000, 50), b=(1000, 50)), counted(a=(1000, 50), b=(1000, 250)))
    assert evidence(result) == {"production_gap"}
    assert result.tables["gaps"]["unexplained"].to_list() == pytest.approx([0.1, 0, 0.1], abs=1e-9)


def test_labels_overrule_an_estimate_that_they_refute(tmp_path):
    result = run(tmp_path, counted(a=(1800, 90), b=(200, 110)), counted(a=(2000, 200), b=(2000, 200)))
    assert findings(result, "mix_moves_metric")[0]["evidence_for"] is None
    assert result.verdict == "keep"


def test_labels_of_a_part_do_not_overrule_it(tmp_path):
    production = counted(a=(2000, 200), b=(2000, 0)).with_columns(label=pl.when(quality="a").then("label"))
    assert evidence(run(tmp_path, counted(a=(1800, 90), b=(200, 110)), production)) == {"mix_moves_metric"}


@pytest.mark.parametrize("labelled", [False, True])
def test_the_mix_changes_the_winner(tmp_path, labelled):
    errors = {"A": (0.02, 0.3), "B": (0.06, 0.06)}
    dev, production = photos(3000, errors=errors), photos(3000, 0.5, seed=1, errors=errors, labelled=labelled)
    result = run(tmp_path, dev, production, champion="B", **TWO)
    assert evidence(result) == {"winner_changes"}
    assert findings(result, "winner_changes")[0]["model"] == "B"


def test_a_model_that_is_not_in_production_is_estimated_too(tmp_path):
    dev = photos(3000, errors={"A": (0.03, 0.15), "B": (0.1, 0.4)})
    result = run(tmp_path, dev, photos(3000, 0.5, seed=1, errors={"A": (0.03, 0.15)}), **TWO)
    for method in ("reweighted", "loss_model"):
        assert estimate(result, method, model="B")["low"] < 0.25 < estimate(result, method, model="B")["high"]


@pytest.mark.parametrize(("dev", "production"), [(100, 5000), (3, 5000), (2000, 40)])
def test_small_sets_are_inconclusive(tmp_path, dev, production):
    result = run(tmp_path, photos(dev), photos(production, seed=1))
    assert result.verdict == "inconclusive"


def test_a_few_labels_do_not_take_away_the_estimate(tmp_path):
    production = photos(5000, seed=1).with_columns(label=pl.when(pl.int_range(5000) < 40).then("label"))
    result = run(tmp_path, photos(2000), production)
    assert result.verdict == "keep"
    assert "no_production_labels" in evidence(result, "unchecked")


def test_a_dev_set_without_labels_still_has_drift(tmp_path):
    result = run(tmp_path, photos(500).with_columns(label=pl.lit(None, pl.Int64)), photos(500, 0.5, seed=1))
    assert findings(result, "drift")[0]["column_name"] == "quality"
    assert result.verdict == "inconclusive"


def test_weights_count_where_both_have_the_tag_and_not_where_one_lacks_it(tmp_path):
    dev, production = photos(2000, 0.2), photos(4000, 0.2, seed=1)
    tagged = dev.with_columns(tag=pl.when(quality="blurry").then(pl.lit("small")))
    weights = {"metric": {"weights": {"small": 10}}}
    lacking = run(tmp_path / "file", tagged, production, **weights)
    assert evidence(lacking, "unchecked") >= {"compared_unweighted"}
    assert estimate(lacking)["reference_value"] == pytest.approx((dev["label"] != dev["prediction"]).mean())
    assert lacking.verdict == "keep"
    assert "tag:small" not in lacking.tables["drift"]["column_name"]

    by_rule = run(tmp_path / "rule", dev, photos(4000, 0.6, seed=1), tags={"small": "width < 200"}, **weights)
    errors = [value(by_rule, "error", dataset="dev", slice=name) for name in ("sharp", "blurry")]
    for method in ("reweighted", "loss_model"):
        assert estimate(by_rule, method)["value"] == pytest.approx(
            np.average(errors, weights=[0.4, 6]), abs=0.003
        )


@pytest.mark.parametrize("corrected", [False, True])
def test_labels_that_depend_on_the_prediction_are_kept_out_of_the_verdict(tmp_path, corrected):
    def side(n, seed):
        wrong = np.random.default_rng(seed).random(n) < np.tile([0.02, 0.02, 0.02, 0.3], n // 4)
        prediction = np.tile([0, 0, 0, 1], n // 4)
        return pl.DataFrame({"prediction": prediction, "label": prediction ^ wrong, "quality": "any"})

    chance = pl.when(prediction=1).then(0.9).otherwise(0.1)
    kept = pl.Series(np.random.default_rng(2).random(8000)) < chance
    production = side(8000, 1).with_columns(label=pl.when(kept).then("label"), inverse=kept / chance)
    result = run(
        tmp_path, side(4000, 0), production, columns={"sample_weight": "inverse"} if corrected else {}
    )
    assert len(findings(result, "biased_labels")) == (not corrected)
    assert (value(result, "error", dataset="production") > 0.2) == (not corrected)
    assert estimate(result, "loss_model")["value"] == pytest.approx(0.09, abs=0.01)
    assert result.verdict == "keep"


def test_drift_is_of_the_fresh_window_and_labels_are_of_the_one_that_waited(tmp_path):
    today = dt.date.fromisoformat(DATE)
    old = photos(3000, seed=1).with_columns(time=today - dt.timedelta(10))
    new = photos(2000, 0.5, seed=2).with_columns(time=today, label=pl.lit(None, pl.Int64))
    production = {"predictions": pl.concat([old, new]), "columns": {"time": "time"}}
    production |= {"window_days": 1, "label_delay_days": 10}
    result = run_project(tmp_path, photos(2000), datasets={"production": production}, segments=["quality"])
    sizes = dict(result.tables["drift"].filter(segment="all")["column_name", "n"].rows())
    assert (sizes["quality"], sizes["label"]) == (2000, 3000)
    assert estimate(result)["measured"] == pytest.approx((old["label"] != old["prediction"]).mean())
    assert evidence(result) == {"mix_moves_metric"}
    assert findings(result, "mix_moves_metric")[0]["slice"] == "blurry"
    gaps = result.tables["gaps"].select("segment", "mix", "unexplained").group_by("segment").sum()
    assert gaps.row(0)[1:] == pytest.approx(gaps.row(1)[1:], abs=1e-9)


@pytest.mark.parametrize(
    ("task", "primary", "oracle"),
    [
        ("binary", "auc", lambda f, w: metrics.roc_auc_score(f["label"], f["score"], sample_weight=w)),
        ("binary", "f1", lambda f, w: metrics.f1_score(f["label"], f["score"] >= 0.5, sample_weight=w)),
        ("regression", "r2", lambda f, w: metrics.r2_score(f["label"], f["prediction"], sample_weight=w)),
        ("regression", "bias", lambda f, w: np.average(f["prediction"] - f["label"], weights=w)),
    ],
)
def test_any_metric_is_reweighted(tmp_path, task, primary, oracle):
    dev = simulated.examples(task, 600).drop_nulls()
    doubled = pl.concat([dev, dev.filter(device="phone").with_columns(pl.col("id") + "x")])
    settings = {**simulated.SETTINGS[task], "metric": {"primary": primary}, "segments": ["device"]}
    result = run(tmp_path, dev, doubled, task=task, **settings)
    assert estimate(result)["value"] == pytest.approx(oracle(doubled, doubled["weight"]))
    by_model = estimate(result, "loss_model")
    assert (by_model["value"] is None) == (primary != "bias") == (by_model["reason"] is not None)
    parts = (
        result.tables["gaps"].filter(segment="device").select(pl.sum("mix") + pl.sum("unexplained")).item()
    )
    assert parts == pytest.approx(estimate(result)["measured"] - estimate(result)["reference_value"])


@pytest.mark.parametrize("task", simulated.SETTINGS)
def test_every_task_is_estimated_whatever_the_order_of_rows(tmp_path, task):
    dev, production = simulated.two_models(task), simulated.two_models(task, 500, seed=1)
    settings = {**simulated.SETTINGS[task], "segments": ["device"], "task": task}
    result = run(tmp_path / "a", dev, production, **settings)
    estimates = result.tables["estimates"]
    assert estimates.height == (6 if task in ("binary", "multiclass") else 4)
    assert estimates.select(pl.col("reference_value").is_between("low", "high").all()).item()
    assert not evidence(result)
    reversed_rows = run(tmp_path / "b", dev.reverse(), production.reverse(), **settings)
    assert_same_tables(result, reversed_rows, but=("action", "next_step"))  # commands name the store


@needs_data
def test_the_census_day_with_other_people(tmp_path):
    day = pl.read_parquet(DATA / "census" / "production.parquet").slice(27 * 5000, 5000)
    result = run_project(
        tmp_path,
        str(DATA / "census" / "reference.parquet"),
        datasets={"production": {"predictions": day}},
        columns={"label": "employed", "score": "predicted_probability"},
        drift={"columns": ["*"]},
        metric={"primary": "accuracy"},
    )
    assert estimate(result, "loss_model")["value"] == pytest.approx(0.7662, abs=0.01)
    assert "mix_moves_metric" in evidence(result)


def test_what_only_one_side_has_is_listed_and_labels_are_not_denied(tmp_path):
    dev = counted(a=(200, 20), b=(200, 20)).with_columns(pages=pl.int_range(400), score=0.2)
    production = counted(a=(200, 1), b=(200, 0)).with_columns(
        browser=pl.lit("old"), label=pl.when(pl.int_range(400) < 5).then("label")
    )
    result = run(tmp_path, dev, production, drift={"columns": ["*"]})
    listed = {(row["column_name"], row["dataset"]) for row in findings(result, "not_compared")}
    assert listed == {("pages", "production"), ("score", "production"), ("browser", "dev")}
    assert "too few labels" in findings(result, "no_production_labels")[0]["message"]


def test_labels_that_miss_what_is_uncovered_do_not_overrule_it(tmp_path):
    production = counted(a=(3000, 300), b=(1000, 500)).with_columns(label=pl.when(quality="a").then("label"))
    assert evidence(run(tmp_path, counted(a=(3000, 300)), production)) == {"uncovered"}


@pytest.mark.parametrize("labelled", [0, 0.5, 1])
def test_a_sample_of_production_counts_by_its_weights(tmp_path, labelled):
    """Half of the rows are of `b`, which is a tenth of production, as it is of dev."""
    production = counted(a=(500, 50), b=(500, 250)).with_columns(
        label=pl.when(pl.int_range(1000) % 2 < 2 * labelled).then("label"),
        inverse=pl.when(quality="a").then(9.0).otherwise(1.0),
    )
    dev = counted(a=(900, 90), b=(100, 50)).with_columns(inverse=1.0)
    result = run(tmp_path, dev, production, columns={"sample_weight": "inverse"})
    assert not findings(result, "drift")
    assert estimate(result)["value"] == pytest.approx(0.14)
    assert estimate(result, "loss_model")["value"] == pytest.approx(0.14, abs=0.005)
