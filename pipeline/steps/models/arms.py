"""Two models that each serve traffic of their own, compared under one mix of it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ....checks.coverage import SEPARATES
from ...errors import listing
from ...measure import standardising
from ...measure.boosting import inputs_of
from ...measure.columns import Drawn, DriftColumn
from ...measure.comparisons import Difference, paired_influences
from ...measure.domain import classify
from ...measure.metric import Metric
from ...measure.sampling import Sampling
from ...measure.tallies import Floats, Ints, Rows
from ...measure.uncovered import by_column
from ...prepare import Examples, Model
from ...tally.sample import DRAWN, Sample, sample_of
from ...tally.slices import ALL, Slice
from ..night import Night

FEWEST_COMPARABLE = 0.5
"""Where less of the smaller arm has a counterpart in the other, the arms are not compared."""


@dataclass(frozen=True)
class Standardised:
    """The sampled rows of the first arm, and then those of the second, in strata of like traffic."""

    sample: Sample
    arm: Ints
    strata: Ints
    rows: tuple[Rows, Rows]
    positions: dict[Slice, Ints]

    def difference(self, metric: Metric, slice: Slice = ALL) -> tuple[Difference | None, int]:
        """The first model's metric minus the second's, and the examples behind it."""
        if (positions := self.positions.get(slice)) is None:
            return None, 0
        frame, arm = self.sample.frame, self.arm[positions]
        ratio = standardising.to_pooled_mix(self.strata[positions], arm, frame["s"].to_numpy()[positions])
        smaller = int(np.bincount(arm, minlength=2).argmin())
        if not ratio.any() or np.mean(ratio[arm == smaller] > 0) < FEWEST_COMPARABLE:
            return None, 0
        w, starts = frame["w"].to_numpy()[positions] * ratio, (0, len(self.rows[0]))
        a, b = (
            metric.linearise(rows.take(positions[arm == side] - starts[side]).weighted(w[arm == side]))
            for side, rows in enumerate(self.rows)
        )
        if math.isnan(a.value - b.value):
            return None, 0
        sampling = Sampling(1.0, self.sample.sampling.groups).take(positions)
        jumps = bool(metric.largest_step(self.rows[0].costs))
        influence = np.concatenate([a.influence, -b.influence])
        return paired_influences(a.value - b.value, influence, w, sampling, jumps), int(
            np.count_nonzero(ratio)
        )


class Arms(NamedTuple):
    note: str | None
    """What the comparison allows for, and what it cannot."""
    standardised: Standardised | None = None
    """None where the arms get the same mix as far as can be seen, so that their own values compare."""


def arms_of(night: Night, examples: Examples, a: Model, b: Model) -> Arms:
    """Strata are the slices in which the arms differ, and ranges of a classifier's scores if features differ too."""
    slicings = [slicing for slicing in night.slicings(examples) if slicing.slices != (ALL,)]
    if not slicings and not examples.features:
        return Arms(None)
    both = sample_of(examples, [a, b], night.plan.metrics, features=True, most=DRAWN).where(pl.col("s") > 0)
    first, second = both.scored_by(a), both.scored_by(b)
    if min(first.frame.height, second.frame.height) < 2:
        return Arms(None)
    sample = Sample(examples, pl.concat([first.frame, second.frame]), both.rate, both.outputs)
    arm, alpha = np.repeat([0, 1], [first.frame.height, second.frame.height]), night.config.alarms.alpha
    levels = {_name(slicing.slices[-1]): slicing.level_of(sample.frame) for slicing in slicings}
    names = standardising.differing(levels, arm, sample.frame["s"].to_numpy(), alpha)
    chosen = [levels[name] for name in names]
    scores, telling, separating = _classified(examples, first, second, alpha)
    if scores is not None:
        chosen.insert(1, standardising.score_strata(scores, arm))
    notes = (
        [f"allowing for their different traffic by {listing(dict.fromkeys([*names, *telling]))}"]
        if chosen
        else []
    )
    if separating:
        notes.append(
            f"not allowing for {listing(separating)}, in which the two models' traffic hardly overlaps"
        )
    if not chosen:
        return Arms("; ".join(notes) or None)
    strata, positions = standardising.crossed(chosen, arm), dict(sample.split(night.slicings(examples)))
    return Arms(
        "; ".join(notes), Standardised(sample, arm, strata, (first.rows(a), second.rows(b)), positions)
    )


def _name(slice: Slice | None) -> str:
    assert slice
    return f"tag:{slice.slice}" if slice.segment == "tag" else slice.segment


def _classified(
    examples: Examples, first: Sample, second: Sample, alpha: float
) -> tuple[Floats | None, list[str], list[str]]:
    """Scores that tell the arms apart by their features, if any do, and the columns behind them.

    Last come the columns that separate the arms by themselves, as one that names the arm does. They are left out.
    """
    columns = [
        DriftColumn(f.name, f.column, f.kind, "segment" if f.is_segment else "feature")
        for f in examples.features
    ]
    a, b = (Drawn(side.frame, side.frame["s"].to_numpy(), side.sampling.groups) for side in (first, second))
    plain = [column for column in columns if column.source == "feature" and column.kind != "vector"]
    separating = [
        found.column for found in by_column(a, b, plain, alpha) if found.column and found.share >= SEPARATES
    ]
    columns = [column for column in columns if column not in separating]
    names = [column.name for column in separating]
    if all(column.source == "segment" and column.kind == "category" for column in columns):
        return None, [], names
    domain = classify(a, b, inputs_of(a, b, columns))
    if not domain or domain.shift().p_value >= alpha:
        return None, [], names
    return domain.scores, [column.name for column in domain.telling], names
