"""Weighted percentiles of a measure, with intervals that assume nothing of its distribution."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from .intervals import Design, Interval, Z
from .measures import OfMeasure
from .metric import NO_EXAMPLES, Estimate, Linear, Tally
from .tallies import Floats, Rows, Spread

TAIL = 0.025


def quantile(values: Floats, w: Floats, share: float) -> float:
    """The lowest of some rising values at which their weight reaches this share. NaN where there is no weight."""
    values, reached = values[w > 0], w[w > 0].cumsum()
    if not len(values):
        return math.nan
    place = np.searchsorted(reached, (share - 1e-10) * reached[-1])  # whatever order the sums were taken in
    return float(values[min(place, len(values) - 1)])


def _places(n: int, share: float) -> tuple[int, int] | None:
    """Among n values in order, the two that hold the quantile between them 95 times in 100; None if none do."""
    if max(share, 1 - share) ** n > TAIL:
        return None
    lower, upper = (math.floor(special.bdtrik(TAIL, n, side) + 1e-9) + 1 for side in (share, 1 - share))
    return lower, n + 1 - upper


@dataclass(frozen=True, kw_only=True)
class Percentile(OfMeasure):
    share: float

    @property
    def alias(self) -> str:
        return self.source.value

    @property
    def row_terms(self) -> Mapping[str, str]:
        return {self.alias: self.alias + "{m}"}

    @property
    def fewest_tested(self) -> int:
        return math.ceil(math.log(TAIL) / math.log(max(self.share, 1 - self.share)))

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        if (spread := tally.spreads.get(self.measure)) is None:
            return Estimate.undefined(NO_EXAMPLES)
        value, unweighted = (quantile(spread.value, w, self.share) for w in (spread.w, spread.s))
        if math.isnan(value):
            return Estimate.undefined(NO_EXAMPLES, unweighted)
        interval = self._interval(spread, value, design) if design.freedom > 0 else None
        note = f"an interval takes {self.fewest_tested:,} independent examples of equal weight"
        return Estimate.of(value, interval, unweighted, None if interval else note)

    def _interval(self, spread: Spread, value: float, design: Design) -> Interval | None:
        """Between two order statistics, at the effective number of examples: Woodruff's method."""
        share, total, squares = self.share, float(spread.w.sum()), float(spread.w2.sum())
        variance = float(spread.w2 @ (self._below(spread.value, spread.w, value) - share) ** 2) / total**2
        n = total**2 / squares
        if variance > 1.001 * share * (1 - share) / n:  # the heavy examples lie on the thin side
            n = share * (1 - share) / variance
        size = math.floor(n / max(design.effect, 1.0) * (Z / design.critical()) ** 2 + 1e-6)
        if not (places := _places(size, share)):
            return None
        lower, upper = ((place - 0.5) / size for place in places)
        return quantile(spread.value, spread.w, lower), quantile(spread.value, spread.w, upper)

    def _below(self, values: Floats, w: Floats, value: float) -> Floats:
        """1 under the percentile and 0 over it. Those that tie with it share what is left to make up its share."""
        under, ties = values < value, values == value
        return np.asarray(under + ties * (self.share * w.sum() - w[under].sum()) / w[ties].sum())

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        """The influence on the share below the value, times the slope of the quantiles: the steeper side's."""
        values, w = rows.columns[self.alias], rows.w
        if not w.any() or np.isnan(values[w > 0]).any():
            return Linear.undefined(rows)
        order, share = np.argsort(values), self.share
        rising, weights = values[order], w[order]
        step = Z * math.sqrt(share * (1 - share) * float(w @ w)) / float(w.sum())
        low, value, high = (quantile(rising, weights, share + side * step) for side in (-1, 0, 1))
        slope = max(value - low, high - value) / step
        return Linear(value, slope * w * (share - self._below(values, w, value)) / w.sum())
