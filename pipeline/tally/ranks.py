"""Tallies of scores, for AUC and curves: exact up to a million examples, and in bins with a bounded error beyond."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..measure.ranking import binning_error
from ..measure.tallies import Floats, Ints, Ranks
from ..prepare import Examples, Model
from .sample import sample_of
from .slices import Grain, Slice

EXACT = 1_000_000
MOST_ERROR = 1e-4
PIECES = 32
PARTS = 256
"""Scores are cut into pieces at quantiles, and each piece into parts of equal width: 8,192 bins or more."""
FINER = 8
MOST_PARTS = PARTS * FINER**2
KNOT_SAMPLE = 100_000
MOST_TARGETS = 50
SUMS = ("positive", "negative", "positive_w2", "negative_w2", "positive_s", "negative_s")

Knots = list[tuple[float, float]]
"""Where each piece begins, and its parts for each unit of score."""
Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _Binned:
    ranks: Ranks
    highest: Floats

    @property
    def is_close(self) -> bool:
        ranks, mixed = self.ranks, self.ranks.score < self.highest
        sides = ((ranks.positive, ranks.negative), (ranks.positive_s, ranks.negative_s))
        return all(binning_error(positive, negative, mixed) <= MOST_ERROR for positive, negative in sides)


class Ranker:
    """For one model in one dataset."""

    def __init__(self, examples: Examples, model: Model) -> None:
        self.examples, self.model = examples, model
        by_class = {number: model.column(f"p_{number}") for number in range(len(examples.classes))}
        self.columns = {1: model.column("score")} if examples.task.has_positive else by_class
        self.knots: dict[int, Knots] = {}
        if examples.n_labelled > EXACT:
            frame = sample_of(examples, [model], most=KNOT_SAMPLE).frame.filter(model.column("scored"))
            for target, column in self.columns.items():
                ordered = frame.select(column, "w", positive=pl.col("actual") == target).sort(
                    column, maintain_order=True
                )
                scores, w, positive = (series.to_numpy() for series in ordered)
                self.knots[target] = knots_of(scores, scores, w * positive, w * ~positive, PARTS)

    def ranks(self, grain: Grain, sizes: Mapping[Slice, int]) -> Iterator[tuple[Slice, int, Ranks]]:
        """For each slice and class. `sizes` are the slices' labelled examples."""
        sliced = grain.view(self.examples)
        most = min(self.examples.n_labelled, grain.cells * PIECES * PARTS if self.knots else EXACT)
        together = int(np.clip(EXACT // max(most, 1), 1, MOST_TARGETS))
        for start in range(0, len(self.columns), together):
            targets = {
                target: self.knots.get(target) for target in list(self.columns)[start : start + together]
            }
            for target, columns in self._collect(sliced, targets, PARTS):
                for slicing, level in grain.slicings:
                    coarse = {}
                    for one, rows in slicing.split(level[columns["cell"]]):
                        binned = _merged(columns, rows)
                        if binned.is_close:
                            yield one, target, binned.ranks
                        else:
                            coarse[one] = binned
                    cells = {one: np.flatnonzero(level == slicing.slices.index(one)) for one in coarse}
                    for one, ranks in self._refined(sliced, target, coarse, cells, sizes):
                        yield one, target, ranks

    def _refined(
        self,
        sliced: str,
        target: int,
        coarse: dict[Slice, _Binned],
        cells: dict[Slice, Ints],
        sizes: Mapping[Slice, int],
    ) -> Iterator[tuple[Slice, Ranks]]:
        """Small slices are tallied exactly, several at a time. A large one gets finer bins of its own."""
        packs: list[list[Slice]] = []
        for one, binned in coarse.items():
            parts = PARTS
            while sizes[one] > EXACT and not binned.is_close and parts < MOST_PARTS:
                ranks, parts = binned.ranks, parts * FINER
                knots = knots_of(
                    ranks.score[::-1],
                    binned.highest[::-1],
                    ranks.positive_s[::-1],
                    ranks.negative_s[::-1],
                    parts,
                )
                (binned,) = self._of_slices(sliced, target, [cells[one]], knots, parts)
            if binned.is_close:
                yield one, binned.ranks
            elif packs and sum(sizes[other] for other in [*packs[-1], one]) <= EXACT:
                packs[-1].append(one)
            else:
                packs.append([one])
        for pack in packs:
            exact = self._of_slices(sliced, target, [cells[one] for one in pack], None, 0)
            yield from zip(pack, (binned.ranks for binned in exact), strict=True)

    def _of_slices(
        self, sliced: str, target: int, cells: Sequence[Ints], knots: Knots | None, parts: int
    ) -> list[_Binned]:
        regrouped = pl.DataFrame(
            {"cell": np.concatenate(cells), "part": np.repeat(range(len(cells)), list(map(len, cells)))}
        )
        ((_, columns),) = self._collect(
            sliced, {target: knots}, parts, self.examples.engine.register(regrouped)
        )
        return [_merged(columns, np.flatnonzero(columns["cell"] == part)) for part in range(len(cells))]

    def _collect(
        self, sliced: str, targets: Mapping[int, Knots | None], parts: int, regrouped: str | None = None
    ) -> Iterator[tuple[int, Columns]]:
        """The rows of `sql/tally/scores.sql` for each class, the highest bin first."""
        frame = self.examples.engine.collect(
            "tally/scores",
            sliced=sliced,
            model=self.model.number,
            targets=[
                {"number": target, "column": self.columns[target], "knots": knots}
                for target, knots in targets.items()
            ],
            parts=parts,
            regrouped=regrouped,
        )
        frame = frame.sort("target", "bin", descending=[False, True])
        for part in frame.partition_by("target") if len(targets) > 1 else [frame] * bool(frame.height):
            yield part["target"][0], {name: part[name].to_numpy() for name in part.columns}


def _merged(columns: Columns, rows: Ints) -> _Binned:
    """One slice's rows, with those of one bin added up."""
    bins = columns["bin"][rows]
    starts = np.flatnonzero(np.append(True, bins[1:] != bins[:-1]))
    sums = (np.add.reduceat(columns[name][rows], starts) for name in SUMS)
    lowest, highest = (
        np.minimum.reduceat(columns["lowest"][rows], starts),
        np.maximum.reduceat(columns["highest"][rows], starts),
    )
    return _Binned(Ranks(lowest, *sums), highest)


def knots_of(lowest: Floats, highest: Floats, positive: Floats, negative: Floats, parts: int) -> Knots:
    """From rising scores or bins. Both classes count alike, so that a rare one gets its share of the pieces."""
    if not len(lowest):
        return [(0.0, float(parts))]
    mass = sum(side / (side.sum() or 1) for side in (positive, negative)) + 1e-9 / len(lowest)
    reached = np.round(np.cumsum(mass) / np.sum(mass), 9)
    chosen = np.searchsorted(reached, np.arange(PIECES) / PIECES)
    # What fills a piece by itself, as a tie does, gets one to itself.
    crowded = chosen[1:][lowest[chosen[1:]] == lowest[chosen[:-1]]]
    edges = np.unique([*lowest[chosen], *np.nextafter([*highest[crowded], highest[-1]], np.inf)])
    return [(float(low), parts / max(float(high - low), 1e-250)) for low, high in itertools.pairwise(edges)]
