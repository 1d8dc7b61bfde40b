"""From the influences of sampled rows to the variance of a whole dataset's value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .intervals import INDEPENDENT, Design
from .strata import Strata
from .tallies import Floats, Ints

LEAST_REST = 1e-6
"""Keeps the jackknife finite where one group has all the weight but for rounding."""


@dataclass(frozen=True)
class Sampling:
    """How a sample's rows stand to the dataset: the chance of being drawn, and each row's group, if any."""

    rate: float = 1.0
    groups: Ints | None = None
    strata: Strata | None = None
    """Where `boresight sample` chose the labels. They narrow an interval only if there are no groups."""

    def take(self, which: NDArray[Any]) -> "Sampling":
        if self.groups is None:
            return Sampling(self.rate, None, self.strata and self.strata.take(which))
        return Sampling(self.rate, np.unique(self.groups[which], return_inverse=True)[1])

    def by_group(self, values: Floats) -> Floats:
        """The sum of each group. Without groups, each row is its own."""
        return values if self.groups is None else np.bincount(self.groups, values).astype(float, copy=False)

    def variance(self, influence: Floats) -> float:
        """Of the whole dataset's value, were its rows independent."""
        return self.rate * float(influence @ influence)

    def design(self, influence: Floats, w: Floats) -> Design:
        """What groups do to that variance: influences are summed by group before they are squared.

        A large group draws the value toward itself, which hides its own influence. The jackknife undoes that.
        """
        if self.strata and self.groups is None:
            return self.strata.design(influence)
        if self.groups is None or not len(w):
            return INDEPENDENT
        weights = self.by_group(w)
        count = int(np.count_nonzero(weights))
        if not np.any(np.abs(influence) > 1e-14):  # no spread to learn from: take each group for one example
            influence = w
        alone = float(influence @ influence)
        squares = self.by_group(influence) ** 2
        together = float(squares.sum())
        # A pair of rows is drawn at the square of the rate, so pairs are scaled up more than rows are.
        effect = 1 + (together - alone) / (self.rate * alone) if alone else 1.0
        effect = max(effect, 1.0 if self.rate < 1 else 1e-6)
        if count < 2:
            return Design(effect, count - 1)
        shares = weights / weights.sum()
        gains = (count - 1) / count / np.maximum(1 - shares, LEAST_REST) ** 2
        gain = float(np.average(gains, weights=squares if together else shares))
        return Design(effect * gain, _freedom(shares))


def _freedom(shares: Floats) -> float:
    """One less than Kish's number of groups, which is their count where they weigh alike.

    Where one group leads a long tail of small ones, that is too many: the variance rests mostly on the leader.
    """
    freedom = min(1 / float(shares @ shares) - 1, 2 / float(shares.max()))
    return max(round(freedom, 6), 1.0)
