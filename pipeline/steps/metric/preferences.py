"""Judges the gates and the preferences, and proposes a change of metric where the ranking is at odds with them."""

from dataclasses import replace

from ....checks import preferences
from ..models.comparisons import Compared
from ..models.metrics import Measured
from ..night import Night
from ..output import Output
from .conflicts import conflicts_of
from .proposals import advise


def check_gates_and_preferences(night: Night, measured: Measured, compared: Compared) -> Output:
    conflicts, action, proposal = conflicts_of(night, measured, compared), None, None
    if conflicts.wanted and any(preferences.circle(conflicts.held)):
        action = "No change of metric can help while the preferences contradict each other."
    elif conflicts.wanted:
        action, proposal = advise(night, measured, compared, conflicts)
    findings = [
        replace(finding, action=action, proposal=proposal)
        if finding.evidence_for == "change_metric"
        else finding
        for finding in conflicts.findings
    ]
    findings += preferences.circle(
        (preference.better, preference.worse) for preference in night.config.preferences
    )
    if night.judged and not night.config.preferences:
        findings.append(preferences.nothing_to_check(list(night.judged.models)))
    return Output([], findings)
