"""Metrics that are functions of the confusion matrix."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...checks.figures import SHARE, Unit
from .intervals import Design, Interval, Z, cautious_wilson, unseen_weight
from .matrix import Draws, Margins, Matrix, Parts, margins, ratio
from .metric import NO_EXAMPLES, Estimate, Linear, Metric, Tally, covering
from .tallies import Floats, Rows, Weights

MOST_MOVED = 50_000
"""The entries of the margins that are differentiated at once."""
STEP = 1e-5
MOST_REMEMBERED = 4096
"""Matrices, each of at most `SMALL_SLICE` examples and `FEW_CLASSES` classes."""
SMALL_SLICE = 500
FEW_CLASSES = 4


def _matrix(tally: Tally) -> Matrix:
    if "matrix" not in tally.shared:
        tally.shared["matrix"] = Matrix(tally.sums.cells)
    matrix: Matrix = tally.shared["matrix"]
    return matrix


def _known(tally: Tally) -> dict[object, Any]:
    """What has been worked out of an equal matrix. A small slice can have only so many, so models often share one."""
    if "known" not in tally.shared:
        cells, tally.shared["known"] = tally.sums.cells, {}
        if cells.classes <= FEW_CLASSES and tally.sums.total("n") <= SMALL_SLICE:
            arrays = (cells.actual, cells.predicted, cells.n, cells.w, cells.w2, cells.s, cells.costs)
            tally.shared["known"] = _remembered(
                tally.classes, cells.w_max, *(array.tobytes() for array in arrays)
            )
    known: dict[object, Any] = tally.shared["known"]
    return known


@functools.lru_cache(MOST_REMEMBERED)
def _remembered(*matrix: object) -> dict[object, Any]:
    return {}


def _draws(tally: Tally, effect: float) -> Draws:
    """They are large, so they are kept only as long as the tally, and for one effect."""
    draws: Draws | None = tally.shared.get("draws")
    if draws is None or draws.effect != effect:
        draws = tally.shared["draws"] = Draws(_matrix(tally), effect)
    return draws


def _in_the_tail(values: Floats, upper: bool) -> float | None:
    """The value with 2.5% of the others beyond it, leaving out NaN."""
    n = len(values) - int(np.count_nonzero(np.isnan(values)))
    place = n - 1 - n // 40 if upper else n // 40
    return float(np.partition(values, place)[place]) if n else None


@dataclass(frozen=True, kw_only=True)
class OfMatrix(Metric):
    """A ratio of functions of the margins. Its interval comes from seeded draws of the matrix."""

    parts: Parts
    """The top and bottom of the metric: for each class, or one in all, on the first axis."""
    undefined: str = NO_EXAMPLES
    macro: bool = False
    """The plain mean over the classes for which it is defined."""
    fewest_classes: int = 1
    row_loss: str | None = None
    priced: bool = False

    @property
    def loss(self) -> str | None:
        return self.row_loss

    def largest_step(self, costs: Floats) -> float:
        return float(costs.max()) if self.priced else 1.0

    def limits(self, costs: Floats) -> Interval:
        return (0.0, self.largest_step(costs)) if self.priced else self.bounds

    def support(self, tally: Tally, target: int) -> int:
        if self.loss:
            return super().support(tally, target)
        return tally.sums.class_support(target if self.per_class else None)

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        known, key = _known(tally), (self.name, self.parts, target, design)
        if key not in known:
            known[key] = self._estimate(tally, target, design)
        estimate: Estimate = known[key]
        return estimate

    def _estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        matrix = _matrix(tally)
        top, bottom = matrix.parts(self.parts)
        value, covered = self._value(top.w, bottom.w, target)
        unweighted, _ = self._value(top.s, bottom.s, target)
        if not covered:
            return Estimate.undefined(self.undefined if matrix.cells.w_max > 0 else NO_EXAMPLES, unweighted)
        note = covering(tally.classes, covered) if self.macro else None
        interval = self._interval(tally, covered, design) if design.freedom > 0 else None
        return Estimate.of(value, interval, unweighted, note)

    def value(self, rows: Rows) -> float:
        return self._of_rows(rows, 1)[0]

    def _of_rows(self, rows: Rows, target: int) -> tuple[float, list[int], Floats]:
        """As `_value`, with the margins."""
        occupied, cell = rows.cells
        actual, predicted = np.divmod(occupied, len(rows.costs))
        weights = np.bincount(cell, rows.w).astype(float, copy=False)
        point = margins(actual, predicted, weights, rows.costs[actual, predicted], len(rows.costs))
        top, bottom = self.parts(Margins(*point))
        return *self._value(top.tolist(), bottom.tolist(), target), point

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        value, covered, point = self._of_rows(rows, target)
        if not covered:
            return Linear.undefined(rows)
        (occupied, cell), (tp, fn, fp, cost) = rows.cells, self._slopes(point, covered)
        actual, predicted = np.divmod(occupied, len(rows.costs))
        prices = rows.costs[actual, predicted]
        by_cell = np.where(
            actual == predicted, tp[actual], fn[actual] + fp[predicted] + cost[actual] * prices
        )
        return Linear(value, rows.w * by_cell.take(cell))

    def _value(self, top: list[float], bottom: list[float], target: int) -> tuple[float, list[int]]:
        """The value, and the entries that it is the mean of: none where it is undefined."""
        entries = [target] if self.per_class else range(len(bottom))
        covered = [entry for entry in entries if bottom[entry] > 0]
        if len(covered) < self.fewest_classes:
            return math.nan, []
        return self._bounded(sum([top[entry] / bottom[entry] for entry in covered]) / len(covered)), covered

    def _bounded(self, value: float) -> float:
        return min(max(value, self.bounds[0]), self.bounds[1])

    def _interval(self, tally: Tally, covered: list[int], design: Design) -> Interval:
        effect = max(design.effect * (design.critical() / Z) ** 2, 1 / design.most_gain)
        ends = _draws(tally, effect).of(self.parts, covered)
        lower, upper = ends if self.better == "higher" else reversed(ends)
        low, high = _in_the_tail(lower, upper=False), _in_the_tail(upper, upper=True)
        if low is None or high is None:
            return self.bounds
        return self._bounded(low), self._bounded(high)

    def _slopes(self, point: Floats, covered: list[int]) -> Floats:
        """The derivative by each class's entry in each of the four margins, by central differences."""
        flat, slopes = point.ravel(), np.zeros(point.size)
        filled, together = np.flatnonzero(flat > 0), max(MOST_MOVED // point.size, 16)
        for start in range(0, len(filled), together):
            entries = filled[start : start + together]
            moved = np.repeat(flat[:, None], 2 * len(entries), axis=1)
            steps = flat[entries] * STEP
            moved[np.tile(entries, 2), np.arange(2 * len(entries))] += np.concatenate([steps, -steps])
            values = ratio(*self.parts(Margins(*moved.reshape(*point.shape, -1))))[covered].mean(axis=0)
            slopes[entries] = (values[: len(entries)] - values[len(entries) :]) / (2 * steps)
        return np.nan_to_num(slopes).reshape(point.shape)


@dataclass(frozen=True, kw_only=True)
class Share(OfMatrix):
    """A share of the examples' weight: the top is part of the bottom. Its interval is Wilson's."""

    unit: Unit = SHARE
    of_predicted: bool = False
    """Whether the bottom is what was predicted to be of the class, so that its misses are of other classes."""

    def support(self, tally: Tally, target: int) -> int:
        known = _known(tally)
        if self.parts not in known:
            known[self.parts] = _matrix(tally).parts(self.parts)[1].n
        return round(float(known[self.parts][target if self.per_class else 0]))

    def _interval(self, tally: Tally, covered: list[int], design: Design) -> Interval:
        matrix = _matrix(tally)
        top, bottom = matrix.parts(self.parts)
        (entry,) = covered
        n, whole, whole2 = bottom.n[entry], bottom.w[entry], bottom.w2[entry]
        hits, hits2 = max(top.w[entry], 0.0), max(top.w2[entry], 0.0)
        misses, misses2 = max(whole - hits, 0.0), max(whole2 - hits2, 0.0)
        unseen = unseen_weight(n, whole, whole2, matrix.cells.w_max)
        if self.of_predicted and not unseen and design.most_gain == 1:
            unseen = _unseen_of_other_side(*tally.sums.one_and_rest(entry), hits / whole)
        return cautious_wilson(hits, misses, hits2, misses2, unseen, design)


def _unseen_of_other_side(own: Weights, rest: Weights, precision: float) -> float:
    """Where one side was sampled down and only the lighter was predicted: how much more one of the heavier weighs."""
    if 1e-9 < precision < 1 - 1e-9 or not (own.n and rest.n):
        return 0.0
    seen, absent = (own, rest) if precision > 0.5 else (rest, own)
    excess = absent.w / absent.n - seen.w_max
    return excess if excess > 1e-9 * seen.w_max else 0.0
