"""What `resample` and `split` share."""

import datetime as dt
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..figures import counted
from .options import DEFAULT_CONFIG
from .terminal import note

if TYPE_CHECKING:
    from ..sets.adoption import Adopted

SeedOption = Annotated[
    int, typer.Option(min=0, metavar="N", help="The same seed and inputs give the same sets.")
]


def warn_of_formulas(cells: int) -> None:
    if cells:
        note(
            f"A spreadsheet would run {counted(cells, 'cell')} as a formula. Ids are written exactly as they are, "
            "so import the columns as text."
        )


def command(*words: object, config: Path | None, date: dt.date | None) -> str:
    """A command to go on with, on the same config and date."""
    given = [
        word for flag, value in (("--config", config), ("--date", date)) if value for word in (flag, value)
    ]
    return shlex.join(map(str, ["boresight", *words, *given]))


def show_adopted(adopted: "Adopted", source: Path, config: Path | None, date: dt.date | None) -> None:
    path = config or DEFAULT_CONFIG
    if adopted.backup:
        note(f"{path} now points at {source}. Changed: {', '.join(adopted.changed)}.")
        note(f"The old config is beside it, as {adopted.backup.name}.")
    else:
        note(f"{path} already points at {source}, and is unchanged.")
    if adopted.lacking:
        lacking = " and ".join(f"{name} lacks {counted(n, 'label')}" for name, n in adopted.lacking.items())
        note(f"{lacking}. Until they are filled in, the verdict is `inconclusive`.")
    note(f"Next, run:\n  {command('run', config=config, date=date)}")
