"""Sources that carry their own types: Parquet files and frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakSet

import polars as pl

from ..errors import BoresightError
from .files import open_bytes
from .parquet import FieldPath, Meaning, allow_fixed_offsets, as_meant, may_have_meaning, meanings
from .source import MOST_BYTES, Source, chunk

PROBED_ROWS = 2000
"""The first rows, which tell how large a row is."""
MOST_COLUMNS = 128
"""Of a file, read at once. Polars holds each one's whole row group, however few rows are wanted."""
WIDE_SLICE = 2
"""A slice of more columns may hold this many times the bytes, since each unpacks a page of every column."""
_READ_STREAMS: WeakSet[object] = WeakSet()
"""A stream gives its rows once, and then looks like an empty table."""


@dataclass(frozen=True)
class Columnar:
    source: Source
    is_gzipped: bool
    paths: tuple[FieldPath, ...]
    meanings: Mapping[FieldPath, Meaning]
    has_float32: bool

    @classmethod
    def inspect(cls, source: Source, is_gzipped: bool = False) -> Self:
        schema = _scan(source, is_gzipped).collect_schema()
        is_unsure = source.frame is None and any(map(may_have_meaning, schema.values()))
        meant = meanings(source.location) if is_unsure else {}
        return cls(
            source, is_gzipped, tuple(leaves(schema)), meant, any(map(_holds_float32, schema.values()))
        )

    @property
    def names(self) -> list[str]:
        return [".".join(path) for path in self.paths]

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        table = _scan(self.source, self.is_gzipped)
        paths = {str(position): self.paths[position] for position in positions or [0]}
        cells = [as_meant(leaf(path), self.meanings.get(path)).alias(at) for at, path in paths.items()]
        step = MOST_COLUMNS if self.source.frame is None else len(cells)
        parts = [table.select(cells[first : first + step]) for first in range(0, len(cells), step)]
        most_bytes = MOST_BYTES * min(len(parts), WIDE_SLICE)
        # A slice at a time, because a streaming scan reads far ahead of a slow consumer.
        start, length = 0, min(rows, PROBED_ROWS)
        while (frame := _sliced(parts, start, length)).height:
            yield chunk(frame, positions)
            if frame.height < length:
                return
            start, length = start + length, min(rows, _rows_that_fit(frame, most_bytes))


def _sliced(parts: Sequence[pl.LazyFrame], start: int, length: int) -> pl.DataFrame:
    """These rows of each part, side by side."""
    first, *others = (part.slice(start, length).collect() for part in parts)
    return first.hstack([column for other in others for column in other.get_columns()])


def _rows_that_fit(sample: pl.DataFrame, size: int) -> int:
    """How many rows like these have this many bytes."""
    return max(1, int(size * sample.height / max(sample.estimated_size(), 1)))


def leaves(schema: Mapping[str, Any]) -> Iterator[FieldPath]:
    """The path to every field that is not itself a struct."""
    for name, dtype in schema.items():
        if isinstance(dtype, pl.Struct):
            yield from ((name, *path) for path in leaves(dtype.to_schema()))
        else:
            yield (name,)


def _holds_float32(dtype: object) -> bool:
    if isinstance(dtype, pl.Struct):
        return any(_holds_float32(field.dtype) for field in dtype.fields)
    if isinstance(dtype, pl.List | pl.Array):
        return _holds_float32(dtype.inner)
    return dtype in (pl.Float32, pl.Float16)


def leaf(path: FieldPath) -> pl.Expr:
    column = pl.col(_exactly(path[0]))
    for name in path[1:]:
        column = column.struct.field(_exactly(name))
    return column


def _exactly(name: str) -> str:
    """A column's name, escaped where Polars would take it for a pattern: `*` or `^...$`."""
    return f"^{pl.escape_regex(name)}$" if name == "*" or name.startswith("^") else name


def as_polars(frame: Any, name: str) -> pl.DataFrame | pl.LazyFrame:
    """A frame as Polars has it: lazy, if it can be streamed. A named pandas index becomes a column."""
    allow_fixed_offsets()
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame
    if (
        not isinstance(frame, pl.Series)
        and not hasattr(type(frame), "iloc")
        and hasattr(frame, "__arrow_c_stream__")
    ):
        if hasattr(frame, "read_next_batch"):
            if frame in _READ_STREAMS:
                raise BoresightError(
                    f"{name} is an Arrow stream that was already read, by an earlier run or for another input. "
                    "Pass a new stream, or the table from its read_all()."
                )
            _READ_STREAMS.add(frame)
        return pl.scan_arrow_c_stream(frame)
    if not hasattr(frame, "columns"):
        raise BoresightError(f"{name} is a {type(frame).__name__}. Pass a DataFrame, or a path.")
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    columns = (_from_pandas(cells) for _, cells in frame.items())
    return pl.DataFrame(dict(zip(unique_names(frame.columns), columns, strict=True)))


def unique_names(labels: Iterable[object]) -> list[str]:
    """Names that Polars takes. A repeated one gets spaces after it, so that it still counts as the same name."""
    names: dict[str, None] = {}
    for name in map(str, labels):
        while name in names:
            name += " "
        names[name] = None
    return list(names)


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
    allow_fixed_offsets()
    if is_gzipped:
        with open_bytes(source.location) as file:
            return pl.scan_parquet(file.read())
    return pl.scan_parquet(source.location, glob=False, hive_partitioning=False)
