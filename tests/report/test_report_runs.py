"""Reports of real runs on small inputs, whose figures are worked by hand."""

import re

import pytest
from boresight.pipeline.report import render
from projects import run_project
from reports import Page


def report(folder, *arguments, **settings):
    run_project(folder, *arguments, **settings)
    return Page(render(folder / "results"))


def test_the_break_even_names_the_model_that_a_weight_favours(tmp_path):
    """A errs on the 20 tagged examples and B on 60 others, so they tie at a weight of 3."""
    rows = {
        "id": [*range(200)],
        "label": [1] * 200,
        "pred_A": [0] * 20 + [1] * 180,
        "pred_B": [1] * 140 + [0] * 60,
        "size": [0] * 20 + [1] * 180,
    }
    settings = {"columns": {"prediction": "pred_{model}"}, "tags": {"tiny": "size = 0"}}
    found = report(tmp_path, rows, metric={"weights": {"tiny": 10}}, **settings)
    assert "tiny: A \N{MINUS SIGN} B · dev" in found.words
    assert "Above zero, B is better. B takes the lead at a weight of 3.0 (" in found.words
    assert "now 10" in found.words


def test_regression_shows_folds_residuals_and_rounded_mistakes(tmp_path):
    """Every prediction is 1 too high in the first fold and 3 in the second."""
    labels = [n + 1 / 3 for n in range(80)]
    guesses = [label + 1 + 2 * (n % 2) for n, label in enumerate(labels)]
    rows = {"id": [*range(80)], "label": labels, "prediction": guesses, "fold": [0, 1] * 40}
    found = report(tmp_path, rows, task="regression", columns={"fold": "fold"})
    assert found.tables["Across folds"] == [[["model", "5.0 sd 5.7", "5.0"]]]
    assert "prediction minus label" in found.words
    for _, actual, predicted, loss in found.tables["Costliest examples"][0]:
        assert all(re.fullmatch(r"\d\.33|\d\d\.3", value) for value in (actual, predicted)) and loss == "9.00"
        assert float(predicted) - float(actual) == pytest.approx(3, abs=0.05)


def test_an_estimate_says_when_it_is_unweighted(tmp_path):
    """Only dev has the weighted tag, so it is compared with production by its plain 30 errors in 300."""
    shared = {"id": [*range(300)], "device": ["phone", "camera"] * 150, "prediction": [0] * 30 + [1] * 270}
    found = report(
        tmp_path,
        shared | {"label": [1] * 300},
        tag_rows={"id": [*range(10)], "tag": ["rude"] * 10},
        datasets={"production": {"predictions": shared | {"id": [*range(300, 600)]}}},
        metric={"weights": {"rude": 10}},
        segments=["device"],
    )
    assert found.tables["Ranking"][0][0][2].startswith("31% (")  # 120 / 390
    stages = found.tables["Estimated against measured"][0]
    assert stages[0] == ["dev measured", "10.0%"]
    assert stages[-1] == ["production not measured", "-"]
    assert "dataset unweighted error" in found.words
