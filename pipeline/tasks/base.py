"""What every task supplies, with the defaults of a task that has no classes."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from ..config import Cost
from ..inputs.classes import class_key
from ..measure.columns import DriftColumn
from ..measure.tallies import Floats
from .model import LONE_MODEL, Model


class Task:
    name: str
    primary: str
    """The default primary metric."""
    loss: str
    """The metric whose value on one example says how bad that example is, where the primary one cannot."""
    overall: tuple[str, ...]
    """The metrics of overall quality, which are expected to agree on the best model."""
    detail_tables: tuple[str, ...] = ()
    """The tables of the store that only some tasks fill."""
    label = "label"
    """The key of `[columns]` that holds the truth."""
    outputs: tuple[str, ...]
    """The keys of `[columns]` that a model's output may sit in."""
    has_positive = False
    ranks_items = False
    has_classes = False
    predicts_numbers = False

    def class_key(self, name: str) -> str:
        """What all spellings of one class share."""
        return class_key(name)

    def positive(self, classes: Sequence[str]) -> str | None:
        """The class that scores and per-class metrics speak of, if the task has one."""
        return None

    def class_of_curve(self, classes: Sequence[str], target: int) -> str | None:
        """What the store's `class` column says of the curve of the class with this number."""
        return classes[target]

    def threshold_costs(self, costs: Floats) -> tuple[float, float]:
        """What a miss and a false alarm cost, on the curve of one class against the rest."""
        return 1.0, 1.0

    def cost_matrix(self, costs: Sequence[Cost], classes: Sequence[str]) -> Floats:
        """Rows are the truth. A cost of a class that is not among `classes` is left out."""
        numbers = {self.class_key(name): number for number, name in enumerate(classes)}
        matrix = 1 - np.eye(len(classes))
        for cost in costs:
            actual, predicted = self.class_key(cost.actual), self.class_key(cost.predicted)
            if actual in numbers and predicted in numbers:
                matrix[numbers[actual], numbers[predicted]] = cost.cost
        return matrix

    def shown(self, values: pl.Series, classes: Sequence[str]) -> pl.Series:
        """Labels or predictions of the examples as text for the store; null where an example has no single one."""
        return values.clear(len(values))

    def drift_columns(
        self, models: Iterable[Model], classes: tuple[str, ...], labelled: bool
    ) -> list[DriftColumn]:
        """The outputs and the label, as columns to compare between datasets."""
        return []


def answer_columns(answer: DriftColumn, models: Iterable[Model], labelled: bool) -> list[DriftColumn]:
    """Each model's prediction and score, and the label. Predictions and labels are of the kind of `answer`."""
    columns = []
    for model in models:
        suffix = "" if model.name == LONE_MODEL else f":{model.name}"
        if model.predicts:
            columns.append(answer._replace(name=f"prediction{suffix}", alias=model.column("predicted")))
        if model.scores:
            columns.append(DriftColumn(f"score{suffix}", model.column("score"), "number", "output"))
    if labelled:
        columns.append(answer._replace(name="label", alias="actual", source="label"))
    return columns
