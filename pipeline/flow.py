"""The whole flow: read, validate, join, tally, measure, check, give a verdict, store."""

import datetime as dt
import tempfile
import zoneinfo
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from ..checks.decision import Decision
from ..checks.findings import Finding
from ..checks.verdict import FAILING, FailOn, Verdict
from .config import Config
from .config_file import store_folder
from .engines import Settings
from .errors import BoresightError, listing, suggestion
from .local import local_path
from .measure.late import importing
from .plan import Plan, make_plan, naming_only_labelled
from .prepare import prepare, read
from .prepare.scales import with_scales
from .room import naming_a_full_disk
from .run_result import Result as Result
from .steps.decision import decide_on_model
from .steps.inputs.accounting import account_for_inputs
from .steps.inputs.earlier_nights import compare_with_earlier_nights
from .steps.labels.agreement import measure_agreement
from .steps.labels.human_level import human_level
from .steps.labels.judges import check_judges
from .steps.labels.suspects import list_suspects
from .steps.metric.break_even import find_break_evens
from .steps.metric.preferences import check_gates_and_preferences
from .steps.models.baselines import judge_models
from .steps.models.comparisons import compare_finalists, compare_models
from .steps.models.fairness import check_fairness
from .steps.models.folds import cross_validate
from .steps.models.losses import share_losses
from .steps.models.metrics import measure_models
from .steps.models.mistakes import list_mistakes
from .steps.models.weak_slices import find_weak_slices
from .steps.night import Night
from .steps.output import Output
from .steps.own_checks import run_own_checks, validate_checks
from .steps.record import Clock, tables_of
from .steps.sets.compare import compare_sets
from .steps.verdict import give_verdict
from .store.packing import Tables
from .store.write import publish, workspace

Progress = Callable[[str], None]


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
    if fail_on not in FAILING:
        raise BoresightError(f"fail_on is {fail_on!r}, and must be fail, verdict, warn or never.")
    store = local_path(store or store_folder(config), "The store")
    settings, clock = Settings(engine, memory, master, work_dir, spark), Clock(progress)
    validate_checks(config)
    with workspace(store) as scratch:
        late = ["sklearn.ensemble"] if len(config.datasets) > 1 else []  # it compares sets
        with opened(config, date, settings, clock, scratch, naming_only_labelled, late) as night:
            outputs, verdict, decision = _steps(night, store, clock, settings.name, fail_on)
            tables = tables_of(night, outputs, clock, settings.name, verdict, decision, fail_on)
        clock("Storing")
        run_id = publish(store, tables.data)
    row = tables["runs"].row(0, named=True)
    tables = Tables({name: table.with_columns(run_id=pl.lit(run_id)) for name, table in tables.data.items()})
    return Result(
        run_id,
        night.date,
        row["verdict"],
        row["exit_status"],
        run_id == row["run_id"],
        tables,
        row["decision"],
        row["decision_model"],
        _store=store.resolve(),
        _config=config,
    )


def _steps(
    night: Night, store: Path, clock: Clock, engine: str, fail_on: FailOn
) -> tuple[list[Output], Verdict, Decision | None]:
    accounted = clock.run("Checking the inputs", account_for_inputs, night)
    measured = clock.run("Measuring", measure_models, night)
    compared = clock.run("Comparing models", compare_models, night, measured)
    fairness = clock.run("Checking for bias", check_fairness, night, measured)
    vetted = clock.run(
        "Checking gates and preferences", check_gates_and_preferences, night, measured, compared, fairness
    )
    compared = compare_finalists(night, measured, compared, vetted.barred)
    agreement = clock.run("Comparing annotators", measure_agreement, night)
    human = human_level(night, agreement)
    outputs = [
        accounted,
        agreement,
        measured,
        compared,
        fairness,
        clock.run("Judging models", judge_models, night, measured, compared),
        clock.run("Cross-validating", cross_validate, night, measured),
        clock.run("Holding judges against people", check_judges, night, measured),
        clock.run("Listing mistakes", list_mistakes, night),
        clock.run("Sharing out the loss", share_losses, night, measured),
        clock.run("Doubting labels", list_suspects, night, measured),
        clock.run(
            "Comparing with earlier nights", compare_with_earlier_nights, night, store, accounted, measured
        ),
        clock.run("Searching for weak slices", find_weak_slices, night, measured),
        clock.run("Weighing tags", find_break_evens, night, measured),
        vetted,
        clock.run("Comparing the sets", compare_sets, night, measured, compared, fairness, human),
    ]
    verdict = clock.run("Giving the verdict", give_verdict, night, measured, outputs, store, fail_on)
    decision = decide_on_model(night, measured, compared, fairness, vetted, verdict)
    if night.config.checks:  # they read all the above, and add to the verdict's findings
        tables = tables_of(night, outputs, clock, engine, verdict, decision)
        outputs.append(clock.run("Running your checks", run_own_checks, night, store, tables.data))
        verdict = give_verdict(night, measured, outputs, store, fail_on)
    return outputs, verdict, decision


def findings_of_sets(night: Night) -> list[Finding]:
    """What a run would find in comparing the sets, less what is muted."""
    measured = measure_models(night)
    found = compare_sets(night, measured, compare_models(night, measured), check_fairness(night, measured))
    return [finding for finding in found.findings if not night.is_muted(finding)]


def validate(
    config: Config, *, date: dt.date | str | None = None, progress: Progress | None = None, **engine: Any
) -> Tables:
    """The tables of a run that stops after its inputs. It stores nothing."""
    settings, clock = Settings(**engine), Clock(progress)
    validate_checks(config)
    with opened(config, date, settings, clock) as night:
        outputs = [account_for_inputs(night), measure_agreement(night)]
        return tables_of(night, outputs, clock, settings.name)


def what_if(
    config: Config,
    weights: Mapping[str, float],
    *,
    date: dt.date | str | None = None,
    progress: Progress | None = None,
) -> Tables:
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
    with opened(changed, date, settings, clock) as night:
        tags = night.prepared.names.tags
        for name in weights:
            if name not in tags:
                raise BoresightError(
                    f"No example has the tag {name!r}.{suggestion(name, tags)} The tags: {listing(tags)}."
                )
        measured = clock.run("Measuring", measure_models, night)
        compared = compare_models(night, measured)
        return tables_of(night, [account_for_inputs(night), measured, compared], clock, settings.name)


@contextmanager
def opened(
    config: Config,
    date: dt.date | str | None,
    settings: Settings,
    progress: Progress,
    scratch: Path | None = None,
    adapt: Callable[[Plan], Plan] = lambda plan: plan,
    late: Sequence[str] = (),
) -> Iterator[Night]:
    """A night whose examples can be tallied, for as long as the context lasts.

    `adapt` changes what is staged. The `late` modules are imported while Python waits for the join.
    """
    day = run_date(date, config.timezone)
    work_dir = local_path(settings.work_dir, "The work folder") if settings.work_dir else None
    progress("Finding the files")
    with naming_a_full_disk(), ExitStack() as stack:
        parent = stack.enter_context(workspace(work_dir)) if work_dir else scratch
        copies = stack.enter_context(tempfile.TemporaryDirectory(prefix="boresight-", dir=parent))
        plan = adapt(make_plan(config, day, Path(copies).resolve()))
        engine = stack.enter_context(settings.open(parent))
        # Threads only slow the many short dot products of the metrics: tenfold, on a busy machine.
        stack.enter_context(threadpool_limits(1, "blas"))
        progress("Reading and validating")
        staged = read(engine, plan)
        progress("Joining")
        with importing(*late):
            prepared = prepare(engine, plan, *staged)
        yield Night(with_scales(plan, prepared.examples), prepared, day)


def run_date(date: dt.date | str | None, timezone: str) -> dt.date:
    if date is None:
        return dt.datetime.now(zoneinfo.ZoneInfo(timezone)).date() - dt.timedelta(1)
    try:
        return dt.date.fromisoformat(str(date)[:10])
    except ValueError:
        raise BoresightError(f"Cannot read {date!r} as a date. Write it as YYYY-MM-DD.") from None
