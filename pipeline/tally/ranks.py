"""Tallies of scores, for AUC and curves: exact up to a million examples, and in bins with a bounded error beyond."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from ..measure.tallies import Floats, Ints, Ranks
from ..prepare import Examples, Model
from .merging import SLOTS, ByCell
from .sample import sample_of
from .score_bins import BINS, Binned, Target, fewest_edges
from .slices import Grain, Slice, Slicing

EXACT = 1_000_000
MOST_ROUNDS = 8
"""Of refining one slice's bins. Each makes the worst of them hundreds of times narrower."""
KNOT_SAMPLE = 100_000
MOST_TARGETS = 100


class Ranker:
    """Tallies one model's scores in one dataset."""

    def __init__(self, examples: Examples, model: Model, skips_absent: bool) -> None:
        """With `skips_absent`, a slice has no tally for a class that none of its examples has."""
        self.examples, self.model, self.skips_absent = examples, model, skips_absent
        self.edges: dict[int, Floats] = {}
        if examples.n_labelled > EXACT:
            frame = sample_of(examples, [model], most=KNOT_SAMPLE).frame.filter(model.column("scored"))
            for target, column in model.score_columns.items():
                rows = frame.select(column, "w", positive=pl.col("actual") == target)
                ordered = rows.sort(column, maintain_order=True)
                scores, w, positive = (series.to_numpy() for series in ordered)
                self.edges[target] = fewest_edges(scores, w * positive, w * ~positive)

    def ranks(self, grain: Grain, sizes: Mapping[Slice, int]) -> Iterator[tuple[Slice, int, Ranks]]:
        """The tally of each slice and class. `sizes` count the slices' measurable examples."""
        sliced = grain.view(self.examples)
        most = min(self.examples.n_labelled, grain.cells * BINS if self.edges else EXACT)
        together = int(np.clip(EXACT // max(most, 1), 1, MOST_TARGETS))
        classes = list(self.model.score_columns)
        for start in range(0, len(classes), together):
            targets = {target: self.edges.get(target) for target in classes[start : start + together]}
            for target, rows in self._collect(sliced, targets, even=grain.is_even(self.examples)):
                for slicing, level in grain.slicings:
                    coarse = {}
                    for slice_, binned in rows.merged(slicing, level):
                        if self.skips_absent and not binned.ranks.positive_s.any():
                            continue
                        if binned.is_close:
                            yield slice_, target, binned.ranks
                        else:
                            coarse[slice_] = binned
                    cells = {
                        slice_: np.flatnonzero(level == slicing.slices.index(slice_)) for slice_ in coarse
                    }
                    for slice_, ranks in self._refined(sliced, target, coarse, cells, sizes):
                        yield slice_, target, ranks

    def _refined(
        self,
        sliced: str,
        target: int,
        coarse: dict[Slice, Binned],
        cells: dict[Slice, Ints],
        sizes: Mapping[Slice, int],
    ) -> Iterator[tuple[Slice, Ranks]]:
        """Tallies again the slices whose bins are too coarse: small ones exactly, and a large one in finer bins."""
        packs: list[list[Slice]] = []
        for slice_, binned in coarse.items():
            edges = self.edges[target]
            for _ in range(MOST_ROUNDS):
                if sizes[slice_] <= EXACT or binned.is_close:
                    break
                edges = binned.finer(edges)
                ((_, binned),) = self._of_slices(sliced, target, {slice_: cells[slice_]}, edges)
            if binned.is_close:
                yield slice_, binned.ranks
            elif packs and sum(sizes[other] for other in [*packs[-1], slice_]) <= EXACT:
                packs[-1].append(slice_)
            else:
                packs.append([slice_])
        for pack in packs:
            for slice_, binned in self._of_slices(
                sliced, target, {slice_: cells[slice_] for slice_ in pack}, None
            ):
                yield slice_, binned.ranks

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
        """Runs `sql/tally/scores.sql` for these classes, each with the edges of its bins, and parts the rows."""
        cut = [
            Target.of(number, self.model.score_columns[number], edges) for number, edges in targets.items()
        ]
        keys = ["slot"] if cut[0].knots else ["cell", "score"]
        frame = self.examples.engine.collect(
            "tally/scores",
            sliced=sliced,
            model=self.model.number,
            targets=cut,
            keys=["target", *keys] if len(cut) > 1 else keys,  # even a constant key takes time
            slots=SLOTS,
            regrouped=regrouped,
            even=even,
        )
        if len(cut) > 1:
            for (number,), rows in frame.partition_by("target", as_dict=True, include_key=False).items():
                yield number, ByCell(rows)
        elif frame.height:
            yield cut[0].number, ByCell(frame)
