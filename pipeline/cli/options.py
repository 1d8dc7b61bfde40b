"""The options that commands share, and how they lead to a config and a store."""

import datetime as dt
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import BoresightError
from .formats import Format

if TYPE_CHECKING:
    from ..config import Config

DEFAULT_CONFIG = Path("boresight.toml")
EVERY = "*"


def _date(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"expected a date such as 2024-03-31, not {text!r}.") from None


def date_option(flag: str, about: str) -> Any:
    return typer.Option(flag, parser=_date, metavar="YYYY-MM-DD", help=about)


def _filter(flag: str, about: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{about} May be repeated.")


ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="PATH", help=f"The config; {DEFAULT_CONFIG} by default.")
]
StoreOption = Annotated[
    Path | None, typer.Option("--store", metavar="DIR", help="The store; the config's by default.")
]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print results.")]
DateOption = Annotated[dt.date | None, date_option("--date", "The run's date; the newest by default.")]
DatasetOption = Annotated[list[str] | None, _filter("--dataset", "Only this dataset.")]
ModelOption = Annotated[list[str] | None, _filter("--model", "Only this model.")]
MetricOption = Annotated[list[str] | None, _filter("--metric", "This metric.")]
SegmentOption = Annotated[
    list[str] | None,
    _filter("--segment", f"The slices of this segment: a column, tag, or '{EVERY}' for each."),
]
SliceOption = Annotated[list[str] | None, _filter("--slice", "Only this slice.")]
ClassOption = Annotated[list[str] | None, _filter("--class", "Multiclass: only this class.")]
LimitOption = Annotated[int, typer.Option("--limit", min=1, metavar="N", help="The most rows of each table.")]


def load(config: Path | None) -> "Config":
    from ..config_file import load_config

    return load_config(config or DEFAULT_CONFIG)


def store_path(config: Path | None, store: Path | None) -> Path:
    """A command that only reads needs no config once it is given the store."""
    if store:
        return store.expanduser()
    if not config and not DEFAULT_CONFIG.exists():
        raise BoresightError(
            f"There is no {DEFAULT_CONFIG} here to say where the store is. Pass --config PATH or --store DIR."
        )
    from ..config_file import store_folder

    return store_folder(load(config))
