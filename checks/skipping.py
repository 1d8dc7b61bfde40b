"""A model that leaves labelled examples unscored. It may have left out just those that it would get wrong."""

import math
from typing import NamedTuple

from .findings import Finding

FEWEST_FOR_UNBOUNDED = 0.001
"""One example can move a metric with no worst value by any amount. Skipping under this share is let be."""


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
        f"{model} did not score {skipped.n:,} of the labelled examples of {dataset} ({100 * skipped.share:.3g}%), "
        "and its metrics leave them out. It is ranked on the examples that it shares with its rivals, and passes a "
        "gate or is promoted only if it would with the others all wrong."
    )
    action = "Log a prediction for every example: where the model fails, what users got instead."
    return Finding("skips_examples", "warn", message, action, dataset, model, value=skipped.share)


def missing_values(dataset: str, model: str, measure: str, missing: int, n: int) -> Finding:
    message = (
        f"{model} lacks a value of {measure} for {missing:,} of the {n:,} examples that it scored in {dataset}, in "
        "one try or all. It is ranked on the examples that it shares with its rivals, and passes a gate or is "
        "promoted only if it would with those values as bad as they can be."
    )
    action = (
        "Log a value for every try; or say what a missing one counts as, with coalesce(COLUMN, NUMBER) as the "
        "measure's `value`. If only a sample is graded, give it a `sample_weight`."
    )
    return Finding("missing_values", "warn", message, action, dataset, model, metric=measure, value=missing)
