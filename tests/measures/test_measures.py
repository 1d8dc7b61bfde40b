"""Measures in every task and layout, against values worked by hand."""

import polars as pl
import pytest
from boresight.pipeline import BoresightError, load_config
from boresight.pipeline.plan.target import definition, metrics_of
from boresight.pipeline.tasks import TASKS
from projects import findings, metric, outcomes, run_project, value

HIGHER, LOWER = {"better": "higher"}, {"better": "lower"}
TRIALS = {
    "problem": [*"pppqqqqpppqqq"],
    "model": [*"AAAAAAABBBBBB"],
    "sample": [0, 1, 2, 0, 1, 2, 3, 0, 1, 2, 0, 1, 2],
    "passed": ["PASS", "fail", "Fail", "true", "1", "passed", "no", "0", "0", "failed", "yes", "yes", "yes"],
    "harm": [3] * 3 + [1] * 4 + [3] * 3 + [1] * 3,
}


def scores(folder, predictions, measures, **settings):
    return run_project(folder, predictions, task="scores", measures=measures, **settings)


def test_trials_are_averaged_within_an_example_and_then_weighted(tmp_path):
    result = scores(
        tmp_path,
        TRIALS,
        {"passed": HIGHER | {"any_of": [2, 4], "all_of": [2], "percentiles": [50, 80]}},
        columns={"id": "problem", "trial": "sample", "weight": "harm"},
    )
    assert outcomes(result) == {"used": 13}
    assert result.tables["runs"].select("primary_metric", "primary_better").row(0) == ("passed", "higher")
    assert metric(result, "passed", model="A")["n"] == 2
    expected = {
        "passed": (3 * 1 / 3 + 3 / 4) / 4,
        "passed@2": (3 * 2 / 3 + 1) / 4,
        "passed^2": (0 + 3 / 6) / 4,
        "passed_p50": 1 / 3,
        "passed_p80": 3 / 4,
    }
    assert {name: value(result, name, model="A") for name in expected} == pytest.approx(expected)
    assert value(result, "passed@2", model="B") == pytest.approx(1 / 4)
    too_many = metric(result, "passed@4", model="A")
    assert (too_many["value"], too_many["reason"]) == (
        None,
        "some examples have fewer than 4 tries with a value",
    )
    difference = result.tables["comparisons"].filter(metric="passed")["difference"].item()
    assert difference == pytest.approx(expected["passed"] - 1 / 4)


def test_tries_of_a_grade_that_is_not_pass_or_fail_are_null(tmp_path):
    result = scores(tmp_path, {"id": [1, 2], "stars": [1, 4]}, {"stars": HIGHER | {"any_of": 1}})
    assert "other than pass and fail" in metric(result, "stars@1")["reason"]
    assert value(result, "stars") == 2.5


def test_a_cell_that_is_no_grade_is_quarantined_and_an_empty_one_is_missing(tmp_path):
    result = scores(tmp_path, {"id": [1, 2, 3, 4], "ok": ["pass", "banana", "NA", "50%"]}, {"ok": HIGHER})
    assert result.tables["quarantine"].select("value", "reason").rows() == [
        ("banana", "is not a number, or a word such as pass or fail")
    ]
    row = metric(result, "ok")
    assert (row["value"], row["n"], row["missing"]) == (0.75, 2, 1)
    assert row["reason"] == "1 of 3 examples lack a value"
    assert findings(result, "missing_values")[0]["value"] == 1


def test_columns_for_each_model_and_files_for_each_model_agree(tmp_path):
    wide = pl.DataFrame(
        {"id": [1, 2], "gpt-4 ok": [1, 0], "small ok": [1, 1], "ms_gpt-4": [9, 7], "ms_small": [1, 2]}
    )
    measures = {"ok": HIGHER | {"value": "{model} ok"}, "s": LOWER | {"value": "ms_{model} / 1000"}}
    for name in ("gpt-4", "small"):
        wide.select("id", f"{name} ok", f"ms_{name}").write_csv(tmp_path / f"{name}.csv")
    apart = [str(tmp_path / "gpt-4.csv"), str(tmp_path / "small.csv")]
    for number, predictions in enumerate([wide, str(tmp_path / "{model}.csv"), apart]):
        table = scores(tmp_path / str(number), predictions, measures).tables["metrics"]
        assert table.select("model", "metric", "value", "missing").rows() == [
            ("gpt-4", "ok", 0.5, 0),
            ("gpt-4", "s", pytest.approx(0.008), 0),
            ("small", "ok", 1.0, 0),
            ("small", "s", pytest.approx(0.0015), 0),
        ]


def test_an_expression_joins_the_label_the_features_and_each_models_output(tmp_path):
    result = run_project(
        tmp_path,
        {"id": [1, 2, 3], "A": [12, 0, 5], "B": [10, 2, 5]},
        labels={"id": [1, 2], "truth": [10, 0.5]},
        features={"id": [1, 2, 3], "size": [2, 0, 1]},
        task="regression",
        models=["A", "B"],
        columns={"prediction": "{model}", "label": "truth"},
        measures={
            "relative": LOWER | {"value": "abs(prediction - label) / greatest(truth, 1)"},
            "each": LOWER | {"value": "prediction / size"},
        },
    )
    assert value(result, "relative", model="A") == pytest.approx((0.2 + 0.5) / 2)
    assert value(result, "relative", model="B") == pytest.approx(1.5 / 2)
    # It needs no label, so the third example counts. A division by 0 is missing.
    each = metric(result, "each", model="B")
    assert (each["value"], each["n"], each["missing"]) == (5, 2, 1)
    assert metric(result, "mse", model="A")["n"] == 2


def test_an_expression_is_worked_out_on_each_trial(tmp_path):
    result = scores(
        tmp_path,
        {"id": [1, 1, 2, 2], "try": [1, 2, 1, 2], "answer": ["a", "b", "c", "c"]},
        {"right": HIGHER | {"value": "answer = expected", "all_of": 2}},
        features={"id": [1, 2], "expected": ["a", "c"]},
        columns={"trial": "try"},
    )
    assert (value(result, "right"), value(result, "right^2")) == (0.75, 0.5)


def test_classes_in_an_expression_are_those_that_the_metrics_see(tmp_path):
    result = run_project(
        tmp_path,
        {"id": [1, 2, 3, 4], "label": ["cat", "cat", "CAT", "dog"], "score": [0.9, 0.2, 0.7, 0.6]},
        positive="cat",
        threshold=0.65,
        measures={
            "right": HIGHER | {"value": "prediction = label"},
            "missed": LOWER | {"value": "case when label = 'cat' and prediction <> 'cat' then 5 else 0 end"},
            "off": LOWER | {"value": "abs(score - label)"},
        },
    )
    assert value(result, "right") == value(result, "accuracy") == 0.75
    assert value(result, "missed") == 5 / 4
    assert value(result, "off") == pytest.approx((0.1 + 0.8 + 0.3 + 0.6) / 4)


def test_a_querys_measure_is_the_mean_of_its_rows(tmp_path):
    rows = {"query": [1, 1, 1, 2], "item": [*"abca"], "score": [3, 2, 1, 1], "relevance": [0, 1, 0, 1]}
    result = run_project(tmp_path, rows | {"ms": [10, 10, 10, 30]}, task="retrieval", measures={"ms": LOWER})
    assert (value(result, "ms"), value(result, "mrr")) == (20, 0.75)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"measures": {}}, "A scores task needs a measure"),
        ({"measures": {"Accuracy": HIGHER}}, "'Accuracy' is the name of a built-in metric"),
        ({"measures": {"ndcg": HIGHER | {"any_of": 5}}}, "'ndcg@5' is the name of a built-in metric"),
        ({"measures": {"ok": HIGHER, "OK": HIGHER}}, "also a metric of measures.ok"),
        ({"measures": {"okay": HIGHER}}, "has no column 'okay', which measures.okay needs"),
        ({"measures": {"x": HIGHER | {"value": "ok - label"}}}, "has no column 'label'"),
        ({"measures": {"x": HIGHER | {"value": "ok - avg(ok)"}}}, "looks at other rows"),
        ({"measures": {"ok": {}}}, "measures.ok.better: is required"),
        ({"measures": {"ok": HIGHER | {"percentile": 5}}}, "Did you mean 'percentiles'"),
        ({"gates": [{"metric": "ok_p95", "min": 1}]}, "any_of, all_of and percentiles"),
        ({"columns": {"trial": "attempt"}}, "has no column 'attempt'"),
        ({"task": "regression", "measures": {}, "columns": {"trial": "id"}}, "columns.trial means nothing"),
    ],
)
def test_a_config_that_cannot_work_says_why(tmp_path, settings, words):
    with pytest.raises(BoresightError, match=words):
        run_project(
            tmp_path, {"id": [1], "ok": [1]}, **({"task": "scores", "measures": {"ok": HIGHER}} | settings)
        )


def test_measures_define_the_metric_only_where_there_are_any():
    def defined(**settings):
        config = load_config(
            {"task": "regression", "datasets": {"dev": {"predictions": "x.csv"}}, **settings}
        )
        task = TASKS["regression"].configured(config)
        return definition(config, task, metrics_of(config, task)[1])

    plain = {"measures": {"ms": LOWER}}
    assert defined() == defined(measures={})
    assert defined(**plain) == defined(measures={"ms": LOWER | {"percentiles": 95}})
    changed = [{}, plain, {"measures": {"ms": HIGHER}}, {"measures": {"ms": LOWER | {"value": "s * 1000"}}}]
    changed.append(plain | {"derive": {"ms": "s * 1000"}})
    assert len({defined(**settings) for settings in changed}) == len(changed)


def test_classes_are_ordered_and_added_as_numbers(tmp_path):
    expressions = {
        "over": "prediction > label",
        "top": "greatest(prediction, label)",
        "both": "prediction + label",
        "named": "label = '10' and prediction <> label",
    }
    measures = {name: LOWER | {"value": text} for name, text in expressions.items()}
    rows = {"id": range(4), "label": [9, 10, 2, 2], "prediction": [10, 10, 10, 2]}
    result = run_project(tmp_path, rows, task="multiclass", measures=measures)
    assert [value(result, name) for name in measures] == [2 / 4, 32 / 4, 55 / 4, 0]


def test_the_positive_class_is_the_greater_whatever_its_name(tmp_path):
    rows = {
        "id": range(4),
        "label": ["ok", "ok", "ok", "fraud"],
        "prediction": ["fraud", "fraud", "ok", "ok"],
    }
    measures = {"false_alarm": LOWER | {"value": "prediction > label"}}
    assert value(run_project(tmp_path, rows, positive="fraud", measures=measures), "false_alarm") == 2 / 4


@pytest.mark.parametrize(
    ("tries_of_a", "tries_of_b", "missing", "ranked_as"),
    [
        ([4, 4, 4], [4, 2, 1], 2, (1 + 2 / 4 + 1 / 4) / 3),
        ([4, 4, 4], [2, 2, 2], 0, None),
        ([4, 4, 1], [4, 4, 1], 0, None),
        ([4, 3, 2], [2, 3, 4], 0, None),
    ],
)
def test_a_try_with_no_row_is_missing_where_the_number_is_set(
    tmp_path, tries_of_a, tries_of_b, missing, ranked_as
):
    rows = pl.DataFrame(
        {"id": example, "model": model, "try": number, "passed": 1}
        for model, counts in {"A": tries_of_a, "B": tries_of_b}.items()
        for example, count in enumerate(counts)
        for number in range(count)
    )
    result = scores(tmp_path, rows, {"passed": HIGHER}, columns={"trial": "try"})
    row = metric(result, "passed", model="B")
    assert (row["value"], row["missing"], row["comparable"]) == (1, missing, pytest.approx(ranked_as))
    assert metric(result, "passed", model="A")["missing"] == 0
