"""A metric as production would see it, from a labelled reference set and production's unlabelled rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .balance import contradict
from .boosting import Boosted, Inputs
from .comparisons import Difference
from .intervals import Interval
from .means import linear_mean
from .metric import Linear, Metric
from .prior_shift import class_shift
from .reweighting import Mix
from .sampling import Sampling
from .tallies import Floats, Ints, Mask, Rows

MOST_FITTED = 35_000
SHORTFALL = 0.05
"""Weights that match bounded columns under a ridge fall short of the true change, by up to about this share of it."""


class Projected(NamedTuple):
    change: Difference
    """Production's value minus the reference's."""
    reach: Interval | None
    """How far the interval of production's value lies below and above it."""


@dataclass(frozen=True)
class Projection:
    """For one model. `rows` are those of the reference's that it `scored`."""

    metric: Metric
    mix: Mix
    rows: Rows
    scored: Mask

    def reweighted(self) -> Projected | None:
        """The metric on the reference under production's mix. None where it is undefined there."""
        mix, ratio = self.mix, self.mix.ratio[self.scored]
        shifted = self.metric.linearise(self.rows.weighted(self.rows.w * ratio))
        if math.isnan(shifted.value):
            return None
        # What the margins explain is as sure as production's shares are; the rest is the reference's noise.
        explained, there, left_over = self._explained(shifted.influence, ratio)
        theirs = linear_mean(there, mix.production.w * mix.covered).influence
        return self._projected(Linear(shifted.value, shifted.influence - explained), theirs, ratio, left_over)

    def _explained(self, influence: Floats, ratio: Floats) -> tuple[Floats, Floats, float]:
        """Fits influences by the columns that the mix matches.

        Returns the fitted influences, the fit on production's rows, and how far the value would move if the
        reference under `ratio` matched production in those columns exactly.
        """
        shares, values = np.zeros((2, len(self.scored)))
        shares[self.scored] = self.mix.reference.w[self.scored] * ratio
        shares /= shares.sum()
        values[shares > 0] = influence[shares[self.scored] > 0] / shares[shares > 0]
        here, there = self.mix.explained(values, shares)
        return (shares * here)[self.scored], there, self.mix.left_over((here, there), shares)

    def by_prior_shift(self, inputs: Inputs, predicted: Ints, theirs: Ints) -> Projected | str | None:
        """The metric on the reference under the classes' shares that would give production's predictions.

        `predicted` are the classes that the model gives its rows, and `theirs` those that it gives production's.
        """
        actual, production = self.rows.actual.astype(np.int64), self.mix.production
        shares = self.mix.reference.w[self.scored] / self.mix.reference.w[self.scored].sum()
        if not (shift := class_shift(actual, predicted, shares, theirs, production.shares)):
            return "the model's predictions do not tell the classes apart"
        ratio = shift.ratio[actual]
        shifted = self.metric.linearise(self.rows.weighted(self.rows.w * ratio))
        if math.isnan(shifted.value):
            return None
        sensitivity = shift.sensitivity(actual, shifted.influence)
        ours = shifted.influence - linear_mean(sensitivity[predicted], shares * ratio).influence
        of_theirs = linear_mean(sensitivity[theirs], production.w).influence
        left_over = self._explained(ours, ratio)[2]
        reach = self._reach(ours, of_theirs, np.zeros(1))
        of_all = np.zeros(len(self.scored))
        of_all[self.scored] = ratio
        if (reach and abs(left_over) > max(reach) + 1e-9) or contradict(
            inputs, self.mix.reference, production, of_all
        ):
            return "a change in the classes' shares does not explain how production differs"
        return self._projected(Linear(shifted.value, ours), of_theirs, ratio, left_over)

    def by_loss_model(self, inputs: Inputs, losses: Floats, production_w: Floats) -> Projected | None:
        """The fitted loss, averaged over production, plus what the fit misses on the reweighted reference.

        The second term takes out the fit's bias toward the reference's mean, which is large for a rare slice,
        and makes up for its being unweighted.
        """
        ratio = self.mix.ratio[self.scored]
        w = self.rows.w * ratio
        places, production = np.flatnonzero(self.scored), np.flatnonzero(inputs.is_other)
        losses = np.where(self.rows.w > 0, losses, 0.0)
        here, there = np.zeros(len(places)), np.zeros(len(production))
        for fold in (0, 1):
            held = inputs.fold[places] == fold
            taught = np.flatnonzero(~held & (self.rows.w > 0))[:MOST_FITTED]
            if not (len(taught) and w.any() and production_w.any()):
                return None
            model = Boosted(inputs, places[taught], losses[taught])
            here[held] = model.predict(inputs, places[held])
            there += model.predict(inputs, production) / 2
        fitted, missed = linear_mean(there, production_w), linear_mean(losses - here, w)
        shifted, left_over = (
            Linear(fitted.value + missed.value, missed.influence),
            self._explained(missed.influence, ratio)[2],
        )
        return self._projected(shifted, fitted.influence, ratio, left_over)

    def _projected(
        self, shifted: Linear, theirs: Floats, ratio: Floats, left_over: float
    ) -> Projected | None:
        """The intervals are widened on the side of what is `left_over` of the imbalance."""
        plain, w = self.metric.linearise(self.rows), self.rows.w
        if math.isnan(plain.value):
            return None
        before, after = (weights / weights.sum() for weights in (w, w * ratio))
        step = max(
            self.metric.largest_step(self.rows.costs), np.abs(plain.influence[w > 0] / before[w > 0]).max()
        )
        change = shifted.value - plain.value
        if self.mix.balance:
            left_over += SHORTFALL * change
        of_change = self._reach(
            shifted.influence - plain.influence, theirs, (after - before) * step, left_over
        )
        ends = (change - of_change[0], change + of_change[1]) if of_change else ()
        return Projected(
            Difference(change, *ends), self._reach(shifted.influence, theirs, after * step, left_over)
        )

    def _reach(self, ours: Floats, theirs: Floats, jumps: Floats, left_over: float = 0.0) -> Interval | None:
        """Wilson's interval, for any influences: the variance changes along it as their skew says.

        A slice that production enlarges may hold few mistakes or none, so each end allows for one more, at the
        row where it would move that end the most. `jumps` are what a mistake at each row would add to the badness.
        """
        groups = self.mix.reference.groups
        designs = [  # at a rate of 1, since the estimate is made of the sample's rows alone
            Sampling(1.0, None if groups is None else groups[self.scored]).design(ours, self.rows.w),
            Sampling(1.0, self.mix.production.groups).design(theirs, self.mix.production.w),
        ]
        if min(design.freedom for design in designs) <= 0:
            return None
        variance = designs[0].effect * float(ours @ ours) + designs[1].effect * float(theirs @ theirs)
        critical = max(design.critical() for design in designs)
        pull = critical**2 * float((ours**3).sum()) / (2 * variance) if variance else 0.0
        worse, better = max(jumps.max(), 0.0), max(-jumps.min(), 0.0)
        down, up = (better, worse) if self.metric.better == "lower" else (worse, better)
        if self.metric.better == "zero":
            down = up = max(worse, better)
        return (
            math.sqrt(critical**2 * (variance + down**2) + pull**2) - pull + max(-left_over, 0.0),
            math.sqrt(critical**2 * (variance + up**2) + pull**2) + pull + max(left_over, 0.0),
        )


def by_level(linear: Linear, level: Ints, w: Floats, size: int) -> tuple[Floats, Floats]:
    """Each level's share of the weight, and how far its value lies from the whole's; NaN where it has no weight.

    For a mean of losses that is the level's own value. For any other metric it is the first-order stand-in, which
    has the same property: the levels' values, weighted by their shares, average to the whole.
    """
    shares = np.bincount(level, w / w.sum(), size).astype(float)
    offsets = np.bincount(level, linear.influence, size)
    return shares, np.divide(offsets, shares, out=np.full(size, np.nan), where=shares > 0)
