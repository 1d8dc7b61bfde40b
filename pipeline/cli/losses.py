"""The part of `slices` that says where the loss is."""

from ..figures import SHARE, span, unit_of
from ..results import groups, slice_name
from ..store.tables import LossRow
from .cells import count, figure
from .rows import Rows, title
from .table import Cell, Line, table
from .terminal import heading, say


def largest(losses: Rows[LossRow], limit: int) -> Rows[LossRow]:
    """Each model's slices with the most loss, and then all its categories of mistakes."""
    kept = []
    for rows in groups(losses.dicts(), "dataset", "model", "drawn").values():
        rows.sort(key=lambda row: -row["share"])
        kept += rows if rows[0]["drawn"] else rows[:limit]
    return losses.with_rows(kept)


def show_losses(found: list[LossRow]) -> None:
    for rows in groups(found, "dataset", "model", "drawn").values():
        first = rows[0]
        unit = unit_of(first["metric"]).roughly(first["value"], first["mended"])
        about = f"{first['drawn']:,} drawn mistakes, scaled to all" if first["drawn"] else "where the loss is"
        heading(f"{title(first, 'dataset', 'model')}: {about}")
        lines: list[Line] = [
            [
                row["slice"] if row["drawn"] else slice_name(row),
                count(row["n"]),
                Cell(SHARE.interval(*span(row, "share")), right=True),
                figure(row["mended"], unit),
            ]
            for row in rows
        ]
        kind = "category" if first["drawn"] else "slice"
        table([kind, "n", "share of loss", f"{first['metric']} if mended"], lines)
        say(
            f"Its {first['metric']} is {unit.value(first['value'])} now. {first['reason'] or ''}".strip(),
            "dim",
        )
