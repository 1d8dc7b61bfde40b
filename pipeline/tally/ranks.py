"""Tallies of scores, for AUC and curves: exact up to a million examples, and in bins with a bounded error beyond."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..measure.tallies import Floats, Ints, Ranks
from ..prepare import Examples, Model
from .runs import Runs
from .sample import sample_of
from .score_bins import BINS, Binned, cuts, fewest_edges
from .slices import Grain, Slice

EXACT = 1_000_000
MOST_ROUNDS = 8
"""Of refining one slice's bins. Each makes the worst of them hundreds of times narrower."""
KNOT_SAMPLE = 100_000
MOST_TARGETS = 100
SUMS = ("positive", "negative", "positive_w2", "negative_w2", "positive_s", "negative_s")

Columns = dict[str, NDArray[Any]]


class Ranker:
    """For one model in one dataset."""

    def __init__(self, examples: Examples, model: Model, skips_absent: bool) -> None:
        """With `skips_absent`, a slice has no tally for a class that none of its examples has."""
        self.examples, self.model, self.skips_absent = examples, model, skips_absent
        by_class = {number: model.column(f"p_{number}") for number in range(len(examples.classes))}
        self.columns = {1: model.column("score")} if examples.task.has_positive else by_class
        self.edges: dict[int, Floats] = {}
        if examples.n_labelled > EXACT:
            frame = sample_of(examples, [model], most=KNOT_SAMPLE).frame.filter(model.column("scored"))
            for target, column in self.columns.items():
                ordered = frame.select(column, "w", positive=pl.col("actual") == target).sort(
                    column, maintain_order=True
                )
                scores, w, positive = (series.to_numpy() for series in ordered)
                self.edges[target] = fewest_edges(scores, w * positive, w * ~positive)

    def ranks(self, grain: Grain, sizes: Mapping[Slice, int]) -> Iterator[tuple[Slice, int, Ranks]]:
        """For each slice and class. `sizes` are the slices' labelled examples."""
        sliced = grain.view(self.examples)
        most = min(self.examples.n_labelled, grain.cells * BINS if self.edges else EXACT)
        together = int(np.clip(EXACT // max(most, 1), 1, MOST_TARGETS))
        for start in range(0, len(self.columns), together):
            targets = {
                target: self.edges.get(target) for target in list(self.columns)[start : start + together]
            }
            for target, columns in self._collect(sliced, targets, even=grain.is_even(self.examples)):
                for slicing, level in grain.slicings:
                    coarse = {}
                    for one, rows in slicing.split(level[columns["cell"]]):
                        if self.skips_absent and not columns["positive_s"][rows].any():
                            continue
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
        coarse: dict[Slice, Binned],
        cells: dict[Slice, Ints],
        sizes: Mapping[Slice, int],
    ) -> Iterator[tuple[Slice, Ranks]]:
        """Small slices are tallied exactly, several at a time. A large one gets finer bins of its own."""
        packs: list[list[Slice]] = []
        for one, binned in coarse.items():
            edges = self.edges[target]
            for _ in range(MOST_ROUNDS):
                if sizes[one] <= EXACT or binned.is_close:
                    break
                edges = binned.finer(edges)
                (binned,) = self._of_slices(sliced, target, [cells[one]], edges)
            if binned.is_close:
                yield one, binned.ranks
            elif packs and sum(sizes[other] for other in [*packs[-1], one]) <= EXACT:
                packs[-1].append(one)
            else:
                packs.append([one])
        for pack in packs:
            exact = self._of_slices(sliced, target, [cells[one] for one in pack], None)
            yield from zip(pack, (binned.ranks for binned in exact), strict=True)

    def _of_slices(
        self, sliced: str, target: int, cells: Sequence[Ints], edges: Floats | None
    ) -> list[Binned]:
        regrouped = pl.DataFrame(
            {"cell": np.concatenate(cells), "part": np.repeat(range(len(cells)), list(map(len, cells)))}
        )
        ((_, columns),) = self._collect(sliced, {target: edges}, self.examples.engine.register(regrouped))
        return [_merged(columns, np.flatnonzero(columns["cell"] == part)) for part in range(len(cells))]

    def _collect(
        self,
        sliced: str,
        targets: Mapping[int, Floats | None],
        regrouped: str | None = None,
        even: bool = False,
    ) -> Iterator[tuple[int, Columns]]:
        """The rows of `sql/tally/scores.sql` for each class, the highest bin first."""
        frame = self.examples.engine.collect(
            "tally/scores",
            sliced=sliced,
            model=self.model.number,
            targets=[
                {"number": target, "column": self.columns[target], **cuts(edges)}
                for target, edges in targets.items()
            ],
            regrouped=regrouped,
            even=even,
        )
        for part in frame.partition_by("target") if len(targets) > 1 else [frame] * bool(frame.height):
            order = np.argsort(-part["bin"].to_numpy())
            yield (
                part["target"][0],
                {name: part[name].to_numpy()[order] for name in part.drop("target").columns},
            )


def _merged(columns: Columns, rows: Ints) -> Binned:
    """One slice's rows, with those of one bin added up. In an exact tally, a bin is its score."""
    bins = columns["bin"][rows]
    runs = Runs(bins)
    sums = (runs.sum(columns[name][rows]) for name in SUMS)
    if "lowest" not in columns:
        return Binned(Ranks(scores := bins[runs.starts], *sums), scores)
    return Binned(Ranks(runs.lowest(columns["lowest"][rows]), *sums), runs.highest(columns["highest"][rows]))
