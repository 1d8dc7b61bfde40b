"""Puts scores in order, and cuts them into as few bins as metrics of ranks need."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def falling(scores: Floats) -> tuple[Ints, Floats]:
    """The order that puts the highest score first along the last axis, as flat positions; and the scores in it.

    Sorting numbers takes a third of the time that `argsort` does. So each score gives up its last bits to its
    position, and a second sort, which is quick on what is nearly in order, mends what those bits would have decided.
    """
    scores = np.ascontiguousarray(scores, np.float64)
    low_bits = (1 << scores.size.bit_length()) - 1
    keys = (-scores).view(np.int64)
    keys ^= (keys >> 63) & np.iinfo(np.int64).max  # whole numbers that rise as the doubles do
    keys &= ~low_bits
    keys |= np.arange(scores.size).reshape(scores.shape)
    keys.sort()
    keys &= low_bits
    ordered = scores.take(keys)
    if (ordered[..., 1:] > ordered[..., :-1]).any():
        keys = np.take_along_axis(keys, np.argsort(-ordered, kind="stable"), -1)
        ordered = scores.take(keys)
    return keys, ordered


def changes(ordered: Floats) -> NDArray[np.bool_]:
    """Whether each value differs from the one before it on the last axis. The first does."""
    opens = np.ones(ordered.shape, bool)
    np.not_equal(ordered[..., 1:], ordered[..., :-1], out=opens[..., 1:])
    return opens


def bins_at_positives(ordered: Floats, positive: NDArray[np.bool_]) -> Ints:
    """The flat positions at which bins open: one for each score that a positive has, and one for all between two.

    Negatives that no positive parts have the same rank among the positives, so these bins lose nothing.
    """
    ties = np.flatnonzero(np.append(changes(ordered), True))
    after = np.searchsorted(ties, np.flatnonzero(positive), "right")
    opens = np.zeros(ordered.size + 1, bool)
    opens[:: ordered.shape[-1]] = opens[ties[after - 1]] = opens[ties[after]] = True
    return np.flatnonzero(opens[:-1])


def bin_of_each(starts: Ints, size: int) -> Ints:
    """The number of the bin that each position is in, given where the bins open."""
    return np.arange(len(starts)).repeat(np.diff(starts, append=size))
