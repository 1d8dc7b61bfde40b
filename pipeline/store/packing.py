"""Holds the two tables that can have millions of rows in little memory, until someone asks for them.

Their text repeats. It takes 16 bytes a cell as a String, and 4 when packed as a Categorical.
"""

from collections import UserDict

import polars as pl

PACKED = ("curves", "score_tallies")
"""Their rows are made in a fixed order, so they need no sorting, which would take several times their memory."""

AS_TEXT = pl.col(pl.Categorical).cast(pl.String)


class Tables(UserDict[str, pl.DataFrame]):
    """A run's tables by name, with their declared types. `data` holds each packed until it is first read."""

    def __getitem__(self, name: str) -> pl.DataFrame:
        table = self.data[name]
        if pl.Categorical in table.dtypes:
            table = self.data[name] = table.with_columns(AS_TEXT)
        return table
