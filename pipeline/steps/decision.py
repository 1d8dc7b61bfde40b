"""Gathers the evidence on which model to ship."""

from collections.abc import Iterator, Sequence

from ...checks import decision as checks
from ...checks.decision import Contest, Decision
from ...checks.findings import Finding
from ...checks.values import Comparison, is_significant
from ...checks.verdict import Verdict
from ..prepare import Examples
from ..tally.traffic import traffic_of
from .metric.preferences import Vetted
from .models.comparisons import Compared, lead_at_risk, lead_of
from .models.fairness import Fairness
from .models.metrics import Measured
from .models.needed import aim_of, is_nightly
from .night import Night


def decide_on_model(
    night: Night, measured: Measured, compared: Compared, fairness: Fairness, vetted: Vetted, verdict: Verdict
) -> Decision | None:
    findings = [finding for finding in verdict.findings if not finding.muted]
    spoiled = {f.dataset for f in findings if f.severity == "fail" and f.evidence_for == "inconclusive"}
    sound = [examples for examples in night.held_out if examples.name not in spoiled | fairness.biased]
    live = [examples for examples in sound if examples.role == "production"]
    deciding = [*live, *(examples for examples in sound if examples is night.judged and examples not in live)]
    contests: dict[tuple[str, str], list[Contest]] = {}
    refuted = set(_refuted_by_mix(night, findings, measured))
    overfitted = {finding.model for finding in findings if finding.check_name == "dev_overfitted"}
    broken = {
        finding.model: f"was broken in {finding.dataset} when its labels last came"
        for finding in findings
        if (finding.check_name, finding.subject) == ("not_rechecked", "fails_when_served") and finding.model
    } | {
        finding.model: f"is broken in {finding.dataset}"
        for finding in findings
        if finding.evidence_for == "fix_pipeline" and finding.model
    }
    for examples in sound:
        for row in compared.overall(examples, night.primary).values():
            for challenger in row.models:
                if contest := _contest(night, measured, fairness, examples, row, challenger):
                    pair = (challenger, row.rival(challenger))
                    if examples in deciding:
                        contests.setdefault(pair, []).append(contest)
                        continue
                    is_clear = is_significant(row.p_adjusted, night.config.alarms.alpha)
                    is_reversed, is_confirmed = is_clear and contest.lead < 0, is_clear and contest.lead > 0
                    if is_reversed or (challenger in overfitted and not is_confirmed):
                        refuted.add(pair)
    ranked = [model for examples in deciding for model in measured.ranking(examples)]
    field = checks.Field(
        metric=night.primary.name,
        alpha=night.config.alarms.alpha,
        champion=night.champion,
        models=list(dict.fromkeys([*ranked, *night.prepared.names.models])),
        contests=contests,
        barred={**broken, **vetted.barred},
        unfit=vetted.unfit,
        refuted=refuted,
        commands=verdict.commands,
        unit=night.unit(),
        examples=night.counted,
    )
    decision = checks.decide(field)
    # Any order of the models may turn under another metric, or once a champion's trouble shows again.
    is_shaky = verdict.name in ("change_metric", "change_both") or any(
        finding.check_name == "not_rechecked" for finding in findings
    )
    if decision and (is_shaky or (decision.name == "promote" and verdict.name != "keep")):
        return decision._replace(reason=f"{decision.reason} See to the verdict first: it may change this.")
    return decision


def _contest(
    night: Night, measured: Measured, fairness: Fairness, examples: Examples, row: Comparison, challenger: str
) -> Contest | None:
    metric, values, alarms = night.primary, measured.values(examples), night.config.alarms
    ours, theirs = values.get(challenger), values.get(row.rival(challenger))
    if (
        not ours
        or not theirs
        or row.low is None
        or row.high is None
        or row.p_value is None
        or min(row.n, ours.n, theirs.n) < alarms.min_n
    ):
        return None
    with_missing = measured.at_worst(examples, challenger, metric, ours.value)
    at_worst = fairness.at_worst(examples, challenger, metric, with_missing)
    skips_more = traffic_of(examples).skipped[challenger] > 0 and not row.n >= theirs.n >= ours.n
    skips_more |= not row.paired and (examples.name, challenger) in fairness.skipped
    skips_more |= measured.missing_share(examples, challenger) > measured.missing_share(
        examples, theirs.model
    )
    sign = -row.sign(challenger, metric.better)
    return Contest(
        dataset=examples.name,
        lead=lead_of(metric, ours, theirs, row),
        half=(row.high - row.low) / 2,
        p_value=row.p_value,
        n=row.n,
        margin=aim_of(night, measured, examples, row).margin,
        is_live=examples.role == "production",
        is_nightly=is_nightly(night, examples),
        is_arm=not row.paired,
        allowance=lead_at_risk(metric, ours, theirs, row, at_worst) if skips_more else 0.0,
        note=row.reason,
        ends=(min(sign * row.low, sign * row.high), max(sign * row.low, sign * row.high)) if sign else None,
    )


def _refuted_by_mix(
    night: Night, findings: Sequence[Finding], measured: Measured
) -> Iterator[tuple[str, str]]:
    """Dev's best model, and each model that production would choose over it."""
    for best in measured.ranking(night.reference)[:1] if night.reference else ():
        yield from (
            (best, found.model) for found in findings if found.check_name == "winner_changes" and found.model
        )
