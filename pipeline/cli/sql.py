"""`sql`: any question, by a query or by the name of a saved one."""

import decimal
import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ... import sql as files
from ..errors import BoresightError, suggestion
from ..figures import precise
from ..store.tables import RUN, TABLES
from . import options
from .formats import Format, dump, plain
from .night import open_store
from .table import Cell, table
from .terminal import heading, note, say

if TYPE_CHECKING:
    import duckdb


def sql(
    query: Annotated[
        str | None, typer.Argument(help="A query, the name of a saved one, or - to read standard input.")
    ] = None,
    list_: Annotated[bool, typer.Option("--list", help="List the saved queries.")] = False,
    schema: Annotated[
        bool, typer.Option("--schema", help="List the tables; with a table's name, explain its columns.")
    ] = False,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Query the tables with DuckDB's SQL, read-only.

    A table such as `metrics` has the newest run of each date, `latest.metrics` the newest date alone, and
    `archive.metrics` every run. --date hides the later dates.

    Example: boresight sql "select model, value from latest.metrics where metric = 'auc'"
    """
    if list_:
        _show(["name", "about"], [(name, _about(name)) for name in _saved()], form)
    elif schema:
        _show_schema(query, form)
    else:
        text, name = _resolve(query)
        with open_store(config, store, date) as opened, opened.relation(text) as relation:
            columns = _distinct(relation.columns)
            rows = _fetch(relation)
            first = next(rows, None)
            if first or form is not Format.table:
                _show(columns, itertools.chain([first] if first else [], rows), form)
            if not first:
                why = (
                    f"It lists: {_about(name)}"
                    if name
                    else "Names and values in the tables are case-sensitive."
                )
                note(f"The query ran and matched no row. {why}")


def _saved() -> list[str]:
    return [name.removeprefix("queries/") for name in files.names("queries")]


def _about(name: str) -> str:
    """A saved query's opening comment."""
    comment = itertools.takewhile(
        lambda line: line.startswith("--"), files.text(f"queries/{name}").splitlines()
    )
    return " ".join(line.removeprefix("-- ") for line in comment)


def _resolve(query: str | None) -> tuple[str, str | None]:
    if query is None:
        raise BoresightError(
            "Give a query, or the name of a saved one. See `boresight sql --list` and --schema."
        )
    if query == "-":
        return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"), None
    if not re.fullmatch(r"\s*\w[\w-]*\s*", query):
        return query, None
    name = query.strip().lower().replace("-", "_")
    if name not in _saved():
        hint = f' For the table, use "from latest.{name}".' if name in TABLES else suggestion(name, _saved())
        raise BoresightError(f"There is no saved query {query!r}.{hint} `boresight sql --list` shows them.")
    return files.text(f"queries/{name}"), name


def _distinct(names: list[str]) -> list[str]:
    """Column names with repeats numbered, since a JSON object holds each name once."""
    seen: dict[str, None] = {}
    for name in names:
        others = (f"{name}_{suffix}" for suffix in itertools.count(1))
        seen[next(other for other in others if other not in {*seen, *names}) if name in seen else name] = None
    return list(seen)


def _fetch(relation: "duckdb.DuckDBPyRelation") -> Iterator[tuple[Any, ...]]:
    """A result's rows, with zoned times as text: DuckDB would need pytz for them."""
    zoned = ["TIME ZONE" in str(kind) for kind in relation.types]
    if any(zoned):
        columns = (f"#{at}::varchar" if has_zone else f"#{at}" for at, has_zone in enumerate(zoned, 1))
        relation = relation.project(", ".join(columns))
    yield from relation.iter_rows()


def _show(columns: list[str], rows: Iterable[Sequence[Any]], form: Format) -> None:
    if form is Format.table:
        table(columns, ([_cell(value) for value in row] for row in rows), keys=0)
    else:
        dump(columns, rows, form)


def _cell(value: Any) -> Cell:
    if value is None:
        return Cell("null", "dim")
    if isinstance(value, float | decimal.Decimal):
        return Cell(precise(float(value)), right=True)
    if isinstance(value, bool):
        return Cell(str(value).lower())
    return Cell(str(plain(value)) or "''", right=isinstance(value, int))


def _show_schema(name: str | None, form: Format) -> None:
    from ..store.read import no_such_table

    if name and name.lower() not in TABLES:
        raise no_such_table(name)
    chosen = [TABLES[name.lower()]] if name else list(TABLES.values())
    if form is not Format.table:
        rows = [(declared.name, *column) for declared in chosen for column in declared.columns]
        dump(["table_name", "column_name", "type", "about"], rows, form)
    elif name:
        say(chosen[0].about)
        say()
        table(["column", "type", "about"], chosen[0].columns)
    else:
        say(f"Every table also has {', '.join(column.name for column in RUN)}.", "dim")
        for declared in chosen:
            heading(declared.name)
            say(declared.about, label="  ")
            say(", ".join(column.name for column in declared.own), "dim", label="  ")
        say()
        say(
            "A table has the newest run of each date; latest.TABLE the newest date; archive.TABLE every run. "
            "`boresight sql --schema TABLE` explains its columns."
        )
