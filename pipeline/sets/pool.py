"""The examples that `split` shares out: those of a project's datasets, or the rows of files with no predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ..config import Config
from ..config_file import load_config
from ..errors import BoresightError, listing, suggestion
from ..steps.night import Night
from ..tally.sample import sample_of

BINS = 10
MOST_LEVELS = 50
"""A numeric label with no more values than this is stratified by each of them."""
BINNED_FROM = 20_000
_STRATUM = "boresight:stratum"


@dataclass(frozen=True)
class Pool:
    table: str
    """The rows of `sql/sets/pool.sql`."""
    datasets: tuple[str, ...]
    """By their number in `source`."""
    has_groups: bool
    has_labels: bool


def config_of_files(files: Sequence[Path], ids: Sequence[str], label: str, group: str | None) -> Config:
    """A project in which each file is a dataset. A constant stands in for the model, and the label is a feature."""
    columns = {key: f"boresight:{key}" for key in ("label", "prediction", "model")}
    return load_config(
        {
            "task": "regression",
            "derive": {
                **dict.fromkeys(columns.values(), "0"),
                _STRATUM: '"{}"'.format(label.replace('"', '""')),
            },
            "columns": {**columns, "id": list(ids) or None, "group": group},
            "datasets": {str(file): {"predictions": file, "role": "train"} for file in files},
            "drift": {"columns": [_STRATUM]},
        }
    )


def pooled_by_default(config: Config, folding: bool) -> list[str]:
    """Folds are for choosing among models, so they take the first role of train, dev and test that there is."""
    by_role = [[n for n in config.datasets if config.role(n) == role] for role in ("train", "dev", "test")]
    found = [names for names in by_role if names]
    if not found:
        raise BoresightError("The config has no train, dev or test set. Choose what to pool with --dataset.")
    return found[0] if folding else [name for names in found for name in names]


def check_names(config: Config, names: Sequence[str]) -> None:
    for name in (name for name in names if name not in config.datasets):
        known = config.datasets
        raise BoresightError(
            f"There is no dataset {name!r}.{suggestion(name, known)} There are: {listing(known)}."
        )


def pool_of(night: Night, names: Sequence[str]) -> Pool:
    for name in (name for name in names if name not in night.datasets):
        raise BoresightError(f"{name!r} has no valid examples to split. `boresight validate` says why.")
    datasets = [night.datasets[name] for name in names]
    lead, grouped = datasets[0], [one.name for one in datasets if one.has_groups]
    if grouped and (lacking := [name for name in names if name not in grouped]):
        raise BoresightError(
            f"{lacking[0]!r} lacks the group column that {grouped[0]!r} has, so groups could not be kept "
            "together. Add the column, or leave it out of the pool."
        )
    label, is_number = _label(night)
    has = [bool(one.n_labelled if label == "actual" else one.features) for one in datasets]
    edges = []
    if is_number and any(has):
        samples = (
            sample_of(one, [], features=label != "actual", most=BINNED_FROM).frame[label]
            for one, labelled in zip(datasets, has, strict=True)
            if labelled
        )
        edges = _edges(pl.concat(samples).drop_nulls())
    table = lead.engine.materialise(
        "sets/pool",
        datasets=[
            {"examples": one.table, "ids": one.ids, "label": labelled and label}
            for one, labelled in zip(datasets, has, strict=True)
        ],
        edges=edges,
        tags=[alias for name, alias in lead.tags.items() if name in lead.weights],
        segments=list(lead.segments.values()),
        has_groups=bool(grouped),
    )
    return Pool(lead.engine.attach([table]), tuple(names), bool(grouped), any(has))


def _label(night: Night) -> tuple[str, bool]:
    """The column to stratify by, and whether it is a quantity."""
    if _STRATUM not in night.config.derive:
        return "actual", not night.plan.task.has_classes
    return next(((one.column, one.kind == "number") for one in night.plan.attributes.features), ("", False))


def _edges(labels: pl.Series) -> list[float]:
    """Each closes a bin."""
    values = labels.filter(labels.is_finite()).to_numpy().astype(float)
    if len(distinct := np.unique(values)) > MOST_LEVELS:
        distinct = np.unique(np.quantile(values, np.arange(1, BINS) / BINS))
    return [float(edge) for edge in distinct]
