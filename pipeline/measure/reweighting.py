"""Weights that give a reference set production's mix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .balance import Balance, imbalance
from .columns import Drawn
from .domain import Domain
from .late import IMPORTING
from .tallies import Floats, Ints, Mask

FEWEST_IN_A_LEVEL = 10
NOTABLE_SHARE = 0.02
"""A level with this share of either side stands alone, however few its examples."""
FEWEST_IN_A_STRATUM = 20
MOST_ROUNDS = 50

Margin = tuple[Ints, Ints]
"""The level of each of the reference's rows, and of each of production's."""


@dataclass(frozen=True)
class Mix:
    reference: Drawn
    production: Drawn
    ratio: Floats
    """What each of the reference's weights is multiplied by."""
    margins: list[Margin]
    covered: Mask
    """Production's rows whose levels the reference has. The mix is theirs."""
    balance: Balance | None = None
    """The columns whose means were matched as well, where the margins left them apart."""

    def explained(self, values: Floats, w: Floats) -> tuple[Floats, Floats]:
        """A fit of the reference's values by what was matched, on the rows of both sides. `w` adds up to 1."""
        here, there = np.zeros(len(values)), np.zeros(len(self.covered))
        for ours, theirs in self.margins * 3:
            size = max(ours.max(), theirs.max()) + 1
            effect = _ratio(np.bincount(ours, w * (values - here), size), np.bincount(ours, w, size))
            here, there = here + effect[ours], there + effect[theirs]
        if self.balance:
            linear = self.balance.fitted(values - here, w)
            here, there = here + linear[0], there + linear[1]
        return here, there

    def left_over(self, fit: tuple[Floats, Floats], w: Floats) -> float:
        """By how much the mean of a fit is higher in production than in the reference under `w`."""
        return float(np.average(fit[1], weights=self.production.w * self.covered) - w @ fit[0])


def mix_of(
    reference: Drawn, production: Drawn, slicings: Sequence[Margin], domain: Domain | None, alpha: float
) -> Mix | None:
    """Rakes to the slices' shares; and to the domain classifier's strata, where it sees more than they explain.

    Then tilts the weights toward production's mean of each column, where those still differ.

    None where the reference lacks the levels of most of production.
    """
    margins = [_pooled(margin, reference, production) for margin in slicings]
    covered = np.ones(len(production.w), bool)
    for ours, theirs in margins:
        covered &= np.isin(theirs, ours)
    if production.shares @ covered < 0.5:
        return None
    ratio = _raked(reference.w, production.w * covered, margins)
    if domain and ratio.any() and domain.shift(ratio).p_value < alpha:
        margins = [_strata(domain, covered), *margins]
        ratio = _raked(reference.w, production.w * covered, margins)
    if not ratio.any():
        return None
    shares, target = (w / w.sum() for w in (reference.w * ratio, production.w * covered))
    sizes = replace(reference, w=shares).effective, replace(production, w=target).effective
    balance = imbalance(domain.inputs, shares, target, sizes, alpha) if domain else None
    if balance:
        ratio = balance.tilted(shares, target, [ours for ours, _ in margins]) / reference.shares
    return Mix(reference, production, ratio, margins, covered, balance)


def _pooled(margin: Margin, reference: Drawn, production: Drawn) -> Margin:
    """Rare levels share one, since matching each of them would add only noise."""
    size = max(levels.max() for levels in margin) + 1
    fewest = np.minimum(*(np.bincount(levels, minlength=size) for levels in margin))
    ours, theirs = margin
    largest = np.maximum(
        np.bincount(ours, reference.shares, size), np.bincount(theirs, production.shares, size)
    )
    level = np.where((fewest >= FEWEST_IN_A_LEVEL) | (largest >= NOTABLE_SHARE), np.arange(size), size)
    return level[ours], level[theirs]


def _strata(domain: Domain, covered: Mask) -> Margin:
    """Runs of scores over which production's share is level, by isotonic regression, each with enough rows."""
    with IMPORTING:
        from scipy.optimize import isotonic_regression

    scores, place = np.unique(domain.scores, return_inverse=True)
    ours, theirs = domain.inputs.sides(place)
    here = np.bincount(ours, domain.reference.shares, len(scores))
    there = np.bincount(theirs, domain.other.shares * covered, len(scores))
    starts = isotonic_regression(_ratio(there, here + there), weights=here + there + 1e-15).blocks[:-1]
    from_here_up = np.bincount(ours, minlength=len(scores))[::-1].cumsum()[::-1]
    kept, above = [], 0
    for start in starts[:0:-1]:  # from the top, where the reference is thinnest
        if min(from_here_up[start] - above, len(ours) - from_here_up[start]) >= FEWEST_IN_A_STRATUM:
            kept.append(start)
            above = from_here_up[start]
    return np.searchsorted(kept[::-1], ours, "right"), np.searchsorted(kept[::-1], theirs, "right")


def _raked(w: Floats, target: Floats, margins: Sequence[Margin]) -> Floats:
    """Iterative proportional fitting."""
    wanted = [np.bincount(theirs, target / target.sum(), ours.max() + 1) for ours, theirs in margins]
    start = w / float(w.sum())
    shares = start
    for _ in range(MOST_ROUNDS):
        before = shares
        for (ours, _), goal in zip(margins, wanted, strict=True):
            shares = shares * _ratio(goal, np.bincount(ours, shares, len(goal)))[ours]
        if np.abs(shares - before).sum() < 1e-7:
            break
    return shares / start


def _ratio(top: NDArray[np.number], bottom: NDArray[np.number]) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0))
