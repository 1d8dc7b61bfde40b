"""Matches a reference set to production in the mean of every column.

Trees miss much of a shift that is spread thinly over many columns. Weights of the form exp(a linear function of the
columns), which is a logistic density ratio, do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .boosting import MOST_CATEGORIES, Inputs
from .columns import Drawn
from .late import IMPORTING
from .tallies import Floats, Ints

QUANTILES = (np.arange(64) + 0.5) / 64
MOST_FOR_QUANTILES = 5000
FEWEST_IN_A_LEVEL = 20
LEAST_RIDGE = 0.01
"""It keeps the weights finite where production lies beyond the reference."""
MOST_STEPS = 60
BEYOND_CHANCE = 3.5
"""Standard errors."""
NOTABLE = 0.15
"""Of a column's expected move."""

Columns = NDArray[np.float32]


@dataclass(frozen=True)
class Balance:
    """The columns of both sides as bounded numbers, of mean 0 and variance 1 on the two together."""

    ours: Columns
    theirs: Columns
    ridge: float
    """It grows with the columns for each row, since matching many columns exactly would leave few rows any weight."""

    def tilted(self, shares: Floats, target: Floats, levels: Sequence[Ints]) -> Floats:
        """The shares nearest to these, by entropy, that have production's means. Each of `levels` keeps its share."""
        with IMPORTING:
            from scipy.optimize import minimize

        means, width = _mean(self.theirs, target), self.ours.shape[1]
        kept = [np.bincount(level, shares) for level in levels]
        cuts = np.cumsum([width, *map(len, kept)])
        # A rare level's effect is scaled up, so that every parameter takes about as long to settle.
        scale = np.concatenate([np.ones(width), *(1 / np.sqrt(np.maximum(own, 1e-9)) for own in kept)])
        goal = np.concatenate([means, *kept])
        ridge = np.where(np.arange(len(goal)) < width, self.ridge, 0.0)

        def weights(parameters: Floats) -> tuple[Floats, float]:
            slopes, *effects = np.split(parameters * scale, cuts[:-1])
            power = (self.ours @ slopes.astype(np.float32)).astype(float)
            for level, effect in zip(levels, effects, strict=True):
                power += effect[level]
            highest = power[shares > 0].max()
            raised = shares * np.exp(np.minimum(power - highest, 0))
            return raised / raised.sum(), float(highest + np.log(raised.sum()))

        def dual(parameters: Floats) -> tuple[float, Floats]:
            w, log_total = weights(parameters)
            reached = np.concatenate([_mean(self.ours, w), *(np.bincount(level, w) for level in levels)])
            value = log_total - parameters * scale @ goal + ridge @ parameters**2 / 2
            return float(value), np.asarray((reached - goal) * scale + ridge * parameters, float)

        start = np.zeros(len(goal))
        found = minimize(
            dual, start, jac=True, method="L-BFGS-B", options={"maxiter": MOST_STEPS, "gtol": 1e-4}
        )
        return weights(found.x)[0]

    def fitted(self, values: Floats, shares: Floats) -> tuple[Floats, Floats]:
        """A ridge regression of the reference's values on the columns, on the rows of both sides."""
        with IMPORTING:
            from scipy.sparse.linalg import lsqr

        centre, root = _mean(self.ours, shares), np.sqrt(shares)
        slopes = lsqr((self.ours - centre) * root[:, None], values * root, self.ridge**0.5, iter_lim=20)[0]
        here, there = (
            side @ slopes.astype(np.float32) - centre @ slopes for side in (self.ours, self.theirs)
        )
        return here.astype(float), there.astype(float)


def imbalance(
    inputs: Inputs, shares: Floats, target: Floats, sizes: tuple[float, float], alpha: float
) -> Balance | None:
    """None unless the sides' means differ significantly under these shares. `sizes` are the effective ones."""
    ours, theirs, freedom = _standardised(inputs, shares, target)
    gaps = _mean(theirs, target) - _mean(ours, shares)
    if not freedom or special.chdtrc(freedom, gaps @ gaps / (1 / sizes[0] + 1 / sizes[1])) >= alpha:
        return None
    return Balance(ours, theirs, max(freedom / min(sizes), LEAST_RIDGE))


def contradict(inputs: Inputs, reference: Drawn, production: Drawn, ratio: Floats) -> bool:
    """Whether a column that `ratio` moves has not moved in production as the ratio would have it."""
    tilted = replace(reference, w=reference.w * ratio)
    ours, theirs, _ = _standardised(inputs, reference.shares, production.shares)
    moved = _mean(ours, tilted.shares - reference.shares)
    left = _mean(theirs, production.shares) - _mean(ours, tilted.shares)
    is_moved = np.abs(moved) > BEYOND_CHANCE * np.linalg.norm(tilted.shares - reference.shares) + 1e-6
    by_chance = BEYOND_CHANCE * np.sqrt(1 / tilted.effective + 1 / production.effective)
    return bool((is_moved & (np.abs(left) > np.maximum(by_chance, NOTABLE * np.abs(moved)))).any())


def _standardised(inputs: Inputs, shares: Floats, target: Floats) -> tuple[Columns, Columns, int]:
    """Each side's columns, and the degrees of freedom of the differences in their means."""
    x, freedom = np.zeros((len(inputs.fold), len(inputs.values)), np.float32, order="F"), 0
    both = np.append(shares, target) / 2
    for place, column in enumerate(inputs.columns):
        if column.kind in ("category", "coded"):
            values, levels = _log_ratios(inputs, place, shares, target)
        else:
            values, levels = _normal_scores(inputs.values[place]), 2
        values -= both @ values
        if (spread := np.sqrt(both @ values**2)) > 1e-9:
            x[:, place] = values / spread
            freedom += max(levels - 1, 1)
    return x[: len(shares)], x[len(shares) :], freedom


def _mean(x: Columns, shares: Floats) -> Floats:
    return np.asarray(shares.astype(np.float32) @ x, float)


def _normal_scores(values: Floats) -> Floats:
    """Where each value would lie if the column were normal, so that no outlier decides a mean. A null is at 0."""
    given = values[~np.isnan(values)]
    knots = np.quantile(given[:: len(given) // MOST_FOR_QUANTILES + 1], QUANTILES, method="inverted_cdf")
    knots, tied = np.unique(knots, return_inverse=True)
    scores = np.bincount(tied, special.ndtri(QUANTILES)) / np.bincount(tied)
    return np.nan_to_num(np.interp(values, knots, scores))


def _log_ratios(inputs: Inputs, place: int, shares: Floats, target: Floats) -> tuple[Floats, int]:
    """A category stands as the log of how much commoner it is in production. Also counts those that are not rare."""
    codes, size = inputs.values[place].astype(np.int64), MOST_CATEGORIES + 1
    ours, theirs = inputs.sides(codes)
    here, there = np.bincount(ours, shares, size), np.bincount(theirs, target, size)
    common = (np.bincount(ours, minlength=size) >= FEWEST_IN_A_LEVEL) & (here > 0) & (there > 0)
    ratios = np.divide(there, here, out=np.ones(size), where=common)
    return np.log(ratios).round(6)[codes], int(common.sum())
