"""Hand-made runs for the tests of the store and the command line."""

import datetime as dt
import hashlib
import itertools
import multiprocessing
import os
import resource
import signal
import sys

import polars as pl
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.store.read import query
from boresight.pipeline.store.tables import TABLES
from boresight.pipeline.store.write import conform, new_run_id, publish, workspace

ALL = {"segment": "all", "slice": "all", "slice_keys": "{}"}
RUN = {
    "verdict": "keep",
    "exit_status": 0,
    "task": "binary",
    "primary_metric": "error",
    "primary_better": "lower",
    "reference": "dev",
    "config": "{}",
}


def metric(value, **columns):
    n = columns.get("n", 100)
    sizes = {"n": n, "weight": n, "heaviest": 1}
    return {"dataset": "dev", "model": "A", **ALL, "metric": "error", "value": value, **sizes} | columns


def tables(date="2024-03-01", *, run=None, definition="d1", **rows):
    """Every table of a run, from lists of dicts."""
    rows["runs"] = [RUN | (run or {})]
    shared = {"run_id": new_run_id(), "run_date": dt.date.fromisoformat(date), "definition": definition}
    return {
        name: conform(name, [pl.DataFrame(rows.get(name, []), infer_schema_length=None)], **shared)
        for name in TABLES
    }


def add_run(store, *args, **kwargs):
    return publish(store, tables(*args, **kwargs))


def snapshot(folder):
    """Every name under a folder, with a hash of each file."""
    return {
        str(path.relative_to(folder)): path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
    }


def values(store, table="metrics"):
    rows = query(store, f"select value from {table} order by run_date, run_id, value")
    return rows["value"].to_list()


def in_process(function, *arguments):
    """Starts a real process, forked from one that has the imports already."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["boresight.pipeline.store.write", "boresight.pipeline.store.read"])
    process = context.Process(target=function, args=arguments)
    process.start()
    return process


def finished(process):
    process.join(120)
    return process.exitcode


def add_and_die(store, value, step):
    """Sends itself SIGKILL just before its nth rename or removal, or halfway through its tables."""
    steps = itertools.count()

    def count(event, arguments):
        halfway = event == "open" and str(arguments[0]).endswith("/run/curves.parquet")
        if (halfway or event in ("os.rename", "shutil.rmtree")) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    run = tables(metrics=[metric(value)])
    os.environ["TMPDIR"] = str(store.parent)
    sys.addaudithook(count)
    publish(store, run)


def add_without_room(store, most_bytes):
    """Exits with 2 where the refusal is a message."""
    run = tables(metrics=[metric(0.9)])
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    try:
        publish(store, run)
    except BoresightError as error:
        os._exit(2 if "Cannot write to" in str(error) else 3)


def add_several(store, value, dates):
    for date in dates:
        with workspace(store) as scratch:
            (scratch / "staged").write_text("mine")
            add_run(store, date, metrics=[metric(value), metric(value, model="B")])
            assert (scratch / "staged").read_text() == "mine"
