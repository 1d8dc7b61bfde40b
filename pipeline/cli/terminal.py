"""Text on the screen. Results go to standard output, and messages to standard error."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, TextIO

import typer
from rich.cells import cell_len

from ..figures import inert

WIDTH = 100
Style = Literal["bold", "dim", "red", "yellow", "green"] | None
_widest = ContextVar("widest", default=WIDTH)


def width() -> int:
    widest = _widest.get()
    return max(40, min(widest, shutil.get_terminal_size().columns)) if sys.stdout.isatty() else widest


@contextmanager
def narrowed(columns: int) -> Iterator[None]:
    """Within this, text and tables are at most so wide."""
    token = _widest.set(columns)
    try:
        yield
    finally:
        _widest.reset(token)


def wrap(text: str, columns: int) -> list[str]:
    cells = cell_len(text)
    if cells <= columns:
        return [text]
    characters = columns if cells <= len(text) else columns // 2  # some scripts take two cells a character
    return textwrap.wrap(text, max(1, characters), break_on_hyphens=False) or [""]


def styled(text: str, style: Style) -> str:
    if not (style and sys.stdout.isatty()) or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    if style in ("bold", "dim"):
        return typer.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
    return typer.style(text, fg=style)


def say(text: str = "", style: Style = None, *, label: str = "", label_style: Style = None) -> None:
    """A wrapped paragraph. Its later lines are indented past the label."""
    lead = styled(label, label_style)
    for line in wrap(inert(text), width() - len(label)):
        write(f"{lead}{styled(line, style)}\n")
        lead = " " * len(label)


def heading(text: str) -> None:
    say()
    say(text, "bold")


def verbatim(text: str) -> None:
    """Lines to be pasted, so neither wrapped nor indented."""
    write(lines(text))


def note(text: str) -> None:
    write(lines(text), sys.stderr)


def lines(text: str) -> str:
    return "".join(f"{inert(line)}\n" for line in text.rstrip("\n").split("\n"))


def write(text: str, stream: TextIO | None = None) -> None:
    """Prints text. A closed pipe, as `head` leaves, changes neither the work nor the exit status."""
    stream = stream or sys.stdout
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
