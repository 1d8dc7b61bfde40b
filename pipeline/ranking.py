"""Which of a metric's values is better, and in what order rows are shown."""

import functools
import math
from collections.abc import Mapping
from typing import Any

from ..checks.ranking import places
from .figures import Unit, column_of, unit_of
from .results import AnyRow, groups
from .store.tables import AgreementRow, ComparisonRow, CvRow, DriftRow, GapRow, MetricRow, WeightGapRow


@functools.cache
def _declared(name: str) -> str | None:
    from .measure.metrics import lookup

    metric = lookup(name)
    return metric.better if metric else None


def better_of(row: Mapping[str, Any]) -> str | None:
    """Which values of a row's metric are better: as stored, or as declared where an old run did not store it."""
    return row.get("better") or _declared(row["metric"])


def badness(row: Mapping[str, Any], value: float | None) -> float:
    """Of a value of the row's metric. Lower is better, and an undefined value comes last."""
    if value is None or not (better := better_of(row)):
        return math.inf
    return {"lower": value, "higher": -value, "zero": abs(value)}[better]


def ranked_by(row: Mapping[str, Any], column: str = "value") -> float | None:
    value: float | None = row[column] if row.get("comparable") is None else row["comparable"]
    return value


def ranked(rows: list[AnyRow], column: str = "value") -> list[tuple[int | None, AnyRow]]:
    """Rows of one metric, best first, with their places. Ties share one; an undefined value has none.

    Models that scored different examples are ranked by their `comparable` values.
    """
    scores = dict(enumerate(badness(row, ranked_by(row, column)) for row in rows))
    return [
        (place if math.isfinite(scores[number]) else None, rows[number])
        for number, place in places(scores).items()
    ]


def ahead(row: ComparisonRow | WeightGapRow, value_a: float | None, value_b: float | None) -> str | None:
    """The better model of a pair, given each one's own value; None on a tie.

    By the difference, since it is on shared examples; by the values where nearer zero is better.
    """
    better = better_of(row)
    if better is None or not row["difference"]:
        return None
    if better == "zero":
        lead = badness(row, value_a) - badness(row, value_b)
    else:
        lead = row["difference"] if better == "lower" else -row["difference"]
    if lead < 0:
        return row["model_a"]
    return row["model_b"] if lead > 0 else None


def digits_of(rows: list[MetricRow]) -> Unit:
    """Writes one ranking: every model with the same digits, and enough of them to tell the best two apart."""
    return column_of(rows).apart(*(row["value"] for _, row in ranked(rows)[:2]))


def digits_of_folds(rows: list[CvRow]) -> Unit:
    """The same for rows of `cv`, the best first. The spread over folds stands in for an interval."""
    spans = [(row["mean"], row["mean"], (row["mean"] or 0) + (row["sd"] or 0)) for row in rows]
    return unit_of(rows[0]["metric"]).column(spans).apart(*(row["mean"] for row in rows[:2]))


def _if_other(row: MetricRow, value: float | None) -> str | None:
    """Another value of the row's metric, written, if a reader could tell it from the row's own."""
    unit = unit_of(row["metric"]).within(row["low"], row["high"])
    return None if value is None or unit.value(value) == unit.value(row["value"]) else unit.value(value)


def note(row: MetricRow) -> str | None:
    """What to know of a value in a ranking: why it is undefined, or that another value ranks it."""
    if comparable := _if_other(row, row["comparable"]):
        ranked_as = f"ranked as {comparable}, to compare like with like"
        return f"{ranked_as}; {row['reason']}" if row["missing"] else ranked_as
    return row["reason"]


def win_in_words(winner: str, own: MetricRow | None, rival: MetricRow | None) -> str:
    """A clear win, given each model's row of `metrics`. It holds only so far if the winner lacks more values."""
    if own and rival and (own["missing"] or 0) > (rival["missing"] or 0):
        return f"{winner} is better on the values that it has"
    return f"{winner} is better"


def is_weighted(rows: list[MetricRow]) -> bool:
    """Whether the unweighted values would show anything else."""
    return any(_if_other(row, row["unweighted"]) for row in rows)


def is_adjusted(rows: list[MetricRow]) -> bool:
    """Whether the models scored examples so unlike that their own values do not compare."""
    return any(_if_other(row, row["comparable"]) for row in rows)


def fold_standing(row: CvRow, folds: int, alpha: float) -> str:
    """How a row of `cv` stands against the best one, in words."""
    if row["best"]:
        return "best"
    if (row["folds"] or 0) < folds:
        return f"scored on {row['folds'] or 0} of {folds} folds"
    if row["p_adjusted"] is None:
        return ""
    return "worse" if row["p_adjusted"] < alpha else "not clearly worse"


def most_drifted(rows: list[DriftRow]) -> list[DriftRow]:
    """Rows of `drift`: those that drifted, then the steady ones, then those with too little data."""
    return sorted(rows, key=lambda row: (not row["drifted"], row["drifted"] is None, -(row["distance"] or 0)))


def largest_gaps(rows: list[GapRow]) -> list[GapRow]:
    """The slices of `gaps` that account for most come first."""
    slices = (row for row in rows if row["segment"] != "all")
    return sorted(slices, key=lambda row: -abs(row["mix"] or 0) - abs(row["unexplained"] or 0))


def digits_of_gaps(rows: list[GapRow]) -> Unit:
    """The digits that suit the largest part."""
    largest = max(abs(part or 0) for row in rows for part in (row["mix"], row["unexplained"]))
    return unit_of(rows[0]["metric"]).within(0, largest)


def annotators_by_error(rows: list[AgreementRow]) -> list[list[AgreementRow]]:
    """Each annotator's rows of one dataset's `agreement`, the largest error first."""
    own = groups((row for row in rows if row["annotator"] is not None), "annotator").values()
    return sorted(own, key=lambda errors: (errors[0]["value"] is None, -(errors[0]["value"] or 0)))
