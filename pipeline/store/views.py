"""The views over a store's Parquet files, and `metrics.duckdb`, which holds them for other clients."""

import glob
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from string import Template

import duckdb

from ... import sql
from . import layout
from .schema import Table
from .tables import TABLES

CATALOG, SCRIPT = layout.CATALOG, layout.SCRIPT
OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_CONDITIONS = {"archive": None, "main": "store/newest_of_each_date", "latest": "store/newest_date"}


def pattern(path: Path) -> str:
    """A glob that matches just this path, since DuckDB reads every path as a glob."""
    return glob.escape(str(path))


def view(schema: str, table: Table, patterns: Sequence[str], condition: str = "") -> str:
    """The statement that creates a view over some files, or over none."""
    nulls = ", ".join(f'null::{column.type} as "{column.name}"' for column in table.columns)
    empty = _filled("empty", nulls=nulls)
    paths = ", ".join(map(_quoted, patterns))
    return _filled(
        "view",
        schema=schema,
        table=table.name,
        columns=", ".join(f'"{column.name}"' for column in table.columns),
        empty=empty,
        files=_filled("files", paths=paths) if patterns else f"({empty})",
        condition=condition,
    )


def script(store: Path, without: Collection[layout.Run] = ()) -> str:
    """Every view, over globs, so that a connection that stays open sees new runs.

    To do `without` some runs, it names each file of the rest, less the runs that those replaced.
    """
    folders = f"{pattern(store.resolve())}/{layout.RUNS}/{layout.RUN_GLOB}"
    runs = [
        run
        for run in layout.runs(store)
        if not any(run.date == lost.date and run <= lost for lost in without)
    ]
    statements = [sql.text("store/schemas")]
    for schema, condition in _CONDITIONS.items():
        for name, table in TABLES.items():
            written = (run.file(name) for run in reversed(runs) if run.file(name).exists())
            if without:
                patterns = [pattern(file.resolve()) for file in written]
            else:
                patterns = [f"{folders}/{name}.parquet"] if any(written) else []
            statements.append(view(schema, table, patterns, sql.text(condition) if condition else ""))
    return "\n".join(statements)


def catalog(statements: str) -> bytes:
    """A file of views that clients from DuckDB 1.0 on can open.

    It is not made in the store, since DuckDB cannot write a database whose path holds a question mark.
    """
    with tempfile.TemporaryDirectory(prefix="boresight-") as folder:
        path = Path(folder, CATALOG)
        with duckdb.connect(path, config=OFFLINE | {"storage_compatibility_version": "v1.0.0"}) as connection:
            connection.execute(f"begin; {statements} commit; checkpoint")
        return path.read_bytes()


def _quoted(path: str) -> str:
    """A path as a SQL string. It is the only text that enters SQL: a view cannot take a parameter."""
    return "'" + path.replace("'", "''") + "'"


def _filled(name: str, **parts: str) -> str:
    return Template(sql.text(f"store/{name}")).substitute(parts).rstrip()
