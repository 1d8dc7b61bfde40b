"""Weighted percentiles against NumPy and SciPy, and their intervals and tests on simulated latencies."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.measure.comparisons import paired_influences
from boresight.pipeline.measure.intervals import INDEPENDENT
from boresight.pipeline.measure.measures import Measure
from boresight.pipeline.measure.metric import Tally
from boresight.pipeline.measure.of_measures import metrics_of_measure
from boresight.pipeline.measure.sampling import Sampling
from boresight.pipeline.measure.tallies import Rows, Spread
from boresight.pipeline.tally import values as tallied
from projects import metric, run_project
from scipy import stats


def percentile(percent):
    return list(metrics_of_measure(Measure(0, "ms", "lower", percentiles=(percent,))))[-1]


def rows_of(values, w):
    return Rows(w, np.zeros(len(w)), np.zeros((0, 0)), {"value_0": values})


def estimate(percent, values, w=None, design=INDEPENDENT):
    order = np.argsort(values)
    w = np.ones(len(values)) if w is None else w[order]
    tally = Tally(None, (), {}, spreads={0: Spread(values[order], w, w * w, np.ones(len(w)))})
    return percentile(percent).estimate(tally, 1, design)


@pytest.mark.parametrize("percent", [1, 25, 50, 95, 99.9])
def test_it_is_numpys_weighted_inverse_of_the_distribution(percent):
    random = np.random.default_rng(0)
    values, w = random.normal(0, 30, 1001).round(), random.random(1001)
    found = estimate(percent, values, w)
    assert found.value == np.percentile(values, percent, weights=w, method="inverted_cdf")
    assert found.unweighted == np.percentile(values, percent, method="inverted_cdf")


@pytest.mark.parametrize(("percent", "n"), [(50, 6), (50, 101), (95, 72), (95, 500), (10, 333), (99, 368)])
def test_its_interval_is_scipys_and_takes_enough_examples(percent, n):
    values = np.random.default_rng(n).random(n)
    assert (
        estimate(percent, values)[1:3] == stats.quantile_test(values, p=percent / 100).confidence_interval()
    )
    fewest = percentile(percent).fewest_tested
    assert estimate(percent, values[:fewest]).low is not None
    assert estimate(percent, values[: fewest - 1]).low is None


@pytest.mark.simulation
@pytest.mark.parametrize("percent", [50, 95])
@pytest.mark.parametrize("kind", ["plain", "weighted", "grouped", "rounded"])
def test_intervals_cover_and_equal_models_seldom_differ(percent, kind):
    random, metric = np.random.default_rng(0), percentile(percent)

    def draw(n):
        is_heavy = random.random(n) < (0.1 if kind == "weighted" else 0)
        shared = random.normal(0, 0.6, n // 5).repeat(5) if kind == "grouped" else random.normal(0, 0.6, n)
        models = [np.exp(shared + is_heavy + random.normal(0, 0.5, n)) for _ in "ab"]
        return [values.round() if kind == "rounded" else values for values in models], 1.0 + 4 * is_heavy

    (whole, _), w = draw(1_000_000)
    truth = np.percentile(whole, percent, weights=w, method="inverted_cdf")
    sampling = Sampling(1.0, np.arange(1000) // 5 if kind == "grouped" else None)
    covered, differs = [], []
    for _ in range(600):
        (a, b), w = draw(1000)
        found = estimate(percent, a, w, metric.design(rows_of(a, w), 1, sampling))
        covered.append(found.low is None or found.low <= truth <= found.high)
        first, second = metric.linearise(rows_of(a, w)), metric.linearise(rows_of(b, w))
        test = paired_influences(
            first.value - second.value, first.influence - second.influence, w, sampling, False
        )
        differs.append(test.p_value < 0.05)
    print(kind, percent, np.mean(covered), np.mean(differs))
    assert np.mean(covered) >= 0.93
    assert np.mean(differs) <= 0.07


def test_past_the_exact_size_it_is_within_a_thousandth(tmp_path, monkeypatch):
    monkeypatch.setattr(tallied, "EXACT", 100)
    values = np.append(np.random.default_rng(0).normal(5, 3, 20_000), np.zeros(50))
    percents = [1, 5, 50, 95]
    result = run_project(
        tmp_path,
        pl.DataFrame({"x": values}),
        task="scores",
        measures={"x": {"better": "lower", "percentiles": percents}},
    )
    exact = np.percentile(values, percents, method="inverted_cdf")
    errors = (np.array([metric(result, f"x_p{percent}")["value"] for percent in percents]) - exact) / np.abs(
        exact
    )
    assert errors.min() >= 0
    assert 0 < errors.max() <= 0.001
