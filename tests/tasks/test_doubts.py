"""Whole runs on labels and outputs that cannot mean what the config says, and on the settings that mend them."""

import datetime as dt
import math

import polars as pl
import pytest
from boresight.pipeline import BoresightError, load_config
from boresight.pipeline.engines import Settings
from boresight.pipeline.flow import opened, validate
from boresight.pipeline.plan.target import definition
from boresight.pipeline.plan.target_text import replacement
from boresight.pipeline.tasks import TASKS
from projects import DATE, findings, frames, outcomes, run_project, run_without_catalog, value


def validated(task="binary", datasets=None, **settings):
    datasets = {name: frames(dataset) for name, dataset in datasets.items()}
    return validate(load_config({"task": task, "datasets": datasets, **settings}), date=DATE)


def failures(rows, task="binary", **settings):
    found = validated(task, {"dev": {"predictions": rows}}, **settings)["findings"].filter(severity="fail")
    return found.select("check_name", "model").rows()


def test_each_model_and_its_probability_columns_are_held_against_the_labels():
    labels = ["cat", "dog"] * 5
    long = {"id": [*range(10)] * 2, "model": ["a"] * 10 + ["b"] * 10, "label": labels * 2}
    assert failures({**long, "prediction": labels + ["0", "1"] * 5}, "multiclass") == [
        ("classes_differ", "b")
    ]
    wide = {"label": labels, "said_a": ["0", "1"] * 5, "said_b": labels}
    assert failures(wide, "multiclass", columns={"prediction": "said_{model}"}) == [("classes_differ", "a")]
    columns = {"label": labels, "prediction": labels, "p_0": [0.5] * 10, "p_1": [0.5] * 10}
    assert failures(columns, "multiclass", columns={"probability": "p_{class}"}) == [("classes_differ", None)]


def test_a_rare_class_that_is_garbled_stops_the_run_though_few_rows_are_quarantined():
    rows = {"label": ["café"] + ["eau"] * 199, "prediction": ["cafÃ©"] + ["eau"] * 199}
    with pytest.raises(
        BoresightError, match=r"hold 'cafÃ©', which a wrong encoding makes of 'café'.*encoding ="
    ):
        failures(rows, positive="café")
    logs = {"predictions": {**rows, "at": [DATE] * 200}, "window_days": 1}
    tables = validated(datasets={"production": logs}, positive="café", columns={"time": "at"})
    assert tables["findings"].filter(severity="fail")["check_name"].to_list() == ["garbled_classes"]


def test_placeholders_confidences_and_lists_are_seen_in_the_files():
    quantities = {"label": [-999] * 5 + [3, 4], "prediction": [1] * 7}
    assert failures(quantities, "regression") == [("placeholder_labels", None)]
    confident = {"label": [0, 1] * 5, "prediction": [0, 1] * 5, "score": [0.9, 0.8] * 5}
    assert failures(confident) == [("score_is_confidence", "model")]
    assert failures(confident, columns={"confidence": "score"}) == []
    with pytest.raises(BoresightError, match="The labels are lists"):
        failures(pl.DataFrame({"label": [["a"], ["a", "b"]], "prediction": ["a", "b"]}), "multiclass")


def test_the_recipe_for_several_labels_gives_the_hamming_loss(tmp_path):
    lists = pl.DataFrame(
        {
            "id": [1, 2, 3],
            "label": [["spam"], ["spam", "abuse"], []],
            "prediction": [["spam"], ["abuse"], ["spam"]],
        }
    )
    rows = lists.join(pl.DataFrame({"topic": ["spam", "abuse"]}), how="cross").with_columns(
        pl.col("label", "prediction").list.contains(pl.col("topic"))
    )
    result = run_project(tmp_path, rows, segments=["topic"], columns={"id": ["id", "topic"], "group": "id"})
    assert value(result, "error") == pytest.approx(2 / 6)
    assert value(result, "recall", segment="topic", slice="spam") == 0.5


SCORES = {"id": range(40), "score": [0.9] * 10 + [0.1] * 30}
CHARGEBACKS = {"id": [0, 1, 2, 3, 4, 39, 77], "label": ["fraud"] * 7}


def test_positives_alone_fail_until_the_rest_have_a_default_label(tmp_path):
    before = run_project(tmp_path / "a", SCORES, labels=CHARGEBACKS, positive="fraud")
    [finding] = findings(before, "only_positive_labels")
    assert "default_label" in finding["action"]
    assert (before.verdict, before.exit_status) == ("inconclusive", 1)
    dev = {"predictions": SCORES, "labels": CHARGEBACKS, "default_label": "fine"}
    after = run_project(tmp_path / "b", datasets={"dev": dev}, positive="fraud")
    assert (value(after, "precision"), value(after, "recall")) == (0.5, pytest.approx(5 / 6))
    assert (outcomes(after), outcomes(after, "labels")) == ({"used": 40}, {"used": 6, "unmatched": 1})
    assert not findings(after, "only_positive_labels")
    assert after.tables["datasets"]["version"].item() != before.tables["datasets"]["version"].item()


def test_only_examples_whose_labels_are_due_get_the_default(tmp_path):
    today = dt.date.fromisoformat(DATE)
    logs = {"id": range(8), "at": [today - dt.timedelta(5)] * 4 + [today] * 4, "prediction": [1.0] * 8}
    production = {
        "predictions": logs,
        "labels": {"id": [0], "label": [5]},
        "label_delay_days": 5,
        "default_label": 0,
    }
    config = load_config(
        {"task": "regression", "columns": {"time": "at"}, "datasets": {"production": frames(production)}}
    )
    with opened(config, DATE, Settings(), lambda step: None) as night:
        assert (night.datasets["production"].n_labelled, night.fresh["production"].n_labelled) == (4, 0)
    assert value(run_without_catalog(config, date=DATE, store=tmp_path), "mse") == (16 + 3) / 4


def test_a_default_does_not_stand_in_for_labels_that_never_came(tmp_path):
    def production(labels):
        dataset = {
            "predictions": {**SCORES, "at": [DATE] * 40},
            "labels": labels,
            "window_days": 1,
            "default_label": 0,
        }
        tables = validated(datasets={"production": dataset}, columns={"time": "at"})
        return tables["datasets"]["n_labelled"].item(), tables["findings"]["check_name"].to_list()

    assert production(str(tmp_path / "{date}.csv")) == (0, [])
    assert production({"id": [77], "label": [1]}) == (40, ["only_default_labels"])


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("binary", {"classes": ["0", "1"]}, "'fine' is not one of `classes`"),
        ("regression", {}, "'fine' is not a number"),
    ],
)
def test_a_default_must_be_a_label(task, settings, message):
    with pytest.raises(BoresightError, match=message):
        validated(
            task,
            {"dev": {"predictions": {"label": [1], "prediction": [1]}, "default_label": "fine"}},
            **settings,
        )


JUDGMENTS = {"query": ["q1", "q1", "q2"], "item": ["a", "b", "c"], "relevance": [1, 2, 2]}


@pytest.mark.parametrize("order", [{"score": [1, 3, 4, 2]}, {"rank": [4, 2, 1, 3]}])
def test_a_repeated_item_an_unanswered_query_and_a_relevance_cut_off(tmp_path, order):
    results = {"query": ["q1"] * 4, "item": ["a", "x", "a", "b"], **order}
    result = run_project(tmp_path, results, task="retrieval", labels=JUDGMENTS, metric={"min_relevance": 2})
    assert outcomes(result) == {"used": 3, "superseded": 1}
    # q1 ranks a, x, b. Only b is relevant, but a still gains 1. q2 scores 0.
    assert value(result, "map") == pytest.approx(1 / 3 / 2)
    assert value(result, "recall@5") == 0.5
    assert value(result, "ndcg@5") == pytest.approx((1 + 2 / 2) / (2 + 1 / math.log2(3)) / 2)
    assert [finding["value"] for finding in findings(result, "unanswered_queries")] == [1]


def test_the_cut_off_is_part_of_the_definition_and_outlives_a_proposal():
    task = TASKS["retrieval"]
    plain, cut = (
        load_config({"task": "retrieval", "datasets": {"dev": {"predictions": "run"}}, "metric": metric})
        for metric in ({}, {"min_relevance": 2})
    )
    assert definition(plain, task, task.metric("map")) != definition(cut, task, task.metric("map"))
    assert "min_relevance = 2\n" in replacement(cut, cut)[0]


def test_an_example_whose_label_is_quarantined_does_not_get_the_default(tmp_path):
    labels = {"id": [0, 1, 2, 2, 3], "label": ["1", None, "1", "0", "ture"]}
    dev = {"predictions": {"id": range(6), "prediction": [1] * 6}, "labels": labels, "default_label": 0}
    result = run_project(tmp_path, classes=[0, 1], datasets={"dev": dev})
    assert outcomes(result) == {"used": 4, "unlabelled": 2}
    assert outcomes(result, "labels") == {"used": 2, "quarantined": 3}
    assert value(result, "precision") == 1 / 4
