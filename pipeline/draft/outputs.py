"""The columns that are called outputs, and the patterns by which a config names them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from ..inputs.classes import binary_key
from . import names, skill
from .sample import SampledColumn, share

FEWEST_TO_SHOW_CONFIDENCE = 5

ByClass = dict[str, dict[str, SampledColumn]]
"""By a pattern such as `p_{class}`, each class's column."""


@dataclass
class Outputs:
    found: dict[str, list[SampledColumn]] = field(default_factory=dict)
    """By their key of `[columns]`, a column for each model."""
    by_class: ByClass = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    """Empty unless the config must list them."""
    positive: str | None = None
    """None where the config need not name it."""
    is_named: bool = True
    """False where the columns were found by their values alone."""

    def of(self, key: str) -> list[SampledColumn]:
        return self.found.get(key, [])

    @property
    def columns(self) -> list[SampledColumn]:
        probabilities = [column for group in self.by_class.values() for column in group.values()]
        return [*(column for columns in self.found.values() for column in columns), *probabilities]

    @property
    def used(self) -> list[SampledColumn]:
        """The columns that `patterns` names."""
        patterns, _ = self.patterns([])
        columns = [column for key in patterns for column in self.of(key)]
        if "probability" in patterns:
            columns += [column for group in self.by_class.values() for column in group.values()]
        return columns

    @property
    def has_threshold(self) -> bool:
        """False for scores that are no probabilities, and come with no predicted class."""
        return bool(self.of("prediction")) or all(score.is_probability for score in self.of("score"))

    def patterns(self, beside: Sequence[str]) -> tuple[dict[str, str], list[str]]:
        """What `[columns]` says, and `models` if the patterns need it to tell the outputs from the columns `beside`.

        Where one kind of output has a column for each model, only such kinds are kept.
        """
        found = {key: [column.name for column in columns] for key, columns in self.found.items() if columns}
        if self.by_class and not self.of("score"):
            found["probability"] = list(self.by_class)
        if all(len(some) == 1 for some in found.values()):
            return {key: some[0] for key, some in found.items()}, []
        templates = {key: names.template(some, "{model}") for key, some in found.items() if len(some) > 1}
        models = max((models for _, models in templates.values()), key=len)
        patterns = {key: pattern for key, (pattern, own) in templates.items() if set(own) <= set(models)}
        start, _, end = next(iter(patterns.values())).partition("{model}")
        matching = sum(name.startswith(start) and name.endswith(end) for name in beside)
        return patterns, models if matching != len(models) or not start + end else []


def named(columns: Iterable[SampledColumn]) -> tuple[list[SampledColumn], list[SampledColumn]]:
    """The columns that are called predictions, and those that are called scores."""
    columns = list(columns)
    predictions, scores = [], []
    for column in columns:
        is_output = column.words & names.OUTPUT_WORDS and not column.words & names.NOT_OUTPUT_WORDS
        if not is_output or column.part or column.kind in ("time", "vector", None):
            continue
        # `credit_score` is a feature, while `score_a` and `a.score` may be models'.
        is_named = names.words(column.name)[0] in names.PLAIN_OUTPUT_WORDS or column.name.endswith(".score")
        if not column.words & names.SCORE_WORDS:
            predictions.append(column)
        elif column.kind == "number" and (column.is_probability or is_named):
            scores.append(column)
    predictions.sort(key=lambda column: not column.words & names.SURE_PREDICTION_WORDS)
    scores.sort(key=lambda column: not column.is_probability)

    def best(some: list[SampledColumn], part: str) -> list[SampledColumn]:
        known = [column for column in columns if column.part == part]
        return known or [column for column in some if column.words <= names.PLAIN_OUTPUT_WORDS][:1] or some

    return best(predictions, "prediction"), best(scores, "score")


def is_confidence(score: SampledColumn, predicted: SampledColumn) -> bool:
    """Whether a score is that of whichever class was predicted: it is never below an even share."""
    classes = len(predicted.classes)
    if not score.is_probability or predicted.has_fractions or classes < 2:
        return False
    if classes == 2 and abs(skill.of_scores(score, predicted, next(iter(predicted.classes)))) == 1:
        return False  # a threshold above 0.5 made the classes
    return score.numbers.count() >= FEWEST_TO_SHOW_CONFIDENCE and share(score.numbers >= 1 / classes) == 1


def adds_up(columns: Iterable[SampledColumn]) -> bool:
    total = pl.select(pl.sum_horizontal(column.numbers for column in columns)).to_series()
    return share(total.is_between(0.95, 1.05)) > 0.8


def likeliest(group: dict[str, SampledColumn]) -> SampledColumn:
    """The class whose column is highest in each row."""
    places = pl.select(pl.concat_list(column.numbers for column in group.values()).list.arg_max()).to_series()
    return SampledColumn("", "text", pl.Series(list(group)).gather(places))


def by_class(truth: SampledColumn, columns: Sequence[SampledColumn]) -> ByClass:
    """The patterns whose columns cover the classes and add up to 1."""
    found: ByClass = {}
    for column in filter(lambda column: column.is_probability, columns):
        name = column.name
        edges = [0, *(match.end() for match in re.finditer(r"[\W_]|(?<=\D)(?=\d)", name))]
        ends = [*(match.start() for match in re.finditer(r"[\W_]", name)), len(name)]
        for start, end in ((start, end) for start in edges for end in ends if start < end):
            if (key := binary_key(name[start:end])) in truth.classes:
                found.setdefault(f"{name[:start]}{{class}}{name[end:]}", {})[key] = column
    return {
        pattern: group
        for pattern, group in found.items()
        if len(group) == len(truth.classes) > 1 and adds_up(group.values())
    }
