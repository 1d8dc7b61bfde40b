"""The SQL files and their loader.

The files of `prepare/`, `tasks/` and `tally/` are Jinja templates in the subset of SQL that DuckDB and Spark both run
alike. A template is given aliases and numbers only: `render` refuses anything else, so users' text cannot
reach a query.
"""

import functools
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

FOLDER = Path(__file__).parent
_ALIAS = re.compile(r"[a-z_][a-z0-9_]*")


class Snippet(str):
    """SQL written in boresight's own source, such as a metric's loss, that a template may take as it is."""


def names(folder: str) -> list[str]:
    """The files of a folder, named as `text` and `render` take them: `tally/sums`."""
    return sorted(f"{folder}/{path.stem}" for path in (FOLDER / folder).glob("*.sql"))


@functools.cache
def text(name: str) -> str:
    """A file as it is written."""
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def render(name: str, **aliases: object) -> str:
    """A template with its aliases and numbers filled in."""
    return _environment().get_template(f"{name}.sql").render(aliases)


def subquery(name: str, **aliases: object) -> Snippet:
    """A rendered template in brackets, which another can take in place of a table's name."""
    return Snippet(f"(\n{render(name, **aliases)}\n)")


def _literal(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_literal, value))
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.17e}"  # without an exponent, Spark reads a decimal
    if isinstance(value, int | Snippet) or (isinstance(value, str) and _ALIAS.fullmatch(value)):
        return str(value)
    raise TypeError(f"Only aliases and finite numbers may enter SQL, not {value!r}")


def _joined(values: Iterable[object], separator: str = ", ") -> Snippet:
    return Snippet(separator.join(map(_literal, values)))


@functools.cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        undefined=jinja2.StrictUndefined,
        finalize=_literal,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["snippet"] = Snippet  # for what a template's own macro has rendered
    environment.filters["joined"] = _joined
    return environment
