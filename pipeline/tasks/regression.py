"""Regression: the label is a quantity, and so is a model's prediction."""

from collections.abc import Iterable, Sequence

import polars as pl

from ...checks import valid_rows
from ..measure.columns import DriftColumn
from .base import Task, answer_columns
from .model import Model


class Regression(Task):
    name = "regression"
    schema = valid_rows.REGRESSION
    primary = "mse"
    loss = "mse"
    overall = ("mse", "mae", "mape")
    detail_tables = ("residuals",)

    def shown(self, values: pl.Series, classes: Sequence[str]) -> pl.Series:
        return values.cast(pl.String).str.strip_suffix(".0")

    def read_shown(self, text: str) -> float:
        return float(text)

    def drift_columns(
        self, models: Iterable[Model], classes: tuple[str, ...], labelled: bool
    ) -> list[DriftColumn]:
        return list(answer_columns(DriftColumn("", "", "number", "output"), models, labelled))
