"""Whether annotators agree well enough for their labels to be the truth."""

import json
import re
from collections.abc import Iterator, Sequence

from .figures import PLAIN
from .findings import Finding

MANY_CONFLICTS = 10
"""Rows. In a small input, fewer are many if they are `MUCH_CONFLICT` of it, and more than one pair."""
MUCH_CONFLICT = 0.05
LOW_ALPHA = 2 / 3
FEWEST_SHARED = 30
"""Alpha is judged from this many examples with several labels on."""
_NAMES_AN_ANNOTATOR = re.compile(
    r"(?i)annotat(or|ed.?by)|rater|label+(er|ed.?by)|worker|reviewer|assessor|coder"
)


def conflicting_labels(dataset: str, conflicts: int, rows: int, columns: Sequence[str]) -> Iterator[Finding]:
    """`conflicts` of the `rows` of labels were quarantined for giving one example different labels."""
    if conflicts < MANY_CONFLICTS and (conflicts <= 2 or conflicts < MUCH_CONFLICT * rows):
        return
    column = next(filter(_NAMES_AN_ANNOTATOR.search, columns), None)
    setting = f"annotator = {json.dumps(column or '...', ensure_ascii=False)}"
    yield Finding(
        "conflicting_labels",
        "warn",
        f"{conflicts:,} rows of {dataset} give an example different labels, and were set aside. Examples that "
        "people disagree on are the hard ones, so the models look better without them.",
        f"If several people labelled them, name the column that says who, with {setting} under [columns]. "
        "If later labels correct earlier ones, name `label_time`.",
        dataset,
        column_name=column,
        value=conflicts,
    )


def tied_labels(dataset: str, ties: int, shared: int) -> Iterator[Finding]:
    """`shared` examples have labels from several annotators."""
    if ties:
        yield Finding(
            "tied_labels",
            "warn",
            f"The annotators tie on {ties:,} of the {shared:,} examples of {dataset} that several labelled. Those "
            "have no label, and are likely to be hard ones, so the models may look better without them.",
            "Have one more annotator label them.",
            dataset,
            value=ties,
        )


def low_agreement(dataset: str, alpha: float | None, shared: int) -> Iterator[Finding]:
    if alpha is not None and alpha < LOW_ALPHA and shared >= FEWEST_SHARED:
        yield Finding(
            "low_agreement",
            "warn",
            f"The annotators of {dataset} often disagree, so part of every model's error is the labels' own. "
            f"Their agreement is {PLAIN.apart(alpha, LOW_ALPHA).value(alpha)}, where 1 is full and 0 is chance "
            "(Krippendorff's alpha).",
            "See who disagrees with `boresight agreement`. Sharpen the instructions, or add annotators.",
            dataset,
            value=alpha,
            bound=LOW_ALPHA,
        )
