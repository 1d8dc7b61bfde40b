"""The thresholds at which the true precision, recall and false positive rate keep their limits, with 95% confidence.

Of many thresholds, some look good by luck, so one cannot take any whose own interval keeps a limit. Thresholds are
tested in a fixed order, from the safest, and the first failure ends the walk: a wrong one is then accepted only if
the first wrong one is. Recall and the false positive rate have a safest end. Precision has none, since few examples
pass the strictest thresholds, so it gets several starts, which share the risk.
"""

import itertools
from collections.abc import Mapping

import numpy as np
from scipy import special

from .tallies import Floats, Ints, Mask
from .thresholds import Aim, Point, TradeOff, unseen_by_share

RISK = 0.05
"""The chance that any limit is broken. The limits of an aim share it."""
LARGEST_LEVEL = 0.025
"""Of one test. It is one tail of a 95% interval, so the interval of an accepted threshold keeps the limit too."""
START_RATIO = 2**0.5
"""Between the weights that pass two neighbouring starts."""
MORE_LABELS = (1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
_STEPS = 1000


class Confidence:
    def __init__(self, curve: TradeOff, tally: Mapping[str, Floats], unseen: float) -> None:
        """`tally` is what the curve was made from, with squared weights. `unseen` is as for `cautious_wilson`."""
        self._curve, self._tally, self._unseen = curve, tally, unseen
        self._allowed = unseen_by_share(tally, unseen)
        order = np.argsort(-tally["score"])
        passing = np.searchsorted(-tally["score"][order], -curve.thresholds, side="right")
        # Each has a row of weights and a row of squared weights, and a column for each threshold.
        self._tp, self._fp = (
            np.stack(
                [np.append(0.0, np.cumsum(tally[name][order]))[passing] for name in (side, f"{side}_w2")]
            )
            for side in ("positive", "negative")
        )

    def choose(self, aim: Aim) -> Point | None:
        return self._curve.choose(aim, among=self.accepted(aim))

    def accepted(self, aim: Aim) -> Mask:
        """Which of the curve's thresholds keep all the aim's limits with confidence."""
        tp, fp, risk = self._tp, self._fp, RISK / max(len(aim.limits), 1)
        fn, tn = tp[:, -1:] - tp, fp[:, -1:] - fp
        accepted, first = np.ones(tp.shape[1], bool), np.zeros(1, np.int64)
        if aim.min_precision:
            p_values = self._p_values("precision", tp, fp, aim.min_precision)
            accepted &= _walked(p_values, self._starts(aim.min_precision), risk)
        if aim.min_recall:
            accepted &= _walked(self._p_values("recall", tp, fn, aim.min_recall)[::-1], first, risk)[::-1]
        if aim.max_fpr is not None and aim.max_fpr < 1:
            accepted &= _walked(self._p_values("fpr", tn, fp, 1 - aim.max_fpr), first, risk)
        return accepted

    def strictest(self, aim: Aim, limit: str) -> float | None:
        """To a thousandth, how strict that limit can be beside the aim's others, and be kept with confidence."""
        found, loose, strict = None, 0, _STEPS
        while strict - loose > 1:
            middle = (loose + strict) // 2
            value = (_STEPS - middle if limit == "max_fpr" else middle) / _STEPS
            if self.choose(aim.with_limit(limit, value)):
                found, loose = value, middle
            else:
                strict = middle
        return found

    def labels_needed(self, aim: Aim) -> float | None:
        """How many times as many examples would meet the aim, were they just like these. None if too many."""
        for times in MORE_LABELS:
            more = {
                name: values if name == "score" else values * times for name, values in self._tally.items()
            }
            if Confidence(self._curve, more, self._unseen).choose(aim):
                return times
        return None

    def _p_values(self, name: str, hits: Floats, misses: Floats, least: float) -> Floats:
        """Against a share of hits of only `least`: by the exact test or by Wilson's, whichever is more in doubt.

        The share and its n are those behind the low end of `cautious_wilson`.
        """
        half = self._allowed[name] / 2
        (hit, hit2), (miss, miss2) = hits, (misses[0] + half, misses[1] + half**2)
        with np.errstate(invalid="ignore", divide="ignore"):
            total = hit + miss
            share = hit / total
            variance = (hit2 * (1 - share) ** 2 + miss2 * share**2) / total**2
            n = np.fmin(total**2 / (hit2 + miss2), share * (1 - share) / variance)
            exact = special.betainc(n * share, n * (1 - share) + 1, least)
            wilson = special.ndtr((least - share) * np.sqrt(n / (least * (1 - least))))
        return np.where(hit > 0, np.maximum(exact, wilson), 1.0)

    def _starts(self, least: float) -> Ints:
        """Where walks for precision begin: enough examples pass to prove it, and not too many for the positives."""
        weight, weight2 = self._tp + self._fp
        marks = weight[-1] / START_RATIO ** np.arange(80)
        starts: Ints = np.unique(np.searchsorted(weight, marks))
        with np.errstate(invalid="ignore"):
            enough = least ** (weight[starts] ** 2 / weight2[starts]) <= LARGEST_LEVEL
        return np.compress(enough & (least * weight[starts] <= self._tp[0, -1]), starts)


def _walked(p_values: Floats, starts: Ints, risk: float) -> Mask:
    """What is accepted from each start up to a failure. A walk that reaches the next start hands its risk on."""
    accepted, level = np.zeros(len(p_values), bool), 0.0
    for start, end in itertools.pairwise([*starts, len(p_values)]):
        level += risk / len(starts)
        accepted[start:end] = np.logical_and.accumulate(p_values[start:end] <= min(level, LARGEST_LEVEL))
        if not accepted[end - 1]:
            level = 0.0
    return accepted
