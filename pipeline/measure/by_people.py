"""The metrics of a measure that has `human` values: the judge's mean as those correct it, and their own mean."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .comparisons import Difference, tested
from .intervals import Design, Interval
from .means import linear_mean
from .measures import OfMeasure
from .metric import NO_EXAMPLES, Estimate, Linear, Tally
from .reviewed import Fit, Moments, Reviews, influence_of, interval_of
from .sampling import Sampling
from .tallies import Floats, Rows, Sums

FEWEST_REVIEWS = 10
"""Under this there is no corrected estimate, no interval and no test."""


@dataclass(frozen=True, kw_only=True)
class ByPeople(OfMeasure):
    uses_judge: bool
    """Whether it is the corrected estimate. Without the judge, it is the mean of the reviews alone."""

    @property
    def alias(self) -> str:
        return f"{'corrected' if self.uses_judge else 'people'}_{self.measure}"

    @property
    def perfect(self) -> float:
        """Where no value is the best possible, the best that people gave. The judge may have another scale."""
        lowest, highest = self._scales[0]
        possible, given = (self.bounds[0], lowest) if self.better == "lower" else (self.bounds[1], highest)
        return possible if math.isfinite(possible) else given

    @property
    def _scales(self) -> tuple[Interval, Interval]:
        """The ends of people's values, and of the judge's."""
        seen = self.source.seen
        judges = (0.0, 1.0) if seen.is_pass_fail else (seen.lowest, seen.highest)
        lowest, highest = seen.humans
        if lowest < highest:
            return seen.humans, judges
        if lowest == highest and lowest in (0, 1):
            return (0.0, 1.0), judges
        return (min(lowest, judges[0]), max(highest, judges[1])), judges

    @property
    def row_terms(self) -> Mapping[str, str]:
        source = self.source
        return {
            source.value: source.value + "{m}",
            source.human: "coalesce(" + source.human + "{m}, 0e0)",
            source.stands_for: source.stands_for + "{m}",
        }

    @property
    def terms(self) -> Mapping[str, str]:
        judge, human, stands_for = self.row_terms.values()
        # Summed under the weight `w`, the second term counts the reviews.
        terms = {
            self.source.value: judge,
            self._term("n"): "case when " + stands_for + " > 0 and w > 0 then 1e0 / w else 0e0 end",
        }
        for (i, first), (j, second) in itertools.combinations_with_replacement(
            enumerate(["1e0", human, judge]), 2
        ):
            terms[self._term(f"once_{i}{j}")] = " * ".join([stands_for, first, second])
            terms[self._term(f"twice_{i}{j}")] = " * ".join([stands_for, stands_for, first, second])
        return terms

    def _term(self, name: str) -> str:
        return f"reviews_{self.measure}_{name}"

    def _moments(self, sums: Sums, weight: str) -> Moments:
        """Under `s`, only the value that is fitted to them means anything."""

        def matrix(kind: str, by: str) -> Floats:
            names = [[self._term(f"{kind}_{min(i, j)}{max(i, j)}_{by}") for j in range(3)] for i in range(3)]
            return np.array([[sums.total(name) for name in row] for row in names])

        judge, total = self.source.value, sums.total(weight)
        once, twice = sums.total(f"{judge}_w2"), sums.total(f"{judge}_xw2")
        by_ww = np.array([[sums.total("w2"), 0, once], [0, 0, 0], [once, 0, twice]])
        mean = sums.total(f"{judge}_{weight}") / total
        return Moments(
            matrix("once", weight), matrix("twice", "w2"), matrix("once", "w2"), by_ww, total, mean
        )

    def reviews_in(self, sums: Sums) -> int:
        return round(sums.total(self._term("n_w")))

    def support(self, tally: Tally, target: int) -> int:
        return self.reviews_in(tally.sums)

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        sums = tally.sums
        if not sums.total("w") > 0:
            return Estimate.undefined(NO_EXAMPLES)
        if not (n := self.reviews_in(sums)) or (self.uses_judge and n < FEWEST_REVIEWS):
            return Estimate.undefined(self._too_few(n))
        unweighted = self._bounded(self._moments(sums, "s").fit(self.uses_judge).value)
        return self.of_moments(self._moments(sums, "w"), n, design, unweighted)

    def of_moments(self, moments: Moments, n: int, design: Design, unweighted: float = math.nan) -> Estimate:
        """From the sums of a slice with `n` reviews."""
        value = self._bounded(moments.fit(self.uses_judge).value)
        if n < FEWEST_REVIEWS or design.freedom <= 0:
            note = f"an interval takes {FEWEST_REVIEWS} human values, from several groups if there are groups"
            return Estimate.of(value, None, unweighted, note)
        low, high = interval_of(self._cautious(moments), moments.size, design)
        return Estimate.of(value, (self._bounded(low), self._bounded(high)), unweighted)

    def _too_few(self, n: int) -> str:
        if not self.uses_judge:
            return "no example has a human value"
        return (
            f"it takes {FEWEST_REVIEWS} human values to estimate it at all, and there are {n}; "
            f"{self.source.of_judge} is the judge's own figure"
        )

    def _bounded(self, value: float) -> float:
        return min(max(value, self.bounds[0]), self.bounds[1])

    def _cautious(self, moments: Moments) -> Fit:
        return moments.cautious(*self._scales, self.uses_judge)

    def reviews_of(self, rows: Rows) -> Reviews:
        return Reviews(rows.w, *(np.where(rows.w > 0, rows.columns[name], 0.0) for name in self.row_terms))

    def largest_step(self, costs: Floats) -> float:
        lowest, highest = self._scales[0]
        return highest - lowest

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        reviews = self.reviews_of(rows)
        if np.count_nonzero(reviews.weights) < FEWEST_REVIEWS:
            return Linear.undefined(rows)
        fit = Moments.of(reviews).fit(self.uses_judge)
        return Linear(self._bounded(fit.value), influence_of(reviews, fit))

    def design(self, rows: Rows, target: int, sampling: Sampling) -> Design:
        return _design(self.linearise(rows).influence, self.reviews_of(rows).weights, sampling)

    def paired(self, a: Rows, b: Rows, sampling: Sampling, of_bias: bool = False) -> Difference | None:
        """Two models on the same examples, whichever of those each had reviewed. None with too few reviews.

        With `of_bias`, it is the difference in how far the judge's mean lies above this metric.
        """
        difference, influence, weights = 0.0, np.zeros(len(a)), np.zeros(len(a))
        caution, freedom = 0.0, math.inf
        for sign, rows in ((1, a), (-1, b)):
            value, own = self.linearise(rows)
            if math.isnan(value):
                return None
            reviews = self.reviews_of(rows)
            moments = Moments.of(reviews)
            caution += max(self._cautious(moments).variance - float(own @ own), 0.0)
            freedom = min(
                freedom, max(moments.size - 2, 1.0), _design(own, reviews.weights, sampling).freedom
            )
            if of_bias:
                judge = linear_mean(reviews.judge, rows.w)
                value, own = judge.value - value, judge.influence - own
            difference += sign * value
            influence += sign * own
            weights += reviews.weights
        variance = float(influence @ influence) * _design(influence, weights, sampling).effect + caution
        return tested(difference, variance, Design(1.0, freedom))


def _design(influence: Floats, weights: Floats, sampling: Sampling) -> Design:
    """The groups that have reviews give the degrees of freedom. Strata of labels say nothing of reviews."""
    return Sampling(sampling.rate, sampling.groups).design(influence, weights)


def by_grade(reviews: Reviews, sampling: Sampling, shape: Floats) -> Difference:
    """How far the mean of some function of the judge's grade is off on the reviews, from its mean on all."""
    w, a = reviews.w, reviews.weights
    influence = (a / a.sum() - w / w.sum()) * (shape - w @ shape / w.sum())
    # Reviews that all have one grade show no spread of their own, so the spread of all examples counts too.
    spread = float(w @ (shape - w @ shape / w.sum()) ** 2 / w.sum())
    at_random = spread * float(((a / a.sum() - w / w.sum()) ** 2).sum())
    design = _design(influence, a, sampling)
    variance = max(at_random, float(influence @ influence) * design.effect)
    difference = float(influence.sum())
    return tested(difference if abs(difference) > 1e-9 else 0.0, variance, Design(1.0, design.freedom))
