"""Spreadsheets, which are small enough to read whole."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import fastexcel
import polars as pl

from ..config import Formats
from ..errors import BoresightError, listing, suggestion
from .extent import extents
from .header import (
    SAMPLE_ROWS,
    TOTAL_ROW,
    fold,
    header_index,
    is_header,
    known_names,
    split_totals,
    without_filler,
)
from .source import PROBLEM, Source, chunk

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
EXACT_IN_EXCEL = 1e15


@dataclass(frozen=True)
class Sheet:
    names: tuple[str, ...]
    cells: pl.DataFrame
    has_totals: bool

    @classmethod
    def inspect(
        cls, source: Source, content: bytes, formats: Formats, expected: Collection[str]
    ) -> Self | None:
        """The sheet that the settings name, or else the only visible one that fits. None if all are empty."""
        try:
            book = fastexcel.read_excel(content)
            names = [name for name in book.sheet_names if fold(name) == fold(formats.sheet or name)]
            names = _without_sparse(source, content, names, is_chosen=formats.sheet is not None)
            found = {name: cls._read(source, book, name, formats, expected) for name in names}
        except fastexcel.FastExcelError:
            raise BoresightError(
                f"{source.name} is not a workbook that can be read: it is corrupt, has a password, or is a "
                "zip archive. Save it again as xlsx, or unpack it."
            ) from None
        if formats.sheet and not names:
            raise BoresightError(
                f"{source.name} has no sheet {formats.sheet!r}, only {listing(book.sheet_names)}."
                f"{suggestion(formats.sheet, book.sheet_names)}"
            )
        sheets = {name: sheet for name, sheet in found.items() if sheet}
        merits = {
            name: (known_names(sheet.names, expected), len(sheet.names) > 1) for name, sheet in sheets.items()
        }
        best = [name for name, merit in merits.items() if merit == max(merits.values())]
        if len(best) > 1:
            raise BoresightError(
                f"{source.name} has data on the sheets {listing(best)}. "
                'Set sheet = "..." under [formats] or [datasets.NAME.formats].'
            )
        return sheets[best[0]] if best else None

    @classmethod
    def _read(
        cls,
        source: Source,
        book: fastexcel.ExcelReader,
        name: str,
        formats: Formats,
        expected: Collection[str],
    ) -> Self | None:
        cells = _cells(book, name, hidden_too=formats.sheet is not None).slice((formats.header_row or 1) - 1)
        rows = cells.head(SAMPLE_ROWS).fill_null("").rows()
        if not any(cell.strip() for row in rows for cell in row):
            return None
        if header := source.settings.header:
            if len(header) != cells.width:
                raise BoresightError(
                    f"The sheet {name!r} of {source.name} has {cells.width} columns, and its `header` names "
                    f"{len(header)}. Name each column, or set `sheet` beside it."
                )
            names, start = tuple(header), 1 if formats.header_row or is_header(rows[0], header) else 0
        else:
            index = 0 if formats.header_row else header_index(rows, expected)
            names, start = rows[index], index + 1
        body = without_filler(cells.slice(start), names)
        return cls(names, body, bool(split_totals(body.write_csv(include_header=False))[1]))

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        records = chunk(self.cells, positions)
        if self.has_totals:
            records[-1, PROBLEM] = TOTAL_ROW
        yield records


def _without_sparse(source: Source, content: bytes, names: list[str], *, is_chosen: bool) -> list[str]:
    """The sheets that fit in memory. One that does not is an error, unless it is hidden and so of no use."""
    sparse = {
        name: extent for name, extent in extents(content).items() if name in names and extent.is_too_sparse
    }
    for name, extent in sparse.items():
        if extent.is_visible or is_chosen:
            raise BoresightError(
                f"The sheet {name!r} of {source.name} reaches to column {extent.last_column} and row "
                f"{extent.last_row:,}, though only {extent.filled:,} cells are filled. Delete the stray cells far "
                "from the table (Ctrl+End finds the last), or set `sheet` under [formats] to read another."
            )
    return [name for name in names if name not in sparse]


def _cells(book: fastexcel.ExcelReader, name: str, *, hidden_too: bool) -> pl.DataFrame:
    """Every cell as text. fastexcel's own text rounds numbers to nine places, so they are read apart."""

    def load(dtype: Literal["string", "float", "boolean"]) -> pl.DataFrame:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        return pl.DataFrame(sheet if sheet.width and (hidden_too or sheet.visible == "visible") else None)

    texts, numbers = load("string"), load("float")
    large = any((column.abs() >= EXACT_IN_EXCEL).any() for column in numbers)
    truths = load("boolean") if large else None  # only a cell that holds a number has a truth value
    columns = {}
    for position, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        column = number.cast(pl.String).zip_with(rounded, text)
        if truths is not None:
            # Excel keeps 15 digits. Spelled as Excel shows it, a longer id is seen to have lost some.
            inexact = ((number.abs() >= EXACT_IN_EXCEL) & truths[:, position].is_not_null()).arg_true()
            column = column.scatter(inexact, [f"{value:.16E}" for value in number.gather(inexact)])
        columns[str(position)] = column
    return pl.DataFrame(columns)
