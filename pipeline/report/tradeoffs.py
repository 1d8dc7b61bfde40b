"""The primary metric against each other measure, with the limits that gates set."""

import json
from collections.abc import Iterator, Mapping

from ..config import Gate
from ..figures import metric_name, span, unit_of
from ..inputs.read import fold
from ..ranking import better_of
from ..results import groups
from ..store.tables import FindingRow, MetricRow
from .charts import Axis
from .page import Block, Chart, left_out, short
from .scatter import Bound, Dot, scatter
from .source import Source

MOST_CHARTS = 6
MOST_DOTS = 40

Values = Mapping[str, MetricRow]
"""One metric's rows, by model."""


def blocks(source: Source) -> Iterator[Block]:
    config = json.loads(source.run["config"] or "{}")
    if not config.get("measures"):
        return
    # Not validated again, which would put a measure's name in lower case.
    gates = [Gate.model_construct(**gate) for gate in config.get("gates", ())]
    plotted = []
    for dataset in source.detailed:
        rows = source.rows(MetricRow, dataset=dataset, segment="all", class_=None)
        values = {
            metric: {row["model"]: row for row in own}
            for metric, own in groups((row for row in rows if row["value"] is not None), "metric").items()
        }
        own_gates = [gate for gate in gates if fold(gate.dataset or dataset) == fold(dataset)]
        for metric in _others(source, config["measures"], own_gates):
            if values.get(metric, {}).keys() & values.get(source.metric, {}).keys():
                plotted.append((dataset, metric, values[metric], values[source.metric], own_gates))
    charts = [_chart(source, *plot) for plot in plotted[:MOST_CHARTS]]
    reading = "Each dot is a model, with its 95% intervals."
    if gates:
        reading += (
            f" Ship the best by {source.metric} among those that keep every limit. "
            "The tinted side of a limit misses it."
        )
    notes = left_out(len(plotted), MOST_CHARTS, "chart", "metrics")
    notes += left_out(max((len(plot[2]) for plot in plotted), default=0), MOST_DOTS, "model", "metrics")
    yield Block("What are the trade-offs?", reading, charts=charts, notes=notes)


def _others(source: Source, measures: Mapping[str, object], gates: list[Gate]) -> list[str]:
    """The metrics that requirements are about, and then the mean of each other measure that has none."""
    primary = source.task.metric(source.metric)
    assert primary
    declared = filter(None, (source.task.metric(gate.metric) for gate in gates))
    gated = {metric.name: metric.measure for metric in declared if metric.is_apart_from(primary)}
    shown = {primary.measure, *gated.values()}
    return [*gated, *(name for number, name in enumerate(measures) if number not in shown)]


def _chart(source: Source, dataset: str, metric: str, x: Values, y: Values, gates: list[Gate]) -> Chart:
    misses = {
        row["model"]
        for row in source.rows(FindingRow, check_name="gate")
        if row["severity"] != "info" and not row["evidence_for"] and not row["muted"]
    }
    first = [source.run["decision_model"], source.run["champion"]]
    order = dict.fromkeys([*first, *(row["model"] for _, row in source.standings[dataset])])
    dots = [
        Dot(source.name(model), span(x[model]), span(y[model]), model in misses)
        for model in order
        if model and model in x and model in y
    ]
    return scatter(
        f"{source.named} against {short(metric_name(metric, source.run))} · {short(dataset)}",
        dots[:MOST_DOTS],
        _axis(metric, x),
        _axis(source.metric, y),
        list(_bounds(source, metric, x, gates)),
        list(_bounds(source, source.metric, y, gates)),
    )


def _better(values: Values) -> str | None:
    return better_of(next(iter(values.values())))


def _axis(metric: str, values: Values) -> Axis:
    better = _better(values)
    title = f"{short(metric, 20)} ({'nearer zero' if better == 'zero' else better} is better)"
    return Axis(title, is_share=unit_of(metric).is_share)


def _bounds(source: Source, metric: str, values: Values, gates: list[Gate]) -> Iterator[Bound]:
    for gate in gates:
        if gate.metric != metric:
            continue
        scope, unit = _scope(gate), unit_of(metric)
        if gate.min is not None:
            yield Bound(f"{short(metric)} ≥ {unit.exact(gate.min)}{scope}", gate.min, False)
        if gate.max is not None:
            yield Bound(f"{short(metric)} ≤ {unit.exact(gate.max)}{scope}", gate.max, True)
        champion, better = values.get(source.run["champion"] or ""), _better(values)
        if gate.max_worsening is not None and champion and better in ("lower", "higher"):
            at = (champion["value"] or 0.0) + (
                gate.max_worsening if better == "lower" else -gate.max_worsening
            )
            most = unit.in_full(gate.max_worsening).difference(gate.max_worsening)
            words = f"{short(metric)} at most {most} worse than the champion's{scope}"
            yield Bound(words, at, better == "lower")


def _scope(gate: Gate) -> str:
    """The dots are of all examples, so a gate on less than that says so."""
    where = ""
    if gate.slice:
        where = f" on {short(gate.slice)}"
    elif gate.segment.casefold() != "all":
        where = f" on each {short(gate.segment)}"
    return where + (f" for {short(gate.model)}" if gate.model else "")
