"""What a confirmed pocket says, in words."""

from typing import NamedTuple

from .findings import Finding, figure, p_text


class Pocket(NamedTuple):
    rule: str
    n: int
    value: float
    rest: float
    p_adjusted: float


def weak_slice(pocket: Pocket, dataset: str, model: str, metric: str) -> Finding:
    """Only a note: every real model has weak slices, and whether one matters is for its users to say."""
    message = (
        f"{model}'s {metric} in {dataset} is {figure(pocket.value, 4)} on the {pocket.n:,} examples where "
        f"{pocket.rule}, and {figure(pocket.rest, 4)} on the rest ({p_text(pocket.p_adjusted)})."
    )
    action = "To follow it, weigh it or gate it, paste the condition under [tags]."
    return Finding("weak_slice", "info", message, action, dataset, model, metric=metric, value=pocket.value)
