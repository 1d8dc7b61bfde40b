"""From one class's scores by cell, as rows or in bins, to a tally for each slice."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..measure.ordering import bin_of_each, bins_at_positives, changes, falling
from ..measure.tallies import Floats, Ints, Ranks
from .score_bins import Binned
from .slices import Grain, Slice, Slicing

SUMS = ("positive", "negative", "positive_w2", "negative_w2", "positive_s", "negative_s")
SLOTS = 2**32
"""A binned row has one key, its `slot`: its cell times this, plus its bin."""
MOST_TOGETHER = 30_000
"""The rows of the small slices that share one `Ranks`: few enough to stay in the processor's cache."""
SLOTS_A_ROW = 2
"""While cells and bins make no more slots than this for each row, summing by them beats tallying every score."""

Tallies = tuple[Sequence[Slice], Ranks]
"""Some slices, and their tallies end to end."""


class ByScore:
    """The rows of `sql/tally/scored.sql`, in the falling order of their scores for one class."""

    def __init__(self, columns: Mapping[str, NDArray[Any]], scores: Floats, target: int) -> None:
        order, self.score = falling(scores + 0.0)  # so that no score is -0
        self.cell, self.w = columns["cell"].take(order), columns["w"].take(order)
        self.is_positive = (columns["actual"] == target).take(order)
        self.s = columns["s"].take(order) if "s" in columns else None

    def merged(self, slicing: Slicing, level: Ints) -> Iterator[Tallies]:
        """Each slice that has rows, with every score apart. `level` is that of each cell."""
        if len(slicing.slices) == 1:
            yield [slice_ for slice_ in slicing.slices if slice_], self._ranks(slice(None), [len(self.score)])
            return
        slices, lengths, order = slicing.arranged(level.take(self.cell))
        first = start = end = 0
        for last, length in enumerate(lengths, 1):
            end += length
            if last == len(lengths) or end + lengths[last] - start > MOST_TOGETHER:
                yield slices[first:last], self._ranks(order[start:end], lengths[first:last])
                first, start = last, end

    def _ranks(self, rows: Ints | slice, lengths: list[int]) -> Ranks:
        score, w, is_positive = self.score[rows], self.w[rows], self.is_positive[rows].astype(float)
        positive = w * is_positive
        negative, s = w - positive, 1.0 if self.s is None else self.s[rows]
        sums = [positive, negative, positive * positive, negative * negative, s * is_positive]
        sums.append(s - sums[-1])
        opens, ends = changes(score), np.cumsum(lengths)
        opens[ends[:-1]] = True
        if not opens.all():
            starts, tied = np.flatnonzero(opens), np.flatnonzero(~opens)
            runs = tied - np.arange(1, len(tied) + 1)
            score, apart, sums = score.take(starts), sums, [values.take(starts) for values in sums]
            for summed, values in zip(sums, apart, strict=True):
                np.add.at(summed, runs, values.take(tied))
            lengths = np.diff(starts.searchsorted(ends), prepend=0).tolist()
        return Ranks(score, sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], lengths)

    def condensed(self, grain: Grain) -> Iterator[Tallies]:
        """Tallies that give the same metrics as those of `merged`, but no curves. A rare class makes them small.

        They may leave out slices that have no example of the class.
        """
        starts = bins_at_positives(self.score, self.is_positive)
        bins, size = len(starts), len(self.score)
        if grain.cells * bins > SLOTS_A_ROW * size:
            for slicing, level in grain.slicings:
                yield from self.merged(slicing, level)
            return
        slots = self.cell * bins + bin_of_each(starts, size)
        positives = np.flatnonzero(self.is_positive)
        slots[positives] += grain.cells * bins
        by_cell = [np.bincount(slots, w, 2 * grain.cells * bins) for w in (self.w, self.w * self.w, self.s)]
        slices, members = grain.members
        present = np.flatnonzero(members[:, self.cell[positives]].any(axis=1))
        lowest = self.score[np.append(starts[1:], size) - 1]
        # The whole stands apart, since more metrics are wanted of it.
        for own in np.split(present, [1]):
            if len(own):
                sums = [members[own] @ of_cells.reshape(2, grain.cells, bins) for of_cells in by_cell]
                sides = (side.ravel() for negative, positive in sums for side in (positive, negative))
                ranks = Ranks(
                    np.tile(lowest, len(own)),
                    **dict(zip(SUMS, sides, strict=True)),
                    lengths=[bins] * len(own),
                )
                yield [slices[number] for number in own.tolist()], ranks


class ByBin:
    """The rows of `sql/tally/scores.sql`."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.columns = {name: rows[name].to_numpy() for name in rows.columns}
        self.cell, self.bin = np.divmod(self.columns.pop("slot"), SLOTS)

    def merged(self, slicing: Slicing, level: Ints) -> Iterator[tuple[Slice, Binned]]:
        """Bins are few, so every slice has a slot for each, and nothing need be sorted."""
        if not len(self.bin):
            return
        columns, width = self.columns, self.bin.max() + 1
        slots = level[self.cell] * width + (width - 1 - self.bin)
        lowest, highest = (np.full(len(slicing.slices) * width, end) for end in (np.inf, -np.inf))
        np.minimum.at(lowest, slots, columns["lowest"])
        np.maximum.at(highest, slots, columns["highest"])
        filled = np.flatnonzero(lowest <= highest)
        lowest, highest = lowest[filled], highest[filled]
        sums = {name: np.bincount(slots, columns[name])[filled].astype(float, copy=False) for name in SUMS}
        ends = np.searchsorted(filled, width * np.arange(len(slicing.slices) + 1)).tolist()
        for slice_, start, end in zip(slicing.slices, ends, ends[1:], strict=False):
            if slice_ and start < end:
                own = {name: values[start:end] for name, values in sums.items()}
                yield slice_, Binned(Ranks(lowest[start:end], **own, lengths=None), highest[start:end])
