"""ROC and precision-recall curves, thinned for storage."""

import numpy as np

from .confusion import ratio
from .tallies import Floats, Ranks

MOST_POINTS = 200


def curve(ranks: Ranks, miss_cost: float, false_alarm_cost: float) -> dict[str, Floats] | None:
    """From (0, 0), where the threshold is NaN, to (1, 1). None without both positives and negatives.

    Every point lies on the whole curve. Those kept are evenly spaced along the ROC curve and the log of the
    number passed together, so that the high scores of a rare class keep their detail.
    """
    counted = ranks.positive + ranks.negative > 0
    found, false = (np.append(0.0, side[counted].cumsum()) for side in (ranks.positive, ranks.negative))
    if not found[-1] or not false[-1]:
        return None
    kept = np.arange(len(found))
    if len(found) > MOST_POINTS:
        way = np.round(found / found[-1] + false / false[-1] + np.log1p(kept) / np.log(len(kept)) / 2, 9)
        kept = np.unique(np.searchsorted(way, np.linspace(0, way[-1], MOST_POINTS)))
    found, false = found[kept], false[kept]
    return {
        "threshold": np.append(np.nan, ranks.score[counted])[kept],
        "tpr": found / found[-1],
        "fpr": false / false[-1],
        "precision": ratio(found, found + false),
        "cost": ((found[-1] - found) * miss_cost + false * false_alarm_cost) / (found[-1] + false[-1]),
    }
