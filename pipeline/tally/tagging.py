"""Examples with tags that the config does not have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from ..plan.conditions import Condition
from ..prepare import Examples


def with_tags(examples: Examples, tags: Mapping[str, Sequence[Condition]]) -> Examples:
    """Adds tags as if their rules stood under `[tags]`, leaving out any whose rule needs a missing column."""
    columns = {feature.column for feature in examples.features} | set(examples.segments.values())
    tags = {name: rule for name, rule in tags.items() if {condition.column for condition in rule} <= columns}
    if not tags:
        return examples
    aliases = {name: f"new_{number}" for number, name in enumerate(tags)}
    rules = {aliases[name]: rule for name, rule in tags.items()}
    values = {
        f"{alias}_{number}": pl.Series([condition.value], dtype=pl.String)
        for alias, rule in rules.items()
        for number, condition in enumerate(rule)
    }
    wanted = examples.engine.register(pl.DataFrame(values))
    view = examples.engine.view("tally/tagged", examples=examples.unweighed, tags=rules, wanted=wanted)
    # Counting would take a scan, and an upper bound serves.
    counts = examples.tag_counts | dict.fromkeys(aliases, examples.n)
    return replace(examples, unweighed=view, tags=examples.tags | aliases, tag_counts=counts)
