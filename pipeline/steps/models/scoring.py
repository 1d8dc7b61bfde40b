"""One model's metrics on every slice of a dataset."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...measure.intervals import INDEPENDENT, Design
from ...measure.metric import Estimate, Metric, Ranked, Tally
from ...measure.ranking import OfRanks
from ...prepare import Examples, Model
from ...tally.ranks import OnRanks, Ranker
from ...tally.sample import sample_of
from ...tally.slices import ALL, Grain, Slice
from ...tally.stacks import Stack
from ...tally.sums import Summed, sums_of
from ...tally.values import spreads_of

MOST_DETAILED_CLASSES = 20
"""With more classes, what is per class is given on all examples, and not on each slice."""
FEWEST_SAMPLED = 200
"""A slice with fewer rows in a partial sample borrows the design effect of the whole dataset."""

Key = tuple[str, int | None]
"""A metric's name, and a class's number where the metric has a value for each."""


class Scored(NamedTuple):
    summed: Summed
    tally: Tally
    estimates: dict[Key, Estimate]


def score(
    examples: Examples,
    model: Model,
    metrics: Sequence[Metric],
    grains: Sequence[Grain],
    on_ranks: OnRanks | None = None,
    stack: Stack | None = None,
) -> Iterator[Scored]:
    """For metrics that the model can have. `on_ranks` sees the scores of each slice that `is_detailed`.

    The grains must have been made for these metrics. The model shares its scans with the others of its `stack`.
    """
    metrics, stack = metrics if examples.n_labelled else [], stack or Stack([(model,)])
    designs = _designs(examples, model, metrics, grains)
    of_ranks = {metric.of.__name__: metric for metric in metrics if isinstance(metric, OfRanks)}
    many = len(examples.classes) > MOST_DETAILED_CLASSES
    ranker = Ranker(examples, model, stack, many, on_ranks) if of_ranks else None
    of_slices = {
        metric.of.__name__
        for metric in metrics
        if isinstance(metric, OfRanks) and not (many and metric.for_each_class)
    }
    for grain in grains:
        slices = list(sums_of(examples, model, metrics, grain, stack))
        ranked: dict[Slice, dict[tuple[str, int], Ranked]] = defaultdict(dict)
        sizes = {summed.slice: int(summed.sums.total("n_scored")) for summed in slices}
        for own, target, ranks in ranker.ranks(grain, sizes) if ranker else ():
            for name, metric in of_ranks.items():
                if name in of_slices or ALL in own:
                    key = (name, target)
                    for slice, kept in zip(own, metric.reduce(ranks), strict=True):
                        ranked[slice][key] = kept
        spreads = spreads_of(examples, model, metrics, grain)
        for summed in slices:
            tally = Tally(summed.sums, examples.classes, ranked[summed.slice], spreads=spreads[summed.slice])
            design = designs.get(summed.slice, designs.get(ALL, {}))
            estimates = {
                (metric.name, target): metric.estimate(
                    tally, 1 if target is None else target, design.get((metric.name, target), INDEPENDENT)
                )
                for metric in metrics
                for target in targets(examples, metric, summed.slice)
            }
            yield Scored(summed, tally, estimates)


def targets(examples: Examples, metric: Metric, slice: Slice) -> Sequence[int | None]:
    """The classes that a metric has a value for in a slice; just None where it has a single value."""
    if not metric.for_each_class:
        return [None]
    return range(len(examples.classes)) if is_detailed(examples, slice) else []


def is_detailed(examples: Examples, slice: Slice) -> bool:
    return slice == ALL or len(examples.classes) <= MOST_DETAILED_CLASSES


def _designs(
    examples: Examples, model: Model, metrics: Sequence[Metric], grains: Sequence[Grain]
) -> dict[Slice, dict[Key, Design]]:
    metrics = [metric for metric in metrics if examples.has_design or metric.always_needs_rows]
    if not metrics:
        return {}
    sample = sample_of(examples, [model], metrics).scored_by(model)
    all_rows, all_sampling = sample.rows(model), sample.sampling
    many = len(examples.classes) > MOST_DETAILED_CLASSES
    designs: dict[Slice, dict[Key, Design]] = {}
    for slice, positions in sample.split([slicing for grain in grains for slicing, _ in grain.slicings]):
        if slice != ALL and sample.rate < 1 and len(positions) < FEWEST_SAMPLED:
            continue
        rows, sampling = all_rows if slice == ALL else all_rows.take(positions), all_sampling.take(positions)
        cautious = sampling.design(np.zeros(len(rows)), rows.w)  # as if each group were a single example
        designs[slice] = {
            (metric.name, target): cautious
            if many and metric.per_class
            else metric.design(rows, 1 if target is None else target, sampling)
            for metric in metrics
            for target in targets(examples, metric, slice)
        }
    return designs
