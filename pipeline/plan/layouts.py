"""Finds the sources of a dataset's inputs, and reads their headers."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from ..config import INPUTS, Columns, Config, as_input, overridden
from ..errors import BoresightError, listing, suggestion
from ..inputs.copied import copied, from_batches
from ..inputs.database import query_batches
from ..inputs.find import find
from ..inputs.harnesses.reruns import among_runs
from ..inputs.read import Layout, fold, inspect, renamed, without_folders
from ..inputs.rules import parse
from ..inputs.source import Source
from .categorised import is_categorised
from .lines import Layouts, matched_by_line
from .window import Window

MOST_FILES = 100_000
OWN_NAMES = ("id", "label", "prediction", "score", "model", "tag", "query", "item", "relevance", "rank")


def as_names(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def layouts_of(
    config: Config, name: str, columns: Columns, window: Window | None, scratch: Path
) -> tuple[Layouts, list[Layout]]:
    """By input, those of its sources that have a header; and apart from those, its files of categorised mistakes.

    `columns` are the dataset's. Copies go to `scratch`.
    """
    dataset = config.datasets[name]
    keys = [column for value in columns.model_dump().values() for column in as_names(value)]
    named = _named(config, name, keys)
    sources = {
        input: _sources(config, name, input, window, named) for input in INPUTS if getattr(dataset, input)
    }
    # "{model}.csv" also matches a labels.csv beside the models' files.
    others = {
        source.location for input, found in sources.items() if input != "predictions" for source in found
    }
    sources["predictions"] = [s for s in sources["predictions"] if not (s.model and s.location in others)]
    if window and columns.time and fold(columns.time) not in map(fold, config.derive):
        sources["predictions"] = [
            _narrowed(s, window, columns.time, config.timezone) for s in sources["predictions"]
        ]
    for input, matched in sources.items():
        sources[input] = [copied(source, scratch) for source in matched]
        sources[input] += _queried(config, name, input, window, scratch)
    expected = [
        *OWN_NAMES,
        *(key for key in keys if not re.search("[{}]", key)),
        *itertools.chain(*config.segments),
        *(measure.value or key for key, measure in config.measures.items()),
        *(measure.human for measure in config.measures.values() if measure.human),
    ]
    formats = overridden(config.formats, dataset.formats)
    layouts = {
        input: [layout for source in found if (layout := inspect(source, formats, expected)).columns]
        for input, found in sources.items()
    }
    layouts["predictions"] = among_runs(layouts["predictions"])
    for input, found in layouts.items():
        _refuse_idle_renames(f"datasets.{name}.{input}", found)
    if categorised := list(filter(is_categorised, layouts.get("tags", ()))):
        layouts["tags"] = [layout for layout in layouts["tags"] if not is_categorised(layout)]
        if not layouts["tags"]:
            del layouts["tags"]
    own = {key for key in OWN_NAMES if not getattr(columns, key)}
    needed = _with_needed_folders(layouts, own | set(map(fold, keys)), named)
    return matched_by_line(name, needed, columns.id or ["id"]), categorised


def _named(config: Config, name: str, keys: Sequence[str]) -> set[str]:
    """The folded names of the columns that the config spells out for a dataset."""
    dataset = config.datasets[name]
    rules = {f"derive.{key}": text for key, text in config.derive.items()}
    rules |= {f"tags.{key}": text for key, text in config.tags.items()}
    if dataset.where:
        rules[f"datasets.{name}.where"] = dataset.where
    names = [*keys, *itertools.chain(*config.segments), *config.drift.columns, *config.show]
    values = [measure.value or key for key, measure in config.measures.items()]
    names += [*values, *(word for value in values for word in re.findall(r"\w+", value))]
    names += [root for key, text in rules.items() for root in parse(key, text).meta.root_names()]
    names += [
        old for input in INPUTS for entry in getattr(dataset, input) or () for old in as_input(entry).rename
    ]
    return set(map(fold, names))


def _sources(
    config: Config, name: str, input: str, window: Window | None, named: Collection[str]
) -> list[Source]:
    # Labels and tags may be filed under any later date than the predictions that they belong to.
    dates = window.dates if window and input in ("predictions", "features") else None
    sources = find(getattr(config.datasets[name], input), config.folder, dates, named)
    if window:
        sources = [s for s in sources if s.date is None or s.date >= window.measured[0]]
    if len(sources) > MOST_FILES:
        raise BoresightError(
            f"datasets.{name}.{input} matches {len(sources):,} files, and the limit is {MOST_FILES:,}. "
            "Narrow it with {date}, or merge small files."
        )
    return sources


def _narrowed(source: Source, window: Window, time: str, timezone: str) -> Source:
    """A Delta or Iceberg table without the rows outside the window, so that their files are not opened."""
    if not source.is_lake or not isinstance(source.frame, pl.LazyFrame):
        return source
    own = source.frame.collect_schema().names()
    for column, name in zip(own, renamed(own, source.settings.rename), strict=True):
        if fold(name) == fold(time):
            return replace(source, frame=window.pushed_down(source.frame, column, timezone))
    return source


def _queried(config: Config, name: str, input: str, window: Window | None, scratch: Path) -> Iterator[Source]:
    """The results of an input's queries. Each is run once, here."""
    entries = getattr(config.datasets[name], input)
    for number, entry in enumerate(map(as_input, entries), 1):
        if entry.url is not None and entry.query:
            called = f"datasets.{name}.{input}{f'[{number}]' if len(entries) > 1 else ''}.query"
            days = window.parameters if window else {}
            batches = query_batches(called, entry.url, entry.query, days, config.folder, config.timezone)
            settings = entry.model_copy(update={"url": None, "query": None})
            yield replace(from_batches(called, batches, scratch), settings=settings)


def _refuse_idle_renames(key: str, layouts: Sequence[Layout]) -> None:
    """Some file must have each column that is renamed. Others may lack it, as when logs changed their names."""
    lacking: dict[str, tuple[Layout, list[str]]] = {}
    used = set()
    for layout in layouts:
        if layout.table and layout.source.settings.rename:
            names = [*filter(None, layout.table.names), *(folder for folder, _ in layout.source.folders)]
            for old in layout.source.settings.rename:
                if fold(old) in map(fold, names):
                    used.add(old)
                # A window may come to hold only files from after the change.
                elif not (
                    layout.source.date and fold(layout.source.settings.rename[old]) in layout.positions
                ):
                    lacking.setdefault(old, (layout, names))
    if idle := [old for old in lacking if old not in used]:
        layout, names = lacking[idle[0]]
        raise BoresightError(
            f"{key}: {layout.source.name} has no column {idle[0]!r} to rename.{suggestion(idle[0], names)} "
            f'Found: {listing(names)}. Write rename = {{ name_in_the_file = "new_name" }}.'
        )


def _with_needed_folders(layouts: Layouts, keys: Collection[str], named: Collection[str]) -> Layouts:
    """Keeps the folders' columns that stand for `keys` of `[columns]`, or that are `named` and in no other input.

    So a folder such as `date=2026-03-01` is not compared for drift, and never takes the place of a file's column.
    """
    in_files = {
        input: {name for layout in found for name in without_folders(layout, ()).positions}
        for input, found in layouts.items()
    }
    needed = {}
    for input, found in layouts.items():
        elsewhere = {name for other, names in in_files.items() if other != input for name in names}
        kept = {*keys, *(name for name in named if name not in elsewhere)}
        needed[input] = [
            without_folders(layout, kept - {"model"} if layout.source.model else kept) for layout in found
        ]
    return needed
