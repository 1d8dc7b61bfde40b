"""Figures as right-aligned cells of a table."""

from ..figures import PLAIN, Span, Unit, percent, probability, whole
from .table import Cell


def figure(value: float | None, unit: Unit = PLAIN) -> Cell:
    return Cell(unit.value(value), right=True)


def estimate(span: Span, unit: Unit) -> Cell:
    return Cell(unit.interval(*span))


def difference(span: Span, unit: Unit) -> Cell:
    return Cell(unit.difference(*span, sign=True), right=span[1] is None)


def count(value: int | None) -> Cell:
    return Cell(whole(value), right=True)


def share(value: float | None) -> Cell:
    return Cell(percent(value), right=True)


def p_value(value: float | None) -> Cell:
    return Cell(probability(value), right=True)
