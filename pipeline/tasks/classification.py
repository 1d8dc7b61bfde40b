"""Classification: the label is one of several classes, and a model predicts a class or scores them."""

from collections.abc import Iterable, Sequence

import polars as pl

from ..inputs.classes import class_key
from ..measure.columns import DriftColumn
from ..measure.tallies import Floats
from .base import Task, answer_columns
from .model import Model


class Classification(Task):
    primary = "error"
    loss = "cost"
    detail_tables = ("confusion",)
    has_classes = True

    def shown(self, values: pl.Series, classes: Sequence[str]) -> pl.Series:
        return pl.Series(values.name, classes).gather(values.cast(pl.Int64))

    def drift_columns(
        self, models: Iterable[Model], classes: tuple[str, ...], labelled: bool
    ) -> list[DriftColumn]:
        return answer_columns(DriftColumn("", "", "coded", "output", classes), models, labelled)


class Binary(Classification):
    name = "binary"
    outputs = ("prediction", "score", "probability")
    overall = ("error", "cost", "f1", "mcc", "auc", "average_precision", "log_loss")
    has_positive = True

    def class_key(self, name: str) -> str:
        return class_key(name, binary=True)

    def positive(self, classes: Sequence[str]) -> str:
        return classes[1]

    def class_of_curve(self, classes: Sequence[str], target: int) -> None:
        return None

    def threshold_costs(self, costs: Floats) -> tuple[float, float]:
        return costs[1, 0], costs[0, 1]


class Multiclass(Classification):
    name = "multiclass"
    outputs = ("prediction", "probability")
    overall = ("error", "cost", "macro_f1", "mcc", "macro_auc", "log_loss")
