"""Which days of a dataset a run looks at."""

import datetime as dt
from dataclasses import dataclass

from ..config import Dataset, as_input

Days = tuple[dt.date, dt.date]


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


def days(span: Days) -> list[dt.date]:
    return [span[0] + dt.timedelta(offset) for offset in range((span[1] - span[0]).days + 1)]


def is_dated(entries: list[object]) -> bool:
    paths = (path for entry in entries for path in as_input(entry).path or ())
    return any(isinstance(path, str) and "{date}" in path for path in paths)


def window_of(dataset: Dataset, date: dt.date) -> Window | None:
    if not (dataset.window_days or dataset.label_delay_days or is_dated(dataset.predictions)):
        return None
    length, delay = dt.timedelta((dataset.window_days or 1) - 1), dt.timedelta(dataset.label_delay_days)
    return Window((date - delay - length, date - delay), (date - length, date))
