"""CSV, TSV and their kin. Polars reads the lines that are provably regular, and the csv module the rest."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from ..config import Formats
from ..errors import BoresightError
from .header import header_index, known_names
from .numbers import shown_mark
from .source import chunk, text_chunk
from .text import BLOCK_CHARACTERS, LONGEST_LINE, Text, sifted

SEPARATORS = ",;\t| "
SAMPLE_ROWS = 120
LONGEST_QUOTED = 1 << 20


@dataclass(frozen=True)
class Delimited:
    text: Text
    separator: str
    names: tuple[str, ...]
    width: int
    """The fields of a regular row: more than there are names where every row ends in a separator."""
    header_lines: int
    decimal: str | None = None
    """The decimal mark that the first rows show."""

    @classmethod
    def inspect(cls, text: Text, formats: Formats, expected: Collection[str]) -> Self:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        skipped = (formats.header_row or 1) - 1
        lines = io.StringIO(next(text.blocks(1 << 18))).readlines()[skipped:]
        head = "".join(lines[:SAMPLE_ROWS])
        present = formats.separator or [separator for separator in SEPARATORS if separator in head] or ","
        readings = [cls._reading(text, lines, separator, formats, expected) for separator in present]
        return max(readings, key=lambda reading: reading[0])[1]

    @classmethod
    def _reading(
        cls, text: Text, lines: list[str], separator: str, formats: Formats, expected: Collection[str]
    ) -> tuple[tuple[float, ...], Self]:
        """The table that this separator gives, after how convincing it is."""
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        sample = [(row, reader.line_num) for _, row in zip(range(SAMPLE_ROWS), reader, strict=False)]
        rows = [row for row, _ in sample]
        if not any(map(_holds_something, rows[:1] if formats.header_row else rows)):
            if formats.header_row:
                raise BoresightError(
                    f"Line {formats.header_row} of {text.source.name} has no names. Mend `header_row`."
                )
            return (0, 1, 1), cls(text, separator, (), 0, 0)
        index = 0 if formats.header_row else header_index(rows, expected)
        names, body = rows[index], list(filter(_holds_something, rows[index + 1 :]))
        width, regular = Counter(map(len, body or [names])).most_common(1)[0]
        if width == len(names) + 1 and all(row[0] == str(number) for number, row in enumerate(body, 1)):
            names = names if not any(row[-1] for row in body) else ["", *names]  # R's row names
        named = max(position for position, name in enumerate(names, 1) if name.strip())
        if width < named or any(_holds_something(row[len(names) :]) for row in body if len(row) == width):
            width, regular = len(names), sum(len(row) == len(names) for row in body)
        share = regular / (len(body) or 1)
        splits = named > 1 and (separator != " " or (share == 1 and index == 0))
        header_lines = sample[index][1] + (formats.header_row or 1) - 1
        decimal = shown_mark(cell for row in body for cell in row)
        table = cls(text, separator, tuple(names), width, header_lines, decimal)
        if separator == " " and not formats.separator:
            return (known_names(names, expected) * splits - 0.5, splits, 0), table
        return (known_names(names, expected), splits, share * len(body) / len(rows), named), table

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        parser = _Parser(self, positions)
        skip = self.header_lines
        for block in self.text.blocks(min(BLOCK_CHARACTERS, rows * self.width * 8)):
            if skip:
                *skipped, block = block.split("\n", skip)
                skip -= len(skipped)
            if not skip:
                yield from sifted(block, parser.quick, parser.careful)
        if parser.unfinished:
            yield parser.careful("", last=True)


@dataclass
class _Parser:
    table: Delimited
    positions: Sequence[int]
    unfinished: list[str] = field(default_factory=list)
    """Lines from a quote that the text so far has not closed."""

    def quick(self, block: str) -> pl.DataFrame | None:
        """None unless every record has exactly the table's fields."""
        separator, width = self.table.separator, self.table.width
        quoted = '"' in block
        if (
            self.unfinished
            or separator == " "
            or not separator.isascii()
            or (quoted and ' "' in block and f'{separator} "' in block)
        ):
            return None
        if quoted and block.count('"') % 2:
            return None
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        try:
            cells = pl.read_csv(block.encode(), has_header=False, separator=separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        # Polars refuses long rows but pads short ones. Only a count of the separators shows those.
        if cells[:, -1].has_nulls():
            inside = (
                sum(column.str.count_matches(separator, literal=True).sum() for column in cells)
                if quoted
                else 0
            )
            if block.count(separator) - inside != cells.height * (width - 1):
                return None
        if cells.tail(1).to_series(-1).has_nulls() and not block.endswith("\n"):
            return None
        if any(cells[:, len(self.table.names) :].count().row(0) if width > len(self.table.names) else ()):
            return None
        return chunk(self._without_filler(cells), self.positions)

    def _without_filler(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Drop empty rows, and the header where joining files has repeated it."""
        names = self.table.names
        first = cells.to_series()
        if not (first.has_nulls() or (first < "!").any() or (first == names[0]).any()):
            return cells
        empty = pl.all_horizontal(pl.all().fill_null("").str.strip_chars() == "")
        header = pl.all_horizontal(
            pl.col(at).fill_null("") == name for at, name in zip(cells.columns, names, strict=False)
        )
        return cells.filter(~empty & ~(header & (len(names) > 1)))

    def careful(self, block: str, *, last: bool = False) -> pl.DataFrame:
        lines, self.unfinished = self.unfinished + io.StringIO(block).readlines(), []
        records: list[list[str | None]] = []
        start = 0
        while start < len(lines):
            row, end = self._record(lines, start)
            if (
                row is None
                and end == len(lines)
                and not last
                and sum(map(len, lines[start:])) < LONGEST_QUOTED
            ):
                self.unfinished = lines[start:]
                break
            problem = self._problem(row)
            if row is None or (problem and end > start + 1):
                # A stray quote must not swallow the lines after it: this line stands alone.
                row, end = (
                    next(
                        csv.reader(
                            [lines[start].rstrip("\n")], delimiter=self.table.separator, skipinitialspace=True
                        )
                    ),
                    start + 1,
                )
                problem = self._problem(None if lines[start].count('"') % 2 else row)
            if _holds_something(row) and (len(row) == 1 or tuple(row) != self.table.names):
                records.append(
                    [*((row[at] or None) if at < len(row) else None for at in self.positions), problem]
                )
            start = end
        return text_chunk(records, self.positions)

    def _record(self, lines: list[str], start: int) -> tuple[list[str] | None, int]:
        """The record that starts at a line, None if its quotes are wrong, and the line after it."""
        following = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(following, delimiter=self.table.separator, skipinitialspace=True, strict=True)
        try:
            return next(reader), start + reader.line_num
        except csv.Error:
            return None, start + reader.line_num

    def _problem(self, row: list[str] | None) -> str | None:
        if row is None:
            return "a quote is opened and never closed, or the line is cut off"
        names = self.table.names
        if len(row) in (len(names), self.table.width) and not _holds_something(row[len(names) :]):
            return None
        cause = "the line may be cut off" if len(row) < len(names) else "a separator may lack its quotes"
        return f"the row has {len(row)} fields where the header has {len(names)}; {cause}"


def _holds_something(row: Sequence[str]) -> bool:
    return any(map(str.strip, row))
