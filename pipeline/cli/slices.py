"""`slices`: where a model does worst."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from ..figures import column_of, counted, metric_name, p_text, span, unit_of
from ..ranking import badness
from ..results import alarm, groups, slice_name
from ..store.tables import CvRow, LossRow, MetricRow, WeakSliceRow
from . import options
from .cells import count, estimate
from .formats import Format
from .losses import largest, show_losses
from .night import NO_METRICS, Night, open_night
from .rows import Rows, title
from .table import Cell, Line, table
from .terminal import heading, say, verbatim

_QUESTION = ("dataset", "model", "metric", "class")


class Part(StrEnum):
    metrics = "metrics"
    losses = "losses"
    weak_slices = "weak_slices"


def slices(
    dataset: options.Dataset = None,
    model: options.Model = None,
    metric: options.Metric = None,
    segment: options.Segment = None,
    limit: options.Limit = 5,
    part: Annotated[Part, typer.Option("--table", help="The table for --format csv or json.")] = Part.metrics,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Where does each model do worst?

    Shows the worst slices by the primary metric. Then come the slices that hold most of the loss, with what the
    metric would be without their mistakes. Last are weak pockets: rules, found by a search of the columns, for
    examples on which a model does much worse. A pocket's rule can be pasted under [tags].

    Example: boresight slices --model A --limit 20
    """
    with open_night(config, store, date) as night:
        values = night.rows(MetricRow, NO_METRICS).only(
            dataset=dataset, model=model, metric=metric or [night.run["primary_metric"]]
        )
        folds = [] if segment else night.rows(CvRow).values("segment")
        sliced = values.only(segment=segment).keep(
            lambda row: row["segment"] not in ("all", *folds),
            'The run has no slices. Name columns in the config, as in segments = ["device"], and run again.',
        )
        least = alarm(night.run, "min_n")
        worst = _worst(sliced, least, limit)
        weak = night.rows(WeakSliceRow, "The run found no weak pocket.").only(dataset=dataset, model=model)
        losses = night.rows(LossRow, "No slice of the run has a loss.").only(dataset=dataset, model=model)
        losses = losses.only(segment=segment).keep(lambda row: row["segment"] not in folds, losses.why_empty)
        losses = largest(losses, limit)
        if form is not Format.table:
            tables: dict[Part, Rows[Any]] = {Part.metrics: worst, Part.losses: losses, Part.weak_slices: weak}
            tables[part].needs_table(form)
            return
        if (sliced.frame.height or not losses.frame.height) and worst.needs_table(form):
            small = {
                (row["dataset"], row["segment"], row["slice"])
                for row in sliced.dicts()
                if 0 < (row["n"] or 0) < least
            }
            left_out = (
                f" Left out: {counted(len(small), 'slice')} of under {least} examples." if small else ""
            )
            say(f"The worst slices first. Brackets hold 95% intervals.{left_out}", "dim")
            _show_worst(night, worst.dicts(), values.sliced(None, None).dicts())
    show_losses(losses.dicts())
    if weak.frame.height:
        _show_weak(weak.dicts(), limit)
    elif values.frame.height:
        say()
        say("The run found no weak pocket.", "dim")


def _worst(sliced: Rows[MetricRow], least: int, limit: int) -> Rows[MetricRow]:
    judged = sliced.keep(
        lambda row: row["value"] is not None and (row["n"] or 0) >= least,
        f"No slice has a value and the {least} measured examples that min_n asks for. "
        "`boresight metrics --segment '*'` shows them all.",
    )
    return judged.with_rows(
        [
            row
            for rows in groups(judged.dicts(), *_QUESTION).values()
            for row in sorted(rows, key=lambda row: -badness(row, row["value"]))[:limit]
        ]
    )


def _show_worst(night: Night, worst: list[MetricRow], overall: list[MetricRow]) -> None:
    wholes = groups(overall, *_QUESTION)
    for question, rows in groups(worst, *_QUESTION).items():
        heading(title(rows[0] | {"model": night.marked(rows[0]["model"])}, "dataset", "model", "class"))
        unit = column_of(rows)
        lines: list[Line] = [
            [
                slice_name(row) or Cell("overall", "bold"),
                estimate(span(row), unit),
                count(row["n"]),
            ]
            for row in (*rows, *wholes.get(question, []))
        ]
        table(["slice", metric_name(rows[0]["metric"], night.run), "n"], lines)


def _show_weak(rows: list[WeakSliceRow], limit: int) -> None:
    heading("Weak pockets")
    say("Found on half of the examples and confirmed on the rest. A rule can be pasted under [tags].", "dim")
    for own in groups(rows, "dataset", "model").values():
        for row in own[:limit]:
            unit = unit_of(row["metric"]).roughly(row["value"], row["rest"])
            say()
            say(
                f"{title(row, 'dataset', 'model')}: {row['metric']} is {unit.value(row['value'])} on these "
                f"{row['n']:,} examples and {unit.value(row['rest'])} on the rest "
                f"({p_text(row['p_adjusted'])})"
            )
            verbatim(f"    {row['rule']}")
