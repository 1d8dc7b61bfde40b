"""The examples that `split` shares out, each with its stratum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..config import Config
from ..engines import Engine
from ..errors import BoresightError, listing, suggestion
from ..steps.night import Night
from ..tally.sample import sample_of

BINS = 10
MOST_LEVELS = 50
"""A numeric label with no more values than this is stratified by each of them."""
BINNED_FROM = 20_000
"""About how many labels of each member the bins' edges are found from."""


@dataclass(frozen=True)
class Member:
    """A dataset or a file that goes into a pool."""

    name: str
    examples: str
    """A table with `k1`, `k2` and, where there are labels and groups, `actual` and `grp`."""
    ids: str | None
    """A table with `k1`, `k2`, `id` and `parts`. Where there is none, `k2` is a position in `files`."""
    files: Sequence[str]
    left_out: int
    """Rows that were invalid or in conflict."""
    has_groups: bool
    has_labels: bool
    quantities: pl.Series | None
    """A sample of the labels, if they are numbers."""


@dataclass(frozen=True)
class Pool:
    engine: Engine
    table: str
    """The rows of `sql/sets/pool.sql`."""
    members: Sequence[Member]
    """By their number in `source`."""
    has_groups: bool
    has_labels: bool


def pooled_by_default(config: Config, folding: bool) -> list[str]:
    """The train, dev and test sets. Folds are for choosing among models, so they take only the first role found."""
    by_role = [[n for n in config.datasets if config.role(n) == role] for role in ("train", "dev", "test")]
    found = [names for names in by_role if names]
    if not found:
        raise BoresightError("The config has no train, dev or test set. Choose what to pool with --dataset.")
    return found[0] if folding else [name for names in found for name in names]


def check_names(config: Config, names: Sequence[str]) -> None:
    known = config.datasets
    for name in names:
        if name not in known:
            raise BoresightError(
                f"There is no dataset {name!r}.{suggestion(name, known)} There are: {listing(known)}."
            )


def pool_of_datasets(night: Night, names: Sequence[str]) -> Pool:
    """Pools these datasets, balanced by their weighted tags and segments as well as by the label."""
    members = [_member(night, name) for name in names]
    lead = night.datasets[names[0]]
    tags = [alias for name, alias in lead.tags.items() if name in lead.weights]
    return pool_of(lead.engine, members, tags, list(lead.segments.values()))


def _member(night: Night, name: str) -> Member:
    if name not in night.datasets:
        raise BoresightError(f"{name!r} has no valid examples to split. `boresight validate` says why.")
    examples, quantities = night.datasets[name].whole, None
    has_labels = examples.n_labelled > 0 and examples.task.label is not None
    if has_labels and not examples.classes:
        quantities = sample_of(examples, [], most=BINNED_FROM).frame["actual"]
    accounts = [
        account for account in night.prepared.datasets[name].accounts if account.input == "predictions"
    ]
    return Member(
        name=name,
        examples=examples.table,
        ids=examples.ids,
        files=examples.files,
        left_out=sum(account.outcomes["quarantined"] for account in accounts),
        has_groups=examples.has_groups,
        has_labels=has_labels,
        quantities=quantities,
    )


def pool_of(
    engine: Engine, members: Sequence[Member], tags: Sequence[str] = (), segments: Sequence[str] = ()
) -> Pool:
    """Puts the members' examples in one table. `tags` and `segments` are aliases of columns that all have."""
    grouped = [member.name for member in members if member.has_groups]
    ungrouped = [member.name for member in members if not member.has_groups]
    if grouped and ungrouped:
        raise BoresightError(
            f"{ungrouped[0]!r} lacks the group column that {grouped[0]!r} has, so groups could not be kept "
            "together. Add the column, or leave it out of the pool."
        )
    quantities = [member.quantities for member in members if member.quantities is not None]
    folder = engine.materialise(
        "sets/pool",
        datasets=[
            {"examples": member.examples, "ids": member.ids, "has_labels": member.has_labels}
            for member in members
        ],
        edges=_edges(pl.concat(quantities).drop_nulls()) if quantities else [],
        tags=list(tags),
        segments=list(segments),
        has_groups=bool(grouped),
    )
    has_labels = any(member.has_labels for member in members)
    return Pool(engine, engine.attach([folder]), members, bool(grouped), has_labels)


def _edges(labels: pl.Series) -> list[float]:
    """The upper edge of each bin: every value where there are few, and otherwise the deciles."""
    values = labels.filter(labels.is_finite()).to_numpy().astype(float)
    if len(distinct := np.unique(values)) > MOST_LEVELS:
        distinct = np.unique(np.quantile(values, np.arange(1, BINS) / BINS))
    return [float(edge) for edge in distinct]
