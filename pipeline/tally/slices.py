"""Slices, and how to sum over all of them in few scans.

Tallies are grouped by a `cell`, which stands for one slice of each of several segments. Segments share a scan
while their cells stay few; the sums of a slice are those of its cells.
"""

import functools
import json
import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..measure.tallies import Floats, Ints
from ..plan import natural_order
from ..prepare import Examples
from ..prepare.names import OTHER

MOST_SLICES = 300
"""Of one segment. Smaller ones fold into `(other)`."""
MOST_CELLS = 320
MOST_WEIGHED_ANEW = 24
"""With more weighted tags, the examples' weights are worked out once, and not in each scan."""
MISSING = "(missing)"
_WEIGHING = threading.Lock()


class Slice(NamedTuple):
    """The three columns that name a slice in the store."""

    segment: str
    slice: str
    slice_keys: str


ALL = Slice("all", "all", "{}")


@dataclass(frozen=True, eq=False)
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
        slices, lengths, order = self.arranged(level)
        return zip(slices, np.split(order, np.cumsum(lengths[:-1], dtype=np.int64)), strict=False)

    def arranged(self, level: Ints) -> tuple[list[Slice], list[int], Ints]:
        """As `split`, in one piece: the slices, how many positions each has, and those positions end to end."""
        counts = np.bincount(level, minlength=len(self.slices)).tolist()
        order = np.argsort(level.astype(np.min_scalar_type(len(self.slices))), kind="stable")
        filled = [(slice_, n) for slice_, n in zip(self.slices, counts, strict=True) if slice_ and n]
        skipped = 0 if self.slices[0] else counts[0]
        return [slice_ for slice_, _ in filled], [n for _, n in filled], order[skipped:]


WHOLE = Slicing((ALL,))


class TagDigit(NamedTuple):
    flag: str
    stride: int


class SegmentDigit(NamedTuple):
    columns: tuple[str, ...]
    levels: str
    """The table that gives their values a level. Any other values have the level `other`."""
    other: int
    stride: int


@dataclass(frozen=True)
class Grain:
    """The slicings that share one scan. An example's cell is the sum of its level in each, times that one's stride."""

    tags: tuple[TagDigit, ...]
    segments: tuple[SegmentDigit, ...]
    slicings: tuple[tuple[Slicing, Ints], ...]
    """Each with the level of every cell."""

    @property
    def cells(self) -> int:
        return len(self.slicings[0][1])

    @functools.cached_property
    def members(self) -> tuple[list[Slice], Floats]:
        """The slices, the whole first if it is here; and a row for each, with 1 at its cells and 0 elsewhere."""
        found = [
            (slice_, level == number)
            for slicing, level in sorted(self.slicings, key=lambda own: own[0] is not WHOLE)
            for number, slice_ in enumerate(slicing.slices)
            if slice_
        ]
        return [slice_ for slice_, _ in found], np.array([cells for _, cells in found], float)

    def is_even(self, examples: Examples) -> bool:
        """Whether the examples of each cell weigh the same, because the cell settles every tag that has a weight."""
        weighted = {examples.tags[name] for name in examples.weights if examples.tag_counts.get(name)}
        return not examples.has & {"weight", "sample_weight"} and weighted <= {tag.flag for tag in self.tags}

    def view(
        self, examples: Examples, members: int = 1, columns: Mapping[str, Sequence[str]] | None = None
    ) -> str:
        """The examples with their `cell`; or those of `sql/tally/stacked.sql`, for several members."""
        engine, table = examples.engine, _weighed(examples)
        if members > 1:
            table = engine.view("tally/stacked", examples=table, members=members, columns=columns)
        stride = self.cells if members > 1 else 0
        return engine.view(
            "tally/sliced", examples=table, tags=self.tags, segments=self.segments, member_stride=stride
        )

    def split(self, cell: Ints) -> Iterator[tuple[Slice, Ints]]:
        """Each slice, with the positions that hold one of its cells."""
        for slicing, level in self.slicings:
            yield from slicing.split(level[cell])


def _weighed(examples: Examples) -> str:
    """The examples' table. Many tags make many scans, and each would read them all to find an example's weight."""
    if len(examples.weights) <= MOST_WEIGHED_ANEW or examples.plain or examples.scored_by:
        return examples.table
    with _WEIGHING:
        if (key := (examples.table, "copied")) not in examples.kept:
            folder = examples.engine.materialise("tally/copied", examples=examples.table)
            examples.kept[key] = examples.engine.attach([folder])
    copied: str = examples.kept[key]
    return copied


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
    """Packs slicings into few scans. With `apart`, each slice is exactly one cell of its grain."""
    if apart:
        return [_grain(examples, [slicing], {}) for slicing in _largest_first(slicings)]
    hosts = {slicing: host for slicing in slicings if (host := _host(slicing, slicings))}
    packs: list[list[Slicing]] = []
    for slicing in _largest_first(slicing for slicing in slicings if slicing not in hosts):
        for pack in packs:
            if _cells([*pack, slicing]) <= MOST_CELLS:
                pack.append(slicing)
                break
        else:
            packs.append([slicing])
    return [_grain(examples, pack, hosts) for pack in packs]


def _largest_first(slicings: Iterable[Slicing]) -> list[Slicing]:
    return sorted(slicings, key=lambda slicing: -len(slicing.slices))


def _cells(pack: Sequence[Slicing]) -> int:
    return math.prod(len(slicing.slices) for slicing in pack)


def _host(slicing: Slicing, others: Sequence[Slicing]) -> Slicing | None:
    """The widest crossing that has all this segment's columns. The segment then needs no digit of its own."""
    columns = set(slicing.columns)
    wider = [other for other in others if columns and columns < set(other.columns) and not other.is_folded]
    return max(wider, key=lambda other: len(other.columns), default=None)


def _grain(examples: Examples, pack: list[Slicing], hosts: Mapping[Slicing, Slicing]) -> Grain:
    cells = np.arange(_cells(pack))
    tags, segments, slicings, stride = [], [], [], 1
    for slicing in pack:
        level = cells // stride % len(slicing.slices)
        slicings.append((slicing, level))
        if slicing.levels is not None:
            table = examples.engine.register(slicing.levels)
            segments.append(SegmentDigit(slicing.columns, table, len(slicing.slices) - 1, stride))
            guests = [guest for guest, host in hosts.items() if host is slicing]
            slicings += [(guest, guest.level_of(slicing.levels)[level]) for guest in guests]
        elif slicing.flag:
            tags.append(TagDigit(slicing.flag, stride))
        stride *= len(slicing.slices)
    return Grain(tuple(tags), tuple(segments), tuple(slicings))


def _segment(datasets: Sequence[Examples], name: str, columns: Mapping[str, str]) -> Slicing:
    aliases = tuple(columns.values())
    counts = pl.concat(_level_counts(examples, aliases) for examples in datasets)
    largest = counts.group_by(aliases).sum().sort(-pl.col("n"), *aliases, nulls_last=True)
    keys = sorted(
        largest.head(MOST_SLICES).select(aliases).rows(),
        key=lambda row: [(value is None, natural_order(value or ""), value or "") for value in row],
    )
    slices = []
    for row in keys:
        label = ",".join(MISSING if value is None else value for value in row)
        slices.append(Slice(name, label, _json(dict(zip(columns, row, strict=True)))))
    if largest.height > MOST_SLICES or not slices:
        slices.append(Slice(name, OTHER, _json({OTHER: True})))
    levels = pl.DataFrame(keys, schema=dict.fromkeys(aliases, pl.String), orient="row")
    return Slicing(tuple(slices), aliases, levels.with_columns(level=pl.int_range(pl.len(), dtype=pl.Int64)))


def _level_counts(examples: Examples, columns: tuple[str, ...]) -> pl.DataFrame:
    key = (examples.unweighed, *columns)
    if key not in examples.kept:
        aliases = {"examples": examples.unweighed, "columns": columns, "most": MOST_SLICES + 1}
        examples.kept[key] = examples.engine.collect("tally/levels", **aliases)
    largest: pl.DataFrame = examples.kept[key]
    return largest


def _json(keys: Mapping[str, object]) -> str:
    return json.dumps(keys, ensure_ascii=False)
