"""Which row holds the column names."""

from collections import Counter
from collections.abc import Collection, Sequence

MOST_TITLE_ROWS = 50


def fold(name: str) -> str:
    """How header names match: case and surrounding spaces do not matter."""
    return name.strip().casefold()


def known_names(row: Sequence[str], expected: Collection[str]) -> int:
    return len(set(map(fold, row)) & set(map(fold, expected)))


def header_index(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The first row that spans the table, unless another has more of the expected names.

    At least one row must hold something.
    """
    filled = {index: {at for at, cell in enumerate(row) if cell.strip()} for index, row in enumerate(rows)}
    filled = {index: cells for index, cells in filled.items() if cells}
    later = list(filled.values())[len(filled) // 2 :]
    uses = Counter(position for cells in later for position in cells)
    used = {position for position, count in uses.items() if count * 2 > len(later)}

    def merit(index: int) -> tuple[int, bool]:
        cells = filled[index]
        # pandas and R leave the column of row names without a name of its own.
        spans = len(used - cells) <= (
            len(cells) > 1 and (0 not in cells or len(rows[index]) == len(used) - 1)
        )
        return known_names(rows[index], expected) if len(cells) * 2 > len(used) or spans else 0, spans

    return max(list(filled)[: MOST_TITLE_ROWS + 1], key=merit)
