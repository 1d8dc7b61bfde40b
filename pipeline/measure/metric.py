"""What every metric has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ...checks.figures import PLAIN, Unit
from .intervals import Design, Interval
from .sampling import Sampling
from .tallies import Floats, Rows, Spread, Sums

NO_EXAMPLES = "no example with a weight above 0 can be measured"
NEAR_PERFECT = 0.01
"""A model is near perfect when it lacks less than this share of what a guess lacks."""
WIDTHS = 4
"""A distance from perfect is well measured when it is this many widths of its interval."""


class Estimate(NamedTuple):
    """A metric on a slice. An undefined value is None, with the reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    unweighted: float | None = None
    reason: str | None = None

    @classmethod
    def of(
        cls, value: float, interval: Interval | None, unweighted: float, note: str | None = None
    ) -> "Estimate":
        low, high = (min(interval[0], value), max(interval[1], value)) if interval else (None, None)
        return cls(value, low, high, _defined(unweighted), note)

    @classmethod
    def undefined(cls, reason: str, unweighted: float = math.nan) -> "Estimate":
        return cls(None, unweighted=_defined(unweighted), reason=reason)


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None


class Linear(NamedTuple):
    """A metric on rows, and each row's influence on it: its weight times the derivative by that weight.

    The squares of the influences add up to the value's variance. For a paired difference, subtract the two
    models' influences first; for dependent rows, add them up by group first. An undefined value is NaN.
    """

    value: float
    influence: Floats

    @classmethod
    def undefined(cls, rows: Rows) -> "Linear":
        return cls(math.nan, np.zeros(len(rows)))


class Ranked(NamedTuple):
    """What is kept of a tally of scores, which is too large to hold for every slice and class at once."""

    value: float
    unweighted: float
    variance: float = math.inf
    size: float = 0.0
    """The effective number of examples in the smaller class."""


@dataclass(frozen=True)
class Tally:
    """All that was summed of one model in one slice."""

    sums: Sums
    classes: tuple[str, ...]
    ranked: Mapping[tuple[str, int], Ranked]
    """By the name of a function of ranks, and the class that it sets against the rest."""
    shared: dict[str, Any] = field(default_factory=dict)
    """Work that several metrics need, kept by the first that does it."""
    spreads: Mapping[int, Spread] = field(default_factory=dict)
    """By the number of a measure that has percentiles."""


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    name: str
    about: str
    formula: str
    tasks: tuple[str, ...]
    better: Literal["lower", "higher", "zero"]
    bounds: Interval = (0.0, 1.0)
    unit: Unit = PLAIN
    """How its values are written for people: `SHARE` makes them percentages."""
    bounds_by_task: tuple[tuple[str, Interval], ...] = ()
    """Narrower bounds in some tasks. `for_task` and `lookup` put them in place of `bounds`."""
    needs: Literal["prediction", "score", "probability", "confidence", "ranking", "value"] = "prediction"
    per_class: bool = False
    """It is of one class against the rest: the positive one, or each in turn in a multiclass task."""
    is_symmetric: bool = False
    """Though `per_class`, it is the same for either of two classes."""
    for_each_class: bool = False
    """It has a value for each class. The task sets it."""
    cutoff: int | None = None
    """Of a metric such as `ndcg@10`."""
    centres_labels: ClassVar[bool] = False
    """Its terms use `centre`, the mean label of the slice, so the grains of its sums must be made `apart`."""

    @property
    def alias(self) -> str:
        """Its name in SQL."""
        return self.name.replace("@", "_at_")

    @property
    def measure(self) -> int | None:
        """The number of the user's measure that it is of; None for a built-in metric."""
        return None

    @property
    def fewest_tested(self) -> int:
        """The examples that it takes to test a difference in it."""
        return 0

    @property
    def perfect(self) -> float:
        return {"lower": self.bounds[0], "higher": self.bounds[1], "zero": 0.0}[self.better]

    @property
    def span(self) -> float:
        """The most by which two of its values can differ."""
        return self.bounds[1] - self.bounds[0]

    def unit_for(self, positive: str | None) -> Unit:
        """Its unit, which names a binary task's positive class if the metric depends on which that is."""
        return (
            replace(self.unit, positive=positive) if self.per_class and not self.is_symmetric else self.unit
        )

    def is_apart_from(self, primary: "Metric") -> bool:
        """Whether a gate on it is a requirement. Two built-in metrics judge the same answers, and are not apart."""
        return self.name != primary.name and (self.measure is not None or primary.measure is not None)

    def badness(self, value: float) -> float:
        """The distance from perfect, so lower is better whatever the metric."""
        return abs(value - self.perfect)

    def least_scale(self, sums: Sums, low: float | None, high: float | None) -> float:
        """What stands in for the distance from perfect, as a scale for tolerances, where that is too small to be one.

        A handful of mistakes, or none, is no scale. Many are, however small a share of the examples.
        """
        if low is None or high is None:
            return 0.0
        return min(NEAR_PERFECT * self._badness_of_a_guess(sums), WIDTHS * (high - low))

    def _badness_of_a_guess(self, sums: Sums) -> float:
        """Roughly: a mean loss over classes is low for any model where one class is most of the examples."""
        if not (self.loss and len(sums.costs)):
            return 1.0 if math.isfinite(self.span) else 0.0
        by_class = np.bincount(sums.columns["actual"], sums.columns["w"])
        return float(1 - by_class.max() / by_class.sum()) * (self.largest_step(sums.costs) or 1.0)

    def limits(self, costs: Floats) -> Interval:
        """Its bounds under these costs."""
        return self.bounds

    def span_under(self, costs: Floats) -> float:
        lowest, highest = self.limits(costs)
        return highest - lowest

    @property
    def has_tails(self) -> bool:
        """Whether one example can outweigh any number of others."""
        return False

    @property
    def terms(self) -> Mapping[str, str]:
        """The SQL of what must be summed for it, by name. `{m}` ends the name of a model's column."""
        return {}

    @property
    def row_terms(self) -> Mapping[str, str]:
        """Those of the terms that `linearise` reads."""
        return self.terms

    @property
    def can_be_null(self) -> bool:
        """Whether an example's term can be undefined."""
        return False

    @property
    def always_needs_rows(self) -> bool:
        """Whether its variance needs `design` even when examples are independent."""
        return False

    @property
    def loss(self) -> str | None:
        """Where the metric is the weighted mean of a value that each example has, the SQL of that value."""
        return None

    def largest_step(self, costs: Floats) -> float:
        """How far one example's loss jumps when its prediction changes; 0 where losses do not jump."""
        return 0.0

    def support(self, tally: Tally, target: int) -> int:
        """How many examples its value rests on: its own denominator, such as the positives of recall."""
        return int(tally.sums.total("n"))

    def design(self, rows: Rows, target: int, sampling: Sampling) -> Design:
        """What a sample shows that the variance from sums leaves out."""
        return sampling.design(self.linearise(rows, target).influence, rows.w)

    @abstractmethod
    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        """The value and interval from sums. `target` is the class of a per-class metric."""

    def value(self, rows: Rows) -> float:
        """That of `linearise`, where the influences are not wanted."""
        return self.linearise(rows).value

    @abstractmethod
    def linearise(self, rows: Rows, target: int = 1) -> Linear:
        """The value from rows, and their influence on it."""


def covering(classes: tuple[str, ...], covered: Iterable[int]) -> str | None:
    """The note on a mean over classes that had to leave some out."""
    kept = [classes[index] for index in covered]
    if len(kept) == len(classes):
        return None
    named = ", ".join(kept[:20]) + (f" and {len(kept) - 20} more" if len(kept) > 20 else "")
    return f"covers {len(kept)} of {len(classes)} classes: {named}"
