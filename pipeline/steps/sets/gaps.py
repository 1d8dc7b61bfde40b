"""Makes `gaps`: the gap between the reference and production, split slice by slice."""

import math
from collections.abc import Iterator

import numpy as np

from ....checks.production import Gap
from ...measure.estimates import by_level
from ...measure.tallies import Floats
from ...prepare import Model
from ...tally.slices import ALL, Slicing
from .estimates import Estimator, Target
from .sides import Pair, Side


def gaps_of(estimator: Estimator, model: Model, trusts_labels: bool) -> Iterator[Gap]:
    """On the model's own traffic. Where labels are trusted, each segment's parts add up to the measured gap."""
    target = estimator.target(model.name)
    pair = target.pair
    start, end = (estimator.moves.value(pair, side, model.name).value for side in pair.sides)
    if start is None or not target.joint.has_enough:
        return
    gap = end - start if trusts_labels and end is not None else None
    mix = _by_the_mix(
        target, model, earlier=gap is not None and pair.other.measured is not pair.other.examples
    )
    unexplained = None if gap is None else gap - (mix or 0.0)
    yield Gap(*ALL, 1.0, 1.0, mix, unexplained)

    slicings, frame = pair.slicings(), pair.other.drawn.frame
    ours = _levels(pair, pair.reference, model.name, slicings)
    theirs = _levels(pair, pair.other, model.name, slicings) if gap is not None else None
    for place, (slicing, (before, offsets)) in enumerate(zip(slicings, ours, strict=False)):
        if theirs and gap is not None:
            after, rest = theirs[place][0], gap + theirs[place][1] - np.nan_to_num(offsets)
        else:
            after = np.bincount(slicing.level_of(frame), target.harm, len(before)) / (target.harm.sum() or 1)
            rest = None
        moved = (after - before) * offsets
        for level, slice in enumerate(slicing.slices):
            if slice and (before[level] or after[level]):
                # A tag's examples gain what the untagged lose, and those have no row of their own.
                part = float(np.nansum(moved) if slicing.flag and before[level] else moved[level])
                left = None if rest is None else after[level] * np.nan_to_num(rest[level])
                yield Gap(*slice, before[level], after[level], None if math.isnan(part) else part, left)


def _by_the_mix(target: Target, model: Model, earlier: bool) -> float | None:
    """A measured gap must be split by the mix of its own window, which may be an `earlier` one."""
    mix = target.earlier_mix if earlier else target.mix
    found = mix and target.projection(model, mix).reweighted()
    return found.change.difference if found else None


def _levels(pair: Pair, side: Side, name: str, slicings: list[Slicing]) -> list[tuple[Floats, Floats]]:
    """`by_level` of each slicing; nothing where the side's sample leaves the metric undefined."""
    if not slicings or not (model := side.model(name)):
        return []
    sample = side.labelled.of_models(model)
    scored = (sample.frame["measurable"] & sample.frame[model.column("scored")]).to_numpy()
    rows = pair.rows(sample.where(scored), model)
    if not rows.w.any() or math.isnan((linear := side.night.primary.linearise(rows)).value):
        return []
    return [
        by_level(linear, side.levels(slicing)[scored], rows.w, len(slicing.slices)) for slicing in slicings
    ]
