"""Flat files for a BI tool: one for each table, with all its runs."""

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from ..errors import BoresightError
from . import damage, layout, spreadsheet
from .tables import RUN
from .write import conform

_SIGNATURE = [column.name for column in RUN]


def export(
    runs: Sequence[layout.Run], names: Sequence[str], folder: Path, kind: Literal["parquet", "csv"]
) -> list[Path]:
    """Writes a file for each table, whole or not at all, and returns the paths. Replaces only earlier exports."""
    if layout.is_of_a_store(folder):
        raise BoresightError(f"{folder} is among the store's own runs. Pass another --out.")
    targets = [folder / f"{name}.{kind}" for name in names]
    for target in targets:
        if target.exists() and _first_columns(target) != _SIGNATURE:
            raise BoresightError(
                f"{target} exists and is not an earlier export. Move it, or pass another --out."
            )
    if faults := damage.seen_at_a_glance(runs, names):
        raise damage.DamagedStore(faults)
    folder.mkdir(parents=True, exist_ok=True)
    for name, target in zip(names, targets, strict=True):
        aside = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            with aside.open("wb") as file:
                rows = _scan(runs, name)
                rows.sink_parquet(file) if kind == "parquet" else _for_spreadsheets(rows).sink_csv(file)
            aside.replace(target)
        except pl.exceptions.PolarsError as error:
            if faults := damage.found_by_reading(runs, [name]):
                raise damage.DamagedStore(faults) from None
            raise BoresightError(f"Cannot export {name} to {target}: {error}") from None
        finally:
            aside.unlink(missing_ok=True)
    return targets


def _scan(runs: Sequence[layout.Run], name: str) -> pl.LazyFrame:
    declared = conform(name, [])
    files = [run.file(name) for run in runs if run.file(name).exists()]
    if not files:
        return declared.lazy()
    return pl.scan_parquet(
        files,
        glob=False,
        hive_partitioning=False,
        schema=declared.schema,
        missing_columns="insert",
        extra_columns="ignore",
    )


def _for_spreadsheets(rows: pl.LazyFrame) -> pl.LazyFrame:
    text = pl.col(pl.String)
    formula = text.str.contains(spreadsheet.FORMULA) & ~text.str.contains(spreadsheet.NUMBER)
    return rows.with_columns(pl.when(formula).then("'" + text).otherwise(text).name.keep())


def _first_columns(path: Path) -> list[str]:
    with path.open("rb") as file:
        if path.suffix == ".csv":
            header = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace").readline(1000)
            return next(csv.reader([header]), [])[: len(_SIGNATURE)]
        try:
            return list(pl.read_parquet_schema(file))[: len(_SIGNATURE)]
        except pl.exceptions.PolarsError:
            return []
