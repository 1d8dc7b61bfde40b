"""Sources that are evaluated once, into Parquet in the work folder: streams, lazy frames and tables.

A run reads a source several times, and on several machines. From a copy, every reading gets the same rows in the same
order, and none needs a connection.
"""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from .files import reading
from .source import Source


def copied(source: Source, scratch: Path) -> Source:
    """A source that holds a lazy frame, as a file that was streamed from it. Any other source as it is."""
    if not isinstance(source.frame, pl.LazyFrame):
        return source
    path = Path(tempfile.mkdtemp(dir=scratch), "copy.parquet")
    with reading(source.location, source.name):
        source.frame.drop(pl.selectors.object()).sink_parquet(path, compression="lz4", statistics=False)
    return replace(source, location=str(path), size=path.stat().st_size, frame=None)


def from_batches(name: str, batches: Iterable[pl.DataFrame], scratch: Path) -> Source:
    """A source that holds the batches, of which there is at least one, as a lazy frame over files."""
    folder, parts = Path(tempfile.mkdtemp(dir=scratch)), []
    for number, batch in enumerate(batches):
        parts.append(folder / f"{number}.parquet")
        batch.write_parquet(parts[-1], compression="lz4", statistics=False)
    size = sum(part.stat().st_size for part in parts)
    return Source(
        f"{folder}.parquet", name, size, frame=pl.scan_parquet(parts, glob=False, hive_partitioning=False)
    )
