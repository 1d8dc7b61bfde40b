"""What the kinds of night are built from."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from projects import run_project

EVERY_COLUMN = {"columns": ["*"]}


def examples(dataset, **columns):
    """A frame with these columns, and ids that no other dataset has."""
    rows = pl.DataFrame(columns)
    return rows.with_columns(id=pl.format(dataset + "-{}", pl.int_range(pl.len())))


def guessed(random, label, error, classes=2):
    """Predictions that are wrong with the chance `error`: one number, or one for each example."""
    other = (label + random.integers(1, classes, len(label))) % classes
    return np.where(random.random(len(label)) < error, other, label)


def classified(random, dataset, n, errors, served=None, classes=2, **columns):
    """A row for each example and model of `errors`; or only for the model that `served` names for the example."""
    label = random.integers(0, classes, n)
    rows = examples(dataset, label=label, **columns)
    return by_model(
        rows, {model: guessed(random, label, error, classes) for model, error in errors.items()}, served
    )


def by_model(rows, predictions, served=None):
    """The rows once for each model, with its predictions; or only where `served` names it."""
    parts = {
        model: rows.with_columns(model=pl.lit(model), prediction=own) for model, own in predictions.items()
    }
    return pl.concat(
        part if served is None else part.filter(served == model) for model, part in parts.items()
    )


class Outcome:
    """The run of one night. A dataset is a frame of predictions, or a dict of its settings."""

    def __init__(self, datasets, task="binary", **config):
        datasets = {
            name: own if isinstance(own, dict) else {"predictions": own} for name, own in datasets.items()
        }
        with tempfile.TemporaryDirectory() as folder:
            self.result = run_project(Path(folder), task=task, datasets=datasets, **config)
        self.verdict, self.tables = self.result.verdict, self.result.tables
        self.run = self.tables["runs"].row(0, named=True)
        self.decision = self.run.get("decision"), self.run.get("decision_model")
        self.asks_for_change = self.verdict not in ("keep", "inconclusive")

    def rows(self, table, **where):
        return self.tables[table].filter(pl.lit(True), **where).to_dicts()

    def warns(self, **where):
        return any(row["severity"] != "info" for row in self.rows("findings", **where))

    def estimates(self, **where):
        """Those that have a value."""
        return [row for row in self.rows("estimates", **where) if row["value"] is not None]
