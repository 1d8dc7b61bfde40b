"""Tunes a real model by cross-validation: `split` makes the folds, and `cv` picks among the settings.

    python examples/tuning.py NEW_FOLDER

The model is a logistic regression, and each strength of regularisation is logged as a model of its own. The data
is the Breast Cancer Wisconsin (Diagnostic) set of Wolberg, Street and Mangasarian (UCI), as scikit-learn bundles it.
"""

import contextlib
import sys
from pathlib import Path

import numpy as np
import polars as pl
from boresight.pipeline import cli
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SETTINGS = (0.001, 0.01, 0.1, 1, 10, 1000)
CONFIG = """\
task = "binary"
positive = "malignant"

[columns]
fold = "fold"

[datasets.dev]
predictions = "predictions.csv"   # each example is scored by a model that did not see its fold
labels = "labels.csv"

[metric]
primary = "log_loss"
"""


def boresight(folder: Path, command: str) -> None:
    print(f"\n$ boresight {command}", flush=True)
    with contextlib.chdir(folder):
        if status := cli.main(command.split()):
            sys.exit(status)


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    data = load_breast_cancer()
    labels = data.target_names[data.target]
    pl.DataFrame({"id": np.arange(len(labels)), "label": labels}).write_csv(folder / "labels.csv")
    boresight(folder, "split labels.csv --folds 10")

    folds, predictions = pl.read_csv(folder / "folds.csv").sort("id").select("id", "fold"), []
    for c in SETTINGS:
        model = make_pipeline(StandardScaler(), LogisticRegression(C=c, max_iter=1000))
        held_out = PredefinedSplit(folds["fold"].to_numpy())
        scores = cross_val_predict(
            model, data.data, labels == "malignant", cv=held_out, method="predict_proba"
        )
        predictions.append(folds.with_columns(model=pl.lit(f"C={c}"), score=scores[:, 1]))
    pl.concat(predictions).write_csv(folder / "predictions.csv")

    (folder / "boresight.toml").write_text(CONFIG)
    boresight(folder, "run")
    boresight(folder, "cv")


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
