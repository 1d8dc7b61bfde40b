"""Which row of a grid holds the column names, and which rows hold nothing."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import polars as pl

SAMPLE_ROWS = 120
MOST_TITLE_ROWS = 50
TOTAL = re.compile(r'^[ \t,;|"]*(?:grand )?totals?:?"? *[,;|\t]', re.IGNORECASE | re.MULTILINE)
TOTAL_ROW = "the last row holds totals, and is no example; delete it"


@functools.lru_cache(maxsize=1 << 14)
def fold(name: str) -> str:
    """How header names match: case, surrounding spaces and the way an accent is encoded do not matter."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def known_names(row: Sequence[str], expected: Collection[str]) -> int:
    return len(set(map(fold, row)) & set(map(fold, expected)))


def is_header(row: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a file that was said to have no header starts with these very names."""
    return list(map(fold, row)) == list(map(fold, names))


def header_index(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The index of the header: the first row that spans the table, unless another has more of the expected names.

    At least one row must hold something.
    """
    filled = {index: {at for at, cell in enumerate(row) if cell.strip()} for index, row in enumerate(rows)}
    filled = {index: cells for index, cells in filled.items() if cells}
    later = list(filled.values())[len(filled) // 2 :]
    uses = Counter(position for cells in later for position in cells)
    used = {position for position, count in uses.items() if count * 2 > len(later)}

    wanted = set(map(fold, expected))

    def merit(index: int) -> tuple[int, bool]:
        cells = filled[index]
        # pandas and R leave the column of row names without a name of its own.
        following = rows[index + 1] if index + 1 < len(rows) else []
        numbered = len(rows[index]) == len(used) - 1 and list(following[:1]) == ["1"]
        # A lone name is a title, unless it heads a pandas Series, with its index below the empty cell.
        is_series = cells == {1} and used == {0, 1} and bool(following) and following[0].isdecimal()
        unnamed = 1 if is_series or (len(cells) > 1 and (0 not in cells or numbered)) else 0
        spans = len(used - cells) <= unnamed
        is_wide = spans or len(cells) * 2 > len(used)
        return len(wanted.intersection(map(fold, rows[index]))) if is_wide else 0, spans

    return max(list(filled)[: MOST_TITLE_ROWS + 1], key=merit)


def split_totals(lines: str) -> tuple[str, str]:
    """Splits off the last line if it alone is headed Total. Returns the other lines, and that one or nothing."""
    start = lines.rstrip(" ,;\t\n").rfind("\n") + 1
    if TOTAL.match(lines, start) and not TOTAL.search(lines, 0, start):
        return lines[:start], lines[start:]
    return lines, ""


def without_filler(cells: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Drop empty rows, and the header where joining files has repeated it."""
    first = cells.to_series()
    if not (first.has_nulls() or (first < "!").any() or (first == names[0]).any()):
        return cells
    text = [pl.col(column).fill_null("") for column in cells.columns]
    empty = pl.all_horizontal(cell.str.strip_chars() == "" for cell in text)
    header = pl.all_horizontal(cell == name for cell, name in zip(text, names, strict=False))
    return cells.filter(~empty & ~(header & (len(names) > 1)))
