"""What the config says of metrics, held against the task before any file is read."""

import hashlib
import json

from ..config import Columns, Config
from ..errors import BoresightError, listing, suggestion
from ..inputs.classes import class_key
from ..inputs.rules import parse
from ..measure.metric import Metric
from ..measure.metrics import for_task, lookup
from ..tasks import Task


def metrics_of(config: Config, task: Task) -> tuple[tuple[Metric, ...], Metric]:
    """The metrics to compute, and the primary one. A cut-off that a gate or `primary` names is added to `k`."""
    _refuse_foreign_keys(config, task)
    named = {"metric.primary": config.metric.primary or task.primary}
    named |= {f"gates[{number}].metric": gate.metric for number, gate in enumerate(config.gates, 1)}
    found = {key: _metric(key, name, config, task) for key, name in named.items()}
    cutoffs = [*config.metric.k, *(int(m.name.partition("@")[2]) for m in found.values() if "@" in m.name)]
    primary = found["metric.primary"]
    if primary.per_class and not task.has_positive:
        raise BoresightError(
            f"metric.primary: {primary.name!r} has a value for each class, so it cannot rank models. "
            "Choose one such as error, cost, macro_f1 or macro_recall, and put a gate on the class."
        )
    return tuple(for_task(task.name, cutoffs)), primary


def _metric(key: str, name: str, config: Config, task: Task) -> Metric:
    metric = lookup(name, task.name)
    if metric is None:
        known = [metric.name for metric in for_task(task.name, config.metric.k)]
        raise BoresightError(
            f"{key}: {name!r} is not a {task.name} metric.{suggestion(name, known)} There are: {listing(known)}."
        )
    return metric


def _refuse_foreign_keys(config: Config, task: Task) -> None:
    keys = {
        "positive": (config.positive, task.has_positive),
        "threshold": (config.threshold, task.has_positive),
        "classes": (config.classes, task.has_classes),
        "metric.costs": (config.metric.costs or None, task.has_classes),
    }
    for key in ("prediction", "score", "probability", "rank"):
        named = [getattr(columns, key) for columns in _all_columns(config)]
        keys[f"columns.{key}"] = (next(filter(None, named), None), key in task.outputs)
        if key == "probability" and not task.has_positive and any(n and "{class}" not in n for n in named):
            raise BoresightError('columns.probability needs {class} in its name, as in "p_{class}".')
    pairs = [
        (class_key(c.actual, task.has_positive), class_key(c.predicted, task.has_positive))
        for c in config.metric.costs
    ]
    if any(actual == predicted for actual, predicted in pairs) or len(set(pairs)) < len(pairs):
        raise BoresightError(
            "metric.costs: give each mistake once, with two different classes. Being right costs 0."
        )
    for key, (value, applies) in keys.items():
        if value is not None and not applies:
            raise BoresightError(f"{key} means nothing to a {task.name} task. Take it out, or change `task`.")


def definition(config: Config, task: Task, primary: Metric) -> str:
    """A hash of what defines the metric. Gates, segments, models and the order of keys are no part of it."""

    def key(name: str) -> str:
        return class_key(name, task.has_positive)

    rules = {name.casefold(): text for name, text in config.tags.items()}
    derived = {name.casefold(): text for name, text in config.derive.items()}
    used = [name.casefold() for text in rules.values() for name in parse("tags", text).meta.root_names()]
    for name in used:  # grows as it goes
        if name in derived and f"derive.{name}" not in rules:
            rules[f"derive.{name}"] = derived[name]
            used += [root.casefold() for root in parse("derive", derived[name]).meta.root_names()]
    parts = {
        "task": task.name,
        "primary": primary.name,
        "positive": key(config.positive or "1"),
        "weights": {name.casefold(): float(weight) for name, weight in config.metric.weights.items()},
        "weight": sorted({columns.weight.casefold() for columns in _all_columns(config) if columns.weight}),
        "costs": sorted(
            (key(cost.actual), key(cost.predicted), float(cost.cost)) for cost in config.metric.costs
        ),
        "rules": rules,
    }
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def _all_columns(config: Config) -> list[Columns]:
    return [config.columns, *(dataset.columns for dataset in config.datasets.values())]
