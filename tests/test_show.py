"""The columns of `show` reach a person as the text that they are, and nothing else sees them."""

import csv
import io
import json

import polars as pl
import pytest
from boresight.pipeline import BoresightError
from boresight.pipeline.cli import main
from projects import DATE, run_project

TEXTS = ["007", "=1+1", "<script>alert(1)</script>", "\x1b[31mred `a`", "é" * 501, "x" * 500, "1.0", None]
CUT = [*TEXTS[:4], "é" * 499 + "…", *TEXTS[5:]]
CONFIG = """
task = "binary"
show = ["text", "source"]
drift.columns = ["*"]
datasets.dev = { predictions = "dev.csv", features = "features.csv" }
datasets.production = { predictions = "production.csv" }
"""


def shown(result, **where):
    rows = result.tables["mistakes"].filter(**where or {"dataset": "dev"})
    return {id: json.loads(text) for id, text in rows.select("id", "shown").rows()}


def test_shown_text_stays_text_everywhere_and_is_no_feature(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ids = [f"d{i}" for i in range(48)]
    predicted = [0] * 8 + [1] * 40
    pl.DataFrame({"id": ids, "label": 1, "prediction": predicted, "source": "web"}).write_csv("dev.csv")
    pl.DataFrame({"id": ids, "text": TEXTS * 6, "size": range(48)}).write_csv("features.csv")
    live = {"id": [f"p{i}" for i in range(48)], "prediction": predicted, "size": range(48), "text": TEXTS * 6}
    pl.DataFrame(live).write_csv("production.csv")
    (tmp_path / "boresight.toml").write_text(CONFIG)

    def printed(*arguments):
        capsys.readouterr()
        assert main(arguments) == 0
        return capsys.readouterr().out

    printed("run", "--date", DATE)
    rows = json.loads(printed("mistakes", "--format", "json"))
    assert {row["id"]: row["text"] for row in rows} == dict(zip(ids, CUT, strict=False))
    cells = {row["text"] for row in csv.DictReader(io.StringIO(printed("mistakes", "--format", "csv")))}
    assert {"007", "'=1+1"} <= cells
    screen = printed("mistakes")
    assert "text: 007" in screen and "source: web" in screen and "\x1b" not in screen
    compared = printed("sql", "select distinct column_name from drift", "--format", "csv").split()
    assert "size" in compared and "text" not in compared
    printed("report", "--out", "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<span>source</span> web" in page and "<script>alert" not in page and "\x1b" not in page

    printed("resample", "--size", "20", "--out", "new", "--date", DATE)
    for row in pl.read_csv("new/dev.csv", infer_schema=False).to_dicts():
        text = CUT[int(row["id"][1:]) % 8]
        assert row["text"] == ("'=1+1" if text == "=1+1" else text)
        assert (row["source"], row["source_"]) in [("dev", "web"), ("production", None)]


def test_a_mistake_shows_the_row_that_counted(tmp_path):
    """Each model's own, the latest of its id, and none that `where` left out."""
    rows = pl.DataFrame(
        [
            ("a", "A", "2026-03-10T01:00", "nq", "early"),
            ("a", "A", "2026-03-10T02:00", "nq", "from A"),
            ("a", "B", "2026-03-10T01:00", "nq", "from B"),
            ("a", "B", "2026-03-10T03:00", "tq", "left out"),
        ],
        ["id", "model", "at", "kind", "answer"],
        orient="row",
    )
    result = run_project(
        tmp_path,
        rows.with_columns(label=1, prediction=0),
        where="kind = 'nq'",
        columns={"time": "at"},
        derive={"url": "'https://example.org/' || id"},
        show=["url", "answer"],
    )
    for model in "AB":
        assert shown(result, model=model) == {
            "a": {"url": "https://example.org/a", "answer": f"from {model}"}
        }


def test_examples_without_ids_and_queries_are_shown(tmp_path):
    rows = {"label": [1.0, 2.0], "prediction": [1.0, 5.0], "text": ["right", "wrong"]}
    result = run_project(tmp_path, rows, task="regression", show="text")
    assert list(shown(result).values()) == [{"text": "wrong"}]
    rows = {"query": "q", "item": ["x", "y"], "score": [2, 1], "relevance": [0, 1], "text": "why?"}
    assert shown(run_project(tmp_path, rows, task="retrieval", show="text")) == {"q": {"text": "why?"}}


def test_a_shown_column_that_no_file_has_is_an_error(tmp_path):
    with pytest.raises(BoresightError, match=r"no column 'txet', which `show` names.*'text'"):
        run_project(tmp_path, {"label": [1], "prediction": [1], "text": ["a"]}, show=["txet"])
