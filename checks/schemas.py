"""The pandera schemas that hold a batch of input to what `valid_rows` expects."""

import functools
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from .valid_rows import NO_CLASS, Expect

LARGEST = 1e30
"""Past this, a number is a sentinel or a fault; and its fourth power, which variances need, stays finite."""
SUM_TOLERANCE = 0.05
"""How far a row's probabilities may add up from 1. It leaves room for logs that round them to two places."""

FAILURES = {"index": pl.Int64(), "column": pl.String(), "reason": pl.String()}

_CONFIGURING = threading.Lock()
_RANGES = {
    "number": (-LARGEST, LARGEST, f"is infinite, or beyond {LARGEST:g}"),
    "weight": (0, LARGEST, "is not a weight: a finite number, 0 or more"),
    "probability": (0, 1, "is not a probability, from 0 to 1"),
    "distribution": (1 - SUM_TOLERANCE, 1 + SUM_TOLERANCE, "do not add up to 1"),
}


def failures(
    batch: pl.DataFrame,
    expected: Mapping[str, Expect],
    needed: Mapping[str, pl.Expr],
    classes: tuple[int, ...] | None = None,
) -> pl.DataFrame:
    """The `index`, `column` and `reason` of each cell that is not as expected.

    `needed` picks the rows that must fill a column which only some need. `classes` are the codes allowed, if not any.
    """
    pandera = _pandera()
    _use_polars_backend()
    conditions = {f"needs_{name}": needed[name] for name in expected if name in needed}
    schema = _schema(tuple(expected.items()), frozenset(needed), classes)
    try:
        # Without this, an environment variable could turn the checks of values off.
        with pandera.config.config_context(validation_enabled=True, validation_depth="SCHEMA_AND_DATA"):
            schema.validate(batch.with_columns(**conditions), lazy=True)
    except pandera.errors.SchemaErrors as error:
        cases: pl.DataFrame = error.failure_cases
        if cases["index"].has_nulls():
            raise  # a check could not run, which is no fault of any row
        reason = pl.col("check").replace("not_nullable", "is missing").alias("reason")
        return cases.select("index", "column", reason).cast(pl.Schema(FAILURES))
    return pl.DataFrame(schema=FAILURES)


def distribution_failures(
    batch: pl.DataFrame, columns: Sequence[str], needed: pl.Expr, total: str
) -> pl.DataFrame:
    """As `failures`, of one model's probabilities. Those that do not add up fail under the name `total`."""
    # There may be a thousand columns. Only the rows whose extremes or sum fail are looked at cell by cell.
    values = batch[list(columns)].to_numpy()
    with np.errstate(invalid="ignore", over="ignore"):
        summary = {
            "lowest": np.fmin.reduce(values, 1),
            "highest": np.fmax.reduce(values, 1),
            total: values.sum(1),
        }
    rows = pl.DataFrame(summary, nan_to_null=True).hstack(batch.with_columns(needed=needed)[["needed"]])
    cell = Expect("probability", "from each model")
    expected = {"lowest": cell, "highest": cell, "whole": cell, total: Expect("distribution")}
    rows = rows.with_columns(whole=pl.when(pl.col(total).is_not_null()).then("lowest"))
    found = failures(rows, expected, {"whole": pl.col("needed")})
    doubted = found.filter(pl.col("column") != total)["index"].unique().sort()
    if doubted.is_empty():
        return found
    stacked = batch[doubted, list(columns)].with_columns(rows["needed"].gather(doubted))
    stacked = stacked.unpivot(index="needed", value_name="p")
    cells = failures(stacked, {"p": cell}, {"p": pl.col("needed")})
    cells = cells.with_columns(
        index=doubted.gather(cells["index"] % len(doubted)), column=stacked["variable"].gather(cells["index"])
    )
    return pl.concat([cells, found.filter(pl.col("column") == total)])


@functools.lru_cache(maxsize=64)
def _schema(
    expected: tuple[tuple[str, Expect], ...], conditional: frozenset[str], classes: tuple[int, ...] | None
) -> Any:
    pa, columns = _pandera().polars, {}
    for name, expect in expected:
        checks = []
        if expect.holds in _RANGES:
            low, high, reason = _RANGES[expect.holds]
            checks.append(pa.Check.between(low, high, error=reason))
        if expect.holds == "class" and classes:
            checks.append(pa.Check.isin(list(classes), error=NO_CLASS))
        if name in conditional:
            checks.append(pa.Check(_filled_where_needed, name="filled", error="is missing", ignore_na=False))
        columns[name] = pa.Column(checks=checks, nullable=expect.needed != "always")
    return pa.DataFrameSchema(columns)


def _filled_where_needed(data: Any) -> pl.LazyFrame:
    frame: pl.LazyFrame = data.lazyframe
    return frame.select(pl.col(data.key).is_not_null() | ~pl.col(f"needs_{data.key}"))


def _use_polars_backend() -> None:
    """Turns off the narwhals backend, which reports failures differently.

    pandera reads that choice from the whole process's config, and not from a `config_context`. Its `set_config`
    imports Spark Connect, which fails where pyspark is installed without gRPC.
    """
    from pandera.backends.polars.register import register_polars_backends

    config = _pandera().config.CONFIG
    with _CONFIGURING:
        if config.use_narwhals_backend:
            config.use_narwhals_backend = False
            register_polars_backends.cache_clear()
            register_polars_backends(use_narwhals_backend=False)


@functools.cache
def _pandera() -> Any:
    """pandera imports pyspark where that is installed, and pyspark warns of pandas features that are not used here."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pyspark")
        import pandera.config
        import pandera.errors
        import pandera.polars
    return pandera
