"""The intervals of `threshold`, through the real pipeline."""

import numpy as np
import polars as pl
import pytest
from projects import metric, run_project
from scipy import stats

SHARES = ("precision", "recall", "fpr")


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    label = random.random(400) < 0.4
    score = (0.3 * label + 0.7 * random.random(400)).round(2)
    return pl.DataFrame({"id": range(400), "label": label, "score": score}).with_columns(
        device=pl.Series(random.choice(["phone", "laptop"], 400)), user=pl.col("id") // 4
    )


@pytest.fixture
def ask(cli, tmp_path):
    return lambda *more: cli("threshold", "--min-recall", "0.8", "--store", tmp_path / "results", *more)


def ends(row, name):
    return row[f"{name}_low"], row[f"{name}_high"]


def test_at_equal_weights_they_are_scipys_wilson_on_every_dataset_and_slice(tmp_path, data, ask):
    sets = {"dev": data[:250], "test": data[250:]}
    run_project(
        tmp_path, datasets={name: {"predictions": rows} for name, rows in sets.items()}, segments=["device"]
    )
    rows = ask("--segment", "device", "--format", "json").json()
    assert len(rows) == 4
    for row in rows:
        own = sets[row["dataset"]].filter(device=row["slice"])
        label, passed = own["label"], own["score"] >= row["threshold"]
        trials = {
            "precision": label.filter(passed),
            "recall": passed.filter(label),
            "fpr": passed.filter(~label),
        }
        for name, hits in trials.items():
            wanted = stats.binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
            assert ends(row, name) == pytest.approx(tuple(wanted))
    low, high = ends(ask("--format", "json").json()[0], "recall")
    assert f"[{low:.4f}, {high:.4f}]" in ask().out


def test_under_weights_they_are_near_those_of_a_run_at_that_threshold(tmp_path, data, ask):
    weighted = {"tags": {"rare": '"user" < 5'}, "metric": {"weights": {"rare": 10}}}
    run_project(tmp_path, data, **weighted)
    (row,) = ask("--format", "json").json()
    rerun = run_project(tmp_path, data, threshold=row["threshold"], **weighted)
    for name in SHARES:
        wanted = metric(rerun, name)
        assert ends(row, name) == pytest.approx((wanted["low"], wanted["high"]), abs=1e-3)
    assert wanted["heaviest"] == 10


def test_groups_get_none_and_are_told_why(tmp_path, data, ask):
    run_project(tmp_path, data, columns={"group": "user"})
    (row,) = ask("--format", "json").json()
    assert row["recall"] >= 0.8
    assert {end for name in SHARES for end in ends(row, name)} == {None}
    assert "come in groups get no intervals" in ask().words
