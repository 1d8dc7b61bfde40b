"""The primary metric against each other measure."""

import re

import pytest
from boresight.pipeline.report import render, scatter, tradeoffs
from boresight.pipeline.report.charts import Axis
from boresight.pipeline.report.scatter import Bound, Dot, Scale
from projects import run_project

SLOW = "<b>slow</b>"


def test_each_other_measure_is_plotted_with_its_limits(tmp_path, monkeypatch):
    models = {SLOW: (36, 200, 3), "quick": (30, 50, 1)}
    rows = [
        {"id": i, "model": model, "passed": i < passes, "Latency": latency, "usd": usd}
        for model, (passes, latency, usd) in models.items()
        for i in range(40)
    ]
    measures = {
        "passed": {"better": "higher"},
        "Latency": {"better": "lower", "percentiles": [50, 95]},
        "usd": {"better": "lower"},
    }
    gates = [
        {"metric": "latency_p95", "max": 100},
        {"metric": "passed", "min": 0.5},
        {"metric": "usd", "max_worsening": 0.5},
    ]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    run_project(tmp_path, columns, task="scores", measures=measures, gates=gates, champion="quick")
    drawn = []
    monkeypatch.setattr(tradeoffs, "scatter", lambda *given: drawn.append(given) or scatter.scatter(*given))
    page = render(tmp_path / "results", None)

    (title, dots, x, y, x_bounds, y_bounds), by_price = drawn
    assert title == "passed against Latency_p95 · dev"
    assert (x.title, y.title) == ("Latency_p95 (lower is better)", "passed (higher is better)")
    assert [(dot.name, dot.x[0], dot.y[0], dot.misses) for dot in dots] == [
        ("quick (champion)", 50, 0.75, False),
        (SLOW, 200, pytest.approx(0.9), True),
    ]
    assert (x_bounds, y_bounds) == ([("Latency_p95 ≤ 100", 100, True)], [("passed ≥ 0.5", 0.5, False)])
    assert by_price[4] == [("usd at most 0.5 worse than the champion's", 1.5, True)]
    assert "Latency_p95 ≤ 100" in page and SLOW not in page


def test_a_limit_is_drawn_between_the_dots_on_either_side():
    dots = [Dot("A", (50, None, None), (1, None, None), False), Dot("B", (250, 240, 260), (2, 1, 3), True)]
    svg = scatter.scatter("", dots, Axis("x"), Axis("y"), [Bound("", 100, True)], []).svg
    left, right = sorted(map(float, re.findall(r'<path transform="translate\(([\d.]+),', svg)))
    (rule,) = re.findall(r'<line transform="translate\(([\d.]+),[^>]*stroke-dasharray="4,3"', svg)
    assert (float(rule) - left) / (right - left) == pytest.approx(0.25, abs=0.01)


def test_names_that_would_collide_are_left_out_and_said_to_be():
    chart = scatter.scatter(
        "", [Dot(f"m{i}", (0, 0, 0), (0, 0, 0), False) for i in range(6)], Axis("x"), Axis("y"), [], []
    )
    assert re.findall(r">(m\d)<", chart.svg) == ["m0", "m1", "m2", "m3"]
    assert "no room for its name" in chart.note


def test_values_of_very_different_sizes_get_a_log_scale():
    assert Scale.over([0.001, 10]).share(0.1) == pytest.approx(0.5)
    assert Scale.over([0, 10]).share(5) == pytest.approx(0.5)
