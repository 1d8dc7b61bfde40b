"""`export`, `prune` and `relink`: looking after a store."""

import datetime as dt
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import BoresightError
from ..figures import counted
from ..store import layout
from ..store.tables import TABLES
from . import options
from .formats import Format, dump
from .night import open_store
from .options import date_option
from .protected import refuse_to_overwrite
from .table import Cell, table
from .terminal import note, say, verbatim

_BULKY = "score_tallies"


class FileFormat(StrEnum):
    parquet = "parquet"
    csv = "csv"


def export(
    out: Annotated[Path, options.output_option(metavar="DIR", help="The folder to write to.")] = Path(
        "export"
    ),
    form: Annotated[
        FileFormat, typer.Option("--format", case_sensitive=False, help="The kind of file.")
    ] = FileFormat.parquet,
    tables: Annotated[
        list[str] | None,
        typer.Option(
            "--table", metavar="NAME", help=f"Only this table; by default all but {_BULKY}. May be repeated."
        ),
    ] = None,
    archive: Annotated[
        bool, typer.Option("--archive", help="Include the runs that a rerun replaced.")
    ] = False,
    date: Annotated[dt.date | None, date_option("--date", "Only this date; by default every date.")] = None,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Write each table as one flat file, for a BI tool.

    It replaces an earlier export and no other file. In CSV, text that a spreadsheet would run as a formula
    gets an apostrophe in front.

    Example: boresight export --out exports --format csv
    """
    from ..store.export import export
    from ..store.read import no_such_table

    names = [name.lower() for name in tables] if tables else [name for name in TABLES if name != _BULKY]
    for name in names:
        if name not in TABLES:
            raise no_such_table(name)
    with open_store(config, store, date) as opened:
        runs = [run for run in opened.runs if date in (None, run.date)]
    runs = runs if archive else layout.newest_of_each_date(runs)
    targets = [out.expanduser() / f"{name}.{form.value}" for name in names]
    if not layout.is_of_a_store(out.expanduser()):  # `export` refuses that folder as a whole
        refuse_to_overwrite(targets, "--out", config, store, are_data=True)
    for path in export(runs, names, out.expanduser(), form.value):
        verbatim(str(path))
    note(f"Exported {counted(len(names), 'table')} of {counted(len(runs), 'run')}.")


def prune(
    before: Annotated[dt.date | None, date_option("--before", "Drop every run of an earlier date.")] = None,
    keep_days: Annotated[
        int | None,
        typer.Option(min=1, max=36600, metavar="N", help="Keep this many days, up to the newest run's date."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Drop them. Without this, they are only listed.")
    ] = False,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Drop old runs from the store.

    With neither --before nor --keep-days, it takes the runs that a rerun replaced. The newest run stays.

    Example: boresight prune --keep-days 365 --yes
    """
    from ..store.prune import drop, droppable

    if before and keep_days:
        raise BoresightError("Pass --before or --keep-days, not both.")
    with open_store(config, store, None) as opened:
        runs = opened.runs
    if keep_days:  # a run for a future date must not push the real ones out
        before = min(runs[-1].date, dt.date.today()) - dt.timedelta(days=keep_days - 1)
    old = droppable(runs, before)
    sizes = [sum(file.stat().st_size for file in run.folder.iterdir()) for run in old]
    if yes and old:
        drop(opened.path, old)
    rows = [(run.date, run.id, size, yes) for run, size in zip(old, sizes, strict=True)]
    if form is not Format.table:
        dump(["run_date", "run_id", "bytes", "dropped"], rows, form)
    elif old:
        table(
            ["date", "run", "size"],
            [[str(day), name, Cell(_size(size), right=True)] for day, name, size, _ in rows],
        )
    what = f"{counted(len(old), 'run')} of {len(runs):,} ({_size(sum(sizes))})"
    if old:
        note(f"Dropped {what}." if yes else f"Would drop {what}. Nothing is dropped without --yes.")
    elif before:
        note(f"Nothing to drop: apart from the newest, no run is for a date before {before}.")
    else:
        note("Nothing to drop: no run was replaced by a rerun. For old dates, pass --before or --keep-days.")


def relink(config: options.ConfigPath = None, store: options.Store = None) -> None:
    """Rebuild metrics.duckdb after a copy or a move of the store.

    Only other DuckDB clients need this, and every run does it too.

    Example: boresight relink --store copy-of-results
    """
    from ..store import views
    from ..store.prune import drop

    with open_store(config, store, None) as opened:
        drop(opened.path, [])
    say(f"{opened.path / views.CATALOG} reads the runs beside it.")


def _size(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)
