"""Which files hold data, which are alike, and which dataset each belongs to."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ..config import Formats
from ..errors import BoresightError
from ..inputs.find import Source, find
from ..inputs.harnesses.log import Log
from ..inputs.harnesses.reruns import among_runs
from ..inputs.read import Layout, fold, inspect
from . import headers, names
from .choices import Choices, recognised
from .paths import DATE
from .sample import Sample, Side

DATA = re.compile(
    r"\.(csv|tsv|jsonl?|ndjson|parquet|pq|xlsx?|ods|run|trec|out|eval|gz)$|(qrels|run)[^/]*$", re.IGNORECASE
)
PROSE = re.compile(r"(licen[sc]e|readme)[^/]*$|\.(md|toml|py|html)$", re.IGNORECASE)
EXPECTED = ("id", "prediction", "score", "model", "query", *names.LABELS[:8])


def samples_by_role(
    paths: Sequence[str], choices: Choices
) -> tuple[dict[str | None, list[Sample]], list[Source]]:
    """A sample of each set of alike files, under the role that their paths speak of, if any; and all the files."""
    found = {path: _sources(path) for path in paths}
    every = {source.location: source for sources in found.values() for source in sources}
    data = {source.location for path in paths for source in found[path] if _is_data(source, path)}
    first = {source.location for source in found[paths[0]]}
    layouts = [layout for location in sorted(data) if (layout := _layout(every[location])).columns]
    if not layouts:
        raise BoresightError("There is no data in those files. Pass files of predictions and of labels.")
    shared = names.shared_start([layout.source.location for layout in layouts], "/")
    logs = [layout for layout in layouts if isinstance(layout.table, Log)]
    if logs and choices.takes_logs:
        summaries = data - {layout.source.location for layout in layouts}  # they are read with their logs
        return _logs_by_role(logs, shared), [
            every[location] for location in every if location not in summaries
        ]
    by_day = len({day for layout in layouts for day in DATE.findall(layout.source.location)}) > 1
    lacks_header: dict[tuple[str, ...], bool] = {}
    alike: dict[tuple[str | None, Side | None, frozenset[str]], list[Layout]] = {}
    for layout in layouts:
        role = _role(layout.source.location.removeprefix(shared), Path(shared).name, by_day)
        side = _side(layout)
        if choices.shared_name:
            side = "outputs" if layout.source.location in first else "truth"
        if layout.columns not in lacks_header:
            lacks_header[layout.columns] = headers.lacks_header(layout)
        read = headers.with_header(layout, side) if lacks_header[layout.columns] else layout
        alike.setdefault((role, side, frozenset(map(fold, read.columns))), []).append(read)
    samples = [(role, Sample.of(group, side)) for (role, side, _), group in alike.items()]
    choices.check([sample for _, sample in samples])
    by_role: dict[str | None, list[Sample]] = {}
    for role, sample in samples:
        by_role.setdefault(role, []).append(recognised(sample, choices))
    return by_role, list(every.values())


def _logs_by_role(logs: list[Layout], shared: str) -> dict[str | None, list[Sample]]:
    """A harness names files after tasks and folders after models, so only a folder such as `test` is a role."""
    by_role: dict[str | None, list[Layout]] = {}
    for log in logs:
        folders = [*log.source.location.removeprefix(shared).split("/")[:-1], Path(shared).name]
        roles = (
            role for folder in folders for role, known in names.ROLE_WORDS.items() if fold(folder) in known
        )
        by_role.setdefault(next(roles, None), []).append(log)
    no_rows = pl.Series(dtype=pl.Int32)
    return {role: [Sample(among_runs(some), {}, no_rows, is_whole=False)] for role, some in by_role.items()}


def _sources(path: str) -> list[Source]:
    """The files of a path, but for those of our own stores."""
    sources = find([path], Path.cwd(), None)
    catalogs = [source.location for source in sources if source.name.endswith("metrics.duckdb")]
    stores = tuple(os.path.dirname(catalog) + "/" for catalog in catalogs)
    return [source for source in sources if not source.location.startswith(stores)]


def _is_data(source: Source, path: str) -> bool:
    """A folder's licence and notes are not."""
    is_folder = os.path.isdir(path) or path.endswith("/")
    return not PROSE.search(source.name) and (
        not is_folder or source.is_lake or DATA.search(source.name) is not None
    )


def _side(layout: Layout) -> Side | None:
    """What the file's name says that it holds, unless a column's name says so."""
    if any(names.OUTPUT_WORDS.intersection(names.words(column)) for column in layout.columns):
        return None
    words = set(names.words(layout.source.name.rpartition("/")[2]))
    if words & names.OUTPUT_FILE_WORDS:
        return "outputs"
    return "truth" if words & names.TRUTH_FILE_WORDS else None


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
