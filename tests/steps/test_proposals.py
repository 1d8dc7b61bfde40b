"""A proposal is pasted as its action says, and the run is repeated."""

import tomllib

import numpy as np
import polars as pl
import pytest
from projects import findings, run_project, value
from rivals import TASKS, pasted, proposed, rivals, run_toml

PREFER_B = '[[preferences]]\nbetter = "B"\nworse = "A"\n'
ROW = np.arange(2000)


def mended(folder, frame, toml, task="binary"):
    """The proposal, and the run after pasting it."""
    before = run_toml(folder, frame, toml, task)
    assert before.verdict == "change_metric"
    finding = proposed(before)
    after = run_toml(folder, frame, pasted(toml, finding), task)
    assert after.verdict == "keep"
    return tomllib.loads(finding["proposal"]), after


@pytest.mark.parametrize("task", TASKS)
def test_the_next_round_weight_past_the_break_even_brings_agreement(tmp_path, task):
    proposal, after = mended(tmp_path, rivals(task), PREFER_B, task)
    assert proposal == {"metric": {"weights": {"explicit": 5}}}
    primary = after.tables["runs"]["primary_metric"][0]
    assert value(after, primary, model="A") == pytest.approx(140 / 2080)
    assert value(after, primary, model="B") == pytest.approx(100 / 2080)


def test_the_action_gives_the_recomputed_values(tmp_path):
    finding = proposed(run_toml(tmp_path, rivals(), PREFER_B))
    assert (
        "error ranks the models as wanted: 4.8% for B, 6.7% for A. Paste this at the end of the config."
        in finding["action"]
    )
    assert (
        "Users prefer B to A, but error on dev ranks A higher (3.0% for A against 5.0% for B; p = 0.0016)"
        in finding["message"]
    )


def test_existing_weights_and_costs_are_kept_and_odd_names_are_quoted(tmp_path):
    odd = 'n.s.f.w "ü" \\ = x'
    tags = np.where(ROW < 20, odd, np.where(ROW > 1900, "blurry", ""))
    toml = (
        f'[metric]\nprimary = "cost"\n[metric.weights]\nBlurry = 2.5\n{PREFER_B}'
        "[[metric.costs]]\nactual = 1\npredicted = 0\ncost = 1.5\n"
    )
    proposal, _ = mended(tmp_path, rivals(tag=tags), toml)
    assert proposal["metric"] == {
        "primary": "cost",
        "weights": {"Blurry": 2.5, odd: 5},
        "costs": [{"actual": "1", "predicted": "0", "cost": 1.5}],
    }


@pytest.mark.parametrize("primary", ["f1", "mcc", "accuracy", "balanced_accuracy"])
def test_any_primary_metric_gets_a_weight(tmp_path, primary):
    proposal, _ = mended(tmp_path, rivals(), f'{PREFER_B}[metric]\nprimary = "{primary}"\n')
    assert proposal["metric"] == {"primary": primary, "weights": {"explicit": 5}}


def test_a_weight_that_is_too_large_is_lowered(tmp_path):
    toml = '[[preferences]]\nbetter = "A"\nworse = "B"\n[metric]\nweights = { explicit = 100 }\n'
    proposal, _ = mended(tmp_path, rivals(), toml)
    assert proposal["metric"]["weights"] == {"explicit": 2}


@pytest.mark.parametrize(
    ("column", "settings", "rule"),
    [
        (np.where(ROW < 20, "O'Hare", "JFK"), 'segments = ["the place"]\n', "\"the place\" = 'O''Hare'"),
        ([None] * 20 + ["x"] * 1980, 'segments = ["the place"]\n', '"the place" is null'),
        (ROW, '[bins]\n"the place" = [20]\n', '"the place" < 20'),
    ],
)
def test_a_slice_is_tagged_where_no_tag_helps(tmp_path, column, settings, rule):
    frame = rivals(**{"the place": column}).drop("tag")
    proposal, after = mended(tmp_path, frame, f'{settings}{PREFER_B}[tags]\nlate = "id > 1990"\n')
    (name,) = proposal["metric"]["weights"]
    assert proposal["tags"] == {"late": "id > 1990", name: rule}
    assert value(after, "error", model="A") == pytest.approx(140 / 2080)


def test_a_cost_is_proposed_where_the_models_make_different_mistakes(tmp_path):
    frame = rivals(wrong={"A": range(1, 120, 2), "B": range(200, 400, 2)}).drop("tag")
    proposal, after = mended(tmp_path, frame, PREFER_B)
    assert proposal["metric"] == {"primary": "cost", "costs": [{"actual": "1", "predicted": "0", "cost": 2}]}
    assert value(after, "cost", model="A") == pytest.approx(120 / 2000)


def test_another_primary_metric_is_proposed_where_nothing_else_helps(tmp_path):
    frame = pl.DataFrame({"label": ROW + 1.0}).with_columns(
        pred_A=pl.col("label") + 1, pred_B=pl.col("label") + np.where(ROW % 10, 0, 5)
    )
    proposal, _ = mended(tmp_path, frame, PREFER_B, "regression")
    assert proposal == {"metric": {"primary": "mae"}}


@pytest.mark.parametrize("task", TASKS)
def test_a_gate_that_the_leader_misses_and_a_rival_passes_gets_a_proposal(tmp_path, task):
    metric = "mae" if task == "regression" else "error"
    toml = f'[alarms]\nmin_n = 20\n[[gates]]\nmetric = "{metric}"\nmax = 0.5\nsegment = "tag"\n'
    proposal, after = mended(tmp_path, rivals(task), toml, task)
    assert proposal == {"metric": {"weights": {"explicit": 5}}}
    assert [row["model"] for row in findings(after, "gate")] == ["A"]


def test_a_change_that_would_set_another_gate_against_the_new_leader_is_not_proposed(tmp_path):
    toml = f'segments = ["part"]\n{PREFER_B}[[gates]]\nmetric = "error"\nmax = 0.1\nsegment = "part"\n'
    result = run_toml(tmp_path, rivals(part=(ROW >= 200) & (ROW < 400)), toml)
    (finding,) = findings(result, "preference")
    assert (result.verdict, finding["proposal"]) == ("change_metric", None)
    assert finding["action"].startswith("Users prefer B, but it misses a gate")


def test_it_says_so_when_no_change_helps(tmp_path):
    result = run_toml(tmp_path, rivals(wrong={"A": range(10), "B": range(100)}), PREFER_B)
    (finding,) = findings(result, "preference")
    assert (result.verdict, finding["proposal"]) == ("change_metric", None)
    assert "No single change of a weight" in finding["action"]
    assert "boresight mistakes" in result.tables["runs"]["next_step"][0]


def test_preferences_that_go_in_a_circle_are_named_and_get_no_proposal(tmp_path):
    frame = rivals(wrong={"A": range(20), "B": range(200, 300), "C": range(400, 600)})
    toml = "".join(f'[[preferences]]\nbetter = "{a}"\nworse = "{b}"\n' for a, b in ("AB", "BC", "CA"))
    result = run_toml(tmp_path, frame, toml)
    (circle,) = findings(result, "preferences_conflict")
    assert circle["message"].count(" over ") == 3
    assert all(pair in circle["message"] for pair in ("A over B", "B over C", "C over A"))
    assert result.tables["findings"]["proposal"].null_count() == result.tables["findings"].height


def test_one_proposal_meets_every_preference(tmp_path):
    wrong = {"A": [*range(20), *range(100, 140)], "B": range(200, 300), "C": range(5)}
    toml = PREFER_B + '[[preferences]]\nbetter = "B"\nworse = "C"\n'
    proposal, _ = mended(tmp_path, rivals(wrong=wrong), toml)
    assert proposal["metric"]["weights"] == {"explicit": 30}


def test_a_tag_that_favours_a_model_by_chance_does_not_hide_the_real_cause(tmp_path):
    """Of 40 tags, one holds five of A's mistakes and none of B's."""
    tags = np.where((ROW >= 100) & (ROW < 105), "lucky", np.where(ROW >= 1000, (ROW % 39).astype(str), ""))
    frame = rivals(tag=tags, light=np.where(ROW < 20, "dark", "bright"))
    proposal, _ = mended(tmp_path, frame, f'segments = ["light"]\n{PREFER_B}')
    assert proposal["tags"] == {"light_dark": "light = 'dark'"}


def test_models_that_share_no_examples_are_held_to_a_preference_too(tmp_path):
    halves = [
        rivals().select("label", "tag", pl.col("id") + 2000 * n, f"pred_{m}") for n, m in enumerate("AB")
    ]
    proposal, _ = mended(tmp_path, pl.concat(halves, how="diagonal"), PREFER_B)
    assert proposal == {"metric": {"weights": {"explicit": 5}}}


def test_a_gate_is_offered_for_a_model_that_is_as_good_and_quicker(tmp_path):
    labels = [i % 2 for i in range(400)]
    rows = {
        "label": labels,
        "ms_A": [200 + i % 7 for i in range(400)],
        "ms_B": [40 + i % 5 for i in range(400)],
    }
    rows |= {
        f"pred_{model}": [label ^ (i < wrong) for i, label in enumerate(labels)]
        for model, wrong in (("A", 40), ("B", 41))
    }
    result = run_project(
        tmp_path,
        rows,
        columns={"prediction": "pred_{model}"},
        measures={"Ms": {"value": "ms_{model}", "better": "lower"}},
        preferences=[{"better": "B", "worse": "A"}],
    )
    (found,) = findings(result, "preference")
    assert (result.verdict, found["proposal"]) == ("keep", '[[gates]]\nmetric = "Ms"\nmax = 100\n')
