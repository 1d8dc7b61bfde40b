"""The whole flow: read, validate, join, tally, measure, check, give a verdict, store."""

import datetime as dt
import zoneinfo
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import polars as pl
from threadpoolctl import threadpool_limits

from .config import Config
from .config_file import store_folder
from .engines import Settings
from .errors import BoresightError, listing, suggestion
from .measure.late import importing
from .plan import Plan, make_plan, naming_only_labelled
from .plan.target import definition
from .prepare import prepare, read
from .steps import (
    break_even,
    comparisons,
    folds,
    inputs,
    metrics,
    mistakes,
    models,
    nights,
    preferences,
    sets,
    verdict,
    weak_slices,
)
from .steps.record import Clock, finished
from .steps.study import Study
from .store.write import publish, workspace

Progress = Callable[[str], None]
FailOn = Literal["fail", "warn", "never"]

STEPS: tuple[tuple[str, Callable[[Study], None]], ...] = (
    ("Checking the inputs", inputs.account_for_inputs),
    ("Measuring", metrics.measure_models),
    ("Comparing models", comparisons.compare_models),
    ("Judging models", models.judge_models),
    ("Cross-validating", folds.cross_validate),
    ("Listing mistakes", mistakes.list_mistakes),
    ("Comparing with earlier nights", nights.compare_with_earlier_nights),
    ("Searching for weak slices", weak_slices.find_weak_slices),
    ("Weighing tags", break_even.find_break_evens),
    ("Checking gates and preferences", preferences.hold_to_account),
    ("Comparing the sets", sets.compare_sets),
    ("Giving the verdict", verdict.give_verdict),
)


@dataclass(frozen=True)
class Result:
    """A run that is in the store."""

    run_id: str
    run_date: dt.date
    verdict: str
    exit_status: int
    """0, or 1 where a finding failed the run."""
    stored: bool
    """False where the date's newest run already said the same. `run_id` is then that run's."""
    tables: Mapping[str, pl.DataFrame] = field(repr=False)


def run(
    config: Config,
    *,
    date: dt.date | str | None = None,
    store: Path | None = None,
    engine: str = "duckdb",
    memory: str = "2GB",
    master: str | None = None,
    work_dir: Path | None = None,
    spark: Any = None,
    fail_on: FailOn = "fail",
    progress: Progress | None = None,
) -> Result:
    """Run one date, yesterday by default, and store its tables. `spark` is a SparkSession to run on."""
    store = Path(store or store_folder(config))
    settings, clock = Settings(engine, memory, master, work_dir, spark), Clock(progress)
    with workspace(store) as scratch:
        late = ["sklearn.ensemble"] * (len(config.datasets) > 1)  # it compares sets
        with opened(config, date, settings, clock, store, scratch, naming_only_labelled, late) as study:
            for name, step in STEPS:
                clock(name)
                step(study)
        tables = finished(study, clock, settings.name, fail_on)
        clock("Storing")
        run_id = publish(store, tables)
    row = tables["runs"].row(0, named=True)
    tables = {name: table.with_columns(run_id=pl.lit(run_id)) for name, table in tables.items()}
    return Result(run_id, study.date, row["verdict"], row["exit_status"], run_id == row["run_id"], tables)


def validate(
    config: Config, *, date: dt.date | str | None = None, progress: Progress | None = None, **engine: Any
) -> dict[str, pl.DataFrame]:
    """The tables of a run that stops after its inputs. It stores nothing."""
    settings, clock = Settings(**engine), Clock(progress)
    with opened(config, date, settings, clock) as study:
        inputs.account_for_inputs(study)
    return finished(study, clock, settings.name)


def what_if(
    config: Config,
    weights: Mapping[str, float],
    *,
    date: dt.date | str | None = None,
    progress: Progress | None = None,
) -> dict[str, pl.DataFrame]:
    """The metrics and comparisons under other weights of tags. It stores nothing."""
    kept = {
        name: w
        for name, w in config.metric.weights.items()
        if name.casefold() not in map(str.casefold, weights)
    }
    changed = config.model_copy(
        update={"metric": config.metric.model_copy(update={"weights": kept | dict(weights)})}
    )
    settings, clock = Settings(), Clock(progress)
    with opened(changed, date, settings, clock) as study:
        tags = study.prepared.names.tags
        for name in (name for name in weights if name not in tags):
            raise BoresightError(
                f"No example has the tag {name!r}.{suggestion(name, tags)} The tags: {listing(tags)}."
            )
        clock("Measuring")
        metrics.measure_models(study)
        comparisons.compare_models(study)
    return finished(study, clock, settings.name)


@contextmanager
def opened(
    config: Config,
    date: dt.date | str | None,
    settings: Settings,
    progress: Progress,
    store: Path | None = None,
    scratch: Path | None = None,
    adapt: Callable[[Plan], Plan] = lambda plan: plan,
    late: Sequence[str] = (),
) -> Iterator[Study]:
    """A study whose examples can be tallied, for as long as the context lasts.

    `adapt` changes what is staged. The `late` modules are imported while Python waits for the join.
    """
    day = run_date(date, config.timezone)
    progress("Finding the files")
    plan = adapt(make_plan(config, day))
    with (
        workspace(Path(settings.work_dir)) if settings.work_dir else nullcontext(scratch) as parent,
        settings.open(parent) as engine,
        # Threads only slow the many short dot products of the metrics: tenfold, on a busy machine.
        threadpool_limits(1, "blas"),
    ):
        progress("Reading and validating")
        staged = read(engine, plan)
        progress("Joining")
        with importing(*late):
            prepared = prepare(engine, plan, *staged)
        yield Study(plan, prepared, day, definition(config, plan.task, plan.primary), store)


def run_date(date: dt.date | str | None, timezone: str) -> dt.date:
    if date is None:
        return dt.datetime.now(zoneinfo.ZoneInfo(timezone)).date() - dt.timedelta(1)
    try:
        return dt.date.fromisoformat(str(date)[:10])
    except ValueError:
        raise BoresightError(f"Cannot read {date!r} as a date. Write it as YYYY-MM-DD.") from None
