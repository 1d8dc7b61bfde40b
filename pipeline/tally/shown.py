"""Fetches the columns of `show` for the few examples that a person will look at."""

import json

import polars as pl

from ..inputs import cells
from ..inputs.classes import code
from ..prepare import Examples


def shown_columns(examples: Examples, rows: pl.DataFrame, longest: int = cells.LONGEST_SHOWN) -> pl.DataFrame:
    """The shown columns that the dataset has, as text, for each row of a bounded frame that has `k1` and `k2`.

    Where the frame names a `model` too, a column of the predictions comes from that model's own row.
    """
    if not examples.shown:
        return pl.DataFrame(height=rows.height)
    models = [code(name) for name in rows["model"]] if "model" in rows.columns else [None] * rows.height
    wanted = rows.select("k1", "k2").with_columns(
        model=pl.Series(models, dtype=pl.Int64), place=pl.int_range(pl.len())
    )
    table, found = examples.engine.register(wanted), wanted.select("place")
    for shown in examples.shown:
        columns = list(shown.aliases.values())
        own = examples.engine.collect("tally/shown", shown=shown.table, wanted=table, columns=columns)
        found = found.join(own, "place", "left", maintain_order="left")
    names = {alias: name for shown in examples.shown for name, alias in shown.aliases.items()}
    in_order = sorted(names, key=lambda alias: int(alias.removeprefix("shown_")))
    return pl.DataFrame(
        {names[alias]: cells.shown(found[alias].cast(pl.String), longest) for alias in in_order}
    )


def shown_as_json(examples: Examples, rows: pl.DataFrame) -> pl.Series:
    """`shown_columns` as the store keeps them: the column `shown`, which is null where nothing is shown."""
    if not examples.shown:
        return pl.Series("shown", [None] * rows.height, pl.String)
    found = shown_columns(examples, rows).to_dicts()
    return pl.Series("shown", [json.dumps(row, ensure_ascii=False) for row in found], pl.String)
