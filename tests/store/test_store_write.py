import datetime as dt

import polars as pl
import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.store.read import has_runs, query
from boresight.pipeline.store.tables import TABLES
from boresight.pipeline.store.write import conform, new_run_id, publish, workspace
from stores import add_run, metric, snapshot, tables, values


def test_parts_take_the_declared_columns_and_types():
    parts = [pl.DataFrame({"value": [1], "model": [None]}), pl.DataFrame({"n": [3], "value": [float("nan")]})]
    table = conform("metrics", parts, run_id="r", run_date=dt.date(2024, 3, 1))
    assert table.columns == [column.name for column in TABLES["metrics"].columns]
    assert table.select("run_id", "value", "n", "low").rows() == [
        ("r", 1.0, None, None),
        ("r", None, 3, None),
    ]
    assert (table.schema["value"], table.schema["model"]) == (pl.Float64, pl.String)


def test_a_table_with_no_parts_has_no_rows():
    assert conform("metrics", [], run_id="r").height == 0


def test_an_undeclared_column_is_a_programming_error():
    with pytest.raises(TypeError, match="metrics declares no column valeu"):
        conform("metrics", [pl.DataFrame({"valeu": [1]})])


def test_run_ids_are_unique_and_in_order():
    ids = [new_run_id() for _ in range(1000)]
    times = [each.partition("-")[0] for each in ids]
    assert len(set(ids)) == 1000
    assert times == sorted(times)


def test_the_views_show_the_newest_run_of_each_date(tmp_path):
    for date, value in [("2024-03-02", 0.1), ("2024-03-02", 0.2), ("2024-03-01", 0.3)]:
        add_run(tmp_path, date, metrics=[metric(value)])
    assert values(tmp_path) == [0.3, 0.2]
    assert values(tmp_path, "latest.metrics") == [0.2]
    assert values(tmp_path, "archive.metrics") == [0.3, 0.1, 0.2]


def test_a_finding_does_not_outlive_a_clean_rerun(tmp_path):
    add_run(tmp_path, findings=[{"check_name": "gate", "value": 1}])
    add_run(tmp_path)
    assert [values(tmp_path, f"{schema}.findings") for schema in ("main", "latest", "archive")] == [
        [],
        [],
        [1],
    ]


def test_the_same_night_again_adds_nothing(tmp_path):
    rows = [metric(0.1), metric(None, model="B"), metric(float("inf"), model="C")]
    first = add_run(tmp_path, metrics=rows, run={"seconds": 1, "engine": "duckdb"})
    before = snapshot(tmp_path)
    again = [*rows[:0:-1], metric(0.1 + 1e-14)]
    assert add_run(tmp_path, metrics=again, run={"seconds": 2, "engine": "spark"}) == first
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "change",
    [
        {"metrics": [metric(0.1 + 1e-8)]},
        {"metrics": [metric(None)]},
        {"metrics": [metric(0.1, n=101)]},
        {"metrics": [metric(0.1), metric(0.1)]},
        {"run": {"exit_status": 1}},
        {"definition": "d2"},
        {"date": "2024-03-02"},
    ],
)
def test_any_real_change_is_a_new_run(tmp_path, change):
    same = {"metrics": [metric(0.1)]}
    assert add_run(tmp_path, **same) != add_run(tmp_path, **same | change)
    assert query(tmp_path, "from archive.runs").height == 2


def test_going_back_to_an_older_result_is_a_change(tmp_path):
    for value in (0.1, 0.2, 0.1):
        add_run(tmp_path, metrics=[metric(value)])
    assert values(tmp_path) == [0.1]


def test_a_failed_first_run_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), workspace(tmp_path / "new" / "results") as scratch:
        (scratch / "half").write_text("x")
        raise KeyError
    assert snapshot(tmp_path) == {}
    assert not has_runs(tmp_path / "new" / "results")


def test_the_users_own_files_in_the_stores_folder_are_left_alone(tmp_path):
    (tmp_path / "runs" / "tensorboard").mkdir(parents=True)
    (tmp_path / "runs" / "tensorboard" / "metrics.parquet").write_text("mine")
    before = snapshot(tmp_path)
    add_run(tmp_path, metrics=[metric(0.1)])
    assert before.items() <= snapshot(tmp_path).items()
    assert values(tmp_path) == [0.1]


def test_a_file_is_no_store(tmp_path):
    (tmp_path / "file").write_text("x")
    with pytest.raises(BoresightError, match="is not a folder"):
        add_run(tmp_path / "file")


def test_a_backslash_in_the_path_is_refused_before_any_work(tmp_path):
    with pytest.raises(BoresightError, match="has a backslash"), workspace(tmp_path / "a\\b"):
        pytest.fail("entered")


def test_a_run_from_a_fast_clock_cannot_silently_hide_a_rerun(tmp_path):
    ahead = {name: table.with_columns(run_id=pl.lit("29990101T0")) for name, table in tables().items()}
    publish(tmp_path, ahead)
    with pytest.raises(BoresightError, match="began in the future"):
        add_run(tmp_path, metrics=[metric(0.1)])
