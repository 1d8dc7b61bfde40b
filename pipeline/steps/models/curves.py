"""One model's rows of `curves` and `score_tallies`."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ...measure.curves import curve
from ...measure.tallies import Floats, Ranks
from ...prepare import Examples, Model
from ...tally.slices import ALL, Slice
from .scoring import MOST_DETAILED_CLASSES

MOST_OVERALL = 2_000_000
"""The rows of `score_tallies` on all examples, which a dataset's models and classes share."""
FEWEST_OVERALL = 16_384
MOST_IN_SLICES = 1_000_000
"""Its rows on slices, which a dataset's models share."""
LONG = 50_000
"""A tally with more rows is a frame of its own, in which Polars holds its slice's names once."""

Kept = dict[tuple[Slice, int], dict[str, Floats]]
"""The columns of a table, by slice and class."""


class Curves:
    """Keeps what the store wants of each tally of one model's scores."""

    def __init__(self, examples: Examples, model: Model) -> None:
        self.examples = examples
        tallies = len(examples.models) * len(model.score_columns)
        self.most_overall = max(MOST_OVERALL // max(tallies, 1), FEWEST_OVERALL)
        self.most_in_slices = MOST_IN_SLICES // max(len(examples.models), 4)
        self.curves: Kept = {}
        self.tallies: Kept = {}
        self.segment_rows = Counter[str]()

    def add(self, slices: Sequence[Slice], target: int, ranks: Ranks) -> None:
        """`ranks` holds a tally for each of the slices."""
        examples, passed = self.examples, ranks.passed
        costs, has_weight = examples.task.threshold_costs(examples.costs), ranks.positive + ranks.negative > 0
        all_have_weight = has_weight.all()
        sums = {"positive": ranks.positive, "negative": ranks.negative}
        if not examples.has_groups:  # else intervals from these would be too sure
            sums |= {"positive_w2": ranks.positive_w2, "negative_w2": ranks.negative_w2}
        for slice, place in zip(slices, ranks.stretches.places, strict=True):
            counted = place if all_have_weight else place.start + np.flatnonzero(has_weight[place])
            score = ranks.score[counted]
            if points := curve(score, passed.found[counted], passed.false[counted], *costs):
                self.curves[slice, target] = points
            if len(examples.classes) > MOST_DETAILED_CLASSES:
                continue
            if slice != ALL:
                self.segment_rows[slice.segment] += len(score)
            if self.segment_rows[slice.segment] <= self.most_in_slices:
                kept = {name: values[counted] for name, values in sums.items()}
                self.tallies[slice, target] = self._within_limit(score, kept)

    def _within_limit(self, score: Floats, sums: dict[str, Floats]) -> dict[str, Floats]:
        """Neighbouring scores share a row where they must. It has the lowest, so its threshold's figures stay exact."""
        if (step := math.ceil(len(score) / self.most_overall)) > 1:
            starts = np.arange(0, len(score), step)
            score = np.minimum.reduceat(score, starts)
            sums = {name: np.add.reduceat(values, starts) for name, values in sums.items()}
        return {"score": score, **sums}

    def tables(self, slices: Sequence[Slice]) -> Iterator[tuple[str, pl.DataFrame]]:
        """In the slices' order. Of `score_tallies`, whole segments are kept, the smallest first, while they fit."""
        fitting, total = {ALL.segment}, 0
        for size, segment in sorted((size, segment) for segment, size in self.segment_rows.items()):
            total += size
            if total <= self.most_in_slices:
                fitting.add(segment)
        tallies = {key: columns for key, columns in self.tallies.items() if key[0].segment in fitting}
        order = {slice: position for position, slice in enumerate(slices)}
        for table, kept in (("curves", self.curves), ("score_tallies", tallies)):
            keys = sorted(kept, key=lambda key: (order[key[0]], key[1]))
            for own in _runs(keys, {key for key in keys if _length(kept[key]) > LONG}):
                yield table, self._frame(kept, own)

    def _frame(self, kept: Kept, keys: list[tuple[Slice, int]]) -> pl.DataFrame:
        classes = [self.examples.task.class_of_curve(self.examples.classes, target) for _, target in keys]
        names = pl.DataFrame([slice._asdict() for slice, _ in keys]).cast(pl.Categorical)
        if any(name is not None for name in classes):  # even a null takes room in each row
            names = names.with_columns(pl.Series("class", classes, pl.Categorical))
        if len(keys) == 1:
            constants = (pl.lit(column.item(), column.dtype).alias(column.name) for column in names)
            return pl.DataFrame(kept[keys[0]]).with_columns(constants)
        lengths = [_length(kept[key]) for key in keys]
        columns = {name: np.concatenate([kept[key][name] for key in keys]) for name in kept[keys[0]]}
        return names[np.repeat(range(len(keys)), lengths)].with_columns(**columns)


def _length(columns: dict[str, Floats]) -> int:
    return len(next(iter(columns.values())))


def _runs(keys: list[tuple[Slice, int]], long: set[tuple[Slice, int]]) -> list[list[tuple[Slice, int]]]:
    """The keys in order: each long one alone, and those between them together."""
    return [list(run) for _, run in itertools.groupby(keys, lambda key: key if key in long else None)]
