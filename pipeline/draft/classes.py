"""Classes that the labels and the predictions spell differently, and labels that are none."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from . import skill
from .sample import SampledColumn

PLACEHOLDERS = ("-1", "-100", "-999")
USUAL = {"negative": "0", "neg": "0", "positive": "1", "pos": "1"}
MOST_RECODED = 100


def class_names(predictions: Sequence[SampledColumn], truth: SampledColumn) -> dict[str, str]:
    """The label that each predicted class stands for, where no predicted class is a label. Else nothing."""
    names: dict[str, str] = {}
    for column in predictions:
        if column.has_fractions or truth.has_fractions or column.classes.keys() & truth.classes.keys():
            continue
        keys = {key: USUAL.get(key) or re.sub(r"^label_(?=\d+$)", "", key) for key in column.classes}
        if not set(keys.values()) <= truth.classes.keys():
            keys = recoding(column, truth)
        names |= {column.classes[key][0]: truth.classes[label][0] for key, label in keys.items()}
    return dict(sorted(names.items()))


def recoding(column: SampledColumn, truth: SampledColumn) -> dict[str, str]:
    """The label that each predicted class goes with, if each has its own, and luck does not explain that."""
    if not 2 <= len(column.classes) == len(truth.classes) <= MOST_RECODED:
        return {}
    pairs = pl.DataFrame({"predicted": column.keys, "label": truth.keys}).drop_nulls()
    counts = pairs.group_by("predicted", "label").len()
    recalls = counts.with_columns(pl.col("len") / pl.col("len").sum().over("label"))
    best = recalls.sort("len", "label").unique("predicted", keep="last")
    keys = dict(best.select("predicted", "label").rows())
    if len(set(keys.values())) < len(column.classes) or all(key == label for key, label in keys.items()):
        return {}
    recoded = replace(column, cells=column.keys.replace(keys))
    return keys if skill.of_classes(recoded, truth) > max(0.5, skill.by_luck(truth)) else {}


def with_class_names(column: SampledColumn, names: Mapping[str, str]) -> SampledColumn:
    keys = {key: names[spelling] for key, (spelling, _) in column.classes.items() if spelling in names}
    return replace(column, cells=column.keys.replace(keys)) if keys else column


def placeholders(truth: SampledColumn, predictions: Sequence[SampledColumn]) -> list[str]:
    """Labels such as -1 that no model predicts, among classes that are counted from 0."""
    unpredicted = [key for key in PLACEHOLDERS if not any(key in column.classes for column in predictions)]
    rest = truth.classes.keys() - set(unpredicted)
    if len(rest) < 2 or not all(map(str.isdecimal, rest)):
        return []
    return [key for key in unpredicted if key in truth.classes]


def without(truth: SampledColumn, keys: Sequence[str]) -> SampledColumn:
    return replace(truth, cells=truth.cells.set(truth.keys.is_in(keys).fill_null(False), None))
