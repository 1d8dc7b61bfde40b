"""From the paths of a config to the files that they mean."""

import datetime as dt
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from fsspec.utils import glob_translate

from ..config import Input, as_input
from ..config_file import expand
from ..errors import BoresightError, listing, suggestion
from . import files
from .columnar import as_polars
from .header import fold
from .hive import folders_in
from .lake import METADATA, Lake, Lakes, scan
from .source import Source

__all__ = ["Source", "find", "may_match"]

WILDCARD = re.compile(r"\{model\}|\{date\}|[*?]|\[!?[^\]/]+\]")
PLACEHOLDERS = {"model": "[^/]+", "date": r"\d{4}-\d\d-\d\d"}
# Hidden files, Spark's markers and unfinished output, and the lock files of Excel.
LITTER = re.compile(r"(^|/)(\.[^/]|~\$|_(SUCCESS|temporary|started|committed|(common_)?metadata)|Thumbs\.db)")


def find(
    entries: list[Any], folder: Path, dates: Sequence[dt.date] | None, named: Collection[str] = ()
) -> list[Source]:
    """The files that an input's entries match, each once and in order, and then any frames.

    `{date}` matches the given dates, or any when there are none given. Only such a pattern may match nothing.
    A `key=value` folder that a path spells out is a column only if the files differ in it, or its key is `named`.
    """
    found: dict[str, Source] = {}
    frames, lakes = [], Lakes()
    paths = [(path, entry) for entry in map(as_input, entries) for path in entry.path or ()]
    for number, (pattern, entry) in enumerate(paths, 1):
        settings = entry.model_copy(update={"path": None})
        if isinstance(pattern, str | Path):
            for source in _sources(str(pattern), folder, dates, lakes):
                identity = source.location if source.is_remote else os.path.realpath(source.location)
                source = replace(source, settings=settings)
                found[identity] = _one_of(found.get(identity, source), source)
        else:
            name = f"frame {number}"
            with files.reading(name, name):
                frame = as_polars(pattern, name)
            size = int(frame.estimated_size()) if isinstance(frame, pl.DataFrame) else 0
            frames.append(Source(name, name, size, frame=frame, settings=settings))
    return _with_folders(sorted(found.values(), key=lambda source: source.location), named) + frames


def may_match(pattern: str, folder: Path, file: Path) -> bool:
    """Whether a pattern means this local file on some date. No folder is listed."""
    path = os.path.expanduser(expand(pattern))
    if "://" in path:
        return False
    if os.path.isfile(folder / path):
        return file.samefile(folder / path)
    base, rest = _split(path, folder)
    root = (folder / base).resolve()
    return any(
        place.is_relative_to(root) and _Glob(rest, None).match(str(place.relative_to(root))) is not None
        for place in (file.resolve(), file.parent.resolve() / file.name)
    )


def _one_of(first: Source, second: Source) -> Source:
    """Of two matches of one file, the one that has settings."""
    plain = Input.model_construct()
    if second.settings in (plain, first.settings):
        return first
    if first.settings == plain:
        return replace(first, settings=second.settings)
    raise BoresightError(f"{first.name} is matched by two tables of settings that differ. Leave it to one.")


def _with_folders(sources: list[Source], named: Collection[str]) -> list[Source]:
    """The sources, each with the folders of its whole path that are columns."""
    every = [folders_in(source.name) for source in sources]
    keys = Counter(key for key, _ in {folder for folders in every for folder in folders})
    columns = {key for key, values in keys.items() if values > 1 or fold(key) in named}
    columns |= {key for source in sources for key, _ in source.folders}
    return [
        replace(source, folders=tuple(folder for folder in folders if folder[0] in columns))
        for source, folders in zip(sources, every, strict=True)
    ]


def _sources(pattern: str, folder: Path, dates: Sequence[dt.date] | None, lakes: Lakes) -> list[Source]:
    """The files and tables that one pattern matches."""
    path = os.path.expanduser(expand(pattern))
    _check_url(path, pattern)
    location = _location(path, folder)
    with files.reading(location, pattern):
        kind, size = files.describe(location)
        if kind == "file" and not location.endswith("/"):
            if not (lake := lakes.holding(location)):
                return [Source(location, pattern, size)]
            if lake.format == "Iceberg" and METADATA.fullmatch(os.path.basename(location)):
                return [Source(location, pattern, 0, frame=scan(lake, pattern, location), is_lake=True)]
            raise _reaches_into(lake, pattern)
        base, rest = _split(path, folder)
        root = os.path.join(_location(base, folder), "")
        glob = _Glob(rest, dates)
        if not rest and (lake := lakes.at(root.removesuffix("/"))):
            return [Source(lake.root, pattern, 0, frame=scan(lake, pattern), is_lake=True)]
        sources, tables = [], set[Lake]()

        for relative, size in files.walk(root, glob.may_hold_matches):
            if (found := glob.match(relative)) is None:
                continue
            if not (lake := lakes.holding(root + relative)):
                name = _concealed(base + relative, pattern)
                sources.append(Source(root + relative, name, size, *found, folders=folders_in(relative)))
            elif lake not in tables:
                tables.add(lake)
                relative = lake.root.removeprefix(root)
                if relative == lake.root or (found := glob.match(relative)) is None:
                    raise _reaches_into(lake, pattern)
                name = _concealed(base + relative, pattern)
                table = Source(lake.root, name, 0, *found, frame=scan(lake, name), is_lake=True)
                sources.append(replace(table, folders=folders_in(relative + "/")))
        if not sources and "{date}" not in rest:
            raise _nothing(pattern, root, rest)
    return sources


def _reaches_into(lake: Lake, pattern: str) -> BoresightError:
    folder = "" if "${" in pattern else f", {lake.root},"
    return BoresightError(
        f"{pattern!r} reaches into a table in the {lake.format} format, whose files also hold deleted rows. Give the "
        f"table's own folder{folder} and choose its rows with `where`, or with `window_days` and a `time` column."
    )


def _location(path: str, folder: Path) -> str:
    return path if path.startswith(files.S3) else os.path.abspath(folder / path)


def _check_url(path: str, pattern: str) -> None:
    url = re.match(r"(\w\w+://)([^@]*:[^@]*@)?", path)
    if url and (url[1] != files.S3 or url[2]):
        raise BoresightError(
            f"A path that starts with {url[1]} {'holds credentials' if url[2] else 'cannot be read'}. Give a "
            "file or s3://BUCKET/KEY, with credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    if url and WILDCARD.search(path.split("/")[2]):
        raise BoresightError(f"The bucket in {pattern!r} cannot be a pattern. List each bucket's URL.")


def _split(path: str, folder: Path) -> tuple[str, str]:
    """The leading folders that are meant literally, and the pattern below them."""
    if not path:
        return "", ""
    base, parts = "", path.rstrip("/").split("/")
    for position, part in enumerate(parts):
        if WILDCARD.search(part) and files.describe(_location(base + part, folder))[0] != "directory":
            return base, "/".join(filter(None, parts[position:]))
        base += part + "/"
    return base, ""


class _Placeholders(NamedTuple):
    model: str | None
    date: dt.date | None


class _Glob:
    """A pattern with `{model}` and `{date}`. A folder that matches stands for all that it holds.

    A file system's own `glob` lists every folder down to the pattern's depth, and so every day that was ever logged.
    This tells a walk which folders to leave out.
    """

    def __init__(self, pattern: str, dates: Sequence[dt.date] | None) -> None:
        self.dates = None if dates is None else set(dates)
        self.skips_litter = not LITTER.search(pattern)
        parts = [part if part == "**" else re.sub(r"\*+", "*", part) for part in (pattern or "*").split("/")]
        if parts[-1] == "**":
            parts[-1] = "*"
        self.hidden = [part for part in parts if part.startswith(".")]
        self.whole = _expression(parts)
        fixed = parts.index("**") if "**" in parts else len(parts)
        self.by_depth = [_expression(parts[:depth] or ["*"]) for depth in range(fixed + 1)]

    def match(self, path: str) -> _Placeholders | None:
        """What the placeholders stand for in a file's path; None if it does not match."""
        return self._match(self.whole, path)

    def may_hold_matches(self, folder: str) -> bool:
        depth = min(folder.count("/") + 1, len(self.by_depth) - 1)
        return self._match(self.by_depth[depth], folder) is not None

    def _match(self, expression: re.Pattern[str], path: str) -> _Placeholders | None:
        match = expression.fullmatch(path + "/")
        if not match or (self.skips_litter and LITTER.search(path)):
            return None
        for name in path.split("/"):
            if name.startswith(".") and not any(
                _expression([part]).match(name + "/") for part in self.hidden
            ):
                return None
        groups, date = match.groupdict(), None
        if "date" in groups:
            try:
                date = dt.date.fromisoformat(groups["date"])
            except ValueError:
                return None
            if self.dates is not None and date not in self.dates:
                return None
        return _Placeholders(groups.get("model"), date)


def _expression(parts: Sequence[str]) -> re.Pattern[str]:
    """Matches a path, with a slash after it, that starts with these parts. A repeated placeholder must agree."""
    expression = glob_translate("/".join([*parts, "**"]))
    for name, shape in PLACEHOLDERS.items():
        placeholder = re.escape("{" + name + "}")
        expression = expression.replace(placeholder, f"(?P<{name}>{shape})", 1)
        expression = expression.replace(placeholder, f"(?P={name})")
    return re.compile(expression)


def _concealed(path: str, pattern: str) -> str:
    """The path with each variable's name back in place of its value."""
    for variable in reversed(list(re.finditer(r"\$\{\w+\}", pattern))):
        before, value = expand(pattern[: variable.start()]), expand(variable[0]).rstrip("/")
        start = len(before) if path.startswith(before + value) else 0
        path = path[:start] + path[start:].replace(value, variable[0], 1 if value else 0)
    return path


def _nothing(pattern: str, root: str, rest: str) -> BoresightError:
    """The error for a pattern that matches nothing, with what the nearest folder that exists holds."""
    nearest, absent = root.removesuffix("/"), rest
    while "/" in nearest.removeprefix(files.S3) and files.describe(nearest)[0] != "directory":
        nearest, _, absent = nearest.rpartition("/")
    names = [name for name in files.names_in(nearest + "/") if not name.startswith(".")]
    place = "Its nearest folder" if "${" in pattern else f"The folder {nearest or '/'}"
    return BoresightError(
        f"No file matches {pattern!r}. {place} holds {listing(names)}."
        f"{suggestion(absent, names)} Paths start from the config's folder."
    )
