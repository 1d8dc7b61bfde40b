"""Whether the joined labels and scores can mean what the config says."""

from collections.abc import Iterator
from typing import NamedTuple

from .findings import Finding

FEWEST = 5
"""Fewer examples may show any of these patterns by chance."""
SENTINELS = (-99, -999, -9999, -99999)


class ScoreRange(NamedTuple):
    """A binary model's scores, beside the predictions that it gave with them."""

    lowest: float
    negatives: int
    """The examples that it predicts negative."""
    highest_of_negatives: float | None
    lowest_of_positives: float | None


class Quantities(NamedTuple):
    """Labels that are numbers."""

    n: int
    lowest: float
    highest_negative: float | None
    negatives: int


def score_is_confidence(dataset: str, model: str, negative: str, scores: ScoreRange) -> Iterator[Finding]:
    """High scores are sound where a high threshold parts the two predictions."""
    if scores.lowest < 0.5 or scores.negatives < FEWEST or scores.highest_of_negatives is None:
        return
    if scores.lowest_of_positives is not None and scores.highest_of_negatives < scores.lowest_of_positives:
        return
    yield Finding(
        "score_is_confidence",
        "fail",
        f"Every score of {model} in {dataset} is 0.5 or more, though {scores.negatives:,} of its predictions are "
        f"{negative!r}. It looks like the confidence in the predicted class, which makes AUC and log loss wrong.",
        "Name the column as `confidence` under [columns], in place of `score`.",
        dataset,
        model,
        value=scores.lowest,
        bound=0.5,
        evidence_for="inconclusive",
    )


def only_positives(dataset: str, positive: str, positives: int, labelled: int, n: int) -> Iterator[Finding]:
    """Where every example has a label, the set was made so, and no default could change it."""
    if not positives or positives < labelled:
        return
    message = f"All {labelled:,} labels of {dataset} are {positive!r}, so no false alarm can be seen."
    action = f"If an example with no label is a negative one, set `default_label` under [datasets.{dataset}]."
    if labelled == n:
        yield Finding("only_positive_labels", "info", message, action, dataset, value=labelled)
        return
    yield Finding(
        "only_positive_labels",
        "fail" if labelled >= FEWEST else "warn",
        f"{message} {n - labelled:,} examples have no label, and `default_label` would give them one.",
        action,
        dataset,
        value=labelled,
        evidence_for="inconclusive",
    )


def only_default_labels(dataset: str, n: int) -> Finding:
    return Finding(
        "only_default_labels",
        "warn",
        f"All {n:,} examples of {dataset} have the `default_label`: no label of its files is of any of them.",
        "Check that the labels have come, and that their ids match the predictions'.",
        dataset,
        value=n,
        evidence_for="inconclusive",
    )


def placeholder_quantities(dataset: str, labels: Quantities) -> Iterator[Finding]:
    """The only negative label is a code such as -999. Since -1 is an ordinary number, it must be every label."""
    if labels.lowest != labels.highest_negative:
        return
    if labels.lowest in SENTINELS or (labels.lowest == -1 and labels.negatives == labels.n >= FEWEST):
        yield Finding(
            "placeholder_labels",
            "fail" if labels.negatives >= min(FEWEST, labels.n) else "warn",
            f"{labels.negatives:,} of the {labels.n:,} labels of {dataset} are {labels.lowest:.0f}, and no other is "
            "below 0. That looks like a code for no label.",
            f"If it means no label, set missing_labels = [{labels.lowest:.0f}].",
            dataset,
            value=labels.negatives,
            evidence_for="inconclusive" if labels.negatives >= min(FEWEST, labels.n) else None,
        )


def unanswered_queries(dataset: str, model: str, unanswered: int, judged: int) -> Iterator[Finding]:
    if unanswered:
        yield Finding(
            "unanswered_queries",
            "warn",
            f"{unanswered:,} of the {judged:,} judged queries of {dataset} got no results from {model}, and score 0.",
            "If they were never asked, take them out of the judgments, or leave them out with `where`.",
            dataset,
            model,
            value=unanswered,
        )
