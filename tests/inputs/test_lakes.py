"""Delta and Iceberg tables, written by their own libraries."""

import datetime as dt
import json
import shutil
import sys

import polars as pl
import pytest
from boresight.pipeline import load_config
from boresight.pipeline.cli import main
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs.find import find
from deltalake import DeltaTable
from projects import DATE, outcomes, run_project, run_without_catalog, value
from pyiceberg.catalog.sql import SqlCatalog

WRONG = pl.DataFrame({"id": [1, 2], "label": [0, 1], "prediction": [1, 0]})
RIGHT = pl.DataFrame({"id": [3, 4], "label": [0, 1], "prediction": [0, 1]})


def delta(folder, frames, deleted=None):
    for frame in frames:
        frame.write_delta(folder / "table", mode="append")
    if deleted:
        DeltaTable(folder / "table").delete(deleted)
    return folder / "table"


def iceberg(folder, frames, deleted=None):
    catalog = SqlCatalog("test", uri="sqlite://", warehouse=f"file://{folder}")
    catalog.create_namespace("logs")
    table = catalog.create_table("logs.table", frames[0].to_arrow().schema, location=f"file://{folder}/table")
    for frame in frames:
        table.append(frame.to_arrow())
    if deleted:
        table.delete(deleted)
    return folder / "table"


@pytest.fixture(scope="module", params=[delta, iceberg])
def table(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("lake"), [pl.concat([WRONG, RIGHT])], deleted="id < 3")


def test_deleted_rows_do_not_count(tmp_path, table):
    result = run_project(tmp_path, table)
    assert (value(result, "accuracy"), outcomes(result)) == (1, {"used": 2})
    assert main(["split", str(table), "--folds", "2", "--out", str(tmp_path / "folds.csv")]) == 0
    assert sorted(pl.read_csv(tmp_path / "folds.csv")["id"]) == [3, 4]


def test_a_pattern_that_matches_the_folder_reads_the_table(table):
    [source] = find(["{model}"], table.parent, None)
    assert (source.model, sorted(source.frame.collect()["id"])) == ("table", [3, 4])
    assert [source.name for source in find(["./"], table.parent, None)] == ["./table"]


def test_a_path_into_a_table_is_refused(table):
    for path in ("table/**/*.parquet", "**/*.parquet", next(table.rglob("*.parquet"))):
        with pytest.raises(BoresightError, match=r"reaches into a table .* Give the table's own folder"):
            find([path], table.parent, None)


def test_a_missing_library_names_its_extra(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    monkeypatch.setitem(sys.modules, "pyiceberg", None)
    with pytest.raises(BoresightError, match=r'pip install "\.\[(delta|iceberg)\]"'):
        find([table], table.parent, None)


@pytest.mark.parametrize("write", [delta, iceberg])
def test_files_outside_the_window_are_not_opened(tmp_path, write):
    def logged(id, *times):
        at = pl.Series([time and dt.datetime.fromisoformat(time + "Z") for time in times])
        return pl.DataFrame({"id": range(id, id + len(at)), "label": 1, "prediction": 1, "ts": at})

    # In Berlin, 10 March begins at 23:00 UTC on the 9th.
    tonight = logged(1, "2026-03-09T22:59", "2026-03-09T23:00", "2026-03-10T22:59", "2026-03-10T23:00", None)
    table = write(tmp_path, [logged(9, "2026-01-01T00:00"), tonight])
    [old] = [path for path in table.rglob("*.parquet") if 9 in pl.read_parquet(path)["id"]]
    old.unlink()
    dev = {"predictions": [{"path": table, "rename": {"ts": "at"}}], "window_days": 1}
    settings = {"datasets": {"dev": dev}, "columns": {"time": "at"}, "timezone": "Europe/Berlin"}
    assert outcomes(run_project(tmp_path, **settings)) == {"used": 2, "quarantined": 1}
    with pytest.raises(BoresightError, match=r"Cannot read .*table"):
        run_project(tmp_path, table)


def test_an_iceberg_table_by_its_metadata_file(tmp_path):
    table = iceberg(tmp_path, [WRONG, RIGHT])
    _, older, newest = sorted(table.glob("metadata/*.metadata.json"))
    assert sorted(find([older], tmp_path, None)[0].frame.collect()["id"]) == [1, 2]
    shutil.copy(older, newest.with_name("00002-rival.metadata.json"))
    with pytest.raises(BoresightError, match="rival versions"):
        find([table], tmp_path, None)


def test_a_delta_table_that_cannot_be_read_says_so(tmp_path):
    table = delta(tmp_path, [RIGHT])
    features = {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": ["new"],
        "writerFeatures": ["new"],
    }
    (table / "_delta_log" / f"{1:020}.json").write_text(json.dumps({"protocol": features}))
    with pytest.raises(BoresightError, match=r"Cannot read .*table"):
        run_project(tmp_path, table)


def test_init_names_the_table(tmp_path, table):
    assert main(["init", str(table), "--config", str(tmp_path / "boresight.toml")]) == 0
    assert outcomes(run_without_catalog(load_config(tmp_path / "boresight.toml"), date=DATE)) == {"used": 2}
