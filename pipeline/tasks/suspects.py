"""Finds the labels that the models, taken together, doubt most. One scan reads a few columns of each model."""

from collections.abc import Sequence

import polars as pl

from ... import sql
from ..engines import Engine
from .model import Model


def doubted_classes(engine: Engine, examples: str, models: Sequence[Model], most: int) -> pl.DataFrame:
    """The suggestion is the other class that the models predict, each counting by its confidence."""
    predicting = [model for model in models if model.predicts]
    doubted = sql.subquery("tasks/doubted_classes", examples=examples, models=predicting)
    found = _most_doubted(engine, doubted, models, most)
    votes = pl.concat(
        found.select(
            "k1",
            "k2",
            suggested=pl.when(pl.col(model.column("predicted")) != pl.col("actual")).then(
                model.column("predicted")
            ),
            confidence=model.column("score") if model.probabilities else pl.lit(1.0),
        )
        for model in predicting
    )
    winners = (
        votes.drop_nulls("suggested")
        .group_by("k1", "k2", "suggested")
        .agg(pl.col("confidence").sum().round(9))
        .sort("confidence", "suggested", descending=[True, False])
        .unique(["k1", "k2"], keep="first")
    )
    return found.join(winners.drop("confidence"), ["k1", "k2"], maintain_order="left")


def doubted_numbers(engine: Engine, examples: str, models: Sequence[Model], most: int) -> pl.DataFrame:
    predictions = [model.column("predicted") for model in models if model.predicts]
    doubted = sql.subquery("tasks/doubted_numbers", examples=examples, predictions=predictions)
    return _most_doubted(engine, doubted, models, most, "suggested")


def _most_doubted(
    engine: Engine, doubted: str, models: Sequence[Model], most: int, *columns: str
) -> pl.DataFrame:
    answers = [column for model in models for column in model.answer_columns]
    found = engine.collect("tally/suspects", doubted=doubted, columns=[*answers, *columns], most=most)
    return found.sort("doubt", "u", "k2", descending=[True, False, False])
