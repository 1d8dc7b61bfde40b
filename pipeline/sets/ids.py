"""Ids as the columns of a file that boresight can read again."""

from collections.abc import Collection, Sequence

import polars as pl

from ..config import Config
from ..inputs.classes import TAG_SEPARATOR
from ..inputs.read import fold
from ..plan import Plan
from ..plan.layouts import as_names


def unused(name: str, config: Config, taken: Collection[str] = ()) -> str:
    """The name, lengthened where another column has it, or where `[derive]` would hide the column."""
    return lengthened(name, [*taken, *config.derive])


def lengthened(name: str, taken: Collection[str]) -> str:
    """The name, with as many underscores after it as make it differ from those taken."""
    used = set(map(fold, taken))
    while fold(name) in used:
        name += "_"
    return name


def key_names(plan: Plan, datasets: Sequence[str], taken: Collection[str]) -> list[str]:
    """What the id's columns are called in a new file: as in these datasets, where they agree on their number."""
    config, key, keys = plan.config, plan.task.id_key, []
    for name in datasets:
        given = as_names(getattr(config.datasets[name].columns, key) or getattr(config.columns, key) or key)
        keys.append(given if plan.datasets[name].has_id else ["id"])
    return [unused(name, config, taken) for name in (keys[0] if len(set(map(len, keys))) == 1 else ["id"])]


def id_columns(names: Sequence[str]) -> list[pl.Expr]:
    """Turns a frame's `id` and `parts` into a file's columns: `id`, and the key's columns under `names`.

    If one of those is itself called `id`, it replaces the whole id.
    """
    parts = pl.col("parts").str.split(TAG_SEPARATOR).list
    columns = {"id": pl.col("id")}
    for position, name in enumerate(names):
        columns[fold(name)] = (parts.get(position) if len(names) > 1 else pl.col("id")).alias(name)
    return list(columns.values())
