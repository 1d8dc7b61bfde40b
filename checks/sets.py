"""Whether train, dev and test are sound among themselves, and what counts as a move of the metric."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

from .drift import POOL
from .figures import PLAIN, Unit, listed, turned
from .findings import Action, Advice, Finding, LabelMore
from .values import Comparison

FOR_AGREEMENTS = 2.0
"""Allows for the labels that go to agreements, and to disagreements on which both models are wrong."""
POWER = 0.8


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
    least_scale: float = 0.0
    unit: Unit = PLAIN
    reach: tuple[float, float] | None = None
    """Of an estimate: the 95% interval of the value that it ends at."""
    is_routed: bool = False
    """`start` allows for the model's getting only some kinds of traffic."""

    @property
    def end(self) -> float:
        return self.start + self.change

    @property
    def distance(self) -> float:
        """The reference's distance from perfect."""
        return abs(self.start - self.perfect)

    @property
    def scale(self) -> float:
        """What a change is large or small against. A distance near zero would make any change large."""
        return max(self.distance, self.least_scale)

    @property
    def margin(self) -> float:
        return self.tolerance * self.scale

    @property
    def has_moved(self) -> bool:
        return self.low > self.margin + 1e-12 or self.high < -self.margin - 1e-12

    @property
    def is_worse(self) -> bool:
        return abs(self.end - self.perfect) > self.distance

    @property
    def digits(self) -> Unit:
        return self.unit.within(*self.reach or (self.low, self.high)).apart(self.start, self.end)

    @property
    def subject(self) -> str:
        return f"{self.model}'s {'' if self.weighted else 'unweighted '}{self.unit.named(self.metric)}"

    @property
    def against(self) -> str:
        routed = " examples like its own traffic" if self.is_routed else ""
        return f"against {self.digits.value(self.start)} on {self.reference}{routed}"

    @property
    def words(self) -> str:
        """Of a change that was measured."""
        size = self.digits.difference(*turned((self.change, self.low, self.high)))
        return (
            f"{self.subject} is {self.digits.value(self.end)} on {self.dataset}, {self.against}: "
            f"a {'rise' if self.change > 0 else 'fall'} of {size}"
        )

    @property
    def expected(self) -> str:
        """Of a change that was estimated."""
        ends = f" ({self.digits.ends(*self.reach)})" if self.reach else ""
        return f"{self.subject} would be about {self.digits.value(self.end)} in {self.dataset}{ends}, {self.against}"

    def finding(self, check_name: str, message: str, action: Advice, changes_sets: bool = True) -> Finding:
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
        f"{seen}, so results on {held_out} may be too good.",
        Action("split", mend + (numbered if key == "id" else ", which keeps groups together.")),
        held_out,
        value=shared / n,
        evidence_for="change_sets",
    )


def labels_missing(dataset: str, labelled: int, wanted: int | None) -> Iterator[Finding]:
    """Until a new set is labelled it holds only what was reused, which is the very mix that it should replace."""
    if wanted and labelled < wanted:
        yield Finding(
            "labels_missing",
            "warn",
            f"{dataset} is still missing {wanted - labelled:,} of its {wanted:,} labels.",
            f"Label the rest of {dataset}; in a file from `resample`, needs_label marks them. If they will never come, "
            f"set its min_labels to {labelled}.",
            dataset,
            value=wanted - labelled,
            bound=wanted,
            evidence_for="inconclusive",
        )


def dev_against_test(move: Move, differing: Sequence[str]) -> Finding | None:
    """`differing` are the columns in which the two sets differ, leaving out models' outputs."""
    if move.has_moved and differing:
        return move.finding("dev_test_differ", _unlike(move, differing), POOL)
    if move.has_moved and move.is_worse:
        message = (
            f"{move.words}. The two sets look alike, so the model has been tuned to fit {move.reference}."
        )
        words = "Get a new dev set, with `boresight resample`."
        return move.finding(
            "dev_overfitted",
            message,
            Action("resample", f"{words} Do not tune on {move.dataset}.", reuse=False),
        )
    return None


def train_against_held_out(move: Move, differing: Sequence[str], can_tell: bool = True) -> Finding | None:
    """`can_tell` is whether anything would show that the sets differ: features to compare, or a train_dev set."""
    if not (move.has_moved and move.is_worse):
        return None
    if differing:
        return move.finding("train_differs", _unlike(move, differing), POOL, changes_sets=False)
    if not can_tell:
        return move.finding(
            "train_gap",
            f"{move.words}. With no features to compare, it cannot be told whether the model fails to generalise "
            "or the two sets hold different data.",
            "Keep some of the training data out of training, and name it as the dataset train_dev. "
            "`boresight ladder` then splits the gap.",
            changes_sets=False,
        )
    return move.finding(
        "overfitting",
        f"{move.words}. The model has overfitted its training data.",
        "Regularise it, simplify it, use fewer dimensions, or train on more data.",
        changes_sets=False,
    )


def train_dev_against_held_out(move: Move) -> Finding | None:
    if not (move.has_moved and move.is_worse):
        return None
    return move.finding(
        "data_mismatch",
        f"{move.words}. It was trained on neither, so {move.dataset} holds other data than it learned from.",
        f"Train on examples that are more like {move.dataset}'s. `boresight ladder` shows what else there is to gain.",
        changes_sets=False,
    )


def _unlike(move: Move, differing: Sequence[str]) -> str:
    return (
        f"{move.words}. The two sets differ in {listed(map(repr, differing))}, so the gap need not come "
        "from overfitting."
    )


class Aim(NamedTuple):
    """What a comparison of two models should be able to find. Every count of examples needed comes from here."""

    margin: float
    """A difference that is too small to matter."""
    level: float
    """The p-value that a decision takes."""

    def needs(self, n: int, half: float, difference: float) -> tuple[float, int | None]:
        """The difference to look for, and the examples that it takes; None where `n` are enough."""
        wanted = max(abs(difference), self.margin)
        needed = labels_needed(n, half, wanted, self.level) if wanted else 0
        return wanted, needed if needed > n else None


def would_take(needed: int, difference: float, unit: Unit, examples: str) -> str:
    return f"It would take about {needed:,} {examples} to find a difference of {unit.difference(difference)}."


def too_small(
    row: Comparison, best: str, aim: Aim, alpha: float, unit: Unit = PLAIN, examples: str = "examples"
) -> Iterator[Finding]:
    """For two models that the set does not tell apart, unless it shows that they are within the margin."""
    if row.p_value is None or row.p_value < alpha or row.low is None or row.high is None:
        return
    difference, half = abs(row.difference), (row.high - row.low) / 2
    wanted, needed = aim.needs(row.n, half, difference)
    if difference + half <= aim.margin or not needed:
        return
    digits = unit.within(row.low, row.high)
    message = (
        f"{row.dataset}'s {row.n:,} {examples} cannot tell {best} from {row.rival(best)}: their "
        f"{unit.named(row.metric)} differs by {digits.difference(*row.gap)}. "
        f"{would_take(needed, wanted, digits, examples)}"
    )
    action = LabelMore(
        row.dataset,
        labels_to_compare(row.metric, row.n, half, needed),
        compare=(best, row.rival(best)),
        otherwise=Action(
            "resample", "Draw larger sets from production, with `boresight resample`.", size=needed
        ),
        present=row.n,
    )
    yield Finding(
        "set_too_small", "warn", message, action, row.dataset, metric=row.metric, value=row.n, bound=needed
    )


def labels_needed(n: int, half: float, difference: float, level: float) -> int:
    """To find a difference four times in five, by a test at this level, where `n` gave a 95% interval of ± `half`."""
    z = NormalDist().inv_cdf
    return rounded_up(n * ((z(1 - level / 2) + z(POWER)) * half / z(0.975) / difference) ** 2)


def labels_to_compare(metric: str, n: int, half: float, at_random: int) -> int:
    """The labels that `sample --compare` needs to do as well as so many at random.

    Two models' errors differ only where they disagree, and the variance that `n` examples gave is about that share.
    """
    if metric not in ("error", "accuracy"):
        return at_random
    disagreeing = n * (half / NormalDist().inv_cdf(0.975)) ** 2
    return min(rounded_up(at_random * disagreeing * FOR_AGREEMENTS), at_random)


def rounded_up(count: float) -> int:
    """To two digits."""
    unit: int = 10 ** max(len(str(int(count))) - 2, 0)
    return math.ceil(count / unit) * unit
