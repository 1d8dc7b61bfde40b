"""Turns a finished study into the store's tables, with the row of `runs` that describes it."""

import dataclasses
import datetime as dt
import json
import platform
import time
from collections.abc import Callable
from importlib import metadata

import polars as pl

from ..errors import BoresightError
from ..store.tables import TABLES
from ..store.write import conform, new_run_id
from .study import Study

FAILING = {"fail": ("fail",), "warn": ("fail", "warn"), "never": ()}
LIBRARIES = ("boresight", "polars", "duckdb", "pandera", "numpy", "scipy", "scikit-learn")


class Clock:
    """Called with each step's name as it starts: it times the steps, and tells whoever is watching."""

    def __init__(self, progress: Callable[[str], None] | None) -> None:
        self.progress = progress
        self.started_at = dt.datetime.now(dt.UTC).replace(tzinfo=None)
        self.starts: dict[str, float] = {}

    def __call__(self, step: str) -> None:
        self.starts[step] = time.perf_counter()
        if self.progress:
            self.progress(step)

    def timings(self) -> dict[str, float]:
        ends = [*list(self.starts.values())[1:], time.perf_counter()]
        return {
            step: round(end - start, 3) for (step, start), end in zip(self.starts.items(), ends, strict=True)
        }


def finished(study: Study, clock: Clock, engine: str, fail_on: str = "fail") -> dict[str, pl.DataFrame]:
    if fail_on not in FAILING:
        raise BoresightError(f"fail_on is {fail_on!r}, and must be fail, warn or never.")
    study.add("findings", [dataclasses.asdict(finding) for finding in study.findings])
    timings, names = clock.timings(), study.prepared.names
    # A frame that stands in for a path is stored as a word.
    config = study.config.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, fallback=lambda _: "frame"
    )
    row = {
        "verdict": study.verdict,
        "next_step": study.next_step,
        "exit_status": int(any(f.severity in FAILING[fail_on] and not f.muted for f in study.findings)),
        "task": study.plan.task.name,
        "primary_metric": study.primary.name,
        "primary_better": study.primary.better,
        "champion": study.config.champion,
        "positive": names.classes[1] if study.plan.task.has_positive else None,
        "reference": study.reference.name if study.reference else None,
        "config": json.dumps(config, ensure_ascii=False),
        "versions": json.dumps(
            {"python": platform.python_version(), **{n: metadata.version(n) for n in LIBRARIES}}
        ),
        "engine": engine,
        "started_at": clock.started_at,
        "seconds": round(sum(timings.values()), 3),
        "timings": json.dumps(timings),
    }
    study.add("runs", [row])
    run = {"run_id": new_run_id(), "run_date": study.date, "definition": study.definition}
    return {name: conform(name, [study.table(name)], **run) for name in TABLES}
