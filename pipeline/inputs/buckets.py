"""Writes staged rows into a folder for each bucket of ids."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

FEWEST_ROWS = 4000
"""Of a bucket's file. Each column of a file has a cost of its own, so the short batches of a wide table share one."""
MOST_HELD = 128_000_000
"""The bytes that may wait for that."""


class Buckets:
    def __init__(self, folder: Path, count: int, prefix: str) -> None:
        """No other writer's files in `folder` begin with `prefix`."""
        self.folder, self.count, self.prefix = folder, count, prefix
        self._parts: dict[int, list[pl.DataFrame]] = defaultdict(list)
        self._rows, self._bytes, self._flushes = 0, 0.0, 0

    def add(self, rows: pl.DataFrame) -> None:
        """The highest bits of `k1` choose a row's bucket."""
        self._rows += rows.height
        self._bytes += rows.estimated_size()
        if self.count == 1:
            self._parts[0].append(rows)
        else:
            buckets = ((rows["k1"].to_numpy() >> 52).astype(np.uint32) * self.count >> 10).astype(np.uint16)
            rows, sizes = rows.rechunk()[np.argsort(buckets, kind="stable")], np.bincount(buckets)
            for bucket, end in enumerate(sizes.cumsum()):
                if sizes[bucket]:
                    self._parts[bucket].append(rows[end - sizes[bucket] : end])
        if self._rows >= self.count * FEWEST_ROWS or self._bytes >= MOST_HELD:
            self.flush()

    def flush(self) -> None:
        """Writes the rows that are waiting."""
        for bucket, parts in self._parts.items():
            rows = pl.concat(parts, rechunk=True) if parts[1:] else parts[0]
            write(rows, self.folder / str(bucket) / f"{self.prefix}-{self._flushes}.parquet")
        self._parts.clear()
        self._rows, self._bytes, self._flushes = 0, 0.0, self._flushes + 1


def write(frame: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        frame.write_parquet(file, compression="uncompressed", statistics=False)
