"""The configs of examples/ give the answers that the data's sources publish."""

import functools
import math
import tomllib

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config, run
from boresight.pipeline.measure.intervals import Z
from boresight.pipeline.measure.metric import Tally
from boresight.pipeline.measure.metrics import lookup
from boresight.pipeline.measure.sampling import Sampling
from boresight.pipeline.measure.tallies import Rows, Sums
from projects import DATA, DATE, ROOT, findings, metric, needs_data, value
from scipy import special

pytestmark = needs_data


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    @functools.cache
    def result(name):
        return run(
            load_config(ROOT / "examples" / f"{name}.toml"), date=DATE, store=tmp_path_factory.mktemp(name)
        )

    return result


def published(figure):
    """Equal to the digits that are given."""
    return pytest.approx(float(figure), abs=0.5001 * 10 ** -len(figure.partition(".")[2]))


@pytest.mark.parametrize(
    ("name", "where", "column", "figures"),
    [
        (
            "two_class",
            {},
            "unweighted",
            "accuracy 0.838 precision 0.8194945848 recall 0.8798449612 mcc 0.6768475603",
        ),
        (
            "two_class",
            {},
            "unweighted",
            "auc 0.9393138574 average_precision 0.9465570240 log_loss 0.3283096499",
        ),
        (
            "two_class",
            {},
            "value",
            "precision 0.8213564699 recall 0.8739872973 auc 0.9324405223 log_loss 0.3486189225",
        ),
        ("hpc_cv", {}, "value", "accuracy 0.7086818575 macro_f1 0.5704512091 mcc 0.5153081351"),
        ("hpc_cv", {}, "value", "macro_auc 0.8692636277 log_loss 0.8021367509"),
        ("solubility", {}, "unweighted", "mse 0.521 mae 0.545"),
        ("solubility", {}, "value", "rmse 0.7538961785 mae 0.5682938341 r2 0.8737933481"),
        ("asah", {"model": "wfns"}, "value", "auc 0.8236788618"),
        ("asah", {"model": "s100b"}, "value", "auc 0.7314"),
        ("asah", {"model": "ndka"}, "value", "auc 0.6119579946"),
        ("cifar10", {}, "value", "error 0.0706"),
        ("cifar10", {"class": "cat"}, "value", "recall 0.846 auc 0.9892833333"),
        ("m3", {"model": "THETA"}, "value", "mae 631.51 mse 1812583"),
        ("m3", {"model": "ForcX"}, "value", "mae 640.69 mse 1606530"),
        ("census", {"dataset": "test"}, "value", "accuracy 0.82716 auc 0.90336"),
        ("census", {"dataset": "production"}, "value", "accuracy 0.82758 auc 0.90428"),
        ("trec", {}, "value", "precision@5 0.2667 precision@10 0.3000 recall@10 0.0317 recall@100 0.4980"),
        ("trec", {}, "value", "ndcg@10 0.3016 map 0.1785 mrr 0.4064"),
    ],
)
def test_published_values(example, name, where, column, figures):
    words = figures.split()
    for metric_name, figure in zip(words[::2], words[1::2], strict=True):
        assert metric(example(name), metric_name, **where)[column] == published(figure), metric_name


def test_weighted_macro_f1(tmp_path):
    settings = tomllib.loads((ROOT / "examples" / "hpc_cv.toml").read_text())
    settings["columns"]["weight"] = "weight"
    settings["datasets"]["dev"]["predictions"] = DATA / "yardstick" / "hpc_cv.csv"
    assert value(run(load_config(settings), store=tmp_path), "macro_f1") == published("0.5709155871")


def test_yardsticks_ten_folds(example):
    figures = [0.726, 0.712, 0.758, 0.712, 0.712, 0.697, 0.675, 0.721, 0.673, 0.699]
    folds = example("hpc_cv").tables["metrics"].filter(segment="Resample", metric="accuracy").sort("slice")
    assert folds["value"].round(3).to_list() == figures
    row = example("hpc_cv").tables["cv"].filter(metric="accuracy").row(0, named=True)
    assert (row["folds"], row["pooled"]) == (10, published("0.7086818575"))
    assert (row["mean"], row["sd"]) == pytest.approx((np.mean(figures), np.std(figures, ddof=1)), abs=5e-4)


def test_procs_delong_variance_and_paired_tests(example):
    auc = metric(example("asah"), "auc", model="ndka")
    error = (special.logit(auc["high"]) - special.logit(auc["value"])) * auc["value"] * (1 - auc["value"]) / Z
    assert error**2 == published("0.0031908105")
    tests = example("asah").tables["comparisons"].filter(segment="all", metric="auc", model_a="wfns")
    assert dict(tests.select("model_b", "p_value").rows()) == {
        "s100b": published("0.0271757822"),
        "ndka": published("0.0051455797"),
    }


def test_mae_and_mse_disagree_on_m3(example):
    (finding,) = findings(example("m3"), "metrics_disagree")
    assert "THETA is best by mae, but ForcX by mse" in finding["message"]


@pytest.mark.simulation
def test_intervals_by_series_cover_the_mae_of_m3():
    """Series are drawn with replacement from all 3,003, whose MAE is then the truth."""
    data = pl.read_csv(DATA / "m3" / "actuals.csv").join(pl.read_csv(DATA / "m3" / "forecasts.csv"), "id")
    by_series = data.group_by("series").agg(loss=(pl.col("THETA") - pl.col("actual")).abs()).sort("series")
    series = [losses.to_numpy() for losses in by_series["loss"]]
    truth, mae, random = np.concatenate(series).mean(), lookup("mae"), np.random.default_rng(0)
    covered = {"by series": 0, "by row": 0}
    for _ in range(1000):
        drawn = [series[i] for i in random.integers(len(series), size=1000)]
        loss, groups = np.concatenate(drawn), np.repeat(range(len(drawn)), list(map(len, drawn)))
        w, nothing = np.ones(len(loss)), np.zeros((0, 0))
        sums = Sums(
            {"w": w, "w2": w, "s": w, "mae_w": loss, "mae_w2": loss, "mae_s": loss, "mae_xw2": loss**2},
            nothing,
        )
        for name, sampling in (("by series", Sampling(1.0, groups)), ("by row", Sampling())):
            design = mae.design(Rows(w, loss, nothing, {"mae": loss}), 1, sampling)
            estimate = mae.estimate(Tally(sums, (), {}), 1, design)
            covered[name] += estimate.low <= truth <= estimate.high
    print(covered)
    assert covered["by series"] >= 930
    assert covered["by row"] < 700


def test_the_run_widens_intervals_as_summing_by_series_does(example):
    data = pl.read_csv(DATA / "m3" / "actuals.csv").join(pl.read_csv(DATA / "m3" / "forecasts.csv"), "id")
    gap = (pl.col("NAIVE2") - pl.col("actual")).abs() - (pl.col("THETA") - pl.col("actual")).abs()
    sums = data.with_columns(gap=gap - gap.mean()).group_by("series").agg(pl.col("gap").sum())["gap"]
    error = math.sqrt((sums**2).sum()) / data.height
    row = (
        example("m3")
        .tables["comparisons"]
        .filter(segment="all", metric="mae", model_a="NAIVE2", model_b="THETA")
    )
    assert (row["high"][0] - row["difference"][0]) / Z == pytest.approx(error, rel=2e-3)
