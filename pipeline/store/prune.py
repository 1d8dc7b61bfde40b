"""Drops old runs."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path

from . import disk, layout
from .write import relink


def droppable(runs: Sequence[layout.Run], before: dt.date | None) -> list[layout.Run]:
    """The runs of the dates before one; with no date, those that a rerun replaced. The newest stays."""
    if before:
        return [run for run in runs[:-1] if run.date < before]
    return sorted(set(runs) - set(layout.newest_of_each_date(runs)))


def drop(store: Path, runs: Sequence[layout.Run]) -> None:
    """Deletes runs, each whole. The oldest goes first, so that a stop halfway brings no replaced run back."""
    with disk.workspace(store) as scratch, disk.writing(store), disk.exclusive(store):
        for run in sorted(runs):
            if run.folder.exists():
                run.folder.rename(scratch / run.folder.name)
        relink(store, scratch)
