"""A model's ladder, as the terminal and the report both read it."""

import itertools
from collections.abc import Sequence

from ..checks.ladder import RUNGS, remedy
from .store.tables import LadderRow


def rungs_of(rows: Sequence[LadderRow]) -> list[LadderRow]:
    """Those of one model's rungs that have a value, from people down to production."""
    return sorted((row for row in rows if row["value"] is not None), key=lambda row: RUNGS.index(row["rung"]))


def clear_costs(rungs: Sequence[LadderRow], better: str | None) -> dict[str, float]:
    """By how much each rung is worse than the one above, where the step's interval is clear of zero."""
    costs = {}
    for above, row in itertools.pairwise(rungs):
        start, end, low, high = above["value"], row["value"], row["gap_low"], row["gap_high"]
        if start is None or end is None or low is None or high is None or low <= 0 <= high:
            continue
        cost = {"higher": start - end, "zero": abs(end) - abs(start)}.get(better or "", end - start)
        if cost > 0:
            costs[row["rung"]] = cost
    return costs


def reading_of(rungs: Sequence[LadderRow], better: str | None) -> str:
    """Names the clear step that costs most."""
    clear = clear_costs(rungs, better)
    costs = [
        (clear[row["rung"]], above["rung"], row["rung"], row["cause"] or "")
        for above, row in itertools.pairwise(rungs)
        if row["rung"] in clear
    ]
    if not costs:
        return "No step is clearly for the worse."
    _, above_rung, rung, cause = max(costs)
    return (
        f"The largest clear step is from {above_rung} to {rung}: {cause}. {remedy(above_rung, rung, cause)}"
    )
