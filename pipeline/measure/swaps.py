"""Two features that have changed places, as when a model is served its columns in another order."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from .columns import Drawn, DriftColumn

FAR = 0.5
NEAR = 0.1
"""Distances between distributions. `NEAR` is for small samples: in larger ones, only chance is allowed for."""
BY_CHANCE = 1.95
"""Kolmogorov's statistic passes this once in a thousand times."""
FEWEST_VALUES = 3
"""Two flags may rightly trade their shares, as those of two weekdays do."""
MOST_MOVED = 8
"""More columns than this move with a new population, and two of them may meet by chance."""


def swaps(
    reference: Drawn, production: Drawn, columns: Sequence[DriftColumn]
) -> Iterator[tuple[DriftColumn, DriftColumn]]:
    """The pairs in which each column is far from what it was, and like what the other was. The frames are `plain`."""
    features = [column for column in columns if column.describes and column.kind != "vector"]
    if len(features) < 2:
        return

    def apart(was: DriftColumn, now: DriftColumn) -> float:
        return _distance(reference, was.alias, production, now.alias)

    moved = [
        column
        for column in features
        if apart(column, column) >= FAR
        and reference.frame[column.alias].drop_nulls().n_unique() >= FEWEST_VALUES
    ]
    near = min(NEAR, BY_CHANCE * math.sqrt(1 / reference.effective + 1 / production.effective))
    for first, second in itertools.combinations(moved if len(moved) <= MOST_MOVED else [], 2):
        if apart(first, second) <= near and apart(second, first) <= near:
            yield first, second


def _distance(reference: Drawn, was: str, production: Drawn, now: str) -> float:
    """The largest gap between two cumulative distributions. Text is in its sorted order, and nulls come first."""
    known, seen = reference.frame[was], production.frame[now]
    if known.dtype != seen.dtype:
        return 1.0
    ranks = pl.concat([known, seen]).rank("dense").fill_null(0).to_numpy()
    gaps = np.bincount(ranks, np.concatenate([reference.shares, -production.shares])).cumsum()
    return float(np.abs(gaps).max())
