"""95% intervals. Weights are costs, not repeat counts, so every variance here is made of squared weights."""

import functools
import math
from typing import NamedTuple

from scipy import special

Interval = tuple[float, float]
Z = float(special.ndtri(0.975))


@functools.lru_cache(4096)
def _critical_t(freedom: float) -> float:
    """Kept, since a slice has the same freedom for every metric and model."""
    return float(special.stdtrit(freedom, 0.975))


class Design(NamedTuple):
    """How groups of dependent rows change a variance: the factor, and the degrees of freedom that are left."""

    effect: float = 1.0
    freedom: float = math.inf
    most_gain: float = 1.0
    """How many times Kish's n the rows may count for. It is above 1 only where they were drawn within strata."""

    def critical(self, freedom: float = math.inf) -> float:
        """The multiple of a standard error that gives 95%."""
        freedom = min(freedom, self.freedom)
        return Z if math.isinf(freedom) else _critical_t(max(freedom, 1.0))

    def p_value(self, statistic: float) -> float:
        if math.isinf(self.freedom):
            return float(2 * special.ndtr(-abs(statistic)))
        return float(2 * special.stdtr(max(self.freedom, 1.0), -abs(statistic)))


INDEPENDENT = Design()


def wilson(share: float, n: float, critical: float = Z) -> Interval:
    pull = critical**2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def weighted_wilson(hits: float, misses: float, hits2: float, misses2: float, design: Design) -> Interval:
    """Wilson's interval from sums of weights and of squared weights.

    Its n is the smaller of Kish's and the design-effect n. Kish's alone misses a heavy tag that holds most of
    the hits; the design effect alone misses one that happens to hold none.
    """
    total = hits + misses
    share = hits / total
    kish = total**2 / (hits2 + misses2)
    variance = design.effect * (hits2 * (1 - share) ** 2 + misses2 * share**2) / total**2
    most = kish * design.most_gain
    n = min(most, share * (1 - share) / variance) if variance > 0 else kish / max(design.effect, 1.0)
    return wilson(share, n, design.critical())


def unseen_weight(n: float, w: float, w2: float, w_max: float) -> float:
    """How much the heaviest of some examples outweighs their mean: 0 where their weights are equal.

    A handful of heavy examples may all happen to be right, so intervals allow for one more that is wrong.
    """
    return w_max - w / n if n * w2 > w**2 * (1 + 1e-9) else 0.0


def cautious_wilson(
    hits: float, misses: float, hits2: float, misses2: float, unseen: float, design: Design
) -> Interval:
    """`weighted_wilson`, with half of the `unseen` weight as one more miss for its low end, and hit for its high."""
    half = unseen / 2
    low = weighted_wilson(hits, misses + half, hits2, misses2 + half**2, design)[0]
    return low, weighted_wilson(hits + half, misses, hits2 + half**2, misses2, design)[1]


def on_logit_scale(value: float, half: float) -> Interval:
    """For a value strictly inside (0, 1), from the half-width of its symmetric interval."""
    centre, reach = special.logit(value), half / (value * (1 - value))
    return float(special.expit(centre - reach)), float(special.expit(centre + reach))


def on_log_scale(value: float, half: float) -> Interval:
    """For a mean of losses, which are skewed and never below zero."""
    factor = math.exp(min(half / value, 50.0)) if value > 0 else 1.0
    return value / factor, value * factor


def of_a_share(
    value: float, variance: float, n: float, design: Design, freedom: float = math.inf
) -> Interval:
    """For a value in [0, 1]: on the logit scale, or Wilson's at `n` where the data show no spread."""
    if 1e-12 < value < 1 - 1e-12 and 1e-24 < variance < math.inf:
        return on_logit_scale(value, design.critical(freedom) * math.sqrt(variance * design.effect))
    return wilson(min(max(value, 0.0), 1.0), n / max(design.effect, 1.0), design.critical())
