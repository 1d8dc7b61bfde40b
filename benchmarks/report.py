"""The size and time of the report on simulated stores that are far larger than what it draws.

python benchmarks/report.py
"""

import datetime as dt
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from boresight.pipeline.report import render
from boresight.pipeline.store import layout
from boresight.pipeline.store.tables import TABLES

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reports import DATE, add_earlier_run, add_full_run

NIGHTS = 1000


def plain(kind: str, number: int) -> str:
    return f"{kind}{number}"


def add_nights(store: Path) -> None:
    """Copies of one night's three tables that history reads, with a new definition every 13 nights.

    Their other tables are empty.
    """
    add_earlier_run(store, plain, 1)
    first = layout.runs(store)[0]
    tables = {name: pl.read_parquet(first.file(name)) for name in ("runs", "datasets", "metrics")}
    empty = {name: pl.read_parquet(first.file(name)).clear() for name in TABLES}
    for days in range(2, NIGHTS):
        run = layout.run_at(store, DATE - dt.timedelta(days), f"night{days}")
        run.folder.mkdir()
        for name, frame in (empty | tables).items():
            frame.with_columns(
                run_id=pl.lit(run.id), run_date=pl.lit(run.date), definition=pl.lit(str(days // 13))
            ).write_parquet(run.file(name))


def many(store: Path) -> None:
    add_full_run(store, plain, models=100, slices=15_000, classes=2000, columns=1000, findings=100)
    add_nights(store)


def long_names(store: Path) -> None:
    def name(kind: str, number: int) -> str:
        return f"{'<&>' * 3333}{kind}{number}"

    add_full_run(store, name, models=12, slices=20, classes=12, columns=10, findings=10)
    add_earlier_run(store, name, 1)


if __name__ == "__main__":
    for fill in (many, long_names):
        with tempfile.TemporaryDirectory() as folder:
            fill(Path(folder))
            wall, cpu = time.perf_counter(), time.process_time()
            size = len(render(Path(folder)).encode())
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"{fill.__name__}: {size / 1e6:.2f} MB, {wall:.1f} s, {cpu:.1f} s of CPU", flush=True)
