"""Several annotators: the common label, where every row goes, and `agreement`."""

from collections import Counter

import krippendorff
import numpy as np
import polars as pl
import pytest
from boresight.checks.annotators import conflicting_labels
from boresight.pipeline import BoresightError, flow, load_config
from boresight.pipeline.cli import main
from boresight.pipeline.engines.duck import DuckDB
from projects import DATE, findings, frames, outcomes, run_project, value

WHO = {"annotator": "who"}


def rows(*lines, columns=("id", "who", "label")):
    return pl.DataFrame(list(lines), schema=list(columns), orient="row")


def validated(task, columns=WHO, **dev):
    config = load_config({"task": task, "columns": columns, "datasets": {"dev": frames(dev)}})
    return flow.Result("", DATE, "", 0, False, flow.validate(config, date=DATE))


def agreement(result):
    found = result.tables["agreement"].select("annotator", "statistic", "value", "n").rows()
    return {(annotator, statistic): (value, n) for annotator, statistic, value, n in found}


def ratings(values, offset=0.0):
    """A row for each annotator and a column for each example, with gaps; and the same as a file of labels."""
    random = np.random.default_rng(0)
    truth = random.integers(0, values, 300)
    noisy = random.random((6, 300)) < np.linspace(0.1, 0.6, 6)[:, None]
    matrix = np.where(noisy, random.integers(0, values, (6, 300)), truth) + offset
    matrix[random.random(matrix.shape) < 0.4] = np.nan
    who, ids = np.nonzero(~np.isnan(matrix))
    return matrix, {"id": ids, "who": who, "label": matrix[who, ids]}


def majority(votes):
    (first, most), (_, second) = [*Counter(votes).most_common(2), (None, 0), (None, 0)][:2]
    return first if most > second else None


def against_others(matrix, annotator, combine):
    """The annotator's labels, and what `combine` makes of the others'."""
    others = [column[~np.isnan(column)] for column in np.delete(matrix, annotator, axis=0).T]
    common = np.array([combine(votes) if len(votes) else None for votes in others], dtype=float)
    both = ~np.isnan(matrix[annotator] + common)
    return matrix[annotator][both], common[both]


def test_classes_equal_an_independent_count(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(DuckDB, "buckets", lambda self, size: 3)
    matrix, labels = ratings(4)
    predictions = {"id": range(250), "prediction": [1] * 250}
    matrix = matrix[:, :250]  # the other labels match no prediction
    result = run_project(tmp_path, predictions, labels=labels, task="multiclass", columns=WHO)
    votes = [column[~np.isnan(column)] for column in matrix.T]
    common = [majority(own) for own in votes if len(own)]
    decided = np.array([label for label in common if label is not None])
    assert value(result, "error") == pytest.approx(np.mean(decided != 1))
    found, shared = agreement(result), sum(len(own) > 1 for own in votes)
    alpha = krippendorff.alpha(matrix, level_of_measurement="nominal")
    assert found[None, "alpha"] == (pytest.approx(alpha, abs=1e-12), shared)
    assert found[None, "ties"] == (common.count(None), shared)
    assert [row["value"] for row in findings(result, "tied_labels")] == [common.count(None)]
    assert findings(result, "low_agreement")
    for annotator in range(6):
        own, others = against_others(matrix, annotator, majority)
        assert found[str(annotator), "error"] == (pytest.approx(np.mean(own != others)), len(own))
    assert sum(outcomes(result, "labels").values()) == len(labels["id"])
    assert outcomes(result, "labels")["unlabelled"] == sum(len(v) for v in votes if majority(v) is None)

    store = ["--store", str(tmp_path / "results")]
    assert main(["agreement", "--limit", "1", *store]) == 0
    printed = capsys.readouterr().out
    assert f"{alpha:.3f}"[:4] in printed
    assert "--limit shows 5 more" in printed
    assert main(["report", "--out", str(tmp_path / "report.html"), *store]) == 0
    assert f"{common.count(None)} ties" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("offset", [0.0, 1e9])
def test_numbers_equal_an_independent_count(offset):
    matrix, labels = ratings(7, offset)
    found = agreement(
        validated("regression", predictions={"id": range(300), "prediction": [1] * 300}, labels=labels)
    )
    alpha = krippendorff.alpha(matrix - offset, level_of_measurement="interval")
    assert found[None, "alpha"][0] == pytest.approx(alpha, abs=1e-7 if offset else 1e-12)
    own, others = against_others(matrix - offset, 5, np.mean)
    assert found["5", "mse"] == (pytest.approx(np.mean((own - others) ** 2)), len(own))
    assert found["5", "rmse"][0] == pytest.approx(found["5", "mse"][0] ** 0.5)
    assert found["5", "mae"][0] == pytest.approx(np.mean(abs(own - others)))


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize(("ids", "shared"), [([1, 2], 0), ([1, 1], 1)])
def test_alpha_is_undefined_with_nothing_to_compare(task, ids, shared):
    labels = {"id": ids, "who": ["a", "b"], "label": [1, 1]}
    result = validated(task, predictions={"id": [1, 2], "prediction": [1, 0]}, labels=labels)
    assert agreement(result)[None, "alpha"] == (None, shared)


def test_every_row_has_one_outcome(tmp_path):
    early, late = "2026-01-01", "2026-01-02"
    labels = rows(
        *[("repeated", "a", 1, early)] * 3,  # one vote
        ("repeated", "b", 0, early),
        ("repeated", "c", 0, early),
        ("corrected", "a", 0, early),
        ("corrected", "a", 1, late),  # it replaces the label of a, and not that of b or c
        ("corrected", "b", 1, early),
        ("corrected", "c", 0, late),
        ("contradicted", "a", 0, early),
        ("contradicted", "a", 1, early),
        ("contradicted", "b", 1, early),
        ("tied", "a", 0, early),
        ("tied", "b", 1, late),
        ("skipped", "a", None, early),
        ("skipped", "b", 1, early),
        ("skipped", None, 0, early),
        ("skipped", "careless", 0, early),
        ("unknown", "a", 1, early),
        columns=("id", "who", "label", "at"),
    )
    ids = ["repeated", "corrected", "contradicted", "tied", "skipped", "absent"]
    dev = {
        "predictions": {"id": ids, "prediction": [1] * 6},
        "labels": labels,
        "default_label": 0,
        "where": "who <> 'careless' or who is null",
    }
    result = run_project(tmp_path, datasets={"dev": dev}, columns=WHO | {"label_time": "at"})
    assert outcomes(result) == {"used": 5, "unlabelled": 1}
    assert outcomes(result, "labels") == {
        "used": 8,
        "unlabelled": 3,
        "unmatched": 1,
        "duplicate": 2,
        "superseded": 1,
        "excluded": 1,
        "quarantined": 3,
    }
    assert sorted(result.tables["mistakes"]["id"]) == ["absent", "repeated"]


def test_labels_in_the_predictions(tmp_path):
    predictions = rows(
        *[
            (1, model, guess, who, label)
            for model, guess in (("A", 3), ("B", 5))
            for who, label in (("a", 1), ("b", 5))
        ],
        (2, "A", 2, "a", 1),  # the vote of a counts once, though two models' rows hold it
        (2, "B", 2, "a", 1),
        (2, "B", 2, "b", 3),
        (3, "A", 1, "a", 1),  # one model, two predictions
        (3, "A", 9, "b", 1),
        (4, "A", 1, "a", 1),  # one annotator, two labels
        (4, "B", 1, "a", 9),
        (5, "A", 1, None, None),
        columns=("id", "model", "prediction", "who", "label"),
    )
    result = run_project(tmp_path, predictions, task="regression", columns=WHO)
    assert outcomes(result) == {"used": 7, "unlabelled": 1, "quarantined": 4}
    assert (value(result, "mse", model="A"), value(result, "mse", model="B")) == (0, 2)
    assert agreement(result)["a", "mae"] == (3, 2)
    with pytest.raises(BoresightError, match="whose labels are of one example"):
        validated("regression", predictions=predictions.drop("id", "model"))


@pytest.mark.parametrize("apart", [True, False])
def test_judgments_are_averaged(tmp_path, apart):
    results = rows(("q", "x", 3), ("q", "y", 2), ("q", "z", 1), columns=("query", "item", "score"))
    judged = rows(
        *[
            ("q", item, who, grade)
            for item, *grades in ("x001", "y011", "z222")
            for who, grade in zip("abc", grades, strict=True)
        ],
        columns=("query", "item", "who", "relevance"),
    )
    inputs = (
        {"predictions": results, "labels": judged}
        if apart
        else {"predictions": results.join(judged, ["query", "item"])}
    )
    result = run_project(tmp_path, task="retrieval", columns=WHO, metric={"min_relevance": 0.51}, **inputs)
    assert value(result, "map") == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert outcomes(result, "labels" if apart else "predictions") == {"used": 9}
    alpha = krippendorff.alpha([[0, 0, 2], [0, 1, 2], [1, 1, 2]], level_of_measurement="interval")
    assert agreement(result)[None, "alpha"] == (pytest.approx(alpha), 3)


def test_many_conflicts_suggest_the_key():
    _, labels = ratings(2)
    labels["Rater ID"] = labels.pop("who")
    result = validated("binary", {}, predictions={"id": range(300), "prediction": [1] * 300}, labels=labels)
    [finding] = findings(result, "conflicting_labels")
    assert 'annotator = "Rater ID"' in finding["action"]
    assert finding["value"] == outcomes(result, "labels")["quarantined"]


@pytest.mark.parametrize(
    ("conflicts", "total", "many"), [(2, 4, 0), (4, 20, 1), (4, 1000, 0), (10, 10**6, 1)]
)
def test_a_few_conflicts_suggest_nothing(conflicts, total, many):
    assert len(list(conflicting_labels("dev", conflicts, total, ["id", "label"]))) == many
