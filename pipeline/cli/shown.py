"""The columns of `show`, which the store keeps as a JSON object in the column `shown`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..results import AnyRow, shown_in
from .rows import Rows
from .terminal import say


def spread(rows: Rows[AnyRow]) -> Rows[AnyRow]:
    """With a column for each shown one, in place of `shown`. A name that is taken gets an underscore after it."""
    import polars as pl

    found, frame = [shown_in(row) for row in rows.dicts()], rows.frame.drop("shown")
    for name in dict.fromkeys(name for own in found for name in own):
        free = name
        while free in frame.columns:
            free += "_"
        frame = frame.with_columns(pl.Series(free, [own.get(name) for own in found], pl.String))
    return replace(rows, frame=frame)


def say_shown(rows: Iterable[Mapping[str, Any]]) -> None:
    """Each example's shown columns under its id. They are too long to stand in a table of figures."""
    for row in rows:
        if lines := list(_lines(row)):
            say()
            say(row["id"], "bold")
            for line in lines:
                say(line, label="  ")


def _lines(row: Mapping[str, Any]) -> Iterator[str]:
    return (f"{name}: {text}" for name, text in shown_in(row).items() if text)
