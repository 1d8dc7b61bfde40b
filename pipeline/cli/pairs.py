"""Reads the `comparisons` table: who is ahead in each row, and where that reverses the overall order."""

from ..ranking import ahead
from ..results import alarm, as_rows
from ..store.tables import ComparisonRow, MetricRow
from .night import Night
from .rows import Rows

_WHERE = ("dataset", "metric", "segment", "slice", "slice_keys")


class JudgedRow(ComparisonRow):
    value_a: float | None
    value_b: float | None
    ahead: str | None
    significant: bool


def judged(night: Night, values: Rows[MetricRow], chosen: Rows[MetricRow]) -> Rows[JudgedRow]:
    """The comparisons among the chosen rows of `metrics`, or of a lone chosen model with every other.

    Each gains its two models' values, the model that is ahead, and whether that is significant.
    """
    import polars as pl

    why = "There is no difference to test: that takes two models with labelled predictions."
    if not chosen.frame.height:
        why = chosen.why_empty
    found = night.rows(ComparisonRow, why).only(metric=chosen.values("metric"))
    models = chosen.values("model")
    sides = (pl.col("model_a").is_in(models), pl.col("model_b").is_in(models))
    frame = found.frame.filter(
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
        significant=(pl.col("p_adjusted") < alarm(night.run, "alpha")).fill_null(False)
        & pl.col("ahead").is_not_null()
    )
    return Rows(frame, why if found.frame.height else found.why_empty)


def reversals(rows: list[JudgedRow]) -> list[JudgedRow]:
    """The slices that the model which is behind overall wins significantly."""

    def pair(row: JudgedRow) -> tuple[str, ...]:
        return row["dataset"], row["metric"], row["model_a"], row["model_b"]

    leaders = {pair(row): row["ahead"] for row in rows if row["segment"] == "all"}
    return [row for row in rows if row["significant"] and leaders.get(pair(row)) not in (None, row["ahead"])]
