"""A table of settings in place of a path, and Hive's folders."""

import json

import polars as pl
import pytest
import xlsxwriter
from boresight.pipeline import load_config
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.flow import validate
from projects import DATE, findings, outcomes, run_project, value
from reading import read, saved, whole_rows


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(folder, **files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def checked(dev, **settings):
    return validate(load_config({"task": "binary", "datasets": {"dev": dev}, **settings}), date=DATE)


def test_each_file_has_its_own_names_and_formats(tmp_path):
    write(tmp_path, a="Request:Survived:id\n1:1:x\n2:0:x\n", truth="event,Survived\n4,0\n3,1\n2,1\n1,1\n")
    frame = pl.DataFrame({"id": [3, 4], "out": [{"class": 1}, {"class": 0}]})
    result = run_project(
        tmp_path,
        [
            {"path": "a", "separator": ":", "rename": {"request": "id", "Survived": "prediction"}},
            {"path": frame, "rename": {"out": {"class": "prediction"}}},
        ],
        labels=[{"path": ["truth"], "rename": {"event": "id", "Survived": "label"}}],
    )
    assert value(result, "accuracy") == 0.75
    stored = json.loads(result.tables["runs"]["config"][0])["datasets"]["dev"]["predictions"]
    assert stored[1] == {"path": ["frame"], "rename": {"out.class": "prediction"}}


def test_names_may_be_swapped_and_settings_win_over_a_glob(tmp_path):
    path = saved(tmp_path, "a,b\n1,2\n")
    entries = [str(tmp_path / "*"), {"path": path, "rename": {"a": "b", "b": "a"}}]
    assert whole_rows(read(entries, {"a": "id", "b": "id"})) == [("2", "1")]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (
            {"path": "a", "rename": {"predicton": "p"}},
            "no column 'predicton' to rename. Did you mean 'prediction'",
        ),
        ({"path": "a", "renam": {}}, r"predictions\[1\].renam: unknown key. Did you mean 'rename'"),
        ({"rename": {"a": "b"}}, "needs path"),
        ({"path": "a", "header": ["id", "label"]}, "have 3 fields, and its `header` names 2"),
        ({"path": pl.DataFrame({"a": [1]}), "header": ["id"]}, "names its own columns"),
        ([{"path": "a", "decimal": ","}, {"path": "a", "decimal": "."}], "two tables of settings"),
    ],
)
def test_settings_that_cannot_be_meant(tmp_path, entry, message):
    write(tmp_path, a="id,label,prediction\n1,1,1\n")
    with pytest.raises(BoresightError, match=message):
        checked({"predictions": entry})


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("a,0.5\nb,1\n", {}),
        ("a;0,5\r\nb;1\r\n", {}),
        ("a 0.5\nb 1", {}),
        ("\na\t0.5\t\nb\t1\t\n", {}),
        ("ID,Score\na,0.5\nb,1\n", {}),
        ("Title\nx,y\na,0.5\nb,1\n", {"header_row": 2}),
    ],
)
def test_a_header_for_a_file_with_none(tmp_path, content, settings):
    entry = {"path": saved(tmp_path, content), "header": ["id", "score"], **settings}
    assert whole_rows(read([entry], {"id": "id", "score": "number"})) == [("a", 0.5), ("b", 1)]


def test_a_header_for_a_sheet_and_for_a_lone_column(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, [0.5, 1.5])
    write(tmp_path, commas="0,5\n1,5\n")
    for entry in ({"path": "a.xlsx"}, {"path": "commas", "decimal": ","}):
        assert whole_rows(read([{**entry, "header": "x"}], {"x": "number"})) == [(0.5,), (1.5,)]


BY_LINE = {"path": "{model}.txt", "header": ["prediction"], "match": "line"}


def test_files_are_matched_by_line(tmp_path):
    write(tmp_path, **{"a.txt": "1\n0\n1\n1\n", "b.txt": "0\n\n0\n\n1\n\n1\n\n"})
    write(tmp_path, labels="id,label\n4,1\n3,0\n2,0\n1,1\n")
    dataset = {"predictions": [BY_LINE], "labels": "labels"}
    result = run_project(tmp_path, datasets={"dev": dataset, "test": dataset})
    assert [value(result, "accuracy", model=model, dataset="dev") for model in "ab"] == [0.75, 0.5]
    assert set(result.tables["mistakes"].filter(model="a")["id"]) == {"dev:3", "test:3"}


@pytest.mark.parametrize(
    ("files", "more", "message"),
    [
        ({"a.txt": "1\n0\n1\n"}, {}, "a.txt has 3 rows and labels has 4"),
        ({"a.txt": "1\n\n0\n1\n1\n"}, {}, "a.txt has empty lines between its rows"),
        ({"a.txt": "1\n0\n1\n1\n"}, {"features": "labels"}, "Add it to 'labels', 'features' too"),
        ({"a.txt": "1\n0\n", "b.txt": "1\n0\n"}, {"predictions": {**BY_LINE, "path": "*.txt"}}, "two files"),
    ],
)
def test_lines_that_may_not_match_are_refused(tmp_path, files, more, message):
    write(tmp_path, labels="label\n1\n0\n0\n1\n", **files)
    with pytest.raises(BoresightError, match=message):
        checked({"predictions": BY_LINE, "labels": "labels", **more})


def test_each_day_is_matched_by_line_apart(tmp_path):
    write(
        tmp_path,
        **{"p-2026-03-09": "1\n0\n", "l-2026-03-09": "1\n1\n", "p-2026-03-10": "0\n", "l-2026-03-10": "0\n"},
    )
    dev = {
        "predictions": [{**BY_LINE, "path": "p-{date}"}],
        "labels": [{"path": "l-{date}", "header": "label"}],
        "window_days": 2,
    }
    assert value(run_project(tmp_path, datasets={"dev": dev}), "accuracy") == pytest.approx(2 / 3)


def test_hive_folders_are_columns(tmp_path):
    for model, predictions in {"A": (1, 1, 1), "B": (0, 1, 0)}.items():
        for id, country in enumerate(["US", "C%C3%B4te%2F", "__HIVE_DEFAULT_PARTITION__"]):
            rows = f"id,label,prediction\n{id},1,{predictions[id]}\n"
            write(tmp_path, **{f"logs/model={model}/country={country}/0.csv": rows})
    result = run_project(tmp_path, "logs/", segments=["country"])
    assert outcomes(result) == {"used": 6}
    slices = result.tables["metrics"].filter(metric="accuracy", model="B", segment="country")
    assert dict(slices.select("slice", "value").rows()) == {"US": 0, "Côte/": 1, "(missing)": 0}
    assert not findings(result, "quarantined")


def test_folders_change_nothing_unless_they_are_needed(tmp_path):
    write(
        tmp_path,
        **{
            "model=bert/tag=v1/city=x/plan=x/0.csv": "id,prediction,city\n1,1,Rome\n",
            "features/date=2026-03-10/0.csv": "id,age\n1,30\n",
            "labels": "id,label,plan\n1,1,pro\n",
        },
    )
    settings = {"labels": "labels", "features": "features/date={date}/", "segments": ["city", "plan"]}
    tables = run_project(tmp_path, "model=bert/tag=v1/", **settings).tables
    assert set(tables["metrics"].filter(pl.col("segment") != "all")["slice"]) == {"Rome", "pro"}
    assert json.loads(tables["datasets"]["models"][0]) == ["model"]
    assert json.loads(tables["datasets"]["column_names"][0])["features"] == ["age", "id"]


def test_a_folder_that_the_path_spells_out_is_a_column_when_named(tmp_path):
    write(tmp_path, **{"run=bert/0.csv": "id,label,prediction\n1,1,1\n"})
    tables = checked({"predictions": {"path": "run=bert/0.csv", "rename": {"run": "model"}}})
    assert json.loads(tables["datasets"]["models"][0]) == ["bert"]
