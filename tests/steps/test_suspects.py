"""`suspects`: the list, and whether the ranking could turn on it."""

import itertools
import json

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.cli import main
from boresight.pipeline.steps.labels import suspects, turns
from projects import run_project
from sklearn import metrics

WIDE = {"columns": {"prediction": "{model}"}}


def listed(result):
    return result.tables["suspects"].sort("place").select("id", "label", "suggested", "score").rows()


def test_classes_by_hand(tmp_path):
    """`hard` gives no probabilities, and does not score every example."""
    sure = {
        "id": ["a", "b", "c", "d", "e"],
        "p_x": [0.1, 0.7, 0.2, 0.5, 0.0],
        "p_y": [0.9, 0.2, 0.1, 0.4, 1.0],
        "p_z": [0.0, 0.1, 0.7, 0.1, 0.0],
    }
    hard = {"id": ["a", "b", "d", "e"], "prediction": ["z", "y", "x", "y"]}
    pl.DataFrame(sure).write_csv(tmp_path / "pred_sure.csv")
    pl.DataFrame(hard).write_csv(tmp_path / "pred_hard.csv")
    result = run_project(
        tmp_path,
        str(tmp_path / "pred_{model}.csv"),
        labels={"id": ["a", "b", "c", "d", "e"], "label": ["x"] * 5, "harm": [1, 1, 1, 1, 0]},
        task="multiclass",
        columns={"probability": "p_{class}", "weight": "harm"},
    )
    assert listed(result) == [
        ("a", "x", "z", pytest.approx(1 - (0.1 + 0) / 2)),
        ("c", "x", "z", pytest.approx(1 - 0.2)),
        ("b", "x", "y", pytest.approx(1 - (0.7 + 0) / 2)),
    ]


def test_numbers_by_hand(tmp_path, monkeypatch, capsys):
    """One wild model accuses no label."""
    monkeypatch.setattr(suspects, "MOST_SUSPECTS", 3)
    data = {
        "id": ["typo", "wild", "two", "near", "exact", "unlabelled"],
        "label": [100, 5, 0, 1, 7, None],
        "A": [9, 5, 2, 1, 7, 0],
        "B": [10, 6, 4, 1.5, 7, 0],
        "C": [12, 9000, None, 2, 7, 0],
        "text": list("uvwxyz"),
    }
    result = run_project(tmp_path, data, task="regression", models=["A", "B", "C"], show=["text"], **WIDE)
    assert listed(result) == [("typo", "100", "10", 90), ("two", "0", "3", 3), ("wild", "5", "6", 1)]
    assert main(["suspects", "--limit", "2", "--format", "json", "--store", str(tmp_path / "results")]) == 0
    printed = capsys.readouterr()
    assert [(row["id"], row["text"]) for row in json.loads(printed.out)] == [("typo", "u"), ("two", "w")]
    assert "could turn on these 2 labels" in printed.err
    assert main(["suspects", "--limit", "5001", "--store", str(tmp_path / "results")]) == 2


@pytest.mark.parametrize("sampled", [5, 1000])
def test_the_ranking_turns_where_a_count_by_hand_says(tmp_path, monkeypatch, capsys, sampled):
    """Both miss 10 examples, which come first. B alone misses 5: three other labels among those put it ahead."""
    monkeypatch.setattr(turns, "SAMPLED", sampled)
    row = np.arange(200)
    data = {"id": row, "label": [1] * 200, "A": 1 * (row >= 10), "B": 1 * (row >= 15)}
    result = run_project(tmp_path, data, models=["A", "B"], **WIDE)
    [pair] = result.tables["label_turns"].select("model_a", "model_b", "lead", "turns_at").rows()
    assert pair == ("A", "B", pytest.approx(5 / 200), 13)
    for limit, words in (("12", "cannot turn on these 12 labels"), ("13", "could turn on these 13 labels")):
        assert main(["suspects", "--limit", limit, "--store", str(tmp_path / "results")]) == 0
        assert words in " ".join(capsys.readouterr().out.split())


def test_a_lead_on_other_examples_cannot_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(suspects, "MOST_SUSPECTS", 12)
    row = np.arange(200)
    data = {"id": row, "label": [1] * 200, "A": 1 * (row >= 10), "B": 1 * (row >= 15)}
    result = run_project(tmp_path, data, models=["A", "B"], **WIDE)
    assert result.tables["label_turns"]["turns_at"].to_list() == [None]


BADNESS = {
    "f1": lambda y, p, w: -metrics.f1_score(y, p >= 0.5, sample_weight=w),
    "auc": lambda y, p, w: -metrics.roc_auc_score(y, p, sample_weight=w),
    "log_loss": lambda y, p, w: metrics.log_loss(y, p, sample_weight=w),
}


@pytest.mark.parametrize("primary", BADNESS)
def test_it_equals_trying_every_set_of_labels(tmp_path, primary):
    random = np.random.default_rng(1)
    labels, w = random.integers(0, 2, 80), random.choice([1.0, 2.0], 80)
    scores = {name: 1 / (1 + np.exp(1.5 - 3 * labels + random.normal(0, 1.5, 80))) for name in "AB"}
    result = run_project(
        tmp_path,
        {"id": range(80), "label": labels, "w": w, **scores},
        models=["A", "B"],
        columns={"score": "{model}", "weight": "w"},
        metric={"primary": primary},
    )
    [(ahead, behind, turns_at)] = result.tables["label_turns"].select("model_a", "model_b", "turns_at").rows()
    order = np.array([int(row[0]) for row in listed(result)])

    def can_turn(count):
        for flips in itertools.product([0, 1], repeat=count):
            other = labels.copy()
            other[order[:count]] ^= np.array(flips, dtype=int)
            if BADNESS[primary](other, scores[behind], w) < BADNESS[primary](other, scores[ahead], w):
                return True
        return False

    assert turns_at <= 8
    assert can_turn(turns_at)
    assert not can_turn(turns_at - 1)


def test_it_says_what_it_did_not_try(tmp_path, capsys):
    random = np.random.default_rng(0)
    p = random.dirichlet([1, 1, 1], 7 * 20)
    data = {
        "id": np.tile(np.arange(20), 7),
        "model": np.repeat(list("ABCDEFG"), 20),
        "label": np.tile(np.arange(20) % 3, 7),
        **{f"p_{number}": p[:, number] for number in range(3)},
    }
    settings = {"columns": {"probability": "p_{class}"}, "metric": {"primary": "log_loss"}}
    run_project(tmp_path, data, task="multiclass", **settings)
    assert main(["suspects", "--store", str(tmp_path / "results")]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Only the order of the best 6 models was tried. The ranking by log_loss was not tried" in printed


def test_scores_that_predict_nothing_doubt_nothing(tmp_path, capsys):
    run_project(tmp_path, {"label": [0, 1], "score": [7, -2]}, metric={"primary": "auc"})
    assert main(["suspects", "--store", str(tmp_path / "results")]) == 0
    assert "`threshold`" in capsys.readouterr().err
