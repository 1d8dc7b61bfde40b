"""Cross-validation."""

from collections.abc import Iterator

from ..ranking import digits_of_folds, fold_standing, ranked
from ..results import alarm, groups
from ..store.tables import CvRow, MetricRow
from .models import MOST_MODELS
from .page import Block, Cell, Table, figure, left_out, once, short, strips
from .source import MOST_DETAILED, Source

MOST_FOLDS = 50


def blocks(source: Source) -> Iterator[Block]:
    tables, notes = [], []
    found = groups(source.rows(CvRow, metric=source.metric), "dataset", "segment")
    for (dataset, segment), own in list(found.items())[:MOST_DETAILED]:
        rows = [row for _, row in ranked(own, "mean")][:MOST_MODELS]
        models = [row["model"] for row in rows]
        folds = source.rows(
            MetricRow, dataset=dataset, model=models, metric=source.metric, segment=segment, class_=None
        )
        tables.append(_table(source, short(dataset), rows, folds))
        notes += left_out(len(own), MOST_MODELS, "model", "cv")
        notes += left_out(len(groups(folds, "slice")), MOST_FOLDS, "fold", "cv")
    reading = "Each ring is one fold, and the dot is their mean. Pooled is the value on all folds together."
    if any(len(table.rows) > 1 for table in tables):
        reading += (
            " Models are tested against the best by the corrected t-test, which allows for folds sharing their "
            "training data."
        )
    notes += left_out(len(found), MOST_DETAILED, "dataset", "cv")
    yield Block("Across folds", reading, tables, notes=once(notes))


def _table(source: Source, title: str, rows: list[CvRow], folds: list[MetricRow]) -> Table:
    values = {
        model: [fold["value"] for fold in own if fold["value"] is not None]
        for model, own in groups(folds, "model").items()
    }
    drawn = strips([(row["mean"], values.get(row["model"], [])[:MOST_FOLDS]) for row in rows])
    total, alpha = len(groups(folds, "slice")), alarm(source.run, "alpha")
    lines, unit = [], digits_of_folds(rows)
    for row, strip in zip(rows, drawn, strict=True):
        model = Cell(source.name(row["model"]), fold_standing(row, total, alpha) if len(rows) > 1 else None)
        spread = f"sd {unit.difference(row['sd'])}"
        mean = Cell(unit.value(row["mean"]), spread, "number", strong=bool(row["best"]))
        lines.append([model, mean, strip, figure(row["pooled"], unit)])
    return Table(["model", f"mean {source.named}", "", "pooled"], lines, f"{title} · {total:,} folds")
