"""Ids as the columns of a file that boresight can read again."""

from collections.abc import Collection, Sequence

import polars as pl

from ..config import Config
from ..inputs.classes import TAG_SEPARATOR
from ..inputs.read import fold
from ..plan import Plan


def unused(name: str, config: Config, taken: Collection[str] = ()) -> str:
    """The name, lengthened where another column has it, or where `[derive]` would hide the column."""
    used = set(map(fold, [*taken, *config.derive]))
    while fold(name) in used:
        name += "_"
    return name


def key_names(plan: Plan, datasets: Sequence[str], taken: Collection[str]) -> list[str]:
    """What the id's columns are called in a new file: as in these datasets, where they agree on their number."""
    config, keys = plan.config, []
    for name in datasets:
        columns = (config.datasets[name].columns, config.columns)
        named = [[one.query] if one.query else None for one in columns] if plan.task.ranks_items else []
        given = next(filter(None, named or (one.id for one in columns)), ["query" if named else "id"])
        keys.append(given if plan.datasets[name].has_id else ["id"])
    return [unused(name, config, taken) for name in (keys[0] if len(set(map(len, keys))) == 1 else ["id"])]


def id_columns(names: Sequence[str]) -> list[pl.Expr]:
    """From `id` and `parts`: `id`, and the key under its own names. A part that is called `id` takes that place."""
    parts = pl.col("parts").str.split(TAG_SEPARATOR).list
    columns = {"id": pl.col("id")}
    for position, name in enumerate(names):
        columns[fold(name)] = (parts.get(position) if names[1:] else pl.col("id")).alias(name)
    return list(columns.values())
