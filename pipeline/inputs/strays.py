"""Tells a quoted field that spans lines from whole rows that two stray quotes have swallowed."""

import re
from collections.abc import Collection, Sequence

NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
WORD = re.compile(r"[\w.:/+-]+")
EVIDENCE = {"number": 2, "word": 1}
ENOUGH = 4


def swallows_rows(record: Sequence[str], separator: str, usual: Sequence[Collection[str]]) -> bool:
    """Whether most of the record's lines would each be a row, were its quotes plain characters.

    `usual` has, for each column, the cells of some of the file's records.
    """
    lines = [line.split(separator) for line in separator.join(record).split("\n") if line]
    rows = [line for line in lines if len(line) == len(record)]
    if separator != "\t" and len(record) > 1 and not _repeat_a_column(rows, usual):
        # Prose is full of commas, so a line must also have numbers and single words where the record has.
        shapes = {at: shape for at, cell in enumerate(record) if (shape := _shape(cell))}
        rows = [row for row in rows if _fits(row, shapes)]
        if len(rows) * sum(EVIDENCE[shape] for shape in shapes.values()) < ENOUGH:
            return False
    return len(rows) > max(len(lines) / 2, 1)


def _repeat_a_column(rows: Sequence[Sequence[str]], usual: Sequence[Collection[str]]) -> bool:
    """Whether in some column, as in that of the labels, each of the rows has a value that a record has there."""
    columns = zip(zip(*rows, strict=True), usual, strict=False)
    return any(all(cell and cell in known for cell in cells) for cells, known in columns)


def _fits(row: Sequence[str], shapes: dict[int, str]) -> bool:
    alike = sum(not row[at] or _shape(row[at]) == shape for at, shape in shapes.items())
    return alike >= 0.75 * len(shapes)


def _shape(cell: str) -> str | None:
    if NUMBER.fullmatch(cell):
        return "number"
    return "word" if WORD.fullmatch(cell) else None
