"""The change of a metric between two datasets, where a few examples can make most of its value.

A set that happens to hold none of the largest errors shows a low value and a narrow interval, and nothing in it
warns of that. The other set does, so the two are pooled.
"""

import math
from typing import NamedTuple

import numpy as np

from .comparisons import Difference, tested
from .intervals import INDEPENDENT, Design, Z
from .means import linear_mean
from .metric import Metric
from .sampling import Sampling
from .tallies import Floats, Rows

BULK = (0.1, 0.9)
"""The quantiles to which errors are clipped, to see whether the bulk of them has moved."""
SURE = 0.002
"""The p-value under which it has."""
HEAVIEST = 100
"""So many examples or groups are dealt one by one. The sum of the others is close to normal."""
DEALS = 4000


class Sampled(NamedTuple):
    """One model's labelled examples in one dataset."""

    rows: Rows
    sampling: Sampling


class _Part(NamedTuple):
    """One dataset's examples in the pool: their weights, and their influence on the pooled metric by unit of weight."""

    w: Floats
    pull: Floats
    sampling: Sampling


def allowing_for_tails(metric: Metric, change: Difference, before: Sampled, after: Sampled) -> Difference:
    """`change`, with its interval widened to what dealing the examples of both sets anew would show.

    It stays as it is where the bulk of the errors has moved the same way, since the sets then share no tail.
    """
    if change.low is None or change.high is None or not (before.rows.w.any() and after.rows.w.any()):
        return change
    parts = _pooled(metric, before, after)
    bulk = _change_of_bulk(parts)
    if bulk.p_value is not None and bulk.p_value < SURE and bulk.difference * change.difference > 0:
        return change
    lowest, highest = _changes_by_chance(parts)
    return change._replace(
        low=min(change.low, change.difference - highest), high=max(change.high, change.difference - lowest)
    )


def _pooled(metric: Metric, before: Sampled, after: Sampled) -> list[_Part]:
    """Each set's weights are scaled to a mean of 1, as their sample weights may differ by any factor."""
    first, second = (side.rows.take(side.rows.w > 0) for side in (before, after))
    weights = [rows.w / rows.w.mean() for rows in (first, second)]
    shared = first.columns.keys() & second.columns.keys()
    columns = {name: np.concatenate([first.columns[name], second.columns[name]]) for name in shared}
    pool = Rows(np.concatenate(weights), np.concatenate([first.actual, second.actual]), first.costs, columns)
    pulls = np.split(metric.linearise(pool).influence / pool.w, [len(first)])
    return [
        _Part(w, pull, side.sampling.take(side.rows.w > 0))
        for w, pull, side in zip(weights, pulls, (before, after), strict=True)
    ]


def _change_of_bulk(parts: list[_Part]) -> Difference:
    limits = np.quantile(np.concatenate([part.pull for part in parts]), BULK)
    means, variance, freedom = [], 0.0, math.inf
    for part in parts:
        mean, influence = linear_mean(np.clip(part.pull, *limits), part.w)
        design = Sampling(1.0, part.sampling.groups).design(influence, part.w)
        means.append(mean)
        variance += float(influence @ influence) * design.effect
        freedom = min(freedom, design.freedom, len(part.w) - 1)
    return tested(means[1] - means[0], variance, Design(1.0, freedom))


def _changes_by_chance(parts: list[_Part]) -> tuple[float, float]:
    """The middle 95% of the change, when each example or group falls into a set by chance, as its size says."""
    influences = np.concatenate([part.sampling.by_group(part.w * part.pull) for part in parts])
    influences = influences[np.lexsort((influences, -np.abs(influences)))]
    heaviest, others = influences[:HEAVIEST], influences[HEAVIEST:]
    share = len(parts[1].w) / sum(len(part.w) for part in parts)
    random, spread = np.random.default_rng(0), share * (1 - share)
    gained = ((random.random((DEALS, len(heaviest))) < share) - share) @ heaviest
    gained += random.normal(0, math.sqrt(spread * float(others @ others)), DEALS)
    # A whole dataset is less noisy than its sample.
    thinning = share * parts[0].sampling.rate + (1 - share) * parts[1].sampling.rate
    lowest, highest = np.quantile(gained, [0.025, 0.975]) / spread * math.sqrt(thinning) * _doubt(influences)
    return float(lowest), float(highest)


def _doubt(influences: Floats) -> float:
    """Student's t over the normal's, since a spread that rests on a few examples is itself unsure.

    The degrees of freedom are Satterthwaite's, which are the number of examples where influences are normal.
    """
    if not influences.any():
        return 1.0
    squares = (influences / np.abs(influences).max()) ** 2
    return INDEPENDENT.critical(3 * float(squares.sum() ** 2 / (squares @ squares))) / Z
