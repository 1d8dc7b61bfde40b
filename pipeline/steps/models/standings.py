"""Puts models that scored different examples on one footing, so that they can be ranked."""

from collections.abc import Mapping
from typing import NamedTuple

from ....checks.values import Value
from ...measure.metric import Metric
from ...prepare import Examples, Model
from ...tally.slices import WHOLE, grains_of
from ...tally.traffic import traffic_of
from ..night import Night
from .arms import Arms, arms_of
from .scoring import score


class Standings(NamedTuple):
    values: dict[tuple[str, str], float]
    """By metric and model. Empty where all the models scored the same examples, and their own values compare."""
    arms: dict[tuple[str, str], Arms]
    """The pairs of arms that it took to work them out."""


def standings_of(night: Night, examples: Examples, overall: Mapping[str, Mapping[str, Value]]) -> Standings:
    """The model with the most labelled examples keeps its value. Every other gets that, plus its own difference from
    it: on the examples that the two share, or under one mix where they are arms. `overall` is by metric and model.
    """
    traffic, found = traffic_of(examples), Standings({}, {})
    sizes = {model: value.n for values in overall.values() for model, value in values.items()}
    if len(sizes) < 2 or not (traffic.arms or any(traffic.skipped.values())):
        return found
    anchor = examples.models[max(sizes, key=sizes.__getitem__)]
    for model in (examples.models[name] for name in sizes):
        metrics = [
            m for m in night.plan.metrics if {anchor.name, model.name} <= overall.get(m.name, {}).keys()
        ]
        own = {metric.name: overall[metric.name][model.name].value for metric in metrics}
        differences = {name: value - overall[name][anchor.name].value for name, value in own.items()}
        if traffic.are_arms(anchor.name, model.name):
            first, second = sorted((anchor, model), key=lambda either: either.number)
            arms = found.arms[first.name, second.name] = arms_of(night, examples, first, second)
            for metric in metrics:
                if arms.standardised and (difference := arms.standardised.difference(metric)[0]):
                    differences[metric.name] = (
                        difference.difference if first is model else -difference.difference
                    )
        elif model is not anchor and (traffic.skipped[model.name] or traffic.skipped[anchor.name]):
            ours, theirs = (
                _on_shared(examples.shared_by(model, anchor), either, metrics) for either in (model, anchor)
            )
            differences |= {name: ours[name] - theirs[name] for name in ours.keys() & theirs.keys()}
        for name, change in differences.items():
            found.values[name, model.name] = overall[name][anchor.name].value + change
    return found


def _on_shared(shared: Examples, model: Model, metrics: list[Metric]) -> dict[str, float]:
    scored = score(shared, model, metrics, grains_of(shared, [WHOLE]))
    return {
        name: found.value
        for own in scored
        for (name, _), found in own.estimates.items()
        if found.value is not None
    }
