"""Which days of a dataset a run looks at."""

import datetime as dt
import re
import zoneinfo
from dataclasses import dataclass

import polars as pl

from ..config import Dataset, as_input
from ..inputs.columnar import leaf

Days = tuple[dt.date, dt.date]
DAY = dt.timedelta(1)
PARAMETER = re.compile(r"(?<![:\w\\]):(start|end)\b")


@dataclass(frozen=True)
class Window:
    measured: Days
    """Old enough for its labels to have come."""
    fresh: Days
    """Up to the run's date."""

    @property
    def spans(self) -> tuple[Days, ...]:
        return tuple(dict.fromkeys((self.measured, self.fresh)))

    @property
    def dates(self) -> list[dt.date]:
        return sorted({day for span in self.spans for day in days(span)})

    @property
    def parameters(self) -> dict[str, dt.date]:
        """What a query may use. `end` is left out of the window, so one condition fits both dates and times."""
        return {"start": self.measured[0], "end": self.fresh[1] + DAY}

    def pushed_down(self, table: pl.LazyFrame, column: str, timezone: str) -> pl.LazyFrame:
        """Without the rows that a column of dates or times puts outside. Those with no time stay, to be quarantined."""
        dtype, time = table.collect_schema()[column], leaf((column,))
        if not isinstance(dtype, pl.Date | pl.Datetime):
            return table

        def start_of(day: dt.date) -> pl.Expr:
            if not isinstance(dtype, pl.Datetime):
                return pl.lit(day)
            midnight = dt.datetime.combine(day, dt.time())
            if dtype.time_zone:
                midnight = midnight.replace(tzinfo=zoneinfo.ZoneInfo(timezone)).astimezone(dt.UTC)
            return pl.lit(midnight).cast(dtype)

        inside = time.is_null()
        for first, last in self.spans:
            inside |= (time >= start_of(first)) & (time < start_of(last + DAY))
        return table.filter(inside)


def days(span: Days) -> list[dt.date]:
    return [span[0] + dt.timedelta(offset) for offset in range((span[1] - span[0]).days + 1)]


def is_dated(entries: list[object]) -> bool:
    paths = (path for entry in entries for path in as_input(entry).path or ())
    return any(isinstance(path, str) and "{date}" in path for path in paths)


def window_of(dataset: Dataset, date: dt.date) -> Window | None:
    asks_for_days = any(PARAMETER.search(as_input(entry).query or "") for entry in dataset.predictions)
    if not (
        dataset.window_days or dataset.label_delay_days or is_dated(dataset.predictions) or asks_for_days
    ):
        return None
    length, delay = dt.timedelta((dataset.window_days or 1) - 1), dt.timedelta(dataset.label_delay_days)
    return Window((date - delay - length, date - delay), (date - length, date))
