"""Searches binned features for pockets of high loss, and tests a pocket on examples that the search has not seen."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .comparisons import tested
from .intervals import Design
from .sampling import Sampling
from .tallies import Floats, Ints, Mask

DEPTH = 3
BEAM = 4
MOST_FEATURES = 30
"""With more, the search goes on with those that do best alone."""
MOST_POCKETS = 5
LARGEST_SHARE = 0.5
MUCH_WORSE = 1.5
PENALTY = 10.0
"""What each condition must add to the squared z-score, in units of the pocket's own variance."""
FEWEST_GROUPS = 5


class Binned(NamedTuple):
    """A feature as codes. The first `ordered` are ranges of a number; the others, up to `size`, stand alone."""

    codes: NDArray[np.uint8]
    size: int
    ordered: int


class Span(NamedTuple):
    """The examples whose code of a feature is from `start`, and below `stop`."""

    feature: int
    start: int
    stop: int


Pocket = tuple[Span, ...]


def members(pocket: Pocket, features: Sequence[Binned]) -> Mask:
    inside = np.ones(len(features[0].codes), bool)
    for feature, start, stop in pocket:
        inside &= (features[feature].codes >= start) & (features[feature].codes < stop)
    return inside


def is_much_worse(inside: Floats | float, rest: Floats | float, worst: float) -> Mask:
    """Whether the loss inside is 1.5 times the rest's, or the rest is 1.5 times as far from the `worst` loss."""
    return np.asarray((inside > MUCH_WORSE * rest) | (MUCH_WORSE * (worst - inside) < worst - rest))


def search(
    features: Sequence[Binned], loss: Floats, w: Floats, rows: Mask, min_n: int, worst: float
) -> Iterator[Pocket]:
    """Among `rows`, the best pocket first. Each is taken out before the next is sought."""
    if (positive := loss[rows & (loss > 0)]).size:  # or a few outliers would draw every pocket to them
        loss = np.minimum(loss, np.quantile(positive, 0.99, method="higher"))
    for _ in range(MOST_POCKETS):
        kept = np.flatnonzero(rows)
        if len(kept) < 2 * min_n or loss[kept].min() == loss[kept].max():
            return
        own = [feature._replace(codes=feature.codes[kept]) for feature in features]
        if not (pocket := _Search(own, loss[kept], w[kept], min_n, worst).best()):
            return
        yield pocket
        rows = rows & ~members(pocket, features)


def confirm(inside: Mask, loss: Floats, w: Floats, sampling: Sampling) -> tuple[float, float, float | None]:
    """The mean loss inside and outside, and the two-sided p-value of their difference.

    The variance is the larger of the two sides' own, by group where there are groups, and of what all examples
    together show: a small pocket that is all wrong has no spread of its own.
    """
    if inside.all() or not inside.any():
        return math.nan, math.nan, None
    within, rest = (float(np.average(loss[side], weights=w[side])) for side in (inside, ~inside))
    share = np.where(inside, w / w[inside].sum(), -w / w[~inside].sum())
    influence = share * (loss - np.where(inside, within, rest))
    spread = float(np.average((loss - np.average(loss, weights=w)) ** 2, weights=w * w))
    pooled = float(share @ share) * spread
    freedom, effect = float(min(inside.sum(), (~inside).sum()) - 1), 1.0
    if sampling.groups is not None:
        groups = min(len(np.unique(sampling.groups[side])) for side in (inside, ~inside))
        if groups < FEWEST_GROUPS:
            return within, rest, None
        design = Sampling(1.0, sampling.groups).design(influence, np.abs(share))
        freedom, effect = min(groups - 1, design.freedom), design.effect * groups / (groups - 1)
    variance = max(float(influence @ influence) * effect, pooled)
    return within, rest, tested(within - rest, variance, Design(1.0, freedom)).p_value


class _Scored(NamedTuple):
    score: float
    pocket: Pocket


@dataclass
class _Search:
    """A beam search. A pocket's score is its squared z-score against the rest, less a penalty for each condition."""

    features: list[Binned]
    loss: Floats
    w: Floats
    min_n: int
    worst: float

    def __post_init__(self) -> None:
        self.w = self.w / self.w.mean()
        self.mean = float(np.average(self.loss, weights=self.w))
        excess = self.w * (self.loss - self.mean)
        self.terms = np.stack([self.w, self.w**2, excess, excess**2])
        self.totals = self.terms.sum(axis=1)

    def best(self) -> Pocket:
        alone = self._ranked([self._narrowed((), range(len(self.features)))])
        useful = sorted(scored.pocket[0].feature for scored in alone[:MOST_FEATURES])
        levels = [alone]
        for _ in range(DEPTH - 1):
            levels.append(
                self._ranked([self._narrowed(scored.pocket, useful) for scored in levels[-1][:BEAM]])
            )
        refined = [self._refined(level[0].pocket) for level in levels if level]
        found = [scored for scored in refined if scored.score > 0 and self._is_much_worse(scored.pocket)]
        return tuple(sorted(max(found, key=lambda scored: scored.score).pocket)) if found else ()

    @staticmethod
    def _ranked(found: Sequence[Iterator[_Scored]]) -> list[_Scored]:
        distinct = {frozenset(scored.pocket): scored for scored in itertools.chain(*found)}
        return sorted(distinct.values(), key=lambda scored: -scored.score)

    def _refined(self, pocket: Pocket) -> _Scored:
        """Chooses each condition again given the others, since it was first chosen without the later ones."""
        best = _Scored(-math.inf, pocket)
        for _ in pocket:
            first, *others = best.pocket
            best = next(self._narrowed(tuple(others), [first.feature]), best)
        return best

    def _is_much_worse(self, pocket: Pocket) -> bool:
        w, _, excess, _ = self.terms[:, members(pocket, self.features)].sum(axis=1)
        inside, rest = self.mean + excess / w, self.mean - excess / (self.totals[0] - w)
        return bool(is_much_worse(inside, rest, self.worst))

    def _narrowed(self, pocket: Pocket, candidates: Sequence[int]) -> Iterator[_Scored]:
        """For each feature that the pocket does not use yet, the best condition to add."""
        rows = np.flatnonzero(members(pocket, self.features))
        terms, paid = self.terms[:, rows], sum(self._price(*span) for span in pocket)
        used = {span.feature for span in pocket}
        for number in candidates:
            if number in used:
                continue
            feature = self.features[number]
            codes = feature.codes[rows].astype(np.intp)
            running = np.zeros((5, feature.size + 1))
            for row, term in enumerate((None, *terms)):
                running[row, 1:] = np.bincount(codes, term, 256)[: feature.size].cumsum()
            start, stop = _spans(feature.size, feature.ordered)
            price = paid + self._price(number, start, stop)
            scores = self._scores(running[:, stop] - running[:, start], price)
            if len(scores) and np.isfinite(scores[best := int(scores.argmax())]):
                yield _Scored(float(scores[best]), (*pocket, Span(number, int(start[best]), int(stop[best]))))

    def _price(self, feature: int, start: Ints | int, stop: Ints | int) -> Floats:
        """The penalty of a condition. A range with two ends pays more, since it has more ways to fit noise."""
        return np.asarray(PENALTY * (1 + 0.5 * ((start > 0) & (stop < self.features[feature].ordered))))

    def _scores(self, sums: Floats, price: Floats) -> Floats:
        n, w, w2, excess, excess2 = sums
        whole, whole2, _, spread = self.totals
        fits = (n >= self.min_n) & (n <= LARGEST_SHARE * len(self.w)) & (excess > 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            variance, share = spread / whole2, w / whole
            squared = excess**2 / (variance * (w2 * (1 - share) ** 2 + (whole2 - w2) * share**2))
            own = np.maximum((excess2 / w2 - (excess / w) ** 2) / variance, 1.0)
        # Rounded, so that the order in which sums were taken cannot decide a tie.
        return np.where(fits, np.round(squared - price * own, 6), -np.inf)


@functools.cache
def _spans(size: int, ordered: int) -> tuple[Ints, Ints]:
    """Every run of ordered codes but the whole, and each other code alone."""
    start, stop = np.triu_indices(ordered + 1, 1)
    partial, alone = stop - start < ordered, np.arange(ordered, size)
    return np.concatenate([start[partial], alone]), np.concatenate([stop[partial], alone + 1])
