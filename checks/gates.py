"""Whether a metric keeps its limits, and which models a gate sets apart."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .figures import PLAIN, Unit, counted
from .findings import Advice, Evidence, Finding, LabelMore, Severity
from .ranking import places


class Place(NamedTuple):
    """Where a gate looks. A part is None where the gate found nothing to look at."""

    dataset: str | None = None
    segment: str | None = None
    slice: str | None = None
    slice_keys: str | None = None
    class_: str | None = None

    def __str__(self) -> str:
        part = f"{self.segment} = {self.slice}" if self.segment and self.slice else self.segment or self.slice
        words = [f"for class {self.class_}"] if self.class_ else []
        words += [f"on {part}"] if part and self.segment != "all" else []
        return " ".join([*words, f"in {self.dataset or 'any dataset'}"])


class Reading(NamedTuple):
    """A metric, or how much worse than the champion's it is. Without a value, `reason` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The examples in the metric's own denominator."""
    reason: str | None = None
    at_worst: float | None = None
    """The value with the examples that the model skipped all wrong, where it skipped any."""
    is_withheld: bool = False
    """The model has examples there, and lacks so many values of the measure that it cannot be judged."""


@dataclass(frozen=True)
class Limit:
    gate: int
    """The gate's position in the config, from 1."""
    metric: str
    kind: Literal["min", "max", "max_worsening"]
    bound: float
    severity: Severity
    confident: bool
    model: str | None = None
    """The one model that it is about, if it names one."""
    is_requirement: bool = False
    """It asks for something that the primary metric does not claim to measure, such as speed."""
    unit: Unit = PLAIN

    @property
    def words(self) -> str:
        """Such as `gate 2 asks for at least 90%`."""
        if self.kind == "max_worsening":
            return f"gate {self.gate} allows {self.unit.in_full(self.bound).difference(self.bound)} worse"
        return f"gate {self.gate} asks for at {'least' if self.kind == 'min' else 'most'} {self.unit.exact(self.bound)}"

    def subject(self, place: Place) -> str:
        return f"{self.unit.named(self.metric)} {place}"

    def written(self, value: float, low: float | None = None, high: float | None = None) -> str:
        """With as many digits as it takes to tell the value, and its interval's ends, from the limit."""
        unit = self.unit.within(low, high)
        for end in (value, *((low, high) if self.confident else ())):
            unit = unit.apart(end, self.bound)
        return (unit.difference if self.kind == "max_worsening" else unit.interval)(value, low, high)

    def is_missed_by(self, value: float) -> bool:
        """A value that is off the limit by rounding alone is on it."""
        beyond = value < self.bound if self.kind == "min" else value > self.bound
        return beyond and not math.isclose(value, self.bound, rel_tol=1e-11, abs_tol=1e-14)


class Judged(NamedTuple):
    limit: Limit
    model: str | None
    place: Place
    outcome: Literal["passed", "missed", "unjudged", "evaded"]
    """A gate is evaded where the examples that the model skipped could make it miss."""
    finding: Finding | None


IsBeaten = Callable[[Judged, str], bool]
"""Whether a rival is significantly better than the model that missed, at the place of the miss."""


class Outclassed(NamedTuple):
    """A model's miss of a gate, and the models that pass the gate and are significantly better there."""

    miss: Judged
    rivals: list[str]


def judge(
    limit: Limit, model: str | None, place: Place, reading: Reading, min_n: int, champion: str | None
) -> Judged:
    if limit.kind == "max_worsening" and model == champion:
        return Judged(limit, model, place, "passed", None)
    subject = f"{model}'s {limit.subject(place)}" if model else limit.subject(place)

    def finding(
        severity: Severity, message: str, action: Advice, evidence: Evidence | None = None
    ) -> Finding:
        return Finding(
            "gate",
            severity,
            message,
            action,
            place.dataset,
            model,
            *place[1:4],
            metric=limit.metric,
            value=reading.value,
            bound=limit.bound,
            evidence_for=evidence,
            subject=f"{limit.kind} {limit.bound:.12g}" + (f" for {place.class_}" if place.class_ else ""),
        )

    def unjudged(why: str, action: Advice) -> Judged:
        message = f"{subject} cannot be judged: {why} ({limit.words})."
        return Judged(limit, model, place, "unjudged", finding("warn", message, action, "unchecked"))

    if reading.value is None:
        result = unjudged(reading.reason or "it has no value", "Check the gate's names, and the data.")
        return result._replace(outcome="evaded") if reading.is_withheld else result
    shown = _shown(reading, limit, champion)
    if reading.n < min_n:
        result = unjudged(
            f"it is {shown}, and `min_n` asks for {min_n:,}",
            LabelMore(str(place.dataset), times=2 * min_n / max(reading.n, 1)),
        )
        return result._replace(outcome="evaded") if reading.is_withheld else result
    if not limit.is_missed_by(reading.value):
        if reading.at_worst is not None and limit.is_missed_by(reading.at_worst):
            why = f"it is {shown}, but the examples that {model} skipped could take it past the limit"
            why += f" ({reading.reason})" if reading.reason else ""
            return unjudged(why, "Log a prediction, and each measure, for every example.")._replace(
                outcome="evaded"
            )
        return Judged(limit, model, place, "passed", None)
    message = f"{subject} is {shown}, and {limit.words}."
    if limit.confident:
        nearest = reading.high if limit.kind == "min" else reading.low
        if nearest is None:
            return unjudged(f"it is {shown}, with no interval", LabelMore(str(place.dataset)))
        if not limit.is_missed_by(nearest):
            message += " That could be chance, and the gate is `confident`, so it passes."
            return Judged(
                limit,
                model,
                place,
                "passed",
                finding(
                    "info",
                    message,
                    LabelMore(str(place.dataset), times=_to_tell(limit, reading.value, nearest)),
                ),
            )
    severity = limit.severity if champion in (None, model) else "warn"
    action = "See where it goes wrong with `boresight slices` and `boresight mistakes`."
    return Judged(limit, model, place, "missed", finding(severity, message, action))


def outclassed(
    model: str, judged: Sequence[Judged], models: Sequence[str], is_beaten: IsBeaten
) -> Iterator[Outclassed]:
    """A rival must miss the gate nowhere, pass wherever the model misses, and be significantly better there.

    Requirements do not count: the metric is not meant to know of them.
    """
    misses = [result for result in judged if result.outcome == "missed" and not result.limit.is_requirement]
    passes = {(result.model, result.limit, result.place) for result in judged if result.outcome == "passed"}
    for gate in sorted({miss.limit.gate for miss in misses if miss.model == model}):
        own = [miss for miss in misses if miss.limit.gate == gate and miss.model == model]
        failing = {miss.model for miss in misses if miss.limit.gate == gate}
        rivals = [
            rival
            for rival in models
            if rival not in failing and all((rival, miss.limit, miss.place) in passes for miss in own)
        ]
        for miss in own:
            if better := [rival for rival in rivals if is_beaten(miss, rival)]:
                yield Outclassed(miss, better)
                break


def barred(models: Sequence[str], judged: Sequence[Judged], is_beaten: IsBeaten) -> set[str]:
    """The models that miss a gate which a rival passes."""
    return {model for model in models if any(outclassed(model, judged, models, is_beaten))}


def leader_outclassed(
    badness: Mapping[str, float], judged: Sequence[Judged], is_beaten: IsBeaten
) -> list[Outclassed]:
    """The gates that the best model misses and a rival passes. A rival that ties for first place does not count."""
    place = places(badness)
    order = list(place)
    return (
        [found for found in outclassed(order[0], judged, order, is_beaten) if place[found.rivals[0]] > 1]
        if order
        else []
    )


def _to_tell(limit: Limit, value: float, nearest: float) -> float:
    """How many times the labels would take the interval past the limit four times in five, if the value held."""
    return 2 * ((value - nearest) / (value - limit.bound)) ** 2


def _shown(reading: Reading, limit: Limit, champion: str | None) -> str:
    assert reading.value is not None
    text = limit.written(reading.value, reading.low, reading.high)
    worse = f" worse than {champion}'s" if limit.kind == "max_worsening" else ""
    return f"{text}{worse} on {counted(reading.n, 'example')}"
