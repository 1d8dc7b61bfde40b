"""Whether train, dev and test are sound among themselves, and what counts as a move of the metric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .drift import POOL, RESAMPLE
from .findings import Finding, figure

POWER_FACTOR = (1.959964 + 0.841621) / 1.959964
"""A difference of this many half-widths of its 95% interval is found four times in five."""


@dataclass(frozen=True)
class Move:
    """How one model's metric changes from one dataset to another, with the 95% interval of the change."""

    model: str
    metric: str
    reference: str
    dataset: str
    start: float
    change: float
    low: float
    high: float
    perfect: float
    tolerance: float
    weighted: bool = True

    @property
    def distance(self) -> float:
        """The reference's distance from perfect."""
        return abs(self.start - self.perfect)

    @property
    def margin(self) -> float:
        return self.tolerance * self.distance

    @property
    def has_moved(self) -> bool:
        return self.low > self.margin + 1e-12 or self.high < -self.margin - 1e-12

    @property
    def is_worse(self) -> bool:
        return abs(self.start + self.change - self.perfect) > self.distance

    @property
    def words(self) -> str:
        metric = self.metric if self.weighted else f"unweighted {self.metric}"
        return (
            f"{self.model}'s {metric} goes from {figure(self.start, 4)} on {self.reference} to "
            f"{figure(self.start + self.change, 4)} on {self.dataset} (a change of {figure(self.low, sign='+')} "
            f"to {figure(self.high, sign='+')}; {figure(self.margin)} is tolerated)"
        )

    def finding(self, check_name: str, message: str, action: str, changes_sets: bool = True) -> Finding:
        return Finding(
            check_name,
            "warn",
            message,
            action,
            self.dataset,
            self.model,
            metric=self.metric,
            value=self.change,
            bound=self.margin,
            evidence_for="change_sets" if changes_sets else None,
        )


def leak(seen: str, held_out: str, key: str, shared: int, n: int) -> Finding:
    """`key` is `id` or `group`."""
    mend = "Take them out of one set, or pool the sets and split them again with `boresight split`"
    numbered = ". If each file only numbers its own rows, give the examples ids that differ between the sets."
    return Finding(
        f"shared_{key}s",
        "warn",
        f"{shared:,} of {held_out}'s {n:,} examples have {'an id' if key == 'id' else 'a group'} that is also in "
        f"{seen}, so {held_out} is not held out from it.",
        mend + (numbered if key == "id" else ", which keeps groups together."),
        held_out,
        value=shared / n,
        evidence_for="change_sets",
    )


def dev_against_test(move: Move, differing: Sequence[str]) -> Finding | None:
    """`differing` are the columns in which the two sets differ, leaving out models' outputs."""
    if move.has_moved and differing:
        return move.finding("dev_test_differ", _unlike(move, differing), f"{POOL} Or: {RESAMPLE}")
    if move.has_moved and move.is_worse:
        return move.finding(
            "dev_overfitted",
            f"{move.words}, and the two sets look alike: tuning has overfitted {move.reference}.",
            f"Get a new, larger dev set, with `boresight resample --size N --out DIR`. Do not tune on {move.dataset}.",
        )
    return None


def train_against_held_out(move: Move, differing: Sequence[str]) -> Finding | None:
    if not (move.has_moved and move.is_worse):
        return None
    if differing:
        return move.finding("train_differs", _unlike(move, differing), POOL, changes_sets=False)
    return move.finding(
        "overfitting",
        f"{move.words}: the model has overfitted its training data.",
        "Regularise it, simplify it, use fewer dimensions, or train on more data.",
        changes_sets=False,
    )


def _unlike(move: Move, differing: Sequence[str]) -> str:
    return (
        f"{move.words}. The two sets differ in {', '.join(map(repr, differing[:5]))}, so the gap need not come "
        "from overfitting."
    )


def too_small(
    dataset: str, models: Sequence[str], metric: str, n: int, difference: float, half: float, margin: float
) -> Finding | None:
    """For two models that the set does not tell apart, unless it shows that they are within the margin."""
    wanted = max(abs(difference), margin)
    if abs(difference) + half <= margin or not wanted:
        return None
    needed = n * (POWER_FACTOR * half / wanted) ** 2
    needed = math.ceil(needed / (unit := 10 ** max(len(str(int(needed))) - 2, 0))) * unit
    return Finding(
        "set_too_small",
        "warn",
        f"{dataset}'s {n:,} examples cannot tell {models[0]} from {models[1]}: their {metric} differs by "
        f"{figure(abs(difference))} ± {figure(half)}. About {needed:,} would find a difference of "
        f"{figure(wanted)} four times in five.",
        f"Label more examples: `boresight resample --size {needed} --out DIR` chooses them.",
        dataset,
        metric=metric,
        value=n,
        bound=needed,
    )
