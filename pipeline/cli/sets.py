"""What `resample` and `split` share."""

from typing import Annotated

import typer

from ..figures import counted
from .terminal import note

SeedOption = Annotated[
    int, typer.Option(min=0, metavar="N", help="The same seed and inputs give the same sets.")
]


def warn_of_formulas(cells: int) -> None:
    if cells:
        note(
            f"A spreadsheet would run {counted(cells, 'cell')} as a formula. Ids are written exactly as they are, "
            "so import the columns as text."
        )
