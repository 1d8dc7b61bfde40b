"""Applies the mutes, dates the findings, and gives the verdict."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ...checks import continuity, mutes, skipping, verdict
from ...checks.findings import Action, Advice, Finding, LabelMore
from .commands import commands_of
from .continuity import earlier_findings, sight_of, unserved
from .models.metrics import Measured
from .night import Night
from .output import Output


def give_verdict(
    night: Night, measured: Measured, outputs: Sequence[Output], store: Path, fail_on: verdict.FailOn
) -> verdict.Verdict:
    findings = [finding for output in outputs for finding in output.findings]
    findings += _too_little_data(night, measured)
    drawn = [
        name
        for name, dataset in night.config.datasets.items()
        if dataset.min_labels and night.config.role(name) != "production"
    ]
    findings = skipping.awaiting_predictions(findings, drawn)
    own_checks = [check.name for check in night.config.checks]
    muted = partial(mutes.applied, mutes=night.mutes, date=night.date, own_checks=own_checks)
    earlier = earlier_findings(store, night.date)
    past = []
    if earlier:
        sight = sight_of(night, measured, outputs, earlier[0])
        past = continuity.past(muted(findings), night.date, earlier, sight)
        findings += continuity.not_rechecked(past, sight)
    findings = continuity.dated(muted(findings), night.date, earlier, unserved(night), fail_on == "warn")
    draws_sets = any(_may_draw_sets(finding.action) for finding in findings)
    commands = commands_of(night, store, draws_sets)
    return verdict.decide(findings, night.judged.name if night.judged else None, commands)._replace(past=past)


def _may_draw_sets(advice: Advice | None) -> bool:
    return isinstance(advice.otherwise if isinstance(advice, LabelMore) else advice, Action)


def _too_little_data(night: Night, measured: Measured) -> Iterator[Finding]:
    examples, metric, min_n = night.judged, night.primary, night.config.alarms.min_n
    if examples is None or not (model := measured.in_question(examples)):
        return verdict.too_little_data(None, None, metric.name, 0, None, min_n)
    n = int(measured.sums[examples.name, model].total("n"))
    reason = measured.why_undefined(examples, model, metric)
    return verdict.too_little_data(examples.name, model, metric.name, n, reason, min_n)
