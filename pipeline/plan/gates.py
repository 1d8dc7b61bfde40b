"""What the config says of gates, held against the rest of it before any file is read."""

import itertools

from ..config import RESERVED_SEGMENTS, TRAINING, Config, Gate
from ..errors import BoresightError, listing, suggestion
from ..inputs.read import fold
from ..tasks import Task


def columns_of(segment: str) -> list[str]:
    """Folded, so that `Country, device` and `device,country` have the same ones."""
    return [fold(name) for name in segment.split(",")]


def is_named(segment: str, typed: str) -> bool:
    return sorted(columns_of(segment)) == sorted(columns_of(typed))


def refuse_idle_gates(config: Config, task: Task) -> None:
    """A gate that can match nothing would look like one that passes."""
    for number, gate in enumerate(config.gates, 1):
        if fault := _unknown_name(gate, config) or _needless_key(gate, config, task):
            raise BoresightError(f"gates[{number}].{fault}")


def _unknown_name(gate: Gate, config: Config) -> str | None:
    folds = filter(None, (columns.fold for columns in config.all_columns))
    segments = [*RESERVED_SEGMENTS, *map(",".join, config.segments), *itertools.chain(config.bins, folds)]
    if not any(is_named(segment, gate.segment) for segment in segments):
        return (
            f"segment: {gate.segment!r} is not a segment.{suggestion(gate.segment, segments)} "
            f"There are: {listing(segments)}. Add it to `segments`, or mend the name."
        )
    if gate.dataset and fold(gate.dataset) not in map(fold, config.datasets):
        return (
            f"dataset: {gate.dataset!r} is not a dataset.{suggestion(gate.dataset, config.datasets)} "
            f"There are: {listing(config.datasets)}."
        )
    if not gate.dataset and all(config.role(name) in TRAINING for name in config.datasets):
        return "dataset: gates leave train out unless they name it, and there is no other dataset. Name it."
    return None


def _needless_key(gate: Gate, config: Config, task: Task) -> str | None:
    metric = task.metric(gate.metric)
    assert metric
    if gate.max_worsening is not None and not config.champion:
        return 'max_worsening: there is no champion to compare with. Add champion = "..." above the first [table].'
    if gate.max_worsening is not None and gate.model == config.champion:
        return f"max_worsening: {gate.model!r} is the champion, and cannot be worse than itself. Name another model."
    if gate.class_ and not metric.per_class:
        hint = ", or gate a metric such as recall" if any(other.per_class for other in task.metrics()) else ""
        return f"class: {metric.name} has no value for each class. Take `class` out{hint}."
    positive = task.named_positive(config)
    if gate.class_ and positive and task.class_key(gate.class_) != task.class_key(positive):
        return (
            f"class: a {task.name} task's {metric.name} is of the positive class, {positive!r}. Take `class` out; "
            "the other class's recall is `specificity`."
        )
    low, high = metric.bounds
    if (gate.min is not None and gate.min > high) or (gate.max is not None and gate.max < low):
        return (
            f"{'min' if gate.min is not None and gate.min > high else 'max'}: {metric.name} lies between {low:g} "
            f"and {high:g}, so nothing could pass. Shares are fractions: write 90% as 0.9."
        )
    return None
