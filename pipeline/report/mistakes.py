"""The examples that cost the leading model most."""

from collections.abc import Iterator, Mapping
from typing import Literal

from ..figures import PLAIN
from ..results import as_rows, shown_in
from ..store.tables import MistakeRow
from .page import Block, Cell, Table, figure, name
from .source import Source

MOST_MISTAKES = 5
_TEXTS: tuple[Literal["id", "actual", "predicted"], ...] = ("id", "actual", "predicted")
_NUMBERS: tuple[Literal["value", "loss"], ...] = ("value", "loss")


def blocks(source: Source) -> Iterator[Block]:
    tables = []
    for dataset in source.detailed:
        model = next(iter(source.overall(dataset)))
        found = source.frame(MistakeRow, dataset=dataset, model=model)
        found = found.sort("loss", descending=True, nulls_last=True, maintain_order=True).head(MOST_MISTAKES)
        columns = [column for column in _TEXTS if found[column].count()]
        numbers = [column for column in _NUMBERS if found[column].count()]
        lines = [
            [
                *_cells(source, {column: row[column] for column in columns}, row["score"]),
                *(figure(row[column]) for column in numbers),
            ]
            for row in as_rows(MistakeRow, found)
        ]
        below = [shown_in(row) for row in as_rows(MistakeRow, found)]
        if lines:
            tables.append(Table([*columns, *numbers], lines, source.title(model, dataset), below))
    reading = (
        "The examples with the largest weighted loss, which are the first to look at. "
        "`boresight mistakes` lists more."
    )
    yield Block("Costliest examples", reading, tables)


def _cells(source: Source, texts: Mapping[str, str | None], score: float | None) -> list[Cell]:
    """The store keeps labels and predictions as text, with every digit."""
    values = [
        source.task.read_shown(text) if text and column != "id" else text for column, text in texts.items()
    ]
    unit = PLAIN.apart(*(value for value in values if isinstance(value, float)))
    small = {"predicted": None if score is None else f"score {PLAIN.value(score)}"}
    return [
        figure(value, unit) if isinstance(value, float) else name(value or "", small.get(column))
        for column, value in zip(texts, values, strict=True)
    ]
