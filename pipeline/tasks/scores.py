"""Scores: there is no label. Each answer was graded already, and the config's measures hold the grades."""

from typing import Self

from ...checks import valid_rows
from ...sql import Snippet
from ..config import Config
from ..errors import BoresightError
from .base import Task


class Scores(Task):
    name = "scores"
    schema = valid_rows.SCORES
    settings = ("columns.trial",)
    label = None
    overall = ()

    def configured(self, config: Config) -> Self:
        """The measure behind the primary metric stands for the label: an example is measurable once it is graded."""
        if not config.measures:
            raise BoresightError(
                'A scores task needs a measure. For a column named passed, add [measures.passed] better = "higher".'
            )
        task = super().configured(config)
        task.primary = task.loss = task.measures[0].name
        primary = task.metric(config.metric.primary or task.primary)
        graded = task.measures[primary.measure if primary and primary.measure else 0]
        task.measurable = Snippet(graded.valued)
        if any(columns.trial for columns in config.all_columns):
            task.row_keys = ("trial",)
        return task
