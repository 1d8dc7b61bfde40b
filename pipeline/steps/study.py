"""What the steps of a run share: the examples, and the rows and findings so far."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ...checks.findings import Finding
from ..config import Config, Role
from ..measure.metric import Metric
from ..plan import Plan
from ..prepare import Examples, Prepared
from ..store.tables import RUN, TABLES
from ..store.write import DTYPES, conform
from ..tally.slices import Grain, Slicing, grains_of, slicings_of
from ..tally.sums import Summed


@dataclass
class Study:
    plan: Plan
    prepared: Prepared
    date: dt.date
    definition: str
    store: Path | None
    """Where earlier runs are, if anywhere."""
    findings: list[Finding] = field(default_factory=list)
    overall: dict[tuple[str, str], Summed] = field(default_factory=dict)
    """The sums of each dataset and model over all its examples."""
    verdict: str | None = None
    next_step: str | None = None
    _parts: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    _slicings: dict[str, list[Slicing]] = field(default_factory=dict)
    _grains: dict[tuple[str, bool], list[Grain]] = field(default_factory=dict)

    @property
    def config(self) -> Config:
        return self.plan.config

    @property
    def primary(self) -> Metric:
        return self.plan.primary

    @property
    def datasets(self) -> dict[str, Examples]:
        """What metrics are computed on. A dataset with no examples is left out."""
        return {name: d.measured for name, d in self.prepared.datasets.items() if d.measured and d.measured.n}

    @property
    def fresh(self) -> dict[str, Examples]:
        """What drift looks at: the same objects, unless a dataset waits for its labels."""
        return {name: d.fresh for name, d in self.prepared.datasets.items() if d.fresh and d.fresh.n}

    @property
    def labelled(self) -> list[Examples]:
        return [examples for examples in self.datasets.values() if examples.n_labelled]

    @property
    def reference(self) -> Examples | None:
        """The set that models are chosen on: dev; with no dev set, test stands in for it."""
        return next(iter(self.with_role("dev") or self.with_role("test")), None)

    def with_role(self, role: Role) -> list[Examples]:
        """The one that is named for the role comes first."""
        return sorted(
            (one for one in self.datasets.values() if one.role == role), key=lambda one: one.name != role
        )

    def segments(self) -> dict[str, dict[str, str]]:
        """The names and aliases of each segment's columns."""
        attributes = self.plan.attributes
        return {
            ",".join(names): {name: attributes.segments[name] for name in names}
            for names in attributes.slicings
        }

    def fold_segment(self, examples: Examples) -> str | None:
        """The segment under which a dataset's folds are slices."""
        if "fold" not in examples.has:
            return None
        return self.config.datasets[examples.name].columns.fold or self.config.columns.fold

    def slicings(self, examples: Examples) -> list[Slicing]:
        """Of one of `datasets`."""
        if examples.name not in self._slicings:
            segments = self.segments()
            if fold := self.fold_segment(examples):
                segments.setdefault(fold, {fold: "fold"})
            self._slicings[examples.name] = slicings_of([examples], segments)
        return self._slicings[examples.name]

    def grains(self, examples: Examples, apart: bool = False) -> list[Grain]:
        if (examples.name, apart) not in self._grains:
            self._grains[examples.name, apart] = grains_of(examples, self.slicings(examples), apart)
        return self._grains[examples.name, apart]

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
