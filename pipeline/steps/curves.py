"""One model's rows of `curves` and `score_tallies`."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from ..measure.curves import curve
from ..measure.tallies import Floats, Ranks
from ..prepare import Examples
from ..tally.slices import ALL, Slice
from .scoring import MOST_DETAILED_CLASSES, is_detailed

MOST_OVERALL = 2_000_000
"""The rows of `score_tallies` on all examples, which a dataset's models and classes share."""
FEWEST_OVERALL = 16_384
MOST_IN_SLICES = 1_000_000
"""Its rows on slices, which a dataset's models share."""


class Curves:
    """Keeps what the store wants of each tally of scores."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        models, classes = len(examples.models), 1 if examples.task.has_positive else len(examples.classes)
        self.most_overall = max(MOST_OVERALL // max(models * classes, 1), FEWEST_OVERALL)
        self.most_in_slices = MOST_IN_SLICES // max(models, 4)
        self.parts: dict[str, dict[tuple[Slice, int], dict[str, Floats]]] = {
            "curves": {},
            "score_tallies": {},
        }
        self.segment_rows: dict[str, int] = {}

    def add(self, one: Slice, target: int, ranks: Ranks) -> None:
        examples = self.examples
        costs = (examples.costs[1, 0], examples.costs[0, 1]) if examples.task.has_positive else (1.0, 1.0)
        if is_detailed(examples, one) and (points := curve(ranks, *costs)):
            self.parts["curves"][one, target] = points
        if len(examples.classes) > MOST_DETAILED_CLASSES:
            return
        counted = ranks.positive + ranks.negative > 0
        if one != ALL:
            self.segment_rows[one.segment] = self.segment_rows.get(one.segment, 0) + int(counted.sum())
        if self.segment_rows.get(one.segment, 0) <= self.most_in_slices:
            sums = {"positive": ranks.positive, "negative": ranks.negative}
            if not examples.has_groups:  # else intervals from these would be too sure
                sums |= {"positive_w2": ranks.positive_w2, "negative_w2": ranks.negative_w2}
            kept = {name: values[counted] for name, values in sums.items()}
            self.parts["score_tallies"][one, target] = self._within_limit(ranks.score[counted], kept)

    def _within_limit(self, score: Floats, sums: dict[str, Floats]) -> dict[str, Floats]:
        """Neighbouring scores share a row where they must. It has the lowest, so its threshold's figures stay exact."""
        if (step := math.ceil(len(score) / self.most_overall)) > 1:
            starts = np.arange(0, len(score), step)
            score = np.minimum.reduceat(score, starts)
            sums = {name: np.add.reduceat(values, starts) for name, values in sums.items()}
        return {"score": score, **sums}

    def tables(self, order: dict[Slice | None, int]) -> Iterator[tuple[str, pl.DataFrame]]:
        """Of `score_tallies`, whole segments are kept, the smallest first, while they fit."""
        sizes = sorted((size, segment) for segment, size in self.segment_rows.items())
        totals = itertools.accumulate(size for size, _ in sizes)
        fitting = {
            ALL.segment,
            *(s for (_, s), total in zip(sizes, totals, strict=True) if total <= self.most_in_slices),
        }
        for table, parts in self.parts.items():
            keys = sorted(
                (k for k in parts if table == "curves" or k[0].segment in fitting),
                key=lambda k: (order[k[0]], k[1]),
            )
            if not keys:
                continue
            columns = {name: np.concatenate([parts[key][name] for key in keys]) for name in parts[keys[0]]}
            classes = [
                None if self.examples.task.has_positive else self.examples.classes[target]
                for _, target in keys
            ]
            labels = pl.DataFrame([one._asdict() for one, _ in keys]).with_columns(
                pl.Series("class", classes, pl.String)
            )
            lengths = [len(next(iter(parts[key].values()))) for key in keys]
            yield table, labels[np.repeat(range(len(keys)), lengths)].with_columns(**columns)
