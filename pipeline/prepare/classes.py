"""The task's classes, from the config and from what the files hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..config import Config, Cost
from ..errors import BoresightError, listing, suggestion
from ..inputs import cells
from ..inputs.spec import Vocabulary
from ..measure.tallies import Floats
from ..plan import Plan, natural_order

MOST_CLASSES = 2000
MOST_STRAYS = 0.2
"""With a larger share outside its two classes, a task is not binary; with less, those rows are bad."""


class Spellings:
    """How often each class was seen, and how it is most often spelled. Labels have the first say."""

    def __init__(self, vocabulary: Vocabulary, labels: Counter[str], predictions: Counter[str]) -> None:
        self.counts: Counter[str] = Counter()
        self.labelled: Counter[str] = Counter()
        self.shown: dict[str, str] = {}
        self.all = [*labels, *predictions]
        for seen in (labels, predictions):
            for name, count in sorted(seen.items(), key=lambda item: (-item[1], item[0])):
                self.shown.setdefault(key := vocabulary.key(name), name)
                self.counts[key] += count
                self.labelled[key] += count * (seen is labels)

    def commonest(self) -> list[str]:
        return sorted(self.counts, key=lambda key: (-self.labelled[key], -self.counts[key], key))


def with_blanks(vocabulary: Vocabulary, config: Config, seen: Spellings) -> Vocabulary:
    """`NA` is a class among names, as Namibia is; but no class among numbers, or beside a binary task's two."""
    names = pl.Series(seen.all, dtype=pl.String)
    blank = cells.is_missing(names)
    others = {vocabulary.key(name) for name in names.filter(~blank)}
    numbered = bool(others) and all(key.lstrip("-").isdecimal() for key in others)
    if config.classes or not (numbered or (vocabulary.binary and len(others) >= 2)):
        return vocabulary
    blanks = {
        name for name in names.filter(blank) if vocabulary.key(name) != vocabulary.key(config.positive or "1")
    }
    return replace(vocabulary, blanks=tuple(sorted({*vocabulary.blanks, *blanks})))


def classes_of(plan: Plan, vocabulary: Vocabulary, seen: Spellings) -> tuple[str, ...]:
    """In the order of their numbers. A binary task's positive class is the second."""
    config = plan.config
    if config.classes and len(set(map(vocabulary.key, config.classes))) < len(config.classes):
        raise BoresightError(
            "classes: a class is listed twice. Case does not matter, and 1, 1.0 and true are one."
        )
    if plan.task.has_positive:
        return _two(config, vocabulary, seen)
    classes = {vocabulary.key(name): name for name in config.classes or plan.probability_classes}
    classes = {key: name if config.classes else seen.shown.get(key, name) for key, name in classes.items()}
    others = sorted((name for key, name in seen.shown.items() if key not in classes), key=natural_order)
    if len(classes) + len(others) > MOST_CLASSES:
        raise BoresightError(
            f"There are {len(classes) + len(others):,} classes, and the limit is {MOST_CLASSES:,}. "
            'If the labels are quantities, set task = "regression".'
        )
    return (*classes.values(), *others)


def _two(config: Config, vocabulary: Vocabulary, seen: Spellings) -> tuple[str, str]:
    if config.classes and len(config.classes) != 2:
        raise BoresightError('classes: a binary task has two. List two, or set task = "multiclass".')
    shown = {vocabulary.key(name): name for name in config.classes} if config.classes else seen.shown
    keys = list(shown) if config.classes else seen.commonest()
    positive, found = vocabulary.key(config.positive or "1"), listing(shown[key] for key in keys)
    if not config.positive and not set(keys[:2]) <= {"0", "1"}:
        raise BoresightError(
            f'Say which class is the positive one, with positive = "...". The classes are {found}.'
        )
    if positive not in keys and len(keys) > 1:
        near = suggestion(config.positive or "", shown.values())
        raise BoresightError(
            f"positive: {config.positive or '1'!r} is not a class.{near} The classes are {found}."
        )
    negative = next((key for key in keys if key != positive), "0" if positive == "1" else "")
    sides = (seen.labelled, seen.counts - seen.labelled)
    if any(n.total() - n[positive] - n[negative] > max(MOST_STRAYS * n.total(), 2) for n in sides):
        raise BoresightError(
            f'A binary task has two classes, but labels and predictions hold {found}. Set task = "multiclass"; or '
            "list two under `classes`, to quarantine the rest; or map them to two under [derive]. "
            "If the prediction column holds probabilities, name it as the score under [columns]."
        )
    name = config.positive or shown.get("1", "1")
    return shown.get(negative, negative or f"not {name}"), name


def cost_matrix(costs: Sequence[Cost], classes: Sequence[str], binary: bool) -> Floats:
    """Rows are the truth. A cost of a class that is not among `classes` is left out."""
    key = Vocabulary(binary=binary).key
    numbers = {key(name): number for number, name in enumerate(classes)}
    matrix = 1 - np.eye(len(classes))
    for cost in costs:
        if key(cost.actual) in numbers and key(cost.predicted) in numbers:
            matrix[numbers[key(cost.actual)], numbers[key(cost.predicted)]] = cost.cost
    return matrix
