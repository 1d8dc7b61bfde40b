"""CSV, TSV and their kin. Polars reads the lines that are provably regular, and the csv module the rest."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from ..errors import BoresightError
from .dialect import Dialect, holds_something, lone_record, record
from .header import SAMPLE_ROWS, TOTAL_ROW, split_totals, without_filler
from .source import PROBLEM, chunk, text_chunk
from .strays import swallows_rows
from .text import BLOCK_CHARACTERS, SMALL_BLOCK, Text, flag_garbled, parse_block

LONGEST_QUOTED = 1 << 20
CHARACTERS_PER_CELL = 8


class JoinedRowsError(BoresightError):
    """Quotes join lines that look like rows, and only the setting `quote` can say whether they are."""


@dataclass(frozen=True)
class Delimited:
    text: Text
    dialect: Dialect

    @property
    def names(self) -> tuple[str, ...]:
        return self.dialect.names

    def lines_with_records(self) -> int:
        """The number of lines from the first record to the last."""
        first, last, number = None, 0, 0
        for block in self.text.blocks():
            for line in io.StringIO(block):
                number += 1
                if number > self.dialect.header_lines and line.strip():
                    first, last = first or number, number
        return last - first + 1 if first else 0

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        parser = _Parser(self.text.source.name, self.dialect, positions)
        skip = self.dialect.header_lines
        size = min(BLOCK_CHARACTERS, rows * self.dialect.width * CHARACTERS_PER_CELL)
        for block in self.text.blocks(size):
            is_last = len(block) < size
            if skip:
                *skipped, block = block.split("\n", skip)
                skip -= len(skipped)
            if skip:
                continue
            block, totals = split_totals(block) if is_last and self.dialect.width > 1 else (block, "")
            yield from flag_garbled(block, parse_block(block, parser.quick, parser.careful))
            if totals:
                yield parser.careful(totals).with_columns(pl.lit(TOTAL_ROW).alias(PROBLEM))
        if parser.unfinished:
            yield parser.careful("", last=True)


@dataclass
class _Parser:
    file: str
    dialect: Dialect
    positions: Sequence[int]
    unfinished: list[str] = field(default_factory=list)
    """The lines from a quote that the text so far has not closed."""

    def quick(self, block: str) -> pl.DataFrame | None:
        """None unless every record has exactly the table's fields."""
        separator, width, names = self.dialect.separator, self.dialect.width, self.dialect.names
        quote = self.dialect.quote
        quoted = bool(quote) and quote in block
        if self.unfinished or separator == " " or not separator.isascii():
            return None
        if quoted and (block.count(quote) % 2 or f"{separator} {quote}" in block):
            return None
        if not quoted and "\n\n" in block[:SMALL_BLOCK]:  # as the csv module leaves them on Windows
            block = block.replace("\n\n", "\n").lstrip("\n")
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        try:
            cells = pl.read_csv(
                block.encode(), has_header=False, separator=separator, quote_char=quote or None, schema=schema
            )
        except pl.exceptions.PolarsError:
            return None
        # Polars refuses long rows but pads short ones. Only a count of the separators shows those.
        if cells[:, -1].has_nulls() or block.endswith(separator):
            inside = sum(
                column.str.count_matches(separator, literal=True).sum() for column in cells if quoted
            )
            if block.count(separator) - inside != cells.height * (width - 1):
                return None
        if any(cells[:, position].count() for position in range(len(names), width)):
            return None
        if quoted and not self._has_every_line(cells, block):
            return None
        return chunk(without_filler(cells, names), self.positions)

    def _has_every_line(self, cells: pl.DataFrame, block: str) -> bool:
        """Whether each line of the block is a record, or is within a quoted field that swallows no rows."""
        within = block.count("\n") + (not block.endswith("\n")) - cells.height
        if not within:
            return True
        if within != sum(column.str.count_matches("\n", literal=True).sum() for column in cells):
            return False
        # To join two rows, a field must hold a row's worth of separators.
        separators = pl.all().str.count_matches(self.dialect.separator, literal=True)
        suspect = pl.all().str.contains("\n", literal=True) & (separators >= self.dialect.width - 1)
        joined = cells.filter(pl.any_horizontal(suspect)).fill_null("").iter_rows()
        self._refuse_swallowed(joined, cells.head(SAMPLE_ROWS).fill_null("").rows())
        return True

    def _refuse_swallowed(self, joined: Iterable[Sequence[str]], sample: Sequence[Sequence[str]]) -> None:
        """Of the records that span lines, beside a sample of the block's records."""
        if not self.dialect.is_quote_assumed:
            return
        usual = [set(column) for column in zip(*sample, strict=False)]
        for row in joined:
            if not swallows_rows(row, self.dialect.separator, usual):
                continue
            first, *others = self.dialect.separator.join(row).split("\n")
            raise JoinedRowsError(
                f"{self.file}: quotes join {len(others) + 1:,} lines that look like rows into one, from the row "
                f'{first[:80]!r}. Under [formats], set quote = "" if a quote is a character like any other, as '
                "in plain TSV; or quote = '\"' if those lines are one field."
            )

    def careful(self, block: str, *, last: bool = False) -> pl.DataFrame:
        lines, self.unfinished = self.unfinished + io.StringIO(block).readlines(), []
        records: list[list[str | None]] = []
        joined: list[list[str]] = []
        sample: list[list[str]] = []
        start = 0
        while start < len(lines):
            row, end = record(lines, start, self.dialect.separator, self.dialect.quote)
            if row is None and end == len(lines) and not last and _size(lines[start:]) < LONGEST_QUOTED:
                self.unfinished = lines[start:]
                break
            problem = self._problem(row)
            if row is None or problem:
                (row, problem), end = self._alone(lines[start]), start + 1
            elif end > start + 1:
                joined.append(row)
            if not problem and len(sample) < SAMPLE_ROWS:
                sample.append(row)
            if holds_something(row) and (len(row) == 1 or tuple(row) != self.dialect.names):
                cells = [(row[at] or None) if at < len(row) else None for at in self.positions]
                records.append([*cells, problem])
            start = end
        self._refuse_swallowed(joined, sample)
        return text_chunk(records, self.positions)

    def _alone(self, line: str) -> tuple[list[str], str | None]:
        """The fields and the problem of a line that starts no regular record."""
        separator, quote = self.dialect.separator, self.dialect.quote
        if separator == "\t" and self.dialect.is_quote_assumed:  # plain TSV has no quoting
            plain = lone_record(line, separator, "")
            if not self._problem(plain):
                return plain, None
        row = lone_record(line, separator, quote)
        is_open = quote and line.count(quote) % 2 and record([line], 0, separator, quote)[0] is None
        return row, self._problem(None if is_open else row)

    def _problem(self, row: list[str] | None) -> str | None:
        if row is None:
            return "a quote is opened and never closed; the line may be cut off"
        named = len(self.dialect.names)
        if len(row) in (named, self.dialect.width) and not holds_something(row[named:]):
            return None
        cause = "the line may be cut off" if len(row) < named else "a separator may lack its quotes"
        return f"the row has {len(row)} fields where the header has {named}; {cause}"


def _size(lines: list[str]) -> int:
    return sum(map(len, lines))
