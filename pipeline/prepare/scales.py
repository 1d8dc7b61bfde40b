"""What the data of all datasets together show of each measure's scale, which no config states."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from ..measure.measures import Measure, Seen
from ..plan import Plan
from ..plan.target import metrics_of
from .examples import Examples

MOST_VALUES = 20_000
EXCELLENT = 0.99


def with_scales(plan: Plan, datasets: Sequence[Examples]) -> Plan:
    """The plan, with metrics that know the bounds of their measures."""
    if not plan.task.measures:
        return plan
    task = plan.task.with_measures([_scaled(measure, datasets) for measure in plan.task.measures])
    metrics, primary = metrics_of(plan.config, task)
    return replace(plan, task=task, metrics=metrics, primary=primary)


def _scaled(measure: Measure, datasets: Sequence[Examples]) -> Measure:
    having = [examples for examples in datasets if examples.valued[measure.number].n]
    if not having:
        return replace(measure, seen=Seen(is_pass_fail=True))
    parts = [examples.valued[measure.number].seen for examples in having]
    best = max if measure.better == "higher" else min
    seen = Seen(
        lowest=min(part.lowest for part in parts),
        highest=max(part.highest for part in parts),
        excellent=best((value for own in having for value in _excellent(measure, own)), default=0.0),
        is_pass_fail=all(part.is_pass_fail for part in parts),
        has_fractions=any(part.has_fractions for part in parts),
        humans=(min(part.humans[0] for part in parts), max(part.humans[1] for part in parts)),
    )
    return replace(measure, seen=seen)


def _excellent(measure: Measure, examples: Examples) -> Iterator[float]:
    """What each model's best hundredth of examples reach, leaving out the very best one."""
    view = examples.with_measure(measure.number)
    frame = view.engine.collect(
        "tally/excellent",
        examples=view.unweighed,
        columns=[model.column(measure.value) for model in view.models.values()],
        rate=min(MOST_VALUES / view.n_labelled, 1.0),
    )
    if measure.better == "higher":
        reached = pl.all().quantile(EXCELLENT, "lower")
    else:
        reached = pl.all().quantile(1 - EXCELLENT, "higher")
    return (value for value in frame.select(reached).row(0) if value is not None)
