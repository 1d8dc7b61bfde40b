"""What a notebook shows of a `Result`, and the report that it writes."""

import shutil

import polars as pl
import pytest
from boresight.pipeline import BoresightError, load_config
from projects import DATE, run_without_catalog

HOSTILE = "<img src=x>\x1b[2J"


def run_with(folder, worse):
    """Of 200 examples, `good` gets 10 wrong, and the worse model 60."""
    rows = [
        {"id": i, "label": i % 2, "model": model, "prediction": (i + (i < wrong)) % 2}
        for model, wrong in ((worse, 60), ("good", 10))
        for i in range(200)
    ]
    pl.DataFrame(rows).write_json(folder / "dev.json")
    (folder / "project.cfg").write_text('task = "binary"\n[datasets.dev]\npredictions = "dev.json"\n')
    return run_without_catalog(load_config(folder / "project.cfg"), date=DATE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("result")


@pytest.fixture(scope="module")
def result(folder):
    return run_with(folder, HOSTILE)


def test_it_shows_the_verdict_the_decision_and_the_best_model_first(result):
    for shown in (repr(result), result._repr_html_()):
        head, _, ranking = shown.partition("On dev")
        assert f"Verdict for {DATE}: {result.verdict}" in head
        assert "Decision: promote good" in head
        assert ranking.index("good") < ranking.index("img src")
        assert "\x1b" not in shown
    assert "<img" not in result._repr_html_()
    assert "&lt;img src=x&gt;" in result._repr_html_()


def test_the_report_is_of_that_very_run_wherever_one_has_gone(result, folder, tmp_path, monkeypatch):
    later = run_with(folder, "newcomer")
    monkeypatch.chdir(tmp_path)
    assert "newcomer" in later.report("later.md", markdown=True).read_text()
    page = result.report("reports/first.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert "newcomer" not in page
    shutil.rmtree(next((folder / "results" / "runs").glob(f"*{later.run_id}")))
    with pytest.raises(BoresightError, match="no longer holds the run"):
        later.report("gone.html")


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("dev.json", "is an input"),
        ("project.cfg", "is the config"),
        ("results/format.json", "belongs to a store"),
    ],
)
def test_the_report_replaces_nothing_of_the_project(result, folder, name, why):
    before = (folder / name).read_bytes()
    with pytest.raises(BoresightError, match=why):
        result.report(folder / name)
    assert (folder / name).read_bytes() == before


def test_a_config_of_frames_can_write_its_report_again(tmp_path):
    rows = pl.DataFrame({"label": [1, 0, 1, 0], "prediction": [1, 0, 0, 0]})
    config = load_config({"task": "binary", "datasets": {"dev": {"predictions": rows}}})
    result, page = (
        run_without_catalog(config, date=DATE, store=tmp_path / "results"),
        tmp_path / "report.html",
    )
    page.write_text("an earlier report")
    assert "<html" in result.report(page).read_text()
