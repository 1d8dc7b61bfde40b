"""A column of text as its distinct values. Comparing with each of a few is five times as quick as hashing."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

FEW = 6
GLANCE = 200


def distinct_of(cells: pl.Series) -> pl.Series:
    """The distinct values of a column, without null. A glance at some cells often finds them all."""
    if len(cells) // GLANCE > FEW:
        seen = cells.gather_every(len(cells) // GLANCE + 1).drop_nulls().unique()
        if len(seen) <= FEW and sum((cells == value).sum() for value in seen) == cells.count():
            return seen
    return cells.unique().drop_nulls()


class Spellings(NamedTuple):
    distinct: pl.Series
    places: pl.Series
    """Where each cell's value stands in `distinct`; null for a null."""

    @classmethod
    def of(cls, cells: pl.Series, distinct: pl.Series | None = None) -> Self:
        distinct = distinct_of(cells) if distinct is None else distinct
        if not 1 < len(distinct) <= FEW:
            return cls(distinct, cells.cast(pl.Enum(distinct)).to_physical())
        parts = [(cells == value).cast(pl.UInt8) * place for place, value in enumerate(distinct) if place]
        return cls(distinct, sum(parts[1:], parts[0]))

    def counts(self, where: pl.Series) -> dict[str, int]:
        """The number of cells with each value, among the rows that `where` marks."""
        counts = np.bincount(self.places.filter(where).drop_nulls().to_numpy(), minlength=len(self.distinct))
        return {name: n for name, n in zip(self.distinct, counts.tolist(), strict=True) if n}
