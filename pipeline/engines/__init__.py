"""Where the SQL runs."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import BoresightError
from .base import Engine
from .duck import DuckDB
from .spark import Spark

__all__ = ["Engine", "Settings"]


@dataclass(frozen=True)
class Settings:
    engine: str = "duckdb"
    memory: str = "2GB"
    master: str | None = None
    work_dir: Path | None = None
    spark: Any = None

    @property
    def name(self) -> str:
        return "spark" if self.spark is not None else self.engine

    @contextmanager
    def open(self, parent: Path | None) -> Iterator[Engine]:
        """An engine with a folder of its own, while it is open: under `parent`, or with the temporary files."""
        memory = _bytes(self.memory)
        if self.name not in ("duckdb", "spark"):
            raise BoresightError(f"There is no engine {self.engine!r}. Choose duckdb or spark.")
        if self.master and self.name != "spark":
            raise BoresightError("--master is for Spark. Add --engine spark.")
        with ExitStack() as stack:
            try:
                made = stack.enter_context(tempfile.TemporaryDirectory(prefix="boresight-", dir=parent))
                folder = Path(made).resolve()
                is_spark = self.name == "spark"
                engine = (
                    Spark(folder, memory, self.master, self.spark) if is_spark else DuckDB(folder, memory)
                )
                yield stack.enter_context(closing(engine))
            except OSError as error:
                raise BoresightError(
                    f"Cannot use the work folder: {error}. Free some disk, or pass another --work-dir."
                ) from error


def _bytes(memory: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([mgt])(i?)b?", memory.strip().lower())
    if not match or not float(match[1]):
        raise BoresightError(f"Cannot read {memory!r} as an amount of memory. Write it as 1500MB or 4GB.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** (2 + "mgt".index(match[2])))
