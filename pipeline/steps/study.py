"""What the steps of a run share: the examples, and the rows and findings so far."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ...checks.findings import Finding
from ..store.tables import RUN, TABLES
from ..store.write import DTYPES, conform
from ..tally.sums import Summed
from .night import Night


@dataclass
class Study(Night):
    definition: str
    store: Path | None
    """Where earlier runs are, if anywhere."""
    findings: list[Finding] = field(default_factory=list)
    overall: dict[tuple[str, str], Summed] = field(default_factory=dict)
    """The sums of each dataset and model over all its examples."""
    verdict: str | None = None
    next_step: str | None = None
    _parts: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))

    def add(
        self, table: str, rows: pl.DataFrame | Sequence[Mapping[str, object]], **constant: object
    ) -> None:
        """Rows for a table of the store. A column that they lack is null."""
        schema = _schema(table)
        rows = rows if isinstance(rows, pl.DataFrame) else frame_of(table, rows)
        if rows.height:
            self._parts[table].append(
                rows.with_columns(pl.lit(v, schema[name]).alias(name) for name, v in constant.items())
            )

    def table(self, name: str) -> pl.DataFrame:
        """A table as it stands, without the columns that name the run."""
        self._parts[name] = [conform(name, self._parts[name]).drop(column.name for column in RUN)]
        return self._parts[name][0]

    def report(self, findings: Iterable[Finding]) -> None:
        self.findings.extend(findings)


def frame_of(table: str, rows: Sequence[Mapping[str, object]]) -> pl.DataFrame:
    """Rows for a table, with its types."""
    schema, names = _schema(table), dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame(
        {name: pl.Series([row.get(name) for row in rows], dtype=schema[name], strict=False) for name in names}
    )


def _schema(table: str) -> dict[str, pl.DataType]:
    return {column.name: DTYPES[column.type] for column in TABLES[table].own}
