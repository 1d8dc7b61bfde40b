"""`demo`: a worked example, from the first verdict to `keep`. Every figure that it shows comes from its runs."""

import shlex
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..figures import SHARE, span
from ..ranking import ranked
from ..results import as_rows
from ..store.tables import MetricRow
from . import resample
from .cells import share
from .progress import steps
from .table import Cell, table
from .terminal import heading, say, verbatim

if TYPE_CHECKING:
    from ..flow import Result

MOST_REASONS = 2


def demo(
    path: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder, or an earlier demo's.")] = Path(
        "boresight-demo"
    ),
) -> None:
    """Work through a simulated project, and leave it to explore.

    Two models find cat photos. The metric prefers the one that users dislike, and the dev set is sharper than
    what users upload. The demo finds both faults and mends them. It overwrites no file of yours.

    Example: boresight demo && cd boresight-demo && boresight verdict
    """
    from ..demo import project
    from ..demo.folder import Folder

    folder = Folder(path := path.expanduser())
    project.write_project(folder)
    say(
        "A simulated app shows people photos of cats. Model A is live, and users who tried B liked it better."
    )

    heading("1. The first night: every mistake counts the same")
    first = _run(path, project.FIRST)
    _show_result(first, "change_metric")
    break_evens = first.tables["findings"].filter(check_name="break_even", slice="explicit")
    if break_evens.height:
        say(break_evens["message"][0], label="  - ")

    heading("2. A mistake on an explicit image now counts ten times: weights = { explicit = 10 }")
    say("That mends the metric. But dev has mostly sharp photos, and users upload many low-resolution ones.")
    _show_result(_run(path, project.WEIGHTED), "change_sets")
    project.report(folder)

    heading(f"3. New sets: boresight resample --size {project.SIZE} --out {project.RESAMPLED}")
    with _progress() as progress:
        made = project.resample_and_label(folder, progress)
    resample.show(made, most=3)

    heading("4. A simulated labeller has filled them in, and the job runs on the new sets")
    _show_result(_run(path, f"{project.RESAMPLED}/boresight.toml"), "change_sets")

    heading("To explore")
    say(f"{path / project.REPORT} is the report of step 2, and the project is left at that step. Try:")
    commands = [
        "verdict",
        "metrics --segment tag",
        "drift",
        f"verdict --config {project.RESAMPLED}/boresight.toml",
    ]
    verbatim(
        "\n".join([f"  cd {shlex.quote(str(path))}", *(f"  boresight {command}" for command in commands)])
    )


def _progress() -> AbstractContextManager[Callable[[str], None]]:
    """A progress bar on a terminal. Elsewhere nothing, since a log of the steps would bury the output."""
    return steps() if sys.stderr.isatty() else nullcontext(lambda step: None)


def _run(folder: Path, config: str) -> "Result":
    """Runs from inside the folder, so that the commands which the findings suggest work there."""
    from ..config_file import load_config
    from ..flow import run

    with chdir(folder), _progress() as progress:
        return run(load_config(Path(config)), progress=progress)


def _show_result(result: "Result", about: str) -> None:
    """The models on dev, the verdict, and the first of its reasons of one kind."""
    errors = result.tables["metrics"].filter(dataset="dev", metric="error")
    explicit = dict(errors.filter(segment="tag", slice="explicit").select("model", "value").rows())
    lines: list[list[Cell | str]] = [
        [
            row["model"],
            SHARE.interval(*span(row)),
            share(row["unweighted"]),
            share(explicit[row["model"]]),
        ]
        for _, row in ranked(as_rows(MetricRow, errors.filter(segment="all")))
    ]
    table(["best first", "error on dev (95% interval)", "unweighted", "on explicit images"], lines)
    say()
    say(
        result.verdict,
        "green" if result.verdict == "keep" else "yellow",
        label="Verdict: ",
        label_style="bold",
    )
    for message in result.tables["findings"].filter(evidence_for=about)["message"].head(MOST_REASONS):
        say(message, label="  - ")
