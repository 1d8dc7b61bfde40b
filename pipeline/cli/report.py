"""`report`: one file to forward."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..errors import BoresightError
from . import options
from .night import note_damage
from .options import store_path
from .protected import refuse_to_overwrite
from .terminal import note, verbatim

DEFAULT_OUT = Path("report.html")


def report(
    out: Annotated[
        Path | None,
        options.output_option(
            metavar="FILE",
            help=f"The file to write; {DEFAULT_OUT} by default, or standard output for Markdown.",
        ),
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="A short version, for a pull request or a chat message.")
    ] = False,
    date: options.Date = None,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Write a run's report as one HTML file.

    The verdict and the next step come first, then the models, slices, curves, drift and history. The file is
    made from the store alone, and opens offline.

    Example: boresight report --out reports/monday.html
    """
    from ..report import is_report, render, write_report

    folder = store_path(config, store)
    if markdown and not out:
        verbatim(render(folder, date, markdown=True, on_damage=note_damage))
        return
    if not out and os.path.lexists(DEFAULT_OUT) and not is_report(DEFAULT_OUT):
        raise BoresightError(
            f"{DEFAULT_OUT} is already here, and is not a boresight report. Pass --out with another name, "
            f"or --out {DEFAULT_OUT} to replace it."
        )
    target = out.expanduser() if out else DEFAULT_OUT
    refuse_to_overwrite([target], "--out", config, store)
    write_report(folder, target, date, markdown, note_damage)
    note(f"Wrote {target}")
