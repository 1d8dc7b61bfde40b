"""Examples with tags that the config does not have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from ..plan.conditions import Condition
from ..prepare import Examples


def with_tags(examples: Examples, tags: Mapping[str, Sequence[Condition]]) -> Examples:
    """As if their rules stood under `[tags]`. A dataset that lacks a column of a rule has none of its tag."""
    columns = {feature.column for feature in examples.features} | set(examples.segments.values())
    tags = {name: rule for name, rule in tags.items() if all(one.column in columns for one in rule)}
    if not tags:
        return examples
    engine, aliases = examples.engine, {name: f"new_{number}" for number, name in enumerate(tags)}
    keyed = {
        aliases[name]: {f"of_{aliases[name]}_{number}": one for number, one in enumerate(rule)}
        for name, rule in tags.items()
    }
    values = {
        key: pl.Series([one.value], dtype=pl.String) for rule in keyed.values() for key, one in rule.items()
    }
    view = engine.view(
        "tally/tagged",
        examples=examples.unweighed,
        tags=[
            (alias, [one._asdict() | {"key": key, "is_null": one.value is None} for key, one in rule.items()])
            for alias, rule in keyed.items()
        ],
        wanted=engine.register(pl.DataFrame(values)),
    )
    # Counting would take a scan, and an upper bound serves.
    counts = examples.tag_counts | dict.fromkeys(aliases, examples.n)
    return replace(examples, unweighed=view, tags=examples.tags | aliases, tag_counts=counts)
