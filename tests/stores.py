"""Hand-made runs for the tests of the store and the command line."""

import datetime as dt
import hashlib

import polars as pl
from boresight.pipeline.store.tables import TABLES
from boresight.pipeline.store.write import conform, new_run_id, publish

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
    return {"dataset": "dev", "model": "A", **ALL, "metric": "error", "value": value, "n": 100} | columns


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
