"""The primary metric from run to run."""

import datetime as dt
from collections.abc import Iterator

import polars as pl

from ..results import HistoryRow, as_rows, groups
from .charts import Axis, Guide, Line, Point, instant, lines
from .page import Block, Chart, left_out, short
from .source import Source

MOST_CHARTS = 2
MOST_DATES = 365
MOST_BREAKS = 30
MOST_DOTS = 31
_BREAKS = {"definition": "the metric's definition changed", "version": "the dataset changed"}


def blocks(source: Source) -> Iterator[Block]:
    if source.dates < 2 or not source.detailed:
        return
    # Production has a history even on a night when none of its labels has come in.
    datasets = list(dict.fromkeys([*sorted(source.production), *source.detailed[:1]]))[-MOST_CHARTS:]
    found = source.history(dataset=datasets, model=source.featured)
    charts = [chart for name in datasets if (chart := _chart(source, name, found.filter(dataset=name)))]
    reading = f"Each run's {source.named}, at the run's date, in the band of its 95% interval."
    if found["changed"].count():
        reading += (
            " A line breaks at an upright rule, where the metric's definition or a fixed dataset changed: "
            "values on either side do not compare."
        )
    notes = left_out(len(source.standings[source.detailed[0]]), len(source.featured), "model", "history")
    yield Block("Run by run", reading, charts=charts, notes=notes)


def _chart(source: Source, dataset: str, frame: pl.DataFrame) -> Chart | None:
    every = frame["run_date"].unique().sort()
    frame = frame.filter(pl.col("run_date") >= _first_date(frame))
    dates = frame["run_date"].unique().sort().to_list()
    if len(dates) < 2 or not frame["value"].count():
        return None
    models = groups(as_rows(HistoryRow, frame), "model")
    drawn = [
        Line(source.name(model), style, _points(models[model], dots=len(dates) <= MOST_DOTS))
        for style, model in enumerate(source.featured)
        if model in models
    ]
    changes = frame.filter(pl.col("changed").is_not_null(), pl.col("run_date") > dates[0])
    breaks = sorted(dict(changes.select("run_date", "changed").rows()).items())
    guides = [Guide(x=(instant(day) + instant(dates[dates.index(day) - 1])) / 2) for day, _ in breaks]
    told = [f"On {day}, {_BREAKS[why]}." for day, why in breaks[-3:]]
    told += left_out(len(every), len(dates), "date", "history")
    x, y = Axis("", days=(dates[-1] - dates[0]).days), Axis(source.named, is_share=source.unit.is_share)
    return lines(short(dataset), drawn, x, y, guides, wide=True, note=" ".join(told))


def _first_date(frame: pl.DataFrame) -> dt.date:
    """The first date to draw, so that the chart holds at most `MOST_DATES` dates and `MOST_BREAKS` breaks."""
    broken = frame.filter(pl.col("changed").is_not_null() | pl.col("value").is_null())
    limits = (
        dates[-most]
        for part, most in ((frame, MOST_DATES), (broken, MOST_BREAKS))
        if len(dates := part["run_date"].unique().sort().to_list()) > most
    )
    return max(limits, default=dt.date.min)


def _points(rows: list[HistoryRow], *, dots: bool) -> list[Point]:
    points = []
    for row in rows:
        at = instant(row["run_date"])
        if row["changed"]:
            points.append(Point(at - 1, None))
        points.append(Point(at, row["value"], row["low"], row["high"], dots))
    return points
