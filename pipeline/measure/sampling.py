"""From the influences of sampled rows to the variance of a whole dataset's value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .intervals import INDEPENDENT, Design
from .tallies import Floats, Ints


@dataclass(frozen=True)
class Sampling:
    """How a sample's rows stand to the dataset: the chance of being drawn, and each row's group, if any."""

    rate: float = 1.0
    groups: Ints | None = None

    def take(self, which: NDArray[Any]) -> "Sampling":
        if self.groups is None:
            return self
        return Sampling(self.rate, np.unique(self.groups[which], return_inverse=True)[1])

    def variance(self, influence: Floats) -> float:
        """Of the whole dataset's value, were its rows independent."""
        return self.rate * float(influence @ influence)

    def design(self, influence: Floats, w: Floats) -> Design:
        """What groups do to that variance: influences are summed by group before they are squared."""
        if self.groups is None or not len(w):
            return INDEPENDENT
        count = int(np.count_nonzero(np.bincount(self.groups, w)))
        if not np.any(np.abs(influence) > 1e-14):  # no spread to learn from: take each group for one example
            influence = w
        alone = float(influence @ influence)
        together = float((np.bincount(self.groups, influence) ** 2).sum())
        # A pair of rows is drawn at the square of the rate, so pairs are scaled up more than rows are.
        effect = 1 + (together - alone) / (self.rate * alone) if alone else 1.0
        effect = max(effect, 1.0 if self.rate < 1 else 1e-6)
        return Design(effect * count / max(count - 1, 1), count - 1)
