"""Runs small projects for tests."""

from pathlib import Path
from unittest import mock

import polars as pl
import pytest
from boresight.pipeline import load_config, run

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
DATE = "2026-03-10"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the public data sets are not at {DATA}")


def frames(dataset):
    """A dataset's settings, where a dict of columns may stand for a frame."""
    inputs = ("predictions", "labels", "tags", "features")
    return {
        key: pl.DataFrame(value, strict=False) if key in inputs and isinstance(value, dict) else value
        for key, value in dataset.items()
    }


def run_without_catalog(config, **options):
    """A run that makes no `metrics.duckdb`. Only other clients read it, and it is a quarter of a small run."""
    with mock.patch("boresight.pipeline.store.write.relink"):
        return run(config, **options)


def run_project(folder, predictions=None, *, task="binary", date=DATE, options=None, **settings):
    """Runs a config into `folder/results`. `predictions` alone makes it a project of one dev set."""
    dev = {key: settings.pop(key) for key in ("labels", "features", "where") if key in settings}
    if "tag_rows" in settings:
        dev["tags"] = settings.pop("tag_rows")
    datasets = settings.pop("datasets", {})
    if predictions is not None:
        datasets = {"dev": {"predictions": predictions, **dev}, **datasets}
    config = load_config({"task": task, "datasets": {n: frames(d) for n, d in datasets.items()}, **settings})
    return run_without_catalog(config, date=date, store=folder / "results", **(options or {}))


def metric(result, name, **where):
    """The one row of `metrics` that fits; on all examples and of no class, unless `where` says otherwise."""
    rows = result.tables["metrics"].filter(metric=name)
    where = {"class": None, **({} if "slice" in where else {"segment": "all"}), **where}
    rows = rows.filter(pl.col(column).eq_missing(wanted) for column, wanted in where.items())
    assert rows.height == 1, rows
    return rows.row(0, named=True)


def value(result, name, **where):
    return metric(result, name, **where)["value"]


def findings(result, check_name):
    return result.tables["findings"].filter(check_name=check_name).to_dicts()


def outcomes(result, input="predictions", dataset="dev"):
    return dict(
        result.tables["row_counts"].filter(input=input, dataset=dataset).select("outcome", "n").rows()
    )
