"""The commands, in the order that `--help` lists them."""

from collections.abc import Callable
from typing import Annotated

import typer

from . import (
    agreement,
    compare,
    confusion,
    cv,
    demo,
    drift,
    history,
    init,
    ladder,
    metrics,
    mistakes,
    report,
    resample,
    run,
    sample,
    slices,
    split,
    sql,
    suspects,
    threshold,
    upkeep,
    validate,
    verdict,
)
from .terminal import WIDTH, say

COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    init.init,
    run.run,
    validate.validate,
    verdict.verdict,
    metrics.metrics,
    compare.compare,
    threshold.threshold,
    confusion.confusion,
    cv.cv,
    slices.slices,
    mistakes.mistakes,
    ladder.ladder,
    suspects.suspects,
    agreement.agreement,
    drift.drift,
    history.history,
    report.report,
    sample.sample,
    resample.resample,
    split.split,
    sql.sql,
    upkeep.export,
    upkeep.prune,
    upkeep.relink,
]

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": WIDTH},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"boresight {version('boresight')}")
        raise typer.Exit


@app.callback()
def boresight(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Checks that your metric and your dev/test sets still point at what users care about.

    Example: boresight init predictions.csv labels.csv && boresight run
    """


for command in COMMANDS:
    app.command()(command)
