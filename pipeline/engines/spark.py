"""Past one machine: Spark, with a work folder that the driver and every executor see at the same path."""

import os
import pickle
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ..errors import BoresightError
from .base import Done, Engine, Job

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

MOST_TASKS = 10_000
USUAL_PARTITIONS = 200


class Spark(Engine):
    def __init__(self, folder: Path, memory: int, master: str | None, session: "SparkSession | None") -> None:
        super().__init__(folder)
        existing = session or _existing_session()
        self.owned = existing is None
        self.session = existing or _start(master, memory, folder)
        self.prefix = f"boresight_{os.urandom(4).hex()}"
        self.views: list[str] = []

    def buckets(self, size: float) -> int:
        return 1  # Spark's shuffle does the splitting

    def map(self, work: Callable[[Job], Done], jobs: Sequence[Job]) -> Iterator[Done]:
        if not jobs:
            return
        folder = self.folder / self.alias("jobs")
        folder.mkdir()
        for number, job in enumerate(jobs):
            (folder / str(number)).write_bytes(pickle.dumps((work, job)))
        tasks = most_tasks(self.session.conf.get("spark.sql.shuffle.partitions"))
        numbers = self.session.range(0, len(jobs), 1, min(len(jobs), tasks))
        for row in sorted(numbers.mapInArrow(_Worker(folder), "id long, result binary").collect()):
            result = pickle.loads(row.result)
            if isinstance(result, BoresightError):
                raise result
            yield result

    def _close(self) -> None:
        if self.owned:
            self.session.stop()
            return
        for name in reversed(self.views):
            self.session.catalog.dropTempView(name)

    def _source(self, folders: Sequence[Path]) -> tuple[str, list[str]]:
        name = self.alias(self.prefix)  # the session may be the caller's, with views of its own
        paths = ["file://" + re.sub(r"([\[\]{}*?\\])", r"\\\1", str(folder)) for folder in folders]
        files = self.session.read.parquet(*paths)
        files.createTempView(name)
        self.views.append(name)
        return name, files.columns

    def _write(self, query: str, folder: Path) -> None:
        self.session.sql(query).write.parquet(f"file://{folder}")

    def _collect(self, query: str) -> pl.DataFrame:
        return pl.DataFrame(self.session.sql(query).toArrow())


def most_tasks(shuffle_partitions: str | None) -> int:
    """Databricks allows `auto` in place of a number."""
    partitions = (shuffle_partitions or "").strip()
    return min(4 * int(partitions) if partitions.isdecimal() else 4 * USUAL_PARTITIONS, MOST_TASKS)


class _Worker:
    """Runs the jobs of one task, on an executor."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.polars = folder, pl.__version__

    def __call__(self, batches: Any) -> Iterator[Any]:
        import pyarrow

        for number in (number for batch in batches for number in batch["id"].to_pylist()):
            try:
                work, job = pickle.loads(self._job(number))
                result = work(job)
            except BoresightError as error:
                result = error
            yield pyarrow.record_batch({"id": [number], "result": [pickle.dumps(result)]})

    def _job(self, number: int) -> bytes:
        if (
            pl.__version__ != self.polars
        ):  # ids are joined by Polars' hash, which differs between its releases
            raise BoresightError(
                f"An executor has Polars {pl.__version__}, and the driver has {self.polars}, so their ids would "
                f"not match. Install polars=={self.polars} on every machine."
            )
        if not self.folder.is_dir():
            raise BoresightError(
                f"An executor cannot see {self.folder}. Pass --work-dir a folder that every machine mounts."
            )
        return (self.folder / str(number)).read_bytes()


def _session_class() -> "type[SparkSession]":
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise BoresightError(
            'The Spark engine needs pyspark. In a checkout of boresight, run: pip install ".[spark]"'
        ) from None
    return SparkSession


def _existing_session() -> "SparkSession | None":
    """This thread's session, or the process's, or one over a context that is running. None of them is ours to stop."""
    session_class = _session_class()
    from pyspark import SparkContext
    from pyspark.errors import PySparkRuntimeError

    try:
        return session_class.active()
    except PySparkRuntimeError:
        return session_class.builder.getOrCreate() if SparkContext._active_spark_context else None


def configured_master() -> str | None:
    """The master that Spark would find without us, from the first place that it looks. Empty where it is not known."""
    if os.environ.keys() & {"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE"}:  # spark-submit, or Spark Connect
        return ""
    arguments = os.environ.get("PYSPARK_SUBMIT_ARGS", "")
    if found := re.search(r"(?:--master|spark\.master)[= ]+['\"]?([^\s'\"]+)", arguments):
        return found[1]
    from pyspark.find_spark_home import _find_spark_home

    defaults = Path(
        os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf"), "spark-defaults.conf"
    )
    text = defaults.read_text(errors="replace") if defaults.is_file() else ""
    masters = re.findall(r"^[ \t]*spark\.master[ \t=:]+(\S+)", text, re.MULTILINE)
    return masters[-1] if masters else os.environ.get("MASTER") or None


def _start(master: str | None, memory: int, folder: Path) -> "SparkSession":
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise BoresightError(
            "The Spark engine needs Java 17 or later. Install it (on Debian: apt-get install "
            "openjdk-17-jre-headless), or point JAVA_HOME at it."
        )
    settings: dict[str, Any] = {
        "spark.app.name": "boresight",
        "spark.driver.memory": f"{max(memory // 2**20, 1024)}m",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    configured = configured_master()
    if master or configured is None:
        settings["spark.master"] = master or "local[*]"
    if settings.get("spark.master", configured or "").startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings |= {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.local.dir": str(folder / "spill"),
            "spark.sql.shuffle.partitions": str(2 * pl.thread_pool_size()),
        }
    return _session_class().builder.config(map=settings).getOrCreate()
