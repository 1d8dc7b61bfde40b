"""Chooses a threshold for a stated aim, from the weight of positives and negatives at each score."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .intervals import INDEPENDENT, Interval, cautious_wilson
from .metric import Tally
from .metrics import for_task
from .tallies import Floats, Mask, Sums

_NOISE = 1e-12  # sums of weights differ this much with their order, and that must not decide anything


class Point(NamedTuple):
    """What a threshold gives. A score at or above it is positive; with None, nothing is."""

    threshold: float | None
    precision: float | None
    recall: float | None
    fpr: float | None
    f1: float | None
    cost: float | None


@dataclass(frozen=True)
class Aim:
    """The best value of one measure, among the thresholds that keep every limit."""

    best: Literal["precision", "recall", "f1", "cost"]
    min_precision: float | None = None
    min_recall: float | None = None
    max_fpr: float | None = None

    @property
    def limits(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if name != "best" and value is not None}

    def with_limit(self, name: str, value: float) -> "Aim":
        return Aim(self.best, **self.limits | {name: value})

    def is_kept_within(self, intervals: Mapping[str, Interval]) -> bool:
        """Whether the worse end of each interval keeps its limit."""
        ends = {"precision": 0, "recall": 0, "fpr": 1}
        worst = {name: intervals[name][end] if name in intervals else None for name, end in ends.items()}
        return self.is_kept_by(Point(threshold=None, f1=None, cost=None, **worst))

    def is_kept_by(self, point: Point) -> bool:
        return bool(_keeps(self, {name: np.array(value, float) for name, value in point._asdict().items()}))


class TradeOff:
    """Every threshold that makes a difference, from the strictest, at which nothing is positive."""

    def __init__(
        self,
        score: ArrayLike,
        positive: ArrayLike,
        negative: ArrayLike,
        *,
        false_positive_cost: float = 1.0,
        false_negative_cost: float = 1.0,
    ) -> None:
        scores, positives, negatives = (np.asarray(each, float) for each in (score, positive, negative))
        weighs = positives + negatives > 0
        distinct, index = np.unique(-scores[weighs], return_inverse=True)
        tp = np.cumsum(np.append(0.0, np.bincount(index, positives[weighs])))
        fp = np.cumsum(np.append(0.0, np.bincount(index, negatives[weighs])))
        fn = tp[-1] - tp
        with np.errstate(invalid="ignore"):
            self._measures: dict[str, Floats] = {
                "threshold": np.append(np.inf, -distinct),
                "precision": tp / (tp + fp),
                "recall": tp / tp[-1],
                "fpr": fp / fp[-1],
                "f1": 2 * tp / (2 * tp + fp + fn),
                "cost": (false_positive_cost * fp + false_negative_cost * fn) / (tp[-1] + fp[-1]),
            }
        self.thresholds = self._measures["threshold"]
        self.costs = np.array([[0.0, false_positive_cost], [false_negative_cost, 0.0]])
        self.has_both_classes = bool(tp[-1] > 0 and fp[-1] > 0)

    def at(self, threshold: float | None) -> Point:
        """What any threshold gives here, such as one that was chosen on another dataset."""
        index = 0 if threshold is None else int(np.sum(self.thresholds >= threshold)) - 1
        return self._point(index)

    def choose(self, aim: Aim, among: Mask | bool = True) -> Point | None:
        """None where no threshold keeps the limits. Ties go to more recall, then to fewer false positives."""
        measures = self._measures
        merit = -measures["cost"] if aim.best == "cost" else measures[aim.best]
        candidates = _keeps(aim, measures) & ~np.isnan(merit) & among
        if not (self.has_both_classes and candidates.any()):
            return None
        for criterion in (merit, measures["recall"]):
            top = criterion[candidates].max()
            candidates &= criterion >= top - _NOISE * abs(top)
        return self._point(int(np.argmax(candidates)))

    def _point(self, index: int) -> Point:
        values = (float(self._measures[name][index]) for name in Point._fields)
        return Point(*(value if np.isfinite(value) else None for value in values))


def intervals_at(threshold: float | None, tally: Mapping[str, Floats], unseen: float) -> dict[str, Interval]:
    """Of precision, recall and fpr, where they are defined. `tally` has the columns of `score_tallies`."""
    tp, fn, fp, tn = _cells(threshold, tally)
    shares = {"precision": (tp, fp), "recall": (tp, fn), "fpr": (fp, tn)}
    allowed = unseen_by_share(tally, unseen)
    return {
        name: cautious_wilson(hits, misses, hits2, misses2, allowed[name], INDEPENDENT)
        for name, ((hits, hits2), (misses, misses2)) in shares.items()
        if hits2 + misses2 > 0
    }


def unseen_by_share(tally: Mapping[str, Floats], unseen: float) -> dict[str, float]:
    """The `unseen` weight of precision, recall and fpr, from that of all the examples.

    Where one class was sampled down, a false positive weighs far more or less than the true ones beside it, and
    precision allows for that. Recall and fpr each see one class, so they need nothing where weights go by class alone.
    """
    sides = ("positive", "negative")
    if not (unseen and all(tally[side].any() for side in sides)):
        return dict.fromkeys(("precision", "recall", "fpr"), unseen)
    positive, negative = (float(tally[f"{side}_w2"].sum() / tally[side].sum()) for side in sides)
    within = 0.0 if all(_weigh_alike(tally[side], tally[f"{side}_w2"]) for side in sides) else unseen
    return {"precision": max(unseen, abs(negative - positive)), "recall": within, "fpr": within}


def _weigh_alike(w: Floats, w2: Floats) -> bool:
    """From sums by score. A single score cannot show it."""
    each = w2[w > 0] / w[w > 0]
    return len(each) > 1 and bool(np.allclose(each, each[0], rtol=1e-9, atol=0))


def drawn_intervals_at(
    threshold: float | None, tally: Mapping[str, Floats], heaviest: float, costs: Floats
) -> dict[str, Interval]:
    """Of f1 and cost, which are no shares: as a run at that threshold would give them."""
    w, w2 = np.array(_cells(threshold, tally)).T
    columns = {"actual": np.array([1, 1, 0, 0]), "predicted": np.array([1, 0, 1, 0]), "w": w, "w2": w2}
    sums = Sums({**columns, "n": w, "s": w, "w_max": np.array([heaviest])}, costs)
    matrix = Tally(sums, ("negative", "positive"), ranked={})
    metrics = (metric for metric in for_task("binary") if metric.name in ("f1", "cost"))
    estimates = {metric.name: metric.estimate(matrix, 1, INDEPENDENT) for metric in metrics}
    return {
        name: (found.low, found.high)
        for name, found in estimates.items()
        if found.low is not None and found.high is not None
    }


def _cells(threshold: float | None, tally: Mapping[str, Floats]) -> list[tuple[float, float]]:
    """The weight and the squared weight of the true positives, false negatives, false positives and true negatives."""
    passed = tally["score"] >= (np.inf if threshold is None else threshold)
    return [
        (float(tally[side][rows].sum()), float(tally[f"{side}_w2"][rows].sum()))
        for side in ("positive", "negative")
        for rows in (passed, ~passed)
    ]


def _keeps(aim: Aim, measures: dict[str, Floats]) -> Mask:
    kept = np.ones_like(measures["threshold"], bool)
    if aim.min_precision is not None:
        kept &= measures["precision"] >= aim.min_precision - _NOISE
    if aim.min_recall is not None:
        kept &= measures["recall"] >= aim.min_recall - _NOISE
    if aim.max_fpr is not None:
        kept &= measures["fpr"] <= aim.max_fpr + _NOISE
    return kept
