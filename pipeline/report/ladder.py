"""The error, split into its causes."""

from collections.abc import Iterator

from ..ladder import clear_costs, reading_of, rungs_of
from ..results import groups
from ..store.tables import LadderRow
from .page import Block, Cell, Table, bars, difference, estimate, left_out, once, short
from .source import Source

MOST_MODELS = 2


def blocks(source: Source) -> Iterator[Block]:
    ladders = groups(source.rows(LadderRow), "model")
    models = [name for name in source.featured if len(rungs_of(ladders.get(name, []))) > 1]
    if not models:
        return
    tables, readings, reasons, better = [], [], [], source.run["primary_better"]
    for model in models[:MOST_MODELS]:
        rungs, lines = rungs_of(ladders[model]), []
        spans = [(row["value"], row["low"], row["high"]) for row in rungs]
        costs = clear_costs(rungs, better)
        for row, span, bar in zip(rungs, spans, bars(spans), strict=True):
            step = difference((row["gap"], row["gap_low"], row["gap_high"]), source.unit)
            rung = Cell(row["rung"], row["cause"] if row["rung"] in costs else None)
            lines.append(
                [rung, estimate(span, source.unit), bar, step if row["cause"] else Cell(kind="number")]
            )
        tables.append(Table(["on", source.named, "", "step"], lines, source.name(model)))
        readings.append(f"{short(model)}: {reading_of(rungs, better)}")
        reasons += [row["reason"] for row in ladders[model]]
    reading = "Each step is the change from the row above. Where it is clearly for the worse, the row names the cause."
    if any(" + " in (line[0].small or "") for table in tables for line in table.rows):
        reading += " Causes that are joined by + cannot be told apart with these sets."
    top, *_, bottom = (row["rung"] for row in rungs_of(ladders[models[0]]))
    notes = [*readings, *once(reasons), *left_out(len(ladders), len(tables), "model", "ladder")]
    yield Block(f"From {'people' if top == 'human' else top} to {bottom}", reading, tables, notes=notes)
