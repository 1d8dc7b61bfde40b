"""The first rows of files that have the same columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from ..inputs.cells import is_missing
from ..inputs.classes import binary_key
from ..inputs.numbers import readings
from ..inputs.read import Kind, Layout, batches, fold, guess_kinds
from .names import words

MOST_ROWS = 200_000
MOST_CELLS = 4_000_000
MOST_FILES = 20
NEARLY_ALL = 0.95


@dataclass(frozen=True, eq=False)
class SampledColumn:
    name: str
    kind: Kind | None
    cells: pl.Series
    """As text."""

    @cached_property
    def words(self) -> set[str]:
        return set(words(self.name))

    @cached_property
    def numbers(self) -> pl.Series:
        plain = self.cells.cast(pl.Float64, strict=False)
        if self.kind == "number" and plain.count() < self.cells.count():
            plain = plain.fill_null(readings(self.cells).select(pl.coalesce(".", ",")).to_series())
        return plain.fill_nan(None)

    @cached_property
    def keys(self) -> pl.Series:
        """The cells as classes, which several spellings may share."""
        distinct = self.cells.drop_nulls().unique()
        distinct = distinct.filter(~is_missing(distinct)) if self.kind != "text" else distinct
        keys = pl.Series([binary_key(cell) for cell in distinct], dtype=pl.String)
        return self.cells.replace_strict(distinct, keys, default=None, return_dtype=pl.String)

    @cached_property
    def classes(self) -> dict[str, tuple[str, int]]:
        """Each class's first spelling and its count, the commonest first."""
        counted = (
            pl.DataFrame({"key": self.keys, "cell": self.cells})
            .drop_nulls()
            .group_by("key")
            .agg(pl.col("cell").first(), pl.len())
            .sort("len", "key", descending=[True, False])
        )
        return {key: (cell, count) for key, cell, count in counted.rows()}

    @property
    def has_fractions(self) -> bool:
        return self.kind == "number" and share(self.numbers != self.numbers.floor()) > 1 - NEARLY_ALL

    @property
    def is_probability(self) -> bool:
        return self.kind == "number" and share(self.numbers.is_between(0, 1)) >= NEARLY_ALL


@dataclass(frozen=True, eq=False)
class Sample:
    layouts: Sequence[Layout]
    columns: dict[str, SampledColumn]
    """By folded name."""
    files: pl.Series
    """The number of the file that each row is from."""

    @classmethod
    def of(cls, layouts: Sequence[Layout]) -> Self:
        names = layouts[0].columns
        rows = min(MOST_ROWS, MOST_CELLS // len(names)) // min(len(layouts), MOST_FILES)
        heads = [_head(layout, names, rows) for layout in layouts[:MOST_FILES]]
        frame = pl.concat(heads)
        longest = max(range(len(heads)), key=lambda at: len(heads[at]))
        kinds = guess_kinds(layouts[longest], names)
        columns = {
            fold(name): SampledColumn(name, kinds[name], frame[:, at]) for at, name in enumerate(names)
        }
        files = pl.concat(pl.repeat(number, len(head), eager=True) for number, head in enumerate(heads))
        return cls(layouts, columns, files)

    def __iter__(self) -> Iterator[SampledColumn]:
        return iter(self.columns.values())

    @property
    def name(self) -> str:
        """That of its first file."""
        return self.layouts[0].source.name

    def has(self, names: Iterable[str]) -> bool:
        return all(fold(name) in self.columns for name in names)

    def key(self, names: Sequence[str]) -> pl.Series:
        cells = [self.columns[fold(name)].cells for name in names]
        return pl.select(pl.concat_str(cells, separator="\x1f")).to_series()

    def is_unique(self, names: Sequence[str]) -> bool:
        """Whether these columns tell the rows of a file apart, but for a few repeats."""
        rows = pl.DataFrame({"file": self.files, "key": self.key(names)})
        return rows.n_unique() >= NEARLY_ALL * rows.height


def called(columns: Iterable[SampledColumn], names: Sequence[str]) -> SampledColumn | None:
    """The column with the earliest of these names, perhaps as a nested field."""
    by_name = {"_".join(words(column.name.rpartition(".")[2])): column for column in reversed(list(columns))}
    return next((by_name[name] for name in names if name in by_name), None)


def share(flags: pl.Series) -> float:
    """Of the flags that are not null, how many are true."""
    return int(flags.sum()) / (flags.count() or 1)


def _head(layout: Layout, names: Sequence[str], rows: int) -> pl.DataFrame:
    wanted: dict[str, tuple[str, Kind]] = {str(at): (name, "text") for at, name in enumerate(names)}
    head = pl.DataFrame(schema=dict.fromkeys(wanted, pl.String))
    for batch in batches(layout, wanted, "UTC"):
        head = pl.concat([head, batch.values.filter(batch.problems.is_null())])
        if head.height >= rows:
            break
    return head.head(rows)
