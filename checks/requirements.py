"""Requirements: gates that say which models may ship, and leave the primary metric to rank those."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from .gates import IsBeaten, Judged

_ACTION = "`boresight report` plots the models against the limit. Ship one that meets it, or move the limit."


def graded(judged: Sequence[Judged], champion: str | None, muted: Collection[Judged] = ()) -> list[Judged]:
    """With no champion, a miss of a requirement fails the run only where it leaves no model to ship."""
    binding = [found for found in judged if found.limit.is_requirement and found.limit.severity == "fail"]
    out = {found.model for found in binding if found.outcome in ("missed", "evaded") and found not in muted}
    leaves_a_model = any(found.model and found.model not in out for found in binding)
    results = []
    for found in judged:
        if found.limit.is_requirement and found.outcome == "missed" and found.finding:
            severity = "warn" if champion is None and leaves_a_model else found.finding.severity
            found = found._replace(finding=replace(found.finding, severity=severity, action=_ACTION))
        results.append(found)
    return results


def missing(judged: Sequence[Judged]) -> dict[str, str]:
    """The models that miss a requirement, each with the words for its first miss."""
    words: dict[str, str] = {}
    for found in judged:
        if found.limit.is_requirement and found.outcome == "missed" and found.model and found.finding:
            limit, value = found.limit, found.limit.written(found.finding.value or 0.0)
            worse = " worse than the champion's" if limit.kind == "max_worsening" else ""
            words.setdefault(
                found.model,
                f"misses a gate (its {limit.subject(found.place)} is {value}{worse}, and {limit.words})",
            )
    return words


def unproven(model: str, judged: Sequence[Judged]) -> str | None:
    """Why a model that misses no requirement is still not known to meet them: one could judge it nowhere."""
    judged_by = {found.limit for found in judged if found.model == model and found.outcome != "unjudged"}
    for limit in (found.limit for found in judged):
        if limit.is_requirement and limit.model in (None, model) and limit not in judged_by:
            return f"could not be judged by gate {limit.gate}, on {limit.unit.named(limit.metric)}"
    return None


def explain(better: str, worse: str, judged: Sequence[Judged], is_beaten: IsBeaten) -> bool:
    """Whether the requirements already say why users prefer one model, so that the metric need not.

    The other model misses one, which theirs meets in that place or is significantly nearer to.
    """
    theirs = {(found.limit, found.place): found for found in judged if found.model == better}
    for miss in judged:
        if miss.model == worse and miss.limit.is_requirement and miss.outcome == "missed":
            own = theirs.get((miss.limit, miss.place))
            if own and own.outcome == "passed":
                return True
            if own and own.outcome == "missed" and _gap(own) < _gap(miss) and is_beaten(miss, better):
                return True
    return False


def _gap(miss: Judged) -> float:
    assert miss.finding and miss.finding.value is not None
    return abs(miss.finding.value - miss.limit.bound)


def round_number(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half between two others, and the most central of those."""
    middle, reach = (low + high) / 2, (high - low) / 4
    first = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(first, first - 17, -1):
        for digit in (10, 5):
            step = digit * 10.0 ** (power - 1)
            if abs((number := round(middle / step) * step) - middle) <= reach:
                return float(f"{number:.15g}")
    return middle
