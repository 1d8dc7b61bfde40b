"""What the other columns say of the examples that now have a suspect value.

If a slice has grown, they look like the reference's examples with that value. If the value was written over
them, they look like the rest.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl
from scipy.special import chdtri

from .sorted_values import ks_distance, ks_noise
from .tallies import Floats, Ints, Mask

Testimony = Literal["genuine", "overwritten", "moved", "unknown"]
"""`moved`: the other columns have changed too, so the examples are like neither."""
FEWEST = 10
MOST_LEVELS = 30
SURE = 3.0
"""Standard errors."""
TELLING = 0.01
UNMOVED = 0.05


def testimony(columns: Sequence[tuple[pl.Series, pl.Series]], had: Mask, has: Mask) -> Testimony:
    """`columns` are the witnesses in the reference and in production. `had` and `has` mark the value in each.

    Naive Bayes scores how much an example is like the rest. Each half of the reference is scored by the other.
    """
    if min(had.sum(), (~had).sum(), has.sum()) < FEWEST:
        return "unknown"
    half, their_half = np.arange(len(had)) % 2, np.arange(len(has)) % 2
    ours, theirs = np.zeros(len(had)), np.zeros(len(has))
    for known, seen in (_levels(*column) for column in columns):
        for fitted in (0, 1):
            ratios = _log_ratios(known[half == fitted], had[half == fitted], TELLING / len(columns))
            ours[half != fitted] += ratios[known[half != fitted]]
            theirs[their_half != fitted] += ratios[seen[their_half != fitted]]
    genuine, rest, now = ours[had], ours[~had], theirs[has]
    gap = rest.mean() - genuine.mean()
    if gap <= SURE * np.hypot(_error(genuine), _error(rest)):
        return "unknown"
    # Where they would lie from the genuine (0) to the rest (1), had all the growth been written over others.
    expected = 1 - had.mean() / has.mean()
    place = (now.mean() - genuine.mean()) / gap
    if place < expected / 2:
        return "genuine"
    is_sure = place * gap > SURE * np.hypot(_error(genuine), _error(now))
    # Writing over a column leaves the others as they were. A narrow population can land on their mean, too.
    if ks_distance(np.sort(ours), np.sort(theirs)) > UNMOVED + ks_noise(len(ours), len(theirs)):
        return "moved"
    return "overwritten" if is_sure and abs(place - expected) < expected / 2 else "unknown"


def _levels(known: pl.Series, seen: pl.Series) -> tuple[Ints, Ints]:
    """Deciles of a number, or the commonest values of anything else. The last level is for all others and null."""
    both = pl.concat([known, seen])
    if known.dtype.is_numeric() and known.n_unique() > MOST_LEVELS:
        edges = np.nanquantile(known.to_numpy(), np.arange(1, 10) / 10, method="lower")
        levels = np.where(both.is_null(), MOST_LEVELS, np.searchsorted(edges, both.to_numpy()))
    else:
        counts = known.drop_nulls().alias("value").value_counts().sort("count", "value", descending=True)
        common = counts["value"].head(MOST_LEVELS)
        numbered = both.replace_strict(common, range(len(common)), default=MOST_LEVELS, return_dtype=pl.Int64)
        levels = numbered.to_numpy()
    return levels[: len(known)], levels[len(known) :]


def _log_ratios(levels: Ints, had: Mask, alpha: float) -> Floats:
    """By level; all zero for a column that has nothing significant to tell."""
    counts = np.array([np.bincount(levels[rows], minlength=MOST_LEVELS + 1) for rows in (had, ~had)])
    overall = counts.sum(axis=0) / len(levels)
    expected, used = np.outer(counts.sum(axis=1), overall), overall > 0
    ratios = np.zeros(MOST_LEVELS + 1)
    if used.sum() > 1 and expected[:, used].all():
        chi2 = ((counts - expected)[:, used] ** 2 / expected[:, used]).sum()
        if chi2 > chdtri(used.sum() - 1, alpha):
            shares = (counts + FEWEST * overall)[:, used] / (counts.sum(axis=1, keepdims=True) + FEWEST)
            ratios[used] = np.log(shares[1] / shares[0])
    return ratios


def _error(scores: Floats) -> float:
    return float(scores.std() / np.sqrt(len(scores)))
