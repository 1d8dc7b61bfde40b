"""Numbers for people to read. CSV and JSON carry them in full."""

import math

from .table import Cell

UNDEFINED = "-"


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


def figure(value: float | None, *, sign: str = "-") -> Cell:
    return Cell(number(value, sign=sign), right=True)


def count(value: int | None) -> Cell:
    return Cell(UNDEFINED if value is None else f"{value:,}", right=True)


def share(value: float | None) -> Cell:
    return Cell(UNDEFINED if value is None else f"{value:.1%}", right=True)


def p_value(value: float | None) -> Cell:
    return Cell("<0.0001" if value is not None and value < 1e-4 else number(value), right=True)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
