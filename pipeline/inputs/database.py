"""The result of a query, in batches. SQLAlchemy reads the URL and the parameters, and picks the driver."""

import datetime as dt
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import duckdb
import polars as pl

from ..config_file import expand
from ..errors import BoresightError
from ..interrupts import interruptible
from .columnar import unique_names

if TYPE_CHECKING:
    from sqlalchemy import URL, TextClause

BATCH_ROWS = 20_000
INSTALL = 'In a checkout of boresight, run: pip install ".[database]"'
CAUSES = {
    "authentication|password|access denied": "the server refused the user or the password",
    "does not exist|unknown database": "the server has no such database or user",
    "refused|no such file": "no server answers at that host and port",
    "resolve|translate host": "the host's name is not known",
    "timeout|timed out": "the server did not answer in time",
    "ssl|certificate": "no secure connection could be made",
    "lock": "another program is writing to it",
}
"""Why a connection failed, by what its error says. The error itself repeats parts of the URL, so it is not shown."""


def query_batches(
    name: str, url: str, query: str, days: Mapping[str, dt.date], folder: Path, timezone: str
) -> Iterator[pl.DataFrame]:
    """At least one batch. `days` are the parameters that the query may use, and a relative path starts at `folder`."""
    try:
        import sqlalchemy
    except ImportError:
        raise BoresightError(f"{name} needs SQLAlchemy and a driver. {INSTALL}") from None
    # SQLAlchemy sees no parameter in :start::date.
    statement = sqlalchemy.text(re.sub(r"(?<![:\w\\])(:start|:end)(?=::)", r"(\1)", query))
    address = _address(name, url, folder)
    used = statement.compile().params
    for parameter in used:
        if parameter not in days:
            raise BoresightError(
                f"{name} has the parameter :{parameter}. A query may use :start and :end if its dataset has a window. "
                "Write \\: for a colon that starts no parameter."
            )
    statement = statement.bindparams(**{parameter: days[parameter] for parameter in used})
    read = _from_duckdb if address.get_backend_name() == "duckdb" else _from_driver
    try:
        yield from read(name, address, statement, timezone)
    except (sqlalchemy.exc.SQLAlchemyError, duckdb.Error, pl.exceptions.PolarsError, OSError) as error:
        cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
        raise BoresightError(f"{name} failed: {_without_secrets(cause, address)}") from None


def _address(name: str, written: str, folder: Path) -> "URL":
    import sqlalchemy

    text = expand(written, f"The url of {name}")
    try:
        url = sqlalchemy.make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", text.strip()))
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise BoresightError(
            f"The url of {name} cannot be read. Write postgresql://USER:PASSWORD@HOST/DATABASE, sqlite:///PATH or "
            "duckdb:///PATH. In a password, write @ as %40 and % as %25."
        )
    if url.get_backend_name() not in ("sqlite", "duckdb") or url.database in (None, "", ":memory:"):
        return url
    path = folder / os.path.expanduser(url.database or "")
    if not path.is_file():
        raise BoresightError(
            f"The url of {name} names no file. Its path starts from the config's folder, or from the root after a "
            "fourth slash."
        )
    if url.get_backend_name() == "duckdb":
        return url.set(database=str(path))
    return url.set(database=f"file:{quote(str(path))}").update_query_dict({"mode": "ro", "uri": "true"})


def _from_driver(name: str, url: "URL", statement: "TextClause", timezone: str) -> Iterator[pl.DataFrame]:
    """Cells go as text, since a driver need not say a column's type, and SQLite's may change from row to row."""
    import sqlalchemy

    try:
        connection = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect()
    except (ImportError, sqlalchemy.exc.NoSuchModuleError):
        advice = INSTALL if url.get_backend_name() == "postgresql" else "Install its dialect for SQLAlchemy."
        raise BoresightError(f"{name} needs a driver for {url.get_backend_name()}. {advice}") from None
    except Exception as error:
        raise _cannot_connect(name, error) from None
    with connection:
        if connection.dialect.name == "postgresql":
            connection.execution_options(postgresql_readonly=True)
            connection.execute(sqlalchemy.select(sqlalchemy.func.set_config("TimeZone", timezone, True)))
        result = connection.execute(statement, execution_options={"yield_per": BATCH_ROWS})
        names = unique_names(result.keys())
        yield pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        for rows in result.partitions(BATCH_ROWS):
            columns = zip(names, zip(*rows, strict=True), strict=True)
            yield pl.DataFrame([_texts(column, cells) for column, cells in columns])


def _from_duckdb(name: str, url: "URL", statement: "TextClause", timezone: str) -> Iterator[pl.DataFrame]:
    """Through DuckDB's own client, which gives typed columns."""
    from sqlalchemy.engine.default import DefaultDialect

    compiled = statement.compile(dialect=DefaultDialect(paramstyle="numeric_dollar"))
    path = url.database or ":memory:"
    try:
        connection = interruptible(duckdb.connect(path, read_only=path != ":memory:"))
    except duckdb.Error as error:
        raise _cannot_connect(name, error) from None
    with closing(connection):
        connection.execute("set autoinstall_known_extensions = false")
        connection.execute("set TimeZone = ?", [timezone])
        result = connection.sql(
            str(compiled), params=[compiled.params[key] for key in compiled.positiontup or ()]
        )
        if result is None:
            raise BoresightError(f"{name} returns no rows. Write a `select`.")
        reader = result.to_arrow_reader(BATCH_ROWS)
        names = unique_names(reader.schema.names)
        yield pl.DataFrame(reader.schema.empty_table().rename_columns(names))
        for batch in reader:
            yield pl.DataFrame(batch.rename_columns(names))


def _texts(name: str, cells: Sequence[Any]) -> pl.Series:
    return pl.Series(name, [cell if isinstance(cell, str) else _text(cell) for cell in cells], pl.String)


def _text(cell: object) -> str | None:
    if cell is None or cell != cell:  # NaN
        return None
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell.hex() if isinstance(cell, bytes | memoryview) else str(cell)


def _cannot_connect(name: str, error: Exception) -> BoresightError:
    said = str(getattr(error, "orig", None) or error)
    causes = (cause for words, cause in CAUSES.items() if re.search(words, said, re.IGNORECASE))
    cause = next(causes, f"the driver raised {type(error).__name__}")
    return BoresightError(f"{name} cannot connect to its database: {cause}. Check its `url`.")


def _without_secrets(text: str, url: "URL") -> str:
    options = [value for values in url.normalized_query.values() for value in values]
    for secret in sorted(filter(None, [url.password, url.host, *options]), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return text
