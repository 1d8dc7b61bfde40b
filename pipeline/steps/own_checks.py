"""Runs users' own checks, over tonight's tables and those of earlier dates."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl

from ...checks import own
from ...checks.findings import Finding
from ...checks.names import NAMES
from ..config import Check, Config
from ..errors import BoresightError
from ..store import damage, disk, layout
from ..store.packing import PACKED
from ..store.read import OnDamage, Runs
from ..store.write import write_table
from .inputs.earlier_nights import findings_of_damage
from .night import Night
from .output import Output

SECONDS = 60.0
MEMORY = "500MB"
LONGEST_TEXT = 1000


def validate_checks(config: Config) -> None:
    """Has DuckDB resolve each query's names against empty tables, before any input is read."""
    problems, taken = [], set()
    for number, check in enumerate(config.checks, 1):
        name = check.name.casefold()
        if name in NAMES or name in taken:
            owner = "a built-in check" if name in NAMES else "an earlier check"
            problems.append(f"checks[{number}].name: {check.name!r} is the name of {owner}. Choose another.")
        taken.add(name)
        try:
            with _bounded([], []) as runs:
                _rows(runs, check.sql, most=0)
        except BoresightError as error:
            pivots = "pivot" in check.sql.lower()
            hint = " Here a PIVOT must list its columns, as in `on model in ('A', 'B')`." if pivots else ""
            problems.append(f"checks[{number}].sql, of {check.name!r}: {error}{hint}")
    if problems:
        raise BoresightError("\n  ".join(["Mend the config:", *problems]))


def run_own_checks(night: Night, store: Path, tables: Mapping[str, pl.DataFrame]) -> Output:
    """`tables` are tonight's, with the built-in checks' findings. They stand in for any stored run of the date."""
    store = store.resolve()
    with disk.workspace(store) as scratch:
        with disk.writing(store):
            tonight = _written(night, tables, scratch)
        runs = [*(run for run in layout.runs(store) if run.date < night.date), tonight]
        folders = [store / layout.RUNS, scratch]
        faults: list[damage.Fault] = []
        findings = [
            found
            for check in night.config.checks
            for found in _findings(night, check, runs, folders, faults.append)
        ]
    reported = tables["findings"].filter(check_name="store_damaged")["message"].to_list()
    findings += [found for found in findings_of_damage(night, faults) if found.message not in reported]
    return Output([], findings)


def _written(night: Night, tables: Mapping[str, pl.DataFrame], folder: Path) -> layout.Run:
    """With the rows in a fixed order, so that a query with no `order by` gives a rerun the same first rows."""
    run = layout.Run(night.date, tables["runs"]["run_id"][0], folder)
    for name, table in tables.items():
        if name == "findings":  # which mutes are idle is known only after these checks
            table = table.filter(~pl.col("check_name").is_in(["mute_unused", "mute_expired"]))
        if name == "past_findings":  # and so is what these checks no longer find
            table = table.filter(pl.col("check_name").is_in(sorted(NAMES)))
        if name not in PACKED:
            table = table.sort(pl.exclude(pl.Float64), pl.col(pl.Float64))
        write_table(table, run.file(name))
    return run


def _findings(
    night: Night, check: Check, runs: list[layout.Run], folders: list[Path], on_damage: OnDamage
) -> list[Finding]:
    try:
        with _bounded(runs, folders, on_damage) as opened:
            rows = _rows(opened, check.sql, most=own.MOST_ROWS + 1)  # one more shows that there are more
    except BoresightError as error:
        why = str(error).partition("\n")[0][:LONGEST_TEXT]
        return [own.could_not_run(check.name, check.severity, why)]
    return own.findings(check.name, check.severity, rows, night.is_muted)


def _rows(runs: Runs, query: str, most: int) -> list[own.Row]:
    """All cells but floats arrive as text, of a bounded length."""

    def read(relation: duckdb.DuckDBPyRelation) -> list[own.Row]:
        cells = (
            f"#{at}" if str(kind) in ("DOUBLE", "FLOAT") else f"left(#{at}::varchar, {LONGEST_TEXT})"
            for at, kind in enumerate(relation.types, 1)
        )
        rows = relation.limit(most).project(", ".join(cells)).fetchall()
        columns = [name.lower() for name in relation.project("*").columns]  # with repeats numbered
        return [dict(zip(columns, row, strict=True)) for row in rows]

    return runs.fetch(query, None, read)


@contextmanager
def _bounded(runs: list[layout.Run], folders: list[Path], on_damage: OnDamage = None) -> Iterator[Runs]:
    """A connection whose work is stopped after `SECONDS`. It has one thread, which keeps the order of rows."""
    done, overdue = threading.Event(), threading.Event()

    def watch() -> None:
        wait = SECONDS
        while not done.wait(wait):
            overdue.set()
            opened.interrupt()
            wait = 0.05  # again and again, since an interrupt between two statements is lost

    with Runs(runs, folders, on_damage, memory_limit=MEMORY, threads=1) as opened:
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield opened
        except BoresightError:
            if overdue.is_set():
                raise BoresightError(f"The query was stopped after {SECONDS:g} seconds.") from None
            raise
        finally:
            done.set()
            watcher.join()
