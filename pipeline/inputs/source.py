"""What finding a file gives, and what reading one gives."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from ..config import Input
from .files import S3
from .hive import Folders

BATCH_ROWS = 250_000
"""So few that a batch's columns stay in the processor's cache, and the next reuses their memory."""
MOST_ROWS = 500_000
MOST_CELLS = 4_000_000
MOST_BYTES = 64_000_000
"""About the most that a batch holds, where its cells are long."""
PROBLEM = "problem"
_NO_PROBLEM = pl.Series(PROBLEM, [None], pl.String)


@dataclass(frozen=True)
class Source:
    """One file, object or frame. `name` is safe to show and to store; `location` may hold secrets."""

    location: str = field(repr=False)
    name: str
    size: int
    """In bytes."""
    model: str | None = None
    date: dt.date | None = None
    frame: pl.DataFrame | pl.LazyFrame | None = field(default=None, compare=False, repr=False)
    settings: Input = field(default_factory=Input.model_construct, compare=False, repr=False)
    """How to read it. They no longer say where it is."""
    folders: Folders = ()
    """The `key=value` folders of its path that are columns."""
    is_lake: bool = False
    """Whether it is a Delta or Iceberg table."""

    @property
    def is_remote(self) -> bool:
        return self.location.startswith(S3)


class Table(Protocol):
    """A source whose format is known."""

    @property
    def names(self) -> Sequence[str]:
        """The header as the file has it: names may repeat, or be empty."""

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        """Every record in order, at most about `rows` at a time.

        Columns are named by their position. `PROBLEM` says why a record is broken, and is null otherwise.
        """


def chunk(cells: pl.DataFrame, positions: Sequence[int]) -> pl.DataFrame:
    """The chunk of the columns at `positions`, from records of which none is broken."""
    names = list(map(str, positions))
    problems = _NO_PROBLEM.new_from_index(0, cells.height)
    return (cells if cells.columns == names else cells[names] if names else pl.DataFrame()).hstack([problems])


def text_chunk(records: Sequence[Sequence[str | None]], positions: Sequence[int]) -> pl.DataFrame:
    """The chunk of records that each hold a cell for every one of `positions`, and last their problem."""
    schema = dict.fromkeys([*map(str, positions), PROBLEM], pl.String)
    return pl.DataFrame(records, schema=schema, orient="row")
