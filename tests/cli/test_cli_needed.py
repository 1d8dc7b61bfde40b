"""How many examples `compare` says that it would take to tell two models apart."""

import numpy as np
import pytest
import shop
from boresight.pipeline.measure.comparisons import holm
from projects import run_project
from scipy import stats
from stores import add_run, metric


def needed(cli, folder, *options):
    rows = cli("compare", "--store", folder, "--format", "json", *options).json(
        "model_a", "model_b", "n_needed"
    )
    return {a + b: count for a, b, count in rows}


def logs(n, wrong):
    """Each model is wrong on a range of the examples."""
    labels = [i % 2 for i in range(n)]
    outputs = {name: [label ^ (i in own) for i, label in enumerate(labels)] for name, own in wrong.items()}
    return {"label": labels} | {f"pred_{name}": predicted for name, predicted in outputs.items()}


def test_it_agrees_with_mcnemars_sample_size(cli, tmp_path):
    """With 11% and 9% wrong, never together, it takes (1.96 √0.2 + 0.8416 √(0.2 - 0.02²))² / 0.02² = 3,922 pairs."""
    wrong = {"A": range(110), "B": range(110, 200)}
    run_project(tmp_path, logs(1000, wrong), columns={"prediction": "pred_{model}"})
    store = tmp_path / "results"
    assert needed(cli, store) == {"AB": 4000}
    assert "It would take about 4,000 examples to tell A from B" in cli("compare", "--store", store).words
    header, row = cli("compare", "--store", store, "--format", "csv").out.splitlines()
    assert (header.split(",")[-1], row.split(",")[-1]) == ("n_needed", "4000")
    for name in ("accuracy", "f1", "precision", "recall", "mcc"):
        assert needed(cli, store, "--metric", name)["AB"] > 3000


@pytest.mark.parametrize("wrong_of_b", [115, 103])
def test_the_decision_the_finding_and_compare_give_one_figure(cli, tmp_path, wrong_of_b):
    """With three models, and with a difference both above and below the least that matters."""
    wrong = {"A": range(100), "B": range(100, 100 + wrong_of_b), "C": range(400)}
    result = run_project(tmp_path, logs(1000, wrong), columns={"prediction": "pred_{model}"})
    count = needed(cli, tmp_path / "results")["AB"]
    said = f"It would take about {count:,} examples"
    assert said in result.tables["runs"]["decision_reason"][0]
    assert said in result.tables["findings"].filter(check_name="set_too_small")["message"][0]
    assert said in cli("compare", "--store", tmp_path / "results").words


def stored(folder, differences, error, n=100):
    """Comparisons of a mean among A, B and C, by the normal test."""
    p_values = [2 * stats.norm.sf(abs(difference) / error) for difference in differences]
    rows = [
        shop.PAIR
        | shop.ALL
        | {"model_a": a, "model_b": b, "n": n, "difference": d, "p_value": p, "p_adjusted": adjusted}
        | {"low": d - 1.96 * error, "high": d + 1.96 * error}
        for (a, b), d, p, adjusted in zip(
            ("AB", "AC", "BC"), differences, p_values, holm(p_values), strict=True
        )
    ]
    add_run(folder, metrics=[metric(0.1, model=name) for name in "ABC"], comparisons=rows)


def test_that_many_find_it_four_times_in_five_after_the_correction(cli, tmp_path):
    """Simulated: each model's loss is normal with a variance of 0.5, about 0, 0.04 and 0.14."""
    means = np.array([0, 0.04, 0.14])
    stored(tmp_path, [-0.04, -0.14, -0.1], 0.1)
    generator = np.random.default_rng(0)
    for position, n in enumerate(needed(cli, tmp_path).values()):
        seen = generator.normal(means, (0.5 / n) ** 0.5, (2000, 3))
        p_values = 2 * stats.norm.sf(np.abs(seen[:, [0, 0, 1]] - seen[:, [1, 2, 2]]) * n**0.5)
        found = np.mean([holm(list(family))[position] < 0.05 for family in p_values])
        assert found == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("tie", [0.0, 1e-17])
def test_a_tie_and_a_clear_win_have_no_figure(cli, tmp_path, tie):
    stored(tmp_path, [tie, 0.5, 0.5], 0.1)
    assert needed(cli, tmp_path) == {"AB": None, "AC": None, "BC": None}
    assert "Where models tie" in cli("compare", "--store", tmp_path).words
