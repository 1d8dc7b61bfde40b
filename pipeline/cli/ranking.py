"""Which of a metric's values is better."""

import math

from .rows import Row


def badness(metric: str, value: float | None) -> float:
    """Lower is better. An undefined value comes last."""
    from ..measure.metrics import lookup

    declared = lookup(metric)
    return math.inf if value is None or declared is None else declared.badness(value)


def ranked(rows: list[Row], column: str = "value") -> list[tuple[int | None, Row]]:
    """Rows of one metric, best first, with their places. Ties share one; an undefined value has none."""
    scored = sorted(((badness(row["metric"], row[column]), row) for row in rows), key=lambda pair: pair[0])
    places: list[tuple[int | None, Row]] = []
    place, leader = 0, math.nan
    for position, (score, row) in enumerate(scored, 1):
        if not math.isclose(score, leader, rel_tol=1e-9):
            place, leader = position, score
        places.append((place if math.isfinite(score) else None, row))
    return places
