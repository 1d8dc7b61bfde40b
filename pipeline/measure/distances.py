"""How far apart two distributions are, from tallies of their values."""

import functools
import itertools
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from .late import IMPORTING
from .tallies import Floats

MOST_LEVELS = 20
FEWEST_EXPECTED = 5
DECILES = np.arange(1, 10) / 10
MOST_FOR_EXACT_P = 10_000
"""Up to this many examples a side, SciPy's default p-value of KS is the exact one."""
FAR_IN_THE_TAIL = 18
"""Past this n x distance², p is under 1e-15."""
LARGEST = 1e300
"""An infinite value counts as this."""
REST = "(other)"
INEXACT = "ks_2samp: Exact calculation unsuccessful"
"""SciPy's warning that it approximates a p-value, which serves as well."""


Shares = tuple[float, float]
"""Of the reference and of the other side, in one bin. Bins are few, so plain Python is quicker than NumPy."""


class Size(NamedTuple):
    """Some examples: their number, and the sums of their weights and squared weights."""

    n: int = 0
    w: float = 0.0
    w2: float = 0.0

    @property
    def effective(self) -> float:
        return self.w**2 / self.w2 if self.w2 else 0.0

    def plus(self, other: "Size") -> "Size":
        return Size(self.n + other.n, self.w + other.w, self.w2 + other.w2)


class Numbers(NamedTuple):
    """The weight of each value, or of each bin of values from `lowest` to `highest`, in rising order."""

    lowest: Floats
    highest: Floats
    w: Floats
    size: Size
    nulls: Size = Size()

    @classmethod
    def of(cls, values: Floats, w: Floats, effective: float) -> "Numbers":
        levels, level = np.unique(values, return_inverse=True)
        size = Size(len(w), float(w.sum()), float(w.sum()) ** 2 / effective)
        return cls(levels, levels, np.bincount(level, w).astype(float), size)


class Levels(NamedTuple):
    """The weight of each category. `size` also counts those that are too rare to be listed."""

    w: Mapping[str, float]
    size: Size
    nulls: Size = Size()


class Bin(NamedTuple):
    """A category, or a range of numbers."""

    category: str | None
    reference_share: float
    share: float
    lower: float | None = None
    upper: float | None = None

    @property
    def label(self) -> str:
        if self.category is not None:
            return self.category
        return f"{self.lower:.6g}" if self.lower == self.upper else f"{self.lower:.6g} to {self.upper:.6g}"


class Shift(NamedTuple):
    distance: float
    psi: float
    js_distance: float
    p_value: float
    bins: list[Bin]


def between_numbers(a: Numbers, b: Numbers, min_n: int = 0) -> Shift:
    """Kolmogorov and Smirnov's test. Of binned values it takes the points where both curves are known exactly.

    The p-value is NaN where a side has under `min_n` examples.
    """
    both = np.concatenate([a.highest, b.highest])
    order = both.argsort(kind="stable")  # which merges two rising runs in one pass
    both = both[order]
    last = np.concatenate([both[1:] != both[:-1], [True]]).nonzero()[0]
    points, of_a = both[last], (order < len(a.highest)).cumsum()[last]
    of_b = last + 1 - of_a  # how many of each side's bins end at or before each point
    next_a, next_b = np.concatenate([a.lowest, [np.inf]]), np.concatenate([b.lowest, [np.inf]])
    lowest_above = np.minimum(next_a[of_a], next_b[of_b])
    known = points < lowest_above
    first = np.concatenate([[0.0], a.w.cumsum() / a.w.sum()])[of_a[known]]
    second = np.concatenate([[0.0], b.w.cumsum() / b.w.sum()])[of_b[known]]
    distance = min(float(np.abs(first - second).max()), 1.0)
    bins = _ranges(min(next_a[0], next_b[0]), points[known], lowest_above[known], first, second)
    p_value = _ks_p_value(distance, a, b) if min(a.size.n, b.size.n) >= min_n else math.nan
    return _shift(distance, p_value, bins, a.size, b.size)


def between_levels(a: Levels, b: Levels) -> Shift:
    """The chi-square test and the total variation, over the largest levels and one pool of the rest."""
    sizes = a.size.effective, b.size.effective
    names = sorted(a.w.keys() | b.w.keys())
    shares = {name: (a.w.get(name, 0.0) / a.size.w, b.w.get(name, 0.0) / b.size.w) for name in names}
    # A level that has left the larger side is expected nowhere, and is kept for having been seen.
    kept = [name for name in names if max(_in_smaller_side(shares[name], sizes)) >= FEWEST_EXPECTED]
    kept = sorted(kept, key=lambda name: -round(max(shares[name]), 12))[:MOST_LEVELS]
    bins = [Bin(name, *shares[name]) for name in kept]
    ours, theirs = (max(round(1 - sum(shares[name][side] for name in kept), 12), 0.0) for side in (0, 1))
    if ours or theirs:
        others = shares.keys() - kept
        bins.append(Bin(others.pop() if len(others) == 1 else REST, ours, theirs))
    table = [(bin.reference_share, bin.share) for bin in bins]
    distance = min(sum(abs(p - q) for p, q in table) / 2, 1.0)
    return _shift(distance, _chi2_p_value(table, sizes), bins, a.size, b.size)


def between_nulls(a: Numbers | Levels, b: Numbers | Levels) -> Shift:
    sides = (
        Levels({"null": side.nulls.w, "given": side.size.w}, side.size.plus(side.nulls)) for side in (a, b)
    )
    return between_levels(*sides)


def _pooled(shares: Shares, sizes: tuple[float, float]) -> float:
    return (shares[0] * sizes[0] + shares[1] * sizes[1]) / (sizes[0] + sizes[1])


def _in_smaller_side(shares: Shares, sizes: tuple[float, float]) -> tuple[float, float]:
    """A level's expected and seen count."""
    smaller = int(sizes[1] < sizes[0])
    return round(_pooled(shares, sizes) * sizes[smaller], 9), round(shares[smaller] * sizes[smaller], 9)


def _chi2_p_value(table: Sequence[Shares], sizes: tuple[float, float]) -> float:
    expected, seen = _in_smaller_side(table[-1], sizes)
    if len(table) > 1 and expected < 1 and seen < FEWEST_EXPECTED:
        # One example where next to none is expected would pass for proof.
        table = [*table[:-2], (table[-2][0] + table[-1][0], table[-2][1] + table[-1][1])]
    if len(table) < 2:
        return 1.0
    statistic = 0.0
    for shares in table:
        pooled = _pooled(shares, sizes)
        statistic += (sizes[0] * (shares[0] - pooled) ** 2 + sizes[1] * (shares[1] - pooled) ** 2) / pooled
    return float(special.chdtrc(len(table) - 1, statistic))


def _ks_p_value(distance: float, a: Numbers, b: Numbers) -> float:
    with IMPORTING:
        from scipy import stats

    small_and_unweighted = all(
        side.size.n == side.size.w == side.size.w2 <= MOST_FOR_EXACT_P for side in (a, b)
    )
    if small_and_unweighted and all(np.array_equal(side.lowest, side.highest) for side in (a, b)):
        known = _exact_p_values(a.size.n, b.size.n)
        if (steps := round(distance * a.size.n * b.size.n)) not in known:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", INEXACT)
                first, second = (side.lowest.repeat(side.w.astype(int)) for side in (a, b))
                known[steps] = float(stats.ks_2samp(first, second).pvalue)
        return known[steps]
    n = round(a.size.effective * b.size.effective / (a.size.effective + b.size.effective))
    if n > MOST_FOR_EXACT_P and n * distance**2 > FAR_IN_THE_TAIL:  # SciPy would sum n terms
        return float(2 * np.exp(-((6 * n * distance + 1) ** 2) / (18 * n)))
    return float(np.clip(stats.kstwo.sf(distance, max(n, 1)), 0, 1))


@functools.lru_cache(4096)
def _exact_p_values(n_first: int, n_second: int) -> dict[int, float]:
    """Those found so far for two sizes, by the distance times both. Every model has the same sizes in a slice."""
    return {}


def _ranges(lowest: float, points: Floats, lowest_above: Floats, first: Floats, second: Floats) -> list[Bin]:
    """A bin for each of a few values; for more, the reference's deciles. Bins hold their upper ends."""
    ends = list(range(len(points))) if len(points) <= MOST_LEVELS else _deciles(first)
    lowers, uppers = [float(lowest), *lowest_above[ends[:-1]].tolist()], points[ends].tolist()
    shares = (
        [after - before for before, after in itertools.pairwise([0.0, *curve[ends].tolist()])]
        for curve in (first, second)
    )
    return [Bin(None, p, q, lower, upper) for p, q, lower, upper in zip(*shares, lowers, uppers, strict=True)]


def _deciles(curve: Floats) -> list[int]:
    """Where a rising curve of shares reaches each, and where it ends."""
    return sorted({*curve.round(9).searchsorted(DECILES).tolist(), len(curve) - 1})


def _shift(distance: float, p_value: float, bins: list[Bin], a: Size, b: Size) -> Shift:
    # An empty bin counts as half an example, so that PSI stays finite.
    least_p, least_q = 0.5 / a.effective, 0.5 / b.effective
    psi = divergence = 0.0
    for p, q in ((bin.reference_share, bin.share) for bin in bins if bin.reference_share + bin.share):
        divergence += sum(share * math.log2(2 * share / (p + q)) for share in (p, q) if share > 0) / 2
        filled_p, filled_q = p if p > 0 else min(least_p, q), q if q > 0 else min(least_q, p)
        psi += (filled_q - filled_p) * math.log(filled_q / filled_p)
    js_distance = math.sqrt(min(divergence, 1.0)) if divergence > 1e-14 else 0.0
    return Shift(distance, psi, js_distance, p_value, bins)
