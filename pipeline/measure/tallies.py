"""What metrics are computed from: sums, tallies of scores, and rows of a bounded sample."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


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


@dataclass(frozen=True)
class Sums:
    """One model's labelled examples in one slice, summed by label, prediction and calibration bin.

    The columns are `n`, `w` (the weight), `w2`, `w_max` and `s` (the sample weight); and for each term `x` of
    a metric, the sums `x_w`, `x_w2`, `x_xw2`, `x_s`, and the weights `x_null_w` and `x_null_s` of its nulls.
    """

    columns: Mapping[str, NDArray[Any]]
    costs: Floats

    def total(self, column: str) -> float:
        return float(self.columns[column].sum())

    def emptied(self) -> Self:
        """The sums of no examples."""
        return replace(self, columns={name: values[:0] for name, values in self.columns.items()})

    @property
    def w_max(self) -> float:
        return float(self.columns["w_max"].max(initial=0))

    def class_support(self, target: int | None) -> int:
        """The examples behind a metric in which classes count alike, whatever their size.

        For one class against the rest, that is the smaller side. For all classes, it is the number of examples, in
        classes of equal size, that would make their mean as sure.
        """
        counts = self._class_counts
        if target is not None:
            return int(min(counts[target], counts.sum() - counts[target]))
        return round(float(np.count_nonzero(counts) ** 2 / (1 / counts[counts > 0]).sum()))

    @functools.cached_property
    def _class_counts(self) -> Floats:
        return np.bincount(self.columns["actual"], self.columns["n"], len(self.costs)).astype(float)

    @functools.cached_property
    def cells(self) -> Cells:
        size = len(self.costs)
        keys, cell = np.unique(self.columns["actual"] * size + self.columns["predicted"], return_inverse=True)
        n, w, w2, s = (np.bincount(cell, self.columns[name], len(keys)) for name in ("n", "w", "w2", "s"))
        return Cells(keys // size, keys % size, n, w, w2, s, self.costs, self.w_max)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Ranks:
    """The weight of positives and negatives at each score or bin of scores, highest first."""

    score: Floats
    positive: Floats
    negative: Floats
    positive_w2: Floats
    negative_w2: Floats
    positive_s: Floats
    negative_s: Floats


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

    def __len__(self) -> int:
        return len(self.w)

    def places(self, target: int) -> Ints:
        """Each row's place among the distinct scores for a class, the highest first."""
        return _places(self.columns[f"p_{target}"]) if f"p_{target}" in self.columns else self._score_places

    @functools.cached_property
    def _score_places(self) -> Ints:
        return _places(self.columns["score"])

    def take(self, which: NDArray[Any]) -> Self:
        """The rows that a mask or an index picks."""
        columns = {name: values[which] for name, values in self.columns.items()}
        return replace(self, w=self.w[which], actual=self.actual[which], columns=columns)

    def weighted(self, w: Floats) -> Self:
        return replace(self, w=w)


def _places(scores: Floats) -> Ints:
    return np.unique(-scores, return_inverse=True)[1]
