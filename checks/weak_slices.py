"""What a confirmed pocket says, in words."""

from .findings import Finding, figure, p_text


def weak_slice(
    dataset: str, model: str, metric: str, rule: str, n: int, value: float, rest: float, p_adjusted: float
) -> Finding:
    """Only a note: every real model has weak slices, and whether one matters is for its users to say."""
    return Finding(
        "weak_slice",
        "info",
        f"{model}'s {metric} in {dataset} is {figure(value, 4)} on the {n:,} examples where {rule}, "
        f"and {figure(rest, 4)} on the rest ({p_text(p_adjusted)}).",
        "To follow it, weigh it or gate it, paste the condition under [tags].",
        dataset,
        model,
        metric=metric,
        value=value,
    )
