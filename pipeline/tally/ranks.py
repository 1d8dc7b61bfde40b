"""Tallies of scores, for AUC and curves: exact up to a million examples, and in bins with a bounded error beyond."""

from collections.abc import Iterator, Mapping, Sequence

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
        self.is_binned = examples.n_labelled > EXACT
        self.targets = [Target(number, column) for number, column in model.score_columns.items()]
        if self.is_binned:
            frame = sample_of(examples, [model], most=KNOT_SAMPLE).frame.filter(model.column("scored"))
            self.targets = [target._replace(edges=_edges(frame, target)) for target in self.targets]

    def ranks(self, grain: Grain, sizes: Mapping[Slice, int]) -> Iterator[tuple[Slice, int, Ranks]]:
        """The tally of each slice and class. `sizes` count the slices' measurable examples."""
        sliced = grain.view(self.examples)
        most = min(self.examples.n_labelled, grain.cells * BINS if self.is_binned else EXACT)
        together = int(np.clip(EXACT // max(most, 1), 1, MOST_TARGETS))
        for start in range(0, len(self.targets), together):
            targets = self.targets[start : start + together]
            for target, rows in self._collect(sliced, targets, even=grain.is_even(self.examples)):
                for slicing, level in grain.slicings:
                    coarse = []
                    for slice_, binned in rows.merged(slicing, level):
                        if self.skips_absent and not binned.ranks.positive_s.any():
                            continue
                        if binned.is_close:
                            yield slice_, target.number, binned.ranks
                        else:
                            coarse.append(
                                (slice_, np.flatnonzero(level == slicing.slices.index(slice_)), binned)
                            )
                    for slice_, binned in self._refined(sliced, target, coarse, sizes):
                        yield slice_, target.number, binned.ranks

    def _refined(
        self,
        sliced: str,
        target: Target,
        coarse: list[tuple[Slice, Ints, Binned]],
        sizes: Mapping[Slice, int],
    ) -> Iterator[tuple[Slice, Binned]]:
        """Tallies again the slices whose bins are too coarse: small ones exactly, and a large one in finer bins."""
        packs: list[dict[Slice, Ints]] = []
        for slice_, cells, binned in coarse:
            finer = target
            for _ in range(MOST_ROUNDS):
                if sizes[slice_] <= EXACT or binned.is_close:
                    break
                finer = finer._replace(edges=binned.finer(finer.edges))
                ((_, binned),) = self._of_slices(sliced, finer, {slice_: cells})
            if binned.is_close:
                yield slice_, binned
            elif packs and sum(sizes[other] for other in [*packs[-1], slice_]) <= EXACT:
                packs[-1][slice_] = cells
            else:
                packs.append({slice_: cells})
        for pack in packs:
            yield from self._of_slices(sliced, Target(target.number, target.column), pack)

    def _of_slices(
        self, sliced: str, target: Target, cells: Mapping[Slice, Ints]
    ) -> Iterator[tuple[Slice, Binned]]:
        """One class's tally on a few slices that do not overlap, each given with its cells."""
        parts, own = np.arange(len(cells)), list(cells.values())
        regrouped = pl.DataFrame({"cell": np.concatenate(own), "part": parts.repeat(list(map(len, own)))})
        ((_, rows),) = self._collect(sliced, [target], self.examples.engine.register(regrouped))
        return rows.merged(Slicing(tuple(cells)), parts)

    def _collect(
        self, sliced: str, targets: Sequence[Target], regrouped: str | None = None, even: bool = False
    ) -> Iterator[tuple[Target, ByCell]]:
        """Runs `sql/tally/scores.sql` for these classes, and gives each its rows."""
        keys = ["slot"] if targets[0].knots else ["cell", "score"]
        frame = self.examples.engine.collect(
            "tally/scores",
            sliced=sliced,
            model=self.model.number,
            targets=targets,
            keys=["target", *keys] if len(targets) > 1 else keys,  # even a constant key takes time
            slots=SLOTS,
            regrouped=regrouped,
            even=even,
        )
        if len(targets) > 1:
            by_number = {target.number: target for target in targets}
            for (number,), rows in frame.partition_by("target", as_dict=True, include_key=False).items():
                yield by_number[number], ByCell(rows)
        elif frame.height:
            yield targets[0], ByCell(frame)


def _edges(sample: pl.DataFrame, target: Target) -> Floats:
    rows = sample.select(target.column, "w", positive=pl.col("actual") == target.number)
    scores, w, positive = (series.to_numpy() for series in rows.sort(target.column, maintain_order=True))
    return fewest_edges(scores, w * positive, w * ~positive)
