"""Reads the `comparisons` table: who is ahead, what it would take to be sure, and where the order reverses."""

import bisect
import math

from ...checks.sets import labels_needed
from ..ranking import ahead
from ..results import alarm, as_rows, groups
from ..store.tables import ComparisonRow, MetricRow
from .night import Night
from .rows import Rows

_WHERE = ("dataset", "metric", "segment", "slice", "slice_keys")
MOST_NEEDED = 10**12
"""A difference that would take more examples is a tie, but for rounding."""


class JudgedRow(ComparisonRow):
    value_a: float | None
    value_b: float | None
    ahead: str | None
    significant: bool
    n_needed: int | None


def judged(night: Night, values: Rows[MetricRow], chosen: Rows[MetricRow]) -> Rows[JudgedRow]:
    """The comparisons among the chosen rows of `metrics`, or of a lone chosen model with every other.

    Each gains its two models' values, the model that is ahead, whether that is significant, and if it is not, how
    many examples it would take.
    """
    import polars as pl

    why = "There is no difference to test: that takes two models that can be measured."
    if not chosen.frame.height:
        why = chosen.why_empty
    elif chosen.frame["value"].is_null().all():
        why = "There is no difference to test, since no model has a value."
    every = night.rows(ComparisonRow, why)
    found = every.with_rows(every.where(metric=chosen.values("metric")), why)
    models = chosen.values("model")
    sides = (pl.col("model_a").is_in(models), pl.col("model_b").is_in(models))
    alpha = alarm(night.run, "alpha")
    needed = pl.Series(_examples_needed(found.dicts(), alpha), dtype=pl.Int64)
    frame = found.frame.with_columns(n_needed=needed).filter(
        pl.col("dataset").is_in(chosen.values("dataset")),
        pl.all_horizontal(sides) if len(models) > 1 else pl.any_horizontal(sides),
    )
    overall = values.frame.filter(pl.col("class").is_null())
    for side in "ab":
        own = overall.select(*_WHERE, **{f"model_{side}": "model", f"value_{side}": "value"})
        frame = frame.join(
            own, on=[*_WHERE, f"model_{side}"], how="left", nulls_equal=True, maintain_order="left"
        )
    leaders = [ahead(row, row["value_a"], row["value_b"]) for row in as_rows(JudgedRow, frame)]
    frame = frame.with_columns(ahead=pl.Series(leaders, dtype=pl.String)).with_columns(
        significant=(pl.col("p_adjusted") < alpha).fill_null(False) & pl.col("ahead").is_not_null()
    )
    # On opposite sides of zero, the difference does not say how much nearer one model is.
    are_opposite = pl.col("better").eq_missing("zero") & (
        pl.col("value_a") * pl.col("value_b") < 0
    ).fill_null(False)
    frame = frame.select(pl.exclude("n_needed"), n_needed=pl.when(~are_opposite).then("n_needed"))
    return Rows(frame, why)


def _examples_needed(rows: list[ComparisonRow], alpha: float) -> list[int | None]:
    """For each difference that is not significant: the examples on which one of that size would be."""
    families = groups(rows, "dataset", "metric")
    levels = {key: _Levels(family, alpha) for key, family in families.items()}
    needed: list[int | None] = []
    for row in rows:
        difference, low, high, p_value = row["difference"], row["low"], row["high"], row["p_adjusted"]
        if not difference or low is None or high is None or p_value is None or p_value < alpha:
            needed.append(None)
            continue
        if row["difference_sought"] is not None:  # as the decision and the findings have it
            needed.append(row["n_needed"])
            continue
        level = levels[row["dataset"], row["metric"]].of(row)
        count = labels_needed(row["n"], (high - low) / 2, abs(difference), level)
        # A test can be held back by a surer one of its family that has too few examples too.
        needed.append(max(count, row["n"] + 1) if count < MOST_NEEDED else None)
    return needed


class _Levels:
    """The level that Holm's correction gives each of a metric's tests in a dataset, once the surer ones have passed."""

    def __init__(self, rows: list[ComparisonRow], alpha: float) -> None:
        pairs = {(row["model_a"], row["model_b"]) for row in rows}
        models = {model for pair in pairs for model in pair}
        self.alpha = alpha
        self.pairs_for_each = math.comb(len(models), 2) / len(pairs)
        self.overall = sorted(row["p_value"] or 0.0 for row in rows if row["segment"] == "all")
        self.on_slices = sorted(row["p_value"] or 0.0 for row in rows if row["segment"] != "all")

    def of(self, row: ComparisonRow) -> float:
        family = self.overall if row["segment"] == "all" else self.on_slices
        surer = bisect.bisect_left(family, row["p_value"] or 0.0)
        return self.alpha / (len(family) * self.pairs_for_each - surer)


def reversals(rows: list[JudgedRow]) -> list[JudgedRow]:
    """The slices that the model which is behind overall wins significantly."""

    def pair(row: JudgedRow) -> tuple[str, ...]:
        return row["dataset"], row["metric"], row["model_a"], row["model_b"]

    leaders = {pair(row): row["ahead"] for row in rows if row["segment"] == "all"}
    return [row for row in rows if row["significant"] and leaders.get(pair(row)) not in (None, row["ahead"])]
