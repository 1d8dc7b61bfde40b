"""Applies the mutes, and gives the verdict."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ... import sql
from ...checks import broken, mutes, skipping, verdict
from ...checks.findings import Action, Advice, Finding, LabelMore
from ..store.read import Store, has_runs
from .commands import commands_of
from .models.metrics import Measured
from .night import Night
from .output import Output


def give_verdict(night: Night, measured: Measured, outputs: Sequence[Output], store: Path) -> verdict.Verdict:
    findings = [finding for output in outputs for finding in output.findings]
    findings += _too_little_data(night, measured)
    drawn = [
        name
        for name, dataset in night.config.datasets.items()
        if dataset.min_labels and night.config.role(name) != "production"
    ]
    findings = skipping.awaiting_predictions(findings, drawn)
    findings = mutes.applied(findings, night.mutes, night.date, [check.name for check in night.config.checks])
    findings = _dated(night, store, findings)
    draws_sets = any(_may_draw_sets(finding.action) for finding in findings)
    commands = commands_of(night, store, draws_sets)
    return verdict.decide(findings, night.judged.name if night.judged else None, commands)


def _may_draw_sets(advice: Advice | None) -> bool:
    return isinstance(advice.otherwise if isinstance(advice, LabelMore) else advice, Action)


def _dated(night: Night, store: Path, findings: list[Finding]) -> list[Finding]:
    """Says since when each fault of the pipeline has been found, where the store has earlier dates."""
    if not any(finding.evidence_for == "fix_pipeline" for finding in findings) or not has_runs(store):
        return findings
    with Store(
        store, on_damage=lambda _: None
    ) as opened:  # the comparison with earlier nights reports damage
        rows = opened.query(sql.text("store/earlier_faults"), {"date": night.date}).rows()
    dates, found = list(dict.fromkeys(row[0] for row in rows)), set(rows)

    def dated(finding: Finding) -> Finding:
        key = (finding.check_name, finding.dataset, finding.model, finding.column_name)
        return broken.dated(finding, night.date, [(date, (date, *key) in found) for date in dates])

    return [dated(finding) if finding.evidence_for == "fix_pipeline" else finding for finding in findings]


def _too_little_data(night: Night, measured: Measured) -> Iterator[Finding]:
    examples, metric, min_n = night.judged, night.primary, night.config.alarms.min_n
    if examples is None or not (model := measured.in_question(examples)):
        return verdict.too_little_data(None, None, metric.name, 0, None, min_n)
    n = int(measured.sums[examples.name, model].total("n"))
    reason = measured.why_undefined(examples, model, metric)
    return verdict.too_little_data(examples.name, model, metric.name, n, reason, min_n)
