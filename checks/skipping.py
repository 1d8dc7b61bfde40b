"""A model that leaves labelled examples unscored. It may have left out just those that it would get wrong."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from .figures import percent
from .findings import Finding

FEWEST_FOR_UNBOUNDED = 0.001
"""One example can move a metric with no worst value by any amount. Skipping under this share is let be."""
FEWEST_UNSCORED = 0.02
MOVES = ("mix_moves_metric", "production_gap", "dev_overfitted", "dev_test_differ")
"""The findings that hold one model's metric on a set against that on another."""


class Skipped(NamedTuple):
    n: int
    share: float
    """Of the examples that the model should have scored; or of their weight, if that is more."""
    share_of_a_class: float = 0.0
    """The largest such share within one class."""

    def at_worst(self, value: float, worst: float, counts_classes_alike: bool) -> float:
        """The metric, had the skipped examples been scored as badly as they can be."""
        share = max(self.share, self.share_of_a_class) if counts_classes_alike else self.share
        if math.isinf(worst):
            return value if share < FEWEST_FOR_UNBOUNDED else worst
        return value + share * (worst - value)


def skips(dataset: str, model: str, skipped: Skipped) -> Finding:
    message = (
        f"{model} has no output for {skipped.n:,} of the examples that {dataset} is measured on "
        f"({percent(skipped.share)}), so its metrics may be too good. It is ranked on the examples that it "
        "shares with its rivals. For gates and promotion, the rest count as wrong."
    )
    action = "Log a prediction for every example: where the model fails, what users got instead."
    return Finding("skips_examples", "warn", message, action, dataset, model, value=skipped.share)


def awaiting_predictions(findings: Sequence[Finding], drawn: Collection[str]) -> list[Finding]:
    """The findings, with a doubt in place of each move of a model that has scored only a part of a `drawn` set.

    That part is the reused examples and its own arm's, which do not stand for production. No new draw would mend it.
    """
    unscored = {
        skip.model: skip
        for skip in reversed(findings)
        if skip.check_name == "skips_examples"
        and skip.dataset in drawn
        and (skip.value or 0) >= FEWEST_UNSCORED
    }

    def held_back(finding: Finding) -> Finding:
        skip = unscored.get(finding.model)
        if not skip or finding.check_name not in MOVES or finding.evidence_for != "change_sets":
            return finding
        message = (
            f"{skip.model} has not scored {percent(skip.value)} of {skip.dataset}, so it is unknown whether its metric "
            "differs between the sets, or only its examples do."
        )
        action = f"Add the predictions that {skip.model} lacks to {' and '.join(drawn)}."
        return Finding(
            "too_little_data", "warn", message, action, skip.dataset, skip.model, evidence_for="inconclusive"
        )

    held = [held_back(finding) for finding in findings]
    return list(dict.fromkeys(held)) if unscored else held


def not_of_slices(dataset: str, measure: str, segment: str, slices: Sequence[str], missing: int) -> Finding:
    """A measure that no model has for some slices, as when each task of a harness has its own. Nothing is amiss."""
    named = ", ".join(slices[:5]) + (f" and {len(slices) - 5:,} more" if slices[5:] else "")
    message = f"{measure!r} covers only part of {dataset}: no model has a value where {segment} is {named}."
    return Finding("missing_values", "info", message, None, dataset, metric=measure, value=missing)


def missing_values(dataset: str, model: str, measure: str, missing: int, n: int) -> Finding:
    message = (
        f"{model} lacks a value of {measure} for {missing:,} of its {n:,} examples in {dataset}, in one try or all. It "
        "is ranked on the examples that it shares with its rivals. For gates and promotion, the missing values count "
        "as the worst possible."
    )
    action = (
        "Log a value for every try; or say what a missing one counts as, with coalesce(COLUMN, NUMBER) as the "
        "measure's `value`. If only a sample is graded, give it a `sample_weight`."
    )
    return Finding("missing_values", "warn", message, action, dataset, model, metric=measure, value=missing)
