"""The options that commands share, and how they lead to a config and a store."""

import datetime as dt
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import BoresightError
from ..local import local_path
from . import formats

if TYPE_CHECKING:
    from ..config import Config

DEFAULT_CONFIG = Path("boresight.toml")
EVERY = "*"


class EngineName(StrEnum):
    duckdb = "duckdb"
    spark = "spark"


def _date(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"expected a date such as 2024-03-31, not {text!r}.") from None


def date_option(flag: str, about: str) -> Any:
    return typer.Option(flag, parser=_date, metavar="YYYY-MM-DD", help=about)


def output_option(*flags: str, **settings: Any) -> Any:
    """An option that names a file or a folder to write."""
    return typer.Option(*flags, callback=_local, **settings)


def _local(path: Path | None) -> Path | None:
    return path and local_path(path, "What is written")


def _filter(flag: str, about: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{about} May be repeated.")


ConfigPath = Annotated[
    Path | None, typer.Option("--config", metavar="PATH", help=f"The config; {DEFAULT_CONFIG} by default.")
]
Store = Annotated[
    Path | None, typer.Option("--store", metavar="DIR", help="The store; the config's by default.")
]
Format = Annotated[
    formats.Format, typer.Option("--format", case_sensitive=False, help="How to print results.")
]
Date = Annotated[dt.date | None, date_option("--date", "The run's date; the newest by default.")]
Dataset = Annotated[list[str] | None, _filter("--dataset", "Only this dataset.")]
Model = Annotated[list[str] | None, _filter("--model", "Only this model.")]
Metric = Annotated[list[str] | None, _filter("--metric", "This metric.")]
Segment = Annotated[
    list[str] | None,
    _filter("--segment", f"The slices of this segment: a column, tag, or '{EVERY}' for each."),
]
Slice = Annotated[list[str] | None, _filter("--slice", "Only this slice.")]
Class = Annotated[list[str] | None, _filter("--class", "Multiclass: only this class.")]
Limit = Annotated[int, typer.Option("--limit", min=1, metavar="N", help="The most rows of each table.")]
RunDate = Annotated[
    dt.date | None, date_option("--date", "The date; by default yesterday, in the config's time zone.")
]
Engine = Annotated[EngineName, typer.Option(case_sensitive=False, help="The engine that joins and sums.")]
Memory = Annotated[
    str, typer.Option(metavar="SIZE", help="The engine's memory limit. Past it, work goes to disk.")
]
Master = Annotated[str | None, typer.Option(metavar="URL", help="Spark: the cluster's master.")]
WorkDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where scratch files go. Spark's executors must see it.")
]


def load(config: Path | None) -> "Config":
    from ..config_file import load_config

    return load_config(config or DEFAULT_CONFIG)


def store_path(config: Path | None, store: Path | None) -> Path:
    """The store that --store names, or else the config's. With --store, no config is read."""
    if store:
        return local_path(store, "The store").expanduser()
    if not config and not DEFAULT_CONFIG.exists():
        raise BoresightError(
            f"There is no {DEFAULT_CONFIG} here to say where the store is. Pass --config PATH or --store DIR."
        )
    from ..config_file import store_folder

    return store_folder(load(config))
