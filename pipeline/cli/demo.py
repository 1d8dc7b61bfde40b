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
from ..results import MEANINGS, as_rows
from ..store.tables import MetricRow
from .cells import share
from .progress import steps
from .table import Line, table
from .terminal import Style, heading, say, verbatim

if TYPE_CHECKING:
    from ..run_result import Result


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
        "A simulated app shows people photos of cats. Model A is live, but users who tried B liked it better. "
        "Models are compared on dev, a set of labelled photos."
    )

    heading("1. The first run: error ranks A first, and users do not")
    _show_result(_run(path, project.FIRST), "change_metric")
    say("A shows every explicit image as a cat, and plain error counts that like any other mistake.")

    heading("2. Mend the metric: count a mistake on an explicit image ten times")
    say("One line of the config does it: weights = { explicit = 10 }")
    _show_result(_run(path, project.WEIGHTED), "change_sets")
    say("B is first now. But dev has mostly sharp photos, and users upload many blurry ones.")
    project.report(folder)

    heading(f"3. Mend the sets: boresight resample --size {project.SIZE} --out {project.RESAMPLED}")
    with _progress() as progress:
        sets = project.resample_and_label(folder, progress).sets.values()
    reused, asked = sum(sum(own.reused.values()) for own in sets), sum(own.to_label for own in sets)
    say(
        f"That draws dev and test sets that look like the uploads. It reuses {reused:,} labelled photos, and "
        f"a simulated labeller labels {asked:,} more."
    )
    _show_result(_run(path, f"{project.RESAMPLED}/boresight.toml"), "change_sets")
    say("Both models do worse than the old sets said. B is still the better one, and now you can believe it.")

    heading("Your turn")
    say(
        f"The project is left at step 2, and {path / project.REPORT} is its report. Look, and then take step 3:"
    )
    commands = ["verdict", "drift", f"resample --adopt --out {project.RESAMPLED}", "run"]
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
    lines: list[Line] = [
        [row["model"], SHARE.interval(*span(row)), share(explicit[row["model"]])]
        for _, row in ranked(as_rows(MetricRow, errors.filter(segment="all")))
    ]
    say()
    table(["best first", "error on dev (95% interval)", "on explicit images"], lines)
    say()
    colour: Style = "green" if result.verdict == "keep" else "yellow"
    say(f"({MEANINGS[result.verdict]})", label=f"Verdict: {result.verdict} ", label_style=colour)
    for message in result.tables["findings"].filter(evidence_for=about)["message"].head(1):
        say(message, label="Why: ")
