"""Judges the gates and the preferences, and proposes a change of metric where the ranking is at odds with them."""

from dataclasses import dataclass, replace

from ....checks import preferences, requirements
from ....checks.findings import Finding
from ..models.comparisons import Compared
from ..models.fairness import Fairness
from ..models.metrics import Measured
from ..night import Night
from ..output import Output
from .conflicts import Conflicts, conflicts_of
from .proposals import advise
from .requirements import propose_requirement


@dataclass(frozen=True)
class Vetted(Output):
    barred: dict[str, str]
    """Why a model may not be promoted."""
    unfit: set[str]
    """The models that miss a requirement."""


def check_gates_and_preferences(
    night: Night, measured: Measured, compared: Compared, fairness: Fairness
) -> Vetted:
    conflicts, action, proposal = conflicts_of(night, measured, compared, fairness), None, None
    if conflicts.wanted and any(preferences.circle(conflicts.held)):
        action = "No change of metric can help while the preferences contradict each other."
    elif conflicts.wanted:
        action, proposal = advise(night, measured, compared, fairness, conflicts)
    findings = [
        replace(finding, action=action, proposal=proposal)
        if finding.evidence_for == "change_metric"
        else finding
        for finding in conflicts.findings
    ]
    pairs = [] if conflicts.wanted else conflicts.unconfirmed
    if pairs and (gate := propose_requirement(night, measured, compared, fairness, conflicts, pairs)):
        findings = [_with_gate(finding, *gate) for finding in findings]
    findings += preferences.circle(
        (preference.better, preference.worse) for preference in night.config.preferences
    )
    if night.judged and not night.config.preferences:
        findings.append(preferences.nothing_to_check(list(night.judged.models)))
    return Vetted([], findings, _barred(night, conflicts), set(requirements.missing(conflicts.gates)))


def _with_gate(finding: Finding, words: str, toml: str) -> Finding:
    """More labels would not confirm a preference for a model that is just as good, and quicker."""
    was_tested = finding.check_name == "preference" and finding.value is not None
    return replace(finding, action=words, proposal=toml) if was_tested else finding


def _barred(night: Night, conflicts: Conflicts) -> dict[str, str]:
    """The models that miss a gate, and those that users like less than the champion, or with none, than any rival.

    It does not count to be liked less than a model that may not ship.
    """
    unfit = requirements.missing(conflicts.gates)
    barred = {
        worse: f"is liked less than {better} by users"
        for better, worse in conflicts.held
        if night.champion in (None, better) and better not in unfit
    }
    for model in night.prepared.names.models:
        if why := requirements.unproven(model, [*conflicts.gates, *conflicts.muted]):
            barred[model] = why
    for result in conflicts.gates:
        if result.model and result.outcome in ("missed", "evaded"):
            how = "misses" if result.outcome == "missed" else "lacks too many predictions or values to pass"
            barred[result.model] = f"{how} gate {result.limit.gate}, on {result.limit.subject(result.place)}"
    return barred | unfit
