"""`history`: a metric over time."""

import itertools
from typing import Annotated

import typer

from ... import sql
from ..errors import listing
from ..figures import column_of, metric_name, span
from ..results import HistoryRow, groups
from ..store.tables import MetricRow
from . import options
from .cells import count
from .formats import Format
from .night import Night, note_damage, open_store
from .rows import Rows, title
from .table import Cell, Line, table
from .terminal import heading, say

_LINE = ("dataset", "model", "segment", "slice", "slice_keys", "class", "metric")
_BREAKS = {"definition": "the definition changed", "version": "the dataset changed"}
_PLOT = 28


def history(
    dataset: options.Dataset = None,
    model: options.Model = None,
    metric: options.Metric = None,
    segment: options.Segment = None,
    slice_: options.Slice = None,
    class_: options.Class = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The newest dates to show.")] = 60,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """How has the metric moved over time?

    The line breaks wherever the metric's definition or a fixed dataset changed, since values on either side
    do not compare. In csv and json, `series` numbers the unbroken parts.

    Example: boresight history --dataset production --metric auc
    """
    with open_store(config, store, date, note_damage) as opened:
        night = Night.stored(opened)
        names = [name.strip() for name in metric or [night.run["primary_metric"]]]
        points = opened.query(
            sql.text("store/history"), {"metrics": names, "sliced": bool(segment or slice_)}
        )
        known = night.rows(MetricRow).values("metric")
        run = night.run
        dates = sorted({stored.date for stored in opened.runs})
    why = f"No run has the metric {listing(names)}. To choose from: {listing(known)}."
    found = (
        Rows[HistoryRow](points, why)
        .only(dataset=dataset, model=model, class_=class_)
        .sliced(segment, slice_)
    )
    first = dates[-limit:][0]
    found = found.keep(
        lambda row: row["run_date"] >= first, f"There are no such rows since {first}. Raise --limit."
    )
    if not found.needs_table(form):
        return
    earlier = f" --limit {len(dates)} shows every date." if len(dates) > limit else ""
    say(f"Brackets hold 95% intervals, which are drawn to each table's own scale.{earlier}", "dim")
    for rows in groups(found.dicts(), *_LINE).values():
        heading(title(rows[0], "dataset", "model", "slice", "class"))
        table(["date", metric_name(rows[0]["metric"], run), "n", ""], _lines(rows))


def _lines(rows: list[HistoryRow]) -> list[Line]:
    """A line for each date, or for each stretch of dates with the same result, as a fixed dataset gives."""
    ends = [end for row in rows for end in (row["low"], row["value"], row["high"]) if end is not None]
    lines: list[Line] = []
    unit = column_of(rows)
    for _, alike in itertools.groupby(rows, lambda row: (row["series"], row["n"], unit.interval(*span(row)))):
        first, *rest = alike
        if first["changed"] and lines:
            rule = Cell("╌" * 10, "yellow")
            lines.append([rule, Cell(_BREAKS[first["changed"]], "yellow"), "", Cell("╌" * _PLOT, "yellow")])
        dates = f"{first['run_date']} to {rest[-1]['run_date']}" if rest else str(first["run_date"])
        plot = _plot(first, ends) if len(rows) > 1 else ""
        lines.append([dates, unit.interval(*span(first)), count(first["n"]), plot])
    return lines


def _plot(row: HistoryRow, ends: list[float]) -> str:
    if row["value"] is None:
        return row["reason"] or ""
    least, width = min(ends), (max(ends) - min(ends)) or 1.0
    low, value, high = (
        round(((row["value"] if end is None else end) - least) / width * (_PLOT - 1))
        for end in (row["low"], row["value"], row["high"])
    )
    return "".join("●" if x == value else "─" if low <= x <= high else " " for x in range(_PLOT))
