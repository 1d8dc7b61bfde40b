"""`metrics`: every metric of every model."""

from ..figures import Unit, column_of, percent, span
from ..ranking import is_weighted
from ..results import groups
from ..store.tables import MetricRow
from . import options
from .cells import estimate, figure
from .formats import Format
from .night import NO_METRICS, open_night
from .table import Cell, Line, table
from .terminal import heading, say

_MOST_REASONS = 8


def metrics(
    dataset: options.Dataset = None,
    model: options.Model = None,
    metric: options.Metric = None,
    segment: options.Segment = None,
    slice_: options.Slice = None,
    class_: options.Class = None,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """How good is each model?

    Shows each metric with its 95% interval: overall, or on the slices of a segment.

    Example: boresight metrics --segment device --metric error
    """
    with open_night(config, store, date) as night:
        everything = night.rows(MetricRow, NO_METRICS)
        found = everything.only(dataset=dataset, model=model, metric=metric, class_=class_).sliced(
            segment, slice_
        )
        if not found.needs_table(form):
            return
        primary = night.run["primary_metric"]
        positive = f" The positive class is {night.run['positive']}." if night.run["positive"] else ""
        say(
            f"The run for {night.run['run_date']}. The primary metric is {primary}.{positive} Brackets hold 95% "
            "intervals.",
            "dim",
        )
    rows = sorted(found.dicts(), key=lambda row: row["metric"] != primary)
    for (name, by), own in groups(rows, "dataset", "segment").items():
        heading(name if by == "all" else f"{name}, by {by}")
        if all(row["label_coverage"] == 0 for row in own):
            say("Nothing here can be measured yet. `boresight drift` estimates the primary metric.")
            continue
        detailed = [row for row in own if row["class"] is None or metric or class_]
        if detailed:
            _show(detailed, by)
        if len(detailed) < len(own):
            say()
            _show_classes([row for row in own if row["class"] is not None], by)
        _show_reasons(own)
    if not (segment or slice_) and (
        others := [name for name in everything.values("segment") if name != "all"]
    ):
        say()
        say(f"For slices, add --segment with one of: {'  '.join(others)}", "dim")


def _show(rows: list[MetricRow], segment: str) -> None:
    """A column for each model. Two fit side by side with their unweighted values."""
    models = list(groups(rows, "model"))
    weighted = is_weighted(rows)
    at_once = 2 if weighted else len(models)
    for start in range(0, len(models), at_once):
        if start:
            say()
        _show_models(rows, models[start : start + at_once], segment, weighted)
    if segment == "all":
        coverage = min(
            (row["label_coverage"] for row in rows if row["label_coverage"] is not None), default=1
        )
        partial = (
            f"; as few as {percent(coverage)} of a model's examples could be measured" if coverage < 1 else ""
        )
        say(f"n = {_sizes(rows).text}{partial}", "dim")


def _show_models(rows: list[MetricRow], models: list[str], segment: str, weighted: bool) -> None:
    lines: list[Line] = []
    for by_metric in groups((row for row in rows if row["model"] in models), "metric", "class").values():
        for own in groups(by_metric, "slice_keys", "slice").values():
            first, by_model = own[0], {row["model"]: row for row in own}
            cells = [cell for name in models for cell in _cells(by_model.get(name), column_of(own), weighted)]
            where: Line = ["", ""] if segment == "all" else [first["slice"], _sizes(own)]
            lines.append([first["metric"], first["class"], *where, *cells])
    beside = [text for name in models for text in (name, "unweighted")]
    table(["metric", "class", segment, "n", *beside], lines, keys=3, grouped=2)


def _cells(row: MetricRow | None, unit: Unit, weighted: bool) -> list[Cell | str]:
    if row is None:
        return ["", ""]
    unweighted = figure(row["unweighted"], unit)._replace(style="dim")
    return [estimate(span(row), unit), unweighted if weighted else ""]


def _sizes(rows: list[MetricRow]) -> Cell:
    sizes = sorted({row["n"] or 0 for row in rows})
    return Cell(" to ".join(f"{n:,}" for n in dict.fromkeys([sizes[0], sizes[-1]])), right=True)


def _show_classes(rows: list[MetricRow], segment: str) -> None:
    """A column for each metric, so that a class takes one line."""
    units = {name: column_of(own) for name, own in groups(rows, "metric").items()}
    lines: list[Line] = []
    for (model, slice_, class_), own in groups(rows, "model", "slice", "class").items():
        values = {row["metric"]: row["value"] for row in own}
        cells = (figure(values.get(name), unit) for name, unit in units.items())
        lines.append([model, "" if segment == "all" else slice_, class_, *cells])
    table(["model", segment, "class", *units], lines, keys=3, grouped=2)
    say("For each class's intervals, add --metric or --class.", "dim")


def _show_reasons(rows: list[MetricRow]) -> None:
    reasons = list(groups((row for row in rows if row["reason"]), "reason").items())
    for reason, own in reasons[:_MOST_REASONS]:
        say(f"{', '.join(groups(own, 'metric'))}: {reason}", "dim", label="  - ")
    if len(reasons) > _MOST_REASONS:
        say("--format csv has the reason for each row.", "dim", label="  - ")
