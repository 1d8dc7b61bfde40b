"""How a delimited file is laid out, from its first lines."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..config import Formats
from ..errors import BoresightError
from .header import SAMPLE_ROWS, header_index, is_header, known_names
from .numbers import shown_mark
from .text import LONGEST_LINE

SEPARATORS = ",;\t|"

csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


@dataclass(frozen=True)
class Dialect:
    separator: str
    names: tuple[str, ...]
    width: int
    """The fields of a regular row: more than there are names where every row ends in a separator."""
    header_lines: int
    decimal: str | None
    """The decimal mark that the first rows show."""
    quote: str
    """Empty where fields are never quoted."""
    is_quote_assumed: bool


def holds_something(row: Sequence[str]) -> bool:
    return any(map(str.strip, row))


def record(lines: Sequence[str], start: int, separator: str, quote: str) -> tuple[list[str] | None, int]:
    """The record that starts at a line, None if its quotes are wrong, and the line after it."""
    following = (lines[index] for index in range(start, len(lines)))
    reader = csv.reader(following, strict=True, **_options(separator, quote))
    try:
        return next(reader), start + reader.line_num
    except csv.Error:
        return None, start + reader.line_num


def lone_record(line: str, separator: str, quote: str) -> list[str]:
    """The fields of a line whose quotes are wrong. It is read alone, lest a stray quote swallow later lines."""
    return next(csv.reader([line], **_options(separator, quote)))


def _options(separator: str, quote: str) -> dict[str, Any]:
    quoting = {"quotechar": quote} if quote else {"quoting": csv.QUOTE_NONE}
    return {"delimiter": separator, "skipinitialspace": True, **quoting}


def sniff(head: str, name: str, formats: Formats, expected: Collection[str]) -> Dialect | None:
    """The reading that gives the most expected names and the most regular rows. None if all is empty."""
    skipped = (formats.header_row or 1) - 1
    lines = io.StringIO(head).readlines()[skipped:]
    if formats.header_row and not "".join(lines[:1]).strip(SEPARATORS + '" \n'):
        raise BoresightError(f"Line {formats.header_row} of {name} has no column names. Mend `header_row`.")
    start = "".join(lines[:SAMPLE_ROWS])
    separators = formats.separator or [separator for separator in SEPARATORS if separator in start] or [","]
    if separators == [","] and "," not in "".join(lines[:1]):
        separators = [",", ";"]  # it may be a lone column of numbers with decimal commas
    readings = [_Reading(lines, separator, formats, expected) for separator in separators]
    if not all(any(map(holds_something, reading.rows)) for reading in readings):
        return None
    best = max(readings, key=_Reading.merit)
    if len(best.names) == 1 and not formats.separator and " " in best.names[0].strip():
        spaced = _Reading(lines, " ", formats, expected)
        if spaced.index == best.index and all(len(row) == len(spaced.names) for row in spaced.body):
            best = max(best, spaced, key=_Reading.merit)
    decimal = shown_mark(cell for row in best.body for cell in row)
    return best.dialect(best.names, best.width, skipped + best.ends[best.index], decimal)


def with_header(head: str, name: str, formats: Formats, header: Sequence[str]) -> Dialect:
    """The reading that gives the most rows a field for each name of the `header`, which the file itself lacks."""
    skipped = formats.header_row or 0
    lines = io.StringIO(head).readlines()[skipped:]
    start = "".join(lines[:SAMPLE_ROWS])
    separators = [
        separator for separator in SEPARATORS if separator in start and separator != formats.decimal
    ]
    if len(header) > 1:
        separators.append(" ")
    readings = [
        _Reading(lines, separator, formats, ()) for separator in formats.separator or separators or ";"
    ]
    best = max(readings, key=lambda reading: sum(len(row) == len(header) for row in reading.rows))
    rows = list(filter(holds_something, best.rows))
    width = Counter(map(len, rows or [list(header)])).most_common(1)[0][0]
    if width < len(header) or any(holds_something(row[len(header) :]) for row in rows if len(row) == width):
        raise BoresightError(
            f"The rows of {name} have {width} fields, and its `header` names {len(header)}. Name each field, or "
            "set `separator` or `decimal` beside it."
        )
    if rows and is_header(best.rows[0], header):
        skipped += best.ends[0]
    return best.dialect(header, width, skipped, shown_mark(c for row in rows for c in row))


class _Reading:
    """The table that one separator makes of the first lines."""

    def __init__(self, lines: list[str], separator: str, formats: Formats, expected: Collection[str]) -> None:
        self.separator, self.formats, self.expected = separator, formats, expected
        self.quote = '"' if formats.quote is None else formats.quote
        self.rows: list[list[str]] = []
        self.ends: list[int] = []
        start = 0
        while start < len(lines) and len(self.rows) < SAMPLE_ROWS:
            row, end = record(lines, start, separator, self.quote)
            self.rows.append(lone_record(lines[start], separator, self.quote) if row is None else row)
            start = start + 1 if row is None else end
            self.ends.append(start)

    @cached_property
    def index(self) -> int:
        return 0 if self.formats.header_row else header_index(self.rows, self.expected)

    @cached_property
    def body(self) -> list[list[str]]:
        return list(filter(holds_something, self.rows[self.index + 1 :]))

    @cached_property
    def commonest(self) -> int:
        return Counter(map(len, self.body or [self.rows[self.index]])).most_common(1)[0][0]

    @cached_property
    def names(self) -> list[str]:
        names = self.rows[self.index]
        # R's write.table numbers the rows in a column that the header does not count.
        numbered = all(row[0] == str(number) for number, row in enumerate(self.body, 1))
        has_row_names = (
            self.commonest == len(names) + 1 and numbered and all(row[-1] for row in self.body[:3])
        )
        return ["", *names] if has_row_names and self.separator != "," else names

    @cached_property
    def width(self) -> int:
        """The fields of a regular row, which may differ from the header's only by empty fields at its end."""
        common = [row for row in self.body if len(row) == self.commonest]
        spills = any(holds_something(row[len(self.names) :]) for row in common)
        return len(self.names) if spills or holds_something(self.names[self.commonest :]) else self.commonest

    def dialect(self, names: Sequence[str], width: int, header_lines: int, decimal: str | None) -> Dialect:
        is_assumed = self.formats.quote is None
        return Dialect(self.separator, tuple(names), width, header_lines, decimal, self.quote, is_assumed)

    def merit(self) -> tuple[float, ...]:
        """A key by which the likelier separator's reading sorts higher."""
        named = sum(bool(name.strip()) for name in self.names)
        regular = sum(len(row) == self.width for row in self.body)
        return known_names(self.names, self.expected), named > 1, regular, named
