"""The difference between two models as one tag's weight varies, and the weights at which it changes sign.

An example takes the largest weight among its listed tags, so a tagged example's weight stays flat until the
tag's passes its `floor`: the largest weight of its other tags. That is how a difference can cross zero twice.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .comparisons import Difference, PairSums, paired_means, tested
from .intervals import INDEPENDENT, Design
from .late import IMPORTING
from .metric import Metric
from .tallies import Floats, Mask, Rows

LADDER = (0.0, *(10 ** (step / 3) for step in range(-9, 19)))
"""The weights that are tried where nothing is known in closed form: up to a million, three to a decade."""
POINTS = 28
NOISE = 1e-11
"""A difference that is this small a part of the values is rounding."""


class Crossing(NamedTuple):
    weight: float
    low: float | None
    high: float | None
    """None where no weight is large enough to set the models apart."""
    first_leads_above: bool


class Factors(NamedTuple):
    """What decides the tags' part of each row's weight."""

    tagged: Mask
    floor: Floats
    """The largest weight of its other listed tags; NaN where it has none."""

    def at(self, weight: float) -> Floats:
        return np.where(self.tagged, np.fmax(self.floor, weight), np.nan_to_num(self.floor, nan=1.0))

    @property
    def knots(self) -> list[float]:
        return sorted({floor for floor in np.unique(self.floor[self.tagged]).tolist() if floor > 0})


class Gap(ABC):
    """The first model's metric minus the second's, by the tag's weight."""

    is_exact = True

    def __init__(self, metric: Metric, factors: Factors) -> None:
        self.metric, self.factors = metric, factors
        self.design: Callable[[float], Design] = lambda weight: INDEPENDENT

    @abstractmethod
    def values(self, weight: float) -> tuple[float, float]:
        """Each model's metric; NaN where it is undefined."""

    @abstractmethod
    def difference(self, weight: float) -> Difference | None: ...

    @abstractmethod
    def roots(self) -> Iterator[tuple[float, bool]]:
        """Where the lead changes, and whether the first model has it just above."""

    def lead(self, weight: float) -> float:
        """Above 0 where the first model is the better."""
        first, second = map(self.metric.badness, self.values(weight))
        return 0.0 if abs(second - first) <= NOISE * max(first, second) else second - first

    def is_flat(self) -> bool:
        """Whether the weight moves neither model's metric."""
        probes = np.array([self.values(weight) for weight in (0.5, 3.0, 1e3 * max([1, *self.factors.knots]))])
        return bool(np.ptp(probes, axis=0).max() <= NOISE * np.abs(probes).max())

    def crossings(self) -> list[Crossing]:
        """Where the lead changes, each with the run of weights around it at which the paired test finds no lead."""
        found = []
        for root, first_leads in self.roots():
            weight, low, high = float(f"{root:.12g}"), None, None
            if self._clearance(weight) < 0:
                low = self._edge(weight, [rung for rung in reversed(LADDER) if rung < weight]) or 0.0
                high = self._edge(weight, [rung for rung in (*LADDER, weight * 1e3) if rung > weight])
            found.append(Crossing(weight, low, high, first_leads))
        return found

    def _clearance(self, weight: float) -> float:
        """How far the lead exceeds the margin of error; NaN where there is none."""
        difference = self.difference(weight)
        if difference is None or difference.low is None or difference.high is None:
            return math.nan
        return abs(self.lead(weight)) - (difference.high - difference.low) / 2

    def _edge(self, start: float, outwards: Sequence[float]) -> float | None:
        for near, far in itertools.pairwise([start, *outwards]):
            if self._clearance(far) > 0:
                return _root(self._clearance, near, far)
        return None

    def _changes(self, weights: Sequence[float]) -> Iterator[tuple[float, float, bool]]:
        """Neighbouring weights between which a lead is lost for good. Ties may follow before the other leads."""
        leads = [self.lead(weight) for weight in weights]
        decided = [index for index, lead in enumerate(leads) if abs(lead) > 0]
        for before, after in itertools.pairwise(decided):
            if (leads[before] > 0) != (leads[after] > 0) and not math.isnan(leads[before + 1]):
                yield weights[before], weights[before + 1], leads[after] > 0


class GapOfMeans(Gap):
    """For a mean of losses. The sums are under the weight without tags, a row for each value of the factors."""

    def __init__(self, metric: Metric, factors: Factors, sums: Floats, second: Floats, step: float) -> None:
        """The columns of `sums` are those of `PairSums`; `second` is the second model's weighted loss."""
        super().__init__(metric, factors)
        self.step = step
        self.rows = list(
            zip(factors.tagged.tolist(), factors.at(0.0).tolist(), sums.tolist(), second, strict=True)
        )

    def _sums(self, weight: float) -> tuple[PairSums, float]:
        # Plain Python, which for a handful of rows is ten times as fast as NumPy.
        w = w2 = w_max = d_w = d_w2 = d_xw2 = loss = 0.0
        for tagged, least, sums, second in self.rows:
            factor = max(least, weight) if tagged else least
            w, d_w, loss = w + factor * sums[0], d_w + factor * sums[3], loss + factor * second
            square, w_max = factor * factor, max(w_max, factor * sums[2])
            w2, d_w2, d_xw2 = w2 + square * sums[1], d_w2 + square * sums[4], d_xw2 + square * sums[5]
        return PairSums(w, w2, w_max, d_w, d_w2, d_xw2), float(loss)

    def values(self, weight: float) -> tuple[float, float]:
        sums, second = self._sums(weight)
        return ((second + sums.d_w) / sums.w, second / sums.w) if sums.w else (math.nan, math.nan)

    def difference(self, weight: float) -> Difference | None:
        sums, _ = self._sums(weight)
        return paired_means(sums, self.step, self.design(weight)) if sums.w else None

    def roots(self) -> Iterator[tuple[float, bool]]:
        """The summed difference is straight between floors, so each root is solved for."""
        knots = [0.0, *self.factors.knots]
        last = max(knots[-1], 1.0)
        for low, high, first_leads in self._changes(sorted({*knots, last, last * 1e9})):
            high = min(high, 2 * last)
            start, end = (self._sums(weight)[0].d_w for weight in (low, high))
            yield low + (high - low) * start / (start - end), first_leads


class GapOfRows(Gap):
    """For any metric. A row stands for examples that are alike: its `w` is their weight without tags."""

    def __init__(
        self,
        metric: Metric,
        factors: Factors,
        rows: Sequence[Rows],
        w2: Floats,
        w_max: Floats,
        is_exact: bool,
    ) -> None:
        super().__init__(metric, factors)
        self.rows, self.w2, self.w_max, self.is_exact = rows, w2, w_max, is_exact
        self.known: dict[float, tuple[tuple[float, float], float, float]] = {}

    def slopes(self, weight: float) -> tuple[tuple[float, float], Floats]:
        """The values, and the derivative of their difference by each row's whole weight."""
        w = self.rows[0].w * self.factors.at(weight)
        both = [self.metric.linearise(rows.weighted(w)) for rows in self.rows]
        a, b = both[0], both[-1]
        return (a.value, b.value), (a.influence - b.influence) / np.where(w > 0, w, 1.0)

    def _at(self, weight: float) -> tuple[tuple[float, float], float, float]:
        """The values, the variance of their difference, and that of one more disagreement of the largest weight."""
        if weight not in self.known:
            (values, slope), factor = self.slopes(weight), self.factors.at(weight)
            whole = float(self.rows[0].w @ factor) or 1.0
            jump = float((self.w_max * factor).max() * np.abs(slope).max(initial=1 / whole))
            if not self.metric.largest_step(self.rows[0].costs):
                jump = 0.0
            self.known[weight] = values, float(self.w2 @ (factor * slope) ** 2), jump**2
        return self.known[weight]

    def values(self, weight: float) -> tuple[float, float]:
        return self._at(weight)[0]

    def difference(self, weight: float) -> Difference | None:
        (first, second), variance, jump = self._at(weight)
        if math.isnan(first - second):
            return None
        design = self.design(weight)
        return tested(first - second, variance * design.effect + jump, Design(1.0, design.freedom))

    def roots(self) -> Iterator[tuple[float, bool]]:
        for low, high, first_leads in self._changes(sorted({*LADDER, *self.factors.knots})):
            yield _root(self._unrounded_lead, low, high) if self.lead(high) else high, first_leads

    def _unrounded_lead(self, weight: float) -> float:
        first, second = map(self.metric.badness, self.values(weight))
        return second - first


def chart_weights(current: float, crossings: Sequence[Crossing]) -> list[float]:
    """Evenly spread on a log scale, from well below to well above the weights that matter."""
    marked = [current, *(crossing.weight for crossing in crossings)]
    inner = [1.0, *(weight for weight in marked if weight > 0)]
    low, high = min(inner) / 4, max(inner) * (10 if crossings else 100)
    spread = [low * (high / low) ** (step / (POINTS - 1)) for step in range(POINTS)]
    return sorted({*marked, *(float(f"{weight:.3g}") for weight in spread)})


def _root(function: Callable[[float], float], start: float, end: float) -> float:
    with IMPORTING:
        from scipy.optimize import brentq

    return float(brentq(function, min(start, end), max(start, end), xtol=1e-13, rtol=1e-12, disp=False))
