"""A sample made ready for the search for weak slices: its features as codes, and its two halves."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import polars as pl

from ..measure.pockets import Binned, Span
from ..measure.tallies import Floats, Mask
from ..plan.conditions import Condition
from .sample import Sample

BINS = 48
MOST_LEVELS = 250
"""The commonest of a category. The others share a code that no condition can pick."""


class Coded(NamedTuple):
    column: str
    binned: Binned
    edges: list[float | None]
    """Where each range of a number begins, and where the last ends."""
    levels: list[str | None]
    """What the codes after the ranges stand for."""

    def condition(self, span: Span) -> Condition:
        if span.start >= self.binned.ordered:
            return Condition(self.column, self.levels[span.start - self.binned.ordered])
        return Condition(self.column, None, self.edges[span.start], self.edges[span.stop])


def coded(values: pl.Series) -> Coded:
    if values.dtype.is_numeric():
        numbers = values.cast(pl.Float64).to_numpy()
        edges = _edges(np.sort(numbers[np.isfinite(numbers)]))
        codes = np.where(np.isnan(numbers), len(edges) + 1, np.searchsorted(edges, numbers, "right"))
        binned = Binned(codes.astype(np.uint8), len(edges) + 2, len(edges) + 1)
        return Coded(values.name, binned, [None, *edges, None], [None])
    counts = values.cast(pl.String).rename("level").value_counts()
    levels = counts.sort("count", "level", descending=[True, False])["level"].head(MOST_LEVELS)
    numbered = values.cast(pl.String).replace_strict(
        levels, range(len(levels)), default=MOST_LEVELS, return_dtype=pl.UInt8
    )
    return Coded(values.name, Binned(numbered.to_numpy(), len(levels), 0), [], levels.to_list())


def first_half(sample: Sample) -> Mask:
    """Picks half of the examples at random, by their ids. A group goes where its first example does.

    `u` is hashed again: it spreads identical rows evenly, so one half would confirm whatever the other showed.
    """
    u = sample.frame.select(pl.col("u").min().over("grp") if sample.examples.has_groups else "u").to_series()
    bits = u.to_numpy().view(np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(multiplier)
    return np.asarray(bits >> np.uint64(63) == 0)


def _edges(rising: Floats) -> list[float]:
    """Round numbers, one near each quantile. The tails, where trouble gathers, are cut finer."""
    if len(rising) < 2:
        return []
    shares = np.array([0.0025, 0.005, 0.01, *np.arange(1, BINS) / BINS, 0.99, 0.995, 0.9975])
    marks = np.unique([rising[0], *rising[(shares * len(rising)).astype(int)], rising[-1]]).tolist()
    edges = {_roundest(low, high) for low, high in itertools.pairwise(marks)}
    # A value that many examples share, such as 0, gets a range of its own.
    starts, ends = (np.searchsorted(rising, marks, side) for side in ("left", "right"))
    for start, end in zip(starts, ends, strict=True):
        if end - start > len(rising) / BINS:
            edges |= {_roundest(rising[at - 1], rising[at]) for at in (start, end) if 0 < at < len(rising)}
    # Of edges that part the examples alike, the shortest is kept.
    longest_first = sorted(edges, key=lambda edge: (-len(repr(edge)), edge))
    parting = {int(np.searchsorted(rising, edge)): edge for edge in longest_first}
    return sorted(parting.values())


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low`, and at most `high`."""
    low, high = float(low), float(high)
    if low < 0 <= high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, max(top - 15, -300), -1):
        for step in (10, 5):
            nearest = round((low / 2 + high / 2) / (step * 10.0 ** (power - 1)))
            for multiple in (nearest, nearest + 1):
                if low < (number := float(f"{multiple * step}e{power - 1}")) <= high:
                    return number
    return high
