"""What a comparison of datasets had to leave out. It is listed, so that silence is not taken for a clean result."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .findings import Finding

MOST_LISTED = 10


class LeftOut(NamedTuple):
    column: str
    dataset: str | None
    """The one that keeps it from being compared."""
    why: str
    action: str


def lacking(column: str, dataset: str) -> LeftOut:
    return LeftOut(
        column, dataset, f"{dataset} lacks it", f"Give {dataset} the column, or put it under drift.ignore."
    )


def output_lacking(column: str, dataset: str) -> LeftOut:
    return LeftOut(
        column, dataset, f"{dataset} lacks that output", "Log the same outputs of the model in both."
    )


def with_labels_only(column: str, dataset: str) -> LeftOut:
    why = f"it comes only with {dataset}'s labelled examples, and is unknown for the others"
    return LeftOut(column, dataset, why, f"Log it for every example of {dataset}.")


def from_other_sources(column: str, reference: str, dataset: str) -> LeftOut:
    why = f"{reference} and {dataset} do not get it from the same source"
    return LeftOut(column, dataset, why, "Give both a rule under [tags], or a tags file for each.")


def too_few_values(column: str, dataset: str) -> LeftOut:
    return LeftOut(column, dataset, f"{dataset} has too few values of it", f"Give {dataset} more examples.")


def unsteady_column(column: str, dataset: str) -> LeftOut:
    why = f"one example of {dataset} has several values of it, which differ by model or by item"
    action = "If it describes the example, give it one value for each id. If not, put it under drift.ignore."
    return LeftOut(column, dataset, why, action)


def not_compared(columns: Sequence[LeftOut]) -> Iterator[Finding]:
    """A finding for each of the first few columns, and one for all the rest."""
    columns = list(dict.fromkeys(columns))
    for column, dataset, why, action in columns[:MOST_LISTED]:
        message = (
            f"{column!r} was not compared between the datasets, so a change in it would go unseen: {why}."
        )
        yield Finding(
            "not_compared", "info", message, action, dataset, column_name=column, evidence_for="unchecked"
        )
    if rest := columns[MOST_LISTED:]:
        names = ", ".join(repr(column.column) for column in rest[: 3 * MOST_LISTED])
        more = ", and others" if len(rest) > 3 * MOST_LISTED else ""
        message = f"{len(rest):,} more columns were not compared: {names}{more}."
        yield Finding(
            "not_compared", "info", message, rest[0].action, value=len(rest), evidence_for="unchecked"
        )
