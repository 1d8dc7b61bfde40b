"""The primary metric as production sees it, and the slices that move it."""

from collections.abc import Iterator

from ..figures import Span, Unit, percent, span
from ..ranking import digits_of_gaps, largest_gaps
from ..results import GAP_PARTS, GAP_READING, METHODS, groups, slice_name
from ..store.tables import EstimateRow, GapRow
from .page import Block, Cell, Table, bars, difference, estimate, left_out, name, once, short
from .source import MOST_FEATURED, Source

MOST_SPLIT = 2
MOST_GAPS = 6
Stage = tuple[Cell, Span, Unit | None]  # its name, its value, and any digits of its own


def blocks(source: Source) -> Iterator[Block]:
    yield _estimates(source)
    yield _gaps(source)


def _estimates(source: Source) -> Block:
    found = groups(source.rows(EstimateRow, metric=source.metric), "reference", "dataset", "model")
    order = {model: at for at, model in enumerate(source.featured)}
    shown = sorted(found, key=lambda key: order.get(key[2], len(order)))[:MOST_FEATURED]
    stages = [_stages(source, found[key]) for key in shown]
    drawn = iter(bars([figures for own in stages for _, figures, _ in own]))
    unit = source.unit.column(figures for own in stages for _, figures, _ in own)
    tables = [
        Table(
            ["dataset", _measure(source, found[key]), ""],
            [[stage, estimate(figures, digits or unit), next(drawn)] for stage, figures, digits in own],
            source.name(key[2]),
        )
        for key, own in zip(shown, stages, strict=True)
    ]
    reading = (
        "An estimate assumes that a model does as well on each kind of example as it did. If it is far from the "
        "first row, production holds other kinds of example; if the measured value is far from it, something "
        "else has changed."
    )
    rows = [row for key in shown for row in found[key]]
    notes = once(f"Note: {row['reason']}." for row in rows if row["reason"])
    notes += once(
        f"{short(row['reference'])} has no examples like {percent(row['uncovered'])} of {short(row['dataset'])}."
        for row in rows
        if (row["uncovered"] or 0) >= 0.001
    )
    notes += left_out(len(found), MOST_FEATURED, "model", "drift")
    return Block("Estimated against measured", reading, tables, notes=notes)


def _measure(source: Source, estimates: list[EstimateRow]) -> str:
    """The metric's name, marked as unweighted where the datasets were not weighted alike."""
    unweighted = any("unweighted" in (row["reason"] or "") for row in estimates)
    return f"unweighted {source.named}" if unweighted else source.named


def _stages(source: Source, rows: list[EstimateRow]) -> list[Stage]:
    """A model's value as measured on the reference, as estimated for production, and as measured there."""
    first = rows[0]

    def measured(dataset: str, value: float | None) -> Stage:
        """With the ranking's interval and digits, where that is of the same value."""
        ranked = (row for _, row in source.standings.get(dataset, []) if row["model"] == first["model"])
        same = next((span(row) for row in ranked if row["value"] == value), (value, None, None))
        stage = name(dataset, "not measured" if value is None else source.dated(dataset, "measured"))
        return stage, same, None if same[1] is None else source.digits(dataset)

    def estimated(row: EstimateRow) -> Stage:
        how = f"estimated {METHODS.get(row['method'], row['method'])}"
        return name(row["dataset"], how), span(row), None

    return [
        measured(first["reference"], first["reference_value"]),
        *map(estimated, rows),
        measured(first["dataset"], first["measured"]),
    ]


def _gaps(source: Source) -> Block:
    found = groups(source.rows(GapRow, metric=source.metric, model=source.featured), "model", "dataset")
    shown = sorted(found, key=lambda key: source.featured.index(key[0]))[:MOST_SPLIT]
    ranked = [rows for key in shown if (rows := largest_gaps(found[key]))]
    reading = (
        f"Each slice's part in the change of {_measure(source, source.rows(EstimateRow))}: what comes from its "
        f"growing or shrinking and, where production is measured, the rest. {GAP_READING}"
    )
    notes = [note for rows in ranked for note in left_out(len(rows), MOST_GAPS, "slice", "drift")]
    notes += left_out(
        len(source.standings.get(source.run["reference"] or "", [])), len(shown), "model", "drift"
    )
    tables = [_gap_table(source, rows[:MOST_GAPS]) for rows in ranked]
    return Block("What moves the metric", reading, tables, notes=once(notes))


def _gap_table(source: Source, rows: list[GapRow]) -> Table:
    parts = {part: words for part, words in GAP_PARTS.items() if any(row[part] is not None for row in rows)}
    unit = digits_of_gaps(rows)
    lines = []
    for row in rows:
        before = f"{percent(row['reference_share'])} of {short(row['reference'])}"
        label = name(slice_name(row), f"{before}, {percent(row['share'])} of {short(row['dataset'])}")
        lines.append([label, *(difference((row[part], None, None), unit) for part in parts)])
    return Table(["slice", *parts.values()], lines, source.name(rows[0]["model"]))
