"""Metrics of how scores order positives and negatives."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .intervals import Design, of_a_share, unseen_weight
from .metric import NO_EXAMPLES, Estimate, Linear, Metric, Ranked, Tally, covering
from .sampling import Sampling
from .stretches import Stretches
from .tallies import Floats, Mask, Passed, Places, Ranks, Rows, Sums


class Slopes(NamedTuple):
    """The value of each tally, NaN where it has none."""

    values: Floats
    derive: Callable[[], tuple[Floats, Floats]]
    """Gives its derivative by the weight of positives and of negatives at each score."""


def _or_nan(totals: Floats) -> Floats:
    return np.where(totals > 0, totals, np.nan)


def area_under_roc(passed: Passed, tallies: Stretches) -> Slopes:
    """DeLong's placements. A tie counts a half."""
    positive, negative, found, false = passed
    positives, negatives = _or_nan(tallies.total(positive)), tallies.spread(_or_nan(false[tallies.ends - 1]))
    beats = 1 - (false - negative / 2) / negatives
    areas = np.clip(tallies.total(positive * beats) / positives, 0, 1)

    def derive() -> tuple[Floats, Floats]:
        area, whole = tallies.spread(areas), tallies.spread(positives)
        return (beats - area) / whole, ((found - positive / 2) / whole - area) / negatives

    return Slopes(areas, derive)


def average_precision(passed: Passed, tallies: Stretches) -> Slopes:
    positive, _, found, false = passed
    positives, both = _or_nan(tallies.total(positive)), found + false
    both[both == 0] = 1.0
    precision = found / both
    gained = positive * precision
    values = np.clip(tallies.total(gained) / positives, 0, 1)

    def derive() -> tuple[Floats, Floats]:
        gain, loss = (tallies.running(part / both, backwards=True) for part in (positive - gained, gained))
        whole = tallies.spread(positives)
        return (precision + gain - tallies.spread(values)) / whole, loss / -whole

    return Slopes(values, derive)


def binning_error(positive: Floats, negative: Floats, mixed: Mask) -> float:
    """The most by which AUC can be off, where the `mixed` bins hold several scores."""
    pairs = positive.sum() * negative.sum()
    return float(positive[mixed] @ negative[mixed] / (2 * pairs)) if pairs else 0.0


def _effective(w: Floats, w2: Floats) -> Floats:
    """Kish's n; infinite where there is no weight."""
    sizes: Floats = np.divide(w**2, w2, out=np.full(len(w), math.inf), where=w2 > 0)
    return sizes


def _small_sample_factor(n: Floats) -> Floats:
    """n / (n - 1), as in DeLong's sample variances."""
    return 1 / (1 - 1 / np.where(n > 1 + 1e-9, n, math.inf))


def _unseen_share(sums: Sums, target: int) -> float:
    """The larger of the two classes' `unseen_weight`, as a share of the class."""
    return max([0.0, *(unseen_weight(*side) / side.w for side in sums.one_and_rest(target) if side.w)])


class _OfClasses(NamedTuple):
    """Of the classes for which a metric is defined, each against the rest."""

    values: list[float]
    influence: Floats
    """Of each row, summed over the classes."""
    squares: float
    """The sum of the squared influences on each class by itself."""


@dataclass(frozen=True, kw_only=True)
class OfRanks(Metric):
    """One class against the rest, or the plain mean of that over classes."""

    of: Callable[[Passed, Stretches], Slopes]
    undefined: str

    @property
    def always_needs_rows(self) -> bool:
        return not self.per_class

    def support(self, tally: Tally, target: int) -> int:
        return tally.sums.class_support(target if self.per_class else None)

    def reduce(self, ranks: Ranks) -> list[Ranked]:
        """What is kept of each of the tallies."""
        tallies = ranks.stretches
        values, derive = self.of(ranks.passed, tallies)
        is_plain = ranks.plainly_passed is ranks.passed
        unweighted = values if is_plain else self.of(ranks.plainly_passed, tallies).values
        variance, size = np.zeros(len(tallies)), np.full(len(tallies), math.inf)
        sides = (ranks.positive, ranks.negative), (ranks.positive_w2, ranks.negative_w2), derive()
        for w, w2, slope in zip(*sides, strict=True):
            n = _effective(tallies.total(w), tallies.total(w2))
            variance += _small_sample_factor(n) * tallies.total(w2 * slope * slope)
            size = np.minimum(size, n)
        variance[size <= 1 + 1e-9] = math.inf
        return list(map(Ranked, *(column.tolist() for column in (values, unweighted, variance, size))))

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        targets = [target] if self.per_class else range(len(tally.classes))
        tallied = {index: tally.ranked.get((self.of.__name__, index)) for index in targets}
        plain = [part.unweighted for part in tallied.values() if part and not math.isnan(part.unweighted)]
        unweighted = sum(plain) / len(plain) if plain else math.nan
        parts = {index: part for index, part in tallied.items() if part and not math.isnan(part.value)}
        if not parts:
            return Estimate.undefined(self.undefined if tally.sums.total("w") else NO_EXAMPLES, unweighted)
        values, _, variances, sizes = zip(*parts.values(), strict=True)
        value, variance = sum(values) / len(parts), sum(variances) / len(parts) ** 2
        if self.per_class:
            variance += value * (1 - value) * _unseen_share(tally.sums, target) ** 2
        interval = of_a_share(value, variance, sum(sizes), design) if design.freedom > 0 else None
        note = None if self.per_class else covering(tally.classes, parts)
        return Estimate.of(value, interval, unweighted, note)

    def design(self, rows: Rows, target: int, sampling: Sampling) -> Design:
        """The classes of a mean share their examples, so its variance is more than theirs added up."""
        if self.per_class:
            return super().design(rows, target, sampling)
        _, together, apart = self._by_class(rows, None)
        design = sampling.design(together, rows.w)
        shared = float(together @ together) / apart if apart > 1e-24 else 1.0
        return design._replace(effect=design.effect * shared)

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        values, influence, _ = self._by_class(rows, target if self.per_class else None)
        if not values:
            return Linear.undefined(rows)
        return Linear(sum(values) / len(values), influence / len(values))

    def _by_class(self, rows: Rows, target: int | None) -> _OfClasses:
        """For one class, or with None for all."""
        if target is None:
            targets = np.flatnonzero(np.bincount(rows.actual)).tolist()
        else:
            targets = [target] if (rows.actual == target).any() else []
        values, slopes_of_rows, squares = list[float](), np.zeros(len(rows)), 0.0
        for places in rows.places(targets) if targets else ():
            own, slopes, own_squares = self._by_bin(places, rows.w)
            values += own
            squares += own_squares
            slopes_of_rows += places.of_rows(*slopes)
        return _OfClasses(values, rows.w * slopes_of_rows, squares)

    def _by_bin(self, places: Places, w_of_rows: Floats) -> tuple[list[float], list[Floats], float]:
        """As `_OfClasses`, but with the slopes of the positives and of the negatives in each bin."""
        tallies, weights, squared = places.stretches, places.summed(w_of_rows), places.summed(w_of_rows**2)
        values, derive = self.of(Passed.of(*weights, tallies), tallies)
        is_defined, slopes, squares = ~np.isnan(values), [], 0.0
        for w, w2, slope in zip(weights, squared, derive(), strict=True):
            factor = np.sqrt(_small_sample_factor(_effective(tallies.total(w), tallies.total(w2))))
            slopes.append(np.where(tallies.spread(is_defined), slope * tallies.spread(factor), 0.0))
            squares += float(w2 @ slopes[-1] ** 2)
        return values[is_defined].tolist(), slopes, squares
