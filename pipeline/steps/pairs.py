"""Which datasets are compared, and on what: the columns, slices and weights that both have."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ...checks.sets import Move
from ..config import Role
from ..measure.columns import Drawn, DriftColumn
from ..measure.comparisons import Difference, unpaired
from ..measure.metric import Estimate
from ..measure.tallies import Rows
from ..plan.outputs import LONE_MODEL
from ..prepare import Examples, Model
from ..tally.distributions import Population
from ..tally.sample import Sample, sample_of
from ..tally.slices import ALL, WHOLE, Slicing, grains_of, slicings_of
from .scoring import score
from .study import Study

MOST_SAMPLED = 100_000
MOST_SAMPLED_VALUES = 4_000_000
VECTOR_WIDTH = 400
NEARLY_ALL = 0.9


class Side:
    """One dataset as it is compared with others. Each sample is drawn once, however many pairs it is in."""

    def __init__(self, study: Study, examples: Examples) -> None:
        self.study, self.examples, self.name, self.role = study, examples, examples.name, examples.role
        self.population = Population(examples)
        self.measured = study.datasets.get(self.name)
        """Where its labels are: an earlier window, if it waits for them."""
        self._values: dict[tuple[str, bool], Estimate] = {}

    @property
    def n_labelled(self) -> int:
        return self.measured.n_labelled if self.measured else 0

    @property
    def is_all_labelled(self) -> bool:
        """Whether its labels stand for the very examples that drift looks at."""
        nearly_all = self.n_labelled >= NEARLY_ALL * self.examples.n
        return self.measured is self.examples and (nearly_all or "sample_weight" in self.examples.has)

    @cached_property
    def columns(self) -> list[DriftColumn]:
        examples, task = self.examples, self.examples.task
        columns = [
            DriftColumn(one.name, one.column, one.kind, "segment" if one.is_segment else "feature")
            for one in examples.features
        ]
        columns += [
            DriftColumn(f"tag:{name}", alias, "coded", "tag", ("no", "yes"))
            for name, alias in examples.tags.items()
            if any(self.tag_source(name))
        ]
        answer = DriftColumn("", "", "coded" if task.has_classes else "number", "output", examples.classes)
        own = []
        for model in () if task.ranks_items else examples.models.values():
            of = "" if model.name == LONE_MODEL else f":{model.name}"
            own += [answer._replace(name=f"prediction{of}", alias=model.column("predicted"))] * model.predicts
            own += [DriftColumn(f"score{of}", model.column("score"), "number", "output")] * model.scores
        if self.n_labelled and not task.ranks_items:
            own.append(answer._replace(name="label", alias="actual", source="label"))
        taken = {feature.name for feature in self.study.plan.attributes.features}
        return columns + [one._replace(name=f"({one.name})") if one.name in taken else one for one in own]

    def tag_source(self, name: str) -> tuple[bool, bool]:
        """Whether a file can give its examples the tag, and whether a rule can."""
        rules = {tag.casefold(): alias for tag, alias in self.study.plan.attributes.rule_tags.items()}
        in_files = self.examples.tags.get(name) in self.study.prepared.names.tagsets.columns
        return in_files and self.knows("tagset"), rules.get(name.casefold()) in self.examples.has

    def knows(self, alias: str) -> bool:
        """Whether every example has the column. What comes with production's labels, only some have."""
        labels = self.study.plan.datasets[self.name].inputs.get("labels")
        partial = self.population.n > self.examples.n_labelled and labels and alias in labels.fields
        return alias in self.examples.has and not partial

    @cached_property
    def sample(self) -> Sample:
        """Of its population, with the features."""
        examples = self.examples
        width = sum(VECTOR_WIDTH if one.kind == "vector" else 1 for one in examples.features)
        sample = sample_of(
            examples,
            list(examples.models.values()),
            [self.study.primary],
            features=True,
            labelled=self.population.labelled,
            most=min(MOST_SAMPLED, MOST_SAMPLED_VALUES // max(width, 1)),
        )
        return sample.where(pl.col("s") > 0) if self.population.weighted else sample

    @cached_property
    def drawn(self) -> Drawn:
        frame = self.sample.frame
        w = frame["s"].to_numpy() if self.population.weighted else np.ones(frame.height)
        return Drawn(frame, w, self.sample.sampling.groups)

    @cached_property
    def labelled(self) -> Sample:
        """Of the examples that its metrics see."""
        if not self.measured or (self.measured is self.examples and self.population.n == self.n_labelled):
            return self.sample
        return sample_of(
            self.measured, list(self.measured.models.values()), [self.study.primary], most=MOST_SAMPLED
        )

    def model(self, name: str) -> Model | None:
        """The model, if it can have the primary metric here."""
        model = self.measured.models.get(name) if self.measured and self.n_labelled else None
        return model if model and not model.lacks(self.study.primary) else None

    def value(self, name: str, weighted: bool) -> Estimate:
        """A model's primary metric on all examples; undefined where too few have a label to judge it."""
        if (name, weighted) not in self._values:
            self._values[name, weighted] = self._value(name, weighted)
        return self._values[name, weighted]

    def _value(self, name: str, weighted: bool) -> Estimate:
        study, model = self.study, self.model(name)
        if not model or not self.measured:
            return Estimate(None)
        if study.overall[self.name, name].sums.total("n") < study.config.alarms.min_n:
            return Estimate(None)
        if weighted or not (self.measured.weights or "weight" in self.measured.has):
            rows = study.table("metrics").filter(
                dataset=self.name, model=name, segment=ALL.segment, metric=study.primary.name
            )
            return Estimate(*rows.select("value", "low", "high").row(0))
        plain = self.measured.unweighted()
        (scored,) = score(plain, model, [study.primary], grains_of(plain, [WHOLE]))
        return scored.estimates[study.primary.name, None]


@dataclass(frozen=True, eq=False)
class Pair:
    reference: Side
    other: Side
    all_slicings: list[Slicing]

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.reference, self.other

    @property
    def names(self) -> dict[str, str]:
        return {"reference": self.reference.name, "dataset": self.other.name}

    @cached_property
    def unlike_tags(self) -> list[str]:
        """The tags that the two get from different sources, or that one cannot have."""
        tags = self.reference.examples.tags
        return [name for name in tags if self.reference.tag_source(name) != self.other.tag_source(name)]

    @cached_property
    def unlike_weights(self) -> list[str]:
        """What keeps the two from being weighted alike."""
        weights = self.reference.examples.weights
        unlike = [f"the tag {name!r}" for name in self.unlike_tags if weights.get(name, 1) != 1]
        return unlike + ["the weight column"] * (self.reference.knows("weight") != self.other.knows("weight"))

    @property
    def weighted(self) -> bool:
        return not self.unlike_weights

    @cached_property
    def columns(self) -> list[DriftColumn]:
        unlike, theirs = (
            {self.reference.examples.tags[name] for name in self.unlike_tags},
            set(self.other.columns),
        )
        return [one for one in self.reference.columns if one in theirs and one.alias not in unlike]

    def rows(self, sample: Sample, model: Model) -> Rows:
        """Of a sample that is `scored_by` the model, under the weights that both datasets have."""
        rows = sample.rows(model)
        return rows if self.weighted else rows.weighted(sample.frame["s"].to_numpy())

    def measured(self, model: str) -> Move | None:
        """None unless both have enough labels for the model's metric."""
        return self.move(model, unpaired(*(side.value(model, self.weighted) for side in self.sides[::-1])))

    def move(self, model: str, change: Difference | None) -> Move | None:
        study, start = self.reference.study, self.reference.value(model, self.weighted).value
        if start is None or change is None or change.low is None or change.high is None:
            return None
        names = (model, study.primary.name, self.reference.name, self.other.name)
        limits = (study.primary.perfect, study.config.alarms.tolerance)
        return Move(*names, start, change.difference, change.low, change.high, *limits, self.weighted)

    def slicings(self, without: frozenset[DriftColumn] = frozenset()) -> list[Slicing]:
        """The segments and tags that both have, and that `drift.ignore` does not name."""
        segments = self.reference.examples.segments
        known = {
            segments[one.name] if one.source == "segment" else one.alias
            for one in self.columns
            if one not in without
        }
        return [
            one for one in self.all_slicings if one is not WHOLE and known >= set(one.columns or [one.flag])
        ]


def pairs_of_sets(study: Study) -> list[Pair]:
    """Dev and test against production, dev against test, and train against test, or against dev with no test."""
    compared = study.fresh | {name: one for name, one in study.datasets.items() if one.role != "production"}
    sides = sorted((Side(study, one) for one in compared.values()), key=lambda one: one.name != one.role)

    def paired(first: Role, second: Role) -> Iterator[tuple[Side, Side]]:
        return ((a, b) for a in sides for b in sides if (a.role, b.role) == (first, second))

    found = [*paired("dev", "production"), *paired("test", "production"), *paired("dev", "test")]
    found += [*paired("train", "test")] or [*paired("train", "dev")]
    if not found and any(side.role == "production" for side in sides):
        found = [*paired("train", "production")]
    slicings = slicings_of([side.examples for side in sides], study.segments()) if found else []
    return [Pair(reference, other, slicings) for reference, other in found]
