"""Where the loss is."""

from collections.abc import Iterator

from ..figures import SHARE, span, unit_of
from ..results import groups, slice_name
from ..store.tables import LossRow
from .page import Block, Table, count, estimate, figure, left_out, name, once
from .source import Source

MOST_SLICES = 6


def blocks(source: Source) -> Iterator[Block]:
    tables, notes = [], list[str | None]()
    found = sorted(source.rows(LossRow), key=lambda row: row["dataset"] != source.run["reference"])
    leaders = {(dataset, next(iter(source.overall(dataset)))) for dataset in source.detailed}
    for (dataset, model, drawn), own in groups(found, "dataset", "model", "drawn").items():
        if not (drawn or (dataset, model) in leaders):
            continue
        rows = sorted(own if drawn else _of_slices(source, own), key=lambda row: -row["share"])
        if not rows:
            continue
        lines, metric = [], rows[0]["metric"]
        unit = source.digits(dataset) if metric == source.metric else unit_of(metric)
        unit = unit.roughly(rows[0]["value"], rows[0]["mended"])
        for row in rows[:MOST_SLICES]:
            share = estimate(span(row, "share"), SHARE)
            label = name(row["slice"] if drawn else slice_name(row))
            lines.append([label, count(row["n"]), share, figure(row["mended"], unit)])
        kind = "category" if drawn else "slice"
        title = f"{source.title(model, dataset)} · {metric} {unit.value(rows[0]['value'])}"
        title += f" · {drawn:,} drawn mistakes" if drawn else ""
        tables.append(Table([kind, "n", "share of loss", f"{metric} if mended"], lines, title))
        notes += [rows[0]["reason"], *left_out(len(rows), MOST_SLICES, "row", "slices")]
    reading = (
        "The most that work on a slice could gain: the metric as it would be with no mistake there. Slices of "
        "different segments overlap, so their shares do not add up."
    )
    yield Block("Where the loss is", reading, tables, notes=once(notes))


def _of_slices(source: Source, rows: list[LossRow]) -> list[LossRow]:
    """Without folds, and without a slice that is the whole dataset."""
    dataset, model = rows[0]["dataset"], rows[0]["model"]
    folds, everything = source.folds(dataset), source.overall(dataset)[model]["n"]
    return [row for row in rows if row["segment"] not in folds and row["n"] != everything]
