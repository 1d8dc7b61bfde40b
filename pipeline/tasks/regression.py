"""Regression: the label is a quantity, and so is a model's prediction."""

from collections.abc import Iterable, Sequence

import polars as pl

from ...checks import meanings, schemas, valid_rows
from ...checks.findings import Finding
from ..config import Config
from ..engines import Engine
from ..errors import BoresightError
from ..measure.columns import DriftColumn
from .base import Task, answer_columns
from .model import Model
from .suspects import doubted_numbers


class Regression(Task):
    name = "regression"
    schema = valid_rows.REGRESSION
    primary = "mse"
    loss = "mse"
    overall = ("mse", "mae", "mape")
    detail_tables = ("residuals",)

    def default_label(self, config: Config, dataset: str) -> float:
        given = config.datasets[dataset].default_label
        number = pl.Series([given]).cast(pl.Float64, strict=False).item()
        if number is None or not abs(number) <= schemas.LARGEST:
            raise BoresightError(f"datasets.{dataset}.default_label: {given!r} is not a number.")
        return float(number)

    def doubts(
        self, engine: Engine, dataset: str, examples: str, models: Sequence[Model], classes: Sequence[str]
    ) -> Iterable[Finding]:
        labels = engine.collect("tasks/negative_labels", examples=examples).row(0, named=True)
        return meanings.placeholder_quantities(dataset, meanings.Quantities(**labels))

    def suspects(self, engine: Engine, examples: str, models: Sequence[Model], most: int) -> pl.DataFrame:
        return doubted_numbers(engine, examples, models, most)

    def shown(self, values: pl.Series, classes: Sequence[str]) -> pl.Series:
        return values.cast(pl.String).str.strip_suffix(".0")

    def read_shown(self, text: str) -> float:
        return float(text)

    def drift_columns(
        self, models: Iterable[Model], classes: tuple[str, ...], labelled: bool
    ) -> list[DriftColumn]:
        return list(answer_columns(DriftColumn("", "", "number", "output"), models, labelled))
