"""From the rows of `sql/tally/scores.sql`, which are by cell, to a tally for each slice."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ..measure.tallies import Ints, Ranks
from .runs import Runs
from .score_bins import Binned
from .slices import Slice, Slicing

SUMS = ("positive", "negative", "positive_w2", "negative_w2", "positive_s", "negative_s")
SLOTS = 2**32
"""A binned row has one key, its `slot`: its cell times this, plus its bin."""


class ByCell:
    """One class's rows, which are by score in an exact tally, and otherwise by bin."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.is_exact = "score" in rows.columns
        order = np.argsort(-rows["score"].to_numpy()) if self.is_exact else slice(None)
        self.columns = {name: rows[name].to_numpy()[order] for name in rows.columns}
        if not self.is_exact:
            self.columns["cell"], self.columns["bin"] = np.divmod(self.columns.pop("slot"), SLOTS)

    def merged(self, slicing: Slicing, level: Ints) -> Iterator[tuple[Slice, Binned]]:
        """Each slice that has rows, the highest score first. `level` is that of each cell."""
        merge = self._by_score if self.is_exact else self._by_bin
        return merge(slicing, level[self.columns["cell"]])

    def _by_score(self, slicing: Slicing, level: Ints) -> Iterator[tuple[Slice, Binned]]:
        for slice_, rows in slicing.split(level):
            scores = self.columns["score"][rows]
            runs = Runs(scores)
            distinct = scores[runs.starts]
            sums = (runs.sum(self.columns[name][rows]) for name in SUMS)
            yield slice_, Binned(Ranks(distinct, *sums), distinct)

    def _by_bin(self, slicing: Slicing, level: Ints) -> Iterator[tuple[Slice, Binned]]:
        """Bins are few, so every slice has a slot for each, and nothing need be sorted."""
        columns, width = self.columns, self.columns["bin"].max() + 1
        slots = level * width + (width - 1 - columns["bin"])
        lowest, highest = (np.full(len(slicing.slices) * width, end) for end in (np.inf, -np.inf))
        np.minimum.at(lowest, slots, columns["lowest"])
        np.maximum.at(highest, slots, columns["highest"])
        filled = np.flatnonzero(lowest <= highest)
        lowest, highest = lowest[filled], highest[filled]
        sums = [np.bincount(slots, columns[name])[filled].astype(float, copy=False) for name in SUMS]
        for slice_, rows in slicing.split(filled // width):
            yield slice_, Binned(Ranks(lowest[rows], *(values[rows] for values in sums)), highest[rows])
