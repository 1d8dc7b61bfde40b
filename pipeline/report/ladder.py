"""The error, split into its causes."""

from collections.abc import Iterator

from ..ladder import reading_of, rungs_of
from ..results import groups
from ..store.tables import LadderRow
from .page import Block, Cell, Table, bars, difference, estimate, left_out, once, short
from .source import Source

MOST_MODELS = 2


def blocks(source: Source) -> Iterator[Block]:
    ladders = groups(source.rows(LadderRow), "model")
    models = [name for name in source.featured if len(rungs_of(ladders.get(name, []))) > 1]
    tables, readings, reasons = [], [], []
    for model in models[:MOST_MODELS]:
        rungs, lines = rungs_of(ladders[model]), []
        spans = [(row["value"], row["low"], row["high"]) for row in rungs]
        for row, span, bar in zip(rungs, spans, bars(spans), strict=True):
            step = difference((row["gap"], row["gap_low"], row["gap_high"]), source.unit)
            rung = Cell(row["rung"], row["cause"])
            lines.append(
                [rung, estimate(span, source.unit), bar, step if row["cause"] else Cell(kind="number")]
            )
        tables.append(Table(["rung", source.named, "", "step"], lines, source.name(model)))
        readings.append(f"{short(model)}: {reading_of(rungs, source.run['primary_better'])}")
        reasons += [row["reason"] for row in ladders[model]]
    reading = (
        "Each step is the change from the rung above, and the words under a rung say what it stands for. "
        "Causes that are joined by + cannot be told apart with these sets."
    )
    notes = [*readings, *once(reasons), *left_out(len(ladders), len(tables), "model", "ladder")]
    yield Block("From people to production", reading, tables, notes=notes)
