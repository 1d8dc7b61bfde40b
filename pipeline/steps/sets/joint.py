"""Two datasets' columns taken together: the domain classifier, and what of production is uncovered."""

from dataclasses import dataclass
from functools import cached_property

from ....checks import coverage
from ....checks.coverage import Hole
from ....checks.drift import ColumnDrift
from ...config import Alarms
from ...measure.boosting import Inputs, inputs_of
from ...measure.columns import DriftColumn
from ...measure.domain import Domain, classify
from ...measure.uncovered import above_the_reference, by_column
from ...tally.slices import ALL
from .drift import flagged
from .sides import Pair

TOGETHER = "(together)"


@dataclass(frozen=True)
class Joint:
    pair: Pair
    alarms: Alarms

    @property
    def has_enough(self) -> bool:
        return all(len(side.drawn.w) >= self.alarms.min_n for side in self.pair.sides)

    @cached_property
    def holes(self) -> list[Hole]:
        """What the reference lacks, column by column, the largest share first."""
        columns = [column for column in self.pair.columns if column.describes and column.kind != "vector"]
        reference, other = (side.drawn for side in self.pair.sides)
        found = by_column(reference, other, columns, self.alarms.alpha) if self.has_enough else []
        return [
            Hole(hole.share, hole.part, hole.column.name, hole.column.source != "feature")
            for hole in found
            if hole.column
        ]

    @cached_property
    def separating(self) -> frozenset[DriftColumn]:
        names = {hole.column for hole in self.holes if hole.separates}
        return frozenset(column for column in self.pair.columns if column.name in names)

    @cached_property
    def inputs(self) -> Inputs:
        """Against production, outputs too tell of an example, if their model scored them all.

        Not among train, dev and test, where an overfitted model's outputs differ on examples that do not.
        """
        pair = self.pair

        def tells(column: DriftColumn) -> bool:
            if column.source == "output" and pair.of_production:
                return not any(side.drawn.frame[column.alias].has_nulls() for side in pair.sides)
            return column.describes and column not in self.separating

        return inputs_of(pair.reference.drawn, pair.other.drawn, list(filter(tells, pair.columns)))

    @cached_property
    def domain(self) -> Domain | None:
        return (
            classify(self.pair.reference.drawn, self.pair.other.drawn, self.inputs)
            if self.has_enough
            else None
        )

    @cached_property
    def telling(self) -> list[str]:
        """The columns that the classifier leans on."""
        return [column.name for column in self.domain.telling()] if self.domain else []

    @cached_property
    def row(self) -> ColumnDrift | None:
        """Its row of `drift`."""
        if not self.domain:
            return None
        shift, (reference, other) = self.domain.shift(), self.pair.sides
        sizes = len(reference.drawn.w), len(other.drawn.w)
        row = ColumnDrift(reference.name, other.name, *ALL, TOGETHER, "classifier", *sizes)
        (row,) = flagged([row._replace(distance=shift.distance, p_value=shift.p_value)], self.alarms)
        return row._replace(reason=f"mostly by {', '.join(self.telling)}") if row.drifted else row

    @property
    def drifted(self) -> bool:
        return bool(self.row and self.row.drifted)

    @cached_property
    def uncovered(self) -> list[Hole]:
        """The holes that count against the reference, the largest first."""
        holes, domain = coverage.counted(self.holes), self.domain
        if not domain:
            return holes
        scores, folds = domain.inputs.sides(domain.scores), domain.inputs.sides(domain.inputs.fold)
        share, p_value = above_the_reference(scores, folds, domain.reference, domain.other)
        adjusted = p_value * (3 * len(self.pair.columns) + 1)
        if coverage.adds_to(holes, share, adjusted, self.alarms.alpha, self.alarms.max_uncovered):
            return [
                Hole(share, f"the values of {', '.join(map(repr, self.telling))} are new, taken together"),
                *holes,
            ]
        return holes
