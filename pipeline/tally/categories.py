"""The distributions of columns of text."""

from collections.abc import Mapping, Sequence

import polars as pl

from ..measure.columns import DriftColumn
from ..measure.distances import MOST_LEVELS, Levels, Size
from .distributions import Population

MOST_LISTED = 1000

Listed = dict[DriftColumn, Levels]


def categories_of(wanted: Mapping[Population, Sequence[DriftColumn]]) -> dict[Population, Listed]:
    """Each column's values in each population. One with too many counts just those that lead in any of them."""
    found = {population: _heaviest(population, columns) for population, columns in wanted.items()}
    leading: dict[DriftColumn, set[str]] = {}
    for listed in found.values():
        for column, levels in listed.items():
            heaviest = sorted(levels.w, key=lambda name: (-levels.w[name], name))[:MOST_LEVELS]
            leading.setdefault(column, set()).update(heaviest)
    for population, listed in found.items():
        cut = [column for column, levels in listed.items() if len(levels.w) >= MOST_LISTED]
        for column, levels in _heaviest(population, cut, leading).items():
            listed[column] = listed[column]._replace(w=levels.w)
    return found


def _heaviest(
    population: Population,
    columns: Sequence[DriftColumn],
    among: Mapping[DriftColumn, set[str]] | None = None,
) -> Listed:
    """The heaviest values of each column, or of those `among` some, in one query."""
    if not columns:
        return {}
    wanted = None
    if among:
        rows = [(place, level) for place, column in enumerate(columns) for level in among[column]]
        schema = {"place": pl.Int64, "level": pl.String}
        wanted = population.examples.engine.register(pl.DataFrame(rows, schema, orient="row"))
    aliases = [column.alias for column in columns]
    frame = population.collect("tally/categories", columns=aliases, among=wanted, most=MOST_LISTED + 1)
    sums: list[dict[str | None, Size]] = [{} for _ in columns]
    for place, level, *size in frame.select("place", "level", *Size._fields).iter_rows():
        sums[place][level] = Size(*size)
    listed = {}
    for column, own in zip(columns, sums, strict=True):
        nulls = own.get(None, Size())
        weights = {level: size.w for level, size in own.items() if level is not None}
        listed[column] = Levels(weights, population.size_without(nulls), population.size(*nulls))
    return listed
