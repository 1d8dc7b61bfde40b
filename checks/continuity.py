"""Tonight's findings against those of earlier dates: which are new, which go on, and which have ended."""

import datetime as dt
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from .causes import about, wording
from .findings import Finding, LabelMore
from .names import CHECKS, NAMES

DAYS_KEPT = 14
"""A finding that no run can look at again is forgotten so many days after it was last seen."""

_EVENTS = ("new_model", "new_class", "new_tag", "model_vanished", "definition_changed", "dataset_changed")
"""Each of these tells of one night, and so is always new."""
_FADING = (
    *_EVENTS,
    "column_vanished",
    "volume_changed",
    "label_coverage_changed",
    "metric_step",
    "day_not_ended",
    "freshness",
    "window_gaps",
    "not_rechecked",
)
"""These end once the change has become the usual, or its day has passed, which does not resolve them."""
_ESTIMATES = ("mix_moves_metric", "estimates_disagree")
"""These need the reference's labels, and not those of their own dataset."""
_OF_COLUMNS = ("broken_column", "constant_column", "uncovered", "separating_column", "joint_drift")
_AGAINST_REFERENCE = (*_ESTIMATES, "production_gap", "winner_changes", "fails_when_served", "dev_overfitted")
_OF_LABELS = (
    *CHECKS["The labels"],
    "biased_labels",
    "skips_examples",
    "only_positive_labels",
    "classes_differ",
)
_BY_LABELS = ("fails_when_served", "production_gap")
"""Reasons for a verdict that only production's labels can raise, or lay to rest."""
_OF_SHARES = ("skips_examples", "drift", "uncovered", "broken_column")
WORSE_TIMES, WORSE_BY = 2.0, 0.1
"""The `value` of one of those is a share, and is news again once it has grown by both of these in a night."""
_SEVERITIES = ("info", "warn", "fail")


class Past(NamedTuple):
    """A finding of an earlier date that tonight did not find, as it was last seen."""

    finding: Finding
    last_seen: dt.date
    status: Literal["resolved", "not_rechecked"]

    def row(self) -> dict[str, object]:
        return self.finding.row() | {"last_seen": self.last_seen, "status": self.status}


class Earlier:
    """What was open on an earlier date: what its run found, and what that run could not look at again."""

    def __init__(self, date: dt.date, findings: Iterable[tuple[Finding, dt.date]]) -> None:
        """Each finding comes with the date on which it was last seen."""
        self.date, self.findings = date, list(findings)
        self._by_identity: dict[object, list[tuple[Finding, dt.date]]] = {}
        for entry in self.findings:
            self._by_identity.setdefault(_identity(entry[0]), []).append(entry)

    def had(self, finding: Finding) -> tuple[Finding, dt.date] | None:
        """The same finding, if it was at least as grave then. One that has grown graver is news."""
        alike = self._by_identity.get(_identity(finding), [])
        if not alike and finding.check_name == "drift":  # drift of all examples was drift of the slice too
            alike = self._by_identity.get(_identity(replace(finding, segment=None, slice=None)), [])
        return next(
            (e for e in alike if _same_subject(e[0], finding) and _gravity(e[0]) >= _gravity(finding)), None
        )


@dataclass(frozen=True, kw_only=True)
class Sight:
    """What tonight's run could see."""

    configured: Collection[str]
    """The datasets of the config."""
    own_checks: Collection[str] = ()
    models: Mapping[str, Collection[str]]
    """By dataset, of those that have examples."""
    labelled: Collection[str]
    """The datasets with enough labels to judge by."""
    measured: Collection[tuple[str, str, str, str, str]]
    """The datasets, models, metrics, segments and slices that have a value, on enough examples."""
    reference: str | None
    compared: Collection[tuple[str, str]] = ()
    """The datasets and columns that were tested for drift."""
    steady: Collection[tuple[str, str, str, str]] = ()
    """The datasets, columns, segments and slices that were tested, and have not drifted."""


def first_seen(finding: Finding, date: dt.date, earlier: Sequence[Earlier]) -> dt.date:
    """`earlier` has the latest stored dates before this one, the newest first.

    They are walked, and not just the last one trusted, since dates may have been stored in any order, or without
    `first_seen`. The oldest of them stands for all before it.
    """
    if finding.check_name in _EVENTS:
        return date
    for night in earlier:
        if not (entry := night.had(finding)):
            return date
        date = min(date, entry[1])
        if night is earlier[-1]:
            return min(date, entry[0].first_seen or date)
    return date


def dated(
    findings: Sequence[Finding],
    date: dt.date,
    earlier: Sequence[Earlier],
    unserved: Collection[str] = (),
    warnings_fail: bool = False,
) -> list[Finding]:
    """Each with its `first_seen`. A warning about a model that is not served is given once, and is then a note.

    Its faults harm nobody, and the decision keeps it from being shipped with them. The same goes for a set that cannot
    tell two models apart. Where `warnings_fail` a job, they stay warnings, or it would pass with nothing mended.
    """

    def of(finding: Finding) -> Finding:
        is_harmless = finding.model in unserved and finding.evidence_for in (None, "unchecked")
        is_of_a_model = is_harmless and finding.check_name in CHECKS["Models"]
        is_told_once = is_of_a_model or finding.check_name == "set_too_small"
        if finding.severity == "warn" and is_told_once and not warnings_fail:
            note = replace(finding, severity="info")
            if (since := first_seen(note, date, earlier)) < date:
                return replace(note, first_seen=since)
        since = first_seen(finding, date, earlier)
        return replace(finding, first_seen=since, worsened_from=_worsened_from(finding, earlier))

    return [of(finding) for finding in findings]


def _worsened_from(finding: Finding, earlier: Sequence[Earlier]) -> float | None:
    if finding.check_name not in _OF_SHARES or not earlier or not (entry := earlier[0].had(finding)):
        return None
    before, now = entry[0].value, finding.value
    return before if before and now and now >= max(WORSE_TIMES * before, before + WORSE_BY) else None


def past(tonight: Sequence[Finding], date: dt.date, earlier: Sequence[Earlier], sight: Sight) -> list[Past]:
    """The warnings and failures that were open on the date before, and that tonight did not find.

    `tonight` has the findings as the checks gave them.
    """
    found, tonight = [], [replace(f, first_seen=first_seen(f, date, earlier)) for f in tonight]
    standing: dict[object, list[Finding]] = {}
    for finding in tonight:
        standing.setdefault(_place(finding), []).append(finding)
    before = earlier[0].findings if earlier else []
    of_lost_days = {old.cause for old, _ in before if old.check_name == "freshness" and old.cause}
    for finding, last_seen in before:
        if finding.severity == "info" or finding.check_name in _FADING or not _applies(finding, sight):
            continue
        if finding.cause in of_lost_days or any(_replaces(other, finding, sight) for other in tonight):
            continue
        if any(_goes_on_as(finding, other) for other in standing.get(_place(finding), ())):
            continue
        finding = replace(finding, first_seen=first_seen(finding, last_seen, earlier))
        if _was_rechecked(finding, sight) and not any(_hides(other, finding, last_seen) for other in tonight):
            found.append(Past(finding, last_seen, "resolved"))
        elif (date - last_seen).days <= DAYS_KEPT or last_seen == earlier[0].date:
            found.append(Past(finding, last_seen, "not_rechecked"))
    # While a fault may go on, the end of one of its effects is no good news.
    open_faults = {
        old.cause
        for old, _, status in found
        if status == "not_rechecked" and old.evidence_for == "fix_pipeline" and old.cause
    }
    return [old for old in found if old.status == "not_rechecked" or old.finding.cause not in open_faults]


def not_rechecked(ended: Sequence[Past], sight: Sight) -> list[Finding]:
    """A doubt for each model that labels last showed in trouble, and that is still served. Lost labels mend nothing."""
    doubts: dict[object, Finding] = {}
    for old, last_seen, status in sorted(ended, key=lambda old: old.finding.evidence_for != "fix_pipeline"):
        if status != "not_rechecked" or old.check_name not in _BY_LABELS or old.muted or not old.evidence_for:
            continue
        if not old.dataset or old.model not in sight.models.get(old.dataset, ()):
            continue
        if (old.dataset, old.model, old.metric, "all", "all") in sight.measured:
            continue
        message = f"Too few labels have come to show that this is over. On {last_seen}: {old.message}"
        action = LabelMore(
            old.dataset, aside="If labels should have come, check their delivery and their ids."
        )
        doubt = Finding(
            "not_rechecked", "warn", message, action, old.dataset, old.model, metric=old.metric,
            evidence_for="inconclusive", subject=old.check_name,
        )  # fmt: skip
        doubts.setdefault((old.dataset, old.model), doubt)
    return list(doubts.values())


def _replaces(new: Finding, old: Finding, sight: Sight) -> bool:
    """Whether an old finding has lost its meaning: a gap to sets that are gone, or drift in a slice that has spread."""
    if old.check_name == "production_gap":
        return new.check_name == "definition_changed" or (
            new.check_name == "dataset_changed" and new.dataset == sight.reference
        )
    is_same_column = (new.dataset, new.column_name) == (old.dataset, old.column_name)
    return old.check_name == new.check_name == "drift" and is_same_column


def _place(finding: Finding) -> tuple[object, ...]:
    return (*about(finding), finding.dataset, finding.model)


def _identity(finding: Finding) -> tuple[object, ...]:
    return (*_place(finding), finding.evidence_for == "unchecked", wording(finding))


def _same_subject(old: Finding, new: Finding) -> bool:
    """Older runs stored no subject."""
    return old.subject in (None, new.subject)


def _gravity(finding: Finding) -> tuple[int, bool]:
    return _SEVERITIES.index(finding.severity), finding.evidence_for is not None


def _goes_on_as(old: Finding, new: Finding) -> bool:
    """Of two in one place. Other words do not resolve a finding, and nor does that it can no longer be checked."""
    is_lost = new.evidence_for == "unchecked" and old.evidence_for != "unchecked"
    return new.severity != "info" and not is_lost and _same_subject(old, new)


def _applies(finding: Finding, sight: Sight) -> bool:
    """Not where its check or its dataset has left the config. A user's check may call anything a dataset."""
    if finding.check_name not in NAMES:
        return finding.check_name in sight.own_checks
    return finding.dataset is None or finding.dataset in sight.configured


def _was_rechecked(finding: Finding, sight: Sight) -> bool:
    """Whether tonight had the data that it takes to find this again."""
    check, dataset, model, metric = finding.check_name, finding.dataset, finding.model, finding.metric
    slice = (finding.segment or "all", finding.slice or "all")
    if dataset is None or dataset not in sight.configured:
        return metric is None or bool(sight.labelled)
    if dataset not in sight.models:
        return False
    if check in _AGAINST_REFERENCE and sight.reference not in sight.labelled:
        return False
    if check in _ESTIMATES:
        return (sight.reference, model, metric, "all", "all") in sight.measured
    if model and model not in sight.models[dataset]:
        return False
    if check == "drift":
        return (dataset, finding.column_name, *slice) in sight.steady
    if check in _OF_COLUMNS and finding.column_name and not model:
        return (dataset, finding.column_name) in sight.compared
    if metric and model:
        return (dataset, model, metric, *slice) in sight.measured
    return dataset in sight.labelled or not (metric or check in _OF_LABELS)


def _hides(doubt: Finding, old: Finding, last_seen: dt.date) -> bool:
    """Whether one of tonight's findings says that the run could not tell about an old one."""
    is_own = old.check_name not in NAMES
    if (
        is_own and doubt.check_name == old.check_name and doubt.subject
    ):  # it did not run, or is not all listed
        return True
    if any(a and b and a != b for a, b in ((doubt.dataset, old.dataset), (doubt.model, old.model))):
        return False
    if doubt.check_name == "broken_column" and not doubt.muted:  # estimates rest on the columns
        return old.check_name in _ESTIMATES
    if doubt.evidence_for not in ("unchecked", "inconclusive"):
        return False
    if is_own:  # its query may read anything, so all that has gone dark since it was seen counts
        return (doubt.first_seen or last_seen) > last_seen
    if doubt.check_name == old.check_name:
        pairs = ((doubt.metric, old.metric), (doubt.slice, old.slice), (doubt.column_name, old.column_name))
        return all(ours in (None, theirs) for ours, theirs in pairs)
    if doubt.severity == "fail":
        return old.check_name not in CHECKS["Inputs"]
    if doubt.check_name in ("no_production_labels", "biased_labels") and old.check_name in _ESTIMATES:
        return False
    if doubt.check_name in ("no_production_labels", "too_little_data", "too_uncertain"):
        return old.check_name in _AGAINST_REFERENCE
    return doubt.check_name in ("biased_labels", "labels_missing") and old.metric is not None
