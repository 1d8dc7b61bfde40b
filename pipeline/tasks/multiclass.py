"""Multiclass classification: a model predicts a class, or gives a probability for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from ... import sql
from ...checks import valid_rows
from ..config import Config
from ..engines import Engine
from ..errors import BoresightError
from ..inputs.classes import class_key, natural_order
from ..inputs.spec import OutputColumn, Vocabulary
from ..measure.metric import Metric
from .base import Joining, Table, WrittenOutput
from .classes import SeenClasses
from .classification import Classification
from .model import JoinedModel, Model, StagedModel

MOST_CLASSES = 2000


class Multiclass(Classification):
    name = "multiclass"
    schema = valid_rows.MULTICLASS
    overall = ("error", "cost", "macro_f1", "mcc", "macro_auc", "log_loss")

    def check_config(self, config: Config) -> None:
        if any(
            columns.probability and "{class}" not in columns.probability for columns in config.all_columns
        ):
            raise BoresightError('columns.probability needs {class} in its name, as in "p_{class}".')
        if all(any(getattr(c, key) for c in config.all_columns) for key in ("probability", "confidence")):
            raise BoresightError(
                "columns.confidence adds nothing to columns.probability. Take one of them out."
            )
        super().check_config(config)

    def classes(self, config: Config, vocabulary: Vocabulary, seen: SeenClasses) -> tuple[str, ...]:
        """Those of the config or of the probability columns, and then the others that were seen."""
        listed = {class_key(name): name for name in config.classes or vocabulary.probability_classes}
        if not config.classes:
            listed = {key: seen.shown.get(key, name) for key, name in listed.items()}
        others = sorted((name for key, name in seen.shown.items() if key not in listed), key=natural_order)
        if len(listed) + len(others) > MOST_CLASSES:
            raise BoresightError(
                f"There are {len(listed) + len(others):,} classes, and the limit is {MOST_CLASSES:,}. "
                'If the labels are quantities, set task = "regression".'
            )
        return (*listed.values(), *others)

    def revise(self, vocabulary: Vocabulary, config: Config, seen: SeenClasses) -> Vocabulary:
        """`NA` is a class among names, as Namibia is; but no class among numbers."""
        return seen.with_blanks(vocabulary, config) if seen.are_numbers() else vocabulary

    def join(self, joined: Table, inputs: Mapping[str, str], joining: Joining) -> str:
        return sql.subquery(
            "tasks/picked",
            joined=super().join(joined, inputs, joining),
            models=[
                (model.number, classes) for model in joining.models if (classes := _scored_classes(model))
            ],
        )

    def added_in_join(self, model: StagedModel, joining: Joining) -> list[str]:
        return [f"p_true_{model.number}", f"score_{model.number}"] if _scored_classes(model) else []

    def model(self, joined: JoinedModel, config: Config, classes: Sequence[str]) -> Model:
        model = super().model(joined, config, classes)
        if "score" in joined.complete:
            return replace(model, scores=True, only_confidence=True)
        if "squares" not in joined.complete:
            return model
        columns = {number: OutputColumn("p", model.number, number).alias for number in range(len(classes))}
        return replace(model, scores=True, probabilities=True, score_columns=columns)

    def examples(self, engine: Engine, examples: Table, models: Sequence[Model]) -> str:
        present = set(examples.columns)
        given = {column: column in present for model in models for column in model.score_columns.values()}
        return engine.view(
            "tasks/multiclass",
            examples=examples.sql,
            probabilities=given.items(),
            models=[model.number for model in models if model.probabilities],
            calibrated=[model.number for model in models if model.has_calibration],
            others=examples.without(given),
        )

    def adapted(self, metric: Metric) -> Metric:
        return replace(metric, for_each_class=metric.per_class)

    def written_scores(
        self, rows: pl.DataFrame, model: Model, config: Config, classes: Sequence[str]
    ) -> Iterator[WrittenOutput]:
        if model.only_confidence:
            yield WrittenOutput("confidence", rows[model.column("score")])
        for number, column in model.score_columns.items():
            yield WrittenOutput("probability", rows[column], classes[number])


def _scored_classes(model: StagedModel) -> list[int]:
    return [column.class_number for column in model.outputs if column.class_number is not None]
