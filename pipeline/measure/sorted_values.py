"""Distribution functions of sorted values that count alike, for searches that try many of them."""

import numpy as np

from .tallies import Floats


def share_below(values: Floats, at: Floats) -> Floats:
    """The share of the values at or below each point."""
    return np.asarray(values.searchsorted(at, "right") / len(values))


def ks_distance(first: Floats, second: Floats) -> float:
    at = np.concatenate([first, second])
    return float(abs(share_below(first, at) - share_below(second, at)).max())


def ks_noise(n: int, m: int) -> float:
    """The distance that two samples of one distribution stay under 95% of the time."""
    return float(1.36 * np.sqrt(1 / n + 1 / m))
