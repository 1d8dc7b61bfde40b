"""How one file is to be staged, and what staging it found. Both travel to and from Spark's executors."""

import datetime as dt
import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

import polars as pl

from ...checks.valid_rows import ANYTHING, Expect
from .classes import code
from .read import Kind, Layout
from .rules import DTYPES, Rule, Value

MOST_QUARANTINED = 10_000
"""The rows of one input that the `quarantine` table keeps."""
ROW_BITS = 36
"""A staged row's `pos` is its file's number, shifted by this much, plus its row's."""
QUARANTINE = pl.Schema({"pos": pl.Int64, "column_name": pl.String, "value": pl.String, "reason": pl.String})

Part = Literal["key", "output", "time", "grade", "fact", "feature"]
Named = Literal["label", "prediction", "model", "tags"]
"""What a column of names tells of."""
OutputKind = Literal["predicted", "score", "place", "p", "squares", "answered"]
"""`place` is a rank, `p` the probability of one class, and `squares` the sum of the squares of those.
`answered` marks the examples that a model has a row for, in a task with no outputs."""


class OutputColumn(NamedTuple):
    """One column of one model's output."""

    kind: OutputKind
    owner: int
    """In staged rows, the model's slot. Once they are joined, its number."""
    class_number: int | None = None
    """Of a `p`."""

    @property
    def alias(self) -> str:
        if self.class_number is None:
            return f"{self.kind}_{self.owner}"
        return f"{self.kind}_{self.class_number}_{self.owner}"

    def of(self, owner: int) -> Self:
        return type(self)(self.kind, owner, self.class_number)


@dataclass(frozen=True)
class Field:
    """One staged column."""

    name: str
    """As the user knows it."""
    kind: Kind
    part: Part
    """Rows of one id must agree on a fact; a grade is of one item or annotator. A bad feature only becomes null."""
    expect: Expect = ANYTHING
    in_version: bool = False
    """Whether it goes into the dataset's version."""
    output: OutputColumn | None = None

    @property
    def dtype(self) -> pl.DataType:
        is_coded = self.expect.holds in ("class", "tags")
        return pl.Int64() if is_coded or self.kind == "time" else DTYPES[self.kind]

    @property
    def in_digest(self) -> bool:
        """Features and probabilities may be very many, so rows are compared by one hash of them all."""
        return self.part == "feature" or self.expect.holds == "distribution"


def kind_of(expect: Expect) -> Kind:
    """How a column's cells are parsed."""
    match expect.holds:
        case "id" | "tags" | "time":
            return expect.holds
        case "anything" | "text" | "class":
            return "text"
        case "number" | "weight" | "probability" | "distribution":
            return "number"


def hashed(fields: Mapping[str, Field], repeats: bool) -> dict[str, list[str]]:
    """The staged hashes by which rows are compared, with the columns of each. An id's rows must agree on `facts`."""
    facts = [
        a for a, field in fields.items() if repeats and field.part == "fact" and field.expect.holds != "tags"
    ]
    digest = [alias for alias, field in fields.items() if field.in_digest]
    return {name: columns for name, columns in (("facts", facts), ("digest", digest)) if columns}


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
    outputs: dict[int, list[OutputColumn]] = field(default_factory=dict)
    """By slot. A file has one set of output columns, or one for each model that has columns of its own."""
    confidences: tuple[int, ...] = ()
    """The slots whose score is the probability of whichever class was predicted."""
    shown: dict[str, Value] = field(default_factory=dict)
    """The columns of `show`, by alias."""

    @property
    def form(self) -> Hashable:
        """The same for files whose rows can share a batch."""
        outputs = tuple((slot, tuple(columns)) for slot, columns in self.outputs.items())
        values = (self.ids, tuple(self.values.items()), tuple(self.shown.items()))
        return self.layout.names, values, self.model, self.layer, outputs, self.confidences

    @functools.cached_property
    def distributions(self) -> dict[int, list[OutputColumn]]:
        """The columns of probabilities by class, of the slots that have them."""
        found = {slot: [c for c in columns if c.kind == "p"] for slot, columns in self.outputs.items()}
        return {slot: columns for slot, columns in found.items() if columns}

    def output_of_each_kind(self, slot: int) -> list[OutputColumn]:
        """The last class's probability stands for them all."""
        return list({column.kind: column for column in self.outputs[slot]}.values())


@dataclass(frozen=True)
class Vocabulary:
    """The names that rows may hold."""

    key: Callable[[str], str]
    """Gives what all spellings of one class share."""
    classes: tuple[str, ...] | None = None
    blanks: tuple[str, ...] = ()
    """Spellings, such as `NA`, that mean no class."""
    class_names: Mapping[str, str] = field(default_factory=dict)
    """The class that a name in the files stands for, by the name's key."""
    missing_labels: tuple[str, ...] = ()
    positive: str | None = None
    probability_classes: tuple[str, ...] = ()
    """The class of each probability column, by its `class_number`."""
    models: tuple[str, ...] | None = None
    """Rows of other models are excluded."""
    lacking: frozenset[tuple[int, OutputColumn]] = frozenset()
    """A model's code and an output column that this model never fills, so its rows need not."""

    def codes(self, classes: Iterable[str]) -> tuple[int, ...]:
        return tuple(code(self.key(name)) for name in classes)

    def class_of(self, name: str, is_label: bool) -> str | None:
        """The class that a label or prediction stands for, if any."""
        renamed = self.class_names.get(self.key(name), name)
        if is_label and any(self.key(m) in (self.key(name), self.key(renamed)) for m in self.missing_labels):
            return None
        return None if renamed in self.blanks else renamed


@dataclass(frozen=True)
class Job:
    """Files of one input that are read together."""

    readings: dict[int, Reading]
    """By each file's number. They are alike, as `Reading.form` says."""
    fields: dict[str, Field]
    where: Rule | None
    repeats: bool
    """Whether an id rightly has several rows, whose facts must then agree."""
    keeps_ids: bool
    keeps_rejected: bool
    """Whether the ids of quarantined rows are wanted."""
    windows: tuple[tuple[dt.date, dt.date], ...]
    timezone: str
    vocabulary: Vocabulary
    folder: Path
    buckets: int
    shown: tuple[str, ...] = ()
    """The aliases of the input's shown columns."""

    @property
    def reading(self) -> Reading:
        """The first, which stands for them all."""
        return next(iter(self.readings.values()))

    @property
    def shown_schema(self) -> pl.Schema:
        """Of the files that hold those, with what tells an id's rows apart."""
        keys = {"k1": pl.Int64(), "k2": self.schema["k2"], "pos": pl.Int64(), "model": pl.Int64()}
        return pl.Schema(
            keys | {"time": pl.Int64(), "day": pl.Int32()} | dict.fromkeys(self.shown, pl.String())
        )

    @functools.cached_property
    def hashed(self) -> dict[str, list[str]]:
        return hashed(self.fields, self.repeats)

    @functools.cached_property
    def schema(self) -> pl.Schema:
        """Of the staged files. `day` counts from 1970."""
        columns: dict[str, pl.DataType] = dict.fromkeys(["k1", "k2", "pos", *self.hashed], pl.Int64())
        if self.reading.ids:
            columns["k2"] = pl.Int32()
        if self.reading.outputs or self.reading.model is not None:
            columns["model"] = pl.Int64()
        if self.windows:
            columns["day"] = pl.Int32()
        return pl.Schema(columns | {alias: field.dtype for alias, field in self.fields.items()})


@dataclass
class Staged:
    """What files held. It adds up over files."""

    outcomes: Counter[str] = field(default_factory=Counter)
    """Rows that were `staged`, `excluded`, `outside_window` or `quarantined`."""
    names: Counter[tuple[Named, str]] = field(default_factory=Counter)
    """Staged rows by what a name tells of, and its spelling."""
    classes: Counter[tuple[tuple[int, int] | None, str]] = field(default_factory=Counter)
    """Rows, valid or not, by who gave a class and its spelling: a model's code and slot, or None for the labels."""
    filled: Counter[tuple[int, OutputColumn]] = field(default_factory=Counter)
    """Cells that hold something, by model code and output column, in rows valid or not."""
    volumes: Counter[tuple[dt.date, int]] = field(default_factory=Counter)
    """Staged rows by day and model code, where there is a window."""
    unreadable: Counter[str] = field(default_factory=Counter)
    """Cells of features that were taken as null, by column."""
    reasons: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    faults: Counter[tuple[int, str | None, str]] = field(default_factory=Counter)
    """Quarantined rows by model code, column and reason."""
    quarantine: pl.DataFrame = field(default_factory=QUARANTINE.to_frame)
    fingerprint: int = 0
    lowest_id: str | None = None

    @property
    def days(self) -> dict[dt.date, int]:
        """The predictions of each day's busiest model, so that adding a model does not change them."""
        return {day: n for (day, _), n in sorted(self.volumes.items(), key=lambda item: item[1])}

    def add(self, other: "Staged") -> None:
        for name in ("outcomes", "names", "classes", "filled", "volumes", "unreadable", "reasons", "faults"):
            getattr(self, name).update(getattr(other, name))
        if other.quarantine.height:
            self.quarantine = (
                pl.concat([self.quarantine, other.quarantine]).sort("pos").head(MOST_QUARANTINED)
            )
        self.fingerprint = (self.fingerprint + other.fingerprint) % 2**64
        self.lowest_id = min(filter(None, (self.lowest_id, other.lowest_id)), default=None)
