"""The first rows of files that have the same columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import polars as pl

from ..inputs.batches import batches
from ..inputs.cells import as_matched, is_missing
from ..inputs.classes import binary_key
from ..inputs.delimited import JoinedRowsError
from ..inputs.numbers import readings, vectors
from ..inputs.read import Kind, Layout, fold, guess_kinds, inspect
from .names import words

MOST_ROWS = 200_000
MOST_CELLS = 4_000_000
MOST_FILES = 20
NEARLY_ALL = 0.95
LONGEST_VECTOR = 100

Side = Literal["outputs", "truth"]


@dataclass(frozen=True, eq=False)
class SampledColumn:
    name: str
    kind: Kind | None
    cells: pl.Series
    """As text."""
    part: Literal["label", "prediction", "score"] | None = None
    """What it is known to be, whatever its name."""
    rule: str | None = None
    """Its entry of `[derive]`, if no file has it."""

    @cached_property
    def words(self) -> set[str]:
        return set(words(self.name))

    @property
    def in_sql(self) -> str:
        return '"' + self.name.replace('"', '""') + '"'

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

    @cached_property
    def has_fractions(self) -> bool:
        return self.kind == "number" and share(self.numbers != self.numbers.floor()) > 1 - NEARLY_ALL

    @cached_property
    def is_probability(self) -> bool:
        return self.kind == "number" and share(self.numbers.is_between(0, 1)) >= NEARLY_ALL


@dataclass(frozen=True, eq=False)
class Sample:
    layouts: Sequence[Layout]
    columns: dict[str, SampledColumn]
    """By folded name."""
    files: pl.Series
    """The number of the file that each row is from."""
    is_whole: bool
    """Whether it has every row of every file."""
    side: Side | None = None
    """What the names of the files say that they hold."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """What its input must say beside the path, for a run to see these columns."""

    @classmethod
    def of(cls, layouts: Sequence[Layout], side: Side | None = None) -> Self:
        """Where quotes would join lines that look like rows, they are taken for plain characters."""
        try:
            return cls._read(layouts, side)
        except JoinedRowsError:
            return cls._read([reread(layout, quote="") for layout in layouts], side)

    @classmethod
    def _read(cls, layouts: Sequence[Layout], side: Side | None) -> Self:
        """Of many files it takes the last, which are the newest where they are filed by day."""
        names = layouts[0].columns
        rows = min(MOST_ROWS, MOST_CELLS // len(names)) // min(len(layouts), MOST_FILES)
        sampled = layouts[-MOST_FILES:]
        heads = [_head(layout, names, rows) for layout in sampled]
        frame = pl.concat(heads)
        longest = max(range(len(heads)), key=lambda at: len(heads[at]))
        kinds = guess_kinds(sampled[longest], names)
        columns = {
            fold(name): SampledColumn(name, kinds[name], frame[:, at]) for at, name in enumerate(names)
        }
        for vector in [column for column in columns.values() if column.kind == "vector"]:
            for column in _probabilities(vector):
                columns.setdefault(fold(column.name), column)
        files = pl.concat(pl.repeat(number, len(head), eager=True) for number, head in enumerate(heads))
        is_whole = len(sampled) == len(layouts) and len(heads[longest]) < rows
        settings = layouts[0].source.settings.model_dump(include={"header", "quote"}, exclude_none=True)
        return cls(layouts, columns, files, is_whole, side, settings)

    def __iter__(self) -> Iterator[SampledColumn]:
        return iter(self.columns.values())

    @property
    def name(self) -> str:
        """That of its first file."""
        return self.layouts[0].source.name

    @property
    def height(self) -> int:
        return len(self.files)

    def column(self, name: str) -> SampledColumn:
        return self.columns[fold(name)]

    def with_columns(self, columns: Iterable[SampledColumn]) -> Self:
        return replace(self, columns=self.columns | {fold(column.name): column for column in columns})

    def of_file(self, layout: Layout) -> Self:
        """The rows of one of its files."""
        rows = self.files == self.layouts[-MOST_FILES:].index(layout)
        columns = {
            key: replace(column, cells=column.cells.filter(rows)) for key, column in self.columns.items()
        }
        return replace(self, layouts=[layout], columns=columns, files=self.files.filter(rows))

    def with_setting(self, key: str, value: object) -> Self:
        return replace(self, settings={**self.settings, key: value})

    def renamed(self, old: str, new: str) -> Self:
        """As it is read when the config gives a column another name."""
        kept = [column for column in self if fold(column.name) != fold(new) or fold(old) == fold(new)]
        columns = [replace(column, name=new) if fold(column.name) == fold(old) else column for column in kept]
        sample = replace(self, columns={fold(column.name): column for column in columns})
        if "header" in self.settings:
            return sample.with_setting("header", [column.name for column in columns if not column.rule])
        before = self.settings.get("rename", {})
        assert isinstance(before, dict)
        in_file = next((theirs for theirs, ours in before.items() if ours == old), old)
        return sample.with_setting("rename", before | {in_file: new})

    def has(self, names: Iterable[str]) -> bool:
        return all(fold(name) in self.columns for name in names)

    def key(self, names: Sequence[str]) -> pl.Series:
        cells = [as_matched(self.column(name).cells) for name in names]
        return pl.select(pl.concat_str(cells, separator="\x1f")).to_series()

    def is_unique(self, names: Sequence[str]) -> bool:
        """Whether these columns tell the rows of a file apart, but for a few repeats."""
        rows = pl.DataFrame({"file": self.files, "key": self.key(names)})
        return rows.n_unique() >= NEARLY_ALL * rows.height


def reread(layout: Layout, **settings: object) -> Layout:
    """The file as it is read with these settings beside its path."""
    source = replace(layout.source, settings=layout.source.settings.model_copy(update=settings))
    return inspect(source, layout.formats, layout.columns)


def called(columns: Iterable[SampledColumn], names: Sequence[str]) -> SampledColumn | None:
    """The column with the earliest of these names, perhaps as a nested field."""
    by_name = {"_".join(words(column.name.rpartition(".")[2])): column for column in reversed(list(columns))}
    return next((by_name[name] for name in names if name in by_name), None)


def share(flags: pl.Series) -> float:
    """Of the flags that are not null, how many are true."""
    return int(flags.sum()) / (flags.count() or 1)


def _probabilities(vector: SampledColumn) -> Iterator[SampledColumn]:
    """A column for each place of a vector whose numbers add up to 1."""
    lists = vectors(vector.cells)
    length = int(lists.list.len().to_frame().max().item() or 0)
    if 2 <= length <= LONGEST_VECTOR and share(lists.list.sum().is_between(0.95, 1.05)) >= NEARLY_ALL:
        for place in range(length):
            cells = lists.list.get(place, null_on_oob=True).cast(pl.String)
            yield SampledColumn(
                f"{vector.name}_{place}", "number", cells, rule=f"{vector.in_sql}[{place + 1}]"
            )


def _head(layout: Layout, names: Sequence[str], rows: int) -> pl.DataFrame:
    wanted: dict[str, tuple[str, Kind]] = {str(at): (name, "text") for at, name in enumerate(names)}
    head = pl.DataFrame(schema=dict.fromkeys(wanted, pl.String))
    for batch in batches(layout, wanted, "UTC"):
        head = pl.concat([head, batch.values.filter(batch.problems.is_null())])
        if head.height >= rows:
            break
    return head.head(rows)
