"""Whether a metric keeps its limits, and which models a gate sets apart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .findings import Evidence, Finding, Severity, figure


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
    reason: str | None = None


@dataclass(frozen=True)
class Limit:
    gate: int
    """The gate's position in the config, from 1."""
    metric: str
    kind: Literal["min", "max", "max_worsening"]
    bound: float
    severity: Severity
    confident: bool

    def is_missed_by(self, value: float) -> bool:
        """A value that is off the limit by rounding alone is on it."""
        beyond = value < self.bound if self.kind == "min" else value > self.bound
        return beyond and not math.isclose(value, self.bound, rel_tol=1e-11, abs_tol=1e-14)


class Judged(NamedTuple):
    limit: Limit
    model: str | None
    place: Place
    outcome: Literal["passed", "missed", "unjudged"]
    finding: Finding | None


class Outclassed(NamedTuple):
    """A model's first miss of a gate, and the models that pass that gate."""

    miss: Judged
    rivals: list[str]


def judge(
    limit: Limit, model: str | None, place: Place, reading: Reading, min_n: int, champion: str | None
) -> Judged:
    subject = f"{model}'s {limit.metric} {place}" if model else f"{limit.metric} {place}"
    wanted = f"gates[{limit.gate}] has {limit.kind} = {limit.bound:.12g}"

    def finding(severity: Severity, message: str, action: str, evidence: Evidence | None = None) -> Finding:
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
        )

    def unjudged(why: str, action: str) -> Judged:
        message = f"{subject} cannot be judged: {why} ({wanted})."
        return Judged(limit, model, place, "unjudged", finding("warn", message, action, "unchecked"))

    if reading.value is None:
        return unjudged(reading.reason or "it has no value", "Check the gate's names, and the data.")
    shown = _shown(reading, limit, champion)
    if reading.n < min_n:
        return unjudged(f"it is {shown}, and min_n is {min_n}", "Label more examples there.")
    if not limit.is_missed_by(reading.value):
        return Judged(limit, model, place, "passed", None)
    message = f"{subject} is {shown}; {wanted}."
    if limit.confident:
        nearest = reading.high if limit.kind == "min" else reading.low
        if nearest is None:
            return unjudged(f"it is {shown}, with no interval", "Label more examples there.")
        if not limit.is_missed_by(nearest):
            message += " The interval reaches the limit, so this confident gate is not missed."
            return Judged(limit, model, place, "passed", finding("info", message, "More labels would tell."))
    severity = limit.severity if champion in (None, model) else "warn"
    action = "See where it goes wrong with `boresight slices` and `boresight mistakes`."
    return Judged(limit, model, place, "missed", finding(severity, message, action))


def outclassed(model: str, judged: Sequence[Judged], models: Sequence[str]) -> Iterator[Outclassed]:
    """A rival passes a gate if it misses it nowhere, and passes wherever the model misses."""
    misses = [one for one in judged if one.outcome == "missed"]
    for gate in sorted({one.limit.gate for one in misses if one.model == model}):
        own = [one for one in misses if one.limit.gate == gate and one.model == model]
        failing = {one.model for one in misses if one.limit.gate == gate}
        passes = {(one.model, one.limit, one.place) for one in judged if one.outcome == "passed"}
        rivals = [
            rival
            for rival in models
            if rival not in failing and all((rival, one.limit, one.place) in passes for one in own)
        ]
        if rivals:
            yield Outclassed(own[0], rivals)


def _shown(reading: Reading, limit: Limit, champion: str | None) -> str:
    """With as many digits as it takes to tell the value from the limit."""
    assert reading.value is not None
    digits = next((d for d in range(4, 13) if figure(reading.value, d) != figure(limit.bound, d)), 4)
    text = figure(reading.value, digits)
    if reading.low is not None and reading.high is not None:
        text += f" [{figure(reading.low, 4)}, {figure(reading.high, 4)}]"
    worse = f" worse than {champion}'s" if limit.kind == "max_worsening" else ""
    return f"{text}{worse} on {reading.n:,} example{'s' * (reading.n != 1)}"
