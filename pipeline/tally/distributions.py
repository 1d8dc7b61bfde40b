"""The distributions of columns: exact up to a million examples, and numbers in quantile bins beyond."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..measure.columns import DriftColumn
from ..measure.distances import LARGEST, MOST_LEVELS, Levels, Numbers, Size
from ..measure.tallies import Floats, Ints
from ..prepare import Examples
from .ranks import EXACT
from .runs import Runs
from .score_bins import Knots
from .slices import WHOLE, Grain, Slice, grains_of

MOST_LISTED = 1000
PARTS = 32_768
PARTS_IN_SLICES = 512
MOST_IN_SLICES = 2_000_000
MOST_IN_A_BIN = {PARTS: 5e-4, PARTS_IN_SLICES: 1e-2}
"""The share of examples that a bin of several values may hold, which bounds the error of KS."""
MOST_IN_A_SCAN = 8
EVERY = DriftColumn("", "", "coded", "feature", ("",))
"""A column that is the same everywhere, so that its tally is the size of each slice."""

Tallied = dict[Slice, Numbers | Levels]


@dataclass(frozen=True, eq=False)
class Population:
    """The examples that a dataset stands for.

    A dev, test or train set is what its metrics see: its labelled examples, under `sample_weight`. Production is
    all its examples, counted alike, since its `sample_weight` speaks only of which got a label.
    """

    examples: Examples

    @property
    def labelled(self) -> bool:
        return self.examples.role != "production" and self.examples.n_labelled > 0

    @property
    def weighted(self) -> bool:
        return self.examples.role != "production" and "sample_weight" in self.examples.has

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
    def whole(self) -> Grain:
        return grains_of(self.examples, [WHOLE])[0]

    @cached_property
    def _sums(self) -> tuple[Size, float]:
        """Its size, and the factor by which groups raise variances if each group is as one example."""
        if not (self.weighted or self.examples.has_groups):
            return Size(self.n, self.n, self.n), 1.0
        frame = self._collect("tally/sizes", grouped=self.examples.has_groups)
        n, w, w2, grouped_w2 = frame.fill_null(0).row(0)
        return Size(n, w, w2), grouped_w2 / w2 if w2 else 1.0

    def numbers(
        self, columns: Sequence[DriftColumn], knots: Mapping[DriftColumn, Knots], grain: Grain | None = None
    ) -> dict[DriftColumn, Tallied]:
        """Columns of numbers or codes in one query: on all examples, or on each slice of a grain."""
        parts, together, rate = (
            (PARTS_IN_SLICES, MOST_IN_A_SCAN, self.rate_in_slices) if grain else (PARTS, 1, 1)
        )
        grain, binned = grain or self.whole, knots if self.is_large else {}
        has_weights = "sample_weight" in self.examples.has
        described = [
            {
                "place": place,
                "alias": column.alias,
                "coded": column.kind == "coded",
                "weighted": self.weighted or (has_weights and column.source == "label"),
                "knots": [(low, scale * parts) for low, scale in binned.get(column, ())],
            }
            for place, column in enumerate(columns)
        ]
        frame = self._collect(
            "tally/numbers",
            sliced=grain.view(self.examples),
            scans=[described[start : start + together] for start in range(0, len(columns), together)],
            parts=parts,
            rate=rate,
            whole=grain is self.whole,
        )
        tallied: dict[DriftColumn, Tallied] = {}
        whole = {name: frame[name].to_numpy() for name in frame.columns}
        places = np.where(whole["n"] > 0, whole.pop("place"), -1).astype(np.int16)
        for place, column in enumerate(columns):
            own = np.flatnonzero(places == place)
            order = own[np.argsort(whole["bin"][own])]
            tallied[column] = {
                one: self._merged(column, whole, order[rows])
                for one, rows in grain.split(whole["cell"][order])
            }
        return tallied

    def _merged(
        self, column: DriftColumn, arrays: Mapping[str, NDArray[Any]], rows: Ints
    ) -> Numbers | Levels:
        """`rows` are in the order of their bins, with nulls last."""
        bins = arrays["bin"][rows]
        given, absent = np.split(rows, [np.searchsorted(bins, np.nan)])
        size, nulls = (
            self._size(*(arrays[name][part].sum() for name in Size._fields)) for part in (given, absent)
        )
        runs = Runs(bins[: len(given)])
        lowest, highest = runs.lowest(arrays["lowest"][given]), runs.highest(arrays["highest"][given])
        w = runs.sum(arrays["w"][given])
        if column.kind == "number":
            return Numbers(lowest.clip(-LARGEST, LARGEST), highest.clip(-LARGEST, LARGEST), w, size, nulls)
        names = [column.levels[int(code)] for code in lowest]
        return Levels(dict(zip(names, w.tolist(), strict=True)), size, nulls)

    def categories(self, column: DriftColumn, among: Sequence[str] = ()) -> Levels:
        """The heaviest values of a text column, or those `among` some."""
        wanted = self.examples.engine.register(pl.DataFrame({"level": among})) if among else None
        frame = self._collect("tally/categories", column=column.alias, among=wanted, most=MOST_LISTED + 1)
        nulls = frame.filter(pl.col("level").is_null()).select(Size._fields).sum().row(0)
        given = (whole - part for whole, part in zip(self._sums[0], nulls, strict=True))
        return Levels(
            dict(frame.drop_nulls().select("level", "w").rows()), self._size(*given), self._size(*nulls)
        )

    def _size(self, n: float, w: float, w2: float) -> Size:
        return Size(int(n), float(w), float(w2) * self._sums[1]) if n else Size()

    def _collect(self, template: str, **aliases: object) -> pl.DataFrame:
        return self.examples.engine.collect(
            template,
            examples=self.examples.unweighed,
            labelled=self.labelled,
            weighted=self.weighted,
            **aliases,
        )


def categories_of(populations: Sequence[Population], column: DriftColumn) -> Iterator[Levels]:
    """Where a list had to be cut short, the values that lead in any dataset are counted in it again."""
    listed = [population.categories(column) for population in populations]
    leading = sorted(
        {name for one in listed for name in sorted(one.w, key=lambda n: (-one.w[n], n))[:MOST_LEVELS]}
    )
    for population, levels in zip(populations, listed, strict=True):
        cut = len(levels.w) >= MOST_LISTED
        yield levels._replace(w=population.categories(column, leading).w) if cut else levels


def knots_for(samples: Sequence[pl.Series]) -> Knots:
    """One column's knots, for one part a piece, from the samples of all the large datasets: their bins line up."""
    values = pl.concat([one.cast(pl.Float64) for one in samples]).drop_nulls().to_numpy()
    levels, counts = np.unique(values[np.abs(values) < LARGEST], return_counts=True)
    return _pieces(levels, counts / counts.sum()) if len(levels) else [(0.0, 1.0)]


def _pieces(values: Floats, shares: Floats) -> Knots:
    """Finding a value's piece is what takes time, so a range is halved only while a bin mixes too many examples."""
    low = float(values[0])
    width = max(float(values[-1]) - low, 1e-250)

    def most_mixed(parts: int) -> float:
        part = np.minimum((values - low) / width * parts, parts - 1).astype(int)
        return float(np.bincount(part, shares)[np.bincount(part) > 1].max(initial=0))

    if all(most_mixed(parts) <= most for parts, most in MOST_IN_A_BIN.items()):
        return [(low, 1 / width)]
    cut = np.searchsorted(shares.cumsum(), shares.sum() / 2).clip(1, len(values) - 1)
    return _pieces(values[:cut], shares[:cut]) + _pieces(values[cut:], shares[cut:])


def shared_examples(seen: Examples, held_out: Examples, keys: Sequence[str]) -> int:
    """How many examples of `held_out` agree with some example of `seen` in these columns."""
    frame = seen.engine.collect("tally/shared", seen=seen.unweighed, held_out=held_out.unweighed, keys=keys)
    return int(frame.item())
