"""Slices, and how to sum over all of them in few scans.

Tallies are grouped by a `cell`, which stands for one slice of each of several segments. Segments share a scan
while their cells stay few; the sums of a slice are those of its cells.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..measure.tallies import Ints
from ..plan import natural_order
from ..prepare import Examples
from ..prepare.names import OTHER

MOST_SLICES = 300
"""Of one segment. Smaller ones fold into `(other)`."""
MOST_CELLS = 320
MISSING = "(missing)"


class Slice(NamedTuple):
    """The three columns that name a slice in the store."""

    segment: str
    slice: str
    slice_keys: str


ALL = Slice("all", "all", "{}")


@dataclass(frozen=True)
class Slicing:
    """A segment, or one tag. Each example has a level, and each level is a slice; a tag's level 0 is none."""

    slices: tuple[Slice | None, ...]
    columns: tuple[str, ...] = ()
    levels: pl.DataFrame | None = None
    """The values of `columns` at each `level`."""
    flag: str | None = None

    @property
    def is_folded(self) -> bool:
        return self.levels is not None and self.levels.height < len(self.slices)

    def level_of(self, frame: pl.DataFrame) -> Ints:
        if self.flag:
            return frame[self.flag].cast(pl.Int64).to_numpy()
        if self.levels is None:
            return np.zeros(frame.height, np.int64)
        found = frame.select(self.columns).join(
            self.levels, self.columns, "left", nulls_equal=True, maintain_order="left"
        )
        return found["level"].fill_null(len(self.slices) - 1).to_numpy()

    def split(self, level: Ints) -> Iterator[tuple[Slice, Ints]]:
        """Each slice that has any, with the positions that hold its level, in their order."""
        order = np.argsort(level.astype(np.int16), kind="stable")
        ends = np.bincount(level, minlength=len(self.slices)).cumsum()
        for one, positions in zip(self.slices, np.split(order, ends[:-1]), strict=True):
            if one and len(positions):
                yield one, positions


WHOLE = Slicing((ALL,))


@dataclass(frozen=True)
class Grain:
    """One scan."""

    digits: tuple[dict[str, object], ...]
    slicings: tuple[tuple[Slicing, Ints], ...]
    """Each with the level of every cell."""

    @property
    def cells(self) -> int:
        return len(self.slicings[0][1])

    def is_even(self, examples: Examples) -> bool:
        """Whether weights come from tags alone, and from tags that tell its cells apart. Sums are then cheaper."""
        flags = {digit["flag"] for digit in self.digits}
        weighted = {examples.tags[name] for name in examples.weights if examples.tag_counts.get(name)}
        return not examples.has & {"weight", "sample_weight"} and weighted <= flags

    def view(self, examples: Examples) -> str:
        """The examples with their `cell`."""
        return examples.engine.view("tally/sliced", examples=examples.table, digits=self.digits)

    def split(self, cell: Ints) -> Iterator[tuple[Slice, Ints]]:
        """Each slice, with the positions that hold one of its cells."""
        for slicing, level in self.slicings:
            yield from slicing.split(level[cell])


def slicings_of(datasets: Sequence[Examples], segments: Mapping[str, Mapping[str, str]]) -> list[Slicing]:
    """All examples, then each segment, then each tag, over one dataset or several together.

    `segments` gives each segment's name the names and aliases of its columns.
    """
    tags = [
        Slicing((None, Slice("tag", name, _json({"tag": name}))), flag=alias)
        for name, alias in datasets[0].tags.items()
        if any(examples.tag_counts[name] for examples in datasets)
    ]
    return [WHOLE, *(_segment(datasets, name, columns) for name, columns in segments.items()), *tags]


def grains_of(examples: Examples, slicings: Sequence[Slicing], apart: bool = False) -> list[Grain]:
    """With `apart`, each slice is exactly one cell of its grain."""
    hosts = {} if apart else {id(one): host for one in slicings if (host := _host(one, slicings))}
    packs: list[list[Slicing]] = []
    for slicing in sorted(
        (one for one in slicings if id(one) not in hosts), key=lambda one: -len(one.slices)
    ):
        room = (
            p
            for p in packs
            if math.prod(len(one.slices) for one in [*p, slicing]) <= MOST_CELLS and not apart
        )
        if (pack := next(room, None)) is None:
            packs.append(pack := [])
        pack.append(slicing)
    return [
        _grain(examples, pack, [(one, hosts[id(one)]) for one in slicings if id(one) in hosts])
        for pack in packs
    ]


def _host(slicing: Slicing, others: Sequence[Slicing]) -> Slicing | None:
    """The widest crossing whose levels settle this segment's."""
    wider = [
        one
        for one in others
        if slicing.columns and set(slicing.columns) < set(one.columns) and not one.is_folded
    ]
    return max(wider, key=lambda one: len(one.columns), default=None)


def _grain(examples: Examples, pack: list[Slicing], guests: list[tuple[Slicing, Slicing]]) -> Grain:
    cells = np.arange(math.prod(len(one.slices) for one in pack))
    digits, slicings, stride = [], [], 1
    for slicing in pack:
        level = cells // stride % len(slicing.slices)
        slicings.append((slicing, level))
        digit: dict[str, object] = {"flag": slicing.flag, "stride": stride, "other": len(slicing.slices) - 1}
        if slicing.levels is not None:
            keys = slicing.levels.rename({column: f"key_{i}" for i, column in enumerate(slicing.columns)})
            digits.append({**digit, "columns": slicing.columns, "levels": examples.engine.register(keys)})
            slicings += [
                (guest, guest.level_of(slicing.levels)[level]) for guest, host in guests if host is slicing
            ]
        elif slicing.flag:
            digits.append(digit)
        stride *= len(slicing.slices)
    return Grain(tuple(digits), tuple(slicings))


def _segment(datasets: Sequence[Examples], name: str, columns: Mapping[str, str]) -> Slicing:
    aliases = tuple(columns.values())
    counts = pl.concat(_largest(one, aliases) for one in datasets)
    largest = (
        counts.group_by(aliases)
        .sum()
        .sort("n", *aliases, descending=[True, *[False] * len(aliases)], nulls_last=True)
    )
    keys = sorted(
        largest.head(MOST_SLICES).select(aliases).rows(),
        key=lambda row: [(value is None, natural_order(value or ""), value or "") for value in row],
    )
    slices = [
        Slice(
            name,
            ",".join(MISSING if value is None else value for value in row),
            _json(dict(zip(columns, row, strict=True))),
        )
        for row in keys
    ]
    if largest.height > MOST_SLICES or not slices:
        slices.append(Slice(name, OTHER, _json({OTHER: True})))
    levels = pl.DataFrame(keys, schema=dict.fromkeys(aliases, pl.String), orient="row")
    return Slicing(tuple(slices), aliases, levels.with_columns(level=pl.int_range(pl.len(), dtype=pl.Int64)))


def _largest(examples: Examples, columns: tuple[str, ...]) -> pl.DataFrame:
    key = (examples.unweighed, *columns)
    if key not in examples.kept:
        aliases = {"examples": examples.unweighed, "columns": columns, "most": MOST_SLICES + 1}
        examples.kept[key] = examples.engine.collect("tally/levels", **aliases)
    largest: pl.DataFrame = examples.kept[key]
    return largest


def _json(keys: Mapping[str, object]) -> str:
    return json.dumps(keys, ensure_ascii=False)
