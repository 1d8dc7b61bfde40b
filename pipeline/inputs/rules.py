"""Columns of a file, and columns that the config makes from them. Users' SQL runs here, in Polars, and nowhere else."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from ..errors import BoresightError
from . import cells, numbers, times
from .read import Kind

DTYPES: dict[Kind, pl.DataType] = {
    "id": pl.String(),
    "text": pl.String(),
    "number": pl.Float64(),
    "grade": pl.Float64(),
    "boolean": pl.Boolean(),
    "time": pl.Datetime("us", "UTC"),
    "tags": pl.List(pl.String()),
    "vector": pl.List(pl.Float64()),
}
Fetch = Callable[["FileColumn"], pl.Series]
SPELLS = re.compile(r"(?i)\|\||\bconcat|(\bas\s+|::)(varchar|text|string)\b")
"""Finds where an expression turns a value into text."""


@dataclass(frozen=True)
class FileColumn:
    name: str
    kind: Kind

    def roots(self) -> Iterator["FileColumn"]:
        yield self

    def evaluate(self, fetch: Fetch, height: int) -> pl.Series:
        return fetch(self)


@dataclass(frozen=True)
class Rule:
    """A user's SQL expression over other values."""

    name: str
    """Its key in the config."""
    text: str
    inputs: tuple[tuple[str, "Value"], ...]
    kind: Kind | None
    """What its result must be; None to take it as it comes."""
    timezone: str = "UTC"
    """It sees times, and gives them, by this zone's clock."""

    def roots(self) -> Iterator[FileColumn]:
        for _, value in self.inputs:
            yield from value.roots()

    def evaluate(self, fetch: Fetch, height: int) -> pl.Series:
        columns = {name: value.evaluate(fetch, height) for name, value in self.inputs}
        local = pl.col(DTYPES["time"]).dt.convert_time_zone(self.timezone).dt.replace_time_zone(None)
        frame = pl.DataFrame(columns or None, height=height).with_columns(local)
        expression = parse(self.name, self.text)
        try:
            result = frame.with_columns(expression.alias("")).get_column("")
            # A rule sees one batch at a time, so an average would depend on how the files are split.
            if columns and not expression.meta.is_row_separable(schema=frame.schema):
                raise BoresightError(
                    f"{self.name}: {self.text!r} looks at other rows. Use one row's columns."
                )
            return self._as_kind(result)
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise BoresightError(f"{self.name}: cannot work out {self.text!r}: {cause}.") from None

    def _as_kind(self, result: pl.Series) -> pl.Series:
        if self.kind == "boolean" and result.dtype != pl.Boolean:
            raise BoresightError(f"{self.name}: {self.text!r} must be a condition, such as width < 200.")
        if self.kind in ("id", "text", "tags"):
            return {"id": cells.ids, "text": cells.texts, "tags": cells.tags}[self.kind](result)
        if self.kind == "grade":
            if result.dtype.is_temporal() or result.dtype.is_nested():
                raise BoresightError(f"{self.name}: {self.text!r} must give a number or a condition.")
            return numbers.grades(result)
        if self.kind == "time":
            clock = cells.spelled(result)
            return times.Times(self.name, None, lambda: iter([clock]), self.timezone)(clock)
        result = result.cast(DTYPES[self.kind]) if self.kind else result
        return result.fill_nan(None) if result.dtype.is_float() else result


@dataclass(frozen=True)
class Bins:
    """A number as the name of its range. Each edge opens the next bin."""

    value: "Value"
    edges: tuple[float, ...]
    kind: Kind = "text"

    @property
    def name(self) -> str:
        return self.value.name

    def roots(self) -> Iterator[FileColumn]:
        return self.value.roots()

    def evaluate(self, fetch: Fetch, height: int) -> pl.Series:
        values = self.value.evaluate(fetch, height)
        position = pl.Series(self.edges, dtype=pl.Float64).search_sorted(values, side="right")
        return pl.Series(bin_names(self.edges)).gather(position).set(values.is_null(), None)


@dataclass(frozen=True)
class Ahead:
    """A value that was worked out as its input was read. An example with no row there gets what empty cells give."""

    value: "Value"
    result: FileColumn
    has_row: FileColumn

    @property
    def name(self) -> str:
        return self.value.name

    @property
    def kind(self) -> Kind:
        return self.result.kind

    def roots(self) -> Iterator[FileColumn]:
        yield from (self.result, self.has_row)

    def evaluate(self, fetch: Fetch, height: int) -> pl.Series:
        of_none = self.value.evaluate(lambda column: pl.Series([None], dtype=DTYPES[column.kind]), 1)
        return fetch(self.result).zip_with(
            fetch(self.has_row).is_not_null(), of_none.new_from_index(0, height)
        )


Value = FileColumn | Rule | Bins | Ahead


def bin_names(edges: tuple[float, ...]) -> list[str]:
    shown = [f"{edge:.15g}" for edge in edges]
    return [
        f"<{shown[0]}",
        *(f"{low} to {high}" for low, high in itertools.pairwise(shown)),
        f">={shown[-1]}",
    ]


def parse(key: str, text: str) -> pl.Expr:
    try:
        return pl.sql_expr(text)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise BoresightError(
            f"{key}: {text!r} is not a SQL expression: {cause}. Put text in 'single quotes', and a column name "
            'that has spaces or is a word of SQL in "double quotes".'
        ) from None


def on_nothing(value: Value) -> pl.Series:
    """The value over no rows, which shows its type, or fails if it cannot be worked out."""
    return value.evaluate(lambda column: pl.Series([], dtype=DTYPES[column.kind]), 0)
