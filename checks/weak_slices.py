"""What a confirmed pocket says, in words."""

from typing import NamedTuple

from .figures import PLAIN, Unit
from .findings import Finding


class Pocket(NamedTuple):
    rule: str
    n: int
    value: float
    rest: float
    p_adjusted: float


def weak_slice(pocket: Pocket, dataset: str, model: str, metric: str, unit: Unit = PLAIN) -> Finding:
    """Only a note: every real model has weak slices, and whether one matters is for its users to say."""
    inside, outside = map(unit.roughly(pocket.value, pocket.rest).value, (pocket.value, pocket.rest))
    message = (
        f"{model} is weak on the {pocket.n:,} examples of {dataset} where {pocket.rule}: its {unit.named(metric)} is "
        f"{inside} there, against {outside} on the rest."
    )
    action = "To track, weigh or gate these examples, paste the condition under [tags]."
    return Finding("weak_slice", "info", message, action, dataset, model, metric=metric, value=pocket.value)
