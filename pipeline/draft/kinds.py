"""The tasks with a row for each example: which one the data suggests, and how each finds and tries its outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..errors import listing
from ..inputs.classes import binary_key
from . import names, skill
from .classes import recoding
from .outputs import Outputs, adds_up, by_class, is_confidence, likeliest, named
from .sample import NEARLY_ALL, SampledColumn, called, share

FEW_CLASSES = 20
USEFUL = 0.1
"""The skill from which a column with no telling name may be a model's."""
MOST_STRANGERS = 0.2
"""The share of predictions that may be of classes that no sampled label has."""

Columns = Sequence[SampledColumn]


@dataclass(frozen=True)
class GuessedTask:
    name: str
    outputs: Callable[[SampledColumn | None, Columns], Outputs]
    """Finds them among a file's columns, given the truth of each row."""
    misfit: Callable[[Outputs, SampledColumn], str | None]
    """Why the outputs and the truth cannot be compared."""
    skill: Callable[[SampledColumn, SampledColumn], float]
    """Of a prediction."""
    default_keys: tuple[str, ...] = ("prediction",)
    """The outputs that a run finds by their own names."""

    def skills(self, outputs: Outputs, truth: SampledColumn) -> dict[str, float]:
        """Of each output, by its name."""
        skills = {column.name: self.skill(column, truth) for column in outputs.of("prediction")}
        for column in outputs.of("score"):
            skills[column.name] = skill.of_scores(column, truth, binary_key(outputs.positive or "1"))
        if not outputs.of("score"):
            for pattern, group in outputs.by_class.items():
                skills[pattern] = skill.of_classes(likeliest(group), truth)
        return skills


def task_of(truth: SampledColumn | None, columns: Columns) -> GuessedTask:
    """The task that the labels and outputs suggest. `truth` has a row for each row of `columns`."""
    predictions, scores = named(columns)
    shown = truth or next(iter(predictions), None)
    if shown is None:
        return _BINARY
    if shown.has_fractions:
        return _REGRESSION
    counts = [count for _, count in shown.classes.values()]
    if len(counts) <= 2 or (len(scores) == 1 and not predictions and sum(counts[:2]) >= 0.99 * sum(counts)):
        return _BINARY
    if shown.kind != "number" or by_class(shown, columns):
        return _MULTICLASS
    if predictions and truth:
        exact = share(predictions[0].keys == truth.keys)
        is_class = not predictions[0].has_fractions and (len(counts) <= FEW_CLASSES or exact > 0.5)
    else:
        is_class = len(counts) <= FEW_CLASSES and not any(column.has_fractions for column in columns)
    return _MULTICLASS if is_class else _REGRESSION


def _multiclass(truth: SampledColumn | None, columns: Columns) -> Outputs:
    predictions, scores = named(columns)
    shown = truth or next(iter(predictions), None)
    outputs = Outputs(by_class=by_class(shown, columns) if shown else {})
    outputs.found["prediction"] = [column for column in predictions if column not in outputs.columns]
    if truth and not outputs.by_class:
        outputs = _or_alike(predictions, truth, columns, _same_classes)
    if not outputs.by_class and len(predictions) == len(scores) == 1:
        is_drafted = outputs.found["prediction"] == predictions
        if is_drafted and is_confidence(scores[0], predictions[0]):
            outputs.found["confidence"] = scores
    if list(outputs.by_class) == ["{class}"]:
        outputs.classes = [column.name for column in outputs.by_class["{class}"].values()]
    return outputs


def _regression(truth: SampledColumn | None, columns: Columns) -> Outputs:
    predictions, scores = named(columns)
    predictions = [column for column in scores if column.part] or predictions or scores
    if truth:
        return _or_alike(predictions, truth, columns, skill.of_numbers)
    return Outputs({"prediction": predictions})


def _binary(truth: SampledColumn | None, columns: Columns) -> Outputs:
    predictions, scores = named(columns)
    fractions = [column for column in predictions if column.has_fractions]
    scores = [column for column in [*scores, *fractions] if column.part] or scores or fractions
    predictions = [column for column in predictions if not column.has_fractions]
    shown = truth or next(iter(predictions), None)
    is_chosen = any(column.part for column in scores)
    outputs = Outputs(by_class=by_class(shown, columns) if shown and not is_chosen else {})
    if len(scores) == 2 and adds_up(scores):  # one model's two classes, and not two models
        scores = scores[1:]
    if predictions and len(scores) == len(predictions) and all(map(is_confidence, scores, predictions)):
        outputs.found["confidence"], scores = scores, []

    positive = _positive(shown, outputs, scores, predictions) if shown else "1"
    if outputs.by_class:
        outputs.found, scores = {}, [group[positive] for group in outputs.by_class.values()]
    if truth and not predictions and len(scores) == 1:
        # Beside another column for the truth, a `label` that the score separates is the model's decision.
        label = called(columns, ["label"])
        if label and _same_classes(label, truth) > 0 and skill.of_scores(scores[0], label, positive) == 1:
            predictions = [label]
    if truth and not predictions and not scores:
        outputs.is_named = False
        predictions = _alike(truth, columns, _same_classes)
    if truth and not predictions and not scores:
        numbers = [column for column in columns if not column.words & names.SEGMENT_WORDS]
        scores = _alike(truth, numbers, lambda column, truth: skill.of_scores(column, truth, positive))
    outputs.found = {"prediction": predictions, "score": scores} | outputs.found
    if shown and not set(list(shown.classes)[:2]) <= {"0", "1"}:
        outputs.positive = shown.classes[positive][0]
    if shown and len(shown.classes) > 2:
        outputs.classes = [spelling for spelling, _ in shown.classes.values()][:2]
    return outputs


def _positive(shown: SampledColumn, outputs: Outputs, scores: Columns, predictions: Columns) -> str:
    """The class that high scores speak for. With no scores, the one whose name is no denial, or else the rarer."""
    classes = list(shown.classes)[:2]
    if set(classes) <= {"0", "1"}:
        return "1"
    if scores and not outputs.by_class:
        decided = predictions[0] if predictions and set(classes) <= set(predictions[0].classes) else shown
        spoken = [key for key in classes if key in scores[0].words]
        return max(spoken or classes, key=lambda key: skill.of_scores(scores[0], decided, key))
    # yardstick takes the class of the first column for the event.
    ranked = list(next(iter(outputs.by_class.values()))) if outputs.by_class else classes[::-1]
    return min(
        ranked, key=lambda key: key in ("0", "-1") or bool(names.NEGATIVE_WORDS & set(names.words(key)))
    )


def _or_alike(
    predictions: list[SampledColumn],
    truth: SampledColumn,
    columns: Columns,
    resemblance: Callable[[SampledColumn, SampledColumn], float],
) -> Outputs:
    """The columns that are called predictions; or else those that resemble the truth, each as a model."""
    # Among models with names of their own, one may happen to be called ForecastPro.
    by_chance = len(predictions) == 1 and not predictions[0].words <= names.PLAIN_OUTPUT_WORDS
    if not predictions or (by_chance and not predictions[0].part):
        alike = _alike(truth, columns, resemblance)
        if len(alike) > 2 * len(predictions):
            return Outputs({"prediction": alike}, is_named=False)
    return Outputs({"prediction": predictions})


def _alike(
    truth: SampledColumn, columns: Columns, resemblance: Callable[[SampledColumn, SampledColumn], float]
) -> list[SampledColumn]:
    """The columns that follow the truth, but for copies of it."""
    unlike = names.NOT_OUTPUT_WORDS | names.TRUTH_WORDS
    return [
        column for column in columns if not column.words & unlike and USEFUL < resemblance(column, truth) < 1
    ]


def _same_classes(output: SampledColumn, truth: SampledColumn) -> float:
    if output.has_fractions or share(output.keys.is_in(list(truth.classes))) < NEARLY_ALL:
        return 0
    return skill.of_classes(output, truth)


def _classes_misfit(outputs: Outputs, truth: SampledColumn) -> str | None:
    for column in outputs.of("prediction"):
        if share(~column.keys.is_in(list(truth.classes))) > MOST_STRANGERS and len(truth.classes) <= 100:
            return f"{column.name!r} holds {_examples(column)}, but the labels are {_examples(truth)}"
        if recoding(column, truth) and len(truth.classes) > 2 and skill.of_classes(column, truth) < 0.5:
            return f"{column.name!r} seems to number the classes in another order than the labels do"
    return _not_numbers(outputs.of("score"))


def _binary_misfit(outputs: Outputs, truth: SampledColumn) -> str | None:
    if share(truth.keys.is_in(list(truth.classes)[:2])) < NEARLY_ALL:
        return f"the labels have more than two classes: {_examples(truth)}"
    if len(truth.classes) == 1 and set(truth.classes) <= {"0", "1"}:
        return _not_numbers(outputs.columns)
    return _classes_misfit(outputs, truth)


def _numbers_misfit(outputs: Outputs, truth: SampledColumn) -> str | None:
    return _not_numbers([truth, *outputs.columns])


def _not_numbers(columns: Columns) -> str | None:
    for column in columns:
        if column.kind not in ("number", "boolean"):
            return f"{column.name!r} holds {_examples(column)}, which are no numbers"
    return None


def _examples(column: SampledColumn) -> str:
    return listing(spelling[:40] for spelling, _ in list(column.classes.values())[:4])


_BINARY = GuessedTask("binary", _binary, _binary_misfit, skill.of_classes, ("prediction", "score"))
_MULTICLASS = GuessedTask("multiclass", _multiclass, _classes_misfit, skill.of_classes)
_REGRESSION = GuessedTask("regression", _regression, _numbers_misfit, skill.of_numbers)
KINDS = {task.name: task for task in (_BINARY, _MULTICLASS, _REGRESSION)}
