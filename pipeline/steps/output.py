"""What a step returns: rows for the store's tables, and findings."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ...checks.findings import Finding
from ..store.tables import TABLES
from ..store.write import DTYPES


class Part(NamedTuple):
    """Some rows of one table."""

    table: str
    rows: pl.DataFrame


class Stowed(NamedTuple):
    """A part that waits in the work folder, because no step reads it."""

    table: str
    file: Path
    constant: Mapping[str, object]

    @classmethod
    def of(cls, file: Path, table: str, rows: pl.DataFrame, **constant: object) -> "Stowed":
        file.write_bytes(rows.write_ipc(None).getbuffer())  # so that a full disk is Python's own OSError
        return cls(table, file, constant)

    @property
    def rows(self) -> pl.DataFrame:
        return part(self.table, pl.read_ipc(self.file.read_bytes()), **self.constant).rows


@dataclass(frozen=True)
class Output:
    parts: list[Part]
    findings: list[Finding]
    stowed: Sequence[Stowed] = field(default=(), kw_only=True)


def output_of(made: Iterable[Part | Finding]) -> Output:
    made = list(made)
    return Output([m for m in made if isinstance(m, Part)], [m for m in made if isinstance(m, Finding)])


def part(table: str, rows: pl.DataFrame | Sequence[Mapping[str, object]], **constant: object) -> Part:
    """`constant` gives columns that are the same in every row. A column that is not given will be null."""
    types = {column.name: DTYPES[column.type] for column in TABLES[table].columns}
    if not isinstance(rows, pl.DataFrame):
        names = dict.fromkeys(itertools.chain.from_iterable(rows))
        rows = pl.DataFrame(
            [pl.Series(name, [row.get(name) for row in rows], types[name], strict=False) for name in names]
        )
    if rows.height:
        rows = rows.with_columns(pl.lit(value, types[name]).alias(name) for name, value in constant.items())
    return Part(table, rows)


def part_of_tuples(
    table: str, names: Sequence[str], rows: Sequence[Sequence[object]], **constant: object
) -> Part:
    """`part`, for many rows that each have these columns."""
    types = {column.name: DTYPES[column.type] for column in TABLES[table].columns}
    columns = zip(names, zip(*rows, strict=True), strict=False)
    return part(
        table,
        pl.DataFrame([pl.Series(name, own, types[name], strict=False) for name, own in columns]),
        **constant,
    )
