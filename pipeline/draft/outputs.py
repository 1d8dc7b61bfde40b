"""The task, and the columns that hold the models' outputs."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from ..inputs.classes import binary_key
from . import names
from .sample import NEARLY_ALL, SampledColumn, share

FEW_CLASSES = 20
USEFUL_AUC = 0.55


@dataclass
class Outputs:
    patterns: dict[str, str] = field(default_factory=dict)
    """By their key of `[columns]`."""
    columns: list[SampledColumn] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    """Empty unless the config must list them."""
    classes: list[str] = field(default_factory=list)
    """Empty unless the config must list them."""
    positive: str | None = None
    has_threshold: bool = True
    """False for scores that are no probabilities, and come with no predicted class."""


Resemblance = Callable[[SampledColumn, SampledColumn], float]
"""Of an output and the truth: above 0 where the output is closer to the truth than a constant is."""


@dataclass(frozen=True)
class GuessedTask:
    """A task with a row for each example, and how its outputs are found among a file's columns, given the truth."""

    name: str
    outputs: Callable[[SampledColumn | None, Sequence[SampledColumn]], Outputs]
    resemblance: Resemblance


def named(columns: Iterable[SampledColumn]) -> tuple[list[SampledColumn], list[SampledColumn]]:
    """The columns that are called predictions, and those that are called scores."""
    predictions, scores = [], []
    for column in columns:
        is_output = column.words & names.OUTPUT_WORDS and not column.words & names.NOT_OUTPUT_WORDS
        if not is_output or column.kind in ("time", "vector", None):
            continue
        # `credit_score` is a feature, while `score_a` and `a.score` may be models'.
        is_named = names.words(column.name)[0] in names.PLAIN_OUTPUT_WORDS or column.name.endswith(".score")
        if not column.words & names.SCORE_WORDS:
            predictions.append(column)
        elif column.kind == "number" and (column.is_probability or is_named):
            scores.append(column)

    def plainest(some: list[SampledColumn]) -> list[SampledColumn]:
        return [column for column in some if column.words <= names.PLAIN_OUTPUT_WORDS][:1] or some

    return plainest(predictions), plainest(scores)


def task_of(truth: SampledColumn | None, columns: Sequence[SampledColumn]) -> GuessedTask:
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
    if shown.kind != "number" or _by_class(shown, columns):
        return _MULTICLASS
    if predictions and truth:
        exact = share(predictions[0].keys == truth.keys)
        is_class = not predictions[0].has_fractions and (len(counts) <= FEW_CLASSES or exact > 0.5)
    else:
        is_class = len(counts) <= FEW_CLASSES and not any(column.has_fractions for column in columns)
    return _MULTICLASS if is_class else _REGRESSION


def _multiclass(truth: SampledColumn | None, columns: Sequence[SampledColumn]) -> Outputs:
    predictions, _ = named(columns)
    shown = truth or next(iter(predictions), None)
    by_class = _by_class(shown, columns) if shown else {}
    probabilities = [column for group in by_class.values() for column in group.values()]
    predictions = [column for column in predictions if column not in probabilities]
    if truth and not by_class:
        predictions = _or_alike(predictions, truth, columns, _same_classes)
    outputs = _combined({"prediction": _names(predictions), "probability": list(by_class)}, columns)
    outputs.columns = [*predictions, *probabilities]
    if outputs.patterns.get("probability") == "{class}":
        outputs.classes = _names(probabilities)
    return outputs


def _regression(truth: SampledColumn | None, columns: Sequence[SampledColumn]) -> Outputs:
    predictions, scores = named(columns)
    predictions = predictions or scores
    if truth:
        predictions = _or_alike(predictions, truth, columns, _near_numbers)
    outputs = _combined({"prediction": _names(predictions)}, columns)
    outputs.columns = predictions
    return outputs


def _or_alike(
    predictions: list[SampledColumn],
    truth: SampledColumn,
    columns: Sequence[SampledColumn],
    resemblance: Resemblance,
) -> list[SampledColumn]:
    """The columns that are called predictions; or else those that resemble the truth, each as a model."""
    # Among models with names of their own, one may happen to be called ForecastPro.
    by_chance = len(predictions) == 1 and not predictions[0].words <= names.PLAIN_OUTPUT_WORDS
    if predictions and not by_chance:
        return predictions
    alike = [column for column in columns if resemblance(column, truth) > 0]
    return alike if len(alike) > 2 * len(predictions) else predictions


def _near_numbers(output: SampledColumn, truth: SampledColumn) -> float:
    both = pl.DataFrame({"output": output.numbers, "truth": truth.numbers}).drop_nulls()
    error = (pl.col("output") - pl.col("truth")).abs().sum()
    spread = (pl.col("truth") - pl.col("truth").median()).abs().sum()
    return float(both.select((1 - error / spread).fill_nan(0)).item())


def _same_classes(output: SampledColumn, truth: SampledColumn) -> float:
    if output.has_fractions or share(output.keys.is_in(list(truth.classes))) < NEARLY_ALL:
        return 0
    counts = [count for _, count in truth.classes.values()]
    return share(output.keys == truth.keys) - sum(count**2 for count in counts) / sum(counts) ** 2 - 0.05


def _binary(truth: SampledColumn | None, columns: Sequence[SampledColumn]) -> Outputs:
    predictions, scores = named(columns)
    scores = scores or [column for column in predictions if column.has_fractions]
    predictions = [column for column in predictions if not column.has_fractions]
    shown = truth or next(iter(predictions), None)
    classes = list(shown.classes)[:2] if shown else ["1"]
    by_class = _by_class(shown, columns) if shown else {}
    if predictions:  # the confidence in whichever class was predicted says nothing of the positive one
        scores = [
            column for column in scores if not (column.is_probability and share(column.numbers >= 0.5) == 1)
        ]
    if set(classes) <= {"0", "1"}:
        positive = "1"
    elif by_class:
        positive = next(iter(next(iter(by_class.values()))))
    elif shown and scores:
        spoken = [key for key in classes if key in scores[0].words]
        positive = max(
            spoken or classes, key=lambda key: _auc(scores[0], next(iter(predictions), shown), key)
        )
    else:
        positive = classes[-1]
    if by_class:
        scores = [group[positive] for group in by_class.values()]
    if truth and not predictions and not scores:
        predictions = [column for column in columns if _same_classes(column, truth) > 0]
    if truth and not predictions and not scores:
        numeric = [column for column in columns if column.kind == "number"]
        candidates = [column for column in numeric if not column.words & names.SEGMENT_WORDS]
        scores = [column for column in candidates if _auc(column, truth, positive) > USEFUL_AUC]
    outputs = _combined({"prediction": _names(predictions), "score": _names(scores)}, columns)
    probabilities = [column for group in by_class.values() for column in group.values()]
    outputs.columns = [*predictions, *scores, *probabilities]
    outputs.has_threshold = "prediction" in outputs.patterns or all(score.is_probability for score in scores)
    if shown and not set(classes) <= {"0", "1"}:
        outputs.positive = shown.classes[positive][0]
    if shown and len(shown.classes) > 2:
        outputs.classes = [shown.classes[key][0] for key in classes]
    return outputs


def _names(columns: Iterable[SampledColumn]) -> list[str]:
    return [column.name for column in columns]


def _auc(score: SampledColumn, truth: SampledColumn, positive: str) -> float:
    both = pl.DataFrame({"score": score.numbers, "is": truth.keys == positive}).drop_nulls()
    positives = int(both["is"].sum())
    pairs = positives * (both.height - positives)
    ranks = float(both["score"].rank().filter(both["is"]).sum())
    return (ranks - positives * (positives + 1) / 2) / pairs if pairs else 0.5


def _by_class(truth: SampledColumn, columns: Sequence[SampledColumn]) -> dict[str, dict[str, SampledColumn]]:
    """Patterns such as `p_{class}` whose columns cover the classes and add up to 1."""
    found: dict[str, dict[str, SampledColumn]] = {}
    for column in filter(lambda column: column.is_probability, columns):
        name = column.name
        edges = [0, *(match.end() for match in re.finditer(r"[\W_]|(?<=\D)(?=\d)", name))]
        ends = [*(match.start() for match in re.finditer(r"[\W_]", name)), len(name)]
        for start, end in ((start, end) for start in edges for end in ends if start < end):
            if (key := binary_key(name[start:end])) in truth.classes:
                found.setdefault(f"{name[:start]}{{class}}{name[end:]}", {})[key] = column

    def adds_up(group: dict[str, SampledColumn]) -> bool:
        total = pl.select(pl.sum_horizontal(column.numbers for column in group.values())).to_series()
        return share(total.is_between(0.9, 1.05)) > 0.8

    return {
        pattern: group
        for pattern, group in found.items()
        if len(group) == len(truth.classes) > 1 and adds_up(group)
    }


def _combined(found: dict[str, list[str]], columns: Sequence[SampledColumn]) -> Outputs:
    """A pattern for each kind of output. Where one kind has a column for each model, all that are kept do."""
    found = {key: some for key, some in found.items() if some}
    if all(len(some) == 1 for some in found.values()):
        return Outputs({key: some[0] for key, some in found.items()})
    templates = {key: names.template(some, "{model}") for key, some in found.items() if len(some) > 1}
    models = max((models for _, models in templates.values()), key=len)
    patterns = {key: pattern for key, (pattern, own) in templates.items() if set(own) <= set(models)}
    start, _, end = next(iter(patterns.values())).partition("{model}")
    matching = sum(column.name.startswith(start) and column.name.endswith(end) for column in columns)
    return Outputs(patterns, models=models if matching != len(models) or not start + end else [])


_BINARY = GuessedTask("binary", _binary, _same_classes)
_MULTICLASS = GuessedTask("multiclass", _multiclass, _same_classes)
_REGRESSION = GuessedTask("regression", _regression, _near_numbers)
