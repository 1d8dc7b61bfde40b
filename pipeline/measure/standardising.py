"""Weights that give two arms of a test one mix of traffic."""

from collections.abc import Mapping

import numpy as np

from .distances import Levels, Size, between_levels
from .tallies import Floats, Ints

FEWEST_IN_A_STRATUM = 3
"""Of each arm. A stratum with fewer is left out: there is nothing to compare there."""
ROWS_A_STRATUM = 20
MOST_SCORE_STRATA = 20


def differing(levels: Mapping[str, Ints], arm: Ints, w: Floats, alpha: float) -> list[str]:
    """The columns whose levels are spread differently over arms 0 and 1, the most different first."""
    shifts = {
        name: between_levels(*(_levels(level[arm == side], w[arm == side]) for side in (0, 1)))
        for name, level in levels.items()
    }
    found = [name for name, shift in shifts.items() if shift.p_value * len(levels) < alpha]
    return sorted(found, key=lambda name: -shifts[name].distance)


def _levels(level: Ints, w: Floats) -> Levels:
    sums = {str(number): total for number, total in enumerate(np.bincount(level, w).tolist()) if total}
    return Levels(sums, Size(len(w), float(w.sum()), float(w @ w)))


def score_strata(scores: Floats, arm: Ints) -> Ints:
    """Ranges of a classifier's scores that hold equal numbers of rows."""
    count = int(np.clip(np.bincount(arm).min() // (2 * ROWS_A_STRATUM), 2, MOST_SCORE_STRATA))
    return np.searchsorted(np.unique(np.quantile(scores, np.arange(1, count) / count)), scores)


def crossed(levels: list[Ints], arm: Ints) -> Ints:
    """The first column's levels, crossed with each of the others that leaves the strata large enough."""
    strata, most = levels[0], np.bincount(arm).min() / ROWS_A_STRATUM
    for level in levels[1:]:
        distinct, finer = np.unique(strata * (level.max() + 1) + level, return_inverse=True)
        if len(distinct) <= max(most, strata.max() + 1):
            strata = finer
    return strata


def to_pooled_mix(strata: Ints, arm: Ints, w: Floats) -> Floats:
    """What each row's weight is multiplied by, so that either arm has the two arms' total in every stratum."""
    cell, size = strata * 2 + arm, 2 * (strata.max() + 1)
    sums, counts = np.bincount(cell, w, size).reshape(-1, 2), np.bincount(cell, minlength=size).reshape(-1, 2)
    is_shared = (counts.min(axis=1) >= FEWEST_IN_A_STRATUM) & (sums.min(axis=1) > 0)
    ratio = np.zeros(sums.shape)
    ratio[is_shared] = sums[is_shared].sum(axis=1, keepdims=True) / sums[is_shared]
    return np.asarray(ratio.ravel()[cell])
