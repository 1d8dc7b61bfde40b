"""Every metric of the featured models."""

from collections.abc import Iterator

from ..figures import span
from ..ranking import digits_of, is_adjusted, ranked
from ..results import groups
from ..store.tables import MetricRow
from .models import unlike
from .page import Block, Cell, Table, count, estimate, left_out, once, short
from .source import Source

MOST_MODELS = 3
MOST_METRICS = 24


def blocks(source: Source) -> Iterator[Block]:
    tables, notes, measures = [], [], {measure.name for measure in source.task.measures}
    warnings = []
    for dataset in source.detailed:
        models = list(source.overall(dataset))[:MOST_MODELS]
        rows = source.rows(MetricRow, dataset=dataset, model=models, segment="all", class_=None)
        by_metric = groups(rows, "metric")
        defined = [own for own in by_metric.values() if any(row["value"] is not None for row in own)]
        lines = [_line(source, own, models) for own in defined[:MOST_METRICS]]
        tables.append(Table(["metric", *map(source.name, models)], lines, short(dataset)))
        if any(map(is_adjusted, defined)):
            warnings.append(unlike(dataset))
        notes += left_out(len(defined), MOST_METRICS, "metric", "metrics")
        notes += left_out(len(source.standings[dataset]), len(models), "model", "metrics")
        for reason, own in groups((row for row in rows if row["value"] is None), "reason").items():
            notes.append(f"No value for {short(', '.join(groups(own, 'metric')), 200)}: {reason}.")
        notes += [
            f"{short(row['model'])}'s {short(row['metric'])}: {row['reason']}."
            for row in rows
            if row["missing"] and row["value"] is not None and row["metric"] in measures
        ]
    reading = "Brackets hold the 95% interval."
    if source.run["positive"]:
        reading += f" The positive class is {short(source.run['positive'])}."
    if any(cell.strong for table in tables for line in table.rows for cell in line):
        reading += " A bold value is the best of its row, whether or not its lead is clear."
    yield Block("On all examples", " ".join([reading, *warnings]), tables, notes=once(notes))


def _line(source: Source, rows: list[MetricRow], models: list[str]) -> list[Cell]:
    unit, comparable = digits_of(rows), len(rows) > 1 and not is_adjusted(rows)
    cells = {
        row["model"]: estimate(span(row), unit, strong=place == 1 and comparable)
        for place, row in ranked(rows)
    }
    declared = source.task.metric(rows[0]["metric"])
    term = Cell(short(rows[0]["metric"]), declared.about if declared else None, "term")
    return [term, *(cells.get(model, count(None)) for model in models)]
