"""Where the models do worst."""

from collections.abc import Iterator

import polars as pl

from ..figures import Unit, counted, span, unit_of, whole
from ..ranking import badness
from ..results import alarm, as_rows, slice_name
from ..store.tables import MetricRow, WeakSliceRow
from .page import Block, Cell, Table, bars, count, estimate, figure, left_out, name, once, short
from .source import Source

MOST_MODELS = 2
MOST_SLICES = 8
MOST_POCKETS = 6
LONGEST_RULE = 400


def blocks(source: Source) -> Iterator[Block]:
    yield _worst(source)
    yield _pockets(source)


def _worst(source: Source) -> Block:
    least = alarm(source.run, "min_n")
    tables, notes = [], []
    for dataset in source.detailed:
        shown, skipped = [], ["all", *source.folds(dataset)]
        for model, overall in list(source.overall(dataset).items())[:MOST_MODELS]:
            found = source.frame(MetricRow, dataset=dataset, model=model, metric=source.metric, class_=None)
            found = found.filter(~pl.col("segment").is_in(skipped), pl.col("n").ne_missing(overall["n"]))
            judged = found.filter(pl.col("value").is_not_null(), pl.col("n") >= least)
            bad = pl.Series([badness(row, row["value"]) for row in judged.to_dicts()], dtype=pl.Float64)
            rows = as_rows(
                MetricRow, judged.sort(bad, descending=True, maintain_order=True).head(MOST_SLICES)
            )
            notes += left_out(judged.height, MOST_SLICES, "slice", "slices")
            if small := found.height - judged.height:
                notes.append(
                    f"Left out of {short(dataset)}: {counted(small, 'slice')} with no value "
                    f"or under {least} examples to measure."
                )
            if rows:
                shown.append((rows, overall))
        unit = source.unit.column(span(row) for rows, _ in shown for row in rows)
        tables += [_table(source, rows, overall, unit) for rows, overall in shown]
    if not tables:
        hint = 'Nothing divides the examples into slices. Name columns in the config, as in `segments = ["device"]`.'
        return Block("Slices, worst first", "", notes=once(notes or [hint]) if source.detailed else [])
    notes += left_out(len(source.standings[source.detailed[0]]), MOST_MODELS, "model", "slices")
    reading = (
        "A dot is a slice's value, and its line the 95% interval. The upright rule is the model's overall "
        "value: look first at the slices whose interval is clear of it."
    )
    return Block("Slices, worst first", reading, tables, notes=once(notes, 6))


def _table(source: Source, slices: list[MetricRow], overall: MetricRow, unit: Unit) -> Table:
    lines, rows = [], [*slices, overall]
    for row, bar in zip(rows, bars([span(row) for row in rows], mark=overall["value"]), strict=True):
        label = name(slice_name(row) or "overall", strong=row is overall)
        value = estimate(span(row), source.digits(row["dataset"]) if row is overall else unit)
        lines.append([label, value, bar, count(row["n"])])
    return Table(["slice", source.named, "", "n"], lines, source.title(overall["model"], overall["dataset"]))


def _pockets(source: Source) -> Block:
    rows = source.rows(WeakSliceRow)
    order = {model: at for at, model in enumerate(source.featured)}
    rows.sort(key=lambda row: (row["dataset"] not in source.detailed, order.get(row["model"], len(order))))
    lines = []
    for row in rows[:MOST_POCKETS]:
        where = f"{source.title(row['model'], row['dataset'])} · {whole(row['n'])} examples"
        unit = unit_of(row["metric"]).roughly(row["value"], row["rest"])
        inside = Cell(unit.value(row["value"]), row["metric"], "number", strong=True)
        lines.append(
            [Cell(short(row["rule"], LONGEST_RULE), where, "code"), inside, figure(row["rest"], unit)]
        )
    reading = (
        "A search of the columns found these on half of the examples, and confirmed them on the rest. "
        "A rule can be pasted under [tags]."
    )
    tables = [Table(["rule", "inside", "outside"], lines)] if lines else []
    return Block("Weak pockets", reading, tables, notes=left_out(len(rows), MOST_POCKETS, "pocket", "slices"))
