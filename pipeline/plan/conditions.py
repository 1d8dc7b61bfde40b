"""Conditions on feature columns, written as rules that select the same examples when pasted under `[tags]`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from ..inputs.read import fold
from ..inputs.rules import FileColumn, on_nothing
from .attributes import Feature
from .catalog import Catalog


class Condition(NamedTuple):
    """A number from `low` and below `high`; or a category's `value`; or, with none of them, a null."""

    column: str
    """The feature's alias."""
    value: str | None = None
    low: float | None = None
    high: float | None = None


class Taggable(NamedTuple):
    """A feature that a rule may use."""

    feature: Feature
    reads_as: pl.DataType
    """What a rule takes the column for at first. A category such as a postcode is taken for a number."""
    is_derived: bool

    def text(self, condition: Condition) -> str:
        name, value = _quoted(self.feature.name), condition.value
        if condition.low is not None or condition.high is not None:
            ends = ((">=", condition.low), ("<", condition.high))
            return " and ".join(f"{name} {sign} {_number(end)}" for sign, end in ends if end is not None)
        if self.feature.kind == "category" and self.reads_as != pl.String:
            if self.is_derived and value is not None and not self.reads_as.is_temporal():
                return f"{name} = {value}"
            # Comparing with text makes a rule read numbers as text, but not truth values; `trim` always does.
            if not self.is_derived and (value is None or self.reads_as == pl.Boolean):
                name = f"trim({name})"
        return f"{name} is null" if value is None else "{} = '{}'".format(name, value.replace("'", "''"))


def taggable(
    features: Sequence[Feature], catalogs: Sequence[Catalog], outputs: set[str]
) -> Iterator[Taggable]:
    """Not what is made of a model's output, whose folded names are `outputs`; and not what no rule can compare."""
    for feature in features:
        value = next(filter(None, (catalog.value(feature.name, None) for catalog in catalogs)), None)
        if value is None or any(fold(root.name) in outputs for root in value.roots()):
            continue
        dtype, is_derived = on_nothing(value).dtype, not isinstance(value, FileColumn)
        unseen = not is_derived and fold(value.name) not in catalogs[0].kinds.known
        if feature.kind == "number":
            fits = dtype.is_numeric() or unseen
        else:
            fits = not is_derived or dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Date)
        if fits and feature.kind != "vector":
            yield Taggable(feature, dtype, is_derived)


def rule(conditions: Sequence[Condition], features: Mapping[str, Taggable]) -> str:
    return " and ".join(features[condition.column].text(condition) for condition in conditions)


def _quoted(name: str) -> str:
    """Bare where SQL would read it as that column."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        try:
            if pl.sql_expr(f"{name} is null and {name} < 1").meta.root_names() == [name, name]:
                return name
        except pl.exceptions.PolarsError:
            pass
    return '"{}"'.format(name.replace('"', '""'))


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
