"""Binary classification: one of two classes is the positive one, and a score speaks of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from ...checks import meanings, valid_rows
from ...checks.findings import Finding
from ..config import Config
from ..engines import Engine
from ..errors import BoresightError, listing, suggestion
from ..inputs.classes import binary_key
from ..inputs.spec import Vocabulary
from ..measure.tallies import Floats
from .base import Table, WrittenOutput
from .classes import SeenClasses
from .classification import Classification
from .model import JoinedModel, Model

DEFAULT_THRESHOLD = 0.5
MOST_STRAYS = 0.2
"""With a larger share outside its two classes, a task is not binary; with less, those rows are bad."""
OTHER_NAMES = (
    "If files name one class in several ways, map them under [class_names], or set `encoding` where an accent is "
    "garbled. Put a label that means no label under `missing_labels`."
)


class Binary(Classification):
    name = "binary"
    schema = valid_rows.BINARY
    settings = (*Classification.settings, "positive", "threshold")
    overall = ("error", "cost", "f1", "mcc", "auc", "average_precision", "log_loss")
    class_key = staticmethod(binary_key)

    def classes(self, config: Config, vocabulary: Vocabulary, seen: SeenClasses) -> tuple[str, str]:
        """The negative class, and the positive one."""
        if config.classes and len(config.classes) != 2:
            raise BoresightError('classes: a binary task has two. List two, or set task = "multiclass".')
        shown = {binary_key(name): name for name in config.classes} if config.classes else seen.shown
        keys = list(shown) if config.classes else seen.commonest()
        positive, found = binary_key(self.named_positive(config)), listing(shown[key] for key in keys)
        if not config.positive and not set(keys[:2]) <= {"0", "1"}:
            raise BoresightError(
                f'Say which class is the positive one, with positive = "...". The classes are {found}. '
                + (OTHER_NAMES if len(keys) != 2 else "")
            )
        if positive not in keys and len(keys) > 1:
            near = suggestion(config.positive or "", shown.values())
            raise BoresightError(
                f"positive: {self.named_positive(config)!r} is not a class.{near} The classes are {found}. "
                + OTHER_NAMES
            )
        negative = next((key for key in keys if key != positive), "0" if positive == "1" else "")
        sides = (seen.labelled, seen.counts - seen.labelled)
        if any(n.total() - n[positive] - n[negative] > max(MOST_STRAYS * n.total(), 2) for n in sides):
            raise BoresightError(
                f'A binary task has two classes, but labels and predictions hold {found}. Set task = "multiclass"; or '
                "list two under `classes`, to quarantine the rest; or map them to two under [derive]. "
                "If the prediction column holds probabilities, name it as the score under [columns]. "
                + OTHER_NAMES
            )
        name = config.positive or shown.get("1", "1")
        return shown.get(negative, negative or f"not {name}"), name

    def revise(self, vocabulary: Vocabulary, config: Config, seen: SeenClasses) -> Vocabulary:
        """`NA` beside two classes is no class. Rows of a third class are bad."""
        if seen.are_numbers() or len(seen.sure) >= 2:
            revised = seen.with_blanks(vocabulary, config)
            if revised != vocabulary:
                return revised
        if len(seen.counts) > 2:
            return replace(vocabulary, classes=self.classes(config, vocabulary, seen))
        return vocabulary

    def named_positive(self, config: Config) -> str:
        return config.positive or "1"

    def positive(self, classes: Sequence[str]) -> str:
        return classes[1]

    def class_of_curve(self, classes: Sequence[str], target: int) -> None:
        return None

    def threshold_costs(self, costs: Floats) -> tuple[float, float]:
        return costs[1, 0], costs[0, 1]

    def model(self, joined: JoinedModel, config: Config, classes: Sequence[str]) -> Model:
        model = super().model(joined, config, classes)
        if "score" not in joined.complete:
            return model
        threshold = None if model.predicts else _threshold(config, joined)
        return replace(
            model,
            predicts=model.predicts or threshold is not None,
            scores=True,
            probabilities=joined.scores_in_unit,
            score_columns={1: model.column("score")},
            threshold=threshold,
        )

    def threshold(self, config: Config, model: str) -> float:
        chosen = _chosen_threshold(config, model)
        return DEFAULT_THRESHOLD if chosen is None else chosen

    def examples(self, engine: Engine, examples: Table, models: Sequence[Model]) -> str:
        cut = {model.column("predicted"): model for model in models if model.threshold is not None}
        return engine.view(
            "tasks/binary",
            examples=examples.sql,
            thresholds=[
                (model.number, model.threshold, column in examples.columns) for column, model in cut.items()
            ],
            models=[model.number for model in models if model.probabilities],
            others=examples.without(cut),
        )

    def doubts(
        self, engine: Engine, dataset: str, examples: str, models: Sequence[Model], classes: Sequence[str]
    ) -> Iterator[Finding]:
        both = [model for model in models if model.probabilities and model.threshold is None]
        numbers = [model.number for model in both]
        row = engine.collect("tasks/binary_ranges", examples=examples, models=numbers).row(0, named=True)
        yield from meanings.only_positives(dataset, classes[1], row["positives"], row["labelled"], row["n"])
        for model in both:
            scores = meanings.ScoreRange(*(row[model.column(name)] for name in meanings.ScoreRange._fields))
            yield from meanings.score_is_confidence(dataset, model.name, classes[0], scores)

    def written_scores(
        self, rows: pl.DataFrame, model: Model, config: Config, classes: Sequence[str]
    ) -> Iterator[WrittenOutput]:
        key = "probability" if config.columns.probability and not config.columns.score else "score"
        for number, column in model.score_columns.items():
            scores = rows[column]
            if config.columns.confidence and model.predicts and model.threshold is None:
                key, is_positive = "confidence", rows[model.column("predicted")] == number
                scores = scores.zip_with(is_positive, (1 - scores).round(15))
            yield WrittenOutput(key, scores, classes[number])


def _chosen_threshold(config: Config, model: str) -> float | None:
    return config.threshold.get(model) if isinstance(config.threshold, dict) else config.threshold


def _threshold(config: Config, model: JoinedModel) -> float | None:
    chosen = _chosen_threshold(config, model.name)
    if chosen is not None:
        return float(chosen)
    return DEFAULT_THRESHOLD if model.scores_in_unit else None
