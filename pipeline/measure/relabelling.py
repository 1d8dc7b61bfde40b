"""How far down a list of doubted labels one must go before other labels could reverse two models."""

import bisect
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...checks.ranking import beats
from .metric import Metric
from .tallies import Floats, Ints, Rows

TRACE = 1e-9
"""The share of its weight at which a row shows its influence, and changes nothing."""
STRIDE = 8


class Standing(NamedTuple):
    """One model on lines that stand for the dataset. A line that it has no value on weighs 0."""

    rows: Rows
    value: float
    """Of the metric, on the whole dataset."""
    badness: float
    """What it is ranked by."""


def fewest_to_turn(metric: Metric, ahead: Standing, behind: Standing, lines: Ints) -> int | None:
    """The fewest suspects, from the top, whose labels can put `behind` first. None if all of them cannot.

    `lines` has a column for each suspect: its line under its own label, and below that its lines under other labels.
    Each suspect takes the label that narrows the lead most, by its influence. The metric is then worked out anew.
    """
    suspects = np.arange(lines.shape[1])
    narrowing = _harm(metric, ahead, lines) - _harm(metric, behind, lines)
    is_possible = (ahead.rows.w[lines] > 0) | (behind.rows.w[lines] > 0)
    chosen = lines[np.where(is_possible, narrowing, 0.0).argmax(axis=0), suspects]

    def value(model: Standing, changed: int) -> float:
        counts = np.ones(len(model.rows), dtype=bool)
        counts[lines] = False
        counts[np.where(suspects < changed, chosen, lines[0])] = True
        return _value(metric, model.rows, counts)

    before = [value(model, 0) for model in (ahead, behind)]

    def turns(changed: int) -> bool:
        first, second = (
            model.badness
            + metric.badness(model.value + value(model, changed) - old)
            - metric.badness(model.value)
            for model, old in zip((ahead, behind), before, strict=True)
        )
        return beats(second, first)

    too_few = 0
    while too_few < len(suspects):
        enough = min(max(too_few, 1) * STRIDE, len(suspects))
        if turns(enough):
            return bisect.bisect_left(range(enough), True, lo=too_few + 1, key=turns)
        too_few = enough
    return None


def _value(metric: Metric, rows: Rows, counts: NDArray[np.bool_]) -> float:
    return metric.value(rows.take(counts & (rows.w > 0)))


def _harm(metric: Metric, model: Standing, lines: Ints) -> Floats:
    """To first order, what each of a suspect's labels adds to the model's badness, beyond its own label."""
    share = np.ones(len(model.rows))
    share[lines[1:]] = TRACE
    influence = metric.linearise(model.rows.weighted(model.rows.w * share)).influence / share
    change: Floats = influence[lines] - influence[lines[0]]
    is_better_higher = metric.better == "higher" or model.value < metric.perfect
    return -change if is_better_higher else change
