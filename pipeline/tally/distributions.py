"""The distributions of columns: exact up to a million examples, and numbers in quantile bins beyond."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ..measure.columns import Column
from ..measure.distances import MOST_LEVELS, Levels, Numbers, Size
from ..measure.tallies import Ints
from ..prepare import Examples
from .ranks import EXACT, PARTS, Columns, Knots, knots_of
from .slices import WHOLE, Grain, Slice, grains_of

MOST_LISTED = 1000
LARGEST = 1e300
"""An infinite value counts as this."""
PARTS_IN_SLICES = 16
"""Within the slices of a large dataset, 512 bins or more."""
EVERY = Column("", "", "coded", "feature", ("",))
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
        self, columns: Sequence[Column], knots: Mapping[Column, Knots], grain: Grain | None = None
    ) -> dict[Column, Tallied]:
        """Columns of numbers or codes in one scan: on all examples, or on each slice of a grain."""
        parts = PARTS_IN_SLICES if grain else PARTS
        grain, binned = grain or self.whole, knots if self.is_large else {}
        frame = self.examples.engine.collect(
            "tally/numbers",
            sliced=grain.view(self.examples),
            columns=[
                {
                    "alias": column.alias,
                    "weighted": self.weighted or column.source == "label",
                    "knots": [(low, scale * parts / PARTS) for low, scale in binned.get(column, ())],
                }
                for column in columns
            ],
            parts=parts,
            labelled=self.labelled,
        )
        tallied: dict[Column, Tallied] = {column: {} for column in columns}
        for (place,), part in frame.partition_by("place", as_dict=True).items():
            part, column = part.sort("bin", "cell", nulls_last=True), columns[place]
            arrays = {name: part[name].to_numpy() for name in part.columns}
            for one, rows in grain.split(arrays["cell"]):
                tallied[column][one] = self._merged(column, arrays, rows)
        return tallied

    def _merged(self, column: Column, arrays: Columns, rows: Ints) -> Numbers | Levels:
        is_null = np.isnan(arrays["bin"][rows])
        size, nulls = (
            self._size(*(arrays[name][rows[which]].sum() for name in Size._fields))
            for which in (~is_null, is_null)
        )
        rows = rows[~is_null]
        bins = arrays["bin"][rows]
        starts = np.flatnonzero(bins != np.append(np.nan, bins[:-1]))
        lowest, highest, w = (
            merge.reduceat(arrays[name][rows], starts)
            for name, merge in (("lowest", np.minimum), ("highest", np.maximum), ("w", np.add))
        )
        if column.kind == "number":
            return Numbers(lowest.clip(-LARGEST, LARGEST), highest.clip(-LARGEST, LARGEST), w, size, nulls)
        names = [column.levels[int(code)] for code in lowest]
        return Levels(dict(zip(names, w.tolist(), strict=True)), size, nulls)

    def categories(self, column: Column, among: Sequence[str] = ()) -> Levels:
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


def categories_of(populations: Sequence[Population], column: Column) -> Iterator[Levels]:
    """Where a list had to be cut short, the values that lead in any dataset are counted in it again."""
    listed = [population.categories(column) for population in populations]
    leading = sorted(
        {name for one in listed for name in sorted(one.w, key=lambda n: (-one.w[n], n))[:MOST_LEVELS]}
    )
    for population, levels in zip(populations, listed, strict=True):
        cut = len(levels.w) >= MOST_LISTED
        yield levels._replace(w=population.categories(column, leading).w) if cut else levels


def knots_for(samples: Sequence[pl.Series]) -> Knots:
    """One column's knots for all the large datasets, from their samples, so that their bins line up."""
    values = np.sort(pl.concat([one.cast(pl.Float64) for one in samples]).drop_nulls().to_numpy())
    values = values[np.abs(values) < LARGEST]
    return knots_of(values, values, np.ones(len(values)), np.zeros(len(values)), PARTS)


def shared_examples(seen: Examples, held_out: Examples, keys: Sequence[str]) -> int:
    """How many examples of `held_out` agree with some example of `seen` in these columns."""
    frame = seen.engine.collect("tally/shared", seen=seen.unweighed, held_out=held_out.unweighed, keys=keys)
    return int(frame.item())
