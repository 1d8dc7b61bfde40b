"""A confusion matrix as metrics read it: its margins, and seeded draws of those."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .tallies import Cells, Floats, Ints

DRAWS = 2000
FEWEST_DRAWS = 400
MOST_DRAWN_CELLS = 400_000
MOST_DENSE = 2000


class Margins:
    """Weight by class: right, missed, wrongly predicted, and the cost of the misses.

    The first axis is the class. A second one holds several matrices at once.
    """

    def __init__(self, tp: Floats, fn: Floats, fp: Floats, cost: Floats) -> None:
        self.tp, self.fn, self.fp, self.cost = tp, fn, fp, cost
        self.actual, self.predicted = tp + fn, tp + fp
        self.whole = total(self.actual)

    @property
    def others(self) -> Floats:
        """The weight of every class but this one."""
        return self.whole - self.actual


Parts = Callable[[Margins], tuple[Floats, Floats]]


def total(by_class: Floats) -> Floats:
    summed: Floats = np.add.reduce(by_class, axis=0, keepdims=True)
    return summed


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where the bottom is zero."""
    return top / (bottom if bottom.min(initial=1) > 0 else np.where(bottom > 0, bottom, np.nan))


def margins(actual: Ints, predicted: Ints, weight: Floats, prices: Floats, size: int) -> Floats:
    """`tp`, `fn`, `fp` and `cost` on a new first axis, from cells: each has a price, and a row of `weight`."""
    wrong, cells = actual != predicted, np.arange(3 * len(actual)) % max(len(actual), 1)
    places = np.concatenate([actual + size * wrong, predicted + 2 * size, actual + 3 * size])
    factors = np.concatenate([np.ones(len(actual)), wrong, prices])
    if weight.ndim == 1:
        summed = np.bincount(places, factors * weight[cells], 4 * size).astype(float)
    elif size * len(actual) <= MOST_DENSE:
        spread = np.zeros((4 * size, len(actual)))
        spread[places, cells] = factors
        summed = spread @ weight
    else:
        from scipy import sparse

        summed = np.asarray(sparse.csr_array((factors, (places, cells)), (4 * size, len(actual))) @ weight)
    return summed.reshape(4, size, *weight.shape[1:])


class Summed(NamedTuple):
    """The top or the bottom of a metric under each way of counting: for each class, or one in all."""

    n: list[float]
    w: list[float]
    w2: list[float]
    s: list[float]


class Matrix:
    """A slice's confusion matrix. It keeps what several metrics, or the classes of one, would work out again."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.prices = cells, cells.costs[cells.actual, cells.predicted]
        sums = np.array([cells.n, cells.w, cells.w2, cells.s]).T
        self.sums = Margins(*margins(cells.actual, cells.predicted, sums, self.prices, cells.classes))
        self._parts: dict[Parts, tuple[Summed, Summed]] = {}

    def parts(self, parts: Parts) -> tuple[Summed, Summed]:
        """A metric's top and bottom."""
        if parts not in self._parts:
            top, bottom = parts(self.sums)
            self._parts[parts] = Summed(*top.T.tolist()), Summed(*bottom.T.tolist())
        return self._parts[parts]


class Draws:
    """Seeded draws of a matrix with one more example of the largest weight: wrong, and right.

    The classes that the matrix does not have are all alike, so they share one last row.
    """

    def __init__(self, matrix: Matrix, effect: float) -> None:
        cells, random = matrix.cells, np.random.default_rng(0)
        count = max(min(MOST_DRAWN_CELLS // (len(cells.w) + cells.classes), DRAWS), FEWEST_DRAWS)
        seen = (matrix.sums.actual + matrix.sums.predicted)[:, 1] > 0
        seen = seen if seen.sum() > 1 else np.ones_like(seen)
        classes, full = int(seen.sum()), cells.w > 0
        self.effect, self.rows = effect, np.where(seen, seen.cumsum() - 1, classes)
        # Rounded, because NumPy draws by another method at a shape of exactly 1.
        shape = np.maximum(np.round(cells.w[full] ** 2 / cells.w2[full] / effect, 7), 1e-7)
        weight = np.empty((len(shape), count))
        for row, own in zip(weight, shape.tolist(), strict=True):
            random.standard_gamma(own, out=row)
        weight *= (cells.w[full] / shape)[:, None]
        actual, predicted = self.rows[cells.actual[full]], self.rows[cells.predicted[full]]
        tp, fn, fp, cost = margins(actual, predicted, weight, matrix.prices[full], int(self.rows.max()) + 1)
        extra, rivals = np.zeros(tp.shape), max(classes - 1, 1)
        random.standard_gamma(1 / classes, out=extra[:classes])
        extra *= cells.w_max * max(effect, 1.0)
        elsewhere, price = (total(extra) - extra) / rivals, np.zeros((len(extra), 1))
        elsewhere[classes:], price[:classes, 0] = 0.0, (cells.costs @ seen.astype(float))[seen] / rivals
        self.worse = Margins(tp, fn + extra, fp + elsewhere, cost + extra * price)
        self.better = Margins(tp + extra, fn, fp, cost)
        self._ratios: dict[Parts, list[Floats]] = {}

    def of(self, parts: Parts, entries: list[int]) -> list[Floats]:
        """A metric's mean over some of its entries, in each draw: of the worse matrix, and of the better."""
        if parts not in self._ratios:
            self._ratios[parts] = [ratio(*parts(drawn)) for drawn in (self.worse, self.better)]
        ratios = self._ratios[parts]
        rows = self.rows[entries] if len(ratios[0]) > 1 else entries
        if len(rows) == 1:
            return [values[rows[0]] for values in ratios]
        return [total(values[rows])[0] / len(rows) for values in ratios]
