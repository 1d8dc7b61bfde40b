"""Dates and times in their usual spellings, as moments in UTC."""

import datetime as dt
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from ..errors import BoresightError
from .cells import CELL, apply, by_distinct, spelled

UTC = pl.Datetime("us", "UTC")
PARTS = (
    r"(?i)^(?<day>.+?)(?:(?:T|,?\s+(?:at\s+)?|[_:])(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))?\s*(?:(?<half>[ap])\.?m\.?)?"
    r"\s*(?<zone>(?:Z|UTC|GMT|[-+])[-+:0-9]*(?: UTC)?)?(?<year>\s[0-9]{4})?)?$"
)
ZONE = re.compile(r"\s*(?:Z|UTC|GMT)?(?:([-+])([01]?[0-9])(?::?([0-5][0-9]))?(?: UTC)?)?", re.IGNORECASE)
EARLIEST = dt.datetime(1000, 1, 1)
MONTHS = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
    "november", "december",
]  # fmt: skip
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
EXCEL_DAYS = (20_000, 80_000)
EXCEL_DAY_OF_1970 = 25_569


class DayReadings(NamedTuple):
    """The date that a text means in each order; None where it can mean none."""

    dmy: dt.date | None
    mdy: dt.date | None


@dataclass
class Times:
    """Parses one column, batch after batch, with one order of day and month for all of it."""

    where: str
    order: str | None
    column: Callable[[], Iterable[pl.Series]]
    """Reads the whole column again, to settle the order."""
    timezone: str

    def __call__(self, cells: pl.Series) -> pl.Series:
        if cells.dtype in (pl.Date, pl.Datetime):
            return self._in_utc(cells)
        if cells.dtype.is_numeric():
            return self._from_numbers(cells.cast(pl.Float64))
        text = spelled(cells)
        moments = pl.repeat(None, len(text), dtype=UTC, eager=True)
        for parse in (self._from_iso, self._from_digits, self._from_parts):
            left = (moments.is_null() & text.is_not_null()).arg_true()
            if len(left) == len(text) > 0:
                moments = parse(text)
            elif len(left):
                moments = moments.scatter(left, parse(text.gather(left)))
        return moments

    def _in_utc(self, moments: pl.Series) -> pl.Series:
        if getattr(moments.dtype, "time_zone", None):
            return moments.dt.convert_time_zone("UTC").dt.cast_time_unit("us")

        def placed(clock: pl.Expr) -> pl.Expr:
            return clock.dt.replace_time_zone(self.timezone, ambiguous="earliest", non_existent="null")

        # Where the clocks skip midnight, the day still begins.
        local = placed(CELL).fill_null(placed(CELL + dt.timedelta(hours=1)))
        zoned = placed(CELL) if self.timezone == "UTC" else local
        return apply(moments.cast(pl.Datetime("us")), zoned.dt.convert_time_zone("UTC"))

    def _from_iso(self, text: pl.Series) -> pl.Series:
        """Parses ISO 8601, and gives null for the rest. The fraction and zone are cut off first, since Polars
        parses whole seconds six times as fast.
        """
        first = text.drop_nulls()[0]
        spelling = "%Y-%m-%d" if len(first) == 10 else f"%Y-%m-%d{'T' if 'T' in first[:11] else ' '}%H:%M:%S"
        clock = text.str.head(19).str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
        clock = apply(clock, pl.when(CELL >= EARLIEST).then(CELL))  # Polars reads 01-02-24 as the year 1
        rest = text.str.slice(19)
        if not (rest != "").any():
            return self._in_utc(clock)
        zone = rest.str.strip_chars_start(".0123456789")
        fraction = ("0" + rest.str.strip_suffix(zone)).cast(pl.Float64, strict=False)
        return self._placed(clock, fraction, zone)

    def _placed(self, clock: pl.Series, seconds: pl.Series, zone: pl.Series) -> pl.Series:
        """`clock` plus `seconds`, in UTC. Each is taken to be in its `zone` or, if that is empty, in `timezone`."""
        east = by_distinct(zone, lambda names: pl.Series(map(_seconds_east, names), dtype=pl.Int64))
        later = clock + ((seconds - east) * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
        return later.dt.replace_time_zone("UTC").zip_with(zone != "", self._in_utc(later))

    def _from_digits(self, text: pl.Series) -> pl.Series:
        return self._from_numbers(text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))

    def _from_numbers(self, numbers: pl.Series) -> pl.Series:
        """Days as Excel counts them, digits such as 20240301, or time since 1970 in any usual unit."""
        microseconds = pl.coalesce(
            pl.when(CELL.is_between(1e8 * per_second, 1e10 * per_second)).then(CELL * (1e6 / per_second))
            for per_second in (1, 1e3, 1e6, 1e9)
        )
        days = pl.when(CELL.is_between(*EXCEL_DAYS)).then(CELL - EXCEL_DAY_OF_1970)
        digits = (
            pl.when(CELL.is_between(19e6, 22e6))
            .then(CELL * 1e6)
            .when(CELL.is_between(19e12, 22e12))
            .then(CELL)
        )
        local = pl.coalesce(
            ((days * 86_400_000).round().cast(pl.Int64) * 1000).cast(pl.Datetime("us")),
            digits.cast(pl.Int64)
            .cast(pl.String)
            .str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False),
        )
        return apply(numbers, microseconds.round().cast(pl.Int64).cast(UTC)).fill_null(
            self._in_utc(apply(numbers, local))
        )

    def _from_parts(self, text: pl.Series) -> pl.Series:
        parts = _parts(text)
        days = {day: day_readings(day) for day in parts["day"].drop_nulls().unique()}
        if self.order is None and any(readings.dmy != readings.mdy for readings in days.values()):
            self.order = self._settle()
        dates = {day: readings.mdy if self.order == "mdy" else readings.dmy for day, readings in days.items()}

        def number(name: str) -> pl.Expr:
            return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

        half, hour = pl.col("half").str.to_lowercase(), number("hour")
        hours = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
        valid = (hour <= 24) & (number("minute") < 60) & (number("second") < 61)
        seconds = parts.select(pl.when(valid).then(hours * 3600 + number("minute") * 60 + number("second")))
        zone = parts["zone"].fill_null("")
        midnight = parts["day"].replace_strict(dates, default=None, return_dtype=pl.Date)
        return self._placed(midnight.cast(pl.Datetime("us")), seconds.to_series(), zone)

    def _settle(self) -> str:
        """The order that the whole column shows, by dates that can be read in one order only."""
        proof: dict[str, str] = {}
        example = ""
        for cells in self.column():
            for day in _parts(spelled(cells))["day"].drop_nulls().unique(maintain_order=True):
                dmy, mdy = day_readings(day)
                if dmy and not mdy:
                    proof.setdefault("dmy", day)
                elif mdy and not dmy:
                    proof.setdefault("mdy", day)
                elif dmy != mdy:
                    example = example or day
        if len(proof) == 1:
            return next(iter(proof))
        cause = (
            f"{proof['dmy']!r} has the day first and {proof['mdy']!r} has the month first"
            if proof
            else f"{example!r} may have the day or the month first"
        )
        raise BoresightError(
            f'{self.where}: {cause}. Set date_order = "dmy" or date_order = "mdy" under [formats].'
        )


def _seconds_east(zone: str) -> int | None:
    if not (match := ZONE.fullmatch(zone)):
        return None
    sign, hours, minutes = match.groups("0")
    return (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)


def looks_like_time(text: pl.Series) -> pl.Series:
    days = _parts(text)["day"]
    return days.is_in([day for day in days.drop_nulls().unique() if any(day_readings(day))])


def _parts(text: pl.Series) -> pl.DataFrame:
    compact = text.str.replace(r"^([0-9]{8}T[0-9]{2})([0-9]{2})([0-9]{2})", "${1}:${2}:${3}")
    return (
        compact.str.extract_groups(PARTS)
        .struct.unnest()
        .with_columns(day=pl.col("day") + pl.col("year").fill_null(""))
    )


def day_readings(text: str) -> DayReadings:
    """The date that a text means with the day first, and with the month first."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b( of)?", "", WEEKDAY.sub("", text.lower()))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    words = re.findall(r"[0-9]+|[^-/., 0-9]+", text)
    months = {
        word: number
        for word in words
        for number, name in enumerate(MONTHS, 1)
        if len(word) > 2 and name.startswith(word)
    }
    if len(words) != 3:
        return DayReadings(None, None)
    first, second, third = (str(months.get(word, word)) for word in words)
    if len(first) == 4:
        date = _date(first, second, third)
        return DayReadings(date, date)
    day_first, month_first = _date(third, second, first), _date(third, first, second)
    if months:
        date = month_first if words[0] in months else day_first
        return DayReadings(date, date)
    return DayReadings(day_first, month_first)


def _date(year: str, month: str, day: str) -> dt.date | None:
    try:
        century = {2: 2000 if int(year) < 69 else 1900, 4: 0}[len(year)]
        return dt.date(century + int(year), int(month), int(day))
    except (KeyError, ValueError, OverflowError):
        return None
