"""How one file is to be staged, and what staging it found. Both travel to and from Spark's executors."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import polars as pl

from ...checks.schemas import Values
from .classes import class_key, code
from .read import Kind, Layout
from .rules import DTYPES, Rule, Value

MOST_QUARANTINED = 10_000
"""The rows of one input that the `quarantine` table keeps."""
ROW_BITS = 36
"""A staged row's `pos` is its file's number, shifted by this much, plus its row's."""
QUARANTINE = pl.Schema({"pos": pl.Int64, "column_name": pl.String, "value": pl.String, "reason": pl.String})

Part = Literal["key", "output", "time", "grade", "fact", "feature"]
Coded = Literal["class", "tags"]


@dataclass(frozen=True)
class Field:
    """One staged column."""

    name: str
    """As the user knows it."""
    kind: Kind
    part: Part
    """Rows of one id must agree on a fact; a grade is of one item. A bad feature only becomes null."""
    values: Values = "any"
    required: bool = False
    coded: Coded | None = None
    defines: bool = False
    """Whether it goes into the dataset's version."""

    @property
    def dtype(self) -> pl.DataType:
        return pl.Int64() if self.coded or self.kind == "time" else DTYPES[self.kind]


def is_probability(alias: str) -> bool:
    return alias.startswith("p_")


def hashed(fields: Mapping[str, Field], repeats: bool) -> dict[str, list[str]]:
    """The staged hashes by which rows are compared, with the columns of each.

    `facts` is of what an id's rows must agree on, and `digest` of probabilities and features, which may be many.
    """
    facts = [alias for alias, one in fields.items() if repeats and one.part == "fact" and one.coded != "tags"]
    many = [alias for alias, one in fields.items() if one.part == "feature" or is_probability(alias)]
    return {name: columns for name, columns in (("facts", facts), ("digest", many)) if columns}


@dataclass(frozen=True)
class Reading:
    """Where a file has each staged column. One that it lacks is null."""

    layout: Layout
    ids: tuple[Value, ...]
    values: dict[str, Value]
    model: Value | str | None = None
    """The column that names each row's model, or the name that all its rows have."""
    layer: int = 0
    """Where models have a column each: the same for files whose rows of one id are rivals."""
    slots: tuple[int, ...] = ()
    """The sets of output columns that it has: one, or one for each model that has columns of its own."""


@dataclass(frozen=True)
class Vocabulary:
    """The names that rows may hold."""

    binary: bool = False
    classes: tuple[str, ...] | None = None
    blanks: tuple[str, ...] = ()
    """Spellings, such as `NA`, that mean no class."""
    probability_classes: tuple[str, ...] = ()
    """The class of each probability column, by the number in its alias."""
    models: tuple[str, ...] | None = None
    """Rows of other models are excluded."""
    lacking: frozenset[tuple[int, str]] = frozenset()
    """A model's code and an output column that this model never fills, so its rows need not."""

    def key(self, name: str) -> str:
        return class_key(name, self.binary)

    def codes(self, classes: Iterable[str]) -> tuple[int, ...]:
        return tuple(code(self.key(name)) for name in classes)


@dataclass(frozen=True)
class Job:
    number: int
    reading: Reading
    fields: dict[str, Field]
    where: Rule | None
    repeats: bool
    """Whether an id rightly has several rows, whose facts must then agree."""
    keeps_ids: bool
    windows: tuple[tuple[dt.date, dt.date], ...]
    timezone: str
    vocabulary: Vocabulary
    folder: Path
    buckets: int

    @property
    def hashed(self) -> dict[str, list[str]]:
        return hashed(self.fields, self.repeats)

    @property
    def schema(self) -> pl.Schema:
        """Of the staged files. `day` counts from 1970."""
        keys = ["k1", "k2", "pos", *["model"] * bool(self.reading.slots), *self.hashed]
        narrow = {"k2": pl.Int32()} if self.reading.ids else {}
        day = {"day": pl.Int32()} if self.windows else {}
        return pl.Schema(
            dict.fromkeys(keys, pl.Int64())
            | narrow
            | day
            | {a: field.dtype for a, field in self.fields.items()}
        )


@dataclass
class Staged:
    """What files held. It adds up over files."""

    outcomes: Counter[str] = field(default_factory=Counter)
    """Rows that were `staged`, `excluded`, `outside_window` or `quarantined`."""
    names: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Staged rows by coded column and spelling."""
    filled: Counter[tuple[int, str]] = field(default_factory=Counter)
    """Cells that hold something, by model code and output column, in rows valid or not."""
    volumes: Counter[tuple[dt.date, int]] = field(default_factory=Counter)
    """Staged rows by day and model code, where there is a window."""
    unreadable: Counter[str] = field(default_factory=Counter)
    """Cells of features that were taken as null, by column."""
    reasons: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    quarantine: pl.DataFrame = field(default_factory=QUARANTINE.to_frame)
    fingerprint: int = 0
    lowest_id: str | None = None

    @property
    def days(self) -> dict[dt.date, int]:
        """The predictions of each day's busiest model, so that adding a model does not change them."""
        return {day: n for (day, _), n in sorted(self.volumes.items(), key=lambda item: item[1])}

    def add(self, other: "Staged") -> None:
        for name in ("outcomes", "names", "filled", "volumes", "unreadable", "reasons"):
            getattr(self, name).update(getattr(other, name))
        if other.quarantine.height:
            self.quarantine = pl.concat([self.quarantine, other.quarantine]).head(MOST_QUARANTINED)
        self.fingerprint = (self.fingerprint + other.fingerprint) % 2**64
        self.lowest_id = min(filter(None, (self.lowest_id, other.lowest_id)), default=None)
