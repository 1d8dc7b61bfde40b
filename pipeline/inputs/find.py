"""From the paths of a config to the files that they mean."""

import datetime as dt
import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..config_file import expand
from ..errors import BoresightError, listing, suggestion
from . import s3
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
    remote = _is_remote(path, pattern)
    if remote and not WILDCARD.search(path) and not path.endswith("/"):
        return [Source(path, pattern)]
    if not remote and os.path.isfile(folder / path):
        return [Source(os.path.abspath(folder / path), pattern)]
    base, rest = _split(path, folder)
    root = base if remote else os.path.join(os.path.abspath(folder / base), "")
    days = (
        {rest}
        if dates is None or "{date}" not in rest
        else {rest.replace("{date}", date.isoformat()) for date in dates}
    )
    candidates = _objects(root, days, pattern) if remote else _files(root, days)
    matcher = _matcher(rest)
    sources = []
    for relative in candidates:
        match = matcher.fullmatch(relative)
        if not match or (LITTER.search(relative) and not LITTER.search(rest)):
            continue
        date = _date(match.groupdict().get("date"))
        if "{date}" not in rest or (date and (dates is None or date in dates)):
            name = _concealed(base + relative, pattern)
            sources.append(Source(root + relative, name, match.groupdict().get("model"), date))
    if sources or "{date}" in rest:
        return sources
    if remote:
        raise BoresightError(
            f"No object matches {pattern!r}. Its folder holds {listing(sorted(candidates))}."
        )
    raise _nothing(pattern, Path(root), rest)


def _is_remote(path: str, pattern: str) -> bool:
    url = re.match(r"(\w\w+://)([^@]*:[^@]*@)?", path)
    if url and (url[1] != s3.SCHEME or url[2]):
        raise BoresightError(
            f"A path that starts with {url[1]} {'holds credentials' if url[2] else 'cannot be read'}. Give a "
            "file or s3://BUCKET/KEY, with credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    if url and WILDCARD.search(path.split("/")[2]):
        raise BoresightError(f"The bucket in {pattern!r} cannot be a pattern. List each bucket's URL.")
    return bool(url)


def _split(path: str, folder: Path) -> tuple[str, str]:
    """The leading folders that are meant literally, and the pattern below them."""
    parts = (os.path.join(path, "") if os.path.isdir(folder / path) else path).split("/")
    literal = 0
    for part in parts[:-1]:
        if WILDCARD.search(part) and not os.path.isdir(folder / "/".join(parts[: literal + 1])):
            break
        literal += 1
    return "".join(part + "/" for part in parts[:literal]), "/".join(parts[literal:]).rstrip("/")


def _files(root: str, patterns: Iterable[str]) -> list[str]:
    """Candidates below `root`. A folder stands for all that it holds."""
    paths = []
    for pattern in patterns:
        wild = re.sub(r"\**(\{model\}|\{date\})+\**", "*", pattern) or "*"
        for found in glob.glob(wild, root_dir=root, recursive=True):
            inside = os.path.join(glob.escape(found), "**")
            paths += (
                glob.glob(inside, root_dir=root, recursive=True) if os.path.isdir(root + found) else [found]
            )
    return [path.replace(os.sep, "/") for path in paths if not os.path.isdir(root + path)]


def _objects(root: str, patterns: Iterable[str], name: str) -> list[str]:
    """Candidates below `root`, listing only the days that are asked for where they have folders."""
    folders = {"".join(WILDCARD.split(pattern)[0].rpartition("/")[:2]) for pattern in patterns}
    with s3.requests(name):
        return [folder + key for folder in folders for key in s3.keys(root + folder)]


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
    for variable in reversed(list(re.finditer(r"\$\{\w+\}", pattern))):
        before, value = expand(pattern[: variable.start()]), expand(variable[0]).rstrip("/")
        start = len(before) if path.startswith(before + value) else 0
        path = path[:start] + path[start:].replace(value, variable[0], 1 if value else 0)
    return path


def _nothing(pattern: str, root: Path, rest: str) -> BoresightError:
    nearest = next(place for place in (root, *root.parents) if os.path.isdir(place))
    names = sorted(glob.glob("*", root_dir=nearest))
    place = "Its nearest folder" if "${" in pattern else f"The folder {nearest}"
    absent = rest if nearest == root else root.relative_to(nearest).parts[0]
    return BoresightError(
        f"No file matches {pattern!r}. {place} holds {listing(names)}."
        f"{suggestion(absent, names)} Paths start from the config's folder."
    )
