"""Users' measures, each a number for each model and example, and the metrics that are means of one."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .intervals import Design, Interval
from .means import Mean
from .metric import NEAR_PERFECT, WIDTHS, Estimate, Metric, Tally
from .tallies import Floats, Sums


class Seen(NamedTuple):
    """What a run's data show of a measure's scale."""

    lowest: float = -math.inf
    highest: float = math.inf
    excellent: float = 0.0
    """What the best hundredth of examples reach, for the model and dataset where that is best."""
    is_pass_fail: bool = False
    """Whether every row holds 0 or 1."""
    has_fractions: bool = True
    """Whether some example's value is neither 0 nor 1, as a mean of trials may be."""
    humans: Interval = (math.inf, -math.inf)
    """The lowest and the highest of people's values."""


@dataclass(frozen=True)
class Measure:
    number: int
    name: str
    better: Literal["lower", "higher"]
    any_of: tuple[int, ...] = ()
    all_of: tuple[int, ...] = ()
    percentiles: tuple[float, ...] = ()
    seen: Seen = field(default_factory=Seen)
    is_reviewed: bool = False
    """Whether its values are a judge's, and people give theirs on a sample."""

    @property
    def of_judge(self) -> str:
        """The name of the metric that is the plain mean of its values."""
        return f"{self.name}_judge" if self.is_reviewed else self.name

    @property
    def of_people(self) -> str:
        """The same for people's values."""
        return f"{self.name}_human"

    @property
    def value(self) -> str:
        """The column of an example's value, without the model's number."""
        return f"value_{self.number}"

    @property
    def lacks(self) -> str:
        """The same for the share of the example's rows that have no value."""
        return f"lacks_{self.number}"

    @property
    def human(self) -> str:
        """The same for people's value."""
        return f"human_{self.number}"

    @property
    def stands_for(self) -> str:
        """The same for the weight of that review, which is 0 where there is none."""
        return f"stands_for_{self.number}"

    @property
    def of_reviews(self) -> list[str]:
        return [self.human, self.stands_for] if self.is_reviewed else []

    @property
    def valued(self) -> str:
        """The column that says whether any model has a value for the example."""
        return f"valued_{self.number}"

    @property
    def of_tries(self) -> list[str]:
        """The columns of the chances that any, or all, of some tries pass."""
        anys = [f"any_{self.number}_{k}" for k in self.any_of]
        return anys + [f"all_{self.number}_{k}" for k in self.all_of]

    @property
    def bounds(self) -> Interval:
        """A cost that happens to stay under 1 is not bounded by it, and a grade is."""
        if self.seen.lowest < 0:
            return -math.inf, math.inf
        is_share = self.seen.is_pass_fail or (self.better == "higher" and self.seen.highest <= 1)
        return 0.0, 1.0 if is_share else math.inf


@dataclass(frozen=True, kw_only=True)
class OfMeasure(Metric):
    """A metric that a measure gives."""

    source: Measure

    @property
    def measure(self) -> int:
        return self.source.number

    @property
    def perfect(self) -> float:
        """Where no value is the best possible, an excellent one stands in. The very best may be an outlier."""
        return super().perfect if math.isfinite(super().perfect) else self.source.seen.excellent

    def badness(self, value: float) -> float:
        """Below 0 past an excellent value."""
        return value - self.perfect if self.better == "lower" else self.perfect - value

    def least_scale(self, sums: Sums, low: float | None, high: float | None) -> float:
        if low is None or high is None:
            return 0.0
        return min(NEAR_PERFECT * self.span, WIDTHS * (high - low))


@dataclass(frozen=True, kw_only=True)
class MeanOfMeasure(OfMeasure, Mean):
    column: str
    """Without the model's number."""

    @property
    def alias(self) -> str:
        return self.column

    def largest_step(self, costs: Floats) -> float:
        return 0.0 if self.source.seen.has_fractions else 1.0


@dataclass(frozen=True, kw_only=True)
class OfTries(MeanOfMeasure):
    """The chance that any, or all, of some tries pass."""

    def estimate(self, tally: Tally, target: int, design: Design) -> Estimate:
        if not self.source.seen.is_pass_fail:
            return Estimate.undefined(f"{self.source.name} has values other than pass and fail, or 1 and 0")
        return super().estimate(tally, target, design)
