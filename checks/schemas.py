"""The pandera schemas that every batch of input must pass."""

import functools
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

LARGEST = 1e30
"""Past this, a number is a sentinel or a fault; and its fourth power, which variances need, stays finite."""
SUM_TOLERANCE = 0.05
"""How far a row's probabilities may add up from 1. It leaves room for logs that round them to two places."""

Values = Literal["any", "number", "weight", "probability", "total"]
FAILURES = {"index": pl.Int64(), "column": pl.String(), "reason": pl.String()}


@dataclass(frozen=True)
class Expectation:
    """What one column must hold."""

    values: Values = "any"
    required: bool | str = False
    """Whether it must be filled: always, never, or on the rows where the named Boolean column is true."""
    allowed: tuple[int, ...] | None = None
    """The codes of the classes."""


def failures(batch: pl.DataFrame, expectations: Mapping[str, Expectation]) -> pl.DataFrame:
    """The `index`, `column` and `reason` of each cell that breaks its expectation."""
    pandera = _pandera()
    schema = _schema(tuple(expectations.items()))
    try:
        # Without this, an environment variable could turn the checks of values off.
        with pandera.config.config_context(validation_enabled=True, validation_depth="SCHEMA_AND_DATA"):
            schema.validate(batch, lazy=True)
    except pandera.errors.SchemaErrors as error:
        cases: pl.DataFrame = error.failure_cases
        if cases["index"].has_nulls():
            raise  # a check could not run, which is no fault of any row
        reason = pl.col("check").replace("not_nullable", "is missing").alias("reason")
        return cases.select("index", "column", reason).cast(pl.Schema(FAILURES))
    return pl.DataFrame(schema=FAILURES)


@functools.lru_cache(maxsize=64)
def _schema(expectations: tuple[tuple[str, Expectation], ...]) -> Any:
    pa = _pandera().polars
    ranges = {
        "number": [pa.Check.between(-LARGEST, LARGEST, error=f"is infinite, or beyond {LARGEST:g}")],
        "weight": [pa.Check.between(0, LARGEST, error="is not a weight: a finite number, 0 or more")],
        "probability": [pa.Check.between(0, 1, error="is not a probability, from 0 to 1")],
        "total": [pa.Check.between(1 - SUM_TOLERANCE, 1 + SUM_TOLERANCE, error="do not add up to 1")],
    }
    columns = {}
    for name, expected in expectations:
        checks = list(ranges.get(expected.values, []))
        if expected.allowed is not None:
            checks.append(pa.Check.isin(list(expected.allowed), error="is not one of the classes"))
        if isinstance(expected.required, str):
            filled = functools.partial(_filled_where, expected.required)
            checks.append(pa.Check(filled, name="filled", error="is missing", ignore_na=False))
        columns[name] = pa.Column(checks=checks, nullable=expected.required is not True)
    return pa.DataFrameSchema(columns)


def _filled_where(needed: str, data: Any) -> pl.LazyFrame:
    frame: pl.LazyFrame = data.lazyframe
    return frame.select(pl.col(data.key).is_not_null() | ~pl.col(needed))


@functools.cache
def _pandera() -> Any:
    """pandera imports pyspark where that is installed, and pyspark warns of pandas features that are not used here."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pyspark")
        import pandera.config
        import pandera.errors
        import pandera.polars
    return pandera
