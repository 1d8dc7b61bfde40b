"""The primary metric as production sees it, and the slices that move it."""

from collections.abc import Iterator

from ..figures import percent
from ..ranking import largest_gaps
from ..results import Row, groups, slice_name
from .page import Block, Cell, Table, bars, estimate, figure, left_out, name, once, short
from .source import MOST_FEATURED, Source

MOST_GAPS = 6
_METHODS = {"loss_model": "by a loss model", "reweighted": "by reweighting"}


def blocks(source: Source) -> Iterator[Block]:
    yield _estimates(source)
    yield _gaps(source)


def _estimates(source: Source) -> Block:
    found = groups(source.rows("estimates", metric=source.metric), "reference", "dataset", "model")
    order = {model: at for at, model in enumerate(source.featured)}
    shown = sorted(found, key=lambda key: order.get(key[2], len(order)))[:MOST_FEATURED]
    stages = [_stages(source, found[key]) for key in shown]
    drawn = iter(bars([row for rows in stages for row in rows]))
    tables = [
        Table(
            ["", source.metric, ""],
            [[row["stage"], estimate(row), next(drawn)] for row in rows],
            source.name(model),
        )
        for (_, _, model), rows in zip(shown, stages, strict=True)
    ]
    reading = (
        "An estimate needs none of production's labels, and assumes that labels still follow from the features "
        "as they did. If it is far from the first row, the mix of examples has moved the metric; if the measured "
        "value is far from it, something else has."
    )
    notes = once(row["reason"] for key in shown for row in found[key])
    notes += left_out(len(found), MOST_FEATURED, "model", "drift")
    return Block("Estimated against measured", reading, tables, notes=notes)


def _stages(source: Source, rows: list[Row]) -> list[Row]:
    first = rows[0]

    def measured(dataset: str, value: float | None) -> Row:
        """With the ranking's interval, where that is of the same value."""
        ranked = (row for _, row in source.standings.get(dataset, []) if row["model"] == first["model"])
        same = next((row for row in ranked if row["value"] == value), {"low": None, "high": None})
        stage = name(dataset, "no labels to measure on" if value is None else "measured")
        return same | {"value": value, "stage": stage}

    def estimated(row: Row) -> Row:
        uncovered = f"; {percent(row['uncovered'])} has no counterpart" if row["uncovered"] else ""
        how = f"estimated {_METHODS.get(row['method'], row['method'])}{uncovered}"
        return row | {"stage": name(row["dataset"], how)}

    return [
        measured(first["reference"], first["reference_value"]),
        *map(estimated, rows),
        measured(first["dataset"], first["measured"]),
    ]


def _gaps(source: Source) -> Block:
    found = groups(source.rows("gaps", metric=source.metric, model=source.featured[:2]), "model", "dataset")
    tables, notes = [], []
    for (model, dataset), own in list(found.items())[:2]:
        rows = largest_gaps(own)
        lines = [
            [
                Cell(
                    short(slice_name(row)),
                    f"{percent(row['reference_share'])} of {short(row['reference'])}, "
                    f"{percent(row['share'])} of {short(dataset)}",
                ),
                figure(row["mix"], sign="+"),
                figure(row["unexplained"], sign="+"),
            ]
            for row in rows[:MOST_GAPS]
        ]
        if lines:
            tables.append(Table(["slice", "by the mix", "unexplained"], lines, source.name(model)))
        notes += left_out(len(rows), MOST_GAPS, "slice", "drift")
    reading = (
        f"Each slice's part in the change of {source.metric}: what its change of share explains, and what that "
        "leaves. Every segment splits the same gap, so add up parts within one segment only."
    )
    return Block("What moves the metric", reading, tables, notes=once(notes))
