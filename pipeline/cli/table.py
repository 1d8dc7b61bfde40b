"""Aligned tables that fit the screen. Long text wraps; a figure is never cut or broken."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from ..figures import inert
from .terminal import Style, say, styled, width, wrap, write

MOST_ROWS = 1000
_GAP = 2
_NARROWEST = 32  # text up to this long stays on one line: a value with its interval, or a run's id


class Cell(NamedTuple):
    text: str
    style: Style = None
    right: bool = False


Line = Sequence[Cell | str | None]


def table(headers: Sequence[str], rows: Iterable[Line], *, keys: int = 1, grouped: int = 0) -> None:
    """Columns that do not fit continue in a block below, which repeats the first `keys` columns.

    In the first `grouped` columns, a value is shown only where it changes. An empty column is left out.
    """
    remaining = iter(rows)
    body = _without_repeats(
        [[_cell(value) for value in row] for row in itertools.islice(remaining, MOST_ROWS)], grouped
    )
    shown = [i for i in range(len(headers)) if not body or any(row[i].text for row in body)]
    head = [Cell(inert(name), "bold", any(row[i].right for row in body)) for i, name in enumerate(headers)]
    natural = {i: max(cell_len(row[i].text) for row in (head, *body)) for i in shown}
    least = {i: size if _is_figures(body, i) else min(size, _NARROWEST) for i, size in natural.items()}
    for position, block in enumerate(_blocks(least, keys)):
        widths = {i: natural[i] for i in block}
        while _span(widths.values()) > width() and (wide := [i for i in block if widths[i] > least[i]]):
            longest = max(wide, key=widths.__getitem__)
            widths[longest] = min(widths[longest] - 1, width())
        rule = [Cell("─" * widths.get(i, 0), "dim") for i in range(len(headers))]
        if position:
            write("\n")
        write("".join(_lines(row, widths) for row in (head, rule, *body)))
    if next(remaining, None) is not None:
        say(f"These are the first {MOST_ROWS:,} rows. --format csv gives them all.", "dim")


def _cell(value: Cell | str | None) -> Cell:
    cell = value if isinstance(value, Cell) else Cell(value or "")
    return cell._replace(text=inert(cell.text))


def _is_figures(body: list[list[Cell]], column: int) -> bool:
    return all(row[column].right and len(row[column].text) < 2 * _NARROWEST for row in body) and bool(body)


def _without_repeats(body: list[list[Cell]], grouped: int) -> list[list[Cell]]:
    return body[:1] + [
        [Cell("") if i < grouped and row[: i + 1] == above[: i + 1] else cell for i, cell in enumerate(row)]
        for above, row in itertools.pairwise(body)
    ]


def _span(widths: Iterable[int]) -> int:
    return sum(size + _GAP for size in widths) - _GAP


def _blocks(least: dict[int, int], keys: int) -> Iterator[list[int]]:
    repeated = [i for i in least if i < keys]
    block: list[int] = []
    for column in (i for i in least if i >= keys):
        if block and _span(least[i] for i in (*repeated, *block, column)) > width():
            yield repeated + block
            block = []
        block.append(column)
    yield repeated + block


def _lines(row: Sequence[Cell], widths: dict[int, int]) -> str:
    columns = []
    for i, size in widths.items():
        parts = [
            (styled(part, row[i].style), " " * (size - cell_len(part))) for part in wrap(row[i].text, size)
        ]
        columns.append([pad + part if row[i].right else part + pad for part, pad in parts])
    blanks = [" " * size for size in widths.values()]
    return "".join(
        (" " * _GAP).join(part or blank for part, blank in zip(line, blanks, strict=True)).rstrip() + "\n"
        for line in itertools.zip_longest(*columns)
    )
