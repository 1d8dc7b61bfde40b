"""Gathers the steps' outputs into the store's tables, with the row of `runs` that describes them."""

import datetime as dt
import functools
import json
import platform
import time
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any, TypeVar, TypeVarTuple

import polars as pl

from ...checks.causes import with_causes
from ...checks.decision import Decision
from ...checks.verdict import FailOn, Verdict, exit_status, next_step
from ..plan.target import definition
from ..store.packing import PACKED, Tables
from ..store.tables import TABLES
from ..store.write import conform, new_run_id
from .night import Night
from .output import Output, Part, Stowed, part

LIBRARIES = ("boresight", "polars", "duckdb", "pandera", "numpy", "scipy", "scikit-learn")

Needs = TypeVarTuple("Needs")
Made = TypeVar("Made")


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

    def run(self, name: str, step: Callable[[*Needs], Made], *needs: *Needs) -> Made:
        self(name)
        return step(*needs)

    def timings(self) -> dict[str, float]:
        ends = [*list(self.starts.values())[1:], time.perf_counter()]
        return {
            step: round(end - start, 3) for (step, start), end in zip(self.starts.items(), ends, strict=True)
        }


def tables_of(
    night: Night,
    outputs: Sequence[Output],
    clock: Clock,
    engine: str,
    verdict: Verdict | None = None,
    decision: Decision | None = None,
    fail_on: FailOn = "fail",
) -> Tables:
    """Every table of the store. The verdict's findings are the outputs', after the mutes."""
    findings = verdict.findings if verdict else [found for output in outputs for found in output.findings]
    timings, plan = clock.timings(), night.plan
    # A frame that stands in for a path is stored as a word.
    config = night.config.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, fallback=lambda _: "frame"
    )
    row = {
        "verdict": verdict and verdict.name,
        "next_step": verdict and next_step(verdict, decision),
        "decision": decision and decision.name,
        "decision_model": decision and decision.model,
        "decision_reason": decision and decision.reason,
        "exit_status": exit_status(findings, verdict.name if verdict else None, fail_on),
        "task": plan.task.name,
        "primary_metric": night.primary.name,
        "primary_better": night.primary.better,
        "champion": night.champion,
        "positive": plan.task.positive(night.prepared.names.classes),
        "reference": night.reference.name if night.reference else None,
        "config": json.dumps(config, ensure_ascii=False),
        "versions": json.dumps(_versions()),
        "engine": engine,
        "started_at": clock.started_at,
        "seconds": round(sum(timings.values()), 3),
        "timings": json.dumps(timings),
    }
    parts: list[Part | Stowed] = [made for output in outputs for made in output.parts]
    parts += [made for output in outputs for made in output.stowed]
    parts += [
        part("findings", [finding.row() for finding in with_causes(findings)]),
        part("past_findings", [past.row() for past in verdict.past] if verdict else []),
        part("runs", [row]),
    ]
    run: dict[str, Any] = {
        "run_id": new_run_id(),
        "run_date": night.date,
        "definition": definition(night.config, plan.task, plan.primary),
    }
    directions = {metric.name: metric.better for metric in plan.metrics}
    better = pl.col("metric").replace_strict(directions, default=None, return_dtype=pl.String)
    tables = Tables()
    for name in TABLES:
        whole = conform(
            name, (made.rows for made in parts if made.table == name), packed=name in PACKED, **run
        )
        tables[name] = whole.with_columns(better=better) if "better" in whole.columns else whole
    return tables


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: metadata.version(name) for name in LIBRARIES}}
