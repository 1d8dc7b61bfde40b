"""Read-only SQL over a store. The views are built in memory, so a copied store reads its own files."""

import datetime as dt
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import duckdb

from ... import sql
from ..errors import BoresightError, suggestion
from ..local import local_path
from . import layout, views
from .guard import check_read_only, without_semicolon
from .tables import TABLES

if TYPE_CHECKING:
    import polars as pl

Params = Sequence[Any] | Mapping[str, Any] | None
_QUALIFIED = re.compile(r"\b(latest|archive)\.\w+")
_ASKS_THE_CATALOG = re.compile(r"\b(show|information_schema|query_table|(duckdb|pg|sqlite|pragma)_\w+)\b")


def has_runs(store: str | os.PathLike[str]) -> bool:
    return bool(layout.runs(Path(store)))


def no_such_table(name: str) -> BoresightError:
    return BoresightError(
        f"There is no table {name!r}.{suggestion(name, TABLES)} `boresight sql --schema` lists the tables."
    )


def query(store: str | os.PathLike[str], text: str, params: Params = None) -> "pl.DataFrame":
    """The result of one read-only query."""
    with Store(store) as opened:
        return opened.query(text, params)


class Runs:
    """One connection for many queries over some runs, oldest first. It reads no file outside the `folders`."""

    about_files = "A query reads the store's tables and no other file."

    def __init__(self, runs: list[layout.Run], folders: Sequence[Path], **settings: str | int) -> None:
        self.runs = runs
        current = layout.newest_of_each_date(runs)
        self._shown = {"main": current, "latest": current[-1:], "archive": runs}
        self._built: set[tuple[str, str]] = set()
        self._connection = duckdb.connect(config={**views.OFFLINE, "temp_directory": "", **settings})
        allowed = [spelling for folder in folders for spelling in (str(folder), views.pattern(folder))]
        self._connection.sql("set allowed_directories = ?", params=[allowed])
        self._connection.execute(sql.text("store/schemas") + sql.text("store/confine"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def interrupt(self) -> None:
        """Stops the query that another thread is running."""
        self._connection.interrupt()

    def query(self, text: str, params: Params = None) -> "pl.DataFrame":
        import polars as pl

        with self.relation(text, params) as relation:
            try:
                return pl.DataFrame(relation)
            except pl.exceptions.PolarsError as error:
                raise BoresightError(f"The query failed: {error}") from None

    @contextmanager
    def relation(self, text: str, params: Params = None) -> Iterator[duckdb.DuckDBPyRelation]:
        """A query's result before it is fetched. DuckDB's errors become messages, during the fetch too."""
        try:
            check_read_only(self._connection, text)
            text = without_semicolon(text)
            self._build_views(text.lower())
            yield self._connection.sql(text, params=dict(params) if isinstance(params, Mapping) else params)
        except duckdb.PermissionException:
            raise BoresightError(self.about_files) from None
        except duckdb.CatalogException as error:
            if not (missing := re.search(r"Table with name (.+) does not exist", str(error))):
                raise BoresightError(f"The query failed. {error}") from None
            raise no_such_table(missing[1]) from None  # DuckDB's own hint knows only the views built so far
        except duckdb.Error as error:
            raise BoresightError(f"The query failed. {error}") from None

    def _build_views(self, text: str) -> None:
        """Creates only the views that the query may name, since making one opens each of its files."""
        words = set(re.findall(r"\w+", text))
        bare = set(re.findall(r"\w+", _QUALIFIED.sub("", text)))
        if _ASKS_THE_CATALOG.search(text):
            words = bare = {*TABLES, *self._shown}
        wanted = {(schema, name) for schema in self._shown.keys() & words for name in TABLES.keys() & words}
        wanted |= {("main", name) for name in TABLES.keys() & bare}
        for schema, name in wanted - self._built:
            files = (run.file(name) for run in self._shown[schema])
            patterns = [views.pattern(file) for file in files if file.exists()]
            self._connection.execute(views.view(schema, TABLES[name], patterns))
            self._built.add((schema, name))


class Store(Runs):
    """The runs that a store held when it was opened.

    With a date, later dates are left out, so that the schema `latest` shows that one.
    """

    def __init__(self, path: str | os.PathLike[str], date: dt.date | None = None) -> None:
        self.path = local_path(path, "The store").resolve()
        runs = layout.runs(self.path)
        if not runs:
            state = "holds no run" if self.path.is_dir() else "does not exist"
            raise BoresightError(
                f"The store {path} {state}. Make a run with `boresight run`, or pass another --store."
            )
        super().__init__(_up_to(date, runs) if date else runs, [self.path / layout.RUNS])
        self.about_files += f" To join your own files, open {self.path / views.CATALOG} in a DuckDB client."


def _up_to(date: dt.date, runs: list[layout.Run]) -> list[layout.Run]:
    if all(run.date != date for run in runs):
        nearest = min(runs, key=lambda run: abs(run.date - date))
        raise BoresightError(
            f"The store has no run for {date}; the nearest is for {nearest.date}. "
            f"Pass that date, or make the run with `boresight run --date {date}`."
        )
    return [run for run in runs if run.date <= date]
