"""What an engine does. Tables are Parquet files in a work folder, so engines differ only in who runs the SQL."""

import itertools
import operator
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import polars as pl

from ... import sql
from .views import Views

Job = TypeVar("Job")
Done = TypeVar("Done")
Other = TypeVar("Other")


class Engine(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count()
        self._views = Views()
        self._sweeper = ThreadPoolExecutor(1)

    def alias(self, stem: str) -> str:
        """A name that no other table or folder of this run has."""
        return f"{stem}_{next(self._numbers)}"

    def attach(self, folders: Sequence[Path]) -> str:
        """The name of a view over the Parquet files in these folders."""
        name = self.alias("files")
        self._views.define_files(name, *self._source(folders))
        return name

    def register(self, frame: pl.DataFrame) -> str:
        """The name of a table that holds a small frame. This is how users' text reaches a query."""
        folder = self.folder / self.alias("frame")
        folder.mkdir()
        frame.write_parquet(folder / "frame.parquet")
        return self.attach([folder])

    def view(self, template: str, **aliases: object) -> str:
        """The name of a view that a file of `sql/` defines. It costs nothing until a query reads it."""
        name = self.alias("view")
        self._views.define(name, sql.render(template, **aliases))
        return name

    def materialise(self, template: str, **aliases: object) -> Path:
        """A folder that holds the result, as Parquet files."""
        folder = self.folder / self.alias("table")
        self._write(self._views.written_out(sql.render(template, **aliases)), folder)
        return folder

    def collect(self, template: str, **aliases: object) -> pl.DataFrame:
        """A result that does not grow with the rows. Whole numbers arrive as Int64 from either engine."""
        frame = self._collect(self._views.written_out(sql.render(template, **aliases)))
        return frame.with_columns((pl.selectors.integer() | pl.selectors.decimal()).cast(pl.Int64))

    def discard(self, folders: Sequence[Path]) -> None:
        """Frees the disk of tables that are done with, while the run goes on."""
        for folder in folders:
            self._sweeper.submit(shutil.rmtree, folder)

    def close(self) -> None:
        self._sweeper.shutdown()
        self._close()

    def together(self, work: Callable[[Job], Done], jobs: Sequence[Job], heavy: bool = False) -> list[Done]:
        """Runs Python that queries the engine, for jobs that do not depend on each other.

        Some may run at once, unless they are too `heavy` for the memory.
        """
        return list(map(work, jobs))

    def both(self, first: Callable[[], Done], second: Callable[[], Other], heavy: bool) -> tuple[Done, Other]:
        """`together`, for two jobs of different kinds."""
        results: list[Any] = self.together(operator.call, [first, second], heavy)
        return results[0], results[1]

    def sized(self, cells: int) -> Self:
        """The engine to query a table of this many cells with."""
        return self

    @contextmanager
    def joining_as_written(self) -> Iterator[None]:
        """A hint, for queries that have the smaller side of each join on the right."""
        yield

    def release(self) -> None:
        """Hands back to the system the memory that finished queries used. No query may be running."""
        return

    def are_distinct(self, folder: Path, columns: Sequence[str]) -> bool:
        """True only where the engine can tell cheaply that no two rows of a bucket agree in these columns."""
        return False

    @abstractmethod
    def buckets(self, size: float) -> int:
        """Into how many parts, by id, inputs of this many bytes must be split to be joined in memory."""

    @abstractmethod
    def map(self, work: Callable[[Job], Done], jobs: Sequence[Job]) -> Iterator[Done]:
        """Runs Python where the data is. Results are small, and come in the order of the jobs."""

    @abstractmethod
    def _close(self) -> None: ...

    @abstractmethod
    def _source(self, folders: Sequence[Path]) -> tuple[str, list[str]]:
        """What a query selects from to read the Parquet files in these folders, and their columns."""

    @abstractmethod
    def _write(self, query: str, folder: Path) -> None: ...

    @abstractmethod
    def _collect(self, query: str) -> pl.DataFrame: ...
