"""Turns the row types of `tables.py` into tables with named, typed and described columns."""

import datetime as dt
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypedDict, Union, get_args, get_origin

_SQL_TYPES = {
    str: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    dt.date: "DATE",
    dt.datetime: "TIMESTAMP",
}


class Stored(TypedDict):
    """The columns that every table begins with."""

    run_id: Annotated[str, "the run"]
    run_date: Annotated[dt.date, "the date that the run is for"]
    definition: Annotated[str, "a hash of what defines the metric; values compare only under the same one"]


class TableColumn(NamedTuple):
    name: str
    type: str
    about: str


class Table(NamedTuple):
    name: str
    about: str
    columns: tuple[TableColumn, ...]

    @property
    def own(self) -> tuple[TableColumn, ...]:
        return self.columns[len(RUN) :]


def _column(name: str, annotation: Any) -> TableColumn:
    """From `Annotated[TYPE, "its meaning"]`, which may have `| None` inside or after it."""
    if get_origin(annotation) is Union:
        annotation = get_args(annotation)[0]
    kind, about = get_args(annotation)
    if get_args(kind):
        kind = get_args(kind)[0]
    return TableColumn(name, _SQL_TYPES[kind], about)


def _columns(row_type: type) -> tuple[TableColumn, ...]:
    return tuple(_column(name, annotation) for name, annotation in row_type.__annotations__.items())


RUN = _columns(Stored)
TABLES: dict[str, Table] = {}
TABLE_NAMES: dict[type, str] = {}


def table(name: str, about: str) -> Callable[[type], type]:
    """Declares the table whose rows have the decorated type."""

    def declare(row_type: type) -> type:
        TABLES[name] = Table(name, about, _columns(row_type))
        TABLE_NAMES[row_type] = name
        return row_type

    return declare
