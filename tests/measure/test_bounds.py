"""Intervals stay within what a metric can be, however few the examples."""

import polars as pl
import pytest
from projects import metric, run_project

COSTS = [{"actual": "1", "predicted": "0", "cost": 5}]


def test_binary_brier_is_at_most_one(tmp_path):
    rows = {"label": [1, 0], "score": [0.8, 0.4], "w": [1, 3]}
    brier = metric(run_project(tmp_path, rows, columns={"weight": "w"}), "brier")
    assert brier["value"] == pytest.approx((0.04 + 3 * 0.16) / 4)
    assert 0 <= brier["low"] < brier["value"] < brier["high"] <= 1


def test_multiclass_brier_is_at_most_two(tmp_path):
    rows = {"label": ["a", "b", "c"], "p_a": [0.0, 0.9, 0.0], "p_b": [1.0, 0.1, 0.5], "p_c": [0.0, 0.0, 0.5]}
    result = run_project(tmp_path, rows, task="multiclass", columns={"probability": "p_{class}"})
    brier = metric(result, "brier")
    assert brier["value"] == pytest.approx((2 + 1.62 + 0.5) / 3)
    assert 0 <= brier["low"] < brier["value"] < brier["high"] <= 2


@pytest.mark.parametrize(("primary", "most"), [("cost", 5), ("brier", 1)])
def test_estimates_and_differences_keep_to_the_bounds(tmp_path, primary, most):
    rows = pl.DataFrame(
        {
            "id": [1, 2, 3, 4] * 2,
            "model": ["A"] * 4 + ["B"] * 4,
            "label": [1, 1, 1, 0] * 2,
            "score": [0.0, 0.0, 0.1, 0.2, 1.0, 0.9, 0.2, 0.0],
            "tag": ["rare", None, None, "rare"] * 2,
        }
    )
    tables = run_project(
        tmp_path,
        rows,
        datasets={"production": {"predictions": rows.with_columns(pl.col("id") + 4)}},
        metric={"primary": primary, "costs": COSTS, "weights": {"rare": 3}},
        alarms={"min_n": 1},
    ).tables
    for table, least in {"metrics": 0, "estimates": 0, "comparisons": -most, "weight_gaps": -most}.items():
        own = tables[table].filter(metric=primary)
        assert least <= own["low"].min() <= own["high"].max() <= most, table
