"""Text files whose first line is a row like the others."""

from ..inputs.classes import binary_key
from ..inputs.delimited import Delimited
from ..inputs.read import Layout
from . import names
from .sample import Sample, Side, reread

KNOWN_WORDS = names.OUTPUT_WORDS | names.LABEL_WORDS | {"id"}
LONE_NAMES = {"outputs": "prediction", "truth": "label"}


def lacks_header(layout: Layout) -> bool:
    """Whether every number column is headed by a number, and some name is a number or one of its column's cells."""
    if not isinstance(layout.table, Delimited) or not all(map(str.strip, layout.table.names)):
        return False
    own = layout.table.names
    if any(name.strip().casefold() in KNOWN_WORDS for name in own):
        return False
    sample = Sample.of([layout])
    columns = [sample.column(name) for name in own]
    numbers = [column for column in columns if column.kind == "number"]
    if not all(_is_number(column.name) for column in numbers):
        return False
    # pandas numbers the columns that have no name.
    is_counted = [column.name for column in numbers] == [str(place) for place in range(len(numbers))]
    if is_counted and any(column.has_fractions for column in numbers):
        return False
    return bool(numbers) or any(binary_key(column.name) in column.classes for column in columns)


def with_header(layout: Layout, side: Side | None) -> Layout:
    """The file under names of our own: `column_1` and so on, or what its name says that a lone column is."""
    assert layout.table
    header = [f"column_{number}" for number in range(1, len(layout.table.names) + 1)]
    if len(header) == 1 and side:
        header = [LONE_NAMES[side]]
    return reread(layout, header=header)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
