"""Finds the files of a stored run that were deleted or damaged."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import duckdb

from ... import sql
from ..errors import BoresightError
from . import layout, views
from .tables import TABLES

SET_ASIDE = "damaged"
"""The folder of the store to which a rerun moves its date's damaged runs."""
TABLES_KEY = "boresight_tables"
"""In the metadata of `runs.parquet`: the tables that the run was written with, as a JSON list."""
FIRST_TABLES = (
    "runs", "datasets", "row_counts", "quarantine", "metrics", "confusion", "curves", "score_tallies",
    "calibration", "residuals", "comparisons", "cv", "mistakes", "weak_slices", "break_even", "weight_gaps",
    "drift", "histograms", "estimates", "gaps", "findings",
)  # fmt: skip
"""Every run has these, though the first release's runs do not list their tables."""
_MAGIC = b"PAR1"


class Fault(NamedTuple):
    run: layout.Run
    table: str
    state: str
    """`missing`, `damaged` or `unreadable`."""

    def __str__(self) -> str:
        return f"{self.run.file(self.table)} is {self.state}"

    @property
    def remedy(self) -> str:
        return (
            f"Restore the file from a backup, replace the run with `boresight run --date {self.run.date}`, "
            "or delete the run's folder."
        )


class DamagedStore(BoresightError):
    def __init__(self, faults: list[Fault]) -> None:
        more = f" (one of {len(faults):,} files with a fault)" if len(faults) > 1 else ""
        super().__init__(f"The store's file {faults[0]}{more}. {faults[0].remedy}")
        self.faults = faults


def seen_at_a_glance(runs: Iterable[layout.Run], tables: Iterable[str] = TABLES) -> list[Fault]:
    """The files that are gone, or that do not begin and end as Parquet does. It reads eight bytes of each."""
    return [Fault(run, table, state) for run in runs for table in tables if (state := _state(run, table))]


def found_by_reading(runs: Iterable[layout.Run], tables: Iterable[str] = TABLES) -> list[Fault]:
    """Those, and the files whose rows cannot be decoded."""
    faults = []
    with duckdb.connect(config={**views.OFFLINE, "threads": 1}) as connection:
        for run in runs:
            for table in tables:
                if state := _state(run, table):
                    faults.append(Fault(run, table, state))
                elif run.file(table).exists() and not _decodes(connection, run.file(table)):
                    faults.append(Fault(run, table, "damaged"))
    return faults


def _state(run: layout.Run, table: str) -> str | None:
    try:
        with run.file(table).open("rb", buffering=0) as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                return "damaged"
            file.seek(-len(_MAGIC), os.SEEK_END)
            return None if file.read() == _MAGIC else "damaged"
    except FileNotFoundError:
        return "missing" if table in FIRST_TABLES or table in _listed_tables(run) else None
    except OSError:
        return "unreadable"


def _listed_tables(run: layout.Run) -> list[str]:
    import polars as pl

    try:
        with run.file("runs").open("rb") as file:
            return list(json.loads(pl.read_parquet_metadata(file).get(TABLES_KEY, "[]")))
    except (OSError, ValueError, pl.exceptions.PolarsError):
        return []  # `runs` has a fault of its own


def _decodes(connection: duckdb.DuckDBPyConnection, file: Path) -> bool:
    try:
        connection.execute(sql.text("store/every_cell"), [views.pattern(file)]).fetchall()
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except (duckdb.Error, UnicodeDecodeError):  # DuckDB's message may quote the damaged bytes
        return False
    return True
