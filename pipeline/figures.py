"""Numbers and users' text for people to read, the same in the terminal and in the report."""

import functools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..checks.figures import PLAIN, SHARE, UNDEFINED, Span, Unit, counted, percent, probability, whole

__all__ = [
    "PLAIN",
    "SHARE",
    "UNDEFINED",
    "Span",
    "Unit",
    "counted",
    "inert",
    "interval",
    "number",
    "percent",
    "probability",
    "unit_of",
    "whole",
]

# Control codes, and the marks that reverse the direction of the text after them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Text that a terminal or a browser shows and does not obey."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def number(value: float | None, *, like: float | None = None, sign: str = "-") -> str:
    """Four decimals under 10 and five digits above it; or the digits that suit the value `like`."""
    if value is None:
        return UNDEFINED
    size = abs(like or value)
    if not math.isfinite(size) or 0 < size < 1e-4 or size >= 1e12:
        return f"{value:{sign}.3g}"
    decimals = 4 if size < 10 else max(0, 4 - math.floor(math.log10(size)))
    return f"{value:{sign}z,.{decimals}f}"


def interval(value: float | None, low: float | None, high: float | None, *, sign: str = "-") -> str:
    if value is None or low is None or high is None:
        return number(value, sign=sign)
    like = abs(value) or max(abs(low), abs(high))
    ends = (number(end, like=like, sign=sign) for end in (low, high))
    return f"{number(value, like=like, sign=sign)} [{', '.join(ends)}]"


def percent_interval(value: float, low: float | None, high: float | None) -> str:
    if low is None or high is None or low == high:
        return percent(value)
    return SHARE.interval(value, low, high)


@functools.cache
def unit_of(metric: str, positive: str | None = None) -> Unit:
    """Of a stored metric. One that is not declared is of a user's measure."""
    from .measure.metrics import lookup  # here, so that `--help` does not wait for NumPy

    declared = lookup(metric)
    return declared.unit_for(positive) if declared else PLAIN


def metric_name(metric: str, run: Mapping[str, Any]) -> str:
    """With the run's positive class where that matters, as in `recall for class cat`."""
    return unit_of(metric, run["positive"]).named(metric)


def span(row: Mapping[str, Any], value: str = "value") -> Span:
    return row[value], row["low"], row["high"]


def column_of(rows: Sequence[Mapping[str, Any]], value: str = "value") -> Unit:
    """Writes rows of one metric with the same digits."""
    spans = [span(row, value) for row in rows]
    return unit_of(rows[0]["metric"]).column(spans)
