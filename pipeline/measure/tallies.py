"""What metrics are computed from: sums, tallies of scores, and rows of a bounded sample."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .ordering import bin_of_each, bins_at_positives, falling
from .stretches import Stretches

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

MOST_PLACED = 60_000
"""The scores that are sorted at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Cells:
    """The occupied cells of a confusion matrix. Classes are numbered; a binary task's positive class is 1."""

    actual: Ints
    predicted: Ints
    n: Floats
    w: Floats
    w2: Floats
    s: Floats
    costs: Floats
    """The whole cost matrix: rows are the truth."""
    w_max: float

    @property
    def classes(self) -> int:
        return len(self.costs)


def _numbered(cells: Ints) -> tuple[Ints, Ints]:
    """The distinct cells, and which of them each is. Counting is quicker than sorting, where the cells are few."""
    if cells.max(initial=0) > 16 * len(cells):
        return np.unique(cells, return_inverse=True)
    is_occupied = np.bincount(cells) > 0
    return is_occupied.nonzero()[0], (is_occupied.cumsum() - 1)[cells]


class Weights(NamedTuple):
    """Of some examples."""

    n: float
    w: float
    w2: float
    w_max: float


def _with_others(
    values: NDArray[Any], join: Callable[[float, float], float]
) -> tuple[list[float], list[float]]:
    """The values, and for each the others joined. Taking each off the total would lose the digits of a small rest."""
    own = values.tolist()
    before, after = (list(itertools.accumulate(part, join, initial=0.0)) for part in (own[:-1], own[:0:-1]))
    return own, list(map(join, before, reversed(after)))


@dataclass(frozen=True)
class Sums:
    """One model's labelled examples in one slice, summed by label, prediction and calibration bin.

    The columns are `n`, `w` (the weight), `w2`, `w_max` and `s` (the sample weight); and for each term `x` of
    a metric, the sums `x_w`, `x_w2`, `x_xw2`, `x_s`, and the weights `x_null_w` and `x_null_s` of its nulls.
    """

    columns: Mapping[str, NDArray[Any]]
    costs: Floats
    totals: dict[str, float] = field(default_factory=dict, compare=False, repr=False)
    """The totals of the columns, as far as they are known."""

    def total(self, column: str) -> float:
        if column not in self.totals:
            self.totals[column] = float(self.columns[column].sum())
        return self.totals[column]

    def emptied(self) -> Self:
        """The sums of no examples."""
        return type(self)({name: values[:0] for name, values in self.columns.items()}, self.costs)

    @functools.cached_property
    def w_max(self) -> float:
        return float(self.columns["w_max"].max(initial=0))

    def class_support(self, target: int | None) -> int:
        """The examples behind a metric in which classes count alike, whatever their size.

        For one class against the rest, that is the smaller side. For all classes, it is the number of examples, in
        classes of equal size, that would make their mean as sure.
        """
        if target is not None:
            own, others = self.one_and_rest(target)
            return int(min(own.n, others.n))
        counts = self._by_class[0][self._by_class[0] > 0]
        return round(len(counts) ** 2 / float((1 / counts).sum()))

    def one_and_rest(self, target: int) -> tuple[Weights, Weights]:
        """Of the examples of a class, and of all the others."""
        return self._one_and_rest[target]

    @functools.cached_property
    def _by_class(self) -> list[NDArray[Any]]:
        """The fields of `Weights`."""
        actual, heaviest = self.columns["actual"], np.zeros(len(self.costs))
        np.maximum.at(heaviest, actual, self.columns["w_max"])
        return [
            *(np.bincount(actual, self.columns[name], len(self.costs)) for name in ("n", "w", "w2")),
            heaviest,
        ]

    @functools.cached_property
    def _one_and_rest(self) -> list[tuple[Weights, Weights]]:
        own, others = zip(*map(_with_others, self._by_class, [operator.add] * 3 + [max]), strict=True)
        return list(zip(map(Weights, *own), map(Weights, *others), strict=True))

    @functools.cached_property
    def cells(self) -> Cells:
        size = len(self.costs)
        keys, cell = _numbered(self.columns["actual"] * size + self.columns["predicted"])
        n, w, w2, s = (np.bincount(cell, self.columns[name], len(keys)) for name in ("n", "w", "w2", "s"))
        return Cells(keys // size, keys % size, n, w, w2, s, self.costs, self.w_max)  # type: ignore[arg-type]


class Passed(NamedTuple):
    """The weight of positives and negatives at each score, highest first, and what a threshold there lets pass."""

    positive: Floats
    negative: Floats
    found: Floats
    false: Floats

    @classmethod
    def of(cls, positive: Floats, negative: Floats, stretches: Stretches) -> "Passed":
        return cls(positive, negative, stretches.running(positive), stretches.running(negative))


@dataclass(frozen=True)
class Ranks:
    """The weight of positives and negatives at each score or bin of scores, highest first.

    It may hold the tallies of several slices, end to end.
    """

    score: Floats
    positive: Floats
    negative: Floats
    positive_w2: Floats
    negative_w2: Floats
    positive_s: Floats
    negative_s: Floats
    lengths: Sequence[int] | None = None
    """Of each tally, where there are several."""

    @functools.cached_property
    def stretches(self) -> Stretches:
        return Stretches(self.lengths or [len(self.score)])

    @functools.cached_property
    def passed(self) -> Passed:
        return Passed.of(self.positive, self.negative, self.stretches)

    @functools.cached_property
    def plainly_passed(self) -> Passed:
        """Under the sample weight alone."""
        if np.array_equal(self.positive, self.positive_s) and np.array_equal(self.negative, self.negative_s):
            return self.passed
        return Passed.of(self.positive_s, self.negative_s, self.stretches)


class Spread(NamedTuple):
    """The weight at each value of a measure, lowest first. A value may stand several times."""

    value: Floats
    w: Floats
    w2: Floats
    s: Floats


@dataclass(frozen=True)
class Rows:
    """One model's output on labelled examples, a row each, for the methods that sums cannot serve."""

    w: Floats
    actual: NDArray[Any]
    costs: Floats
    """The cost matrix; empty where the task has no classes."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Whichever the model has of `predicted`, `score`, `p_0`, `p_1` and so on, and the terms of metrics."""
    _kept: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    """What does not depend on the weights."""

    def __len__(self) -> int:
        return len(self.w)

    @property
    def cells(self) -> tuple[Ints, Ints]:
        """The occupied cells of the flattened confusion matrix, and which of those each row is in."""
        if "cells" not in self._kept:
            self._kept["cells"] = _numbered(self.actual * len(self.costs) + self.columns["predicted"])
        cells: tuple[Ints, Ints] = self._kept["cells"]
        return cells

    def places(self, targets: Sequence[int]) -> Iterator["Places"]:
        """Where the rows stand among the scores for these classes, a few classes at a time."""
        if "score" in self.columns and f"p_{targets[0]}" not in self.columns:
            for target in targets:
                if ("places", target) not in self._kept:
                    self._kept["places", target] = self._places([self.columns["score"]], [target])
                yield self._kept["places", target]
            return
        together = max(MOST_PLACED // len(self), 1)
        for start in range(0, len(targets), together):
            own = targets[start : start + together]
            yield self._places([self.columns[f"p_{target}"] for target in own], own)

    def _places(self, scores: Sequence[Floats], targets: Sequence[int]) -> "Places":
        positive = self.actual == np.array(targets)[:, None]
        order, ordered = falling(np.stack(scores))
        starts = bins_at_positives(ordered, positive.take(order))
        slots = np.empty(order.size, np.int64)
        slots[order.ravel()] = bin_of_each(starts, order.size)
        slots += positive.ravel() * len(starts)
        return Places(slots.reshape(order.shape), Stretches(np.bincount(starts // len(self))))

    def take(self, which: NDArray[Any]) -> Self:
        """The rows that a mask or an index picks."""
        columns = {name: values[which] for name, values in self.columns.items()}
        return replace(self, w=self.w[which], actual=self.actual[which], columns=columns)

    def weighted(self, w: Floats) -> Self:
        rows = replace(self, w=w)
        object.__setattr__(rows, "_kept", self._kept)
        return rows


class Places(NamedTuple):
    """Rows in bins of their scores for some classes. The bins of each class are a stretch, the highest first."""

    slots: Ints
    """For each class and row: its bin, plus the number of all bins where the row is of the class."""
    stretches: Stretches

    def summed(self, values: Floats) -> tuple[Floats, Floats]:
        """A value of each row, summed by bin: of the positives, and of the negatives."""
        bins, each = self.stretches.ends[-1], np.broadcast_to(values, self.slots.shape).ravel()
        sums = np.bincount(self.slots.ravel(), each, 2 * bins).astype(float, copy=False)
        return sums[bins:], sums[:bins]

    def of_rows(self, positive: Floats, negative: Floats) -> Floats:
        """Each row's values of the bins that it is in, summed over the classes."""
        summed: Floats = np.concatenate([negative, positive]).take(self.slots).sum(axis=0)
        return summed
