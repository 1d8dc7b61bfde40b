"""The ladder from people to production, and what a gap from train is called."""

import polars as pl
import pytest
from boresight.pipeline import BoresightError
from boresight.pipeline.cli import main
from projects import findings, run_project
from scipy import stats


def erring(name, wrong, n=1000):
    ids = [f"{name}{i}" for i in range(n)]
    return pl.DataFrame({"id": ids, "label": 1, "prediction": [0] * wrong + [1] * (n - wrong)})


def run(folder, settings=None, **wrong):
    datasets = {name: {"predictions": erring(name, count)} for name, count in wrong.items()}
    return run_project(folder, datasets=datasets, **settings or {})


def rungs(result):
    return {row["rung"]: row for row in result.tables["ladder"].to_dicts()}


def test_a_whole_ladder_names_each_step(tmp_path, capsys):
    # Train and train_dev miss a gate too, but gates are not for them.
    settings = {"metric": {"human_level": 0.01}, "gates": [{"metric": "accuracy", "min": 0.785, "max": 0.9}]}
    result = run(tmp_path, settings, train=20, train_dev=60, dev=200, test=210, production=220)
    found = rungs(result)
    assert [(name, row["gap"], row["cause"]) for name, row in found.items()] == [
        ("human", None, None),
        ("train", pytest.approx(0.01), "avoidable bias"),
        ("train_dev", pytest.approx(0.04), "variance"),
        ("dev", pytest.approx(0.14), "mismatch"),
        ("test", pytest.approx(0.01), "dev overfitted"),
        ("production", pytest.approx(0.01), "shift in production"),
    ]
    a, b = (stats.binomtest(wrong, 1000).proportion_ci(method="wilson") for wrong in (200, 60))
    assert found["dev"]["gap_low"] == pytest.approx(0.14 - ((0.2 - a.low) ** 2 + (b.high - 0.06) ** 2) ** 0.5)
    assert [row["dataset"] for row in findings(result, "overfitting")] == ["train_dev"]
    assert [row["dataset"] for row in findings(result, "data_mismatch")] == ["dev"]
    assert [row["dataset"] for row in findings(result, "gate")] == ["production"]
    assert main(["ladder", "--store", str(tmp_path / "results")]) == 0
    assert "The largest clear step is from train_dev to dev: mismatch." in capsys.readouterr().out


def test_without_train_dev_or_features_a_gap_is_not_called_overfitting(tmp_path):
    result = run(tmp_path, {"metric": {"primary": "accuracy"}}, train=20, dev=200)
    dev = rungs(result)["dev"]
    assert (dev["gap"], dev["cause"]) == (pytest.approx(-0.18), "variance + mismatch")
    assert not findings(result, "overfitting")
    assert "train_dev" in findings(result, "train_gap")[0]["action"]


def test_a_rung_with_too_few_labels_is_merged_and_unlike_weights_are_left_out(tmp_path):
    dev = erring("dev", 100).with_columns(tag=pl.when(pl.col("prediction") == 0).then(pl.lit("rude")))
    sets = {"train": erring("train", 20), "train_dev": erring("held", 1, 10), "dev": dev}
    datasets = {name: {"predictions": rows} for name, rows in sets.items()}
    found = rungs(run_project(tmp_path, datasets=datasets, metric={"weights": {"rude": 10}}))
    assert found["train_dev"]["value"] is None and "under 30 labels" in found["train_dev"]["reason"]
    assert (found["dev"]["gap"], found["dev"]["cause"]) == (pytest.approx(0.08), "variance + mismatch")
    assert "weights" in found["dev"]["reason"]


def test_the_human_level_comes_from_the_annotators(tmp_path):
    """Of four annotators, one slips on 40 of 100 examples, and the others never."""
    votes = [(f"dev{i}", rater, int(rater != "d" or i >= 40)) for i in range(100) for rater in "abcd"]
    labels = pl.DataFrame(votes, ["id", "rater", "label"], orient="row")
    predictions = erring("dev", 30, 100).drop("label")
    found = rungs(run_project(tmp_path, predictions, labels=labels, columns={"annotator": "rater"}))
    assert (found["human"]["value"], found["human"]["n"]) == (pytest.approx(0.1), 100)
    assert (found["dev"]["gap"], found["dev"]["cause"]) == (
        pytest.approx(0.2),
        "avoidable bias + variance + mismatch",
    )


def test_a_human_level_in_percent_is_refused(tmp_path):
    with pytest.raises(BoresightError, match="human_level is 2, but error lies between 0 and 1"):
        run(tmp_path, {"metric": {"human_level": 2}}, dev=10)
