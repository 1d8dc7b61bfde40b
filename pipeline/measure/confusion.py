"""Metrics that are functions of the confusion matrix."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...checks.figures import SHARE, Unit
from .intervals import Design, Interval, Z, cautious_wilson, unseen_weight
from .metric import NO_EXAMPLES, Estimate, Linear, Metric, Tally, covering
from .tallies import Cells, Floats, Ints, Rows

DRAWS = 2000
FEWEST_DRAWS = 400
MOST_DRAWN_CELLS = 400_000
MOST_DENSE = 2000


class Margins(NamedTuple):
    """Weight by class: right, missed, wrongly predicted, and the cost of the misses.

    The first axis is the class. A second one holds several matrices at once.
    """

    tp: Floats
    fn: Floats
    fp: Floats
    cost: Floats

    @property
    def actual(self) -> Floats:
        return self.tp + self.fn

    @property
    def predicted(self) -> Floats:
        return self.tp + self.fp

    @property
    def others(self) -> Floats:
        """The weight of every class but this one."""
        actual = self.actual
        return total(actual) - actual


Parts = Callable[[Margins], tuple[Floats, Floats]]


def total(by_class: Floats) -> Floats:
    summed: Floats = np.add.reduce(by_class, axis=0, keepdims=True)
    return summed


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where the bottom is zero."""
    return top / np.where(bottom > 0, bottom, np.nan)


def margins(actual: Ints, predicted: Ints, weight: Floats, costs: Floats) -> Margins:
    """From the weights of cells or rows, on the first axis of `weight`."""
    size, wrong = len(costs), actual != predicted
    places = np.concatenate([actual + size * wrong, predicted + 2 * size, actual + 3 * size])
    factors = np.concatenate([np.ones(len(actual)), wrong, costs[actual, predicted]])
    if weight.ndim == 1:
        summed = np.bincount(places, factors * np.tile(weight, 3), 4 * size).astype(float)
    elif size * len(actual) <= MOST_DENSE:
        spread = np.zeros((4 * size, len(actual)))
        spread[places, np.tile(np.arange(len(actual)), 3)] = factors
        summed = np.einsum("mc,cd->md", spread, weight)
    else:
        cells = np.tile(np.arange(len(actual)), 3)
        summed = np.asarray(sparse.csr_array((factors, (places, cells)), (4 * size, len(actual))) @ weight)
    return Margins(*summed.reshape(4, size, *weight.shape[1:]))


class _Summed(NamedTuple):
    """The top or the bottom of a metric under each way of counting: for each class, or one in all."""

    n: list[float]
    w: list[float]
    w2: list[float]
    s: list[float]


class _Matrix:
    """A slice's confusion matrix. It keeps what several metrics, or the classes of one, would work out again."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        sums = np.stack([cells.n, cells.w, cells.w2, cells.s], axis=1)
        self.sums = margins(cells.actual, cells.predicted, sums, cells.costs)
        self._parts: dict[Parts, tuple[_Summed, _Summed]] = {}
        self._draws: dict[float, tuple[Margins, Margins]] = {}
        self._drawn: dict[tuple[Parts, float], list[Floats]] = {}

    def parts(self, parts: Parts) -> tuple[_Summed, _Summed]:
        """A metric's top and bottom."""
        if parts not in self._parts:
            top, bottom = parts(self.sums)
            self._parts[parts] = _Summed(*top.T.tolist()), _Summed(*bottom.T.tolist())
        return self._parts[parts]

    def drawn(self, parts: Parts, effect: float) -> list[Floats]:
        """A metric on seeded draws of the matrix with one more row of the largest weight: wrong, and right."""
        if effect not in self._draws:
            self._draws, self._drawn = {effect: self._draw(effect)}, {}
        if (parts, effect) not in self._drawn:
            self._drawn[parts, effect] = [ratio(*parts(draws)) for draws in self._draws[effect]]
        return self._drawn[parts, effect]

    def _draw(self, effect: float) -> tuple[Margins, Margins]:
        cells, random = self.cells, np.random.default_rng(0)
        count = max(min(MOST_DRAWN_CELLS // (len(cells.w) + cells.classes), DRAWS), FEWEST_DRAWS)
        full = cells.w > 0
        # Rounded, because NumPy draws by another method at a shape of exactly 1.
        shape = np.maximum(np.round(cells.w[full] ** 2 / cells.w2[full] / effect, 7), 1e-7)[:, None]
        weight = random.standard_gamma(shape, (len(shape), count)) * (cells.w[full, None] / shape)
        drawn = margins(cells.actual[full], cells.predicted[full], weight, cells.costs)
        seen = (self.sums.actual + self.sums.predicted)[:, 1] > 0
        seen = seen if seen.sum() > 1 else np.ones_like(seen)
        extra, rivals = np.zeros((cells.classes, count)), max(int(seen.sum()) - 1, 1)
        extra[seen] = random.gamma(1 / seen.sum(), cells.w_max * max(effect, 1.0), (seen.sum(), count))
        elsewhere = seen[:, None] * (total(extra) - extra) / rivals
        price = cells.costs[:, seen].sum(axis=1, keepdims=True) / rivals
        worse = Margins(drawn.tp, drawn.fn + extra, drawn.fp + elsewhere, drawn.cost + extra * price)
        return worse, drawn._replace(tp=drawn.tp + extra)


def _matrix(tally: Tally) -> _Matrix:
    if "matrix" not in tally.shared:
        tally.shared["matrix"] = _Matrix(tally.sums.cells)
    matrix: _Matrix = tally.shared["matrix"]
    return matrix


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
        matrix = _matrix(tally)
        top, bottom = matrix.parts(self.parts)
        value, covered = self._value(top.w, bottom.w, target)
        unweighted, _ = self._value(top.s, bottom.s, target)
        if not covered:
            return Estimate.undefined(self.undefined if matrix.cells.w_max > 0 else NO_EXAMPLES, unweighted)
        note = covering(tally.classes, covered) if self.macro else None
        interval = self._interval(matrix, covered, design) if design.freedom > 0 else None
        return Estimate.of(value, interval, unweighted, note)

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        occupied, cell = rows.cells
        actual, predicted = np.divmod(occupied, len(rows.costs))
        point = margins(actual, predicted, np.bincount(cell, rows.w).astype(float, copy=False), rows.costs)
        top, bottom = self.parts(point)
        value, covered = self._value(top.tolist(), bottom.tolist(), target)
        if not covered:
            return Linear.undefined(rows)
        slope = Margins(*(self._slopes(point, part, covered) for part in Margins._fields))
        of_a_miss = (
            slope.fn[actual] + slope.fp[predicted] + slope.cost[actual] * rows.costs[actual, predicted]
        )
        return Linear(value, rows.w * np.where(actual == predicted, slope.tp[actual], of_a_miss).take(cell))

    def _value(self, top: list[float], bottom: list[float], target: int) -> tuple[float, list[int]]:
        """The value, and the entries that it is the mean of: none where it is undefined."""
        entries = [target] if self.per_class else range(len(bottom))
        covered = [entry for entry in entries if bottom[entry] > 0]
        if len(covered) < self.fewest_classes:
            return math.nan, []
        return self._bounded(sum([top[entry] / bottom[entry] for entry in covered]) / len(covered)), covered

    def _bounded(self, value: float) -> float:
        return min(max(value, self.bounds[0]), self.bounds[1])

    def _interval(self, matrix: _Matrix, covered: list[int], design: Design) -> Interval:
        effect = max(design.effect * (design.critical() / Z) ** 2, 1 / design.most_gain)
        ends = [total(values[covered])[0] / len(covered) for values in matrix.drawn(self.parts, effect)]
        if self.better != "higher":
            ends.reverse()
        lower, upper = (np.sort(end[~np.isnan(end)]) for end in ends)
        if not len(lower) or not len(upper):
            return self.bounds
        low, high = lower[len(lower) // 40], upper[-1 - len(upper) // 40]  # 2.5% in each tail
        return self._bounded(float(low)), self._bounded(float(high))

    def _slopes(self, point: Margins, part: str, covered: list[int]) -> Floats:
        """The derivative by each class's entry in one margin, by central differences."""
        margin, wide = getattr(point, part), Margins(*(values[:, None] for values in point))
        moved = (wide._replace(**{part: margin[:, None] + np.diag(margin * step)}) for step in (1e-5, -1e-5))
        up, down = (ratio(*self.parts(matrix))[covered].mean(axis=0) for matrix in moved)
        return np.nan_to_num(ratio(up - down, 2e-5 * margin))


@dataclass(frozen=True, kw_only=True)
class Share(OfMatrix):
    """A share of the examples' weight: the top is part of the bottom. Its interval is Wilson's."""

    unit: Unit = SHARE

    def support(self, tally: Tally, target: int) -> int:
        _, bottom = _matrix(tally).parts(self.parts)
        return round(bottom.n[target if self.per_class else 0])

    def _interval(self, matrix: _Matrix, covered: list[int], design: Design) -> Interval:
        top, bottom = matrix.parts(self.parts)
        (entry,) = covered
        n, whole, whole2 = bottom.n[entry], bottom.w[entry], bottom.w2[entry]
        hits, hits2 = max(top.w[entry], 0.0), max(top.w2[entry], 0.0)
        misses, misses2 = max(whole - hits, 0.0), max(whole2 - hits2, 0.0)
        unseen = unseen_weight(n, whole, whole2, matrix.cells.w_max)
        return cautious_wilson(hits, misses, hits2, misses2, unseen, design)
