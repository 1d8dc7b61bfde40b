"""Every metric that scikit-learn has, and the rest by their formulas, on each slice."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.measure.metrics import for_task
from projects import metric, run_project
from simulated import CLASSES, SETTINGS, examples
from sklearn import metrics as sk

COSTS = {"binary": ("0", "1"), "multiclass": ("dog", "cat")}


def ece(hit, confidence, w):
    bins = np.minimum((confidence * 10).astype(int), 9)
    return sum(abs(np.sum((w * (hit - confidence))[bins == b])) for b in range(10)) / w.sum()


def of_one_class(y, guess, score, w):
    tn, fp = sk.confusion_matrix(y, guess, sample_weight=w)[0]
    return {
        "precision": sk.precision_score(y, guess, sample_weight=w),
        "recall": sk.recall_score(y, guess, sample_weight=w),
        "f1": sk.f1_score(y, guess, sample_weight=w),
        "fpr": fp / (fp + tn),
        "specificity": sk.recall_score(y, guess, pos_label=0, sample_weight=w),
        "auc": sk.roc_auc_score(y, score, sample_weight=w),
        "average_precision": sk.average_precision_score(y, score, sample_weight=w),
    }


def of_classes(y, guess, p, w, costly):
    return {
        "error": sk.zero_one_loss(y, guess, sample_weight=w),
        "accuracy": sk.accuracy_score(y, guess, sample_weight=w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, guess, sample_weight=w),
        "cost": np.average(np.where(costly, 5, y != guess), weights=w),
        "mcc": sk.matthews_corrcoef(y, guess, sample_weight=w),
        "log_loss": sk.log_loss(y, p, sample_weight=w),
        "brier": sk.brier_score_loss(y, p, sample_weight=w),
    }


def binary(rows, w):
    y, score = rows["label"].to_numpy(), rows["score"].to_numpy()
    guess = (score >= 0.5).astype(int)
    overall = of_classes(y, guess, score, w, (y == 0) & (guess == 1))
    return {None: overall | of_one_class(y, guess, score, w) | {"ece": ece(y, score, w)}}


def multiclass(rows, w):
    y, p = np.searchsorted(CLASSES, rows["label"].to_list()), rows.select(pl.col("^p_.*$")).to_numpy()
    guess = p.argmax(axis=1)
    macro = sk.precision_recall_fscore_support(y, guess, average="macro", sample_weight=w)
    overall = of_classes(y, guess, p, w, (y == 1) & (guess == 0)) | {"ece": ece(y == guess, p.max(axis=1), w)}
    overall |= dict(zip(["macro_precision", "macro_recall", "macro_f1"], macro, strict=False))
    overall["macro_auc"] = sk.roc_auc_score(y, p, multi_class="ovr", sample_weight=w)
    return {None: overall} | {
        c: of_one_class(1 * (y == i), 1 * (guess == i), p[:, i], w) for i, c in enumerate(CLASSES)
    }


def regression(rows, w):
    y, guess = rows["label"].to_numpy(), rows["prediction"].to_numpy()
    oracles = {
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "mae": sk.mean_absolute_error,
        "r2": sk.r2_score,
        "mape": sk.mean_absolute_percentage_error,
    }
    values = {name: oracle(y, guess, sample_weight=w) for name, oracle in oracles.items()}
    return {None: values | {"bias": np.average(guess - y, weights=w)}}


@pytest.mark.parametrize("oracle", [binary, multiclass, regression])
def test_every_metric_on_every_slice(tmp_path, oracle):
    task, random = oracle.__name__, np.random.default_rng(1)
    data = examples(task, 900).with_columns(
        sampled=random.uniform(1, 3, 900),
        size=random.integers(0, 100, 900),
        tag=random.choice(["rude", "", "rude;dim"], 900),
    )
    costs = [dict(zip(("actual", "predicted"), COSTS[task], strict=True), cost=5)] if task in COSTS else []
    settings = SETTINGS[task] | {"columns": SETTINGS[task]["columns"] | {"sample_weight": "sampled"}}
    result = run_project(
        tmp_path,
        data,
        task=task,
        segments=["device", ["device", "size"]],
        bins={"size": [50]},
        metric={"weights": {"rude": 10, "dim": 0.5}, "costs": costs},
        **settings,
    )
    labelled = data.drop_nulls("label").with_columns(
        w=pl.col("weight") * pl.col("sampled") * pl.when(pl.col("tag") == "").then(1).otherwise(10)
    )
    slices = {
        ("all", "all"): pl.lit(True),
        ("device", "(missing)"): pl.col("device").is_null(),
        ("size", "<50"): pl.col("size") < 50,
        ("device,size", "phone,>=50"): (pl.col("device") == "phone") & (pl.col("size") >= 50),
        ("tag", "dim"): pl.col("tag") == "rude;dim",
    }
    for (segment, name), inside in slices.items():
        rows = labelled.filter(inside)
        for column, weight in (("value", "w"), ("unweighted", "sampled")):
            expected = oracle(rows, rows[weight].to_numpy())
            assert {name for values in expected.values() for name in values} == {
                m.name for m in for_task(task)
            }
            for class_name, values in expected.items():
                for metric_name, wanted in values.items():
                    row = metric(result, metric_name, segment=segment, slice=name, **{"class": class_name})
                    assert row[column] == pytest.approx(wanted, abs=1e-9), (name, metric_name, column)
                    assert (row["n"], row["weight"]) == (rows.height, pytest.approx(rows["w"].sum()))


def test_confusion_rows_are_the_truth(tmp_path):
    data = examples("multiclass").drop_nulls("label")
    cells = run_project(tmp_path, data, task="multiclass", **SETTINGS["multiclass"]).tables["confusion"]
    guess = np.array(CLASSES)[data.select(pl.col("^p_.*$")).to_numpy().argmax(axis=1)]
    for column, w in (("weight", data["weight"]), ("n", None)):
        matrix = cells.sort("actual", "predicted")[column].to_numpy().reshape(3, 3)
        assert matrix == pytest.approx(sk.confusion_matrix(data["label"].to_list(), guess, sample_weight=w))


def test_curves_and_calibration_lie_on_sklearns(tmp_path):
    data = examples("binary", 3000).drop_nulls("label")
    data = data.with_columns(score=(pl.col("score") + np.random.default_rng(0).random(data.height)) / 2)
    tables = run_project(tmp_path, data, **SETTINGS["binary"]).tables
    y, score, w = (data[name].to_numpy() for name in ("label", "score", "weight"))
    fpr, tpr, thresholds = sk.roc_curve(y, score, sample_weight=w, drop_intermediate=False)
    precision, _, rising = sk.precision_recall_curve(y, score, sample_weight=w)
    curve = tables["curves"].drop_nulls("threshold")
    assert 150 < tables["curves"].height <= 200
    at = np.searchsorted(-thresholds, -curve["threshold"].to_numpy())
    assert curve.select("threshold", "fpr", "tpr").to_numpy() == pytest.approx(
        np.c_[thresholds, fpr, tpr][at]
    )
    assert curve["precision"].to_numpy() == pytest.approx(
        precision[np.searchsorted(rising, curve["threshold"])]
    )
    assert curve["cost"].to_list() == pytest.approx(
        [np.average((score >= t) != y, weights=w) for t in curve["threshold"]]
    )
    assert tables["score_tallies"].height == len(rising)
    for row in tables["calibration"].to_dicts():
        inside = (score * 10).astype(int) == row["bin"]
        wanted = [np.average(values[inside], weights=w[inside]) for values in (score, y)]
        assert [row["predicted"], row["observed"]] == pytest.approx(wanted)


def test_ranked_metrics(tmp_path):
    data = examples("retrieval", 60).with_columns(score=np.random.default_rng(0).permutation(480))
    result = run_project(tmp_path, data, task="retrieval", **SETTINGS["retrieval"])
    grades, scores = (data[name].to_numpy().reshape(60, 8) for name in ("relevance", "score"))
    w = data["weight"].to_numpy()[::8]
    precisions = [
        sk.average_precision_score(g > 0, s) if g.any() else 0 for g, s in zip(grades, scores, strict=True)
    ]
    assert metric(result, "ndcg@3")["value"] == pytest.approx(
        sk.ndcg_score(grades, scores, k=3, sample_weight=w), abs=1e-9
    )
    assert metric(result, "map")["value"] == pytest.approx(np.average(precisions, weights=w), abs=1e-9)
