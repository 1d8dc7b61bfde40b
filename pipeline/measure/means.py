"""Metrics made of weighted means of what each example contributes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .intervals import Design, Interval, of_a_share, on_log_scale
from .metric import NO_EXAMPLES, Estimate, Linear, Metric, Tally
from .tallies import Floats, Rows, Sums

SQUARED_ERROR = "(predicted{m} - actual) * (predicted{m} - actual)"
CALIBRATION_BINS = 10
SHARE_OF_ERROR = 0.5
"""Of the mean absolute error: the least scale of a metric in which errors cancel."""


def _mean(sums: Sums, term: str, weight: str = "w") -> float:
    total = sums.total(weight)
    return sums.total(f"{term}_{weight}") / total if total > 0 else math.nan


def _kish(sums: Sums) -> float:
    return sums.total("w") ** 2 / sums.total("w2")


def _has_spread(sums: Sums, design: Design) -> bool:
    return _kish(sums) > 1 + 1e-9 and design.freedom > 0


def _half_width(variance: float, sums: Sums, design: Design) -> float:
    n = _kish(sums)
    return design.critical(n - 1) * math.sqrt(max(variance, 0.0) * design.effect * n / (n - 1))


def linear_mean(values: Floats, w: Floats) -> Linear:
    mean = float(w @ values / w.sum())
    return Linear(mean, w * (values - mean) / w.sum())


@dataclass(frozen=True, kw_only=True)
class Mean(Metric):
    """The weighted mean of one term, or its square root."""

    term: str
    """SQL over `actual` and a model's columns. A null on any example leaves the metric undefined."""
    undefined: str = NO_EXAMPLES
    root: bool = False

    @property
    def can_be_null(self) -> bool:
        return self.undefined != NO_EXAMPLES

    @property
    def terms(self) -> Mapping[str, str]:
        return {self.alias: self.term}

    @property
    def loss(self) -> str | None:
        return None if self.root else self.term

    @property
    def has_tails(self) -> bool:
        return math.isinf(self.span)

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        sums, power = tally.sums, 0.5 if self.root else 1
        mean = _mean(sums, self.alias)
        unweighted = math.nan if self._has_null(sums, "s") else _mean(sums, self.alias, "s") ** power
        if math.isnan(mean) or self._has_null(sums, "w"):
            return Estimate.undefined(NO_EXAMPLES if math.isnan(mean) else self.undefined, unweighted)
        mean = min(max(mean, self.bounds[0]), self.bounds[1])
        if not _has_spread(sums, design):
            return Estimate.of(mean**power, None, unweighted)
        low, high = self._interval(mean, sums, design)
        return Estimate.of(mean**power, (low**power, high**power), unweighted)

    def _has_null(self, sums: Sums, weight: str) -> bool:
        return self.can_be_null and sums.total(f"{self.alias}_null_{weight}") > 0

    def _interval(self, mean: float, sums: Sums, design: Design) -> Interval:
        squares = sums.total(f"{self.alias}_xw2") - 2 * mean * sums.total(f"{self.alias}_w2")
        variance = (squares + mean**2 * sums.total("w2")) / sums.total("w") ** 2
        if not variance > 1e-13 * mean**2 / _kish(sums):  # the terms are all alike, but for rounding
            variance = 0.0
        if math.isfinite(self.span):
            n, most = _kish(sums), self.bounds[1]
            low, high = of_a_share(mean / most, variance / most**2 * n / (n - 1), n, design, n - 1)
            return low * most, high * most
        half = _half_width(variance, sums, design)
        return on_log_scale(mean, half) if self.bounds[0] == 0 else (mean - half, mean + half)

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        values = np.where(rows.w > 0, rows.columns[self.alias], 0.0)
        if not rows.w.any() or np.isnan(values).any():
            return Linear.undefined(rows)
        mean, influence = linear_mean(values, rows.w)
        if self.root and mean > 0:
            return Linear(math.sqrt(mean), influence / (2 * math.sqrt(mean)))
        return Linear(mean, influence)


@dataclass(frozen=True, kw_only=True)
class Signed(Mean):
    """A mean of errors that cancel, so that it is near zero for a model that is far from exact."""

    size: str
    """The name of the metric that is their mean absolute value."""

    def least_scale(self, sums: Sums, low: float | None, high: float | None) -> float:
        return SHARE_OF_ERROR * _mean(sums, self.size)


@dataclass(frozen=True, kw_only=True)
class Explained(Metric):
    """R squared. Labels are centred on their slice's mean before they are squared, so large ones lose no digits."""

    centres_labels = True

    @property
    def terms(self) -> Mapping[str, str]:
        spread = "(actual - centre) * (actual - centre)"
        both = f"{SQUARED_ERROR} + {spread}"  # its square gives the covariance of the two
        return {"mse": SQUARED_ERROR, "offset": "actual - centre", "spread": spread, "both": both}

    @property
    def row_terms(self) -> Mapping[str, str]:
        return {}

    @property
    def has_tails(self) -> bool:
        return True

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        sums = tally.sums
        left, unweighted = (self._unexplained(sums, weight) for weight in ("w", "s"))
        if math.isnan(left):
            reason = "every label is the same" if sums.total("w") > 0 else NO_EXAMPLES
            return Estimate.undefined(reason, 1 - unweighted)
        if not _has_spread(sums, design):
            return Estimate.of(1 - left, None, 1 - unweighted)
        errors, spreads = sums.total("mse_xw2"), sums.total("spread_xw2")
        mixed = (sums.total("both_xw2") - errors - spreads) / 2
        variance = (errors - 2 * left * mixed + left**2 * spreads) / sums.total("spread_w") ** 2
        low, high = on_log_scale(left, _half_width(variance, sums, design))
        return Estimate.of(1 - left, (1 - high, 1 - low), 1 - unweighted)

    @staticmethod
    def _unexplained(sums: Sums, weight: str) -> float:
        squares = _mean(sums, "spread", weight)
        variance = squares - _mean(sums, "offset", weight) ** 2
        return _mean(sums, "mse", weight) / variance if variance > 1e-12 * squares else math.nan

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        counted = rows.actual[rows.w > 0]
        if not len(counted) or counted.min() == counted.max():
            return Linear.undefined(rows)
        errors = (rows.columns["predicted"] - rows.actual) ** 2
        spreads = (rows.actual - np.average(rows.actual, weights=rows.w)) ** 2
        left = float(rows.w @ errors / (rows.w @ spreads))
        return Linear(1 - left, -rows.w * (errors - left * spreads) / (rows.w @ spreads))


@dataclass(frozen=True, kw_only=True)
class Calibration(Metric):
    """Expected calibration error, over bins of equal width."""

    @property
    def terms(self) -> Mapping[str, str]:
        return {"gap": "hit{m} - score{m}", "confidence": "score{m}"}

    @property
    def row_terms(self) -> Mapping[str, str]:
        return {"gap": self.terms["gap"]}

    def least_scale(self, sums: Sums, low: float | None, high: float | None) -> float:
        """The gaps of one label and prediction all have one sign, so none cancel in their sum."""
        return SHARE_OF_ERROR * float(np.abs(sums.columns["gap_w"]).sum()) / sums.total("w")

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        sums = tally.sums
        gaps, squares, plain = (
            np.bincount(sums.columns["bin"], sums.columns[name]) for name in ("gap_w", "gap_xw2", "gap_s")
        )
        unweighted = float(np.abs(plain).sum()) / sums.total("s") if sums.total("s") > 0 else math.nan
        if not (weight := sums.total("w")):
            return Estimate.undefined(NO_EXAMPLES, unweighted)
        value = min(float(np.abs(gaps).sum()) / weight, 1.0)
        if not _has_spread(sums, design):
            return Estimate.of(value, None, unweighted)
        half = _half_width(float(squares.sum()) / weight**2, sums, design)
        # Noise alone gives each bin a gap, so the lower end gives back what a calibrated bin would show.
        noise = np.sqrt(squares * design.effect)
        excess = math.sqrt(2 / math.pi) * float(noise[np.abs(gaps) < 2 * noise].sum()) / weight
        return Estimate.of(value, (max(value - half - excess, 0.0), min(value + half, 1.0)), unweighted)

    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        if not rows.w.any():
            return Linear.undefined(rows)
        gaps = rows.columns["gap"]
        bins = np.minimum(rows.columns["score"] * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        return linear_mean(np.sign(np.bincount(bins, rows.w * gaps))[bins] * gaps, rows.w)
