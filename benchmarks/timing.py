"""Runs a command in a process of its own, and measures it."""

import compileall
import functools
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import polars as pl
from boresight.pipeline import query

BORESIGHT = str(Path(sys.executable).with_name("boresight"))


class Timed(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The peak resident memory."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s {self.cpu_seconds:7.1f} CPU s {self.gigabytes:6.2f} GB"


@functools.cache
def _compile_sources() -> None:
    """As a plain `pip install` does. Otherwise a first run would spend seconds on it."""
    project = Path(__file__).parents[1]
    for folder in (sysconfig.get_path("purelib"), project / "pipeline", project / "checks", project / "sql"):
        compileall.compile_dir(folder, quiet=2)


def timed(*command: object) -> Timed:
    _compile_sources()
    # A child's peak starts from its parent's, so a small process stands between this one and the command.
    watcher = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[2:]); "
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "open(sys.argv[1], 'w').write(f'{used.ru_utime + used.ru_stime} {used.ru_maxrss}'); sys.exit(status)"
    )
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-S", "-c", watcher, usage.name, *map(str, command)],
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(
                f"{command} ended with status {done.returncode}:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
            )
        cpu, peak = map(float, usage.read().split())
    return Timed(seconds, cpu, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, done.stdout)


def timed_run(config: Path, *options: str) -> tuple[Timed, pl.DataFrame]:
    """A whole `boresight run` into a new store, and its metrics. With STEPS=1, it prints each step's seconds."""
    with tempfile.TemporaryDirectory(dir=config.parent) as store:
        run = timed(BORESIGHT, "run", "--config", config, "--store", store, "--memory", "1500MB", *options)
        if os.environ.get("STEPS"):
            print(query(store, "select timings from runs").item())
        if left := list(Path(store).rglob("boresight-*")):
            sys.exit(f"The run left its work folder behind: {left}")
        return run, query(store, "select * from metrics")
