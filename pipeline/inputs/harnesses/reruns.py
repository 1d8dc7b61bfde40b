"""Several logs of one model and task: which are variants to tell apart, and which of the rest stands."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..read import Layout
from .log import Log, Run

LONGEST_SHOWN = 40
IDLE = re.compile(
    r"(^|_)(keys?|token|secret|password|auth\w*|credentials?|headers|url|seed|device\w*|gpu\w*|parallel\w*"
    r"|batch\w*|concurrent|connections|retries|timeout|cache\w*|trust_remote_code)($|_)",
    re.IGNORECASE,
)
"""Settings that say where and how quickly a model runs, or may be secret. They never enter a name."""


def among_runs(layouts: Sequence[Layout]) -> list[Layout]:
    """The layouts, with each log's `model`, `task` and `is_latest` set in the light of the others.

    Runs whose settings differ are told apart by those, as in `pythia (revision=step1000)`. Of the runs that are
    still alike, one stands whole: a finished one first, then one over all examples, then the newest.
    """
    logs = {at: layout.table for at, layout in enumerate(layouts) if isinstance(layout.table, Log)}
    runs = _with_models_apart(_with_tasks_apart([log.run for log in logs.values()]))
    by_place = dict(zip(logs, runs, strict=True))
    latest = {}
    for at, run in sorted(by_place.items(), key=lambda item: _standing(item[1])):
        latest[layouts[at].source.model or run.model, run.task, layouts[at].source.date] = at
    standing, settled = set(latest.values()), list(layouts)
    for at, run in by_place.items():
        settled[at] = replace(layouts[at], table=replace(logs[at], run=run, is_latest=at in standing))
    return settled


def _standing(run: Run) -> tuple[bool, bool, str]:
    return run.is_finished, run.is_whole, run.started


def _with_tasks_apart(runs: list[Run]) -> list[Run]:
    settings = defaultdict(list)
    for run in runs:
        settings[run.task].append(run.task_settings)
    keys = {task: _differing(some) for task, some in settings.items()}
    return [replace(run, task=_named(run.task, run.task_settings, keys[run.task])) for run in runs]


def _with_models_apart(runs: list[Run]) -> list[Run]:
    """Only a difference on one task counts: a model may well have other settings for another."""
    settings = defaultdict(list)
    for run in runs:
        settings[run.model, run.task].append(run.model_settings)
    keys: dict[str, set[str]] = defaultdict(set)
    for (model, _), some in settings.items():
        keys[model] |= _differing(some)
    return [replace(run, model=_named(run.model, run.model_settings, keys[run.model])) for run in runs]


def _differing(settings: Sequence[Mapping[str, object]]) -> set[str]:
    keys = {key for some in settings for key in some if not IDLE.search(key)}
    return {key for key in keys if len({str(some.get(key)) for some in settings}) > 1}


def _named(name: str, settings: Mapping[str, object], keys: Iterable[str]) -> str:
    given = [f"{key}={_shown(settings[key])}" for key in sorted(keys) if settings.get(key) is not None]
    return f"{name} ({', '.join(given)})" if given else name


def _shown(value: object) -> str:
    """A long or nested value goes by a checksum, since it may be a whole prompt, or hold a secret."""
    text = str(value)
    if len(text) <= LONGEST_SHOWN and not isinstance(value, dict | list):
        return text
    return f"#{zlib.crc32(text.encode(errors='replace')):08x}"
