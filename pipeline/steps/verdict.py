"""Applies the mutes, and gives the verdict."""

from collections.abc import Iterator, Sequence

from ...checks import mutes, verdict
from ...checks.findings import Finding
from .models.metrics import Measured
from .night import Night
from .output import Output


def give_verdict(night: Night, measured: Measured, outputs: Sequence[Output]) -> verdict.Verdict:
    findings = [finding for output in outputs for finding in output.findings]
    findings += _too_little_data(night, measured)
    findings = mutes.applied(findings, night.mutes, night.date, [check.name for check in night.config.checks])
    return verdict.decide(findings, night.judged.name if night.judged else None)


def _too_little_data(night: Night, measured: Measured) -> Iterator[Finding]:
    examples, metric, min_n = night.judged, night.primary, night.config.alarms.min_n
    if examples is None or not (model := measured.in_question(examples)):
        return verdict.too_little_data(None, None, metric.name, 0, None, min_n)
    n = int(measured.sums[examples.name, model].total("n"))
    reason = measured.why_undefined(examples, model, metric)
    return verdict.too_little_data(examples.name, model, metric.name, n, reason, min_n)
