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
    assert f"({low:.0%} to {high:.0%})" in ask().out


def test_under_weights_they_are_near_those_of_a_run_at_that_threshold(tmp_path, data, ask):
    weighted = {"tags": {"rare": '"user" < 5'}, "metric": {"weights": {"rare": 10}}}
    run_project(tmp_path, data, **weighted)
    (row,) = ask("--format", "json").json()
    rerun = run_project(tmp_path, data, threshold=row["threshold"], **weighted)
    for name in SHARES:
        wanted = metric(rerun, name)
        assert ends(row, name) == pytest.approx((wanted["low"], wanted["high"]), abs=1e-3)
    for name in ("f1", "cost"):
        drawn = metric(rerun, name)
        assert ends(row, name) == pytest.approx((drawn["low"], drawn["high"]), abs=0.01)
    assert wanted["heaviest"] == 10


def test_groups_get_none_and_are_told_why(tmp_path, data, ask):
    run_project(tmp_path, data, columns={"group": "user"})
    (row,) = ask("--format", "json").json()
    assert row["recall"] >= 0.8
    assert {end for name in SHARES for end in ends(row, name)} == {None}
    assert "come in groups get no intervals" in ask().words
    assert "No confidence can be given here" in ask("--confident").words


def test_confidence_leaves_room_or_says_what_would_help(tmp_path, data, ask, cli):
    sets = {
        "train": pl.concat([data[:40], data[300:]]),
        "test": data[300:],
        "production": data[250:],
        "dev": data[40:250],
    }
    run_project(
        tmp_path, datasets={name: {"predictions": rows} for name, rows in sets.items()}, segments=["device"]
    )
    plain, sure = (ask(*flags, "--format", "json").json() for flags in ([], ["--confident"]))
    assert plain[0]["recall_low"] < 0.8 <= sure[0]["recall_low"]
    assert [(row["kept"], row["kept_by_interval"]) for row in (plain[0], sure[0])] == [
        (True, False),
        (True, True),
    ]
    assert "--confident leaves room" in ask().words
    assert "--confident leaves room" not in ask("--confident").words

    n = sets["dev"]["label"].sum()
    assert 73 < n < 77  # so Wilson's n / (n + 1.96²) is the cautious one, and 99% takes 381
    words = ask("--min-recall", "0.99", "--confident").words
    assert f"a recall of at least {int(1000 * n / (n + 1.96**2)) / 10:g}%" in words
    assert "about 7 times as many labelled examples" in words

    store = ("--store", tmp_path / "results")
    assert "needs a limit" in cli("threshold", "--best-f1", "--confident", *store).err
    for command in ("metrics", "slices"):
        shown = cli(command, *store, "--format", "json").json("dataset")
        assert [name for (name,) in dict.fromkeys(shown)] == ["dev", "production", "test", "train"]
