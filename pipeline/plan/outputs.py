"""Where a predictions file holds each model's output: a column that names the model, a file each, or columns each."""

import re
from dataclasses import dataclass, field

from ..errors import BoresightError, listing
from ..inputs.classes import class_key
from ..inputs.read import Kind, Layout, fold
from ..inputs.rules import Value
from ..tasks import LONE_MODEL as LONE_MODEL
from ..tasks import Task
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


def outputs_of(catalog: Catalog, task: Task, layout: Layout, taken: set[str]) -> FileOutputs:
    """`taken` are the folded names of columns that have another use."""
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
        kind: Kind = "text" if key == "prediction" and task.has_classes else "number"
        matches = list(_matches(catalog, task, pattern, names, models, list(found)))
        for name, model, class_name in matches:
            value = catalog.value(name, kind)
            assert value
            outputs = found.setdefault(model, Outputs())
            if class_name and not task.has_positive:
                outputs.by_class[class_name] = value
            else:
                outputs.values[key] = value
        names = [name for name in names if name not in {match[0] for match in matches}]
    if not found:
        key = next((key for key in patterns if getattr(catalog.columns, key)), next(iter(patterns)))
        fix = f"Name the column under [columns], as {' or '.join(task.outputs)}."
        raise catalog.missing(patterns[key], "should hold the model's output", fix, layout)
    if wide and not layout.source.model:
        return FileOutputs(None, found)
    return FileOutputs(
        layout.source.model or _model_column(catalog, layout), {"": next(iter(found.values()))}
    )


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


def _matches(
    catalog: Catalog, task: Task, pattern: str, names: list[str], models: list[str] | None, seen: list[str]
) -> list[tuple[str, str, str | None]]:
    """The columns that fit a pattern, each with its model and class."""
    config = catalog.config
    if pattern == "{model}" and not models:
        raise BoresightError(
            f"A column named by a bare {{model}} needs `models`. Choose from: {listing(names)}."
        )
    classes = [config.positive or "1"] if task.has_positive else config.classes
    if pattern == "{class}" and not classes:
        raise BoresightError(
            f"A column named by a bare {{class}} needs `classes`. Choose from: {listing(names)}."
        )
    by_folded = {fold(model): model for model in models or seen}
    known = {class_key(name, task.has_positive): name for name in classes or ()}
    expressions = [_regex(pattern, list(by_folded))] if by_folded else []
    if not models:
        expressions.append(_regex(pattern, [], classes))
    matches = []
    for name in names:
        if match := next(filter(None, (expression.fullmatch(name) for expression in expressions)), None):
            model, class_name = (match.groupdict().get(group) for group in ("model", "class"))
            if (
                class_name
                and known
                and not (class_name := known.get(class_key(class_name, task.has_positive)))
            ):
                continue
            matches.append((name, by_folded.get(fold(model), model.strip()) if model else "", class_name))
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
