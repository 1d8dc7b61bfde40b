"""Two datasets' columns taken together: the domain classifier, and what of production is uncovered."""

from dataclasses import dataclass
from functools import cached_property

from ...checks import drift as checks
from ..measure.boosting import Inputs, inputs_of
from ..measure.columns import DriftColumn
from ..measure.domain import Domain, classify
from ..measure.uncovered import Uncovered, above_the_reference, by_column
from ..tally.slices import ALL
from .drift import Row, flag
from .pairs import Pair
from .study import Study

TOGETHER = "(together)"
SEPARATES = 0.9
"""A column by which this share of a dataset is uncovered separates the two by itself."""


@dataclass(frozen=True)
class Joint:
    study: Study
    pair: Pair

    @property
    def of_production(self) -> bool:
        return self.pair.other.role == "production"

    @property
    def has_enough(self) -> bool:
        return all(len(side.drawn.w) >= self.study.config.alarms.min_n for side in self.pair.sides)

    @cached_property
    def by_column(self) -> list[Uncovered]:
        columns = [one for one in self.pair.columns if one.describes and one.kind != "vector"]
        reference, other = (side.drawn for side in self.pair.sides)
        return by_column(reference, other, columns, self.study.config.alarms.alpha) if self.has_enough else []

    @cached_property
    def separating(self) -> frozenset[DriftColumn]:
        return frozenset(one.column for one in self.by_column if one.column and one.share >= SEPARATES)

    @cached_property
    def inputs(self) -> Inputs:
        """Against production, outputs too tell of an example, if their model scored them all.

        Not among train, dev and test, where an overfitted model's outputs differ on examples that do not.
        """
        frames = [side.drawn.frame for side in self.pair.sides]
        columns = [
            one
            for one in self.pair.columns
            if (one.describes and one not in self.separating)
            or (
                one.source == "output"
                and self.of_production
                and not any(f[one.alias].has_nulls() for f in frames)
            )
        ]
        return inputs_of(self.pair.reference.drawn, self.pair.other.drawn, columns)

    @cached_property
    def domain(self) -> Domain | None:
        return (
            classify(self.pair.reference.drawn, self.pair.other.drawn, self.inputs)
            if self.has_enough
            else None
        )

    @cached_property
    def telling(self) -> list[str]:
        return [column.name for column in self.domain.telling()] if self.domain else []

    @cached_property
    def row(self) -> Row | None:
        """Its row of `drift`."""
        if not self.domain:
            return None
        shift, sizes = self.domain.shift(), [len(side.drawn.w) for side in self.pair.sides]
        row: Row = {**ALL._asdict(), "column_name": TOGETHER, "method": "classifier"}
        row |= {"distance": shift.distance, "p_value": shift.p_value, "n_reference": sizes[0], "n": sizes[1]}
        flag([row], self.study.config.alarms)
        reason = f"mostly by {', '.join(self.telling)}" if row["drifted"] else None
        return row | {"reference_share": 1.0, "share": 1.0, "reason": reason}

    @property
    def drifted(self) -> bool:
        return bool(self.row and self.row["drifted"])

    @cached_property
    def uncovered(self) -> list[Uncovered]:
        """The significant shares, the largest first. Of a separating column, only if one slices by it."""
        found = [
            one
            for one in self.by_column
            if one.column and (one.column not in self.separating or one.column.source != "feature")
        ]
        if domain := self.domain:
            scores, folds = domain.inputs.sides(domain.scores), domain.inputs.sides(domain.inputs.fold)
            share, p_value = above_the_reference(scores, folds, domain.reference, domain.other)
            alarms, explained = self.study.config.alarms, max((one.share for one in found), default=0.0)
            # The classifier sees what single columns do, and a little more by chance: it must add to them.
            adds = not found or share > explained + alarms.max_uncovered / 2
            if adds and p_value * (3 * len(self.pair.columns) + 1) < alarms.alpha:
                names = ", ".join(map(repr, self.telling))
                found.insert(0, Uncovered(share, p_value, f"the values of {names} are new, taken together"))
        return found

    def record(self, action: str | None) -> None:
        """With no `action` the row is stored, and drift is not a finding."""
        study, (reference, dataset) = self.study, self.pair.names.values()
        study.add("drift", [self.row] if self.row else [], **self.pair.names)
        if action and self.row and self.drifted:
            study.report([checks.jointly(reference, dataset, self.row["distance"], self.telling, action)])
        if not self.of_production or self.pair.reference.role == "train":
            return
        most = study.config.alarms.max_uncovered
        study.report(
            checks.uncovered(reference, dataset, one.column and one.column.name, one.part, one.share, most)
            for one in self.uncovered[:3]
            if one.share > most
        )
        study.report(
            checks.separating(reference, dataset, one.column.name, one.part, one.share)
            for one in self.by_column
            if action and one.column in self.separating and one.column and one not in self.uncovered
        )
