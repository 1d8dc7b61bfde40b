"""`compare`: the ranking, and whether its differences are real."""

import datetime as dt
import math
from pathlib import Path
from typing import Annotated

import typer

from ..errors import BoresightError
from ..figures import metric_name, span, unit_of
from ..ranking import digits_of, is_weighted, note, ranked, win_in_words
from ..results import decision_words, groups, slice_name
from ..store.tables import FindingRow, MetricRow
from . import options
from .cells import count, difference, estimate, figure, p_value
from .formats import Format
from .night import Night, open_night
from .options import load, store_path
from .pairs import JudgedRow, judged, reversals
from .progress import steps
from .rows import Names, Rows
from .table import Cell, Line, table
from .terminal import heading, say


def compare(
    weight: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TAG=WEIGHT",
            help="What if the tag had this weight? Reads the inputs and stores nothing. May be repeated.",
        ),
    ] = None,
    dataset: options.Dataset = None,
    model: options.Model = None,
    metric: options.Metric = None,
    segment: options.Segment = None,
    slice_: options.Slice = None,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Which model is best, and is the difference real?

    Ranks the models by the primary metric, and tests their differences. It also shows how many examples would
    tell close models apart, the slices where the better model is significantly worse, and the tag weights at
    which the order flips.

    Example: boresight compare --weight explicit=25
    """
    filters = {"dataset": dataset, "metric": metric, "segment": segment, "slice_": slice_, "model": model}
    if weight:
        night = _what_if(_weights(weight), config, store, date)
        _answer(night, form, f"What if {', '.join(weight)}? Nothing is stored.", **filters)
    else:
        with open_night(config, store, date) as night:
            _answer(night, form, f"The run for {night.run['run_date']}.", **filters)


def _weights(settings: list[str]) -> dict[str, float]:
    weights = {}
    for setting in settings:
        tag, _, text = setting.rpartition("=")
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not tag.strip() or not 0 <= value < math.inf:
            raise BoresightError(
                f"--weight expects a tag and a number of 0 or more, as in explicit=25, not {setting!r}."
            )
        weights[tag.strip()] = value
    return weights


def _what_if(
    weights: dict[str, float], config: Path | None, store: Path | None, date: dt.date | None
) -> Night:
    """An unstored run under other weights, for the date that `compare` shows, so that only they differ."""
    from .. import flow
    from ..store import layout
    from ..store.write import conform

    project = load(config)
    stored = layout.runs(store_path(config, store))
    with steps() as progress:
        tables = flow.what_if(
            project, weights, date=date or (stored[-1].date if stored else None), progress=progress
        )
    settings = project.model_dump_json(include={"alarms"})
    return Night.of(
        {name: conform(name, [tables[name]]) for name in ("datasets", "metrics", "comparisons")}
        | {"runs": conform("runs", [tables["runs"]], config=settings), "findings": conform("findings", [])}
    )


def _answer(
    night: Night,
    form: Format,
    opening: str,
    *,
    dataset: Names,
    metric: Names,
    segment: Names,
    slice_: Names,
    model: Names,
) -> None:
    metric = metric or [night.run["primary_metric"]]
    values = night.rows(MetricRow, "The run has no metrics to compare.").only(dataset=dataset, metric=metric)
    chosen = values.only(model=model)
    differences = judged(night, values, chosen)
    found = differences.sliced(segment, slice_)
    flipped = [] if segment or slice_ else reversals(differences.dicts())
    if form is not Format.table:
        found.with_rows(found.dicts() + flipped).needs_table(form)
        return
    if not chosen.sliced(segment, slice_).needs_table(form):
        return
    say(f"{opening} Brackets hold 95% intervals, and p allows for the number of tests.", "dim")
    overall = [row for row in chosen.sliced(None, None).dicts() if row["class"] is None and row["n"]]
    by_question = groups(found.dicts(), "dataset", "metric")
    for question, rows in groups(overall, "dataset", "metric").items():
        heading(f"{question[0]} · {metric_name(question[1], night.run)}")
        _show_ranking(night, rows)
        if question in by_question:
            say()
            _show_differences(by_question[question], rows)
            _show_needed(by_question[question])
        if own := groups(flipped, "dataset", "metric").get(question):
            say()
            say("Slices where the better model is significantly worse:", "yellow")
            _show_differences(own, rows)
    _show_decision(night, overall)
    _show_notes(night, chosen)
    if not found.frame.height:
        say()
        say(found.why_empty, "dim")


def _show_ranking(night: Night, rows: list[MetricRow]) -> None:
    weighted, unit = is_weighted(rows), digits_of(rows)
    lines: list[Line] = [
        [
            count(place),
            Cell(night.marked(row["model"]), "green" if place == 1 else None),
            estimate(span(row), unit),
            figure(row["unweighted"], unit) if weighted else "",
            count(row["n"]),
            note(row),
        ]
        for place, row in ranked(rows)
    ]
    table(["rank", "model", rows[0]["metric"], "unweighted", "n", "note"], lines, keys=2)


def _show_differences(rows: list[JudgedRow], overall: list[MetricRow]) -> None:
    by_model = {row["model"]: row for row in overall}
    lines: list[Line] = []
    for (first, second), own in groups(rows, "model_a", "model_b").items():
        for row in own:
            gap = difference(span(row, "difference"), unit_of(row["metric"]))
            result = "no clear winner"
            if row["significant"] and (winner := row["ahead"]):
                rival = second if winner == first else first
                result = win_in_words(winner, by_model.get(winner), by_model.get(rival))
            if not row["paired"]:
                result += f", {row['reason'] or 'on different examples'}"
            test = [p_value(row["p_adjusted"]), count(row["n"]), count(row["n_needed"])]
            lines.append([f"{first} - {second}", slice_name(row), gap, *test, result])
    table(["models", "slice", "difference", "p", "n", "needed", ""], lines, keys=2, grouped=1)


def _show_needed(rows: list[JudgedRow]) -> None:
    """Explains the column by its first figure."""
    if row := next((row for row in rows if row["n_needed"]), None):
        where = f" on {slice_name(row)}" if slice_name(row) else ""
        unit = unit_of(row["metric"]).within(row["low"], row["high"])
        sought = unit.difference(row["difference_sought"] or abs(row["difference"] or 0))
        say(
            f"It would take about {row['n_needed']:,} examples{where} to tell {row['model_a']} from "
            f"{row['model_b']} four times in five, if they differ by {sought}."
        )
    elif row := next((row for row in rows if row["difference_sought"] and not row["significant"]), None):
        sought = unit_of(row["metric"]).within(row["low"], row["high"]).difference(row["difference_sought"])
        say(
            f"There are enough examples to have found a difference of {sought} between {row['model_a']} and "
            f"{row['model_b']}, so no more are needed."
        )
    elif any((row["p_value"] or 0) > 1 - 1e-6 for row in rows):
        say("Where models tie, nothing suggests that more examples would tell them apart.")


def _show_decision(night: Night, overall: list[MetricRow]) -> None:
    """Where the model that ranks first is not the one to ship, as when it misses a gate."""
    run = night.run
    rankings = groups((row for row in overall if row["metric"] == run["primary_metric"]), "dataset").values()
    leaders = {ranked(rows)[0][1]["model"] for rows in rankings if len(rows) > 1}
    if run["decision_model"] and leaders - {run["decision_model"]}:
        say()
        say(f"{decision_words(run)}. {run['decision_reason']}", label="Decision: ", label_style="bold")


def _show_notes(night: Night, chosen: Rows[MetricRow]) -> None:
    datasets = (None, *chosen.values("dataset"))
    by_check = groups(
        (row for row in night.rows(FindingRow).dicts() if row["dataset"] in datasets), "check_name"
    )
    for check, words in (("break_even", "Break-even weights"), ("metrics_disagree", "The metrics disagree")):
        if check in by_check:
            heading(words)
            for finding in by_check[check]:
                say(finding["message"], label="  - ")
