"""The mean that people would give, from their values on a few examples and a judge's on all: PPI++.

With people's values y and the judge's f, it is mean(y) - λ (mean(f) on the reviewed - mean(f) on all).
"""

import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .intervals import Design, Interval
from .tallies import Floats

CORNER = 0.5
"""How much of a review each corner of the two scales counts for, in an interval."""


class Reviews(NamedTuple):
    """One model's examples, a row each."""

    w: Floats
    judge: Floats
    human: Floats
    """0 where there is no review."""
    stands_for: Floats
    """One over the chance of a review, up to a common factor; 0 where there is none."""

    @property
    def weights(self) -> Floats:
        """Of each review."""
        return self.w * self.stands_for


class Fit(NamedTuple):
    value: float
    variance: float
    trust: float
    """λ: how far people's value moves with the judge's."""
    offset: float
    """The mean of y - λf over the reviews."""


@dataclass(frozen=True)
class Moments:
    """Sums of the products of 1, y and f, as 3 by 3 matrices. `a` is a review's weight, and `w` an example's."""

    by_a: Floats
    by_aa: Floats
    by_aw: Floats
    by_ww: Floats
    """Over all examples, with y as 0."""
    w: float
    judge: float
    """The judge's mean over all examples."""

    @classmethod
    def of(cls, reviews: Reviews) -> Self:
        w, a, ones = reviews.w, reviews.weights, np.ones(len(reviews.w))
        reviewed = np.stack([ones, reviews.human, reviews.judge])[:, a > 0]
        everyone = np.stack([ones, 0 * ones, reviews.judge])
        by_a, by_aa, by_aw = ((reviewed * weights[a > 0]) @ reviewed.T for weights in (a, a * a, a * w))
        judge = float(w @ reviews.judge / w.sum())
        return cls(by_a, by_aa, by_aw, (everyone * w * w) @ everyone.T, float(w.sum()), judge)

    @property
    def size(self) -> float:
        """Kish's effective number of reviews."""
        return float(self.by_a[0, 0] ** 2 / self.by_aa[0, 0])

    def fit(self, most_trust: float = 1.0) -> Fit:
        """With `most_trust` at 0, the plain mean of people's values."""
        total = float(self.by_a[0, 0])
        means = self.by_a / total
        human, judge = means[0, 1:]
        spread, together = means[2, 2] - judge**2, means[1, 2] - human * judge
        trust = float(np.clip(together / spread, 0, most_trust)) if spread > 1e-12 * means[2, 2] else 0.0
        offset = float(human - trust * judge)
        missed = np.array([-offset, 1, -trust]) / total
        foreseen = np.array([-self.judge, 0, 1]) * trust / self.w
        variance = missed @ self.by_aa @ missed + 2 * missed @ self.by_aw @ foreseen
        variance += foreseen @ self.by_ww @ foreseen
        return Fit(offset + trust * self.judge, max(float(variance), 0.0), trust, offset)

    def padded(self, humans: Interval, judges: Interval) -> Self:
        """With half a review at each corner of the two scales.

        A few reviews may all happen to agree with the judge, and would then show no doubt at all.
        """
        corners = np.array([(1, y, f) for y, f in itertools.product(humans, judges)], float)
        added, usual = CORNER * corners.T @ corners, self.by_aa[0, 0] / self.by_a[0, 0]
        return replace(self, by_a=self.by_a + usual * added, by_aa=self.by_aa + usual**2 * added)

    def cautious(self, humans: Interval, judges: Interval, most_trust: float = 1.0) -> Fit:
        """The fit that intervals and tests go by. Its variance allows for the two numbers that were fitted."""
        padded = self.padded(humans, judges)
        fit = padded.fit(most_trust)
        return fit._replace(variance=fit.variance * padded.size / (padded.size - 2))


def interval_of(fit: Fit, size: float, design: Design) -> Interval:
    half = design.critical(size - 2) * math.sqrt(fit.variance * design.effect)
    return fit.value - half, fit.value + half


def influence_of(reviews: Reviews, fit: Fit) -> Floats:
    """What each example adds to the estimate's error: what the judge missed of it, and what the judge foresaw."""
    w, a, judge = reviews.w, reviews.weights, reviews.judge
    missed = a * (reviews.human - fit.trust * judge - fit.offset) / a.sum()
    return np.asarray(missed + fit.trust * w * (judge - w @ judge / w.sum()) / w.sum())
