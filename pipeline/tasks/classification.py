"""What binary and multiclass tasks share: the label is a class, and a model predicts one or scores them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from ... import sql
from ..config import Config
from ..engines import Engine
from ..errors import BoresightError
from ..measure.columns import DriftColumn
from ..measure.tallies import Floats
from .base import Joining, Table, Task, answer_columns
from .model import Model


class Classification(Task):
    settings: tuple[str, ...] = ("classes", "metric.costs")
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

    def drift_columns(
        self, models: Iterable[Model], classes: tuple[str, ...], labelled: bool
    ) -> list[DriftColumn]:
        return list(answer_columns(DriftColumn("", "", "coded", "output", classes), models, labelled))

    def shown(self, values: pl.Series, classes: Sequence[str]) -> pl.Series:
        return pl.Series(values.name, classes, pl.String).gather(values.cast(pl.Int64))

    written = shown
