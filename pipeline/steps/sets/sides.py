"""Which datasets are compared, and on what: the columns, slices and weights that both have."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...config import Role
from ...measure.columns import Drawn, DriftColumn
from ...measure.tallies import Floats, Ints, Rows
from ...prepare import Examples, Model
from ...tally.distributions import NEARLY_ALL, Population
from ...tally.sample import MOST_SAMPLED, Sample, as_needed, sample_of
from ...tally.slices import WHOLE, Slicing, slicings_of
from ...tasks import LONE_MODEL
from ..night import Night

MOST_SAMPLED_VALUES = 4_000_000
VECTOR_WIDTH = 400
FEWEST_MISSED = 3
"""A tag that the unlabelled examples lack is missed if so many of them should have it."""


class TagSource(NamedTuple):
    """What can give a dataset's examples a tag."""

    file: bool
    rule: bool


class Side:
    """One dataset as it is compared with others. Each sample is drawn once, however many pairs it is in."""

    def __init__(self, night: Night, examples: Examples) -> None:
        self.night, self.examples, self.name, self.role = night, examples, examples.name, examples.role
        self.measured = night.datasets.get(self.name)
        """Where its labels are: an earlier window, if it waits for them."""
        self.population = Population(examples, None if self.measured is examples else self.measured)
        self._levels: dict[Slicing, NDArray[np.int16]] = {}

    def population_of(self, column: DriftColumn) -> Population:
        """Labels are tallied in the window that has waited for them, and all else in the fresh one."""
        return self._waited if column.source == "label" else self.population

    @cached_property
    def _waited(self) -> Population:
        if self.measured and self.measured is not self.examples:
            return Population(self.measured)
        return self.population

    @property
    def n_labelled(self) -> int:
        return self.measured.n_labelled if self.measured else 0

    @property
    def has_labels(self) -> bool:
        """Whether the examples that the primary metric counts can stand for its labels."""
        return bool(self.measured and self.n_labelled and self.measured.are_labelled)

    @property
    def is_all_labelled(self) -> bool:
        """Whether its labels stand for the very examples that drift looks at."""
        nearly_all = self.n_labelled >= NEARLY_ALL * self.examples.n
        return self.measured is self.examples and (nearly_all or "sample_weight" in self.examples.has)

    @cached_property
    def columns(self) -> list[DriftColumn]:
        examples = self.examples
        columns = [
            DriftColumn(
                feature.name, feature.column, feature.kind, "segment" if feature.is_segment else "feature"
            )
            for feature in examples.features
        ]
        columns += [
            DriftColumn(f"tag:{name}", alias, "coded", "tag", ("no", "yes"))
            for name, alias in examples.tags.items()
            if any(self.tag_source(name))
        ]
        taken = {feature.name for feature in self.night.plan.attributes.features}
        if (weight := self.night.plan.attributes.weight) and self.knows("weight"):
            columns.append(DriftColumn(weight, "harm", "number", "feature"))
        for column in examples.task.drift_columns(
            examples.models.values(), examples.classes, self.has_labels
        ):
            columns.append(column._replace(name=f"({column.name})") if column.name in taken else column)
        for column in self._measure_columns():
            columns.append(column._replace(name=f"({column.name})") if column.name in taken else column)
        return columns

    def _measure_columns(self) -> Iterator[DriftColumn]:
        """Like a label, a measure is an outcome: it is compared, and never serves to tell or reweigh the sets."""
        for measure in self.night.plan.task.measures:
            for model in self.examples.models.values():
                if measure.number not in model.without:
                    name = measure.name if model.name == LONE_MODEL else f"{measure.name}:{model.name}"
                    yield DriftColumn(name, model.column(measure.value), "number", "measure")

    def tag_source(self, name: str) -> TagSource:
        rules = {tag.casefold(): alias for tag, alias in self.night.plan.attributes.rule_tags.items()}
        in_files = self.examples.tags.get(name) in self.night.prepared.names.tagsets.columns
        in_files = in_files and self.knows("tagset") and name not in self.tags_of_reviewed
        return TagSource(in_files, rules.get(name.casefold()) in self.examples.has)

    @cached_property
    def tags_of_reviewed(self) -> frozenset[str]:
        """The tags from files that came with the labels: next to none of the unlabelled examples has them."""
        if not self.n_labelled or self.population.n == self.examples.n_labelled:
            return frozenset()
        from_files = self.night.prepared.names.tagsets.columns
        tags = {name: alias for name, alias in self.examples.tags.items() if alias in from_files}
        labelled, unlabelled = self.labelled.frame, self.sample.frame.filter(~pl.col("measurable"))
        counts = {name: unlabelled[alias].sum() for name, alias in tags.items()}
        shares = labelled["s"].to_numpy() / (labelled["s"].to_numpy().sum() or 1)
        expected = {
            name: shares @ labelled[alias].to_numpy() * unlabelled.height for name, alias in tags.items()
        }
        missed = {
            name for name in tags if expected[name] >= FEWEST_MISSED and counts[name] < expected[name] / 10
        }
        is_mostly_unlabelled = 2 * unlabelled.height > self.sample.frame.height
        if missed or (is_mostly_unlabelled and not any(counts.values())):
            missed |= {name for name in tags if not counts[name]}  # too rare to tell, and from the same files
        return frozenset(missed)

    def knows(self, alias: str) -> bool:
        """Whether every example has the column. What comes with production's labels, only some have."""
        labels = self.night.plan.datasets[self.name].inputs.get("labels")
        partial = self.population.n > self.examples.whole.n_labelled and labels and alias in labels.fields
        return alias in self.examples.has and not partial

    @cached_property
    def sample(self) -> Sample:
        """A sample of its population, with the features."""
        examples = self.examples
        width = sum(VECTOR_WIDTH if feature.kind == "vector" else 1 for feature in examples.features)
        sample = sample_of(
            examples,
            as_needed(examples.models.values(), self.night.primary),
            [self.night.primary],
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
        """A sample of the examples that its metrics see."""
        if not self.measured or (self.measured is self.examples and self.population.n == self.n_labelled):
            return self.sample
        models = as_needed(self.measured.models.values(), self.night.primary)
        return sample_of(self.measured, models, [self.night.primary], most=MOST_SAMPLED)

    def levels(self, slicing: Slicing) -> Ints:
        """Of the rows of `labelled`. Every model needs them, so they are kept."""
        if slicing not in self._levels:
            self._levels[slicing] = slicing.level_of(self.labelled.frame).astype(np.int16)
        return self._levels[slicing].astype(np.int64)

    def share_scored(self, name: str) -> float:
        """The share of its sample that a model scored."""
        model = self.examples.models.get(name)
        if not model or not self.sample.frame.height:
            return 0.0
        scored = self.sample.frame[model.column("scored")].to_numpy()
        return 1.0 if scored.all() else float(self.drawn.shares @ scored)

    def model(self, name: str) -> Model | None:
        """The model, if it can have the primary metric here."""
        model = self.measured.models.get(name) if self.measured and self.n_labelled else None
        return model if model and not model.lacks(self.night.primary) else None


class Traffic(Side):
    """The examples of a side that one model scored, or all. Its samples hold the outputs of a few models only."""

    def __init__(
        self, whole: Side, scorer: str | None, models: Collection[str], most: int | None = None
    ) -> None:
        super().__init__(whole.night, whole.examples)
        self.population = whole.population
        self.whole, self.scorer, self.models, self.most = whole, scorer, models, most

    @cached_property
    def columns(self) -> list[DriftColumn]:
        held = set(self.sample.frame.columns)
        of_models = ("output", "measure")
        return [c for c in self.whole.columns if c.source not in of_models or c.alias in held]

    @cached_property
    def sample(self) -> Sample:
        sample = self._narrowed(self.whole.sample)
        return replace(sample, frame=sample.frame[: self.most])

    @property
    def labelled(self) -> Sample:
        return self._narrowed(self.whole.labelled)

    @property
    def tags_of_reviewed(self) -> frozenset[str]:
        return self.whole.tags_of_reviewed

    def _narrowed(self, sample: Sample) -> Sample:
        models = sample.examples.models
        sample = sample.of_models(*(model for name, model in models.items() if name in self.models))
        if self.scorer is None:
            return sample
        return sample.where(
            pl.col(models[self.scorer].column("scored")) if self.scorer in models else pl.lit(False)
        )


@dataclass(frozen=True, eq=False)
class Pair:
    reference: Side
    other: Side
    all_slicings: list[Slicing]
    encoded: dict[DriftColumn, list[Floats]] = field(default_factory=dict, init=False)
    """The columns of both samples as numbers, which every classifier of the pair shares."""

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.reference, self.other

    @property
    def names(self) -> dict[str, str]:
        return {"reference": self.reference.name, "dataset": self.other.name}

    @property
    def of_production(self) -> bool:
        return self.other.role == "production"

    @cached_property
    def unlike_tags(self) -> list[str]:
        """The tags that the two get from different sources, or that one of them cannot have."""
        tags = self.reference.examples.tags
        return [name for name in tags if self.reference.tag_source(name) != self.other.tag_source(name)]

    @cached_property
    def unlike_weights(self) -> list[str]:
        """What keeps the two from being weighted alike, in words."""
        weights = self.reference.examples.weights
        unlike = [f"the tag {name!r}" for name in self.unlike_tags if weights.get(name, 1) != 1]
        if self.reference.knows("weight") != self.other.knows("weight"):
            unlike.append("the weight column")
        return unlike

    @property
    def weighted(self) -> bool:
        return not self.unlike_weights

    @cached_property
    def columns(self) -> list[DriftColumn]:
        unlike = {self.reference.examples.tags[name] for name in self.unlike_tags}
        theirs = set(self.other.columns)
        return [
            column for column in self.reference.columns if column in theirs and column.alias not in unlike
        ]

    def rows(self, sample: Sample, model: Model) -> Rows:
        """The rows of a sample that is `scored_by` the model, under the weights that both datasets have."""
        rows = sample.rows(model)
        return rows if self.weighted else rows.weighted(sample.frame["s"].to_numpy())

    def slicings(self, without: frozenset[DriftColumn] = frozenset()) -> list[Slicing]:
        """The segments and tags that both have, and that `drift.ignore` does not name."""
        segments = self.reference.examples.segments
        known = {
            segments[column.name] if column.source == "segment" else column.alias
            for column in self.columns
            if column not in without
        }
        return [s for s in self.all_slicings if s is not WHOLE and known >= set(s.columns or [s.flag])]


def pairs_of_sets(night: Night) -> list[Pair]:
    """Dev and test against production, dev against test, and train against test, or against dev with no test.

    Train is also held against train_dev, which should be like it.
    """
    fixed = {name: examples for name, examples in night.datasets.items() if examples.role != "production"}
    sides = [Side(night, examples) for examples in (night.fresh | fixed).values()]
    sides.sort(key=lambda side: side.name != side.role)

    def paired(first: Role, second: Role) -> Iterator[tuple[Side, Side]]:
        return ((a, b) for a in sides for b in sides if (a.role, b.role) == (first, second))

    found = [*paired("dev", "production"), *paired("test", "production"), *paired("dev", "test")]
    found += [*paired("train", "test")] or [*paired("train", "dev")]
    found = found or [*paired("train", "production")]
    found += paired("train", "train_dev")
    slicings = slicings_of([side.examples for side in sides], night.segments()) if found else []
    return [Pair(reference, other, slicings) for reference, other in found]
