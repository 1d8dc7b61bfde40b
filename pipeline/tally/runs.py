"""Adds up the neighbouring rows of a tally that are of one bin, as a slice's cells are."""

import numpy as np

from ..measure.tallies import Floats


class Runs:
    def __init__(self, bins: Floats) -> None:
        """`bins` are in order, so that equal ones are neighbours."""
        opens = bins != np.append(np.nan, bins[:-1])
        self.starts = np.flatnonzero(opens)
        # In an exact tally of continuous scores, every row is usually a run of its own.
        self.run = None if len(self.starts) == len(bins) else opens.cumsum() - 1

    def sum(self, values: Floats) -> Floats:
        return values if self.run is None else np.bincount(self.run, values).astype(float, copy=False)

    def lowest(self, values: Floats) -> Floats:
        return self._extreme(np.minimum, values)

    def highest(self, values: Floats) -> Floats:
        return self._extreme(np.maximum, values)

    def _extreme(self, pick: np.ufunc, values: Floats) -> Floats:
        if self.run is None:
            return values
        extremes = values[self.starts]
        pick.at(extremes, self.run, values)
        return extremes
