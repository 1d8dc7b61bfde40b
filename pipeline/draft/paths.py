"""The paths by which a config names some files."""

import datetime as dt
import fnmatch
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from ..inputs.find import Source, find
from ..inputs.harnesses.log import Log
from ..inputs.read import Layout
from . import names

DATE = re.compile(r"(?<!\d)20\d\d-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d)")
MOST_LISTED = 3


def days(layouts: Sequence[Layout]) -> list[dt.date]:
    """The dates in the files' paths, if all have one and they differ. A harness's log is of no day's traffic."""
    if isinstance(layouts[0].table, Log):
        return []
    found = [DATE.findall(layout.source.location) for layout in layouts]
    dates = pl.Series([some[-1] if some else "" for some in found]).str.to_date("%Y-%m-%d", strict=False)
    return sorted(dates.unique()) if dates.n_unique() > 1 and not dates.has_nulls() else []


def patterns(layouts: Sequence[Layout], folder: Path, *, of_models: bool = False) -> list[str]:
    """The shortest way for a config in `folder` to name exactly these files."""
    if isinstance(log := layouts[0].table, Log) and not of_models:
        return _of_logs(layouts, log.run.tool.files, folder)
    paths = [relative(layout.source, folder) for layout in layouts]
    if days(layouts):
        paths = [path.replace(DATE.findall(path)[-1], "{date}") for path in paths]
    paths = list(dict.fromkeys(paths))
    if len(paths) > 1 and of_models:
        return [_shared(paths, "{model}")]
    wanted = {layout.source.location for layout in layouts}
    for pattern in _globs(paths):
        if {source.location for source in find([pattern], folder, None)} == wanted:
            return [pattern]
    return paths


def _of_logs(layouts: Sequence[Layout], globs: Sequence[str], folder: Path) -> list[str]:
    """Patterns that take in a harness's later logs too, if they match no other file now."""
    left = {layout.source.location: relative(layout.source, folder) for layout in layouts}
    found = []
    for glob in globs:
        own = {
            location: path for location, path in left.items() if fnmatch.fnmatch(os.path.basename(path), glob)
        }
        if not own:
            continue
        start = names.shared_start(list(own.values()), "/")
        is_nested = any("/" in path.removeprefix(start) for path in own.values())
        pattern = start + ("**/" if is_nested else "") + glob
        if {source.location for source in find([pattern], folder, None)} == own.keys():
            found.append(pattern)
            left = {location: path for location, path in left.items() if location not in own}
    return [*found, *left.values()]


def _globs(paths: list[str]) -> Iterator[str]:
    """Patterns for files of which more may come, the widest first: the shards of a day or a job, or very many."""
    if len({path.count("/") for path in paths}) > 1:
        return
    pattern = _shared(paths, "*")
    folders, slash, file = pattern.rpartition("/")
    stem, dot, ending = file.partition(".")
    is_daily = "{date}" in pattern
    if re.search(r"\d", stem + ending) or "*" in stem:
        if "{date}" in folders or (slash and re.match(r"part-\d{5}", paths[0].rpartition("/")[2])):
            yield f"{folders}/*{dot}{ending.rpartition('.')[2]}"
        if is_daily:
            yield folders + slash + re.sub(r"(?<=[-_.])\d+$", "*", stem) + dot + ending
    if len(paths) > MOST_LISTED or (len(paths) > 1 and (is_daily or "=" in folders)):
        yield pattern


def _shared(paths: list[str], placeholder: str) -> str:
    """A pattern for the paths: `placeholder` for the first part that differs, and `*` for later ones."""
    pattern = []
    for parts in itertools.zip_longest(*(path.split("/") for path in paths), fillvalue=""):
        if len(set(parts)) == 1:
            pattern.append(parts[0])
        else:
            key = names.shared_start(parts, "=")
            pattern.append(key + placeholder if key else names.template(parts, placeholder)[0])
            placeholder = "*"
    return "/".join(pattern)


def relative(source: Source, folder: Path) -> str:
    if source.is_remote or "${" in source.name:
        return source.name
    path = Path(os.path.relpath(source.location, folder))
    return (Path(source.location) if path.parts.count("..") > 2 else path).as_posix()
