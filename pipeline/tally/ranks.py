"""Tallies of scores, for AUC and curves: exact up to a million examples, and in bins with a bounded error beyond."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from ..measure.tallies import Floats, Ints, Ranks
from ..prepare import Examples, Model
from .merging import SLOTS, ByBin, ByScore, Tallies
from .sample import MOST_IN_A_SCAN, MOST_SAMPLED, sample_of
from .score_bins import Binned, Target, fewest_edges
from .slices import ALL, WHOLE, Grain, Slice, Slicing
from .stacks import Member, Stack

EXACT = 1_000_000
MOST_ROUNDS = 8
"""Of refining one slice's bins. Each makes the worst of them hundreds of times narrower."""
MOST_SCORES = 8_000_000
"""Of an exact tally's scan, which reads several classes at once."""

OnRanks = Callable[[Sequence[Slice], int, Ranks], None]
"""Takes some slices, a class, and their tallies end to end."""


class Ranker:
    """Tallies one model's scores in one dataset."""

    def __init__(
        self, examples: Examples, model: Model, stack: Stack, many_classes: bool, on_ranks: OnRanks | None
    ) -> None:
        """`on_ranks` sees the tallies that curves are made of.

        With `many_classes`, those are only of all examples, and a slice may have no tally for a class that it lacks.
        """
        self.examples, self.model, self.many_classes, self.on_ranks = examples, model, many_classes, on_ranks
        self.stack = stack
        self.is_binned = examples.n_labelled > EXACT
        self.targets = [Target(number, column) for number, column in model.score_columns.items()]
        if self.is_binned:
            frame = sample_of(examples, [model], most=MOST_SAMPLED).frame.filter(model.column("scored"))
            self.targets = [target._replace(edges=_edges(frame, target)) for target in self.targets]

    def ranks(self, grain: Grain, sizes: Mapping[Slice, int]) -> Iterator[tuple[Sequence[Slice], int, Ranks]]:
        """The tallies of each slice and class. `sizes` count the slices' measurable examples."""
        if self.is_binned:
            sliced = grain.view(self.examples)
            found = ((target, self._binned(sliced, target, grain, sizes)) for target in self.targets)
        else:
            found = ((target, self._exact(rows, target, grain)) for target, rows in self._rows(grain))
        for target, tallies in found:
            for slices, ranks in tallies:
                yield slices, target.number, ranks

    def _shown(self, target: Target, tallies: Iterable[Tallies]) -> Iterator[Tallies]:
        """The same tallies, each after `on_ranks` has seen it."""
        for slices, ranks in tallies:
            if self.on_ranks and (not self.many_classes or ALL in slices):
                self.on_ranks(slices, target.number, ranks)
            yield slices, ranks

    def _exact(self, rows: ByScore, target: Target, grain: Grain) -> Iterator[Tallies]:
        for slicing, level in grain.slicings:
            if not self.many_classes:
                yield from self._shown(target, rows.merged(slicing, level))
            elif self.on_ranks and slicing is WHOLE:
                for slices, ranks in rows.merged(slicing, level):
                    self.on_ranks(slices, target.number, ranks)
        if self.many_classes:
            yield from rows.condensed(grain)

    def _binned(
        self, sliced: str, target: Target, grain: Grain, sizes: Mapping[Slice, int]
    ) -> Iterator[Tallies]:
        rows = self._bins(sliced, target, even=grain.is_even(self.examples))
        for slicing, level in grain.slicings:
            coarse = []
            for slice_, binned in rows.merged(slicing, level):
                if self.many_classes and not binned.ranks.positive_s.any():
                    continue
                if binned.is_close:
                    yield from self._shown(target, [([slice_], binned.ranks)])
                else:
                    coarse.append((slice_, np.flatnonzero(level == slicing.slices.index(slice_)), binned))
            yield from self._shown(target, self._refined(sliced, target, coarse, sizes))

    def _refined(
        self,
        sliced: str,
        target: Target,
        coarse: list[tuple[Slice, Ints, Binned]],
        sizes: Mapping[Slice, int],
    ) -> Iterator[Tallies]:
        """Tallies again the slices whose bins are too coarse: small ones exactly, and a large one in finer bins."""
        packs: list[dict[Slice, Ints]] = []
        for slice_, cells, binned in coarse:
            finer = target
            for _ in range(MOST_ROUNDS):
                if sizes[slice_] <= EXACT or binned.is_close:
                    break
                finer = finer._replace(edges=binned.finer(finer.edges))
                regrouped, slicing, level = self._regrouped({slice_: cells})
                ((_, binned),) = self._bins(sliced, finer, regrouped).merged(slicing, level)
            if binned.is_close:
                yield [slice_], binned.ranks
            elif packs and sum(sizes[other] for other in [*packs[-1], slice_]) <= EXACT:
                packs[-1][slice_] = cells
            else:
                packs.append({slice_: cells})
        for pack in packs:
            regrouped, slicing, level = self._regrouped(pack)
            frame = self._scored(sliced, (self.model,), [target], regrouped)
            for _, rows in _by_score(frame, [target]):
                yield from rows.merged(slicing, level)

    def _regrouped(self, cells: Mapping[Slice, Ints]) -> tuple[str, Slicing, Ints]:
        """A table that makes one cell of each of a few slices that do not overlap; their slicing, and its levels."""
        parts, own = np.arange(len(cells)), list(cells.values())
        regrouped = pl.DataFrame({"cell": np.concatenate(own), "part": parts.repeat(list(map(len, own)))})
        return self.examples.engine.register(regrouped), Slicing(tuple(cells)), parts

    def _bins(self, sliced: str, target: Target, regrouped: str | None = None, even: bool = False) -> ByBin:
        aliases = {"model": self.model.number, "target": target, "slots": SLOTS, "even": even}
        return ByBin(
            self.examples.engine.collect("tally/scores", sliced=sliced, regrouped=regrouped, **aliases)
        )

    def _rows(self, grain: Grain) -> Iterator[tuple[Target, ByScore]]:
        together = min(max(MOST_SCORES // self.examples.n_labelled, 1), MOST_IN_A_SCAN)
        for start in range(0, len(self.targets), together):
            targets = self.targets[start : start + together]
            query, terms = functools.partial(self._scored, targets=targets), map(self._term, targets)
            yield from _by_score(
                self.stack.collect(self.examples, grain, (self.model,), query, ("scores", start), terms),
                targets,
            )

    def _term(self, target: Target) -> str:
        """The column of a class, for any model."""
        return target.column.removesuffix(f"_{self.model.number}") + "{m}"

    def _scored(
        self, sliced: str, member: Member, targets: Sequence[Target], regrouped: str | None = None
    ) -> pl.DataFrame:
        (model,) = member
        return self.examples.engine.collect(
            "tally/scored",
            sliced=sliced,
            model=model.number,
            columns={target.number: model.sql(self._term(target)) for target in targets},
            sampled="sample_weight" in self.examples.has,
            regrouped=regrouped,
        )


def _by_score(frame: pl.DataFrame, targets: Sequence[Target]) -> Iterator[tuple[Target, ByScore]]:
    """Empties the frame as it goes, so that the rows are not held twice."""
    if frame.height:
        columns = {name: frame.drop_in_place(name).to_numpy() for name in frame.columns}
        for target in targets:
            ordered = ByScore(columns, columns.pop(f"of_{target.number}"), target.number)
            if target is targets[-1]:
                columns.clear()
            yield target, ordered


def _edges(sample: pl.DataFrame, target: Target) -> Floats:
    rows = sample.select(target.column, "w", positive=pl.col("actual") == target.number)
    scores, w, positive = (series.to_numpy() for series in rows.sort(target.column, maintain_order=True))
    return fewest_edges(scores, w * positive, w * ~positive)
