"""What drawing the labels within strata does to a variance."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .intervals import INDEPENDENT, Design
from .tallies import Floats, Ints

MOST_GAIN = 2.0
"""A share's interval counts stratified labels for at most this many times Kish's n."""


@dataclass(frozen=True)
class Strata:
    """Labelled rows, each of a stratum in which a fixed number were drawn."""

    of_rows: Ints
    labels: Floats
    """By stratum: how many labels it has, counting those that a slice or a window leaves out."""
    examples: Floats
    """By stratum: how many examples they were drawn from."""

    def take(self, which: NDArray[Any]) -> Self:
        return replace(self, of_rows=self.of_rows[which])

    def design(self, influence: Floats) -> Design:
        """The strata's sizes are known, so only the spread within each is the labels' noise.

        The spread between them counts as if every example had a label. Freedom is Satterthwaite's.
        """
        alone = float(influence @ influence)
        if not np.any(np.abs(influence) > 1e-14):
            return INDEPENDENT
        sums, squares = (np.bincount(self.of_rows, x, len(self.labels)) for x in (influence, influence**2))
        n = self.labels
        is_lone, freedoms = n < 2, np.maximum(n - 1, 1)
        within = np.where(is_lone, 0.0, np.maximum(squares - sums**2 / n, 0.0) * n / freedoms)
        between = np.where(is_lone, squares, sums**2 / np.maximum(self.examples, n))
        variance, doubt = float((within + between).sum()), float((within**2 / freedoms).sum())
        return Design(variance / alone, variance**2 / doubt if doubt else math.inf, MOST_GAIN)
