"""`validate`: the inputs alone."""

import itertools
from enum import StrEnum
from typing import Annotated

import typer

from ..figures import counted
from ..results import groups
from ..store.tables import CountRow, FindingRow, QuarantineRow
from . import options, summary, verdict
from .cells import count
from .formats import Format
from .night import Night
from .options import load
from .progress import steps
from .rows import Rows
from .table import table
from .terminal import heading, say


class Part(StrEnum):
    row_counts = "row_counts"
    quarantine = "quarantine"
    findings = "findings"


def validate(
    date: options.RunDate = None,
    limit: options.Limit = 10,
    part: Annotated[
        Part, typer.Option("--table", help="The table for --format csv or json.")
    ] = Part.row_counts,
    engine: options.Engine = options.EngineName.duckdb,
    memory: options.Memory = "2GB",
    master: options.Master = None,
    work_dir: options.WorkDir = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Check the inputs, and store nothing.

    Shows what would become of every row, and the rows that would be quarantined. The exit status is 1 when
    a finding would fail the run.

    Example: boresight validate --format csv --table quarantine
    """
    from .. import flow
    from . import start

    start.for_reading()
    project = load(config)
    with steps() as progress:
        tables = flow.validate(
            project,
            date=date,
            engine=engine.value,
            memory=memory,
            master=master,
            work_dir=work_dir,
            progress=progress,
        )
    night = Night.of(tables)
    findings = [row for row in night.rows(FindingRow).dicts() if not row["muted"]]
    failing = sum(row["severity"] == "fail" for row in findings)
    if form is Format.table:
        summary.show_row_counts(night.rows(CountRow).dicts())
        _show_quarantine(night.rows(QuarantineRow).dicts(), limit)
        verdict.show_findings("Findings", findings)
        say()
        if failing:
            say(f"{counted(failing, 'finding')} would fail the run.", "red")
        else:
            say("The inputs can be used. Next: boresight run", "green")
    else:
        Rows(tables[part], f"The inputs give no rows for {part}.").needs_table(form)
    raise typer.Exit(1 if failing else 0)


def _show_quarantine(rows: list[QuarantineRow], limit: int) -> None:
    """Shows `limit` rows, taken from each reason in turn, so that a common one does not hide a rare one."""
    if not rows:
        return
    kinds = groups(rows, "dataset", "input", "column_name", "reason").values()
    in_turns = (row for turn in itertools.zip_longest(*kinds) for row in turn if row)
    shown = sorted(itertools.islice(in_turns, limit), key=lambda row: (row["file"] or "", row["row"] or 0))
    heading("Quarantined rows")
    table(
        ["file", "row", "column", "value", "reason"],
        [[row["file"], count(row["row"]), row["column_name"], row["value"], row["reason"]] for row in shown],
        keys=2,
        grouped=1,
    )
    if len(rows) > limit:
        say(f"--format csv --table quarantine lists {len(rows) - limit:,} more.", "dim")
