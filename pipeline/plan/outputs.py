"""Where a predictions file holds each model's output: a column that names the model, a file each, or columns each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import BoresightError, listing
from ..inputs.read import Layout, fold
from ..inputs.rules import Rule, Value
from ..inputs.spec import kind_of
from ..tasks import LONE_MODEL, Task
from .catalog import Catalog, has


@dataclass
class Outputs:
    """One model's columns in one file."""

    values: dict[str, Value] = field(default_factory=dict)
    """By their key of `[columns]`. A binary task's probability is that of the positive class."""
    by_class: dict[str, Value] = field(default_factory=dict)

    @property
    def keys(self) -> set[str]:
        return {*self.values, *(["probability"] if self.by_class else [])}


@dataclass
class FileOutputs:
    model: Value | str | None
    """None where each model has columns of its own."""
    outputs: dict[str, Outputs]
    """By model; or else one set, under the empty name."""


class _Match(NamedTuple):
    column: str
    model: str
    class_name: str | None


def outputs_of(
    catalog: Catalog, task: Task, layout: Layout, taken: set[str], measured: Sequence[str] = ()
) -> FileOutputs:
    """`taken` are the folded names of columns that have another use, and `measured` those that measures read."""
    patterns = {key: name for key in task.outputs if (name := catalog.named(key))}
    wide = any("{model}" in name for name in patterns.values())
    if wide:
        patterns = _per_model(catalog, patterns)
    derived = [
        key for key, _ in catalog.derive.values() if (v := catalog.value(key, None)) and has(layout, v)
    ]
    names = [name for name in dict.fromkeys([*derived, *layout.columns]) if fold(name) not in taken]
    models = [layout.source.model] if layout.source.model else catalog.config.models
    found: dict[str, Outputs] = {}
    for key, pattern in patterns.items():
        matches = _matches(catalog, task, pattern, names, models, list(found))
        for name, model, class_name in matches:
            value = catalog.value(name, kind_of(task.schema[key]))
            assert value
            outputs = found.setdefault(model, Outputs())
            if class_name and class_name != task.named_positive(catalog.config):
                into, place = outputs.by_class, class_name
            else:
                into, place = outputs.values, key
            is_merged = class_name and catalog.config.class_names and place in into
            into[place] = _added(into[place], value) if is_merged else value
        names = _unmatched(names, matches)
    if not task.outputs:  # the measures' columns then say which models there are
        for pattern in sorted((name for name in measured if "{model}" in name), key=len, reverse=True):
            matches = _matches(catalog, task, pattern, names, models, list(found))
            found |= {match.model: Outputs() for match in matches}
            names = _unmatched(names, matches)
        wide, found = bool(found), found or {"": Outputs()}
    if not found:
        key = next((key for key in patterns if getattr(catalog.columns, key)), next(iter(patterns)))
        fix = f"Name the column under [columns], as {' or '.join(task.outputs)}."
        raise catalog.missing(patterns[key], "should hold the model's output", fix, layout)
    for outputs in found.values():
        if "confidence" in outputs.values and "prediction" not in outputs.values:
            why = "should hold the class that columns.confidence speaks of"
            fix = "Name it with prediction under [columns]."
            raise catalog.missing(catalog.named("prediction") or "prediction", why, fix, layout)
    if wide and not layout.source.model:
        return FileOutputs(None, found)
    return FileOutputs(
        layout.source.model or _model_column(catalog, layout), {"": next(iter(found.values()))}
    )


def _added(first: Value, second: Value) -> Value:
    """The probability of a class that `[class_names]` makes of two. Rounding may not take it past 1."""
    total = "case when a + b between 1 and 1.02 then 1.0 else a + b end"
    return Rule(f"{first.name} + {second.name}", total, (("a", first), ("b", second)), "number")


def _per_model(catalog: Catalog, patterns: dict[str, str]) -> dict[str, str]:
    for key, name in patterns.items():
        if "{model}" not in name and getattr(catalog.columns, key):
            raise BoresightError(
                f"columns.{key} is {name!r}, but another output has a column for each model. "
                "Put {model} in its name too, or leave it out."
            )
    return {key: name for key, name in patterns.items() if "{model}" in name}


def _model_column(catalog: Catalog, layout: Layout) -> Value | str:
    name = catalog.named("model")
    assert name
    value = catalog.value(name, "text")
    if value and has(layout, value):
        return value
    if catalog.dataset.columns.model or (value and catalog.owner(value, ["predictions"])):
        raise catalog.missing(name, "names the model", "Mend the file, or columns.model.", layout)
    models = catalog.config.models or []
    return models[0] if len(models) == 1 and not catalog.columns.model else LONE_MODEL


def _unmatched(names: list[str], matches: list[_Match]) -> list[str]:
    matched = {match.column for match in matches}
    return [name for name in names if name not in matched]


def _matches(
    catalog: Catalog, task: Task, pattern: str, names: list[str], models: list[str] | None, seen: list[str]
) -> list[_Match]:
    """The columns among `names` that fit a pattern. `seen` are the models that other patterns have found."""
    config = catalog.config
    if pattern == "{model}" and not models:
        raise BoresightError(
            f"A column named by a bare {{model}} needs `models`. Choose from: {listing(names)}."
        )
    positive = task.named_positive(config)
    classes = [positive] if positive else config.classes
    if pattern == "{class}" and not classes:
        raise BoresightError(
            f"A column named by a bare {{class}} needs `classes`. Choose from: {listing(names)}."
        )
    by_folded = {fold(model): model for model in models or seen}
    known = {task.class_key(name): name for name in classes or ()}
    expressions = [_regex(pattern, list(by_folded))] if by_folded else []
    if not models:
        expressions.append(_regex(pattern, [], [*classes, *config.class_names] if classes else None))
    renamed = task.class_names(config)
    matches = []
    for name in names:
        if match := next(filter(None, (expression.fullmatch(name) for expression in expressions)), None):
            model, class_name = (match.groupdict().get(group) for group in ("model", "class"))
            if class_name:
                class_name = renamed.get(task.class_key(class_name), class_name)
            if class_name and known:
                if task.class_key(class_name) not in known:
                    continue
                class_name = known[task.class_key(class_name)]
            matches.append(
                _Match(name, by_folded.get(fold(model), model.strip()) if model else "", class_name)
            )
    return matches


def _regex(pattern: str, models: list[str], classes: list[str] | None = None) -> re.Pattern[str]:
    def one_of(names: list[str] | None) -> str:
        return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) if names else ".+?"

    groups = {
        "{model}": f"(?P<model>{one_of(models)})",
        "{class}": f"(?P<class>{one_of(classes if '{model}' in pattern else None)})",
    }
    parts = re.split(r"(\{model\}|\{class\})", pattern)
    return re.compile("".join(groups.pop(part, "") or re.escape(part) for part in parts), re.IGNORECASE)
