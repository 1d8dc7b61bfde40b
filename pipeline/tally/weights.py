"""Tallies from which two models' metric can be had at any weight of a tag."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..measure.break_even import Factors, Gap, GapOfMeans, GapOfRows
from ..measure.intervals import Design
from ..measure.metric import Metric
from ..measure.sampling import Sampling
from ..measure.tallies import Floats, Ints, Mask, Rows
from ..prepare import Examples
from .patterns import listed_weights, patterns_of
from .sample import Sample, as_needed, sample_of
from .stacks import Member, Stack, stacks_of
from .sums import pair_sums

MOST_ROWS = 20_000
"""Of a tag's examples, and of the others, where examples cannot be merged into fewer rows than this."""
DESIGN_WEIGHTS = (0.1, 1.0, 3.0, 10.0, 30.0, 1000.0)
"""What groups do to the variance is measured at these weights, and interpolated between them."""


def has_sums(metric: Metric) -> bool:
    """Whether the order of two models follows from their summed losses."""
    return bool(metric.loss) and metric.better != "zero"


def gaps_of(
    examples: Examples, metric: Metric, wanted: Mapping[Member, Sequence[str]]
) -> Iterator[tuple[Member, dict[str, Gap]]]:
    """Each pair of models, with the gap of each of its tags."""
    stacks = {pair: stack for stack in stacks_of(examples, wanted) for pair in stack.members}
    for pair, tags in wanted.items():
        yield pair, dict(Reweigher(examples, pair, metric, stacks[pair]).gaps(tags))


class Reweigher:
    """Gives the gap between two models, or a model and itself, on the measurable examples that both scored."""

    def __init__(self, examples: Examples, pair: Member, metric: Metric, stack: Stack) -> None:
        self.examples, self.pair, self.metric, self.stack = examples, pair, metric, stack
        self.models = list(dict.fromkeys(pair))
        self.listed = listed_weights(examples)

    def gaps(self, tags: Sequence[str]) -> Iterator[tuple[str, Gap]]:
        """Each tag with its gap. A tag that none of the examples has is left out."""
        for tag, gap in self._of_means(tags) if has_sums(self.metric) else self._of_rows(tags):
            if gap.factors.tagged.any():
                if self.examples.has_groups and len(self.models) > 1:
                    gap.design = self._designs(tag, gap)
                yield tag, gap

    def _of_means(self, tags: Sequence[str]) -> Iterator[tuple[str, Gap]]:
        examples, alias = self.examples, self.metric.alias
        names = ["w", "w2", "w_max", *(f"{alias}_{part}" for part in ("d_w", "d_w2", "d_xw2", "b_w"))]

        def query(view: str, pair: Member) -> pl.DataFrame:
            return pair_sums(examples, pair[0], pair[1], [self.metric], view, "b")

        for patterns in patterns_of(examples, tags):
            cells = self.stack.collect(examples, patterns, self.pair, query, alias, [self.metric.loss or ""])
            if not cells.height:
                return
            cell, values = cells["cell"].to_numpy(), cells.select(names).to_numpy().astype(float)
            values[(cells[f"{alias}_n"] != cells["n"]).to_numpy(), 3:] = math.nan
            flags, floors = patterns.flags(cell), patterns.floors(cell)
            for tag in patterns.tags:
                factors, row = _merged(self._factors(tag, flags, floors))
                sums = np.column_stack([np.bincount(row, column) for column in values.T]).astype(float)
                sums[:, 2] = _largest(row, values[:, 2])
                step = self.metric.largest_step(examples.costs)
                yield tag, GapOfMeans(self.metric, factors, sums[:, :6], sums[:, 6], step)

    def _of_rows(self, tags: Sequence[str]) -> Iterator[tuple[str, Gap]]:
        sample = self.sample
        if not sample.frame.height:
            return
        b = sample.frame["b"].to_numpy()
        for tag in tags:
            factors = self._sampled_factors(tag)
            row, kept, share = self._rows(factors)
            w, first = b[kept] / share, kept[np.unique(row, return_index=True)[1]]
            summed = np.bincount(row, w).astype(float)
            rows = [whole.take(first).weighted(summed) for whole in self.sampled_rows]
            w2, is_exact = np.bincount(row, w * w).astype(float), sample.rate == 1 and len(kept) == len(b)
            merged = Factors(factors.tagged[first], factors.floor[first])
            yield tag, GapOfRows(self.metric, merged, rows, w2, _largest(row, w), is_exact)

    def _rows(self, factors: Factors) -> tuple[Ints, Ints, Floats]:
        """The row that each kept example goes into, those examples' positions, and their chance of being kept."""
        n = len(factors.tagged)
        if self.metric.needs == "prediction" and self.examples.classes:
            merged, level = _merged(factors)
            row = np.unique(self.kinds * len(merged.tagged) + level, return_inverse=True)[1]
            if row.max() < 2 * MOST_ROWS:
                return row, np.arange(n), np.ones(n)
        sides = [np.flatnonzero(side) for side in (factors.tagged, ~factors.tagged) if side.any()]
        sizes = [min(len(side), MOST_ROWS) for side in sides]
        kept = np.concatenate([side[:size] for side, size in zip(sides, sizes, strict=True)])
        shares = [size / len(side) for side, size in zip(sides, sizes, strict=True)]
        return np.arange(len(kept)), kept, np.repeat(shares, sizes)

    def _designs(self, tag: str, gap: Gap) -> Callable[[float], Design]:
        """What groups do to the gap's variance at any weight. A gap from sampled rows takes those rows' design."""
        factors, b = self._sampled_factors(tag), self.sample.frame["b"].to_numpy()
        kept, share, sampling = np.arange(len(b)), np.ones(len(b)), self.sampling
        if isinstance(gap, GapOfRows):
            row, kept, share = self._rows(factors)
            sampling = Sampling(1.0, sampling.take(kept).groups)
        designs = []
        for weight in DESIGN_WEIGHTS:
            w = (b * factors.at(weight))[kept] / share
            if isinstance(gap, GapOfRows):
                influence = w * gap.slopes(weight)[1][row]
            else:
                influence = w * (self.differences - w @ self.differences / (w.sum() or 1.0))
            designs.append(sampling.design(influence, w))
        # A tag that sits in few groups has few degrees of freedom, however many groups the dataset has.
        assert sampling.groups is not None
        freedom = min(designs[1].freedom, max(len(np.unique(sampling.groups[factors.tagged[kept]])) - 1, 1))
        knots, effects = np.log(DESIGN_WEIGHTS), [design.effect for design in designs]
        return lambda weight: Design(float(np.interp(math.log(weight or 1e-9), knots, effects)), freedom)

    def _factors(self, tag: str, flags: dict[str, Mask], floor: Floats) -> Factors:
        for other in (name for name in flags if name != tag and name in self.listed):
            floor = np.where(flags[other], np.fmax(floor, self.listed[other]), floor)
        return Factors(flags[tag], floor)

    def _sampled_factors(self, tag: str) -> Factors:
        frame = self.sample.frame
        flags = {name: frame[self.examples.tags[name]].to_numpy() for name in {tag, *self.listed}}
        return self._factors(tag, flags, np.full(frame.height, math.nan))

    @functools.cached_property
    def sample(self) -> Sample:
        lean, models = replace(self.examples, segments={}), as_needed(self.models, self.metric)
        return sample_of(lean, models, [self.metric]).scored_by(*self.models).where(pl.col("b") > 0)

    @functools.cached_property
    def sampling(self) -> Sampling:
        return self.sample.sampling

    @functools.cached_property
    def sampled_rows(self) -> list[Rows]:
        return [self.sample.rows(model) for model in self.models]

    @functools.cached_property
    def differences(self) -> Floats:
        first, second = (rows.columns[f"loss_{self.metric.alias}"] for rows in self.sampled_rows)
        return np.asarray(np.nan_to_num(first - second))

    @functools.cached_property
    def kinds(self) -> Ints:
        """A number for each combination of the label and the predictions."""
        kind = self.sampled_rows[0].actual.astype(np.int64)
        for rows in self.sampled_rows:
            kind = kind * len(self.examples.classes) + rows.columns["predicted"]
        return kind


def _merged(factors: Factors) -> tuple[Factors, Ints]:
    """The distinct factors, and which of them each row has."""
    floors, level = np.unique(factors.floor, return_inverse=True)
    keys, row = np.unique(level * 2 + factors.tagged, return_inverse=True)
    return Factors(keys % 2 == 1, floors[keys // 2]), row


def _largest(row: Ints, values: Floats) -> Floats:
    largest = np.zeros(row.max() + 1)
    np.maximum.at(largest, row, values)
    return largest
