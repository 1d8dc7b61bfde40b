"""CSV, TSV and their kin. Polars reads the lines that are provably regular, and the csv module the rest."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from .dialect import Dialect, holds_something, lone_record, record
from .header import TOTAL_ROW, split_totals, without_filler
from .source import PROBLEM, chunk, text_chunk
from .text import BLOCK_CHARACTERS, SMALL_BLOCK, Text, flag_garbled, parse_block

LONGEST_QUOTED = 1 << 20
CHARACTERS_PER_CELL = 8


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
        parser = _Parser(self.dialect, positions)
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
    dialect: Dialect
    positions: Sequence[int]
    unfinished: list[str] = field(default_factory=list)
    """The lines from a quote that the text so far has not closed."""

    def quick(self, block: str) -> pl.DataFrame | None:
        """None unless every record has exactly the table's fields."""
        separator, width, names = self.dialect.separator, self.dialect.width, self.dialect.names
        quoted = '"' in block
        if self.unfinished or separator == " " or not separator.isascii():
            return None
        if quoted and (block.count('"') % 2 or f'{separator} "' in block):
            return None
        if not quoted and "\n\n" in block[:SMALL_BLOCK]:  # as the csv module leaves them on Windows
            block = block.replace("\n\n", "\n").lstrip("\n")
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        try:
            cells = pl.read_csv(block.encode(), has_header=False, separator=separator, schema=schema)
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
        return chunk(without_filler(cells, names), self.positions)

    def careful(self, block: str, *, last: bool = False) -> pl.DataFrame:
        lines, self.unfinished = self.unfinished + io.StringIO(block).readlines(), []
        records: list[list[str | None]] = []
        start = 0
        while start < len(lines):
            row, end = record(lines, start, self.dialect.separator)
            if row is None and end == len(lines) and not last and _size(lines[start:]) < LONGEST_QUOTED:
                self.unfinished = lines[start:]
                break
            problem = self._problem(row)
            if row is None or (problem and end > start + 1):
                row, end = lone_record(lines[start], self.dialect.separator), start + 1
                problem = self._problem(None if lines[start].count('"') % 2 else row)
            if holds_something(row) and (len(row) == 1 or tuple(row) != self.dialect.names):
                cells = [(row[at] or None) if at < len(row) else None for at in self.positions]
                records.append([*cells, problem])
            start = end
        return text_chunk(records, self.positions)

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
