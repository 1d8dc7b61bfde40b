"""Sources that carry their own types: Parquet files and frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from ..errors import BoresightError
from .files import open_bytes
from .source import Source, chunk

FieldPath = tuple[str, ...]


@dataclass(frozen=True)
class Columnar:
    source: Source
    is_gzipped: bool
    paths: tuple[FieldPath, ...]

    @classmethod
    def inspect(cls, source: Source, is_gzipped: bool = False) -> Self:
        return cls(source, is_gzipped, tuple(leaves(_scan(source, is_gzipped).collect_schema())))

    @property
    def names(self) -> list[str]:
        return [".".join(path) for path in self.paths]

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        table = _scan(self.source, self.is_gzipped)
        cells = table.select(leaf(self.paths[position]).alias(str(position)) for position in positions or [0])
        # A slice at a time, because a streaming scan reads far ahead of a slow consumer.
        for start in range(0, table.select(pl.len()).collect().item(), rows):
            yield chunk(cells.slice(start, rows).collect(), positions)


def leaves(schema: Mapping[str, Any]) -> Iterator[FieldPath]:
    """The path to every field that is not itself a struct."""
    for name, dtype in schema.items():
        if isinstance(dtype, pl.Struct):
            yield from ((name, *path) for path in leaves(dtype.to_schema()))
        else:
            yield (name,)


def leaf(path: FieldPath) -> pl.Expr:
    column = pl.col(_exactly(path[0]))
    for name in path[1:]:
        column = column.struct.field(_exactly(name))
    return column


def _exactly(name: str) -> str:
    """A column's name, escaped where Polars would take it for a pattern: `*` or `^...$`."""
    return f"^{pl.escape_regex(name)}$" if name == "*" or name.startswith("^") else name


def as_polars(frame: Any, name: str) -> pl.DataFrame:
    """A Polars or pandas frame as a Polars DataFrame. A named pandas index becomes a column."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "columns"):
        raise BoresightError(f"{name} is a {type(frame).__name__}. Pass a DataFrame, or a path.")
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    columns: dict[str, pl.Series] = {}
    for label, cells in frame.items():
        header = str(label)
        while header in columns:
            header += " "
        columns[header] = _from_pandas(cells)
    return pl.DataFrame(columns)


def _from_pandas(cells: Any) -> pl.Series:
    try:
        return pl.Series(pl.from_pandas(cells))
    except (ImportError, TypeError, ValueError, OverflowError):
        # Cells of mixed types, or no pyarrow to carry them: as text, they are parsed like a CSV file's.
        pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
        return pl.Series([None if missing else str(cell) for cell, missing in pairs], dtype=pl.String)


def _scan(source: Source, is_gzipped: bool) -> pl.LazyFrame:
    """Polars opens a Parquet file itself, wherever it is, so that it fetches only the columns that are used."""
    if source.frame is not None:
        return source.frame.lazy()
    if is_gzipped:
        with open_bytes(source.location) as file:
            return pl.scan_parquet(file.read())
    return pl.scan_parquet(source.location, glob=False, hive_partitioning=False)
