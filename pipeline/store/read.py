"""Read-only SQL over a store. The views are built in memory, so a copied store reads its own files."""

import datetime as dt
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import duckdb

from ... import sql
from ..errors import BoresightError, suggestion
from ..interrupts import interruptible
from ..local import local_path
from . import damage, layout, views
from .guard import check_read_only, without_semicolon
from .tables import TABLES

if TYPE_CHECKING:
    import polars as pl

Fetched = TypeVar("Fetched")
OnDamage = Callable[[damage.Fault], object] | None
Params = Sequence[Any] | Mapping[str, Any] | None
_NOT_OF_A_FILE = (duckdb.ParserException, duckdb.BinderException, duckdb.InterruptException)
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
    """One connection for many queries over some runs, oldest first. It reads no file outside the `folders`.

    A query that needs a missing or damaged file fails. With `on_damage`, that is told of each such file, and the
    query is answered without the file's run, unless it needs that run as the `latest`.
    """

    about_files = "A query reads the store's tables and no other file."

    def __init__(
        self,
        runs: list[layout.Run],
        folders: Sequence[Path],
        on_damage: OnDamage = None,
        **settings: str | int,
    ) -> None:
        self.runs = runs
        self._on_damage = on_damage
        current = layout.newest_of_each_date(runs)
        self._shown = {"main": current, "latest": current[-1:], "archive": runs}
        self._built: set[tuple[str, str]] = set()
        self._connection = duckdb.connect(config={**views.OFFLINE, "temp_directory": "", **settings})
        interruptible(self._connection)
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

        return self.fetch(text, params, pl.DataFrame)

    def fetch(self, text: str, params: Params, read: Callable[[duckdb.DuckDBPyRelation], Fetched]) -> Fetched:
        """What `read` makes of a query's result. It is called again where a damaged run had to be left out."""
        while True:
            try:
                with self.relation(text, params) as relation:
                    return read(relation)
            except damage.DamagedStore as error:
                if not self._on_damage or not self._leave_out({fault.run for fault in error.faults}):
                    raise
                for fault in error.faults:
                    self._on_damage(fault)

    @contextmanager
    def relation(self, text: str, params: Params = None) -> Iterator[duckdb.DuckDBPyRelation]:
        """A query's result before it is fetched. DuckDB's errors become messages, during the fetch too."""
        import polars as pl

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
        except (duckdb.Error, pl.exceptions.PolarsError, UnicodeDecodeError) as error:
            if not isinstance(error, _NOT_OF_A_FILE):
                self._check(self._views_named(text.lower()), damage.found_by_reading)
            raise BoresightError(f"The query failed. {error}") from None

    def _leave_out(self, runs: set[layout.Run]) -> bool:
        """Whether there was any to leave out. A run that one of them replaced stays hidden."""
        if runs.isdisjoint(self._shown["archive"]):
            return False
        for schema in ("main", "archive"):
            self._shown[schema] = [run for run in self._shown[schema] if run not in runs]
        self._built.clear()
        return True

    def _check(
        self, named: set[tuple[str, str]], find: Callable[[list[layout.Run], list[str]], list[damage.Fault]]
    ) -> None:
        if faults := {fault for schema, name in named for fault in find(self._shown[schema], [name])}:
            raise damage.DamagedStore(sorted(faults)) from None

    def _views_named(self, text: str) -> set[tuple[str, str]]:
        """The schema and table of each view that the query may name."""
        words = set(re.findall(r"\w+", text))
        bare = set(re.findall(r"\w+", _QUALIFIED.sub("", text)))
        if _ASKS_THE_CATALOG.search(text):
            words = bare = {*TABLES, *self._shown}
        wanted = {(schema, name) for schema in self._shown.keys() & words for name in TABLES.keys() & words}
        return wanted | {("main", name) for name in TABLES.keys() & bare}

    def _build_views(self, text: str) -> None:
        """Creates only the views that the query may name, since making one opens each of its files."""
        wanted = self._views_named(text) - self._built
        self._check(wanted, damage.seen_at_a_glance)
        for schema, name in wanted:
            files = (run.file(name) for run in self._shown[schema])
            patterns = [views.pattern(file) for file in files if file.exists()]
            self._connection.execute(views.view(schema, TABLES[name], patterns))
            self._built.add((schema, name))


class Store(Runs):
    """The runs that a store held when it was opened.

    With a date, later dates are left out, so that the schema `latest` shows that one. With a `run_id`, so are
    the later runs of its date.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        date: dt.date | None = None,
        on_damage: OnDamage = None,
        run_id: str | None = None,
    ) -> None:
        self.path = local_path(path, "The store").resolve()
        runs = layout.runs(self.path)
        if not runs:
            state = "holds no run" if self.path.is_dir() else "does not exist"
            raise BoresightError(
                f"The store {path} {state}. Make a run with `boresight run`, or pass another --store."
            )
        if run_id:
            ids = [run.id for run in runs]
            if run_id not in ids:
                raise BoresightError(f"The store {path} no longer holds the run {run_id}. Run it again.")
            runs = runs[: ids.index(run_id) + 1]
        super().__init__(_up_to(date, runs) if date else runs, [self.path / layout.RUNS], on_damage)
        self.about_files += f" To join your own files, open {self.path / views.CATALOG} in a DuckDB client."


def _up_to(date: dt.date, runs: list[layout.Run]) -> list[layout.Run]:
    if all(run.date != date for run in runs):
        nearest = min(runs, key=lambda run: abs(run.date - date))
        raise BoresightError(
            f"The store has no run for {date}; the nearest is for {nearest.date}. "
            f"Pass that date, or make the run with `boresight run --date {date}`."
        )
    return [run for run in runs if run.date <= date]
