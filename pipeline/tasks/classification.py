"""What binary and multiclass tasks share: the label is a class, and a model predicts one or scores them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from ... import sql
from ..config import Config
from ..engines import Engine
from ..errors import BoresightError, listing
from ..measure.columns import DriftColumn
from ..measure.tallies import Floats
from .base import Joining, Table, Task, answer_columns
from .model import Model
from .suspects import doubted_classes


class Classification(Task):
    settings: tuple[str, ...] = ("classes", "class_names", "metric.costs")
    primary = "error"
    loss = "cost"
    detail_tables = ("confusion",)

    def check_config(self, config: Config) -> None:
        pairs = [
            (self.class_key(cost.actual), self.class_key(cost.predicted)) for cost in config.metric.costs
        ]
        if any(actual == predicted for actual, predicted in pairs) or len(set(pairs)) < len(pairs):
            raise BoresightError(
                "metric.costs: give each mistake once, with two different classes. Being right costs 0."
            )
        if config.classes and len(set(map(self.class_key, config.classes))) < len(config.classes):
            raise BoresightError(
                "classes: a class is listed twice. Case does not matter, and 1, 1.0 and true are one."
            )
        self._check_class_names(config)

    def _check_class_names(self, config: Config) -> None:
        """A class's own name must stay that class, or files that already use it would be misread."""
        key, renamed = self.class_key, self.class_names(config)
        for name, class_name in config.class_names.items():
            if key(renamed[key(name)]) != key(class_name):
                raise BoresightError(
                    f"class_names: {name!r} is there twice. Case does not matter, and 1, 1.0 and true are one."
                )
        classes = [*renamed.values(), *(config.classes or ()), *filter(None, [config.positive])]
        for name in classes:
            if key(other := renamed.get(key(name), name)) != key(name):
                raise BoresightError(
                    f"class_names: {name!r} is used as a class's name, and also stands for the class {other!r}. "
                    "Call each class by one name in the config. To recode one column alone, use [derive]."
                )

    def default_label(self, config: Config, dataset: str) -> str:
        given = str(config.datasets[dataset].default_label)
        name = self.class_names(config).get(self.class_key(given), given)
        if config.classes and self.class_key(name) not in map(self.class_key, config.classes):
            raise BoresightError(
                f"datasets.{dataset}.default_label: {given!r} is not one of `classes`: {listing(config.classes)}."
            )
        return name

    def join(self, joined: Table, inputs: Mapping[str, str], joining: Joining) -> str:
        coded = ["actual"]
        coded += [
            c.of(model.number).alias
            for model in joining.models
            for c in model.outputs
            if c.kind == "predicted"
        ]
        return sql.subquery(
            "tasks/numbered",
            joined=joined.sql,
            classes=joining.classes,
            coded=coded,
            others=joined.without(coded),
        )

    def priced(self, engine: Engine, examples: str, models: Iterable[Model], costs: Floats) -> str:
        truth, guess = np.nonzero(costs != 1 - np.eye(len(costs)))
        listed = pl.DataFrame({"truth": truth, "guess": guess, "cost": costs[truth, guess]})
        return sql.subquery(
            "tasks/priced",
            examples=examples,
            models=[model.number for model in models if model.predicts],
            costs=engine.register(listed) if listed.height else None,
        )

    def suspects(self, engine: Engine, examples: str, models: Sequence[Model], most: int) -> pl.DataFrame:
        return doubted_classes(engine, examples, models, most)

    def drift_columns(
        self, models: Iterable[Model], classes: tuple[str, ...], labelled: bool
    ) -> list[DriftColumn]:
        return list(answer_columns(DriftColumn("", "", "coded", "output", classes), models, labelled))

    def shown(self, values: pl.Series, classes: Sequence[str]) -> pl.Series:
        return pl.Series(values.name, classes, pl.String).gather(values.cast(pl.Int64))

    written = shown
