"""The metrics that a measure gives, as `metrics.py` declares the built-in ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .by_people import ByPeople
from .measures import MeanOfMeasure, Measure, OfMeasure, OfTries
from .percentiles import Percentile


def metrics_of_measure(measure: Measure) -> Iterator[OfMeasure]:
    """Its mean comes first."""
    name = measure.name
    shared: dict[str, Any] = {"source": measure, "better": measure.better, "tasks": (), "needs": "value"}
    if measure.is_reviewed:
        yield from _by_people(measure, shared)
    yield MeanOfMeasure(
        name=measure.of_judge,
        about=f"the mean of {name}{' by the judge alone' if measure.is_reviewed else ''}",
        formula="Σ w x / Σ w",
        bounds=measure.bounds,
        column=measure.value,
        term=measure.value + "{m}",
        **shared,
    )
    tries = [(f"{name}@{k}", k, "at least one", "1 - C(n - c, k) / C(n, k)") for k in measure.any_of]
    tries += [(f"{name}^{k}", k, "each", "C(c, k) / C(n, k)") for k in measure.all_of]
    for column, (called, k, how_many, formula) in zip(measure.of_tries, tries, strict=True):
        yield OfTries(
            name=called,
            about=f"the chance that {how_many} of {k} tries has {name} = 1",
            formula=formula,
            column=column,
            term=column + "{m}",
            undefined=f"some examples have fewer than {k} tries with a value",
            **shared,
        )
    median = Percentile(
        name=name, about="", formula="the lowest x at which Σ w reaches the share", share=0.5, **shared
    )
    for percent in measure.percentiles:
        yield replace(
            median,
            name=f"{name}_p{percent:.10g}",
            about=f"the {name} that {percent:.10g}% of examples are at or under",
            bounds=measure.bounds,
            share=percent / 100,
        )


def _by_people(measure: Measure, shared: dict[str, Any]) -> Iterator[ByPeople]:
    """They are on people's scale, which need not be the judge's."""
    seen, (lowest, highest) = measure.seen, measure.seen.humans
    if lowest <= highest:
        is_pass_fail = seen.is_pass_fail and {lowest, highest} <= {0, 1}
        seen = seen._replace(lowest=lowest, highest=highest, is_pass_fail=is_pass_fail)
    shared = shared | {"bounds": replace(measure, seen=seen).bounds}
    yield ByPeople(
        name=measure.name,
        about=f"the mean of {measure.name}: the judge's, corrected by people's values",
        formula="mean(y - λ x) on the reviewed + λ mean(x) on all",
        uses_judge=True,
        **shared,
    )
    yield ByPeople(
        name=measure.of_people,
        about=f"the mean of {measure.name} by people alone",
        formula="Σ w y / Σ w on the reviewed",
        uses_judge=False,
        **shared,
    )
