"""Ids, text, booleans and tags, spelled alike whatever format they came in."""

import json
import re
from collections.abc import Callable

import numpy as np
import polars as pl

from .spellings import Spellings, distinct_of

WHOLE = r"^(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)$"
SCIENTIFIC = r"^-?[0-9]+(?:[.,][0-9]+)?[eE]\+[0-9]+$"
SHORT_IN_R = r"^[0-9](\.[0-9]+)?e\+(0[0-9]|1[0-4])$"
UUID = r"^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
EXACT_IN_A_FLOAT: dict[pl.DataType, int] = {pl.Float64(): 2**53, pl.Float32(): 2**24, pl.Float16(): 2**11}
TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0"], False),
}
MISSING = [
    "", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "nil",
    "missing", "\\n", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "?",
]  # fmt: skip
CELL = pl.first()
LONGEST_SHOWN = 500
LONGEST_TO_REVIEW = 5000
"""People who grade an answer must read all of it."""


def spelled(cells: pl.Series) -> pl.Series:
    """Cells of any type as trimmed text, null where they are empty."""
    dtype = cells.dtype
    if dtype.is_integer() or dtype in (pl.Boolean, pl.Date, pl.Null):
        return cells.cast(pl.String)
    if dtype.is_float():
        return cells.fill_nan(None).cast(pl.String)
    if isinstance(dtype, pl.Datetime):
        moments = cells.dt.convert_time_zone("UTC") if dtype.time_zone else cells
        return moments.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration):
        cells = pl.Series(cells.name, [_spelled_object(cell) for cell in cells.to_list()], pl.String)
    text = cells.cast(pl.String).str.strip_chars()
    empty = text == ""
    return text.set(empty.fill_null(False), None) if empty.any() else text


def shown(cells: pl.Series, longest: int = LONGEST_TO_REVIEW) -> pl.Series:
    """Cells as the text that they hold. A long one is cut, and ends in an ellipsis."""
    is_long = CELL.str.len_chars() > longest
    kept = CELL.str.head(pl.when(is_long).then(longest - 1).otherwise(longest))
    # Adding makes a copy. A slice alone would keep the whole text in memory.
    return apply(spelled(cells), kept + pl.when(is_long).then(pl.lit("…")).otherwise(pl.lit("")))


def _spelled_object(cell: object) -> str | None:
    if isinstance(cell, bytes):
        text = cell.decode(errors="replace")
        return text if text.isprintable() and "\ufffd" not in text else cell.hex()
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if cell is None else str(cell)


def apply(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    """Evaluates an expression in which `CELL` stands for these cells."""
    return cells.to_frame().select(expression).to_series()


def by_distinct(cells: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Parse each spelling once: a column of classes has a handful among millions of cells."""
    if cells.dtype != pl.String:
        return parse(cells)
    distinct = distinct_of(cells)
    parsed = parse(distinct)
    if parsed.dtype == pl.String and parsed.equals(distinct):
        return cells
    return parsed.gather(Spellings.of(cells, distinct).places)


def is_missing(cells: pl.Series) -> pl.Series:
    """Whether a cell is one of the usual ways to write no number, time or truth value."""
    return by_distinct(cells, lambda some: spelled(some).str.to_lowercase().is_in(MISSING)).fill_null(True)


def texts(cells: pl.Series) -> pl.Series:
    """Cells as text with one spelling for each value: `1.0` is `1`, and `TRUE` is `true`."""
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return cells.cast(pl.String)
    return by_distinct(
        cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum) else cells, _canonical
    )


def _canonical(cells: pl.Series) -> pl.Series:
    text = spelled(cells)
    lower = CELL.str.head(len("false") + 1).str.to_lowercase()
    plain = CELL.str.replace(WHOLE, "$1")
    if text.str.len_bytes().sum() > text.str.len_chars().sum():  # ASCII is normal as it is
        plain = plain.str.normalize("NFC")
    return apply(text, pl.when(lower.is_in(["true", "false"])).then(lower).otherwise(plain))


def _is_plain(cells: pl.Series) -> bool:
    """No cell is empty, or has a space, a mark of a number or anything but ASCII. Five times as quick as a pattern."""
    octets = np.frombuffer(cells.str.join().cast(pl.Binary).item(), np.int8)  # past ASCII, they are negative
    least = octets.min(initial=127)
    return least > ord(",") and (least > ord(".") or ord(".") not in octets) and not (cells == "").any()


def ids(cells: pl.Series) -> pl.Series:
    """Ids as text, where 7, 7.0 and "7.0" are one id and "007" is another. Null for one that was rounded."""
    if cells.dtype == pl.String and _is_plain(cells):
        return cells
    text = spelled(cells)
    if cells.dtype.is_integer():
        return text
    if not text.str.contains(r"[.,]0+$|\+[0-9]+$").any():
        return text
    number = CELL.cast(pl.Float64, strict=False)
    in_full = number.cast(pl.Int64, strict=False).cast(pl.String)
    # R writes 100000 as 1e+05, but only where that is shorter and loses nothing.
    shortened = CELL.str.contains(SHORT_IN_R) & (CELL.str.len_bytes() < in_full.str.len_bytes())
    limit = float("inf") if cells.dtype.is_decimal() else EXACT_IN_A_FLOAT.get(cells.dtype, 2**53)
    rounded = CELL.str.contains(SCIENTIFIC) | (
        CELL.str.contains(WHOLE) & (number.abs() >= limit).fill_null(False)
    )
    mended = pl.when(shortened).then(in_full).when(~rounded).then(CELL.str.replace(WHOLE, "$1"))
    return apply(text, mended)


def as_matched(ids: pl.Series) -> pl.Series:
    """Ids as they are compared: a UUID is the same in either case, and any other id is not."""
    if not (ids.str.len_bytes() == 36).any() or not ids.str.contains("[A-F]").any():
        return ids
    return apply(ids, pl.when(CELL.str.contains(UUID)).then(CELL.str.to_lowercase()).otherwise(CELL))


def booleans(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Boolean:
        return cells
    return by_distinct(
        cells,
        lambda some: (
            texts(some).str.to_lowercase().replace_strict(TRUTHS, default=None, return_dtype=pl.Boolean)
        ),
    )


def tags(cells: pl.Series) -> pl.Series:
    """A list for each cell, with no tag empty or there twice."""
    return by_distinct(cells, _tag_lists).fill_null([])


def _tag_lists(cells: pl.Series) -> pl.Series:
    if not isinstance(cells.dtype, pl.List | pl.Array):
        cells = pl.Series([_split(cell) for cell in spelled(cells)], dtype=pl.List(pl.String))
    lists = cells.arr.to_list() if isinstance(cells.dtype, pl.Array) else cells
    each = pl.element().map_batches(texts, pl.String, is_elementwise=True)
    return lists.list.eval(each).list.drop_nulls().list.unique(maintain_order=True)


def _split(cell: str | None) -> list[str | None]:
    """Tags from `a; b`, or from a list as JSON, Python or PostgreSQL writes it."""
    if cell is None:
        return []
    if cell[0] + cell[-1] not in ("[]", "{}"):
        return list(re.split(r"[,;|\n]", cell))
    try:
        return [_spelled_object(tag) for tag in json.loads(cell)]
    except (ValueError, RecursionError):
        return ["".join(tag) for tag in re.findall(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))""", cell[1:-1])]
