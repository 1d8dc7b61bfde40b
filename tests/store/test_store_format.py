"""`format-1/` is a store as the first release wrote it. Never regenerate it: every release must open it."""

import shutil
from pathlib import Path

import duckdb
import polars as pl
import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.store import layout
from boresight.pipeline.store.export import export
from boresight.pipeline.store.prune import drop
from boresight.pipeline.store.read import query
from stores import add_run, metric, snapshot, values

PINNED = Path(__file__).parent / "format-1"


def test_every_table_and_column_of_format_1_still_reads_the_same(tmp_path):
    store = shutil.copytree(PINNED, tmp_path / "results")
    add_run(store, "2030-01-01", metrics=[metric(0.1)])
    files = list(PINNED.glob("runs/*/*.parquet"))
    assert len(files) >= 20
    for file in files:
        written = pl.read_parquet(file)
        read = query(store, f"from {file.stem} where run_date = '2024-03-01'").select(written.columns)
        assert (read.schema, read.rows()) == (written.schema, written.rows())


def test_a_column_or_table_that_an_older_run_lacks_is_null_or_empty(tmp_path):
    add_run(tmp_path, metrics=[metric(0.1, low=0.05)])
    (old,) = layout.runs(tmp_path)
    pl.read_parquet(old.file("metrics")).drop("low").write_parquet(old.file("metrics"))
    pl.read_parquet(old.file("runs")).write_parquet(
        old.file("runs")
    )  # as the first release's: no list of tables
    old.file("losses").unlink()
    assert query(tmp_path, "select low + 1 from metrics").rows() == [(None,)]
    assert query(tmp_path, "select share from losses").height == 0

    add_run(tmp_path, "2024-03-02", metrics=[metric(0.2, low=0.15)], losses=[{"share": 0.5}])
    both = "select low from metrics union all select share from losses order by 1"
    assert query(tmp_path, both).rows() == [(0.15,), (0.5,), (None,)]
    with duckdb.connect(tmp_path / "metrics.duckdb", read_only=True) as connection:
        assert connection.sql(both).fetchall() == [(0.15,), (0.5,), (None,)]
    exported = export(layout.runs(tmp_path), ["metrics", "losses"], tmp_path / "out", "parquet")
    assert pl.read_parquet(exported[0])["low"].to_list() == [None, 0.15]


def test_a_column_from_a_later_release_does_no_harm(tmp_path):
    add_run(tmp_path, metrics=[metric(0.1)])
    file = layout.runs(tmp_path)[0].file("metrics")
    pl.read_parquet(file).with_columns(later=1).write_parquet(file)
    assert values(tmp_path) == [0.1]


@pytest.mark.parametrize(
    ("marker", "words"), [('{"format": 2}', "has format 2.* up to 1. Upgrade"), ("", "should hold")]
)
def test_a_newer_or_unknown_format_is_refused_by_readers_and_writers(tmp_path, marker, words):
    add_run(tmp_path)
    (tmp_path / "format.json").write_text(marker)
    before = snapshot(tmp_path)
    for attempt in (
        lambda: values(tmp_path),
        lambda: add_run(tmp_path, "2024-03-02"),
        lambda: drop(tmp_path, []),
    ):
        with pytest.raises(BoresightError, match=words):
            attempt()
    assert snapshot(tmp_path) == before
