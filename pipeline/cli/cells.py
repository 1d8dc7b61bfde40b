"""Figures as right-aligned cells of a table."""

from ..figures import number, percent, probability, whole
from .table import Cell


def figure(value: float | None, *, sign: str = "-") -> Cell:
    return Cell(number(value, sign=sign), right=True)


def count(value: int | None) -> Cell:
    return Cell(whole(value), right=True)


def share(value: float | None) -> Cell:
    return Cell(percent(value), right=True)


def p_value(value: float | None) -> Cell:
    return Cell(probability(value), right=True)
