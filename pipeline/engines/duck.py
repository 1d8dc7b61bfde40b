"""One machine: DuckDB, under a memory limit."""

import copy
import glob
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Self

import duckdb
import polars as pl

from ..errors import BoresightError
from ..interrupts import interruptible
from .base import Done, Engine, Job

READERS = 3
"""Files read at once. Polars spreads each batch over the cores, and every reader holds a batch in memory."""
QUERIERS = 2
"""Jobs at once, so that no core idles while Python works on a result, or a query ends on one thread."""
SHARE_OF_MEMORY = 0.5
"""DuckDB's part. The rest is for Python's libraries, batches being read, and tallies."""
SMALLEST_MEMORY = 128e6
BYTES_A_CELL = 300
"""A table is small where the memory has this much for each of its cells."""


class DuckDB(Engine):
    def __init__(self, folder: Path, memory: int) -> None:
        super().__init__(folder)
        self.memory = max(memory * SHARE_OF_MEMORY, SMALLEST_MEMORY)
        self.threads = max(1, min(pl.thread_pool_size(), int(self.memory // SMALLEST_MEMORY)))
        self._own = threading.local()
        # Two large tallies at once would make each other spill.
        self._tallying: AbstractContextManager[object] = threading.Lock()
        self.database = duckdb.connect(
            config={
                "memory_limit": f"{int(self.memory)}B",
                "threads": self.threads,
                "temp_directory": str(folder / "spill"),
                "perfect_ht_threshold": 17,  # groups of a smallint need no hashing
                "preserve_insertion_order": False,
                "autoinstall_known_extensions": False,
                "enable_external_file_cache": False,
            }
        )
        self.database.execute("set global parquet_metadata_cache = true")

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """A connection that only the calling thread uses."""
        if not hasattr(self._own, "connection"):
            self._own.connection = interruptible(self.database.cursor())
            self._own.connection.sql("set enable_progress_bar = false")
        connection: duckdb.DuckDBPyConnection = self._own.connection
        return connection

    def buckets(self, size: float) -> int:
        return max(1, min(math.ceil(5 * size / self.memory), 512))

    def sized(self, cells: int) -> Self:
        """A small table's tallies need not wait for their turn."""
        if cells * BYTES_A_CELL > self.memory:
            return self
        unqueued = copy.copy(self)
        unqueued._tallying = nullcontext()
        return unqueued

    @contextmanager
    def joining_as_written(self) -> Iterator[None]:
        """Stops DuckDB reordering joins: it misjudges filters, and would hash the predictions many times."""
        self.connection.sql("set disabled_optimizers = 'join_order,build_side_probe_side'")
        yield
        self.connection.sql("reset disabled_optimizers")

    def release(self) -> None:
        """Setting the limit, even to what it is, makes DuckDB do so."""
        self.connection.sql(f"set memory_limit = '{int(self.memory)}B'")

    def are_distinct(self, folder: Path, columns: Sequence[str]) -> bool:
        """Counts the rows' distinct hashes, which takes a tenth of the time that grouping the rows does."""
        keys = pl.read_parquet(sorted(folder.iterdir()), columns=list(columns), glob=False)
        return keys.hash_rows().n_unique() == keys.height

    def map(self, work: Callable[[Job], Done], jobs: Sequence[Job]) -> Iterator[Done]:
        return _in_threads(READERS, work, jobs)

    def together(self, work: Callable[[Job], Done], jobs: Sequence[Job], heavy: bool = False) -> list[Done]:
        if heavy or min(self.threads, len(jobs)) < QUERIERS:
            return super().together(work, jobs)
        return list(_in_threads(QUERIERS, work, jobs))

    def _close(self) -> None:
        self.database.close()

    def _source(self, folders: Sequence[Path]) -> tuple[str, list[str]]:
        files = [file for folder in folders for file in sorted(folder.iterdir())]
        paths = ", ".join(str(duckdb.ConstantExpression(glob.escape(str(file)))) for file in files)
        columns = pl.scan_parquet(files[0], glob=False, hive_partitioning=False).collect_schema().names()
        return f"read_parquet([{paths}], hive_partitioning = false)", columns

    def _write(self, query: str, folder: Path) -> None:
        folder.mkdir()
        with _within_limits():
            # A relation's `write_parquet` would plan the query twice.
            target = duckdb.ConstantExpression(str(folder / "part.parquet"))
            self.connection.execute(f"copy ({query}) to {target} (compression uncompressed)").fetchall()

    def _collect(self, query: str) -> pl.DataFrame:
        with self._tallying, _within_limits():
            return pl.DataFrame(self.connection.sql(query))


def _in_threads(threads: int, work: Callable[[Job], Done], jobs: Sequence[Job]) -> Iterator[Done]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _within_limits() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise BoresightError("The run needs more memory than it was given. Raise --memory.") from None
    except duckdb.IOException as error:
        raise OSError(str(error).partition("\n")[0]) from None
