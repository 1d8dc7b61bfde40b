"""A dataset as one wide table, a row per example: what every tally and sample is taken from."""

import functools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from ..config import Role
from ..engines import Engine
from ..measure.metric import Metric
from ..measure.tallies import Floats
from ..plan import DatasetPlan, Feature, Plan
from ..tasks import Model, Table, Task
from .drawn import Draws, draws_of
from .joined import Joined
from .names import Names
from .shown import Shown
from .valued import Valued, valued_of, with_measures


@dataclass(frozen=True)
class Examples:
    """The columns of `table` are those of `sql/prepare/examples.sql`, the task's SQL and `weighed.sql`.

    `measurable` is true of the examples that metrics count. `actual` is null where there is no label.
    `w` is the whole weight; `b` leaves out tags, and `s` is the sample
    weight alone. Aliases and numbers of classes, models, segments, tags and features are the same in every dataset.
    """

    name: str
    role: Role
    task: Task
    engine: Engine
    unweighed: str
    ids: str | None
    """The view of `k1`, `k2` and `id`; None where the dataset has no ids."""
    files: tuple[str, ...]
    """The names of the predictions files."""
    n: int
    n_labelled: int
    classes: tuple[str, ...]
    models: dict[str, Model]
    features: tuple[Feature, ...]
    """Those that this dataset has."""
    segments: dict[str, str]
    """The alias of each segment column."""
    tags: dict[str, str]
    """The alias of each tag of the project."""
    tag_counts: dict[str, int]
    has: frozenset[str]
    """Which of `weight`, `sample_weight`, `grp`, `fold`, `tagset` (tags from a file) and the rule tags' aliases."""
    weights: Mapping[str, float]
    """The weights of tags, by the names in `tags`."""
    costs: Floats
    shown: tuple[Shown, ...] = ()
    """Where `tally/shown.py` finds the columns of `show`."""
    plain: bool = False
    """Whether `w` is just `s`."""
    scored_by: tuple[int, ...] = ()
    kept: dict[tuple[str, ...], Any] = field(default_factory=dict, compare=False)
    """Results that several steps need, by the view that they are of. Reweighed copies share it."""
    valued: Mapping[int, Valued] = field(default_factory=dict)
    """By the number of a measure."""
    draws: Draws | None = field(default=None, compare=False)
    """Set where `boresight sample` chose labels. `has` then holds `stratum`."""
    part_of: "Examples | None" = field(default=None, compare=False, repr=False)
    """Set where these are the examples as one measure sees them."""
    seen: Valued | None = None
    """That measure."""
    _views: dict[int, "Examples"] = field(default_factory=dict, init=False, compare=False, repr=False)

    @functools.cached_property
    def table(self) -> str:
        weights = {self.tags[name]: weight for name, weight in self.weights.items() if name in self.tags}
        frame = pl.DataFrame({f"of_{alias}": [float(weight)] for alias, weight in weights.items()})
        return self.engine.view(
            "prepare/weighed",
            examples=self.task.priced(self.engine, self.unweighed, self.models.values(), self.costs),
            plain=self.plain,
            tags=sorted(weights, key=weights.__getitem__, reverse=True),
            weights=self.engine.register(frame) if weights else None,
            scored_by=self.scored_by,
        )

    @property
    def has_groups(self) -> bool:
        return "grp" in self.has

    @property
    def has_design(self) -> bool:
        """Whether groups or strata change the variance that sums give."""
        return self.has_groups or self.draws is not None

    def unweighted(self) -> Self:
        """Under `sample_weight` alone."""
        return replace(self, plain=True)

    def shared_by(self, *models: Model) -> Self:
        """The examples that all these models scored. Its counts stay those of the whole, as upper bounds."""
        return replace(self, scored_by=tuple(model.number for model in models))

    @property
    def whole(self) -> "Examples":
        """The examples as the task's own metrics see them."""
        return self.part_of or self

    @property
    def are_labelled(self) -> bool:
        """Whether each measurable example has a label. One that a measure counts need not."""
        return self.seen is None or not self.seen.unlabelled

    def seen_by(self, metric: Metric) -> "Examples":
        """The examples as this metric counts them. Every tally then serves a measure as it does any metric.

        For a measure, an example is `measurable`, and counts in `n_labelled`, if some model has a value for it; and a
        model that has none for such an example has not scored it.
        """
        return self.whole if metric.measure is None else self.with_measure(metric.measure)

    def views(self, metrics: Iterable[Metric]) -> list[tuple["Examples", list[Metric]]]:
        """The metrics, grouped by the examples that they count. The whole comes first, even with none."""
        found: dict[str, tuple[Examples, list[Metric]]] = {self.whole.unweighed: (self.whole, [])}
        for metric in metrics:
            view = self.seen_by(metric)
            found.setdefault(view.unweighed, (view, []))[1].append(metric)
        return list(found.values())

    def should_have(self, metric: Metric) -> bool:
        """Whether the dataset is there to be judged on the metric, even if every value of it is missing."""
        if metric.measure is None:
            return bool(self.whole.n_labelled)
        return self.valued[metric.measure].is_expected

    def counts(self, metric: Metric) -> bool:
        """Whether the metric is measured on these examples."""
        return bool(self.n_labelled) and (
            self.part_of is None or self.seen_by(metric).unweighed == self.unweighed
        )

    def with_measure(self, number: int) -> "Examples":
        whole = self.whole
        if whole.valued[number].is_like(whole.n_labelled):
            return whole
        if number not in whole._views:
            whole._views[number] = whole._viewed(whole.valued[number])
        return whole._views[number]

    def _viewed(self, valued: Valued) -> "Examples":
        numbers = [model.number for model in self.models.values()]
        replaced = {"measurable", "s", "b", *(model.column("scored") for model in self.models.values())}
        columns = self.engine.collect("prepare/columns", table=self.unweighed).columns
        view = self.engine.view(
            "prepare/seen_by",
            examples=self.unweighed,
            measure=valued.measure,
            uses_label=valued.uses_label,
            sampled=valued.is_sampled,
            models=numbers,
            others=[column for column in columns if column not in replaced],
        )
        return replace(
            self,
            unweighed=view,
            n_labelled=valued.n,
            models={
                name: replace(model, n=model.n - valued.dropped[name]) for name, model in self.models.items()
            },
            has=self.has if valued.is_sampled else self.has - {"sample_weight"},
            draws=self.draws if valued.is_sampled else None,
            part_of=self,
            seen=valued,
        )


def examples_of(
    engine: Engine,
    plan: Plan,
    names: Names,
    dataset: DatasetPlan,
    joined: Joined,
    ids: str,
    beyond_unit: Collection[int],
    left_out: Collection[Feature],
) -> Examples:
    """`beyond_unit` are the numbers of the models that have a score outside [0, 1] in any dataset."""
    task, attributes, present = plan.task, plan.attributes, dataset.aliases
    scoring = [
        replace(model, scores_in_unit=model.number not in beyond_unit) for model in joined.models if model.n
    ]
    models = [task.model(model, plan.config, names.classes) for model in scoring]
    valued = list(valued_of(engine, task, dataset, joined, models))
    models = [with_measures(model, valued) for model in models]
    features = tuple(
        feature for feature in attributes.features if feature.column in present and feature not in left_out
    )
    has = frozenset({*dataset.weights, "grp", "fold", "tagset", *attributes.rule_tags.values()} & present)
    rows, sample_weight = joined.table, "sample_weight"
    draws = draws_of(engine, dataset, joined) if "stratum" in present else None
    if draws:
        has, sample_weight = has | {"stratum"}, "drawn_weight"
        strata = engine.register(draws.strata)
        rows = engine.view("prepare/redrawn", joined=rows, strata=strata, of_others=draws.of_others)
    elif dataset.only_sheets_weigh:
        has -= {"sample_weight"}
    segments = list(attributes.segments.values())
    described = dict.fromkeys(
        ["grp", "fold", "stratum", *segments, *(feature.column for feature in features)]
    )
    columns = ["k1", "k2", "actual", "measurable", *(alias for alias in described if alias in present)]
    columns += [column for model in scoring for column in model.columns]
    columns += [measure.valued for measure in task.measures]
    absent = [alias for alias in segments if alias not in present]
    common = engine.view(
        "prepare/examples",
        joined=rows,
        columns=columns,
        absent_segments=absent,
        tags=_flags_of_tags(plan, names, joined, has).items(),
        weight="weight" if "weight" in has else 1.0,
        sample_weight=sample_weight if "sample_weight" in has else 1.0,
        leaves_out=joined.n < joined.ids.total(),
        has_id=dataset.has_id,
    )
    columns += [*absent, *names.tags.values(), "s", "has_s", "harm", "b", "u"]
    table = task.examples(engine, Table(common, columns), models)
    tag_counts = {}
    if names.tags:
        counts = engine.collect("prepare/tag_counts", examples=table, tags=list(names.tags.values()))
        tag_counts = {name: counts[alias].item() for name, alias in names.tags.items()}
    spelled = {name.casefold(): name for name in names.tags}
    return Examples(
        name=dataset.name,
        role=dataset.role,
        task=task,
        engine=engine.sized(joined.n * len(columns)),
        unweighed=table,
        ids=ids if dataset.has_id else None,
        files=tuple(reading.layout.source.name for reading in dataset.inputs["predictions"].readings),
        n=joined.n,
        n_labelled=joined.ids["used"],
        classes=names.classes,
        models={model.name: model for model in models},
        features=features,
        segments=attributes.segments,
        tags=names.tags,
        tag_counts=tag_counts,
        has=has,
        weights={
            spelled.get(name.casefold(), name): weight for name, weight in plan.config.metric.weights.items()
        },
        costs=task.cost_matrix(plan.config.metric.costs, names.classes),
        draws=draws,
        valued={own.measure.number: own for own in valued},
    )


def _flags_of_tags(plan: Plan, names: Names, joined: Joined, has: Collection[str]) -> dict[str, list[str]]:
    """By each tag's alias, the joined columns that give it: the files' flag, a rule's, both or neither."""
    rules = {name.casefold(): alias for name, alias in plan.attributes.rule_tags.items() if alias in has}
    flags = {}
    for name, alias in names.tags.items():
        flags[alias] = [alias] if alias in joined.flags else []
        if name.casefold() in rules:
            flags[alias].append(rules[name.casefold()])
    return flags
