"""Figures as right-aligned cells of a table."""

from collections.abc import Sequence

from ..figures import PLAIN, Span, Unit, distance, percent, probability, whole
from .table import Cell


def figure(value: float | None, unit: Unit = PLAIN) -> Cell:
    return Cell(unit.value(value), right=True)


def estimate(span: Span, unit: Unit) -> Cell:
    return Cell(unit.interval(*span))


def difference(span: Span, unit: Unit) -> Cell:
    return Cell(unit.difference(*span, sign=True), right=span[1] is None)


def answers(values: Sequence[str | float | None]) -> list[Cell | str | None]:
    """A label and a prediction, which are classes or numbers. Numbers that differ are written differently."""
    unit = PLAIN.apart(*(value for value in values if isinstance(value, float)))
    return [figure(value, unit) if isinstance(value, float) else value for value in values]


def count(value: int | None) -> Cell:
    return Cell(whole(value), right=True)


def share(value: float | None) -> Cell:
    return Cell(percent(value), right=True)


def apart(value: float | None) -> Cell:
    return Cell(distance(value), right=True)


def p_value(value: float | None) -> Cell:
    return Cell(probability(value), right=True)
