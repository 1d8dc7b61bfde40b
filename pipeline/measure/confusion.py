"""Metrics that are functions of the confusion matrix."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .intervals import Design, Interval, unseen_weight, weighted_wilson
from .metric import NO_EXAMPLES, Estimate, Linear, Metric, Tally, covering
from .tallies import Cells, Floats, Ints, Rows

DRAWS = 2000
FEWEST_DRAWS = 400
MOST_DRAWN_CELLS = 400_000


class Margins(NamedTuple):
    """Weight by class, on the last axis: right, missed, wrongly predicted, and the cost of the misses."""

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
        return total(self.actual) - self.actual


def total(by_class: Floats) -> Floats:
    return np.asarray(by_class.sum(axis=-1, keepdims=True))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where the bottom is zero."""
    return np.asarray(
        np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, np.nan), where=bottom > 0)
    )


def margins(actual: Ints, predicted: Ints, weight: Floats, costs: Floats) -> Margins:
    """From the weights of cells or rows, on the last axis of `weight`."""

    def by(classes: Ints, factor: Floats) -> Floats:
        if weight.ndim == 1:
            return np.bincount(classes, weight * factor, len(costs)).astype(float)
        spread = sparse.csr_array((factor, (classes, np.arange(len(classes)))), (len(costs), len(classes)))
        return np.asarray(spread @ weight.T).T

    wrong = (actual != predicted).astype(float)
    return Margins(
        by(actual, 1 - wrong), by(actual, wrong), by(predicted, wrong), by(actual, costs[actual, predicted])
    )


class _Matrix:
    """A slice's confusion matrix, with what its metrics share."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.n, self.w, self.w2, self.s = (
            margins(cells.actual, cells.predicted, weight, cells.costs)
            for weight in (cells.n, cells.w, cells.w2, cells.s)
        )
        self.draws = functools.lru_cache(maxsize=1)(self._draws)
        self.values: dict[tuple[str, float], tuple[Floats, Floats]] = {}

    def _draws(self, effect: float) -> tuple[Margins, Margins]:
        """Seeded draws of the matrix with one more row of the largest weight: all wrong, and all right."""
        cells, random = self.cells, np.random.default_rng(0)
        count = int(np.clip(MOST_DRAWN_CELLS // (len(cells.w) + cells.classes), FEWEST_DRAWS, DRAWS))
        full = cells.w > 0
        # Rounded, because NumPy draws by another method at a shape of exactly 1.
        shape = np.round(cells.w[full] ** 2 / cells.w2[full] / effect, 7).clip(1e-7)
        weight = random.gamma(shape, cells.w[full] / shape, (count, len(shape)))
        drawn = margins(cells.actual[full], cells.predicted[full], weight, cells.costs)
        seen = self.w.actual + self.w.predicted > 0
        seen = seen if seen.sum() > 1 else np.ones_like(seen)
        extra = np.zeros((count, cells.classes))
        extra[:, seen] = random.gamma(1 / seen.sum(), cells.w_max * effect, (count, seen.sum()))
        elsewhere = seen * (total(extra) - extra) / max(seen.sum() - 1, 1)
        price = (cells.costs @ seen) / max(seen.sum() - 1, 1)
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

    parts: Callable[[Margins], tuple[Floats, Floats]]
    """The top and bottom of the metric: for each class, or one in all, on the last axis."""
    undefined: str = NO_EXAMPLES
    macro: bool = False
    """The plain mean over the classes for which `of` is defined."""
    fewest_classes: int = 1
    row_loss: str | None = None
    priced: bool = False

    @property
    def loss(self) -> str | None:
        return self.row_loss

    def of(self, at: Margins) -> Floats:
        return np.clip(ratio(*self.parts(at)), *self.bounds)

    def largest_step(self, costs: Floats) -> float:
        return float(costs.max()) if self.priced else 1.0

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        matrix = _matrix(tally)
        covered = self._covered(matrix.w, target)
        unweighted = float(self._value(matrix.s, self._covered(matrix.s, target)))
        if not len(covered):
            return Estimate.undefined(self.undefined if matrix.cells.w_max > 0 else NO_EXAMPLES, unweighted)
        note = covering(tally.classes, covered) if self.macro else None
        interval = self._interval(matrix, covered, design) if design.freedom > 0 else None
        return Estimate.of(float(self._value(matrix.w, covered)), interval, unweighted, note)

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        actual, predicted = rows.actual, rows.columns["predicted"]
        point = margins(actual, predicted, rows.w, rows.costs)
        covered = self._covered(point, target)
        if not len(covered):
            return Linear.undefined(rows)
        slope = Margins(*(self._slopes(point, part, covered) for part in Margins._fields))
        by_kind = np.where(actual == predicted, slope.tp[actual], slope.fn[actual] + slope.fp[predicted])
        influence = rows.w * (by_kind + slope.cost[actual] * rows.costs[actual, predicted])
        return Linear(float(self._value(point, covered)), influence)

    def _covered(self, point: Margins, target: int) -> Ints:
        """Which of the values of `of` make the metric: none where it is undefined."""
        defined: Ints = np.flatnonzero(~np.isnan(self.of(point)))
        if self.per_class:
            return np.intersect1d(defined, [target])
        return defined if len(defined) >= self.fewest_classes else defined[:0]

    def _value(self, at: Margins, covered: Ints) -> Floats:
        return np.asarray(self.of(at)[..., covered].mean(axis=-1) if len(covered) else math.nan)

    def _interval(self, matrix: _Matrix, covered: Ints, design: Design) -> Interval:
        effect = max(design.effect * (design.critical() / Design().critical()) ** 2, 1.0)
        if (self.name, effect) not in matrix.values:  # every class of a per-class metric reads the same draws
            worse, better = matrix.draws(effect)
            matrix.values[self.name, effect] = self.of(worse), self.of(better)
        ends = [np.sort(values[:, covered].mean(axis=1)) for values in matrix.values[self.name, effect]]
        lower, upper = (end[~np.isnan(end)] for end in (ends if self.better == "higher" else ends[::-1]))
        return float(lower[len(lower) // 40]), float(upper[-1 - len(upper) // 40])

    def _slopes(self, point: Margins, part: str, covered: Ints) -> Floats:
        """The derivative by each class's entry in one margin, by central differences."""
        margin = getattr(point, part)
        step = np.diag(margin * 1e-5)
        up, down = (self._value(point._replace(**{part: margin + sign * step}), covered) for sign in (1, -1))
        return np.nan_to_num(ratio(up - down, 2e-5 * margin))


@dataclass(frozen=True, kw_only=True)
class Share(OfMatrix):
    """A share of the examples' weight: the top is part of the bottom. Its interval is Wilson's."""

    def _interval(self, matrix: _Matrix, covered: Ints, design: Design) -> Interval:
        (hits, whole), (hits2, whole2), (_, n) = (
            [float(part[covered[0]]) for part in self.parts(sums)] for sums in (matrix.w, matrix.w2, matrix.n)
        )
        misses, misses2 = max(whole - hits, 0.0), max(whole2 - hits2, 0.0)
        unseen = unseen_weight(n, whole, whole2, matrix.cells.w_max) / 2
        low = weighted_wilson(hits, misses + unseen, hits2, misses2 + unseen**2, design)[0]
        return low, weighted_wilson(hits + unseen, misses, hits2 + unseen**2, misses2, design)[1]
