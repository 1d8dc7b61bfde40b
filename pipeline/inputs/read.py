"""What a source holds, and its records in chunks of a bounded size."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

from ..config import Formats, overridden
from ..errors import BoresightError
from . import cells, numbers, times
from .columnar import Columnar
from .delimited import Delimited
from .formats import open_table
from .header import fold
from .source import BATCH_ROWS, MOST_BYTES, MOST_CELLS, MOST_ROWS, PROBLEM, Source, Table
from .stamp import Stamp, unchanged

__all__ = ["Kind", "Layout", "chunks", "fold", "guess_kinds", "inspect", "mean_lengths"]

Kind = Literal["id", "text", "number", "grade", "boolean", "time", "tags", "vector"]
HEAD_ROWS = 2000
UNCUT_ROWS = 10_000
"""How many cells of a shown column are held at their full length."""
MOSTLY = 0.8
LONGEST_VALUE = 400
"""In bytes. A longer cell is no number and no time, and patterns are slow to find that out."""
MAYBE_NOT_A_NAME = r"(?i)\d|inf|∞|nan|^(true|false|yes|no)$"
"""Every number, truth value, vector and time has one of these."""
BATCHES_A_SLICE = 8
"""A slice of Parquet unpacks every page that it touches, so it is worth holding more than a batch."""


class Added(NamedTuple):
    """A column that is not in the file: the same text in every record, or that text and the record's number."""

    text: str | None
    is_numbered: bool = False

    def cells(self, done: int) -> pl.Expr:
        text = pl.lit(self.text, pl.String)
        return text + (pl.int_range(pl.len()) + done + 1).cast(pl.String) if self.is_numbered else text


@dataclass(frozen=True)
class Layout:
    """What a source holds, and how to read it."""

    source: Source
    names: tuple[str, ...]
    """The table's names as `rename` leaves them, and then those of the `added` columns."""
    formats: Formats
    table: Table | None
    stamp: Stamp
    added: tuple[Added, ...] = ()

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Each name once, as it is first spelled."""
        return tuple(self.names[places[0]].strip() for name, places in self.positions.items() if name)

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """Where each folded name stands in the header: in several places, if it is repeated."""
        found: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            found.setdefault(fold(name), []).append(position)
        return found


def inspect(source: Source, formats: Formats, expected: Collection[str] = ()) -> Layout:
    """The source's format and columns. The `expected` names help to find a header below title rows."""
    formats, rename = overridden(formats, source.settings), source.settings.rename
    stamp = Stamp.of(source)
    with unchanged(source, stamp):
        table = open_table(source, formats, [*expected, *rename])
    if table is None or not any(map(str.strip, table.names)):
        return Layout(source, (), formats, None, stamp)
    own = set(map(fold, table.names))
    folders = {key: Added(value) for key, value in source.folders if fold(key) not in own}
    return Layout(
        source, renamed([*table.names, *folders], rename), formats, table, stamp, tuple(folders.values())
    )


def renamed(names: Sequence[str], rename: Mapping[str, str]) -> tuple[str, ...]:
    """A column whose name is given to another is left without one."""
    present = set(map(fold, names))
    new = {fold(old): name for old, name in rename.items() if fold(old) in present}
    new = dict.fromkeys(map(fold, new.values()), "") | new
    return tuple(new.get(fold(name), name) for name in names)


def without_folders(layout: Layout, but: Collection[str]) -> Layout:
    """The layout without its folders' columns, but for those with these folded names."""
    start = len(layout.names) - len(layout.added)
    kept = (name if fold(name) in but else "" for name in layout.names[start:])
    return replace(layout, names=(*layout.names[:start], *kept)) if layout.added else layout


def numbered(layout: Layout, columns: Sequence[str], prefix: str) -> Layout:
    """The layout in which these columns hold the prefix and the record's number, whatever the file has there."""
    names = ("" if fold(name) in map(fold, columns) else name for name in layout.names)
    added = [Added(prefix, is_numbered=True) for _ in columns]
    return replace(layout, names=(*names, *columns), added=(*layout.added, *added))


def count_records(layout: Layout) -> int:
    """For matching by line. In a lone column an empty line may be a missing value, so one is refused."""
    count = sum(map(len, chunks(layout, layout.columns[:1])))
    if isinstance(layout.table, Delimited) and len(layout.table.names) == 1:
        with unchanged(layout.source, layout.stamp):
            empty = layout.table.lines_with_records() - count
        if empty > 0 and empty not in (count - 1, count):  # some writers leave one after every line
            raise BoresightError(
                f"{layout.source.name} has empty lines between its rows, so it cannot be matched by line. "
                "Remove them, or give the rows ids."
            )
    return count


def guess_kinds(layout: Layout, columns: Sequence[str]) -> dict[str, Kind | None]:
    """What most of each column's first cells are; None where they are all empty."""
    first = next(chunks(layout, columns, HEAD_ROWS), None)
    if first is None:
        return dict.fromkeys(columns)
    whole = first.filter(pl.col(PROBLEM).is_null())
    return {name: _kind(whole[str(layout.positions[fold(name)][0])]) for name in columns}


def mean_lengths(layout: Layout, columns: Sequence[str]) -> dict[str, float]:
    """Of each column's first cells that are not empty, in characters."""
    first = next(chunks(layout, columns, HEAD_ROWS), None) if columns else None
    if first is None:
        return {}
    whole, means = first.filter(pl.col(PROBLEM).is_null()), {}
    for name in columns:
        lengths = cells.spelled(whole[str(layout.positions[fold(name)][0])]).str.len_chars()
        means[name] = int(lengths.sum()) / max(1, int((lengths > 0).sum()))
    return means


def _kind(column: pl.Series) -> Kind | None:
    if column.dtype in (pl.Categorical, pl.Enum):
        return "text"
    if column.dtype.is_numeric():
        return "number"
    text = cells.spelled(column)
    text = text.filter(~text.str.to_lowercase().is_in(cells.MISSING))
    if text.is_empty():
        return None
    if text.str.contains(r"^0[0-9]+$").any():
        return "text"
    if not text.str.contains(MAYBE_NOT_A_NAME).any():
        return "text"
    short = text.filter(text.str.len_bytes() <= LONGEST_VALUE)
    tests: dict[Kind, Callable[[], pl.Series]] = {
        "number": lambda: numbers.is_number(short),
        "boolean": lambda: short.str.to_lowercase().is_in(["true", "false", "yes", "no"]),
        "vector": lambda: numbers.vectors(text).list.len().fill_null(0) > 0,
        "time": lambda: times.looks_like_time(short),
    }
    return next((kind for kind, test in tests.items() if test().sum() >= MOSTLY * len(text)), "text")


def rows_of_batch(rows: int, columns: int) -> int:
    """As many of these rows as make a batch of that width."""
    return min(rows, MOST_CELLS // max(columns, 1))


def is_full(height: float, size: float, rows: int) -> bool:
    """Whether so many rows and bytes are worth a batch of their own, where it may have `rows`."""
    return height * 8 >= rows or size * 2 >= MOST_BYTES


def chunks(
    layout: Layout, columns: Sequence[str], rows: int = BATCH_ROWS, shown: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    """The table's chunks, evened out so that none is empty or too large, and all but the last are full."""
    if layout.table is None:
        return
    positions = sorted({position for name in columns for position in layout.positions[fold(name)]})
    rows = rows_of_batch(rows, len(positions))
    held: list[pl.DataFrame] = []
    size = 0.0
    with unchanged(layout.source, layout.stamp):
        for chunk in _with_shown(layout, layout.table, positions, rows, shown):
            held.append(chunk)
            size += chunk.estimated_size()
            if is_full(sum(map(len, held)), size, rows):
                layout.stamp.check(layout.source)
                joined, held, size = pl.concat(held), [], 0.0
                parts = max(1, math.ceil(joined.height / rows))
                yield from joined.iter_slices(math.ceil(joined.height / parts))
    if sum(map(len, held)):
        yield pl.concat(held)


def _with_shown(
    layout: Layout, table: Table, positions: Sequence[int], rows: int, shown: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """The table's chunks with the shown columns, which are cut a few rows at a time, since they may be very long."""
    if not shown:
        rows *= BATCHES_A_SLICE if isinstance(table, Columnar) else 1
        yield from _with_added(layout, table, positions, min(rows, MOST_ROWS))
        return
    places = [layout.positions[fold(name)][0] for name in shown]
    for chunk in _with_added(layout, table, sorted({*positions, *places}), min(rows, UNCUT_ROWS)):
        cut = {f"shown_{number}": cells.shown(chunk[str(at)]) for number, at in enumerate(places)}
        yield chunk.select(*map(str, positions), PROBLEM).with_columns(**cut)


def _with_added(layout: Layout, table: Table, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
    """The table's chunks, with those of the added columns that are at `positions`."""
    width, done = len(layout.names) - len(layout.added), 0
    if positions and positions[-1] < width:
        yield from table.chunks(positions, rows)
        return
    for chunk in table.chunks([at for at in positions if at < width] or [0], rows):
        added = {str(at): layout.added[at - width].cells(done) for at in positions if at >= width}
        yield chunk.with_columns(**added).select(*map(str, positions), PROBLEM)
        done += chunk.height
