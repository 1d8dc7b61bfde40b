"""From files to batches of parsed cells, with no record lost, shifted or padded.

Much of a batch's cost is the same whatever its length, so small files with the same columns share one.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, NoReturn

import numpy as np
import polars as pl

from .. import interrupts
from ..errors import BoresightError
from . import cells, floats, numbers, times
from .delimited import Delimited
from .read import Kind, Layout, chunks, fold, is_full, rows_of_batch
from .source import BATCH_ROWS, PROBLEM

ROUNDED = "has lost digits: a spreadsheet or a float column rounded it; save ids as text"

Wanted = Mapping[str, tuple[str, Kind]]
Parse = Callable[[pl.Series], pl.Series]


@dataclass
class Batch:
    """Consecutive records. The frames have a column for each alias."""

    values: pl.DataFrame
    """Parsed cells, null where they are missing or unreadable."""
    raw: pl.DataFrame
    """The cells as the file has them."""
    unreadable: pl.DataFrame
    """Whether a cell holds something that is not of its kind."""
    files: pl.Series
    """The place of the record's file among those that are read together."""
    rows: pl.Series
    """The record's number, from 1 after its file's header. Empty rows are not records."""
    problems: pl.Series
    """Why the whole record must be quarantined; null for most."""
    shown: pl.DataFrame
    """By the name of a shown column, its cells as text of a bounded length."""


def batches(layout: Layout, wanted: Wanted, timezone: str, shown: Sequence[str] = ()) -> Iterator[Batch]:
    """Every record, in order and in bounded batches. `wanted` gives each alias a column and a kind."""
    return pooled_batches([layout], wanted, timezone, shown)


def pooled_batches(
    layouts: Sequence[Layout],
    wanted: Wanted,
    timezone: str,
    shown: Sequence[str] = (),
    rows: int = BATCH_ROWS,
) -> Iterator[Batch]:
    """`batches` of several files that have the same `names`. Each cell is read as it would be in its file alone."""
    names = list(dict.fromkeys(name for name, _ in wanted.values()))
    for pool in _pools(layouts, names, timezone, shown, rows):
        yield _batch(pool, wanted, shown)


class _File:
    """A file's parsers remember its decimal marks and orders of dates from one batch to the next."""

    def __init__(self, place: int, layout: Layout, timezone: str) -> None:
        self.place, self.layout, self.timezone = place, layout, timezone
        dialect = layout.table.dialect if isinstance(layout.table, Delimited) else None
        self.mark, self.is_native = dialect.decimal if dialect else None, dialect is None
        self._parsers: dict[tuple[str, Kind], Parse] = {}

    @property
    def habits(self) -> object:
        """What its cells' meaning depends on, beside the other cells of their column."""
        return self.mark == ",", self.is_native, self.layout.formats.decimal, self.layout.formats.date_order

    def parser(self, name: str, kind: Kind) -> Parse:
        def whole_column() -> Iterator[pl.Series]:
            return (_of_whole_records(c.to_series(), c[PROBLEM]) for c in chunks(self.layout, [name]))

        if (name, kind) not in self._parsers:
            self._parsers[name, kind] = self.new_parser(name, kind, whole_column)
        return self._parsers[name, kind]

    def new_parser(self, name: str, kind: Kind, whole_column: Callable[[], Iterator[pl.Series]]) -> Parse:
        where, formats = f"{self.layout.source.name}, column {name!r}", self.layout.formats
        if kind in ("number", "grade"):
            parse = numbers.Numbers(where, formats.decimal, whole_column, self.mark, self.is_native)
            return parse if kind == "number" else partial(numbers.grades, parse=parse)
        if kind == "time":
            return times.Times(where, formats.date_order, whole_column, self.timezone)
        return {
            "id": cells.ids,
            "text": cells.texts,
            "boolean": cells.booleans,
            "tags": cells.tags,
            "vector": numbers.vectors,
        }[kind]


class _Piece(NamedTuple):
    """Consecutive records of one file."""

    file: _File
    before: int
    """How many of the file's records come before them."""
    chunk: pl.DataFrame


def _pools(
    layouts: Sequence[Layout], names: Sequence[str], timezone: str, shown: Sequence[str], rows: int
) -> Iterator[list[_Piece]]:
    """The pieces of each batch: one of a large file, or small files whose types and habits agree."""
    pool: list[_Piece] = []
    form: object = None
    height, size, rows = 0, 0.0, rows_of_batch(rows, len(names))
    for place, layout in enumerate(layouts):
        file, before = _File(place, layout, timezone), 0
        for chunk in chunks(layout, names, rows, shown):
            interrupts.check()
            is_alone = bool(before) or is_full(chunk.height, chunk.estimated_size(), rows)
            own = None if is_alone else (chunk.dtypes, file.habits)
            if pool and (own != form or is_full(height / 4, size, rows)):
                yield pool
                pool, height, size = [], 0, 0.0
            if is_alone:
                yield [_Piece(file, before, chunk)]
            else:
                pool.append(_Piece(file, before, chunk))
                form, height, size = own, height + chunk.height, size + chunk.estimated_size()
            before += chunk.height
    if pool:
        yield pool


def _batch(pool: Sequence[_Piece], wanted: Wanted, shown: Sequence[str]) -> Batch:
    chunk = pl.concat([piece.chunk for piece in pool], rechunk=len(pool) > 1)
    keys, problems = list(dict.fromkeys(wanted.values())), chunk[PROBLEM]
    raw = {name: _column(pool, chunk, name) for name, _ in keys}
    nowhere = pl.repeat(False, chunk.height, eager=True)
    typed = [
        key for key in keys if key[1] == "number" and raw[key[0]].dtype.is_float() and not problems.count()
    ]
    values = dict(zip(typed, floats.as_doubles([raw[name] for name, _ in typed]), strict=True))
    unreadable = dict.fromkeys(keys, nowhere)
    for name, kind in (key for key in keys if key not in values):
        column = raw[name]
        if kind in ("number", "grade", "time"):
            column = _of_whole_records(column, chunk[PROBLEM])
        values[name, kind] = parsed = _parsed(pool, column, name, kind)
        if (flags := _unreadable(column, parsed, kind)) is not None:
            unreadable[name, kind] = flags
        if kind == "id" and parsed.has_nulls():
            reason = "the id " + cells.spelled(column) + f" in {name!r} {ROUNDED}"
            problems = problems.fill_null(reason.set(parsed.is_not_null(), None))
    heights = [piece.chunk.height for piece in pool]
    rows = [np.arange(piece.before + 1, piece.before + piece.chunk.height + 1) for piece in pool]
    return Batch(
        values=pl.DataFrame({alias: values[key] for alias, key in wanted.items()}),
        raw=pl.DataFrame({alias: raw[name] for alias, (name, _) in wanted.items()}),
        unreadable=pl.DataFrame({alias: unreadable[key] for alias, key in wanted.items()}),
        files=pl.Series(
            "file", np.repeat(np.array([piece.file.place for piece in pool], np.uint32), heights)
        ),
        rows=pl.Series("row", np.concatenate(rows), pl.Int64),
        problems=problems,
        shown=pl.DataFrame({name: chunk[f"shown_{number}"] for number, name in enumerate(shown)}),
    )


class _DependsOnTheFileError(Exception):
    """A cell has two readings, and the rest of its own file must choose."""


def _no_whole_column() -> NoReturn:
    raise _DependsOnTheFileError


def _parsed(pool: Sequence[_Piece], column: pl.Series, name: str, kind: Kind) -> pl.Series:
    """Several files' cells are parsed as one, unless some cell then has two readings or none."""
    if len(pool) > 1:
        with suppress(_DependsOnTheFileError):
            values = pool[0].file.new_parser(name, kind, _no_whole_column)(column)
            if (flags := _unreadable(column, values, kind)) is None or not flags.any():
                return values
    parts, start = [], 0
    for file, _, chunk in pool:
        parts.append(file.parser(name, kind)(column.slice(start, chunk.height)))
        start += chunk.height
    return pl.concat(parts)


def _column(pool: Sequence[_Piece], chunk: pl.DataFrame, name: str) -> pl.Series:
    first, *copies = pool[0].file.layout.positions[fold(name)]
    return pl.concat(_agreed(piece, name) for piece in pool) if copies else chunk.get_column(str(first))


def _agreed(piece: _Piece, name: str) -> pl.Series:
    """The column of a name that is repeated. Its copies must agree."""
    layout, chunk = piece.file.layout, piece.chunk
    first, *copies = (chunk[str(position)] for position in layout.positions[fold(name)])
    for copy in copies:
        differs = (cells.texts(first) != cells.texts(copy)) & chunk[PROBLEM].is_null()
        if differs.any():
            at = differs.arg_true()[0]
            raise BoresightError(
                f"{layout.source.name} has more than one column named {name!r}, and in row "
                f"{piece.before + at + 1} they hold {first[at]!r} and {copy[at]!r}. Rename or remove one of them."
            )
        first = cells.spelled(first).fill_null(cells.spelled(copy))
    return first


def _of_whole_records(column: pl.Series, problems: pl.Series) -> pl.Series:
    """The column with nulls for broken records, whose shifted or cut cells must not decide how it is read."""
    return column.set(problems.is_not_null(), None) if problems.count() else column


def _unreadable(raw: pl.Series, values: pl.Series, kind: Kind) -> pl.Series | None:
    """Whether each cell holds something that is not of its kind; None where plainly none does."""
    if kind in ("id", "text", "tags") or values.null_count() <= raw.null_count():
        return None
    suspects = (values.is_null() & raw.is_not_null()).arg_true()
    return pl.repeat(False, len(raw), eager=True).scatter(suspects, ~cells.is_missing(raw.gather(suspects)))
