"""Differences between two models, with intervals and tests."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .intervals import INDEPENDENT, Design, Z
from .metric import Estimate
from .sampling import Sampling
from .tallies import Floats

FEW = 30


class Difference(NamedTuple):
    difference: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None

    def within(self, span: float) -> "Difference":
        """With its interval cut to what two values of a metric can differ by."""
        return self.between(-span, span)

    def between(self, least: float, most: float) -> "Difference":
        if self.low is None or self.high is None:
            return self
        return self._replace(low=min(max(self.low, least), most), high=max(min(self.high, most), least))


class PairSums(NamedTuple):
    """Sums over the examples that two models both scored, where d is the first one's loss minus the second's."""

    w: float
    w2: float
    w_max: float
    d_w: float
    d_w2: float
    d_xw2: float


def tested(difference: float, variance: float, design: Design = INDEPENDENT) -> Difference:
    if design.freedom <= 0:
        return Difference(difference)
    error = math.sqrt(max(variance, 0.0) * design.effect)
    half = design.critical() * error
    p_value = design.p_value(difference / error) if error else float(difference == 0)
    return Difference(difference, difference - half, difference + half, p_value)


def paired_means(sums: PairSums, step: float, design: Design = INDEPENDENT) -> Difference:
    """For a metric that is a mean of losses.

    Where losses jump by `step`, the variance gains one disagreement of the largest weight. Without it, a heavy
    tag on which the models happen not to differ makes the test far too sure near the break-even.
    """
    difference = sums.d_w / sums.w
    squares = (sums.d_xw2 - 2 * difference * sums.d_w2 + difference**2 * sums.w2) * design.effect
    n = sums.w**2 / sums.w2
    if step and n < FEW:  # a handful that all point one way show no spread about their own mean
        about_zero = sums.d_xw2 * design.effect
        # The effect of strata is a share of the squares about the mean, which heavy agreements can make the larger.
        squares = max(squares, about_zero) if design.most_gain > 1 else about_zero
    if step:
        variance = (squares + (step * sums.w_max) ** 2) / sums.w**2
        return tested(difference, variance, Design(1.0, design.freedom))
    if n < 1 + 1e-9:
        return Difference(difference)
    return tested(difference, squares / sums.w**2 * n / (n - 1), Design(1.0, min(n - 1, design.freedom)))


def paired_influences(
    difference: float,
    influence: Floats,
    w: Floats,
    sampling: Sampling,
    jumps: bool,
    heaviest: float = math.inf,
) -> Difference:
    """For any metric, from the difference of the two models' influences. For AUC this is DeLong's test."""
    design = sampling.design(influence, w)
    variance = sampling.variance(influence) * design.effect
    if jumps:  # one more disagreement of the largest weight, as in `paired_means`
        slopes = np.divide(influence, w, out=np.zeros(len(w)), where=w > 0)
        per_weight = max(slopes.max(), -slopes.min(), 1 / w.sum())
        variance += sampling.rate * float(min(w.max(), heaviest) * per_weight) ** 2
    return tested(difference, variance, Design(1.0, design.freedom))


def unpaired(a: Estimate, b: Estimate) -> Difference | None:
    """For independent values, from their intervals, by Newcombe's method."""
    if a.value is None or b.value is None:
        return None
    difference = a.value - b.value
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return Difference(difference)
    down, up = math.hypot(a.value - a.low, b.high - b.value), math.hypot(a.high - a.value, b.value - b.low)
    p_value = tested(difference, ((down if difference > 0 else up) / Z) ** 2).p_value
    return Difference(difference, difference - down, difference + up, p_value)


def across_folds(differences: Floats) -> Difference:
    """Nadeau and Bengio's corrected t-test: folds share training data, so they are not independent."""
    folds = len(differences)
    variance = (1 / folds + 1 / (folds - 1)) * float(differences.var(ddof=1))
    return tested(float(differences.mean()), variance, Design(1.0, folds - 1))


def holm(p_values: Sequence[float | None], untested: int = 0) -> list[float | None]:
    """Holm's correction. A missing p-value stays missing, and is no part of the family; the `untested` are."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for position, (p, index) in enumerate(ranked):
        highest = max(highest, min(1.0, p * (len(ranked) + untested - position)))
        adjusted[index] = highest
    return adjusted
