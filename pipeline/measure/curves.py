"""ROC and precision-recall curves, thinned for storage."""

import math

import numpy as np

from .matrix import ratio
from .tallies import Floats, Ints

MOST_POINTS = 200


def curve(
    score: Floats, found: Floats, false: Floats, miss_cost: float, false_alarm_cost: float
) -> dict[str, Floats] | None:
    """From (0, 0), where the threshold is NaN, to (1, 1). None without both positives and negatives.

    It is given the falling scores that have any weight, and the weight of positives and negatives that each lets pass.
    """
    if not len(score) or not found[-1] or not false[-1]:
        return None
    kept = _thinned(found, false) if len(score) >= MOST_POINTS else slice(None)
    threshold, found, false = (
        np.concatenate(([first], values[kept]))
        for first, values in ((np.nan, score), (0.0, found), (0.0, false))
    )
    return {
        "threshold": threshold,
        "tpr": found / found[-1],
        "fpr": false / false[-1],
        "precision": ratio(found, found + false),
        "cost": ((found[-1] - found) * miss_cost + false * false_alarm_cost) / (found[-1] + false[-1]),
    }


def _thinned(found: Floats, false: Floats) -> Ints:
    """Points of the whole curve. They are evenly spaced along the ROC curve and the log of the number passed
    together, so that the high scores of a rare class keep their detail.
    """
    last = len(found) - 1

    def way(at: Ints) -> Floats:
        along = found[at] / found[-1] + false[at] / false[-1] + np.log1p(at + 1) / math.log(last + 2) / 2
        return np.asarray(np.round(along, 9))

    # Each point is first found to within a stride, so that the way is worked out at few of the scores.
    stride = math.isqrt(len(found) // MOST_POINTS)
    coarse = way(np.append(np.arange(stride - 1, last, stride), last))
    wanted = np.linspace(0, coarse[-1], MOST_POINTS)[1:]
    first = np.searchsorted(coarse, wanted) * stride
    near = way(np.minimum(first[:, None] + np.arange(stride - 1), last))
    return np.unique(first + (near < wanted[:, None]).sum(axis=1))
