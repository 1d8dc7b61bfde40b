"""The file of `sample`: rows that people fill in, under the project's own column names."""

import polars as pl

from ..config import overridden
from ..errors import BoresightError
from ..inputs.read import fold
from ..plan.layouts import as_names
from ..plan.sheets import COPIED, MARK
from ..prepare import Examples
from ..steps.night import Night
from ..tally.shown import shown_columns
from .candidates import KEY
from .copies import facts_of, identified
from .ids import id_columns
from .outputs import staged_rows
from .sheets import with_shown

EARLIER = "(earlier labels)"
"""The annotator of the labels that the file repeats."""


def sheet_of(
    night: Night, examples: Examples, drawn: pl.DataFrame, kept: pl.DataFrame
) -> tuple[pl.DataFrame, list[str]]:
    """The drawn rows, then the `kept` labels at weight 1; and the names of the columns to fill in.

    With those labels in it, the file serves in place of the dataset's old ones as well as beside them.
    """
    config, task, plan = night.config, night.plan.task, night.plan.datasets[examples.name]
    columns = overridden(config.columns, config.datasets[examples.name].columns)
    assert task.label
    rows = pl.concat(
        [drawn, kept.with_columns(sample_weight=1.0, stratum=pl.lit(COPIED))], how="diagonal_relaxed"
    )
    rows = identified(examples, rows.with_row_index("place")).sort("place")
    rows = rows.with_columns(source=pl.lit(examples.name), needs_label=~pl.col("measurable"))
    known = facts_of(night, {examples.name: examples}, rows.with_columns(b="harm", s=1.0))
    with_labels = plan.inputs["labels"].fields if "labels" in plan.inputs else {}
    aliases = {"weight": "weight", "tag": "tagset", "group": "grp"}
    cells = {key: known[key] for key, alias in aliases.items() if alias in with_labels}
    if "group" in cells:
        cells["group"] = rows["grp"]
    if columns.annotator:
        cells["annotator"] = rows.select(pl.when("measurable").then(pl.lit(EARLIER))).to_series()
    rows = rows.with_columns(**cells)
    rows = _by_item(night, examples, rows) if task.row_keys else rows.with_columns(actual=known[task.label])
    names = {
        key: getattr(columns, key) or key for key in (*task.row_keys, "sample_weight", task.label, *cells)
    }
    keys = as_names(getattr(columns, task.id_key) or task.id_key)
    for name in (*keys, *names.values()):
        if fold(name) in map(fold, config.derive):
            raise BoresightError(
                f"{name!r} is worked out under [derive], so a file of labels cannot give it. Name the files' own "
                f"column under [datasets.{examples.name}.columns]."
            )
    values = [pl.col("actual" if key == task.label else key).alias(name) for key, name in names.items()]
    sheet = rows.select(*id_columns(keys), *values, pl.col("stratum").alias(MARK))
    sheet = with_shown(sheet, shown_columns(examples, rows.select(KEY)))
    return sheet, [names[key] for key in (task.label, *cells)]


def _by_item(night: Night, examples: Examples, rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each item that some model retrieved for a drawn query, and for each judgment of a kept one."""
    by_key = [*KEY, *night.plan.task.row_keys]
    items = staged_rows(night, examples, "predictions", rows.filter("needs_label")).select(by_key).unique()
    parts = [items.with_columns(actual=pl.lit(None, pl.Float64))]
    if judged_in := night.plan.datasets[examples.name].labels_from:
        judged = staged_rows(night, examples, judged_in, rows.filter("measurable"))
        parts.append(judged.select(*by_key, "actual").drop_nulls("actual").unique())
    return rows.drop("actual").join(pl.concat(parts), KEY).sort("place", *night.plan.task.row_keys)
