import numpy as np
import polars as pl
import pytest
from boresight.pipeline.measure import pockets
from boresight.pipeline.measure.sampling import Sampling
from boresight.pipeline.tally.binning import coded
from planted import overlap, planted
from projects import findings, metric, run_project
from rivals import TASKS
from scipy import stats

ROW = np.arange(1600)
WEAK = ROW % 8 == 0


def weak(result):
    return result.tables["weak_slices"].to_dicts()


def with_mistakes(wrong):
    return {"id": ROW, "label": ROW // 8 % 2, "prediction": (ROW // 8 + wrong) % 2}


def searched(seed, inside):
    """The rules' pockets that the search finds on the even rows, with their p-values on the odd ones."""
    predictions, features, pocket = planted(seed, inside=inside)
    binned = [coded(column).binned for column in features.drop("id")]
    loss = (predictions["label"] != predictions["prediction"]).to_numpy() * 1.0
    w, first = np.ones(len(loss)), np.arange(len(loss)) % 2 == 0
    found = [pockets.members(one, binned) for one in pockets.search(binned, loss, w, first, 30, 1.0)]
    tests = [pockets.confirm(one[~first], loss[~first], w[~first], Sampling()) for one in found]
    kept = [one for one, (a, b, p) in zip(found, tests, strict=True) if a > b and p * len(found) < 0.05]
    return [(one & pocket).sum() / (one | pocket).sum() for one in kept]


@pytest.mark.simulation
def test_a_planted_pocket_is_among_the_first_three_in_95_percent_of_runs():
    assert sum(max(searched(seed, 0.30)[:3], default=0) >= 0.8 for seed in range(20)) >= 19


@pytest.mark.simulation
def test_noise_yields_a_slice_in_at_most_5_percent_of_runs():
    assert sum(bool(searched(seed, 0.05)) for seed in range(40)) <= 2


@pytest.mark.parametrize("task", TASKS)
def test_a_run_reports_the_pocket_with_its_figures_on_all_examples(tmp_path, task):
    predictions, features, pocket = planted(1, task=task)
    result = run_project(tmp_path, predictions, features=features, task=task)
    (row,) = weak(result)
    assert overlap(row["rule"], features, pocket) >= 0.9
    inside = features.select(pl.sql_expr(row["rule"])).to_series().to_numpy()
    error = (predictions["prediction"] - predictions["label"]).to_numpy()
    loss = error**2 if task == "regression" else error != 0
    assert (row["n"], row["value"], row["rest"]) == pytest.approx(
        (inside.sum(), loss[inside].mean(), loss[~inside].mean())
    )
    assert row["rule"] in findings(result, "weak_slice")[0]["message"]


def test_the_test_of_a_pocket_is_welchs_where_its_own_spread_is_the_larger():
    random = np.random.default_rng(0)
    inside = np.arange(20_000) < 2000
    loss = random.exponential(np.where(inside, 1.06, 1.0))
    expected = stats.ttest_ind(loss[inside], loss[~inside], equal_var=False).pvalue
    assert pockets.confirm(inside, loss, np.ones(len(loss)), Sampling())[2] == pytest.approx(
        expected, rel=0.02
    )


def other(inside, *outside):
    return [inside if weak else outside[row % len(outside)] for row, weak in enumerate(WEAK)]


@pytest.mark.parametrize(
    ("columns", "settings", "rule"),
    [
        ({'a "b" c': other("O'Hare \\", "x", "y", None)}, {}, """"a ""b"" c" = 'O''Hare \\\'"""),
        ({"user": other(None, "x", "y", "z")}, {}, '"user" is null'),
        ({"size": other(None, 1.5, 2.5, 7.0)}, {}, "size is null"),
        ({"size": other(-2.5e-7, None, 2.5, 7.0)}, {}, "size < 0"),
        ({"size": other(3, 1, 2, 4, 5, None)}, {}, "size >= 3 and size < 4"),
        ({"zip": other(10115, 1, 2, 3)}, {"segments": ["zip"]}, "zip = '10115'"),
        ({"zip": other("007", "7", "8", "9")}, {}, "zip = '007'"),
        ({"zip": other(None, "7", "8", "NA")}, {"segments": ["zip"]}, "trim(zip) is null"),
        ({"paid": other(True, False)}, {}, "trim(paid) = 'true'"),
        ({"paid": other("Yes", "no", "yes", "no")}, {"segments": ["paid"]}, "trim(paid) = 'Yes'"),
        ({"day": other("2024-03-01", "2024-03-02")}, {"segments": ["day"]}, "day = '2024-03-01'"),
        ({"width": other(150, 180, 300, 700)}, {"bins": {"width": [200, 600]}}, "width < 160"),
        (
            {"id2": ROW},
            {"derive": {"part": "id % 8"}, "segments": ["part"], "drift": {"ignore": "id2"}},
            "part = 0",
        ),
        (
            {"id2": ROW},
            {"derive": {"odd": "id % 8 = 0"}, "segments": ["odd"], "drift": {"ignore": "id2"}},
            "odd = true",
        ),
    ],
)
def test_a_pasted_rule_selects_the_same_examples(tmp_path, columns, settings, rule):
    pl.DataFrame({"id": ROW, **columns}).write_csv(tmp_path / "features.csv")
    project = {"predictions": with_mistakes(WEAK), "features": str(tmp_path / "features.csv"), **settings}
    (row,) = weak(run_project(tmp_path, **project))
    tagged = metric(run_project(tmp_path, **project, tags={"weak": row["rule"]}), "error", slice="weak")
    assert (tagged["n"], tagged["value"]) == (row["n"], row["value"]) == (WEAK.sum(), 1)
    assert row["rule"] == rule


def test_a_models_own_output_is_no_condition(tmp_path):
    predictions = {"id": ROW, "label": WEAK, "score": np.where(WEAK, 0.4, 0.1)}
    assert not weak(run_project(tmp_path, predictions, bins={"score": [0.3]}))


def test_a_few_bad_groups_are_no_pocket_when_groups_are_named(tmp_path):
    user = ROW // 100
    project = {"predictions": with_mistakes(user < 2) | {"user": user}, "features": {"id": ROW, "age": user}}
    assert weak(run_project(tmp_path, **project))[0]["rule"] == "age < 2"
    assert not weak(run_project(tmp_path, **project, columns={"group": "user"}))


def test_a_metric_without_a_loss_is_searched_by_the_tasks(tmp_path):
    result = run_project(
        tmp_path, with_mistakes(WEAK), features={"id": ROW, "x": ROW % 8}, metric={"primary": "f1"}
    )
    assert [(row["metric"], row["rule"], row["rest"]) for row in weak(result)] == [("cost", "x < 1", 0)]


def test_queries_are_searched_in_retrieval(tmp_path):
    run = {"query": ROW, "item": np.where(WEAK, "x", "a"), "score": np.ones(len(ROW)), "kind": ROW % 8}
    judged = {"query": ROW, "item": ["a"] * len(ROW), "relevance": np.ones(len(ROW))}
    (row,) = weak(run_project(tmp_path, run, labels=judged, task="retrieval", segments=["kind"]))
    assert (row["metric"], row["rule"], row["n"], row["value"], row["rest"]) == (
        "map",
        "kind = '0'",
        200,
        0,
        1,
    )


def test_the_order_of_rows_changes_nothing(tmp_path):
    predictions, features, _ = planted(2, n=8000, task="regression")
    first, second = (
        run_project(tmp_path, frame, features=features, task="regression").tables["weak_slices"]
        for frame in (predictions, predictions.reverse())
    )
    assert first["rule"].to_list() == second["rule"].to_list() != []
    assert first["p_adjusted"].to_list() == pytest.approx(second["p_adjusted"].to_list(), rel=1e-9)


def test_most_of_the_examples_are_no_pocket(tmp_path):
    """With the worst two bands set aside, everyone over 19 is a small and weak part of what is left."""
    random = np.random.default_rng(0)
    age = random.integers(0, 100, 20_000)
    rate = np.select([age < 20, (age >= 25) & (age < 55), (age >= 60) & (age < 95)], [0, 0.5, 0.3], 0.12)
    predictions = {
        "id": range(20_000),
        "label": age % 2,
        "prediction": (age + (random.random(20_000) < rate)) % 2,
    }
    found = weak(run_project(tmp_path, predictions, features={"id": range(20_000), "age": age}))
    assert found
    assert all(row["n"] <= 12_000 and row["value"] > 1.5 * row["rest"] for row in found)
