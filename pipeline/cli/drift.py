"""`drift`: how production differs from dev, and what that does to the metric."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from ..figures import column_of, counted, metric_name, span
from ..ranking import digits_of_gaps, largest_gaps, most_drifted
from ..results import DRIFT_STATES, GAP_PARTS, GAP_READING, METHODS, groups, slice_name
from ..store.tables import DriftRow, EstimateRow, GapRow
from . import options
from .cells import apart, difference, estimate, figure, p_value, share
from .formats import Format
from .night import open_night
from .rows import Rows
from .table import Cell, Line, table
from .terminal import heading, say


class Part(StrEnum):
    drift = "drift"
    estimates = "estimates"
    gaps = "gaps"


def drift(
    dataset: options.Dataset = None,
    model: options.Model = None,
    metric: options.Metric = None,
    segment: options.Segment = None,
    slice_: options.Slice = None,
    limit: options.Limit = 12,
    part: Annotated[Part, typer.Option("--table", help="The table for --format csv or json.")] = Part.drift,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Has production moved away from dev?

    Shows how far each column has moved, the metric as production would see it, and the slices that account
    for the gap.

    Example: boresight drift --segment device
    """
    with open_night(config, store, date) as night:
        why = "The run has no {}. That takes a dev or test set with a metric, a production dataset, and {}."
        columns = night.rows(
            DriftRow, "The run measured no drift. That takes two datasets, such as dev and production."
        )
        estimates = night.rows(EstimateRow, why.format("estimates", "columns that they share"))
        run = night.run
        gaps = night.rows(GapRow, why.format("gaps", "segments or tags"))
    columns = columns.only(dataset=dataset).sliced(segment, slice_)
    estimates = estimates.only(dataset=dataset, model=model, metric=metric)
    gaps = gaps.only(dataset=dataset, model=model, metric=metric, segment=segment, slice=slice_)
    parts: dict[Part, Rows[Any]] = {Part.drift: columns, Part.estimates: estimates, Part.gaps: gaps}
    if not parts[part if form is not Format.table else Part.drift].needs_table(form):
        return
    say(
        "A distance of 0 is alike and 1 wholly apart. psi, the population stability index, also starts at 0.",
        "dim",
    )
    for (reference, name), rows in groups(columns.dicts(), "reference", "dataset").items():
        heading(f"{name} against {reference}")
        _show_columns(rows, limit)
    if "(together)" in columns.values("column_name"):
        say("(together) is all columns at once.", "dim")
    if (model or metric) and not estimates.frame.height:
        say()
        say(estimates.why_empty, "dim")
    for estimated in groups(estimates.dicts(), "reference", "dataset", "metric").values():
        _show_estimates(estimated, metric_name(estimated[0]["metric"], run))
    for split in groups(gaps.dicts(), "reference", "dataset", "metric").values():
        _show_gaps(split, metric_name(split[0]["metric"], run), limit)


def _state(row: DriftRow) -> Cell:
    if row["drifted"] is None and row["reason"]:
        return Cell(row["reason"], "dim")
    return Cell(DRIFT_STATES[row["drifted"]], "yellow" if row["drifted"] else "dim")


def _show_columns(rows: list[DriftRow], limit: int) -> None:
    ordered = most_drifted(rows)
    lines: list[Line] = [
        [
            slice_name(row),
            f"{row['column_name']} (missing)" if row["method"] == "nulls" else row["column_name"],
            apart(row["distance"]),
            apart(row["psi"]),
            p_value(row["p_adjusted"]),
            _state(row),
        ]
        for row in ordered[:limit]
    ]
    table(["slice", "column", "distance", "psi", "p", ""], lines, keys=2)
    if rest := ordered[limit:]:
        drifted = sum(bool(row["drifted"]) for row in rest)
        say(f"--limit {len(rows)} shows {counted(len(rest), 'more row')}, of which {drifted} drifted.", "dim")


def _show_estimates(rows: list[EstimateRow], metric: str) -> None:
    first, unit = rows[0], column_of(rows)
    heading(f"{metric} on {first['dataset']}, estimated from {first['reference']}")
    lines: list[Line] = [
        [
            row["model"],
            METHODS.get(row["method"], row["method"]),
            figure(row["reference_value"], unit),
            estimate(span(row), unit),
            figure(row["measured"], unit),
            share(row["uncovered"]),
        ]
        for own in groups(rows, "model").values()
        for row in own
    ]
    headers = [
        "model",
        "method",
        f"on {first['reference']}",
        "estimate (95% interval)",
        "measured",
        f"unlike {first['reference']}",
    ]
    table(headers, lines, keys=2, grouped=1)
    for reason in groups((row for row in rows if row["reason"]), "reason"):
        say(reason, "dim", label="  - ")
    say(
        f"An estimate assumes that a model does as well on each kind of example as on {first['reference']}.",
        "dim",
    )


def _show_gaps(rows: list[GapRow], metric: str, limit: int) -> None:
    first, unit = rows[0], digits_of_gaps(rows)
    heading(f"What moves {metric} from {first['reference']} to {first['dataset']}")
    lines: list[Line] = [
        [
            row["model"],
            slice_name(row),
            share(row["reference_share"]),
            share(row["share"]),
            difference((row["mix"], None, None), unit),
            difference((row["unexplained"], None, None), unit),
        ]
        for own in groups(rows, "model").values()
        for row in largest_gaps(own)[:limit]
    ]
    headers = ["model", "slice", f"of {first['reference']}", f"of {first['dataset']}", *GAP_PARTS.values()]
    table(headers, lines, keys=2, grouped=1)
    say(
        f"Each slice's share of the examples, and its part in the change of {first['metric']}. {GAP_READING}",
        "dim",
    )
