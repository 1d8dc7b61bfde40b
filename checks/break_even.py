"""What the break-even weights say, in words."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .figures import PLAIN, listed
from .findings import Finding

MOST_NOTES = 20


class Flip(NamedTuple):
    weight: float
    low: float | None
    high: float | None
    better_above: str
    worse_above: str


class Note(NamedTuple):
    """A finding about one tag, with the flips that it tells of."""

    finding: Finding
    flips: Sequence[Flip]
    current: float

    @property
    def remoteness(self) -> tuple[bool, bool, float]:
        """Tags with a weight come first, then flips that are no accident, the nearest first."""
        is_bounded = any(flip.low and flip.high for flip in self.flips)
        nearest = min((_ratio(flip.weight, self.current) for flip in self.flips), default=math.inf)
        return self.current == 1, not is_bounded, nearest


def most_telling(
    dataset: str, metric: str, notes: Sequence[Note], idle: Mapping[str, float]
) -> list[Finding]:
    """`idle` has the weights of the tags that cannot move the metric. That is all that is said of those."""
    kept = [note for note in notes if note.finding.slice not in idle]
    kept += [Note(_cannot_move(dataset, metric, tag, current), [], current) for tag, current in idle.items()]
    return [note.finding for note in sorted(kept, key=lambda note: note.remoteness)[:MOST_NOTES]]


def flips(dataset: str, metric: str, tag: str, found: Sequence[Flip], current: float, is_exact: bool) -> Note:
    def at(flip: Flip) -> str:
        return weight_words(flip.weight, flip.low, flip.high, current, *(other.weight for other in found))

    first, *later = found
    about = "" if is_exact else "about "
    message = (
        f"{first.better_above} beats {first.worse_above} once {tag} examples weigh more than "
        f"{about}{at(first)}"
    )
    message += "".join(f", and {flip.better_above} is ahead again above {about}{at(flip)}" for flip in later)
    nearest = min(found, key=lambda flip: _ratio(flip.weight, current))
    return Note(
        _finding(
            f"{message}. They weigh {PLAIN.exact(current)} now.",
            dataset,
            metric,
            tag,
            nearest.weight,
            current,
        ),
        found,
        current,
    )


def never_flips(dataset: str, metric: str, tag: str, leader: str, other: str, current: float) -> Note:
    message = f"No weight of {tag} puts {other} ahead of {leader}. It weighs {PLAIN.exact(current)} now."
    return Note(_finding(message, dataset, metric, tag, None, current), [], current)


def _cannot_move(dataset: str, metric: str, tag: str, current: float) -> Finding:
    message = f"The weight of {tag} cannot move {metric} in {dataset}: it is the same at any weight."
    action = (
        "A weight counts only against other examples that the metric looks at. To hold these to a standard, "
        'put a gate on segment = "tag", or choose a metric such as cost.'
    )
    return _finding(message, dataset, metric, tag, None, current, action)


def weights_by_class(dataset: str, metrics: Sequence[str]) -> Finding:
    message = (
        f"The weights in {dataset} differ only between classes, so they cannot move {listed(metrics, 10)}: "
        "each class counts only against itself there."
    )
    return Finding("break_even", "info", message, None, dataset)


def left_out(dataset: str, metric: str, searched: int, wanted: int) -> Finding:
    message = (
        f"Whether a tag's weight decides the winner by {metric} in {dataset} was tried for only {searched:,} of "
        f"{wanted:,} combinations of a tag and two models: weighted tags and the best models first."
    )
    action = "To try any other, pass --weight to `boresight compare`."
    return Finding("break_even", "info", message, action, dataset, metric=metric)


def _ratio(weight: float, current: float) -> float:
    low, high = sorted((weight, current))
    return high / max(low, 1e-9)


def weight_words(weight: float, low: float | None, high: float | None, *others: float | None) -> str:
    """Such as `3.0 (2.0 to 4.7)`. The interval may have no upper end. The weight is told apart from the `others`."""
    unit = PLAIN.within(0, weight if low is None or high is None else min(weight, high - low)).apart(
        weight, *others
    )
    if low is not None and high is None:
        return f"{unit.value(weight)} ({unit.value(low)} or more)"
    return unit.interval(weight, low, high)


def _finding(
    message: str,
    dataset: str,
    metric: str,
    tag: str,
    value: float | None,
    current: float,
    action: str | None = None,
) -> Finding:
    keys = json.dumps({"tag": tag}, ensure_ascii=False)
    return Finding(
        "break_even", "info", message, action, dataset, None, "tag", tag, keys, None, metric, value, current
    )
