"""Settings that say what a column means: class_names, missing_labels, confidence, and one name for two columns."""

import polars as pl
import pytest
from boresight.pipeline import BoresightError, load_config, run
from boresight.pipeline.errors import suggestion
from projects import outcomes, run_project, value
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score


def test_class_names_reach_labels_predictions_and_probability_columns(tmp_path):
    rows = {
        "label": [0, 1, 2, 2, -1],
        "prediction": ["LABEL_0", "label_1", "cat", "fox", "fox"],
        "p_0": [0.5, 0.1, 0.6, 0.1, 0.1],
        "p_1": [0.3, 0.7, 0.1, 0.1, 0.1],
        "p_2": [0.1, 0.1, 0.1, 0.4, 0.4],
        "p_3": [0.1, 0.1, 0.2, 0.4, 0.4],
    }
    names = {"0": "cat", "1": "dog", "2": "fox", "3": "fox", "LABEL_0": "cat", "LABEL_1": "dog"}
    result = run_project(
        tmp_path,
        rows,
        task="multiclass",
        class_names=names,
        missing_labels=[-1],
        columns={"probability": "p_{class}"},
    )
    assert outcomes(result) == {"used": 4, "unlabelled": 1}
    assert value(result, "accuracy") == 0.75
    merged = [[0.5, 0.3, 0.2], [0.1, 0.7, 0.2], [0.6, 0.1, 0.3], [0.1, 0.1, 0.8]]
    assert value(result, "log_loss") == pytest.approx(log_loss([0, 1, 2, 2], merged))
    assert result.tables["datasets"]["classes"].item() == '["cat", "dog", "fox"]'


def test_missing_labels_among_quantities_may_be_numbers_or_words(tmp_path):
    rows = {"label": ["-999.0", "Pending", "-2", "4", "what"], "prediction": [1, 1, -1, 7, 1]}
    result = run_project(tmp_path, rows, task="regression", missing_labels=[-999, "pending"])
    assert outcomes(result) == {"used": 2, "unlabelled": 2, "quarantined": 1}
    assert value(result, "mse") == (1 + 9) / 2


def test_a_confidence_becomes_the_probability_of_the_positive_class(tmp_path):
    labels, chances = (
        [1, 1, 0, 0, 1, 0],
        {"a": [0.9, 0.3, 0.1, 0.6, 0.8, 0.3], "b": [0.2, 0.7, 0.4, 0.1, 0.9, 0.8]},
    )
    rows = {"label": ["spam" if label else "ham" for label in labels]}
    for model, ps in chances.items():
        rows[f"said_{model}"] = ["spam" if p > 0.5 else "ham" for p in ps]
        rows[f"sure_{model}"] = [round(max(p, 1 - p), 1) for p in ps]
    columns = {"prediction": "said_{model}", "confidence": "sure_{model}"}
    result = run_project(tmp_path, rows, positive="spam", columns=columns)
    for model, ps in chances.items():
        assert value(result, "auc", model=model) == pytest.approx(roc_auc_score(labels, ps))
        assert value(result, "brier", model=model) == pytest.approx(brier_score_loss(labels, ps))


def test_a_named_output_wins_over_the_usual_use_of_its_name(tmp_path):
    result = run_project(tmp_path, {"label": [0, 1], "score": [0.2, 7.0]}, columns={"probability": "score"})
    assert outcomes(result) == {"used": 1, "quarantined": 1}


def test_truth_and_prediction_may_share_a_name_in_different_files(tmp_path):
    said = {"id": [1, 2, 3, 4], "Survived": [1, 0, 0, 0]}
    result = run_project(
        tmp_path,
        said,
        labels={"id": [1, 2, 3, 4], "Survived": [1, 1, 0, 0]},
        columns={"label": "Survived", "prediction": "Survived"},
        datasets={"production": {"predictions": said}},
    )
    assert value(result, "accuracy", dataset="dev") == 0.75
    assert outcomes(result, dataset="production") == {"unlabelled": 4}


ROWS = pl.DataFrame({"id": [1, 2], "label": [0, 1], "p": [0.2, 0.9]})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": {"prediction": "label"}}, "'label' would be both the truth and columns.prediction"),
        ({"columns": {"prediction": "label"}, "labels": ROWS}, "judged against itself"),
        (
            {"columns": {"score": "p", "weight": "p"}},
            "has 'p', .* cannot serve as score and as weight at once",
        ),
        ({"columns": {"prediction": "p", "score": "p"}}, "cannot serve as prediction and as score at once"),
        (
            {
                "columns": {"score": "p", "time": "at"},
                "labels": {"id": [1], "label": [1], "at": ["2026-01-01"]},
            },
            "has 'at', which columns.time names, but only in its labels",
        ),
        ({"columns": {"confidence": "p"}}, "should hold the class that columns.confidence speaks of"),
        (
            {"class_names": {"1": "0", "2": "1"}},
            "'1' is used as a class's name, and also stands for the class '0'",
        ),
        ({"class_names": {"1": "spam", "true": "ham"}}, "'1' is there twice"),
        ({"class_names": {"1": "spam"}, "task": "regression"}, "class_names means nothing to a regression"),
    ],
)
def test_a_column_that_cannot_serve_is_refused_with_the_cause(tmp_path, settings, message):
    with pytest.raises(BoresightError, match=message) as error:
        run_project(tmp_path, ROWS, **settings)
    assert "Did you mean" not in str(error.value)


def test_a_name_is_never_suggested_for_itself():
    assert suggestion("score", ["score", "id"]) == ""
    assert suggestion("Score", ["score", "id"]) == " Did you mean 'score'?"


def test_a_header_matches_however_its_accent_is_encoded(tmp_path):
    rows = {"ve\u0301rite\u0301": [0, 1], "prediction": [0, 0]}
    assert value(run_project(tmp_path, rows, columns={"label": "v\u00e9rit\u00e9"}), "accuracy") == 0.5


def test_class_names_find_the_positive_class_among_each_models_columns(tmp_path):
    rows = {"label": [-1, 1, 1], "a_LABEL_0": [0.8, 0.4, 0.9], "a_LABEL_1": [0.2, 0.6, 0.1]}
    names = {"-1": "ham", "1": "spam", "LABEL_0": "ham", "LABEL_1": "spam"}
    columns = {"probability": "{model}_{class}"}
    result = run_project(tmp_path, rows, positive="spam", class_names=names, columns=columns)
    assert value(result, "brier", model="a") == pytest.approx((0.2**2 + 0.4**2 + 0.9**2) / 3)


def test_a_confidence_among_many_classes_gives_calibration_and_no_ranking(tmp_path):
    rows = {"label": list("abcab"), "prediction": list("abacb"), "sure": [0.95, 0.91, 0.93, 0.42, 0.46]}
    result = run_project(tmp_path, rows, task="multiclass", columns={"confidence": "sure"})
    assert value(result, "accuracy") == 0.6
    assert value(result, "ece") == pytest.approx((abs(2 - 2.79) + abs(1 - 0.88)) / 5)
    assert result.tables["calibration"]["observed"].to_list() == pytest.approx([1 / 2, 2 / 3])
    assert value(result, "log_loss") is None and value(result, "macro_auc") is None
    with pytest.raises(BoresightError, match="adds nothing"):
        run_project(
            tmp_path, rows, task="multiclass", columns={"confidence": "sure", "probability": "p_{class}"}
        )


def test_a_uuid_matches_in_either_case_and_no_other_id_does(tmp_path):
    query, item = "0a179648-b639-99c3-cc24-d0826e49326f", "1b179648-b639-99c3-cc24-d0826e49326f"
    results = pl.DataFrame({"query": query, "item": ["doc", item], "score": [2, 1]})
    judged = pl.DataFrame({"query": query.upper(), "item": ["DOC", item.upper()], "relevance": 1})
    datasets = {"dev": {"predictions": results, "labels": judged}}
    config = load_config({"task": "retrieval", "datasets": datasets})
    assert value(run(config, store=tmp_path / "results"), "map") == (1 / 2) / 2
