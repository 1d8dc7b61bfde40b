"""Numbers and users' text for people to read, the same in the terminal and in the report."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..checks.figures import (
    PLAIN,
    SHARE,
    UNDEFINED,
    Span,
    Unit,
    between,
    counted,
    distance,
    p_text,
    percent,
    precise,
    probability,
    whole,
)

__all__ = [
    "PLAIN",
    "SHARE",
    "UNDEFINED",
    "Span",
    "Unit",
    "between",
    "column_of",
    "counted",
    "distance",
    "inert",
    "metric_name",
    "p_text",
    "percent",
    "precise",
    "probability",
    "span",
    "unit_of",
    "whole",
]

# Control codes, and the marks that reverse the direction of the text after them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Text that a terminal or a browser shows and does not obey."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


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
