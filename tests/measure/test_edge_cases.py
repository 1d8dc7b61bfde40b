"""Small inputs that trip evaluation tools, with their answers worked by hand."""

import numpy as np
import polars as pl
import pytest
from projects import findings, metric, outcomes, run_project, value
from sklearn.metrics import r2_score

WEIGHTED = {"columns": {"weight": "w"}}


def test_a_class_with_no_examples(tmp_path):
    data = {"label": ["cat", "cat", "dog"], "prediction": ["cat", "dog", "dog"]}
    data |= {"cat": [0.8, 0.3, 0.1], "dog": [0.1, 0.6, 0.8], "fox": [0.1, 0.1, 0.1]}
    result = run_project(
        tmp_path, data, task="multiclass", classes=["cat", "dog", "fox"], columns={"probability": "{class}"}
    )
    assert value(result, "accuracy") == pytest.approx(2 / 3)
    for name in ("recall", "auc"):
        fox = metric(result, name, **{"class": "fox"})
        assert fox["value"] is None
        assert "class" in fox["reason"]
    assert value(result, "macro_recall") == 0.75
    assert (
        metric(result, "macro_recall")["reason"]
        == metric(result, "macro_auc")["reason"]
        == "covers 2 of 3 classes: cat, dog"
    )


def test_only_negatives(tmp_path):
    result = run_project(tmp_path, {"label": [0, 0, 0], "prediction": [0, 0, 0], "score": [0.1, 0.2, 0.3]})
    cells = result.tables["confusion"].select("actual", "predicted", "n").rows()
    assert cells == [("0", "0", 3), ("0", "1", 0), ("1", "0", 0), ("1", "1", 0)]
    assert value(result, "accuracy") == 1
    for name in ("precision", "recall", "f1", "auc", "mcc"):
        assert value(result, name) is None
        assert metric(result, name)["reason"]


@pytest.mark.parametrize(
    ("labels", "scores", "auc"),
    [([0, 1], [0.5, 0.5], 0.5), ([0, 0, 1, 1], [0, 1, 1, 1], 0.75), ([1, 1, 0, 0], [1, 1, 1, 0], 0.75)],
)
def test_ties(tmp_path, labels, scores, auc):
    result = run_project(tmp_path, {"label": labels, "score": scores})
    points = result.tables["curves"].select("fpr", "tpr").rows()
    assert (value(result, "auc"), points[0], points[-1]) == (auc, (0, 0), (1, 1))


def test_a_row_of_weight_zero_sets_no_threshold(tmp_path):
    result = run_project(
        tmp_path, {"label": [0, 1, 1, 0], "score": [0.2, 0.6, 0.4, 0.9], "w": [1, 1, 1, 0]}, **WEIGHTED
    )
    assert value(result, "auc") == 1
    assert result.tables["curves"]["threshold"].to_list() == [None, 0.6, 0.4, 0.2]


@pytest.mark.parametrize(
    ("weights", "auc", "notes"), [([1, 1, 10, 10], 0.75, 1), ([1, 10, 1, 1], 12 / 22, 0)]
)
def test_weights_by_class_cannot_move_auc(tmp_path, weights, auc, notes):
    result = run_project(
        tmp_path, {"label": [0, 0, 1, 1], "score": [0.1, 0.6, 0.4, 0.9], "w": weights}, **WEIGHTED
    )
    assert (value(result, "auc"), metric(result, "auc")["unweighted"]) == pytest.approx((auc, 0.75))
    assert len(findings(result, "weights_cannot_move")) == notes


def test_a_weight_too_small_to_square_is_zero(tmp_path):
    data = {"label": [0, 1, 1], "score": [0.2, 0.6, 0.1], "w": [1, 1, 1e-200], "s": list("aab")}
    result = run_project(tmp_path, data, segments=["s"], **WEIGHTED)
    assert (value(result, "error"), value(result, "error", slice="b")) == (0, None)


def test_weighted_folds(tmp_path):
    data = {"label": [1, 0, 1, 0], "prediction": [1, 0, 1, 1], "w": [1, 1, 1, 9], "part": list("AABB")}
    result = run_project(tmp_path, data, columns={"weight": "w", "fold": "part"})
    assert [value(result, "error", segment="part", slice=fold) for fold in "AB"] == [0, 0.9]
    assert result.tables["cv"].filter(metric="error").select("mean", "pooled", "folds").row(0) == (
        0.45,
        0.75,
        2,
    )


def test_scores_of_the_wrong_class_are_not_flipped(tmp_path):
    result = run_project(
        tmp_path, {"label": ["cat", "cat", "dog", "dog"], "score": [0.1, 0.6, 0.4, 0.9]}, positive="cat"
    )
    assert value(result, "auc") == 0.25
    assert "`positive`" in findings(result, "inverted_scores")[0]["message"]


def test_a_label_that_has_not_come(tmp_path):
    result = run_project(tmp_path, {"prediction": [1, 2, 3], "label": [1, 4, None]}, task="regression")
    row = metric(result, "mse")
    assert (row["value"], value(result, "mae"), row["n"], row["label_coverage"]) == (2, 1, 2, 2 / 3)
    assert outcomes(result) == {"used": 2, "unlabelled": 1}


def test_a_null_segment_is_a_slice(tmp_path):
    result = run_project(
        tmp_path, {"label": [1, 0, 1], "prediction": [1, 0, 0], "s": ["a", "a", None]}, segments=["s"]
    )
    errors = result.tables["metrics"].filter(metric="error").select("slice", "slice_keys", "value").rows()
    assert errors == [("all", "{}", 1 / 3), ("a", '{"s": "a"}', 0), ("(missing)", '{"s": null}', 1)]


def test_a_judged_query_with_no_results(tmp_path):
    run = {"query": [1, 1, 3], "item": ["a", "x", "a"], "score": [2, 1, 1]}
    qrels = {"query": [1, 1, 2], "item": ["a", "b", "c"], "relevance": [1, 1, 1]}
    result = run_project(tmp_path, run, labels=qrels, task="retrieval", metric={"k": 2})
    assert (value(result, "recall@2"), value(result, "precision@2"), metric(result, "map")["n"]) == (
        0.25,
        0.25,
        2,
    )
    assert (outcomes(result), outcomes(result, "labels")) == ({"used": 2, "unlabelled": 1}, {"used": 3})


@pytest.mark.parametrize(("order", "mrr"), [({"score": [1, 1, 1]}, 1 / 3), ({"rank": [2, 3, 1]}, 1 / 2)])
def test_retrieval_orders_by_score_then_item_or_else_by_rank(tmp_path, order, mrr):
    qrels = {"query": ["q"], "item": ["a"], "relevance": [1]}
    result = run_project(
        tmp_path, {"query": ["q"] * 3, "item": list("abc"), **order}, labels=qrels, task="retrieval"
    )
    assert value(result, "mrr") == pytest.approx(mrr)


def test_a_score_that_is_no_probability(tmp_path):
    pl.DataFrame({"label": [0, 1], "p": [0.2, 7.0]}).write_parquet(tmp_path / "log.parquet")
    result = run_project(tmp_path, pl.scan_parquet(tmp_path / "log.parquet"), columns={"probability": "p"})
    assert outcomes(result) == {"used": 1, "quarantined": 1}
    bad = result.tables["quarantine"].select("row", "column_name", "value", "reason").rows()
    assert bad == [(2, "p", "7.0", "is not a probability, from 0 to 1")]


def test_large_targets_keep_their_r2(tmp_path):
    random = np.random.default_rng(0)
    far = np.repeat([True, False], 200)
    label = far * 1e9 + random.normal(size=400)
    data = {"label": label, "prediction": label + random.normal(0, 0.5, 400), "far": far}
    result = run_project(tmp_path, data, task="regression", segments=["far"])
    wanted = r2_score(label[far] - 1e9, data["prediction"][far] - 1e9)
    assert value(result, "r2", slice="true") == pytest.approx(wanted, abs=1e-9)


def test_undefined_regression_metrics(tmp_path):
    data = {"label": [0.1, 0.1, 0.1, 0], "prediction": [1, 2, 3, 4], "s": list("aaab")}
    result = run_project(tmp_path, data, task="regression", segments=["s"])
    assert (value(result, "mape"), metric(result, "mape")["reason"]) == (None, "a label is 0")
    assert value(result, "mape", slice="a") == pytest.approx(19)
    assert metric(result, "r2", slice="a")["reason"] == "every label is the same"


def test_the_same_night_twice(tmp_path):
    first, second = (run_project(tmp_path, {"label": [0, 1, 1], "score": [0.2, 0.9, 0.1]}) for _ in range(2))
    assert (first.stored, second.stored, second.run_id) == (True, False, first.run_id)


@pytest.mark.parametrize(("missed_weighs", "is_wide"), [(1, True), (100, False)])
def test_precision_with_no_false_positive_where_examples_were_sampled_down(tmp_path, missed_weighs, is_wide):
    """If weights go by the label, one false positive would leave 9 / 109. If by the prediction, it would weigh 1."""
    data = {"label": [1] * 12 + [0] * 88, "prediction": [1] * 9 + [0] * 91}
    data["w"] = [1] * 9 + [missed_weighs] * 3 + [100] * 88
    low = metric(run_project(tmp_path, data, columns={"sample_weight": "w"}), "precision")["low"]
    assert low < 9 / 109 if is_wide else low == pytest.approx(9 / (9 + 1.959964**2))
