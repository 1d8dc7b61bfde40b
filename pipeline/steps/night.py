"""What every step starts from: one date's examples, joined and ready to tally."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...checks.figures import Unit
from ...checks.findings import Finding
from ...checks.mutes import Mute, muted
from ..config import TRAINING, Config, Role
from ..measure.by_people import ByPeople
from ..measure.metric import Metric
from ..plan import Plan
from ..prepare import Examples, Prepared
from ..tally.slices import Grain, Slice, Slicing, grains_of, slicings_of
from ..tally.traffic import traffic_of


@dataclass(frozen=True)
class Night:
    """It holds no step's results, so a step can know of them only through its arguments."""

    plan: Plan
    prepared: Prepared
    date: dt.date
    _slicings: dict[str, list[Slicing]] = field(default_factory=dict, init=False)
    _grains: dict[tuple[str, bool], list[Grain]] = field(default_factory=dict, init=False)

    @property
    def config(self) -> Config:
        return self.plan.config

    @property
    def primary(self) -> Metric:
        return self.plan.primary

    @property
    def loss(self) -> Metric:
        """What says how bad one example is, where the primary metric cannot: the task's loss, or a measure's mean."""
        task, measure = self.plan.task, self.primary.measure
        return self.metric(task.loss if measure is None else task.measures[measure].of_judge)

    def metric(self, name: str) -> Metric:
        return next(metric for metric in self.plan.metrics if metric.name == name)

    def unit(self, metric: Metric | None = None) -> Unit:
        """How sentences write a metric, by default the primary one."""
        return (metric or self.primary).unit_for(self.plan.task.positive(self.prepared.names.classes))

    @property
    def counted(self) -> str:
        """What the `n` of a comparison in the primary metric counts."""
        return "reviewed examples" if isinstance(self.primary, ByPeople) else "examples"

    @property
    def truth(self) -> str:
        """What sentences call that which the primary metric is measured by."""
        return "labels" if self.primary.measure is None else "grades"

    @property
    def datasets(self) -> dict[str, Examples]:
        """What metrics are computed on, as the primary one sees it. A dataset with no examples is left out."""
        found = {name: d.measured for name, d in self.prepared.datasets.items()}
        return {name: own.seen_by(self.primary) for name, own in found.items() if own and own.n}

    @property
    def fresh(self) -> dict[str, Examples]:
        """What drift looks at: the same objects, unless a dataset waits for its labels."""
        found = {name: d.fresh for name, d in self.prepared.datasets.items()}
        return {name: own.seen_by(self.primary) for name, own in found.items() if own and own.n}

    @property
    def labelled(self) -> list[Examples]:
        return [examples for examples in self.datasets.values() if examples.n_labelled]

    @property
    def held_out(self) -> list[Examples]:
        """The labelled datasets, without train and train_dev."""
        return [examples for examples in self.labelled if examples.role not in TRAINING]

    @property
    def reference(self) -> Examples | None:
        """The set that models are chosen on: dev; with no dev set, test stands in for it."""
        return next(iter(self.with_role("dev") or self.with_role("test")), None)

    @property
    def judged(self) -> Examples | None:
        """The labelled set that models are ranked on: dev, or else test, or else production."""
        candidates = [*self.with_role("dev"), *self.with_role("test"), *self.with_role("production")]
        return next((examples for examples in candidates if examples.n_labelled), None)

    @cached_property
    def champion(self) -> str | None:
        """The model that the config names; or else, of several, the one that serves most of production."""
        live = sorted(
            (e for e in self.fresh.values() if e.role == "production"), key=lambda e: e.name != e.role
        )
        if self.config.champion or not live or len(self.prepared.names.models) < 2:
            return self.config.champion
        return traffic_of(live[0].whole).busiest

    def with_role(self, role: Role) -> list[Examples]:
        """The dataset that is named for the role comes first."""
        found = [examples for examples in self.datasets.values() if examples.role == role]
        return sorted(found, key=lambda examples: examples.name != role)

    def segments(self) -> dict[str, dict[str, str]]:
        """The names and aliases of each segment's columns."""
        attributes = self.plan.attributes
        return {
            ",".join(names): {name: attributes.segments[name] for name in names}
            for names in attributes.slicings
        }

    def fold_segment(self, examples: Examples) -> str | None:
        """The segment under which a dataset's folds are slices."""
        if "fold" not in examples.has:
            return None
        return self.config.datasets[examples.name].columns.fold or self.config.columns.fold

    def slicings(self, examples: Examples) -> list[Slicing]:
        """The ways in which one of `datasets` is sliced."""
        if examples.name not in self._slicings:
            segments = self.segments()
            if fold := self.fold_segment(examples):
                segments.setdefault(fold, {fold: "fold"})
            self._slicings[examples.name] = slicings_of([examples], segments)
        return self._slicings[examples.name]

    def slices(self, examples: Examples) -> list[Slice]:
        return [slice for slicing in self.slicings(examples) for slice in slicing.slices if slice]

    def grains(self, examples: Examples, metrics: Sequence[Metric] = ()) -> list[Grain]:
        """The scans that cover those slicings, cut as these metrics need them."""
        apart = any(metric.centres_labels for metric in metrics)
        if (examples.name, apart) not in self._grains:
            self._grains[examples.name, apart] = grains_of(examples, self.slicings(examples), apart)
        return self._grains[examples.name, apart]

    @cached_property
    def mutes(self) -> list[Mute]:
        return [Mute(**dict(mute)) for mute in self.config.mute]

    def is_muted(self, finding: Finding) -> bool:
        return muted(finding, self.mutes, self.date).muted
