"""What a long command is doing: a bar on a terminal, and timestamped lines in a log."""

import datetime as dt
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..figures import inert
from .terminal import note

SLOW = 20.0
"""In a log, a step gets a line once it has taken this many seconds."""


def log(text: str) -> None:
    note(text if sys.stderr.isatty() else f"{dt.datetime.now(dt.UTC):%Y-%m-%dT%H:%M:%SZ} {text}")


@contextmanager
def steps(label: str = "", done: int = 0, total: int = 1) -> Iterator[Callable[[str], None]]:
    """Gives the function to call as each step starts. `done` of `total` places this job among several."""
    if not sys.stderr.isatty():
        with _logged(label) as begin:
            yield begin
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("{task.description}", markup=False)
    columns = (SpinnerColumn(), BarColumn(bar_width=20), TimeElapsedColumn(), text)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, completed=done, total=total if total > 1 else None)
        yield lambda step: bar.update(task, description=inert(f"{label} {step}".strip()))


@contextmanager
def _logged(label: str) -> Iterator[Callable[[str], None]]:
    """Logs the first step and the slow ones, so that the log of a job that hangs says where."""
    timer: threading.Timer | None = None

    def begin(step: str) -> None:
        nonlocal timer
        line = f"{label} {step}".strip()
        if timer:
            timer.cancel()
        else:
            log(line)
        timer = threading.Timer(SLOW, log, [f"{line}, for {SLOW:g} s so far"])
        timer.daemon = True
        timer.start()

    try:
        yield begin
    finally:
        if timer:
            timer.cancel()
