"""The corrected mean on arrays: a case by hand, and seeded simulations of its intervals and tests."""

import numpy as np
import pytest
from boresight.pipeline.measure.by_people import by_grade
from boresight.pipeline.measure.measures import Measure, Seen
from boresight.pipeline.measure.of_measures import metrics_of_measure
from boresight.pipeline.measure.reviewed import Moments, Reviews, influence_of
from boresight.pipeline.measure.sampling import Sampling
from boresight.pipeline.measure.tallies import Rows

MEASURE = Measure(0, "good", "higher", seen=Seen(0, 1, is_pass_fail=True, humans=(0, 1)), is_reviewed=True)
CORRECTED = next(metrics_of_measure(MEASURE))
N, RUNS = 1000, 600
GROUPS = np.arange(N) // 10


def test_by_hand():
    """Of what the judge passes, people pass all; of what it fails, half. It passes 6 of 8, so 6/8 + 2/8 / 2."""
    judge, human = np.array([1.0, 1, 0, 0, 1, 1, 1, 1]), np.array([1.0, 1, 1, 0, 0, 0, 0, 0])
    reviews = Reviews(np.ones(8), judge, human, np.array([1.0] * 4 + [0] * 4))
    fit = Moments.of(reviews).fit()
    assert (fit.value, fit.trust) == pytest.approx((7 / 8, 1 / 2))
    assert fit.variance == pytest.approx((1 / 4 + 1 / 4) / 4**2 + (1 / 2) ** 2 * (3 / 4 * 1 / 4) / 8)
    assert fit.variance == pytest.approx((influence_of(reviews, fit) ** 2).sum())


def simulated(rng, way, strictness=0.25):
    """People pass 70%. About 100 are reviewed, or 20 whole groups, in which the judge errs alike."""
    rate, strict = np.full(N, 0.7), np.full(N, strictness)
    if way == "groups":
        rate, strict = rng.beta(1.4, 0.6, 100)[GROUPS], rng.beta(0.5, 1.5, 100)[GROUPS]
    human = rng.random(N) < rate
    judge = np.where(human, rng.random(N) > strict, rng.random(N) < 0.05)
    chance = np.where(human, 0.07, 0.17) if way == "sample_weight" else np.full(N, 0.1)
    chosen = GROUPS < 20 if way == "groups" else rng.random(N) < chance
    w = np.where(np.arange(N) % 10 == 0, 5.0, 1.0) if way == "weight" else np.ones(N)
    columns = dict(
        zip(CORRECTED.row_terms, (1.0 * judge, 1.0 * human * chosen, chosen / chance), strict=True)
    )
    return Rows(w, np.zeros(N), np.zeros(0), columns)


@pytest.mark.simulation
@pytest.mark.parametrize("way", ["plain", "weight", "sample_weight", "groups"])
def test_intervals_cover_and_tests_keep_their_level(way):
    rng, sampling = np.random.default_rng(0), Sampling(1.0, GROUPS if way == "groups" else None)
    held = differ = biases_differ = by_judge = 0
    for _ in range(RUNS):
        a, b = simulated(rng, way), simulated(rng, way)
        reviews = CORRECTED.reviews_of(a)
        design = CORRECTED.design(a, 1, sampling)
        found = CORRECTED.of_moments(Moments.of(reviews), np.count_nonzero(reviews.weights), design)
        held += found.low <= 0.7 <= found.high
        differ += CORRECTED.paired(a, b, sampling).p_value < 0.05
        biases_differ += CORRECTED.paired(a, b, sampling, of_bias=True).p_value < 0.05
        by_judge += by_grade(reviews, sampling, reviews.judge).p_value < 0.05
    print(way, held / RUNS, differ / RUNS, biases_differ / RUNS, by_judge / RUNS)
    assert 0.925 <= held / RUNS <= 0.985
    assert max(differ, biases_differ, by_judge) / RUNS <= 0.075
