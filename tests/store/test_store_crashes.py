"""With real processes and signals."""

import itertools
import shutil
import signal

import duckdb
import pytest
from boresight.pipeline.store.read import has_runs, query
from boresight.pipeline.store.tables import TABLES
from stores import (
    add_and_die,
    add_run,
    add_several,
    add_without_room,
    finished,
    in_process,
    metric,
    snapshot,
    values,
)

LAYOUT = ["format.json", "metrics.duckdb", "runs", "views.sql"]


def through_catalog(connection):
    return [value for (value,) in connection.sql("select value from metrics order by run_date").fetchall()]


@pytest.mark.parametrize("earlier", [[], [0.1]], ids=["first run", "rerun"])
def test_killed_at_any_step_a_run_is_whole_or_absent_and_the_next_clears_up(tmp_path, earlier):
    seen = set()
    for step in itertools.count():
        store = tmp_path / str(step)
        for value in earlier:
            add_run(store, metrics=[metric(value)])
        status = finished(in_process(add_and_die, store, 0.2, step))
        if status == 0:
            break
        assert status == -signal.SIGKILL
        seen.add(tuple(values(store) if has_runs(store) else []))
        assert all(len(list(run.iterdir())) == len(TABLES) for run in store.glob("runs/*"))
        add_run(store, "2024-03-02", metrics=[metric(0.3)])
        assert sorted(path.name for path in store.iterdir()) == LAYOUT
        with duckdb.connect(store / "metrics.duckdb", read_only=True) as connection:
            assert through_catalog(connection) == values(store)
    assert seen == {tuple(earlier), (0.2,)}


@pytest.mark.parametrize("most_bytes", [0, 3_000, 30_000, 200_000])
def test_a_first_run_with_no_room_leaves_no_store(tmp_path, most_bytes):
    assert finished(in_process(add_without_room, tmp_path / "results", most_bytes)) == 2
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize("most_bytes", [3_000, 200_000], ids=["for the tables", "for the catalog"])
def test_a_later_run_with_no_room_leaves_the_store_as_it_was(tmp_path, most_bytes):
    add_run(tmp_path, metrics=[metric(0.1)])
    (tmp_path / "metrics.duckdb").unlink()
    before = snapshot(tmp_path)
    assert finished(in_process(add_without_room, tmp_path, most_bytes)) == 2
    assert snapshot(tmp_path) == before


def test_runs_at_once_all_finish_whole(tmp_path):
    store, dates = tmp_path / "results", ["2024-03-01", "2024-03-02", "2024-03-03"]
    processes = [in_process(add_several, store, value, dates) for value in (0.1, 0.2, 0.3)]
    assert [finished(process) for process in processes] == [0, 0, 0]
    assert query(store, "select count(*) from archive.metrics group by run_id").rows() == [(2,)] * 9
    assert (
        query(store, "select count(*), count(distinct value) from metrics group by run_date").rows()
        == [(2, 1)] * 3
    )
    assert sorted(path.name for path in store.iterdir()) == LAYOUT


def test_the_same_run_twice_at_once_is_stored_once(tmp_path):
    processes = [in_process(add_several, tmp_path, 0.1, ["2024-03-01"]) for _ in range(2)]
    assert [finished(process) for process in processes] == [0, 0]
    assert query(tmp_path, "from archive.runs").height == 1


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_connection_blocks_nothing_and_sees_new_runs(tmp_path, read_only):
    add_run(tmp_path, metrics=[metric(0.1)])
    with duckdb.connect(tmp_path / "metrics.duckdb", read_only=read_only) as connection:
        assert through_catalog(connection) == [0.1]
        (tmp_path / "views.sql").unlink()  # so that the run replaces the open file too
        assert finished(in_process(add_several, tmp_path, 0.2, ["2024-03-01", "2024-03-02"])) == 0
        assert through_catalog(connection) == [0.2] * 4


@pytest.mark.parametrize("relocate", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_store_reads_its_own_files(tmp_path, relocate):
    add_run(tmp_path / "old", metrics=[metric(0.1)])
    relocate(tmp_path / "old", tmp_path / "new")
    add_run(tmp_path / "old", metrics=[metric(0.9)])
    assert values(tmp_path / "new") == [0.1]
    add_run(tmp_path / "new", metrics=[metric(0.1)])
    with duckdb.connect(tmp_path / "new" / "metrics.duckdb", read_only=True) as connection:
        assert through_catalog(connection) == [0.1]
