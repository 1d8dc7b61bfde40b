"""Many small tallies laid end to end, so that one pass over the arrays serves them all."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Stretches:
    """Consecutive parts of an array, none of them empty. Each is summed by itself, so none loses digits to another."""

    def __init__(self, lengths: Sequence[int] | NDArray[np.int64]) -> None:
        self.lengths = np.asarray(lengths)
        self.ends = self.lengths.cumsum()
        self.starts = self.ends - self.lengths
        self._are_alike = bool((self.lengths == self.lengths[0]).all())

    def __len__(self) -> int:
        return len(self.lengths)

    @functools.cached_property
    def places(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), self.ends.tolist()))

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def spread(self, of_each: NDArray[Any]) -> NDArray[Any]:
        """A value of each stretch, at each of its places. That of a lone stretch is left to broadcast."""
        return of_each if len(self) == 1 else of_each.repeat(self.lengths)

    def running(self, values: Floats, backwards: bool = False) -> Floats:
        """The sum from the start of the stretch up to each place, or from its end back to each."""
        summed, step = np.empty(len(values)), -1 if backwards else 1
        if self._are_alike:
            given, into = (array.reshape(len(self), -1)[:, ::step] for array in (values, summed))
            np.add.accumulate(given, axis=1, out=into)
        else:
            for place in self.places:
                np.add.accumulate(values[place][::step], out=summed[place][::step])
        return summed
