"""Which files make which dataset, and the paths that the config names them by."""

import datetime as dt
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ..config import Formats
from ..errors import BoresightError
from ..inputs.find import Source, find
from ..inputs.read import Layout, fold, inspect
from . import names
from .sample import Sample

DATA = re.compile(
    r"\.(csv|tsv|jsonl?|ndjson|parquet|pq|xlsx?|ods|run|trec|gz)$|(qrels|run)[^/]*$", re.IGNORECASE
)
PROSE = re.compile(r"(licen[sc]e|readme)[^/]*$|\.(md|toml|py|html)$", re.IGNORECASE)
DATE = re.compile(r"(?<!\d)20\d\d-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d)")
EXPECTED = ("id", "prediction", "score", "model", "query", *names.LABELS[:8])
MOST_LISTED = 3


def samples_by_role(paths: Sequence[str]) -> dict[str | None, list[Sample]]:
    """A sample of each set of alike files, under the role that their paths speak of, if any."""
    layouts = [layout for source in _sources(paths) if (layout := _layout(source)).columns]
    if not layouts:
        raise BoresightError("There is no data in those files. Pass files of predictions and of labels.")
    alike: dict[tuple[str | None, frozenset[str]], list[Layout]] = {}
    shared = names.shared_start([layout.source.location for layout in layouts], "/")
    by_day = len({day for layout in layouts for day in DATE.findall(layout.source.location)}) > 1
    for layout in layouts:
        role = _role(layout.source.location.removeprefix(shared), Path(shared).name, by_day)
        alike.setdefault((role, frozenset(map(fold, layout.columns))), []).append(layout)
    found: dict[str | None, list[Sample]] = {}
    for (role, _), group in alike.items():
        found.setdefault(role, []).append(Sample.of(group))
    return found


def _sources(paths: Sequence[str]) -> list[Source]:
    """The data files among these paths. A folder's licence, notes and stores are left out."""
    kept = {}
    for path in paths:
        is_folder = os.path.isdir(path) or path.endswith("/")
        sources = find([path], Path.cwd(), None)
        catalogs = [source.location for source in sources if source.name.endswith("metrics.duckdb")]
        stores = tuple(os.path.dirname(catalog) + "/" for catalog in catalogs)
        for source in sources:
            is_data = (source.is_lake or DATA.search(source.name)) and not source.location.startswith(stores)
            if not PROSE.search(source.name) and (is_data or not is_folder):
                kept[source.location] = source
    return [kept[location] for location in sorted(kept)]


def _layout(source: Source) -> Layout:
    try:
        return inspect(source, Formats(), EXPECTED)
    except BoresightError as error:
        advice = ""
        if "[formats]" in str(error):
            advice = " There is no config yet to hold that, so give init a CSV copy."
        raise BoresightError(f"{error}{advice}") from None


def _role(path: str, folder: str, by_day: bool) -> str | None:
    """The role that the path's first telling word names. Logs that are filed by day are production's."""
    words = [*names.words(path), folder.casefold()]
    roles = (role for word in words for role, known in names.ROLE_WORDS.items() if word in known)
    return next(roles, "production" if by_day and DATE.search(path) else None)


def days(layouts: Sequence[Layout]) -> list[dt.date]:
    """The dates in the files' paths, if all have one and they differ."""
    found = [DATE.findall(layout.source.location) for layout in layouts]
    dates = pl.Series([some[-1] if some else "" for some in found]).str.to_date("%Y-%m-%d", strict=False)
    return sorted(dates.unique()) if dates.n_unique() > 1 and not dates.has_nulls() else []


def patterns(layouts: Sequence[Layout], folder: Path, *, of_models: bool = False) -> list[str]:
    """The shortest way for a config in `folder` to name exactly these files."""
    paths = [_relative(layout.source, folder) for layout in layouts]
    if days(layouts):
        paths = [path.replace(DATE.findall(path)[-1], "{date}") for path in paths]
    paths = list(dict.fromkeys(paths))
    if len(paths) > 1 and of_models:
        return [_by_model(paths)]
    wanted = {layout.source.location for layout in layouts}
    if len(paths) > MOST_LISTED or (len(paths) > 1 and "{date}" in paths[0]):
        pattern, parts = names.template(paths, "*")
        if (
            not any("/" in part for part in parts)
            and {source.location for source in find([pattern], folder, None)} == wanted
        ):
            return [pattern]
    return paths


def _by_model(paths: list[str]) -> str:
    """A pattern for the paths: `{model}` for the first part that differs, and `*` for later ones."""
    pattern, placeholder = [], "{model}"
    for parts in itertools.zip_longest(*(path.split("/") for path in paths), fillvalue=""):
        if len(set(parts)) == 1:
            pattern.append(parts[0])
        else:
            pattern.append(names.template(parts, placeholder)[0])
            placeholder = "*"
    return "/".join(pattern)


def _relative(source: Source, folder: Path) -> str:
    if source.is_remote or "${" in source.name:
        return source.name
    path = Path(os.path.relpath(source.location, folder))
    return (Path(source.location) if path.parts.count("..") > 2 else path).as_posix()
