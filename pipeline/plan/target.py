"""What the config says of metrics, held against the task before any file is read."""

import hashlib
import itertools
import json
import re

from ..config import Config
from ..errors import BoresightError, listing, suggestion
from ..inputs.rules import parse
from ..measure.metric import Metric
from ..tasks import Task
from .layouts import OWN_NAMES


def metrics_of(config: Config, task: Task) -> tuple[tuple[Metric, ...], Metric]:
    """The metrics to compute, and the primary one. A cut-off that a gate or `primary` names is added to `k`."""
    _refuse_foreign_keys(config, task)
    task.check_config(config)
    named = {"metric.primary": config.metric.primary or task.primary}
    named |= {f"gates[{number}].metric": gate.metric for number, gate in enumerate(config.gates, 1)}
    found = {key: _metric(key, name, config, task) for key, name in named.items()}
    cutoffs = [*config.metric.k, *(metric.cutoff for metric in found.values() if metric.cutoff)]
    primary = found["metric.primary"]
    if primary.for_each_class:
        raise BoresightError(
            f"metric.primary: {primary.name!r} has a value for each class, so it cannot rank models. "
            "Choose one such as error, cost, macro_f1 or macro_recall, and put a gate on the class."
        )
    level, (lowest, highest) = config.metric.human_level, primary.bounds
    if level is not None and not lowest <= level <= highest:
        raise BoresightError(
            f"metric.human_level is {level:g}, but {primary.name} lies between {lowest:g} and {highest:g}. "
            "Give it in the primary metric's own units: 0.02, and not 2, for 2%."
        )
    return tuple(task.metrics(cutoffs)), primary


def _metric(key: str, name: str, config: Config, task: Task) -> Metric:
    metric = task.metric(name)
    if metric is None:
        known = [metric.name for metric in task.metrics(config.metric.k)]
        how = " A measure has those that its any_of, all_of and percentiles list." if task.measures else ""
        raise BoresightError(
            f"{key}: {name!r} is not a {task.name} metric.{suggestion(name, known)} There are: {listing(known)}.{how}"
        )
    return metric


def _refuse_foreign_keys(config: Config, task: Task) -> None:
    """Of the keys that only some tasks take."""
    given = {
        "positive": config.positive,
        "threshold": config.threshold,
        "classes": config.classes,
        "class_names": config.class_names or None,
        "metric.costs": config.metric.costs or None,
        "metric.min_relevance": config.metric.min_relevance,
    }
    for key in ("prediction", "score", "probability", "confidence", "rank", "trial"):
        given[f"columns.{key}"] = next(
            filter(None, (getattr(columns, key) for columns in config.all_columns)), None
        )
    accepted = {*task.settings, *(f"columns.{key}" for key in task.outputs)}
    for key, value in given.items():
        if value is not None and key not in accepted:
            raise BoresightError(f"{key} means nothing to a {task.name} task. Take it out, or change `task`.")


def _label_and_weights(config: Config, task: Task) -> list[str]:
    """The columns, in any dataset, that give an example its label or its weight."""
    keys = [*filter(None, [task.label]), "weight", "sample_weight"]
    if config.metric.weights:
        keys.append("tag")
    names = []
    for key, dataset in itertools.product(keys, config.datasets.values()):
        by_default = key if key in OWN_NAMES else None
        if name := getattr(dataset.columns, key) or getattr(config.columns, key) or by_default:
            names.append(name.casefold())
    return names


def definition(config: Config, task: Task, primary: Metric) -> str:
    """A hash of what defines the metric. Gates, segments, models and the order of keys are no part of it."""
    key = task.class_key
    rules = {name.casefold(): text for name, text in config.tags.items()}
    derived = {name.casefold(): text for name, text in config.derive.items()}
    used = [name.casefold() for text in rules.values() for name in parse("tags", text).meta.root_names()]
    used += _label_and_weights(config, task)
    for name, measure in config.measures.items():
        used += [
            key
            for key in derived
            if re.search(rf"(?<!\w){re.escape(key)}(?!\w)", (measure.value or name).casefold())
        ]
    for name in used:  # grows as it goes
        if name in derived and f"derive.{name}" not in rules:
            rules[f"derive.{name}"] = derived[name]
            used += [root.casefold() for root in parse("derive", derived[name]).meta.root_names()]
    parts: dict[str, object] = {
        "task": task.name,
        "primary": primary.name,
        "positive": key(config.positive or "1"),
        "weights": {name.casefold(): float(weight) for name, weight in config.metric.weights.items()},
        "weight": sorted({columns.weight.casefold() for columns in config.all_columns if columns.weight}),
        "costs": sorted(
            (key(cost.actual), key(cost.predicted), float(cost.cost)) for cost in config.metric.costs
        ),
        "rules": rules,
    }
    if config.measures:
        parts["measures"] = {
            name.casefold(): [measure.better, measure.value or name, *filter(None, [measure.human])]
            for name, measure in config.measures.items()
        }
        parts["trial"] = sorted({columns.trial.casefold() for columns in config.all_columns if columns.trial})
    if config.metric.min_relevance:
        parts["min_relevance"] = float(config.metric.min_relevance)
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]
