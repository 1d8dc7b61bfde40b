"""`run`: the nightly job, for one date or for a range of them."""

import datetime as dt
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import BoresightError
from . import failure, options, outcome, start, summary
from .formats import Format, dump
from .options import date_option, load
from .outcome import Outcome
from .progress import log, steps
from .protected import refuse_to_overwrite

if TYPE_CHECKING:
    from ..config import Config

MOST_DATES = 3660


class FailOn(StrEnum):
    fail = "fail"
    verdict = "verdict"
    warn = "warn"
    never = "never"


def run(
    date: options.RunDate = None,
    first: Annotated[dt.date | None, date_option("--from", "Backfill each date from this one.")] = None,
    last: Annotated[dt.date | None, date_option("--to", "Up to this one; yesterday by default.")] = None,
    fail_on: Annotated[
        FailOn,
        typer.Option(
            case_sensitive=False,
            help="When to exit with 1. fail: on a failing finding. verdict: on that, or any verdict but keep. "
            "warn: on a failing finding or a warning. never: on none of these.",
        ),
    ] = FailOn.fail,
    summary_file: Annotated[
        Path | None, options.output_option("--summary", metavar="FILE", help="Write the outcome as JSON.")
    ] = None,
    junit: Annotated[
        Path | None, options.output_option(metavar="FILE", help="Write the findings as JUnit XML.")
    ] = None,
    engine: options.Engine = options.EngineName.duckdb,
    memory: options.Memory = "2GB",
    master: options.Master = None,
    work_dir: options.WorkDir = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Validate, measure and judge the models, and store the results.

    The exit status is 0 when done, 1 when the run is stored and has a failing finding, and 2 when it could
    not run. A backfill goes on after a bad date, and gives the worst status.

    Example: boresight run --from 2024-03-01 --to 2024-03-07
    """
    for flag, path in (("--summary", summary_file), ("--junit", junit)):
        if path:
            refuse_to_overwrite([path], flag, config, store)
    outcome.save([Outcome(date, error="The run has not finished.")], summary_file, junit)
    outcomes: list[Outcome] = []
    try:
        project = load(config)
        dates = _dates(project, date, first, last)
        settings = {
            "store": store and store.expanduser(),
            "engine": engine.value,
            "memory": memory,
            "master": master,
            "work_dir": work_dir,
            "fail_on": fail_on.value,
        }
        for ended in _each_date(project, dates, settings):
            outcomes.append(ended)  # one at a time, so that a signal keeps those that are done
    except BaseException as error:
        outcomes.append(Outcome(date, error=failure.explain(error)))
        log(f"Error: {outcomes[-1].error}")
    outcome.save(outcomes, summary_file, junit)
    if form is not Format.table:
        dump(outcome.COLUMNS, (ended.row().values() for ended in outcomes), form)
    else:
        if len(outcomes) > 1:
            summary.show_dates(outcomes)
        if finished := [ended for ended in outcomes if ended.tables]:
            summary.show(finished[-1].tables)
    raise typer.Exit(outcome.worst(outcomes))


def _dates(
    config: "Config", date: dt.date | None, first: dt.date | None, last: dt.date | None
) -> list[dt.date]:
    from ..flow import run_date

    yesterday = run_date(None, config.timezone)
    if date and (first or last):
        raise BoresightError("Pass --date for one date, or --from and --to for a range, not both.")
    if not first:
        if last:
            raise BoresightError("--to needs --from, the first date of the range.")
        return [date or yesterday]
    last = last or yesterday
    days = (last - first).days + 1
    if days < 1:
        raise BoresightError(f"The range begins on {first}, after its end on {last}. Check --from and --to.")
    if days > MOST_DATES:
        raise BoresightError(
            f"A backfill takes up to {MOST_DATES:,} dates, not {days:,}. Check --from and --to."
        )
    return [first + dt.timedelta(days=day) for day in range(days)]


def _each_date(config: "Config", dates: list[dt.date], settings: dict[str, Any]) -> Iterator[Outcome]:
    from .. import flow

    start.for_reading()
    for done, date in enumerate(dates):
        try:
            with steps(str(date), done, len(dates)) as progress:
                result = flow.run(config, date=date, progress=progress, **settings)
        except BaseException as error:
            stopped = failure.was_stopped(error)
            message = failure.explain(error)
            log(f"Error{f' on {date}' if len(dates) > 1 else ''}: {message}")
            yield Outcome(date, error=message)
            if stopped:
                return
        else:
            yield Outcome.of(result, settings["fail_on"])
            log(
                f"{date} is stored as run {result.run_id}."
                if result.stored
                else f"{date}: nothing changed since run {result.run_id}, so nothing was added."
            )
