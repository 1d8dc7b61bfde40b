"""The scripts in examples/, with real scikit-learn models."""

import subprocess
import sys

import polars as pl
import pytest
from boresight.pipeline import query
from projects import ROOT
from sklearn.metrics import log_loss


def script(name, folder):
    subprocess.run([sys.executable, ROOT / "examples" / name, folder], check=True)
    return folder


def test_digits_goes_from_change_sets_to_keep_and_the_other_model_leads(tmp_path):
    folder, outcomes = script("digits.py", tmp_path / "digits"), []
    for store in (folder / "results", folder / "resampled" / "results"):
        errors = query(store, "select * from metrics where metric = 'error' and segment = 'all'")
        leader = errors.filter(dataset="test").sort("value")["model"][0]
        outcomes.append((query(store, "select verdict from runs").item(), leader))
    assert outcomes == [("change_sets", "forest"), ("keep", "logistic")]


def test_tuning_gives_the_mean_of_each_settings_folds(tmp_path):
    folder = script("tuning.py", tmp_path / "tuning")
    means = query(folder / "results", "select model, mean from cv where metric = 'log_loss' order by mean")
    rows = pl.read_csv(folder / "predictions.csv").join(pl.read_csv(folder / "labels.csv"), "id")
    folds = rows.filter(model="C=1").partition_by("fold")
    expected = sum(log_loss(fold["label"] == "malignant", fold["score"]) for fold in folds) / 10
    assert means.height == 6
    assert means.row(0) == ("C=1", pytest.approx(expected))
