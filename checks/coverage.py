"""Whether production has examples of a kind that the reference set lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .drift import RESAMPLE
from .figures import SHARE, rough_percent
from .findings import Action, Finding

SEPARATES = 0.9
MOST_FINDINGS = 3


class Hole(NamedTuple):
    """A significant share of production that has no counterpart in the reference."""

    share: float
    part: str
    """Which examples those are, in words."""
    column: str | None = None
    """None where it takes several columns to see it."""
    is_sliced_by: bool = False

    @property
    def separates(self) -> bool:
        """Whether the column alone tells the two datasets apart, as a year does."""
        return self.column is not None and self.share >= SEPARATES


def counted(holes: Sequence[Hole]) -> list[Hole]:
    """A column that separates the datasets may only date them, so it counts only if the user slices by it."""
    return [hole for hole in holes if hole.is_sliced_by or not hole.separates]


def adds_to(holes: Sequence[Hole], share: float, p_adjusted: float, alpha: float, most: float) -> bool:
    """Whether the classifier's hole is news. It sees what single columns do, and a little more by chance."""
    return p_adjusted < alpha and all(share > hole.share + most / 2 for hole in holes)


def uncovered(reference: str, dataset: str, holes: Sequence[Hole], most: float) -> Iterator[Finding]:
    action = Action(
        "resample", f"{RESAMPLE} If a column only dates or numbers the examples, put it under drift.ignore."
    )
    for share, part, column, _ in holes[:MOST_FINDINGS]:
        if share > most:
            message = (
                f"{reference} has no examples like {SHARE.apart(share, most).value(share)} of {dataset}: those "
                f"where {part}. So it cannot show how a model does on them (the limit is {SHARE.exact(most)})."
            )
            yield Finding(
                "uncovered", "warn", message, action, dataset, column_name=column, value=share, bound=most,
                evidence_for="change_sets",
            )  # fmt: skip


def overruled(finding: Finding) -> Finding:
    """An `uncovered` finding, where ample labels show that the new examples leave the metric as it was."""
    message = (
        f"{finding.message} But the metric, as measured on {finding.dataset}, has not changed, so the sets can "
        "stay."
    )
    return replace(
        finding,
        message=message,
        action="Add such examples when the sets are next renewed.",
        evidence_for=None,
    )


def separating(reference: str, dataset: str, holes: Sequence[Hole]) -> Iterator[Finding]:
    action = (
        "If it only dates or numbers the examples, as a year does, put it under drift.ignore. If it matters to "
        f"the model, {reference} needs examples from {dataset}."
    )
    for share, part, column, _ in (hole for hole in holes if hole not in counted(holes)):
        message = (
            f"{column!r} hardly overlaps between {reference} and {dataset}: in {rough_percent(share)} of "
            f"{dataset}, {part}. What that does to the metric cannot be estimated."
        )
        yield Finding(
            "separating_column",
            "warn",
            message,
            action,
            dataset,
            column_name=column,
            value=share,
            evidence_for="unchecked",
        )
