"""The shown columns, in a file that a person fills in."""

from collections.abc import Collection

import polars as pl

from ..inputs.read import fold
from ..store.spreadsheet import as_text
from .ids import lengthened


def with_shown(sheet: pl.DataFrame, shown: pl.DataFrame, notes: Collection[str] = ()) -> pl.DataFrame:
    """The sheet with the shown columns at its end, in which no cell is a formula.

    One that the sheet has already is not repeated, unless it only shares its name with one of the `notes`.
    """
    copied = set(map(fold, sheet.columns)) - set(map(fold, notes))
    for column in shown:
        if fold(column.name) not in copied:
            cells = [text and as_text(text) for text in column]
            sheet = sheet.with_columns(pl.Series(lengthened(column.name, sheet.columns), cells, pl.String))
    return sheet
