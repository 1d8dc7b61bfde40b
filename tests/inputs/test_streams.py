"""Arrow tables, DuckDB relations and lazy frames; and files that change while they are read."""

import os

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs.batches import batches
from projects import outcomes, run_project, value
from reading import layout_of, saved

WANTED = {"id": ("id", "id")}


def test_streams_stand_in_for_paths(tmp_path):
    evaluations = []

    def counted(frame):
        evaluations.append(frame.height)
        return frame

    lazy = pl.LazyFrame({"id": [1, 2], "prediction": [1, 0]}).map_batches(counted)
    once = pa.table({"key": [3], "prediction": [1]}).to_reader()
    predictions = [lazy, {"path": once, "rename": {"key": "id"}}, pa.table({"id": [4], "prediction": [1]})]
    labels = duckdb.connect().sql("select range as id, 1 as label from range(1, 5)")
    assert value(run_project(tmp_path, predictions, labels=labels), "accuracy") == 0.75
    assert evaluations == [2]
    with pytest.raises(BoresightError, match="frame 2 is an Arrow stream that was already read"):
        run_project(tmp_path, predictions, labels=labels)


def test_a_stream_that_breaks_stores_nothing(tmp_path):
    table = pa.table({"label": [1], "prediction": [1]})

    def broken():
        yield from table.to_batches()
        raise OSError("the stream broke")

    with pytest.raises(BoresightError, match="frame 1"):
        run_project(tmp_path, pa.RecordBatchReader.from_batches(table.schema, broken()))
    assert not list(tmp_path.rglob("*.parquet"))


def test_a_lazy_frame_counts_its_rows_outside_the_window(tmp_path):
    rows = pl.LazyFrame({"label": 1, "prediction": 1, "at": ["2026-03-09", "2026-03-10"]})
    dev = {"predictions": rows.with_columns(pl.col("at").str.to_date()), "window_days": 1}
    result = run_project(tmp_path, datasets={"dev": dev}, columns={"time": "at"})
    assert outcomes(result) == {"used": 1, "outside_window": 1}


def write(path, ids):
    frame = pl.DataFrame({"id": ids, "n": 0})
    {".csv": frame.write_csv, ".parquet": frame.write_parquet, ".jsonl": frame.write_ndjson}[path.suffix](
        path
    )
    return path


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
@pytest.mark.parametrize("ids", [[2] * 400, [2] * 900, [2]], ids=["as long", "longer", "shorter"])
def test_a_file_that_is_replaced_between_batches_stops_the_run(tmp_path, monkeypatch, suffix, ids):
    monkeypatch.setattr("boresight.pipeline.inputs.read.MOST_CELLS", 10)
    path = write(tmp_path / f"log{suffix}", [1] * 400)
    reading = batches(layout_of(path), WANTED, "UTC")
    assert set(next(reading).values["id"]) == {"1"}
    os.replace(write(tmp_path / f"new{suffix}", ids), path)
    with pytest.raises(BoresightError, match=f"log{suffix} changed while it was being read"):
        list(reading)


def test_a_file_that_is_rewritten_or_removed_after_its_header_was_read(tmp_path):
    path = write(tmp_path / "log.parquet", [1])
    layout = layout_of(path)
    path.write_bytes(b"PAR1")
    with pytest.raises(BoresightError, match=r"log\.parquet changed"):
        list(batches(layout, WANTED, "UTC"))
    path.unlink()
    with pytest.raises(BoresightError, match=r"log\.parquet vanished"):
        list(batches(layout, WANTED, "UTC"))


def test_a_log_may_grow(tmp_path):
    layout = layout_of(path := saved(tmp_path, "id,n\n1,0\n"))
    with path.open("a") as log:
        log.write("2,0\n")
    assert next(batches(layout, WANTED, "UTC")).values["id"].to_list() == ["1", "2"]
