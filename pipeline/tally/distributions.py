"""The distributions of columns: exact up to a million examples, and numbers in quantile bins beyond."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..measure.columns import DriftColumn
from ..measure.distances import LARGEST, Levels, Numbers, Size
from ..measure.tallies import Floats, Ints
from ..prepare import Examples
from .ranks import EXACT
from .runs import Runs
from .score_bins import Knot
from .slices import Grain, Slice, Slicing, grains_of

NEARLY_ALL = 0.9
PARTS = 32_768
PARTS_IN_SLICES = 512
MOST_IN_SLICES = 2_000_000
MOST_IN_A_BIN = {PARTS: 5e-4, PARTS_IN_SLICES: 1e-2}
"""The share of examples that a bin of several values may hold, which bounds the error of KS."""
MOST_IN_A_SCAN = 8
EVERY = DriftColumn("", "", "coded", "feature", ("",))
"""A column that is the same everywhere, so that its tally is the size of each slice."""

Tallied = dict[Slice, Numbers | Levels]
Knots = list[Knot]


class Scanned(NamedTuple):
    """A column as `sql/tally/binned.sql` takes it. `place` marks its rows in the result."""

    place: int
    alias: str
    knots: Knots
    """A coded column has none."""


@dataclass(frozen=True, eq=False)
class Population:
    """The examples that a dataset stands for.

    A dev, test or train set is what its metrics see: its labelled examples, under `sample_weight`. Production is
    all its examples, counted alike, where its `sample_weight` speaks only of which got a label. Where it holds
    only a sample, they count by their weights.
    """

    examples: Examples
    waited: Examples | None = None
    """The earlier window that has the labels, if this one waits for them."""

    @property
    def labelled(self) -> bool:
        examples = self.examples
        if examples.role == "production":
            return "sample_weight" in examples.has and examples.n_labelled >= NEARLY_ALL * examples.n
        return examples.n_labelled > 0

    @cached_property
    def weighted(self) -> bool:
        examples = self.examples
        if "sample_weight" not in examples.has:
            return False
        if examples.role != "production" or self.labelled:
            return True
        n, unlabelled_not_1, of_all, of_labelled, of_labelled_weighted = examples.engine.collect(
            "tally/sample_weights", examples=examples.unweighed
        ).row(0)
        if n < NEARLY_ALL * examples.n or not unlabelled_not_1:  # a 1 on all of them only fills the column
            return False
        if self.waited and self.waited.n_labelled:
            return Population(self.waited).weighted
        if of_labelled is None:
            return True
        # In a whole log, the labelled examples are like all examples only under their weights.
        return bool(abs(of_labelled - of_all) < abs(of_labelled_weighted - of_all) * (1 - 1e-9))

    @property
    def n(self) -> int:
        return self.examples.n_labelled if self.labelled else self.examples.n

    @property
    def is_large(self) -> bool:
        return self.n > EXACT

    @property
    def rate_in_slices(self) -> float:
        """The share of its examples, chosen by id, on which slices are compared."""
        return min(MOST_IN_SLICES / self.n, 1.0)

    @cached_property
    def _sums(self) -> tuple[Size, float]:
        """Its size, and the factor by which groups raise variances if each group is as one example."""
        if not (self.weighted or self.examples.has_groups):
            return Size(self.n, self.n, self.n), 1.0
        frame = self.collect("tally/sizes", grouped=self.examples.has_groups)
        n, w, w2, grouped_w2 = frame.fill_null(0).row(0)
        return Size(n, w, w2), grouped_w2 / w2 if w2 else 1.0

    def numbers(
        self, columns: Sequence[DriftColumn], knots: Mapping[DriftColumn, Knots], slicings: Sequence[Slicing]
    ) -> dict[DriftColumn, Tallied]:
        """Columns of numbers or codes, on each slice. Only a large population needs `knots`."""
        if not self.is_large:
            return self._exact(columns, slicings)
        found: dict[DriftColumn, Tallied] = {column: {} for column in columns}
        for grain in grains_of(self.examples, slicings):
            for column, tallied in self._binned(columns, knots, grain, len(slicings) > 1).items():
                found[column] |= tallied
        return found

    def _exact(
        self, columns: Sequence[DriftColumn], slicings: Sequence[Slicing]
    ) -> dict[DriftColumn, Tallied]:
        """From the values themselves, which are seldom more than a tally of them would be."""
        aliases = [column.alias for column in columns]
        aliases += [alias for slicing in slicings for alias in (*slicing.columns, slicing.flag or "")]
        frame = self.collect("tally/population", columns=list(filter(None, dict.fromkeys(["s", *aliases]))))
        split = (found for slicing in slicings for found in slicing.split(slicing.level_of(frame)))
        slices = [
            (slice_, rows.copy()) for slice_, rows in split
        ]  # a tag's would hold on to the untagged too
        s, tallied = frame["s"].to_numpy(), {}
        for column in columns:
            values = (
                frame[column.alias].cast(pl.Float64).to_numpy() + 0.0 if column.alias else np.zeros(len(s))
            )
            weighted = self._is_weighted(column)
            counted = [(slice_, rows[s[rows] > 0]) for slice_, rows in slices] if weighted else slices
            tallied[column] = {
                slice_: self._counted(column, values[rows], s[rows] if weighted else None)
                for slice_, rows in counted
                if len(rows)
            }
        return tallied

    def _counted(self, column: DriftColumn, values: Floats, s: Floats | None) -> Numbers | Levels:
        given = ~np.isnan(values)
        if s is None:
            distinct, w = np.unique(values[given], return_counts=True)
            size, nulls = (self.size(n, n, n) for n in (w.sum(), len(values) - w.sum()))
        else:
            distinct, places = np.unique(values[given], return_inverse=True)
            w = np.bincount(places, s[given])
            size, nulls = (self.size(len(own), own.sum(), float(own @ own)) for own in (s[given], s[~given]))
        return _distribution(column, distinct, distinct, w.astype(float), size, nulls)

    def _binned(
        self, columns: Sequence[DriftColumn], knots: Mapping[DriftColumn, Knots], grain: Grain, sliced: bool
    ) -> dict[DriftColumn, Tallied]:
        """In one query: finely on all examples, or if `sliced`, more coarsely on each slice of the grain."""
        parts, together = (PARTS_IN_SLICES, MOST_IN_A_SCAN) if sliced else (PARTS, 1)
        by_weighting: dict[bool, list[Scanned]] = {False: [], True: []}
        for place, column in enumerate(columns):
            scaled = [Knot(low, scale * parts) for low, scale in knots.get(column, [])]
            by_weighting[self._is_weighted(column)].append(Scanned(place, column.alias, scaled))
        frame = self.collect(
            "tally/numbers_by_cell" if sliced else "tally/numbers",
            sliced=grain.view(self.examples),
            scans=[
                (scanned[start : start + together], weighted)
                for weighted, scanned in by_weighting.items()
                for start in range(0, len(scanned), together)
            ],
            parts=parts,
            rate=self.rate_in_slices if sliced else 1,
        ).with_columns(pl.col("lowest", "highest").fill_null(pl.col("bin")))
        tallied: dict[DriftColumn, Tallied] = {}
        arrays = {name: frame[name].to_numpy() for name in frame.columns}
        places = np.where(arrays["n"] > 0, arrays.pop("place"), -1).astype(np.int16)
        for place, column in enumerate(columns):
            own = np.flatnonzero(places == place)
            order = own[np.argsort(arrays["bin"][own])]
            slices = grain.split(arrays["cell"][order])
            tallied[column] = {slice_: self._merged(column, arrays, order[rows]) for slice_, rows in slices}
        return tallied

    def _is_weighted(self, column: DriftColumn) -> bool:
        """A column that only the examples that `sample_weight` speaks of have is weighted in any population."""
        examples = self.examples
        measures = (valued.measure.value for valued in examples.valued.values() if valued.is_sampled)
        is_partial = column.source == "label" or column.alias.rpartition("_")[0] in measures
        return self.weighted or (is_partial and "sample_weight" in examples.has)

    def _merged(
        self, column: DriftColumn, arrays: Mapping[str, NDArray[Any]], rows: Ints
    ) -> Numbers | Levels:
        """Adds up the cells of one slice. `rows` are in the order of their bins, with nulls last."""
        bins = arrays["bin"][rows]
        given, absent = np.split(rows, [np.searchsorted(bins, np.nan)])
        size = self.size(*(arrays[name][given].sum() for name in Size._fields))
        nulls = self.size(*(arrays[name][absent].sum() for name in Size._fields))
        runs = Runs(bins[: len(given)])
        lowest, highest = runs.lowest(arrays["lowest"][given]), runs.highest(arrays["highest"][given])
        return _distribution(column, lowest, highest, runs.sum(arrays["w"][given]), size, nulls)

    def size_without(self, nulls: Sequence[float]) -> Size:
        """Of the examples that have a value, from the sums of those that have none."""
        return self.size(*(whole - part for whole, part in zip(self._sums[0], nulls, strict=True)))

    def size(self, n: float, w: float, w2: float) -> Size:
        """Of some of its examples, from their sums."""
        return Size(int(n), float(w), float(w2) * self._sums[1]) if n else Size()

    def collect(self, template: str, **aliases: object) -> pl.DataFrame:
        """Runs a query that takes which examples count, and for how much."""
        return self.examples.engine.collect(
            template,
            examples=self.examples.unweighed,
            counted="measurable" if self.labelled else "true",
            weight="s" if self.weighted else 1.0,
            weighted=self.weighted,
            **aliases,
        )


def _distribution(
    column: DriftColumn, lowest: Floats, highest: Floats, w: Floats, size: Size, nulls: Size
) -> Numbers | Levels:
    if column.kind != "number":
        names = [column.levels[int(code)] for code in lowest.tolist()]
        return Levels(dict(zip(names, w.tolist(), strict=True)), size, nulls)
    if len(w) and (lowest[0] < -LARGEST or highest[-1] > LARGEST):
        lowest, highest = lowest.clip(-LARGEST, LARGEST), highest.clip(-LARGEST, LARGEST)
    return Numbers(lowest, highest, w, size, nulls)


def knots_for(samples: Sequence[pl.Series]) -> Knots:
    """One column's knots, from samples of all the large datasets so that their bins line up. A piece is one part."""
    values = pl.concat([sample.cast(pl.Float64) for sample in samples]).drop_nulls().to_numpy()
    levels, counts = np.unique(values[np.abs(values) < LARGEST], return_counts=True)
    return _pieces(levels, counts / counts.sum()) if len(levels) else [Knot(0.0, 1.0)]


def _pieces(values: Floats, shares: Floats) -> Knots:
    """Finding a value's piece is what takes time, so a range is halved only while a bin mixes too many examples."""
    low = float(values[0])
    width = max(float(values[-1]) - low, 1e-250)

    def most_mixed(parts: int) -> float:
        part = np.minimum((values - low) / width * parts, parts - 1).astype(int)
        return float(np.bincount(part, shares)[np.bincount(part) > 1].max(initial=0))

    if all(most_mixed(parts) <= most for parts, most in MOST_IN_A_BIN.items()):
        return [Knot(low, 1 / width)]
    cut = np.searchsorted(shares.cumsum(), shares.sum() / 2).clip(1, len(values) - 1)
    return _pieces(values[:cut], shares[:cut]) + _pieces(values[cut:], shares[cut:])


def shared_examples(seen: Examples, held_out: Examples, keys: Sequence[str]) -> int:
    """How many examples of `held_out` agree with some example of `seen` in these columns."""
    frame = seen.engine.collect("tally/shared", seen=seen.unweighed, held_out=held_out.unweighed, keys=keys)
    return int(frame.item())
