"""Whether the metric ranks models as users and the gates do."""

import graphlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .figures import PLAIN, Unit, p_text
from .findings import Evidence, Finding, LabelMore, Severity
from .gates import Outclassed


class Tested(NamedTuple):
    """A preference, held against the metric."""

    better: str
    worse: str
    values: tuple[float, float] | None
    """The metric of each; None where those rank them otherwise than the examples that both scored do."""
    behind: float
    """How much worse the metric finds the model that users prefer."""
    p_value: float | None
    is_vague: bool
    """The difference is known so roughly that even a large one would not show."""


def judge(tested: Tested, dataset: str, metric: str, alpha: float, unit: Unit = PLAIN) -> Iterator[Finding]:
    better, worse, p_value = tested.better, tested.worse, tested.p_value
    if tested.behind < 0:
        return
    figures = f"by {unit.difference(tested.behind)} on the examples that both scored"
    if tested.values:
        of_better, of_worse = map(unit.apart(*tested.values).value, tested.values)
        figures = f"{of_worse} for {worse} against {of_better} for {better}"
    figures += "" if p_value is None else f"; {p_text(p_value)}"
    severity: Severity
    evidence: Evidence
    if p_value is not None and p_value < alpha:
        severity, evidence, action = "warn", "change_metric", None
        says = f"ranks {worse} higher"
    else:
        severity, evidence = ("warn", "inconclusive") if tested.is_vague else ("info", "unchecked")
        says, action = "cannot tell them apart", LabelMore(dataset, times=2, compare=(better, worse))
    message = f"Users prefer {better} to {worse}, but {unit.named(metric)} on {dataset} {says} ({figures})."
    yield Finding(
        "preference", severity, message, action, dataset, worse, metric=metric, value=tested.behind,
        evidence_for=evidence,
    )  # fmt: skip


def gate_against_ranking(found: Outclassed, dataset: str, metric: str) -> Finding:
    miss, rivals = found.miss, found.rivals
    assert miss.finding
    passing = f"{rivals[0]} passes" if len(rivals) == 1 else f"{rivals[0]} and {len(rivals) - 1} more pass"
    return Finding(
        "leader_fails_gate",
        "warn",
        f"{metric} on {dataset} ranks {miss.model} first, but it misses a gate that {passing}: "
        f"{miss.finding.message}",
        None,
        miss.place.dataset,
        miss.model,
        *miss.place[1:4],
        metric=miss.limit.metric,
        value=miss.finding.value,
        bound=miss.limit.bound,
        evidence_for="change_metric",
    )


def circle(preferences: Iterable[tuple[str, str]]) -> Iterator[Finding]:
    """Of pairs of the better and the worse model."""
    order = graphlib.TopologicalSorter[str]()
    for better, worse in preferences:
        order.add(worse, better)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        yield Finding(
            "preferences_conflict",
            "warn",
            f"The preferences contradict each other: {' over '.join(error.args[1])}. No metric can agree with all.",
            "Take out the one that no longer holds.",
            evidence_for="inconclusive",
        )


def untested(better: str, worse: str, why: str) -> Finding:
    message = f"The preference for {better} over {worse} could not be checked: {why}."
    action = "Evaluate both models on the dev set."
    return Finding("preference", "warn", message, action, model=worse, evidence_for="unchecked")


def led_by_lacking(better: str, worse: str, dataset: str, metric: str) -> Finding:
    """No other metric would mend it, and nor may the verdict be `keep`."""
    message = (
        f"Users prefer {better} to {worse}. {metric} on {dataset} ranks {worse} higher, but the values that "
        f"{worse} lacks could undo that."
    )
    action = (
        f"Log the values that {worse} lacks, or say in the measure's `value` what a missing one counts as."
    )
    return Finding(
        "preference", "warn", message, action, dataset, worse, metric=metric, evidence_for="inconclusive"
    )


def nothing_to_check(models: Sequence[str]) -> Finding:
    if len(models) < 2:
        message = "With one model, it cannot be checked whether the metric ranks models as users do."
        action = "Log a second model's predictions, and say which is better under [[preferences]]."
    else:
        message = "No preferences are given, so it is unknown whether the metric ranks models as users do."
        action = "Say which model users prefer under [[preferences]]."
    return Finding("no_preferences", "info", message, action, evidence_for="unchecked")
