"""A dataset as one wide table, a row per example: what every tally and sample is taken from."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from ..config import Role
from ..engines import Engine
from ..measure.tallies import Floats
from ..plan import Feature, Plan
from ..tasks import Model as Model
from ..tasks import Task
from .join import WEIGHTS, Joined
from .names import Names
from .staging import StagedDataset

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class Examples:
    """The columns of `table` are those of `sql/prepare/examples.sql` and `weighed.sql`.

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
    plain: bool = False
    """Whether `w` is just `s`."""
    scored_by: tuple[int, ...] = ()
    kept: dict[tuple[str, ...], Any] = field(default_factory=dict, compare=False)
    """Results that several steps need, by the view that they are of. Reweighed copies share it."""

    @functools.cached_property
    def table(self) -> str:
        weights = {self.tags[name]: weight for name, weight in self.weights.items() if name in self.tags}
        truth, guess = np.nonzero(self.costs != 1 - np.eye(len(self.costs)))
        costs = pl.DataFrame({"truth": truth, "guess": guess, "cost": self.costs[truth, guess]})
        return self.engine.view(
            "prepare/weighed",
            examples=self.unweighed,
            plain=self.plain,
            tags=sorted(weights, key=weights.__getitem__, reverse=True),
            weights=weights
            and self.engine.register(pl.DataFrame({f"of_{a}": [float(w)] for a, w in weights.items()})),
            priced=[
                model.number for model in self.models.values() if model.predicts and self.task.has_classes
            ],
            costs=costs.height and self.engine.register(costs),
            scored_by=self.scored_by,
        )

    @property
    def has_groups(self) -> bool:
        return "grp" in self.has

    def unweighted(self) -> Self:
        """Under `sample_weight` alone."""
        return replace(self, plain=True)

    def shared_by(self, *models: Model) -> Self:
        """The examples that all these models scored. Its counts stay those of the whole, as upper bounds."""
        return replace(self, scored_by=tuple(model.number for model in models))


def examples_of(
    engine: Engine,
    plan: Plan,
    names: Names,
    staged: StagedDataset,
    joined: Joined,
    ids: str,
    everywhere: Sequence[Joined],
) -> Examples:
    """A model's scores are probabilities only if they lie in [0, 1] in every dataset, of those `everywhere`."""
    dataset, task, attributes = staged.plan, plan.task, plan.attributes
    models, aliases = {}, []
    for number in joined.outputs:
        unit = all(0 <= end <= 1 for other in everywhere for end in other.score_range(number))
        model, described = _model(plan, names, joined, number, unit)
        if model.n:
            models[model.name] = model
            aliases.append(described)
    rules = {
        name.casefold(): alias for name, alias in attributes.rule_tags.items() if alias in joined.columns
    }
    sources = {
        name: [*([alias] if alias in joined.flags else []), *filter(None, [rules.get(name.casefold())])]
        for name, alias in names.tags.items()
    }
    features = tuple(feature for feature in attributes.features if feature.column in joined.columns)
    has = frozenset({*WEIGHTS, "grp", "fold", "tagset", *rules.values()} & joined.columns)
    columns = [
        "actual",
        *sorted(has & {"grp", "fold"}),
        *attributes.segments.values(),
        *(f.column for f in features),
    ]
    table = engine.view(
        "prepare/examples",
        joined=joined.table,
        columns=list(dict.fromkeys(columns)),
        tags=[(names.tags[name], flags) for name, flags in sources.items()],
        models=aliases,
        weights=sorted(has & set(WEIGHTS)),
        leaves_out=bool(joined.count("n", ("excluded", "quarantined"))),
        has_id=dataset.has_id,
        has_positive=task.has_positive,
    )
    counts = (
        engine.collect("prepare/tag_counts", examples=table, tags=list(names.tags.values()))
        if names.tags
        else None
    )
    spelled = {name.casefold(): name for name in names.tags}
    return Examples(
        name=dataset.name,
        role=dataset.role,
        task=task,
        engine=engine.sized(joined.count("n") * len(joined.columns)),
        unweighed=table,
        ids=ids if dataset.has_id else None,
        files=tuple(reading.layout.source.name for reading in dataset.inputs["predictions"].readings),
        n=joined.count("n"),
        n_labelled=joined.count("n", ("used",)),
        classes=names.classes,
        models=models,
        features=features,
        segments=attributes.segments,
        tags=names.tags,
        tag_counts={} if counts is None else dict(zip(names.tags, counts.row(0), strict=True)),
        has=has,
        weights={
            spelled.get(name.casefold(), name): weight for name, weight in plan.config.metric.weights.items()
        },
        costs=task.cost_matrix(plan.config.metric.costs, names.classes),
    )


def _model(
    plan: Plan, names: Names, joined: Joined, number: int, unit: bool
) -> tuple[Model, dict[str, object]]:
    """A model, and what `sql/prepare/examples.sql` needs to know of it."""
    name, task = names.models[number], plan.task
    given = [alias for alias in joined.outputs[number] if not alias.startswith("p_")]
    n = joined.count("n" if task.ranks_items else f"n_scored_{number}")
    whole = {alias.rpartition("_")[0] for alias in given if joined.count(f"n_{alias}") == n}
    scores, threshold = bool(whole & {"score", "squares"}), None
    if "score" in whole and "predicted" not in whole:
        chosen = (
            plan.config.threshold.get(name)
            if isinstance(plan.config.threshold, dict)
            else plan.config.threshold
        )
        threshold = float(chosen) if chosen is not None else DEFAULT_THRESHOLD if unit else None
    columns = ["score"] * scores + ["squares", "p_true"] * ("squares" in whole)
    columns = [f"{column}_{number}" for column in columns]
    if task.ranks_items:
        terms = [term.format(m=f"_{number}") for metric in plan.metrics for term in metric.terms.values()]
        columns = [term for term in terms if term in joined.columns]
    by_class = [f"p_{position}_{number}" for position in range(len(names.classes)) if "squares" in whole]
    ranking = {1: f"score_{number}"} if scores and task.has_positive else dict(enumerate(by_class))
    predicts = "predicted" in whole or threshold is not None
    model = Model(name, number, n, predicts, scores, scores and unit, ranking)
    return model, {
        "number": number,
        "columns": columns,
        "by_class": [(alias, alias in joined.columns) for alias in by_class],
        "threshold": threshold,
        "predicts": f"predicted_{number}" in given and model.predicts,
        "given": given,
        "probabilities": model.probabilities,
    }
