"""Files without ids, whose rows are matched by their place."""

import datetime as dt
from collections.abc import Mapping, Sequence

from ..errors import BoresightError, listing
from ..inputs.read import Layout, count_records, numbered

Layouts = Mapping[str, list[Layout]]


def matched_by_line(dataset: str, layouts: Layouts, ids: Sequence[str]) -> Layouts:
    """The layouts of a dataset's inputs, with each record's number as its id if one of them asks for that."""
    asking = [name for name, found in layouts.items() if any(map(_asks, found))]
    if not asking:
        return layouts
    others = [name for name, found in layouts.items() if not all(map(_asks, found))]
    if len(others) > 1:
        raise BoresightError(
            f'datasets.{dataset}.{asking[0]} has match = "line", which gives every row of the dataset its number '
            f"as its id. Add it to {listing(others)} too, if their rows are in the same order."
        )
    by_day: dict[dt.date | None, list[Layout]] = {}
    for name, found in layouts.items():
        _refuse_shards(f"datasets.{dataset}.{name}", found)
        for layout in found:
            by_day.setdefault(layout.source.date, []).append(layout)
    if None in by_day and len(by_day) > 1:
        raise BoresightError(
            f"Dataset {dataset!r} is matched by line, so all of its paths need {{date}}, or none of them."
        )
    for files in by_day.values():
        _refuse_other_lengths(files)
    # Row 7 of another dataset or day is another example.
    return {
        name: [numbered(layout, ids, _prefix(dataset, layout.source.date)) for layout in found]
        for name, found in layouts.items()
    }


def _asks(layout: Layout) -> bool:
    return layout.source.settings.match == "line"


def _prefix(dataset: str, day: dt.date | None) -> str:
    return f"{dataset}:{day}:" if day else f"{dataset}:"


def _refuse_shards(key: str, layouts: Sequence[Layout]) -> None:
    seen: dict[object, Layout] = {}
    for layout in layouts:
        source = layout.source
        if source.is_lake:
            raise BoresightError(
                f"{key} cannot be matched by line: the rows of the table {source.name} have no order."
            )
        first = seen.setdefault((source.model, source.date, source.folders, layout.columns), layout)
        if first is not layout:
            raise BoresightError(
                f"{key} is matched by line, but has two files of the same columns: {first.source.name} and "
                f"{source.name}. Join them in their order or, if each is a model's, put {{model}} in the path."
            )


def _refuse_other_lengths(layouts: Sequence[Layout]) -> None:
    first, *others = layouts
    length = count_records(first)
    for layout in others:
        if (other := count_records(layout)) != length:
            raise BoresightError(
                f"{first.source.name} has {length:,} rows and {layout.source.name} has {other:,}, so they cannot "
                "be matched by line. Give a file that has no header `header = [...]`, or give the rows ids."
            )
