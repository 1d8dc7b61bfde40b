"""Metrics of how scores order positives and negatives."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .intervals import Design, of_a_share, unseen_weight
from .metric import NO_EXAMPLES, Estimate, Linear, Metric, Ranked, Tally, covering
from .sampling import Sampling
from .tallies import Floats, Mask, Ranks, Rows, Sums


class Slopes(NamedTuple):
    """A value, and its derivative by the weight of positives and of negatives at each score."""

    value: float
    positive: Floats
    negative: Floats


def area_under_roc(positive: Floats, negative: Floats) -> Slopes | None:
    """DeLong's placements. A tie counts a half."""
    positives, negatives = positive.sum(), negative.sum()
    if not positives or not negatives:
        return None
    beats = (negatives - negative.cumsum() + negative / 2) / negatives
    beaten_by = (positive.cumsum() - positive / 2) / positives
    area = float(np.clip(positive @ beats / positives, 0, 1))
    return Slopes(area, (beats - area) / positives, (beaten_by - area) / negatives)


def average_precision(positive: Floats, negative: Floats) -> Slopes | None:
    positives = positive.sum()
    if not positives:
        return None
    found, false = positive.cumsum(), negative.cumsum()
    passed = np.where(found + false > 0, found + false, 1.0)
    precision = found / passed
    value = float(np.clip(positive @ precision / positives, 0, 1))
    gain, loss = ((positive * part / passed**2)[::-1].cumsum()[::-1] for part in (false, found))
    return Slopes(value, (precision + gain - value) / positives, -loss / positives)


def binning_error(positive: Floats, negative: Floats, mixed: Mask) -> float:
    """The most by which AUC can be off, where the `mixed` bins hold several scores."""
    pairs = positive.sum() * negative.sum()
    return float(positive[mixed] @ negative[mixed] / (2 * pairs)) if pairs else 0.0


def _effective(w: float, w2: float) -> float:
    return w**2 / w2 if w2 else math.inf


def _small_sample_factor(w: float, w2: float) -> float:
    """n / (n - 1), as in DeLong's sample variances, with Kish's n."""
    n = _effective(w, w2)
    return 1 / (1 - 1 / n) if n > 1 + 1e-9 else 1.0


def _unseen_share(sums: Sums, target: int) -> float:
    """The larger of the two classes' `unseen_weight`, as a share of the class."""
    shares = [0.0]
    for side in (sums.columns["actual"] == target, sums.columns["actual"] != target):
        n, w, w2 = (float(sums.columns[name][side].sum()) for name in ("n", "w", "w2"))
        if w:
            shares.append(unseen_weight(n, w, w2, float(sums.columns["w_max"][side].max())) / w)
    return max(shares)


@dataclass(frozen=True, kw_only=True)
class OfRanks(Metric):
    """One class against the rest, or the plain mean of that over classes."""

    of: Callable[[Floats, Floats], Slopes | None]
    undefined: str

    @property
    def always_needs_rows(self) -> bool:
        return not self.per_class

    def support(self, tally: Tally, target: int) -> int:
        return tally.sums.class_support(target if self.per_class else None)

    def reduce(self, ranks: Ranks) -> Ranked:
        plain, slopes = self.of(ranks.positive_s, ranks.negative_s), self.of(ranks.positive, ranks.negative)
        unweighted = plain.value if plain else math.nan
        if slopes is None:
            return Ranked(math.nan, unweighted)
        sides = (
            (float(ranks.positive.sum()), ranks.positive_w2, slopes.positive),
            (float(ranks.negative.sum()), ranks.negative_w2, slopes.negative),
        )
        variance = sum(_small_sample_factor(w, w2.sum()) * float(w2 @ slope**2) for w, w2, slope in sides)
        size = min(_effective(w, float(w2.sum())) for w, w2, _ in sides)
        return Ranked(slopes.value, unweighted, float(variance) if size > 1 + 1e-9 else math.inf, size)

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        targets = [target] if self.per_class else range(len(tally.classes))
        tallied = {index: tally.ranked.get((self.of.__name__, index)) for index in targets}
        plain = [part.unweighted for part in tallied.values() if part and not math.isnan(part.unweighted)]
        unweighted = float(np.mean(plain)) if plain else math.nan
        parts = {index: part for index, part in tallied.items() if part and not math.isnan(part.value)}
        if not parts:
            return Estimate.undefined(self.undefined if tally.sums.total("w") else NO_EXAMPLES, unweighted)
        values, _, variances, sizes = zip(*parts.values(), strict=True)
        value, variance = float(np.mean(values)), sum(variances) / len(parts) ** 2
        if self.per_class:
            variance += value * (1 - value) * _unseen_share(tally.sums, target) ** 2
        interval = of_a_share(value, variance, sum(sizes), design) if design.freedom > 0 else None
        note = None if self.per_class else covering(tally.classes, parts)
        return Estimate.of(value, interval, unweighted, note)

    def design(self, rows: Rows, target: int, sampling: Sampling) -> Design:
        """The classes of a mean share their examples, so its variance is more than theirs added up."""
        if self.per_class:
            return super().design(rows, target, sampling)
        influences = [part.influence for part in self._by_class(rows, range(len(rows.costs)))]
        together = np.sum(influences, axis=0) if influences else np.zeros(len(rows))
        apart = sum(float(influence @ influence) for influence in influences)
        design = sampling.design(together, rows.w)
        shared = float(together @ together) / apart if apart > 1e-24 else 1.0
        return design._replace(effect=design.effect * shared)

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        parts = self._by_class(rows, [target] if self.per_class else range(len(rows.costs)))
        if not parts:
            return Linear.undefined(rows)
        return Linear(float(np.mean([p.value for p in parts])), np.mean([p.influence for p in parts], axis=0))

    def _by_class(self, rows: Rows, targets: Iterable[int]) -> list[Linear]:
        """For each of the classes for which the metric is defined."""
        parts = []
        for target in targets:
            positive = rows.actual == target
            if not positive.any():
                continue
            place, sides = rows.places(target), [rows.w * positive, rows.w * ~positive]
            if slopes := self.of(*(np.bincount(place, w).astype(float, copy=False) for w in sides)):
                influence = sum(
                    w * slope[place] * math.sqrt(_small_sample_factor(w.sum(), float(w @ w)))
                    for w, slope in zip(sides, slopes[1:], strict=True)
                )
                parts.append(Linear(slopes.value, np.asarray(influence)))
        return parts
