"""Finds the columns that two datasets could not be compared in."""

from collections.abc import Iterator

from ....checks import left_out as checks
from ....checks.left_out import LeftOut
from ...tally.slices import ALL
from .drift import Drift
from .sides import Pair, Side


def left_out(pair: Pair, drift: Drift) -> Iterator[LeftOut]:
    for side, other in (pair.sides, pair.sides[::-1]):
        yield from _only_in(side, other, is_served=side.role == "production")
    for name in pair.unlike_tags:
        partial = [side for side in pair.sides if _has_tag_with_labels_only(side, name)]
        if partial:
            yield checks.with_labels_only(f"tag:{name}", partial[0].name)
        else:
            yield checks.from_other_sources(f"tag:{name}", pair.reference.name, pair.other.name)
    # Too few labels are a finding of their own.
    columns = {column.name for column in pair.columns if column.source not in ("label", "measure")}
    overall = [row for row in drift.rows if row.segment == ALL.segment and row.column_name in columns]
    tested = {row.column_name for row in overall if row.p_value is not None}
    for row in overall:
        if row.column_name not in tested:
            yield checks.too_few_values(
                row.column_name, row.dataset if row.n < row.n_reference else row.reference
            )


def _only_in(side: Side, other: Side, is_served: bool) -> Iterator[LeftOut]:
    """A model that only one of them has leaves nothing unchecked, unless it is served."""
    theirs = set(other.columns)
    outputs = {
        alias
        for name, model in side.examples.models.items()
        if is_served or name in other.examples.models
        for alias in model.output_columns
    }
    for column in side.columns:
        if column in theirs:
            continue
        if column.alias == "harm" and "weight" in other.examples.has:
            yield checks.with_labels_only(column.name, other.name)
        elif column.source in ("feature", "segment"):
            yield checks.lacking(column.name, other.name)
        elif column.alias in outputs:
            yield checks.output_lacking(column.name, other.name)


def _has_tag_with_labels_only(side: Side, name: str) -> bool:
    return name in side.tags_of_reviewed or ("tagset" in side.examples.has and not side.knows("tagset"))
