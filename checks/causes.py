"""Which findings have one cause. They stay rows of their own, for mutes and queries, and are shown as one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .findings import Finding
from .names import NAMES


class Family(NamedTuple):
    """Where one of the `roots` is found, the `effects` in the same place follow from it."""

    name: str | None
    """None where each root keeps its own cause, and an effect takes that of the first that can explain it."""
    roots: tuple[str, ...]
    effects: tuple[str, ...] = ()
    shared: tuple[str, ...] = ("dataset",)
    """The fields of a finding that make up its place."""

    def place(self, finding: Finding) -> tuple[str | None, ...]:
        return tuple(getattr(finding, name) for name in self.shared)


OUTPUT = "an output"
"""The `subject` of drift in what a model says, which a fault in its inputs would explain."""
_SHIFTS = ("drift", "drift of an output", "joint_drift", "uncovered", "uncovered in a column")
_MOVES = ("production_gap", "mix_moves_metric")
_DOWNSTREAM = ("drift of an output", "joint_drift", "uncovered", "winner_changes", "metric_step")
_UNSURE = ("too_little_data", "too_uncertain", "estimates_disagree")
_FEW_LABELS = (*_UNSURE, "label_coverage_changed")
FAMILIES = (
    Family("missing logs", ("freshness",), ("no_examples", "window_gaps", *_FEW_LABELS)),
    Family("missing labels", ("join_mismatch", "labels_missing"), ("no_labels", *_FEW_LABELS)),
    Family(
        "broken column",
        ("broken_column", "column_vanished", "column_absent"),
        (*_SHIFTS, "separating_column", "not_compared", "unreadable_feature", "quarantined"),
        shared=("dataset", "column_name"),
    ),
    Family(None, ("broken_column", "fails_when_served"), (*_MOVES, *_DOWNSTREAM, *_UNSURE)),
    Family("shift", (*_MOVES, "dev_test_differ", "train_differs", *_SHIFTS)),
    Family("undefined metric", ("primary_undefined",), ("too_little_data",), shared=("metric",)),
    Family("leak", ("shared_ids", "shared_groups")),
)
"""A finding belongs to the first family that can claim it."""

_OF_ANY_MODEL = ("weights_cannot_move", "missing_values", "weightless_reviews")
"""What these say of several models has one cause."""
BLAMES = ("joint_drift", "mix_moves_metric", "quarantined")
"""Their column or slice is only the likeliest culprit, which can change from night to night."""
_TOLD_BY_WORDS = ("weak_slice", "break_even", "preference", "unknown_name", "mute_expired", "mute_unused")
"""Several findings of one of these, or of a user's check, can differ in nothing but their message."""


def about(finding: Finding) -> tuple[str | None, ...]:
    """What a finding is about, apart from its dataset and its model."""
    if finding.check_name in BLAMES:
        return (finding.check_name, finding.metric)
    return (finding.check_name, finding.metric, finding.column_name, finding.segment, finding.slice)


def wording(finding: Finding) -> tuple[str, ...]:
    """Its words without their numbers and its dataset, where only those tell it from others of its check."""
    if finding.check_name in NAMES and finding.check_name not in _TOLD_BY_WORDS:
        return ()
    return tuple(word for word in re.findall(r"\b[^\W\d]\w*", finding.message) if word != finding.dataset)


def is_root(check_name: str) -> bool:
    return any(check_name in family.roots for family in FAMILIES)


def with_causes(findings: Sequence[Finding]) -> list[Finding]:
    """Each with a `cause`: that of its family, or else one that it shares only with its like on other datasets."""
    roots: dict[object, list[Finding]] = {}
    for family in FAMILIES:
        for root in (finding for finding in findings if _kind(finding) in family.roots):
            roots.setdefault((family, family.place(root)), []).append(root)
    wordings: dict[str, list[object]] = {}

    def numbered(name: str, words: object) -> str:
        if words not in (known := wordings.setdefault(name, [])):
            known.append(words)
        return f"{name} ({number + 1})" if (number := known.index(words)) else name

    def cause(finding: Finding) -> str:
        for family in FAMILIES:
            place = family.place(finding)
            if (family, place) not in roots:
                continue
            if family.name and _kind(finding) in family.roots + family.effects:
                return _named(family.name, *place)
            if _kind(finding) in family.effects:
                for root in roots[family, place]:
                    if _can_explain(root, finding):
                        return cause(root)
        model = None if finding.check_name in _OF_ANY_MODEL else finding.model
        name = _named(*about(finding), model, finding.subject)
        # Each row of a user's check is a finding, however alike they read.
        if finding.check_name not in NAMES:
            return numbered(name, finding.message.replace(finding.dataset or "", ""))
        return numbered(name, wording(finding))

    return [replace(finding, cause=cause(finding)) for finding in findings]


def _can_explain(root: Finding, effect: Finding) -> bool:
    """One model's fault does not move another's metric. It can make another the winner."""
    return effect.check_name == "winner_changes" or not root.model or effect.model in (None, root.model)


def _kind(finding: Finding) -> str:
    """New values in one column are no effect of a fault in another."""
    if finding.check_name == "uncovered" and finding.column_name:
        return "uncovered in a column"
    return f"{finding.check_name} of {OUTPUT}" if finding.subject == OUTPUT else finding.check_name


def _named(kind: str | None, *parts: str | None) -> str:
    return ": ".join(filter(None, [kind, ", ".join(part for part in parts if part and part != "all")]))
