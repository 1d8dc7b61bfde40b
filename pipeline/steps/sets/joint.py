"""Two datasets' columns taken together: the domain classifier, and what of production is uncovered."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from ....checks import coverage
from ....checks.coverage import Hole
from ....checks.drift import ColumnDrift
from ...config import Alarms
from ...measure.boosting import Inputs, inputs_of
from ...measure.columns import Drawn, DriftColumn
from ...measure.domain import Domain, classify
from ...measure.uncovered import above_the_reference, by_column
from ...tally.distributions import NEARLY_ALL
from ...tally.slices import ALL
from .sides import Pair, Traffic

TOGETHER = "(together)"
MOST_RIVALS = 3
"""Rivals' outputs tell of a model's mistakes. With many, a few serve, or time would grow with their square."""
FAIR_SHARE = 0.75
ROWS_OF_ALL_MODELS = 400_000
FEWEST_ROWS = 10_000
"""Models that are fitted on their own traffic share the rows of a side, but each may have this many."""


@dataclass(frozen=True)
class Joint:
    pair: Pair
    alarms: Alarms
    whole: "Joint | None" = None
    """Where `pair` is one model's traffic, the two datasets that it is part of."""
    without: frozenset[str] = frozenset()
    """The models whose outputs are not to tell of an example: see `shadows.py`."""
    _parts: dict[str, "Joint | None"] = field(default_factory=dict, compare=False)
    """None stands for itself: a cycle would keep its samples in memory after their last use."""

    def of_model(self, name: str) -> "Joint":
        """On the examples that a model scored, so that its outputs count.

        A model that is not in production stands to get all of it.
        """
        if name not in self._parts:
            reference, other = self.pair.sides
            served = name if other.share_scored(name) else self.main_model
            if reference.share_scored(name) in (0, 1) and (not served or other.share_scored(served) == 1):
                self._parts[name] = None
            else:
                self._parts[name] = self._narrowed(name, served)
        return self._parts[name] or self

    def _narrowed(self, name: str, served: str | None) -> "Joint":
        reference, other = self.pair.sides
        models = {name, served or name, *list(reference.examples.models)[:MOST_RIVALS]}
        # The main model's weights serve for comparing any two models, so it keeps every row.
        most = max(ROWS_OF_ALL_MODELS // len(reference.examples.models), FEWEST_ROWS)
        limit = None if name == self.main_model else most
        sides = Traffic(reference, name, models, limit), Traffic(other, served, models, limit)
        return Joint(Pair(*sides, self.pair.all_slicings), self.alarms, self, self.without)

    @cached_property
    def main_model(self) -> str | None:
        """The model whose traffic may stand for production: it scored nearly all of that, and all of the reference."""
        reference, other = self.pair.sides
        models = [name for name in reference.examples.models if reference.share_scored(name) == 1]
        main = max(models, key=other.share_scored, default=None)
        return main if main and other.share_scored(main) >= NEARLY_ALL else None

    @cached_property
    def _traffics(self) -> dict[str, "Joint"]:
        """Those of the served models whose outputs the whole cannot use."""
        reference, other = self.pair.sides
        if self.whole or not self.pair.of_production:
            return {}
        served = (
            name
            for name in other.examples.models
            if reference.share_scored(name) and other.share_scored(name)
        )
        return {name: part for name in served if (part := self.of_model(name)) is not self}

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
        if self.whole:
            return self.whole.separating
        names = {hole.column for hole in self.holes if hole.separates}
        return frozenset(column for column in self.pair.columns if column.name in names)

    @cached_property
    def inputs(self) -> Inputs:
        """Against production, outputs too tell of an example, if their model scored them all: see `of_model`.

        Not among train, dev and test, where an overfitted model's outputs differ on examples that do not.
        """
        pair = self.pair
        unheard = {
            alias for name in self.without for alias in pair.other.examples.models[name].output_columns
        }

        def tells(column: DriftColumn) -> bool:
            if column.alias in unheard:
                return False
            if column.source == "output" and pair.of_production:
                return not any(side.drawn.frame[column.alias].has_nulls() for side in pair.sides)
            return column.describes and column not in self.separating

        columns = list(filter(tells, pair.columns))
        return inputs_of(pair.reference.drawn, pair.other.drawn, columns, pair.encoded)

    @cached_property
    def domain(self) -> Domain | None:
        return (
            classify(self.pair.reference.drawn, self.pair.other.drawn, self.inputs)
            if self.has_enough
            else None
        )

    @cached_property
    def _leaned_on(self) -> list[str]:
        return [column.name for column in self.domain.telling] if self.domain else []

    @property
    def telling(self) -> list[str]:
        """The columns that the classifier of `row` leans on."""
        return self._traffics.get(self.telling_traffic or "", self)._leaned_on

    @cached_property
    def telling_traffic(self) -> str | None:
        """Where all examples together show no drift, the model on whose own traffic it is largest, if there is any."""
        if not self._traffics or ((row := self._tested(1)) and row.drifted):
            return None
        rows = {name: part._tested(len(self._traffics)) for name, part in self._traffics.items()}
        distances = {name: row.distance or 0.0 for name, row in rows.items() if row and row.drifted}
        return max(distances, key=distances.__getitem__, default=None)

    @cached_property
    def row(self) -> ColumnDrift | None:
        """Its row of `drift`."""
        model = self.telling_traffic
        row = self._traffics[model]._tested(len(self._traffics)) if model else self._tested(1)
        if not row or not row.drifted:
            return row
        where = f"on the examples that {model} scored, " if model else ""
        return row._replace(reason=f"{where}mostly by {', '.join(self.telling)}")

    def _tested(self, tests: int) -> ColumnDrift | None:
        """The classifier's row, as one of so many tests."""
        if not self.domain:
            return None
        shift, (reference, other) = self.domain.shift(), self.pair.sides
        sizes = len(reference.drawn.w), len(other.drawn.w)
        row = ColumnDrift(reference.name, other.name, *ALL, TOGETHER, "classifier", *sizes)
        row = row._replace(distance=shift.distance, p_value=shift.p_value)
        return row.judged(min(shift.p_value * tests, 1.0), self.alarms.alpha, self.alarms.min_drift)

    @property
    def drifted(self) -> bool:
        return bool(self.row and self.row.drifted)

    @cached_property
    def uncovered(self) -> list[Hole]:
        """The holes that count against the reference, the largest first."""
        if self.whole:  # a model may get only what is new, which does not make that a date
            dating = {hole.column for hole in self.whole.holes if hole not in self.whole.uncovered}
            holes = [hole for hole in self.holes if hole.column not in dating]
        else:
            holes = coverage.counted(self.holes)
        parts = [
            (self, 1.0),
            *((part, self.pair.other.share_scored(name)) for name, part in self._traffics.items()),
        ]
        tests = (3 * len(self.pair.columns) + 1) * len(parts)
        for part, size in parts:
            share, p_value = part._above_the_reference
            if coverage.adds_to(
                holes, share * size, p_value * tests, self.alarms.alpha, self.alarms.max_uncovered
            ):
                words = f"the values of {', '.join(map(repr, part._leaned_on))} are new, taken together"
                holes = [Hole(share * size, words), *holes]
        return holes

    @cached_property
    def _above_the_reference(self) -> tuple[float, float]:
        if not (domain := self.domain):
            return 0.0, 1.0
        scores, folds = domain.inputs.sides(domain.scores), domain.inputs.sides(domain.inputs.fold)
        return above_the_reference(scores, folds, domain.reference, domain.other)

    def labels_reach(self, name: str | None) -> bool:
        """Whether production's labelled examples hold their share of the hole in a column, or in all together."""
        reference, other = self.pair.sides
        if other.is_all_labelled:
            return True
        column = next((column for column in self.pair.columns if column.name == name), None)
        frame = other.drawn.frame.filter(pl.col("measurable"), pl.col("s") > 0)
        if not column or other.measured is not other.examples or not frame.height:
            return False
        found = by_column(reference.drawn, Drawn(frame, frame["s"].to_numpy()), [column], self.alarms.alpha)
        share = max(hole.share for hole in self.holes if hole.column == name)
        return bool(found) and found[0].share >= FAIR_SHARE * share

    def routed(self, name: str) -> "Joint | None":
        """A model's traffic by the columns that all of production has, if they tell it from the rest."""
        other, inputs = self.pair.other, self.inputs
        if not 0 < other.share_scored(name) < 1 or not self.of_model(name).has_enough:
            return None
        drawn = other.drawn
        own = drawn.frame[other.examples.models[name].column("scored")].to_numpy()
        order = np.flatnonzero(inputs.is_other)[np.argsort(own, kind="stable")]
        values = [column[order] for column in inputs.values]
        within = replace(inputs, values=values, is_other=np.sort(own), fold=inputs.fold[order])
        domain = classify(drawn.take(~own), drawn.take(own), within)
        if not domain or domain.shift().p_value >= self.alarms.alpha:
            return None
        shared = [
            rival for rival in list(other.examples.models)[:MOST_RIVALS] if other.share_scored(rival) == 1
        ]
        sides = self.pair.reference, Traffic(other, name, shared)
        return Joint(Pair(*sides, self.pair.all_slicings), self.alarms, self, self.without)
