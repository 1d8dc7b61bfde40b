"""How like production a set is: the columns that say so, and the distances that `drift` would give."""

from collections.abc import Sequence

import polars as pl

from ..measure.boosting import inputs_of
from ..measure.columns import Drawn, DriftColumn
from ..measure.distances import Levels, Numbers, Size, between_levels, between_nulls, between_numbers
from ..measure.domain import classify
from ..prepare import Examples
from ..steps.night import Night
from ..steps.sets.sides import Pair, Side
from .carry import Carried

TOGETHER = "(together)"


def shared_columns(night: Night, production: Examples, old: Sequence[Examples]) -> list[DriftColumn]:
    """The columns that drift compares, and that every example has before it is labelled."""
    target = Side(night, production)
    pairs = [set(Pair(Side(night, examples), target, []).columns) for examples in old]
    unfit = {feature.column for feature in production.features if isinstance(feature, Carried)} | {"actual"}
    unfit |= {
        model.column(output)
        for examples in (production, *old)
        for model in examples.models.values()
        for output in ("predicted", "score")
        if model.n < 0.99 * examples.n
    }
    return [
        column
        for column in target.columns
        if column.alias not in unfit and all(column in pair for pair in pairs)
    ]


def distances(drawn: Drawn, production: Drawn, columns: Sequence[DriftColumn]) -> dict[str, float]:
    """A set's distance to production in each column and, by the domain classifier, in all of them together."""
    found = {}
    if domain := classify(drawn, production, inputs_of(drawn, production, columns)):
        found[TOGETHER] = domain.shift().distance
    for column in columns:
        if column.kind == "vector":
            continue
        a, b = _tallied(drawn, column), _tallied(production, column)
        shifts = [between_nulls(a, b)]
        if a.size.n and b.size.n:
            both = isinstance(a, Numbers)
            shifts.append(between_numbers(a, b) if both else between_levels(a, b))  # type: ignore[arg-type]
        found[column.name] = max(shift.distance for shift in shifts)
    return found


def _tallied(drawn: Drawn, column: DriftColumn) -> Numbers | Levels:
    rows = pl.DataFrame({"value": drawn.frame[column.alias], "w": drawn.w})
    given, missing = rows.drop_nulls(), rows.filter(pl.col("value").is_null())
    size, nulls = (Size(len(w), w.sum(), w @ w) for w in (given["w"].to_numpy(), missing["w"].to_numpy()))
    if column.kind == "number" and size.n:
        numbers = Numbers.of(given["value"].to_numpy(), given["w"].to_numpy(), size.effective)
        return numbers._replace(nulls=nulls)
    return Levels(
        dict(given.group_by(pl.col("value").cast(pl.String)).agg(pl.col("w").sum()).rows()), size, nulls
    )
