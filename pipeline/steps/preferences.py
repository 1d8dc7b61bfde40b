"""Judges the gates and the preferences, and proposes a change of metric where the ranking is at odds with them."""

from dataclasses import replace

from ...checks import preferences
from .conflicts import conflicts_of
from .proposals import advise
from .study import Study
from .verdict import judged_dataset


def hold_to_account(study: Study) -> None:
    examples, pairs = judged_dataset(study), [(one.better, one.worse) for one in study.config.preferences]
    conflicts, circles = conflicts_of(study, examples), list(preferences.circle(pairs))
    action, proposal = None, None
    if conflicts.wanted and any(preferences.circle(conflicts.held)):
        action = "No change of metric can help while the preferences contradict each other."
    elif conflicts.wanted and examples:
        action, proposal = advise(study, examples, conflicts)
    study.report(
        replace(finding, action=action, proposal=proposal)
        if finding.evidence_for == "change_metric"
        else finding
        for finding in conflicts.findings
    )
    study.report(circles)
    if examples and not pairs:
        study.report([preferences.nothing_to_check(list(examples.models))])
