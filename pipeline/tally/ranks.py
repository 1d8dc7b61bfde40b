"""Tallies of scores, for AUC and curves: exact up to a million examples, and in bins with a bounded error beyond."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from ..measure.tallies import Floats, Ints, Ranks
from ..prepare import Examples, Model
from .merging import ByCell
from .sample import sample_of
from .score_bins import BINS, Binned, cuts, fewest_edges
from .slices import Grain, Slice, Slicing

EXACT = 1_000_000
MOST_ROUNDS = 8
"""Of refining one slice's bins. Each makes the worst of them hundreds of times narrower."""
KNOT_SAMPLE = 100_000
MOST_TARGETS = 100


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
            for target, rows in self._collect(sliced, targets, even=grain.is_even(self.examples)):
                for slicing, level in grain.slicings:
                    coarse = {}
                    for one, binned in rows.merged(slicing, level):
                        if self.skips_absent and not binned.ranks.positive_s.any():
                            continue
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
                ((_, binned),) = self._of_slices(sliced, target, {one: cells[one]}, edges)
            if binned.is_close:
                yield one, binned.ranks
            elif packs and sum(sizes[other] for other in [*packs[-1], one]) <= EXACT:
                packs[-1].append(one)
            else:
                packs.append([one])
        for pack in packs:
            for one, binned in self._of_slices(sliced, target, {one: cells[one] for one in pack}, None):
                yield one, binned.ranks

    def _of_slices(
        self, sliced: str, target: int, cells: Mapping[Slice, Ints], edges: Floats | None
    ) -> Iterator[tuple[Slice, Binned]]:
        parts, own = np.arange(len(cells)), list(cells.values())
        regrouped = pl.DataFrame({"cell": np.concatenate(own), "part": parts.repeat(list(map(len, own)))})
        ((_, rows),) = self._collect(sliced, {target: edges}, self.examples.engine.register(regrouped))
        return rows.merged(Slicing(tuple(cells)), parts)

    def _collect(
        self,
        sliced: str,
        targets: Mapping[int, Floats | None],
        regrouped: str | None = None,
        even: bool = False,
    ) -> Iterator[tuple[int, ByCell]]:
        """For each class."""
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
            yield part["target"][0], ByCell(part)
