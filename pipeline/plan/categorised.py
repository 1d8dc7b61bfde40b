"""Files of `mistakes --sample` that come back among a dataset's tags.

Their tags are of one model's drawn mistakes, so they say nothing of the other examples. They are read here, and are
never staged: no weight, slice, drift test or search sees them.
"""

from collections.abc import Sequence

import polars as pl

from ..errors import BoresightError
from ..inputs.batches import batches
from ..inputs.read import Kind, Layout, fold

MODEL, STANDS_FOR, LOSS = "mistake_of", "stands_for", "loss"
MOST_DRAWN = 10_000


def is_categorised(layout: Layout) -> bool:
    return MODEL in layout.positions or STANDS_FOR in layout.positions


def read_categorised(layouts: Sequence[Layout], id_names: Sequence[str], tag: str) -> pl.DataFrame:
    """A row for each `model` and `id`, with its `tags`, its `loss` when drawn, and the loss that it `stands_for`."""
    rows = pl.concat(frame for layout in layouts for frame in _read(layout, id_names, tag))
    return rows.group_by("model", "id", maintain_order=True).agg(
        pl.col("tags").explode().drop_nulls(), pl.col(LOSS, STANDS_FOR).first()
    )


def _read(layout: Layout, id_names: Sequence[str], tag: str) -> list[pl.DataFrame]:
    ids = id_names if all(fold(name) in layout.positions for name in id_names) else ["id"]
    wanted: dict[str, tuple[str, Kind]] = {f"id_{at}": (name, "id") for at, name in enumerate(ids)}
    id = pl.concat_str(list(wanted), separator=",")
    wanted |= {"model": (MODEL, "id"), LOSS: (LOSS, "number"), STANDS_FOR: (STANDS_FOR, "number")}
    wanted["tags"] = (tag if fold(tag) in layout.positions else "tag", "tags")
    about = f"{layout.source.name} is a file of `mistakes --sample`, but"
    if lacking := [name for name, _ in wanted.values() if fold(name) not in layout.positions]:
        raise BoresightError(f"{about} has no column {lacking[0]!r}. Keep its columns as they were written.")
    frames = []
    for batch in batches(layout, wanted, "UTC"):
        rows = batch.values.select("model", "tags", LOSS, STANDS_FOR, id=id)
        is_whole = rows["id"].is_not_null() & rows["model"].is_not_null() & batch.problems.is_null()
        is_whole &= ((rows[LOSS] > 0) & (rows[STANDS_FOR] > 0)).fill_null(False)
        if not is_whole.all():
            at = (~is_whole).arg_true()[0]
            why = batch.problems[at] or f"it lacks its id, {MODEL}, {LOSS} or {STANDS_FOR}"
            raise BoresightError(f"{about} row {batch.rows[at]} cannot be read: {why}. Mend that row.")
        if batch.rows[-1] > MOST_DRAWN:
            raise BoresightError(f"{about} has over {MOST_DRAWN:,} rows, which is past the limit.")
        frames.append(rows)
    if not frames:
        raise BoresightError(f"{about} has no rows. Draw it again, or take it out of the config.")
    return frames
