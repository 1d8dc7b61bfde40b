"""`init`: a config drafted from the files."""

import os
import shlex
from typing import Annotated, Literal

import typer

from ..errors import BoresightError
from . import options
from .options import DEFAULT_CONFIG
from .terminal import note, verbatim


def init(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Predictions, labels, tags and features; or their folder."),
    ],
    config: options.ConfigPath = None,
    store: options.Store = None,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of the truth.")] = None,
    id: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The column that identifies an example. Repeat it for several."),
    ] = None,
    prediction: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The predicted class or number. Repeat it for several models."),
    ] = None,
    score: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The column of scores. Repeat it for several models."),
    ] = None,
    task: Annotated[
        Literal["binary", "multiclass", "regression", "retrieval", "scores"] | None,
        typer.Option(help="What the models do."),
    ] = None,
) -> None:
    """Draft a config from your files.

    Works out the task, the columns, the models, the datasets and likely segments, and marks its guesses.
    It tries its guesses on the first rows. If it cannot tell a column's role, name the column with a flag.
    Paths that say train, dev, test or production become that dataset. It overwrites nothing.

    Example: boresight init predictions.csv labels.csv
    """
    from ..draft.choices import Choices
    from ..draft.text import draft

    path = config or DEFAULT_CONFIG
    if os.path.lexists(path):
        raise BoresightError(f"{path} exists, and init overwrites nothing. Pass --config with another path.")
    folder = path.resolve().parent
    choices = Choices(task, id or (), label, prediction or (), score or ())
    store_path = os.path.relpath(options.store_path(None, store), folder) if store else None
    drafted = draft(files, folder, choices, store_path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(drafted.text)
    except OSError as error:
        raise BoresightError(
            f"Cannot write {path}: {error.strerror}. Pass --config with another path."
        ) from None
    verbatim(drafted.text)
    command = ["boresight", "run"]
    if config:
        command += ["--config", str(config)]
    if drafted.last_day:
        command += ["--date", str(drafted.last_day)]
    for warning in drafted.warnings:
        note(f"\nCheck: {warning}")
    note(f"\nWrote {path}. Check its guesses, and then: {shlex.join(command)}")
