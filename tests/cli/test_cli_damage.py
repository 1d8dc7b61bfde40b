"""A file of an old run that is damaged or gone."""

import shutil

import duckdb
import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.store import damage, layout
from boresight.pipeline.store.read import query
from projects import ROOT, findings, run_project
from stores import add_run, metric, values


def delete(file):
    file.unlink()


def cut_short(file):
    file.write_bytes(file.read_bytes()[:100])


def spoil_the_rows(file):
    """Both ends and the footer stay whole."""
    data = file.read_bytes()
    footer = int.from_bytes(data[-8:-4], "little") + 8
    file.write_bytes(data[:4] + b"\xff" * (len(data) - footer - 4) + data[-footer:])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = tmp_path_factory.mktemp("damage") / "results"
    dataset = {"dataset": "dev", "role": "dev", "version": "v", "n": 100, "n_labelled": 100}
    dataset |= {"column_names": "{}", "classes": "[]", "models": "[]", "tags": "{}"}
    for date, value in (("2024-03-01", 0.9), ("2024-03-01", 0.1), ("2024-03-02", 0.2)):
        add_run(store, date, metrics=[metric(value)], datasets=[dataset])
    return store


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original, tmp_path / "results")


@pytest.mark.parametrize(
    ("harm", "table", "state"),
    [(delete, "runs", "missing"), (cut_short, "metrics", "damaged"), (spoil_the_rows, "metrics", "damaged")],
)
def test_history_goes_on_a_query_stops_and_a_rerun_mends(cli, store, harm, table, state):
    harm(layout.runs(store)[1].file(table))
    told = f"{table}.parquet is {state}"
    history = cli("history", "--store", store, "--format", "json")
    assert history.json("value") == [(0.2,)]  # and not the 0.9 that the damaged run replaced
    assert told in " ".join(history.err.split())
    with pytest.raises(BoresightError, match=f"{told}.*boresight run --date 2024-03-01"):
        query(store, f"from {table}")
    export = cli("export", "--store", store, "--out", store.parent / "out", "--table", table)
    assert told in " ".join(export.err.split())

    add_run(store, "2024-03-01", metrics=[metric(0.1)])
    assert values(store, "archive.metrics") == [0.9, 0.1, 0.2]
    assert len(list((store / "damaged").iterdir())) == 1
    with duckdb.connect(store / "metrics.duckdb", read_only=True) as connection:
        assert connection.sql("select value from metrics order by 1").fetchall() == [(0.1,), (0.2,)]


def test_tonight_and_its_own_checks_go_on_and_say_how_to_recover(cli, store):
    cut_short(layout.runs(store)[1].file("metrics"))
    check = {"name": "earlier", "sql": "select value from metrics where run_date < '2025-01-01'"}
    rows = {"label": [0, 1] * 10, "prediction": [0, 1, 1, 1] * 5}
    result = run_project(store.parent, rows, checks=[check])
    (found,) = findings(result, "store_damaged")
    assert "metrics.parquet is damaged" in found["message"]
    assert "`boresight run --date 2024-03-01" in found["action"]
    assert found["action"].count("--date") == 1
    assert [row["value"] for row in findings(result, "earlier")] == [0.2]
    report = cli("report", "--store", store, "--out", store.parent / "report.html")
    assert report.status == 0
    assert "2024-03-01 is left out" in report.err
    assert cli("relink", "--store", store).status == 0


def test_the_newest_run_is_never_passed_over(cli, store):
    delete(layout.runs(store)[-1].file("metrics"))
    answer = cli("report", "--markdown", "--store", store)
    assert (answer.status, answer.out) == (2, "")
    assert "metrics.parquet is missing" in " ".join(answer.err.split())


def test_a_later_table_is_missed_only_where_the_run_had_it(store):
    delete(layout.runs(store)[1].file("ladder"))
    with pytest.raises(BoresightError, match=r"ladder\.parquet is missing"):
        query(store, "from ladder")
    (released,) = layout.runs(ROOT / "tests/store/format-1")
    assert damage.found_by_reading([released]) == []
    assert {file.stem for file in released.folder.iterdir()} == set(damage.FIRST_TABLES)
