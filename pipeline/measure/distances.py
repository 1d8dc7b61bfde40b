"""How far apart two distributions are, from tallies of their values."""

import warnings
from collections.abc import Mapping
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
    label: str
    reference_share: float
    share: float
    lower: float | None = None
    upper: float | None = None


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
    order = np.argsort(both, kind="stable")  # which merges two rising runs in one pass
    both = both[order]
    last = np.flatnonzero(np.append(both[1:] != both[:-1], True))
    points, of_a = both[last], (order < len(a.highest)).cumsum()[last]
    of_b = last + 1 - of_a  # how many of each side's bins end at or before each point
    known = (points < np.append(a.lowest, np.inf)[of_a]) & (points < np.append(b.lowest, np.inf)[of_b])
    first = np.append(0.0, a.w.cumsum() / a.w.sum())[of_a[known]]
    second = np.append(0.0, b.w.cumsum() / b.w.sum())[of_b[known]]
    distance = min(float(np.abs(first - second).max()), 1.0)
    bins = _ranges(points[known], first, second, a, b)
    p_value = _ks_p_value(distance, a, b) if min(a.size.n, b.size.n) >= min_n else np.nan
    return _shift(distance, p_value, bins, a.size, b.size)


def between_levels(a: Levels, b: Levels) -> Shift:
    """The chi-square test and the total variation, over the largest levels and one pool of the rest."""
    sizes = np.array([[a.size.effective], [b.size.effective]])
    names = sorted(a.w.keys() | b.w.keys())
    shares = np.array([[side.w.get(name, 0.0) / side.size.w for name in names] for side in (a, b)])
    expected, seen = _in_smaller_side(shares, sizes)
    # A level that has left the larger side is expected nowhere, and is kept for having been seen.
    kept = np.flatnonzero(np.maximum(expected, seen) >= FEWEST_EXPECTED)
    kept = kept[np.argsort(-shares[:, kept].max(axis=0).round(12), kind="stable")[:MOST_LEVELS]]
    labels, table = [names[index] for index in kept], shares[:, kept]
    if (rest := (1 - table.sum(axis=1, keepdims=True)).round(12).clip(0)).any():
        alone = [name for name in names if name not in labels] if len(names) == len(labels) + 1 else []
        labels, table = [*labels, *(alone or [REST])], np.hstack([table, rest])
    bins = [Bin(label, *pair) for label, pair in zip(labels, table.T.tolist(), strict=True)]
    distance = min(float(np.abs(table[0] - table[1]).sum()) / 2, 1.0)
    return _shift(distance, _chi2_p_value(table, sizes), bins, a.size, b.size)


def between_nulls(a: Numbers | Levels, b: Numbers | Levels) -> Shift:
    sides = (
        Levels({"null": side.nulls.w, "given": side.size.w}, side.size.plus(side.nulls)) for side in (a, b)
    )
    return between_levels(*sides)


def _in_smaller_side(shares: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Each level's expected and seen count."""
    pooled = (shares * sizes).sum(axis=0) / sizes.sum()
    return (pooled * sizes.min()).round(9), (shares[sizes.argmin()] * sizes.min()).round(9)


def _chi2_p_value(shares: Floats, sizes: Floats) -> float:
    expected, seen = _in_smaller_side(shares, sizes)
    if len(expected) > 1 and expected[-1] < 1 and seen[-1] < FEWEST_EXPECTED:
        # One example where next to none is expected would pass for proof.
        shares = np.add.reduceat(shares, np.arange(len(expected) - 1), axis=1)
    if shares.shape[1] < 2:
        return 1.0
    pooled = (shares * sizes).sum(axis=0) / sizes.sum()
    return float(special.chdtrc(len(pooled) - 1, (sizes * (shares - pooled) ** 2 / pooled).sum()))


def _ks_p_value(distance: float, a: Numbers, b: Numbers) -> float:
    with IMPORTING:
        from scipy import stats

    small_and_unweighted = all(
        side.size.n == side.size.w == side.size.w2 <= MOST_FOR_EXACT_P for side in (a, b)
    )
    if small_and_unweighted and all(np.array_equal(side.lowest, side.highest) for side in (a, b)):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", INEXACT)
            first, second = (side.lowest.repeat(side.w.astype(int)) for side in (a, b))
            return float(stats.ks_2samp(first, second).pvalue)
    n = round(a.size.effective * b.size.effective / (a.size.effective + b.size.effective))
    if n > MOST_FOR_EXACT_P and n * distance**2 > FAR_IN_THE_TAIL:  # SciPy would sum n terms
        return float(2 * np.exp(-((6 * n * distance + 1) ** 2) / (18 * n)))
    return float(np.clip(stats.kstwo.sf(distance, max(n, 1)), 0, 1))


def _ranges(points: Floats, first: Floats, second: Floats, a: Numbers, b: Numbers) -> list[Bin]:
    """A bin for each of a few values; for more, the reference's deciles. Bins hold their upper ends."""
    ends = np.arange(len(points))
    if len(points) > MOST_LEVELS:
        ends = np.unique(np.append(np.searchsorted(first.round(9), DECILES), len(points) - 1))
    before = np.append(-np.inf, points[ends[:-1]])
    starts = [np.append(side.lowest, np.inf)[side.highest.searchsorted(before, "right")] for side in (a, b)]
    lowers = np.minimum(*starts)
    shares = (np.diff(curve[ends], prepend=0.0).tolist() for curve in (first, second))
    return [
        Bin(f"{lower:.6g}" if lower == upper else f"{lower:.6g} to {upper:.6g}", p, q, lower, upper)
        for lower, upper, p, q in zip(lowers.tolist(), points[ends].tolist(), *shares, strict=True)
    ]


def _shift(distance: float, p_value: float, bins: list[Bin], a: Size, b: Size) -> Shift:
    occupied = [bin for bin in bins if bin.reference_share + bin.share]
    p, q = np.array([bin.reference_share for bin in occupied]), np.array([bin.share for bin in occupied])
    middle = (p + q) / 2
    divergence = (special.rel_entr(p, middle) + special.rel_entr(q, middle)).sum() / (2 * np.log(2))
    # An empty bin counts as half an example, so that PSI stays finite.
    filled_p = np.where(p > 0, p, np.minimum(0.5 / a.effective, q))
    filled_q = np.where(q > 0, q, np.minimum(0.5 / b.effective, p))
    psi = float((filled_q - filled_p) @ np.log(filled_q / filled_p))
    js_distance = float(np.sqrt(min(divergence, 1.0))) if divergence > 1e-14 else 0.0
    return Shift(distance, psi, js_distance, p_value, bins)
