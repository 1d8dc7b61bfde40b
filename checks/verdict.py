"""From the findings to one word, and what to do next."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from .commands import Commands
from .continuity import Past
from .decision import Decision
from .drift import RESAMPLE
from .findings import Action, Advice, Finding, LabelMore

FailOn = Literal["fail", "verdict", "warn", "never"]
FAILING: dict[str, tuple[str, ...]] = {
    "fail": ("fail",),
    "verdict": ("fail",),
    "warn": ("fail", "warn"),
    "never": (),
}
"""The severities that give exit status 1, by `fail_on`."""
_OF_DELIVERY = (
    "label_coverage_changed",
    "volume_changed",
    "join_mismatch",
    "model_vanished",
    "column_vanished",
)
"""Warnings that data has not arrived. They come before work on the model."""
_WORK_ON_THE_MODEL = (
    "Keep the metric and the sets, and work on the model: `boresight slices` shows where it is weak."
)
_NO_WINNER = (
    "Keep the metric and the sets. No model has won yet: `boresight compare` shows how far apart they are."
)
PIPELINE_FIRST = "Mend the pipeline first: it may be the cause of this."


class Verdict(NamedTuple):
    name: str
    next_step: str
    findings: Sequence[Finding]
    """All that it was drawn from."""
    commands: Commands = Commands()
    past: Sequence[Past] = ()
    """The findings of earlier dates that are not among those."""


def fails_on_verdict(verdict: str | None, fail_on: str) -> bool:
    return fail_on == "verdict" and verdict != "keep"


def exit_status(findings: Sequence[Finding], verdict: str | None, fail_on: FailOn) -> int:
    has_failed = any(finding.severity in FAILING[fail_on] and not finding.muted for finding in findings)
    return int(has_failed or fails_on_verdict(verdict, fail_on))


def too_little_data(
    dataset: str | None, model: str | None, metric: str, n: int, reason: str | None, min_n: int
) -> Iterator[Finding]:
    """Of the model that the verdict is about. `reason` is why its primary metric has no value, if it has none."""
    action: Advice
    if dataset is None:
        message = (
            "No dev, test or production set has an example that can be measured, so no metric can be judged."
        )
        action = "Give the config a dev set that can be measured, and check it with `boresight validate`."
    elif reason:
        message = f"{model} has no {metric} in {dataset}: {reason}."
        action = "See what is defined with `boresight metrics`; then add examples, or change metric.primary."
    elif n < min_n:
        message = f"{model}'s {metric} in {dataset} rests on too few examples: {n:,}, and `min_n` asks for {min_n:,}."
        action = LabelMore(dataset, min_n)
    else:
        return
    yield Finding(
        "too_little_data",
        "warn",
        message,
        action,
        dataset,
        model,
        metric=metric,
        value=n,
        bound=min_n,
        evidence_for="inconclusive",
    )


def decide(findings: Sequence[Finding], reference: str | None, commands: Commands | None = None) -> Verdict:
    """The verdict's findings have their actions as text, with whole commands."""
    commands = commands or Commands()
    name, steps = _decided([finding for finding in findings if not finding.muted], reference)
    if name == "fix_pipeline":
        findings = [
            replace(f, action=PIPELINE_FIRST) if isinstance(f.action, Action) else f for f in findings
        ]
    step = " ".join(map(commands.spelled, steps))
    return Verdict(name, step, list(map(commands.completed, findings)), commands)


def next_step(verdict: Verdict, decision: Decision | None) -> str:
    """Where neither the verdict nor a failure asks for anything, a decision to change models is what to do next."""
    has_failed = any(finding.severity == "fail" and not finding.muted for finding in verdict.findings)
    if verdict.name != "keep" or has_failed or not decision:
        return verdict.next_step
    if decision.name == "stay":
        is_open = not decision.model and verdict.next_step == verdict.commands.spelled(_WORK_ON_THE_MODEL)
        return verdict.commands.spelled(_NO_WINNER) if is_open else verdict.next_step
    if decision.name == "promote":
        step = f"Ship {decision.model}, and make it the config's champion."
        return f"{step} {verdict.commands.spelled('`boresight slices` shows where it is weak.')}"
    step = f"Take {decision.model} out of production."
    return f"{step} {verdict.commands.spelled('`boresight compare` shows where it loses.')}"


def _decided(findings: Sequence[Finding], reference: str | None) -> tuple[str, list[Advice]]:
    """A broken pipeline comes first, since it may be the cause of all else. The newest fault gets the next step.

    Sets that wait for labels show nothing. A reason to change something outranks a doubt, unless it was found in data
    that failed its checks.
    """
    if broken := [finding for finding in findings if finding.evidence_for == "fix_pipeline"]:
        return "fix_pipeline", _and_again(max(broken, key=lambda finding: finding.first_seen or dt.date.min))
    if waiting := [finding for finding in findings if finding.check_name == "labels_missing"]:
        return "inconclusive", _and_again(waiting[0])
    doubts = sorted(
        (f for f in findings if f.evidence_for == "inconclusive"), key=lambda f: f.severity != "fail"
    )
    spoiled = {finding.dataset for finding in doubts if finding.severity == "fail"}
    sound = [finding for finding in findings if not spoiled & {finding.dataset, reference}]
    metric, sets = ([f for f in sound if f.evidence_for == kind] for kind in ("change_metric", "change_sets"))
    if metric and sets:
        return "change_both", ["First the metric.", _mend_metric(metric), _mend_sets(sets)]
    if metric:
        return "change_metric", [_mend_metric(metric)]
    if sets:
        return "change_sets", [_mend_sets(sets)]
    if doubts:
        return "inconclusive", _and_again(doubts[0])
    if any(finding.severity == "fail" for finding in findings):
        return "keep", ["Keep the metric and the sets, and mend what fails: `boresight verdict` lists it."]
    lost = (f for f in findings if f.check_name in _OF_DELIVERY and f.severity == "warn" and f.action)
    if finding := next(lost, None):
        return "keep", ["Keep the metric and the sets.", finding.action or ""]
    return "keep", [_WORK_ON_THE_MODEL]


def _and_again(finding: Finding) -> list[Advice]:
    again = "Then `boresight run` again."
    return [finding.action, again] if finding.action else [again]


def _mend_metric(reasons: Sequence[Finding]) -> str:
    if any(finding.proposal for finding in reasons):
        return (
            "Paste the proposal that `boresight verdict` shows into the config, then `boresight run` again."
        )
    if judges := [finding for finding in reasons if finding.check_name == "judge_misranks"]:
        return " ".join(map(str, _and_again(judges[0])))
    return (
        "Find what the metric misses with `boresight compare` and `boresight mistakes`, tag and weigh it, "
        "then `boresight run` again."
    )


def _mend_sets(reasons: Sequence[Finding]) -> Action:
    """The checks know their own remedies. One reason against reusing old examples outweighs any for it."""
    actions = [finding.action for finding in reasons if isinstance(finding.action, Action)]
    return min(actions, key=lambda action: action.reuse, default=RESAMPLE)
