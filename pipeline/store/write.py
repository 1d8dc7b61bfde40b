"""Adds a run to the store: written aside, then renamed into place."""

import datetime as dt
import functools
import json
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import duckdb
import polars as pl

from ...checks.commands import COMMAND
from ..errors import BoresightError
from . import damage, disk, layout, views
from .disk import workspace
from .packing import AS_TEXT, PACKED
from .tables import TABLES

__all__ = ["conform", "new_run_id", "publish", "relink", "workspace", "write_table"]

DTYPES: dict[str, pl.DataType] = {
    "VARCHAR": pl.String(),
    "BIGINT": pl.Int64(),
    "DOUBLE": pl.Float64(),
    "BOOLEAN": pl.Boolean(),
    "DATE": pl.Date(),
    "TIMESTAMP": pl.Datetime("us"),
}
_ABOUT_THE_RUN = ("run_id", "started_at", "seconds", "timings", "engine", "versions")
COMPARED_AT_ONCE = 250_000
"""The rows of a packed table that are held against those of an earlier run."""


def new_run_id() -> str:
    """A unique id. Later ids sort after earlier ones."""
    return f"{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%S%f}-{secrets.token_hex(3)}"


def conform(
    name: str, frames: Iterable[pl.DataFrame], *, packed: bool = False, **run_columns: object
) -> pl.DataFrame:
    """One table from its parts, with the declared columns in their order and types. NaN becomes null."""
    schema, empty = _declared(name, packed)
    parts = [empty]
    for frame in frames:
        if undeclared := {*frame.columns, *run_columns} - schema.keys():
            raise TypeError(f"The table {name} declares no column {', '.join(sorted(undeclared))}")
        if frame.height:
            parts.append(frame.cast({column: schema[column] for column in frame.columns}))
    if len(parts) == 1:
        return empty.clone()
    table = pl.concat(parts, how="diagonal")
    # Only where there is one, since it copies the column.
    with_nan = [column.name for column in table if column.dtype.is_float() and column.is_nan().any()]
    return table.with_columns(
        pl.col(with_nan).fill_nan(None),
        *(pl.lit(value).cast(schema[key]).alias(key) for key, value in run_columns.items()),
    )


@functools.cache
def _declared(name: str, packed: bool) -> tuple[dict[str, pl.DataType], pl.DataFrame]:
    """A table's types, and the table with no rows. Kept, since making it costs more than filling it."""
    types = DTYPES | {"VARCHAR": pl.Categorical()} if packed else DTYPES
    schema = {column.name: types[column.type] for column in TABLES[name].columns}
    return schema, pl.DataFrame(schema=schema)


def publish(store: Path, tables: Mapping[str, pl.DataFrame]) -> str:
    """Stores a run and returns its id; or the id of the date's newest run, where that says the same."""
    run = layout.run_at(store, *tables["runs"].select("run_date", "run_id").row(0))
    with workspace(store) as scratch, disk.writing(store), disk.exclusive(store):
        earlier = [other for other in layout.runs(store) if other.date == run.date]
        damaged = {fault.run for fault in damage.found_by_reading(earlier)} if earlier else set()
        if earlier and earlier[-1] not in damaged and _says_the_same(earlier[-1], tables):
            _set_aside(store, damaged)
            relink(store, scratch)
            return earlier[-1].id
        if earlier and earlier[-1].id > new_run_id():
            raise BoresightError(
                f"The run {earlier[-1].folder} began in the future by this machine's clock, so it would hide "
                "this one. Set the clock right, or delete that folder."
            )
        staged = run._replace(folder=scratch / "run")
        staged.folder.mkdir()
        for name in TABLES:
            listed = {damage.TABLES_KEY: json.dumps(list(TABLES))} if name == "runs" else None
            write_table(tables[name], staged.file(name), listed)
        _commit(store, staged, run, scratch)
        if damaged:
            _set_aside(store, damaged)
            relink(store, scratch)
    return run.id


def relink(store: Path, scratch: Path) -> None:
    """Rebuilds `metrics.duckdb` where it is missing or out of date. The caller holds the store's lock."""
    script, catalog = store / views.SCRIPT, store / views.CATALOG
    if catalog.exists() and script.exists() and script.read_bytes() == views.script(store).encode():
        return
    statements, database = _catalog(store)
    (scratch / views.SCRIPT).write_bytes(statements)
    (scratch / views.CATALOG).write_bytes(database)
    (store / f"{views.CATALOG}.wal").unlink(missing_ok=True)
    disk.move(scratch / views.CATALOG, catalog)
    disk.move(scratch / views.SCRIPT, script)


def _catalog(store: Path) -> tuple[bytes, bytes]:
    """The views as SQL and as a database. DuckDB makes no view over a damaged file, so its run is left out."""
    for find_faults in (None, damage.seen_at_a_glance, damage.found_by_reading):
        faults = find_faults(layout.runs(store)) if find_faults else []
        statements = views.script(store, {fault.run for fault in faults})
        try:
            return statements.encode(), views.catalog(statements)
        except (duckdb.Error, UnicodeDecodeError) as error:
            why = str(error).partition("\n")[0]
    raise OSError(why)


def _set_aside(store: Path, runs: Iterable[layout.Run]) -> None:
    """Moves damaged runs out of `runs/`. What is left of them is kept."""
    for run in runs:
        (store / damage.SET_ASIDE).mkdir(exist_ok=True)
        disk.move(run.folder, store / damage.SET_ASIDE / f"{run.folder.name}_{secrets.token_hex(3)}")


def write_table(table: pl.DataFrame, path: Path, metadata: dict[str, str] | None = None) -> None:
    with path.open("wb") as file:
        sink = _Sink(file)
        try:
            table.lazy().with_columns(AS_TEXT).sink_parquet(cast(IO[bytes], sink), metadata=metadata)
        finally:
            if sink.error:
                raise sink.error
    disk.sync(path)


class _Sink:
    """A file that Polars writes through Python, so that a full disk is Python's own OSError."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self.file.write(data)
        except OSError as error:
            self.error = error
            raise

    def flush(self) -> None:
        """Closing the file does it."""


def _commit(store: Path, staged: layout.Run, run: layout.Run, scratch: Path) -> None:
    """Moves the staged run into the store and rebuilds the views, which need its files. Undone on failure."""
    marker = store / layout.FORMAT_FILE
    first = not marker.exists()
    try:
        if first:
            (scratch / marker.name).write_text(json.dumps({"format": layout.FORMAT}) + "\n")
            disk.move(scratch / marker.name, marker)
        run.folder.parent.mkdir(exist_ok=True)
        disk.move(staged.folder, run.folder)
        relink(store, scratch)
    except BaseException:
        if not staged.folder.exists():
            run.folder.rename(staged.folder)
        if first:
            marker.unlink(missing_ok=True)
            with suppress(OSError):
                run.folder.parent.rmdir()
        raise


def _says_the_same(run: layout.Run, tables: Mapping[str, pl.DataFrame]) -> bool:
    try:
        return all(_holds(run.file(name), tables[name], in_order=name in PACKED) for name in TABLES)
    except (FileNotFoundError, pl.exceptions.PolarsError):
        return False


def _holds(file: Path, table: pl.DataFrame, in_order: bool) -> bool:
    """Whether the file has the table's rows. Those that come in a fixed order are compared a stretch at a time."""
    stored, step = pl.scan_parquet(file.read_bytes()), COMPARED_AT_ONCE if in_order else table.height + 1
    # The last stretch reaches past the table's end, so it meets any further row of the file.
    return all(
        _equal(stored.slice(start, step).collect(), table.slice(start, step).with_columns(AS_TEXT), in_order)
        for start in range(0, table.height + 1, step)
    )


def _equal(old: pl.DataFrame, new: pl.DataFrame, in_order: bool) -> bool:
    if old.schema != new.schema or old.height != new.height:
        return False
    # A command's options say where the run was started from and which folders were free, and not what it found.
    bare = pl.col("^(next_step|action)$").str.replace_all(COMMAND, "`boresight $1`")
    old, new = old.with_columns(bare), new.with_columns(bare)
    numbers = [name for name, dtype in new.schema.items() if dtype.is_float() and name not in _ABOUT_THE_RUN]
    exact = [name for name in new.columns if name not in numbers and name not in _ABOUT_THE_RUN]
    if not in_order:
        # Rounded, so that noise in one number cannot reorder rows that a later number tells apart.
        order = [*exact, *(pl.col(name).round_sig_figs(7) for name in numbers), *numbers]
        old, new = old.sort(order), new.sort(order)
    return old.select(exact).equals(new.select(exact)) and all(
        old[name].is_null().equals(new[name].is_null())
        and old[name].is_close(new[name], rel_tol=1e-9, abs_tol=1e-12).all()
        for name in numbers
    )
