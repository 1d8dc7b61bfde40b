"""One machine: DuckDB, under a memory limit."""

import glob
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from ..errors import BoresightError
from .base import Done, Engine, Job

READERS = 2
"""Files read at once. Polars spreads each batch over the cores, and every reader holds a batch in memory."""
SHARE_OF_MEMORY = 0.5
"""DuckDB's part. The rest is for Python's libraries, batches being read, and tallies."""
SMALLEST_MEMORY = 128e6


class DuckDB(Engine):
    def __init__(self, folder: Path, memory: int) -> None:
        super().__init__(folder)
        self.memory = max(memory * SHARE_OF_MEMORY, SMALLEST_MEMORY)
        self.connection = duckdb.connect(
            config={
                "memory_limit": f"{int(self.memory)}B",
                "threads": max(1, min(pl.thread_pool_size(), int(self.memory // SMALLEST_MEMORY))),
                "temp_directory": str(folder / "spill"),
                "preserve_insertion_order": False,
                "autoinstall_known_extensions": False,
                "enable_external_file_cache": False,
            }
        )
        self.connection.sql("set enable_progress_bar = false")

    def buckets(self, size: float) -> int:
        return max(1, min(math.ceil(3 * size / self.memory), 512))

    def are_distinct(self, folder: Path, columns: Sequence[str]) -> bool:
        """Sorting a bucket's hashes takes a fifth of the time that grouping them does."""
        hashes = (
            pl.scan_parquet(sorted(folder.iterdir()), glob=False).select(pl.struct(columns).hash()).collect()
        )
        ordered = np.sort(hashes.to_series().to_numpy())
        return bool((ordered[1:] != ordered[:-1]).all())

    def map(self, work: Callable[[Job], Done], jobs: Sequence[Job]) -> Iterator[Done]:
        pool = ThreadPoolExecutor(READERS)
        try:
            yield from pool.map(work, jobs)
        finally:
            pool.shutdown(cancel_futures=True)

    def close(self) -> None:
        self.connection.close()

    def _attach(self, name: str, folders: Sequence[Path]) -> None:
        files = [glob.escape(str(file)) for folder in folders for file in sorted(folder.iterdir())]
        self.connection.read_parquet(files, hive_partitioning=False).create_view(name)

    def _view(self, name: str, query: str) -> None:
        self.connection.sql(query).create_view(name)

    def _write(self, query: str, folder: Path) -> None:
        folder.mkdir()
        with _within_limits():
            self.connection.sql(query).write_parquet(str(folder / "part.parquet"), compression="uncompressed")

    def _collect(self, query: str) -> pl.DataFrame:
        with _within_limits():
            return pl.DataFrame(self.connection.sql(query))


@contextmanager
def _within_limits() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise BoresightError("The run needs more memory than it was given. Raise --memory.") from None
    except duckdb.IOException as error:
        raise OSError(str(error).partition("\n")[0]) from None
