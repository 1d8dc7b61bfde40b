"""From the paths of a config to the files that they mean."""

import datetime as dt
import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..config_file import expand
from ..errors import BoresightError, listing, suggestion
from .columnar import as_polars
from .source import Source

__all__ = ["Source", "find"]

WILDCARD = re.compile(r"(\{model\}|\{date\}|\*\*/|\*+|\?|\[!?[^\]/]+\])")
PLACEHOLDERS = {"{model}": ("model", "[^/]+"), "{date}": ("date", r"\d{4}-\d\d-\d\d")}
# Hidden files, Spark's markers and unfinished output, and the lock files of Excel.
LITTER = re.compile(r"(^|/)(\.[^/]|~\$|_(SUCCESS|temporary|started|committed|(common_)?metadata)|Thumbs\.db)")


def find(patterns: list[Any], folder: Path, dates: Sequence[dt.date] | None) -> list[Source]:
    """The files that the patterns match, each once and in order, and then any frames.

    `{date}` matches the given dates, or any when there are none given. Only such a pattern may match nothing.
    """
    files: dict[str, Source] = {}
    frames = []
    for number, pattern in enumerate(patterns, 1):
        if isinstance(pattern, str | Path):
            for source in _matches(str(pattern), folder, dates):
                files.setdefault(
                    source.location if source.is_remote else os.path.realpath(source.location), source
                )
        else:
            name = f"frame {number}"
            frames.append(Source(name, name, frame=as_polars(pattern, name)))
    return sorted(files.values(), key=lambda source: source.location) + frames


def _matches(pattern: str, folder: Path, dates: Sequence[dt.date] | None) -> list[Source]:
    path = os.path.expanduser(expand(pattern))
    if os.path.isfile(folder / path):
        return [Source(os.path.abspath(folder / path), pattern)]
    base, rest = (path, "") if os.path.isdir(folder / path) else _split(path, folder)
    root = os.path.abspath(folder / base)
    matcher = _matcher(rest)
    sources = []
    for relative in _local_files(root, rest, dates):
        match = matcher.fullmatch(relative)
        if not match or (LITTER.search(relative) and not LITTER.search(rest)):
            continue
        date = _date(match.groupdict().get("date"))
        if "{date}" in rest and (date is None or (dates is not None and date not in dates)):
            continue
        name = _concealed(os.path.join(base, relative), pattern)
        sources.append(Source(os.path.join(root, relative), name, match.groupdict().get("model"), date))
    if not sources and "{date}" not in rest:
        raise _nothing(pattern, Path(root), rest)
    return sources


def _split(path: str, folder: Path) -> tuple[str, str]:
    """The leading folders that are meant literally, and the pattern below them."""
    parts = path.split("/")
    literal = 0
    for part in parts[:-1]:
        if WILDCARD.search(part) and not os.path.isdir(folder / "/".join(parts[: literal + 1])):
            break
        literal += 1
    return "".join(part + "/" for part in parts[:literal]), "/".join(parts[literal:]).rstrip("/")


def _local_files(root: str, rest: str, dates: Sequence[dt.date] | None) -> Iterator[str]:
    """Candidates below `root`. A folder stands for all that it holds."""
    days = ["*"] if dates is None or "{date}" not in rest else [date.isoformat() for date in dates]
    for day in days:
        wild = re.sub(
            r"\**(\{model\}|\{date\})+\**", "*", rest.replace("{date}", day) if day != "*" else rest
        )
        for found in glob.glob(wild or "*", root_dir=root, recursive=True):
            if not os.path.isdir(os.path.join(root, found)):
                yield found
            else:
                inside = glob.glob(os.path.join(glob.escape(found), "**"), root_dir=root, recursive=True)
                yield from (path for path in inside if not os.path.isdir(os.path.join(root, path)))


def _matcher(rest: str) -> re.Pattern[str]:
    """Matches a path below the base, or inside a folder that matches, and captures the placeholders."""
    expression = ""
    for index, token in enumerate(WILDCARD.split(rest or "*")):
        if index % 2 == 0:
            expression += re.escape(token)
        elif token in PLACEHOLDERS:
            group, shape = PLACEHOLDERS[token]
            expression += f"(?P={group})" if f"(?P<{group}>" in expression else f"(?P<{group}>{shape})"
        elif token.startswith("["):
            members = "-".join(map(re.escape, token[1:-1].removeprefix("!").split("-")))
            expression += f"[{'^' if token.startswith('[!') else ''}{members}]"
        else:
            expression += {"**/": "(?:.*/)?", "?": "[^/]"}.get(token, "[^/]*")
    return re.compile(expression + "(?:/.+)?", re.DOTALL)


def _date(text: str | None) -> dt.date | None:
    try:
        return dt.date.fromisoformat(text or "")
    except ValueError:
        return None


def _concealed(path: str, pattern: str) -> str:
    """The path with each variable's name back in place of its value."""
    for variable in re.findall(r"\$\{\w+\}", pattern):
        if value := expand(variable).rstrip("/"):
            path = path.replace(value, variable, 1)
    return path


def _nothing(pattern: str, root: Path, rest: str) -> BoresightError:
    nearest = next(place for place in (root, *root.parents) if os.path.isdir(place))
    names = sorted(glob.glob("*", root_dir=nearest))
    absent = rest if nearest == root else root.relative_to(nearest).parts[0]
    return BoresightError(
        f"No file matches {pattern!r}. The folder {_concealed(str(nearest), pattern)} holds {listing(names)}."
        f"{suggestion(absent, names)} Paths start from the config's folder."
    )
