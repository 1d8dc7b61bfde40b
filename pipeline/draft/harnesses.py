"""The reading of an eval harness's logs. Their shape is known, so it is tried against the tool's own figures."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from ..errors import BoresightError, listing
from ..inputs.batches import batches
from ..inputs.harnesses.log import Log, Run, Tool
from ..inputs.read import Kind, Layout, fold
from . import names
from .guess import Guess
from .measures import GuessedMeasure, free_name, quoted
from .request import Request

MOST_MEASURES = 20
MOST_SLICES = 100
MOST_REMARKS = 8
DOCUMENT = "document"


def readings(request: Request) -> Iterator[Guess]:
    layouts = [layout for sample in request.samples for layout in sample.layouts]
    if not request.choices.takes_logs or not all(isinstance(layout.table, Log) for layout in layouts):
        return
    tool, *others = dict.fromkeys(_log(layout).run.tool for layout in layouts)
    if others:
        raise BoresightError(
            f"These are logs of {tool.name} and of {others[0].name}, whose examples cannot be paired. "
            "Draft a config for each tool's."
        )
    standing = [layout for layout in layouts if _log(layout).is_latest]
    runs = [_log(layout).run for layout in standing]
    described = _describing(tool, standing)
    tables = [_rows(layout, described) for layout in standing]
    rows = pl.concat(tables, how="diagonal")

    guess = Guess("scores", {"predictions": request.samples}, {"id": ["task", tool.id]}, where="is_latest")
    guess.segments = [["task"]]
    guess.show = [name for name in tool.texts if any(fold(name) in layout.positions for layout in standing)]
    if tool.trial:
        guess.columns["trial"] = tool.trial
    if tool.filter:
        _add_filter(guess, tool, tool.filter, rows)
    guess.segments += [[name] for name in described if _is_segment(rows, tool, name)]
    guess.measures = _grades(runs, rows)
    if not guess.measures:
        printed = listing(dict.fromkeys(figure.name for run in runs for figure in run.figures))
        raise BoresightError(
            f"These logs of {tool.name} hold no grade for each example. The tool printed {printed}, and "
            "boresight can give only a figure that is a mean of rows."
        )
    _add_coverage(guess, runs)
    guess.measures += _costs(tool, rows, guess.measures)
    guess.notes += _about_figures(runs, tables)
    guess.notes += _about_logs(layouts)
    yield guess


def _log(layout: Layout) -> Log:
    assert isinstance(layout.table, Log)
    return layout.table


def _describing(tool: Tool, layouts: Sequence[Layout]) -> list[str]:
    """The columns of every log that are named like a property of the example."""
    return [
        name
        for name in layouts[0].columns
        if name.startswith(tool.described_by)
        and names.KIND_WORDS.intersection(names.words(name))
        and all(fold(name) in layout.positions for layout in layouts)
    ]


def _rows(layout: Layout, described: Sequence[str]) -> pl.DataFrame:
    run = _log(layout).run
    texts = ["task", run.tool.id, *filter(None, [run.tool.filter, run.tool.trial]), *described]
    numbers = [name for name in (*run.grades, *run.tool.costs) if fold(name) in layout.positions]
    wanted: dict[str, tuple[str, Kind]] = {name: (name, "text") for name in texts}
    wanted |= {name: (name, "grade") for name in numbers}
    empty = pl.DataFrame(schema=dict.fromkeys(texts, pl.String) | dict.fromkeys(numbers, pl.Float64))
    whole = (batch.values.filter(batch.problems.is_null()) for batch in batches(layout, wanted, "UTC"))
    return pl.concat([empty, *whole])


def _add_filter(guess: Guess, tool: Tool, column: str, rows: pl.DataFrame) -> None:
    """The filters of one document grade the same answer, so its rows are a group."""
    guess.columns["id"] = ["task", tool.id, column]
    pairs = rows.select("task", column).unique(maintain_order=True)
    if pairs["task"].n_unique() == pairs.height:
        return
    guess.segments = [["task", column]]
    guess.derive[DOCUMENT] = f"task || '/' || {tool.id}"
    guess.columns["group"] = DOCUMENT
    task, last = pairs.filter(pl.col("task").is_duplicated()).row(-1)
    guess.notes.append(
        f"{task!r} has a row for each document and filter. The tool's figures are those of the slices, and the "
        f"overall figure counts every filter. To leave one out, add to `where`: and {column} <> {quoted(last, chr(39))}"
    )


def _is_segment(rows: pl.DataFrame, tool: Tool, name: str) -> bool:
    is_fact = rows.n_unique(["task", tool.id, name]) == rows.n_unique(["task", tool.id])
    is_task = rows.n_unique(["task", name]) == rows.n_unique("task") == rows.n_unique(name)
    return is_fact and not is_task and 2 <= rows.n_unique(name) <= MOST_SLICES


def _grades(runs: Sequence[Run], rows: pl.DataFrame) -> list[GuessedMeasure]:
    """A measure for each column of grades. Before them, where no column serves every task, one that does."""
    directions: dict[str, bool] = {}
    of_task: dict[str, dict[str, None]] = defaultdict(dict)
    for run in runs:
        for column, is_higher_better in run.grades.items():
            if rows[column].count():
                directions.setdefault(column, is_higher_better)
                of_task[run.task][column] = None
    tasks = Counter(column for columns in of_task.values() for column in columns)
    measures: list[GuessedMeasure] = []
    for column, _ in tasks.most_common(MOST_MEASURES):
        name = free_name(column.removeprefix("scores."), [measure.name for measure in measures])
        measures.append(
            GuessedMeasure(name, column, directions[column], [column], _tries(runs[0].tool, rows, column))
        )
    shares = [column for column in tasks if directions[column] and rows[column].is_between(0, 1).all()]
    firsts = {task: next(filter(shares.__contains__, columns), None) for task, columns in of_task.items()}
    if measures and tasks[measures[0].value] < len(of_task) and len(set(firsts.values()) - {None}) > 1:
        measures.insert(0, _of_each_task(firsts, [measure.name for measure in measures]))
    return measures


def _add_coverage(guess: Guess, runs: Sequence[Run]) -> None:
    """Leaves out the tasks that no measure serves, and says which measures serve only some of the rest."""
    served = {
        measure.name: {run.task for run in runs if run.grades.keys() & set(measure.columns)}
        for measure in guess.measures
    }
    graded = set().union(*served.values())
    if ungraded := sorted({run.task for run in runs} - graded):
        texts = ", ".join(quoted(task, "'") for task in ungraded)
        guess.where = f"{guess.where} and task not in ({texts})"
        guess.notes.append(f"`where` leaves out {listing(ungraded)}, for which there is no measure.")
    if partial := [name for name, tasks in served.items() if tasks != graded]:
        guess.notes.append(
            f"Only some tasks have {listing(partial)}. The others count as missing values, so give a gate on such "
            "a measure its task's slice. The first measure ranks the models."
        )


def _tries(tool: Tool, rows: pl.DataFrame, column: str) -> int:
    graded = rows.drop_nulls(column)
    return graded.n_unique(tool.trial) if tool.trial and graded[column].is_in([0.0, 1.0]).all() else 1


def _of_each_task(firsts: dict[str, str | None], taken: list[str]) -> GuessedMeasure:
    tasks = defaultdict(list)
    for task, column in sorted(firsts.items()):
        if column:
            tasks[column].append(quoted(task, "'"))
    cases = [
        f"when task in ({', '.join(some)}) then " + quoted(column, '"') for column, some in tasks.items()
    ]
    value, why = f"case {' '.join(cases)} end", "guess: each task's first grade between 0 and 1"
    return GuessedMeasure(free_name("grade", taken), value, True, list(tasks), why=why)


def _costs(tool: Tool, rows: pl.DataFrame, grades: list[GuessedMeasure]) -> Iterator[GuessedMeasure]:
    taken = [measure.name for measure in grades]
    for column in tool.costs:
        if column in rows and rows[column].count():
            percentiles = [50, 95] if "time" in column else []
            yield GuessedMeasure(free_name(column, taken), column, False, [column], percentiles=percentiles)


def _about_figures(runs: Sequence[Run], tables: Sequence[pl.DataFrame]) -> Iterator[str]:
    """Names each figure of the tool's that a run of this config will not give."""
    no_means, others = [], []
    for run, rows in zip(runs, tables, strict=True):
        for figure in run.figures:
            if not figure.column:
                no_means.append(f"{figure.name} on {run.task}")
                continue
            own = rows.filter(pl.col(run.tool.filter) == figure.filter) if run.tool.filter else rows
            mean = (
                own.group_by(run.tool.id)
                .agg(figure.column)
                .select(pl.col(figure.column).list.mean().mean())
                .item()
            )
            if mean is not None and not figure.equals(mean):
                others.append(
                    f"For {run.model!r} on {run.task!r}, {run.tool.name} printed {figure.value:.4g} as the "
                    f"{figure.name}. That is not the mean of the log's rows, {mean:.4g}, which boresight gives."
                )
    if no_means:
        yield f"These figures are no mean of rows, so boresight does not give them: {listing(dict.fromkeys(no_means))}."
    yield from _first(others, "figures differ")


def _about_logs(layouts: Sequence[Layout]) -> Iterator[str]:
    if older := [layout.source.name for layout in layouts if not _log(layout).is_latest]:
        yield f"Another run of its model and task stands for each of these, which are left out: {listing(older)}."
    standing = [_log(layout).run for layout in layouts if _log(layout).is_latest]
    remarks = (
        f"The log of {run.model!r} on {run.task!r} {text}." for run in standing for text in run.remarks
    )
    yield from _first(remarks, "remarks on logs are left out")


def _first(texts: Iterable[str], rest: str) -> list[str]:
    texts = list(texts)
    if len(texts) <= MOST_REMARKS:
        return texts
    return [*texts[:MOST_REMARKS], f"{len(texts) - MOST_REMARKS} more {rest}."]
