"""The draw of `sample`, and the variance of stratified labels."""

import numpy as np
import pytest
from boresight.pipeline.measure.allocation import Aim, allocate
from boresight.pipeline.measure.metrics import for_task
from boresight.pipeline.measure.strata import Strata
from boresight.pipeline.measure.tallies import Rows

COSTS = 1 - np.eye(2)
METRICS = {metric.name: metric for metric in for_task("binary")}


def test_the_variance_is_the_textbook_one_for_a_stratified_mean():
    parts, sizes = [np.array([1.0, 3, 8]), np.array([10.0, 14])], np.array([30.0, 70])
    x, stratum = np.concatenate(parts), np.array([0, 0, 0, 1, 1])
    w = (sizes / [3, 2])[stratum]
    influence = w * (x - 9.6) / 100
    within = np.array([0.3**2 * 13 / 3, 0.7**2 * 8 / 2])
    variance = within.sum() + (0.3 * (4 - 9.6) ** 2 + 0.7 * (12 - 9.6) ** 2) / 100
    design = Strata(stratum, np.array([3.0, 2]), sizes).design(influence)
    assert design.effect * (influence @ influence) == pytest.approx(variance)
    assert design.freedom == pytest.approx(variance**2 / (within**2 / [2, 1]).sum())


def model(random, n, score):
    actual = (random.random(n) < score).astype(int)
    return Rows(
        random.choice([1.0, 1, 1, 0, 50], n), actual, COSTS, {"score": score, "predicted": 1 * (score > 0.5)}
    )


@pytest.mark.parametrize("seed", range(40))
def test_every_example_has_a_chance_and_the_size_is_exact(seed):
    random = np.random.default_rng(seed)
    n, size = random.choice([3, 12, 60, 2000]), random.choice([10, 11, 40, 500])
    first = model(random, n, random.random(n).round(random.choice([0, 3])))
    rows = [first, model(random, n, random.random(n)).weighted(first.w)][: 1 + seed % 2]
    free = (random.random(n) < random.choice([0.3, 1.0])) | (np.arange(n) == 0)
    metric = METRICS[random.choice(["error", "f1", "auc", "precision"])]
    plan = allocate(metric, [Aim(np.ones(n, bool), rows, rows if seed % 4 > 1 else [])], free, size)
    assert plan.labels.sum() == min(size, free.sum())
    assert (plan.labels >= 1).all()
    assert (plan.labels <= np.bincount(plan.stratum[free])).all()
    assert plan.weights @ plan.labels == pytest.approx(n)


def test_scores_that_mislead_cost_little_where_no_labels_guide_the_draw():
    random, n = np.random.default_rng(0), 20_000
    rows = model(random, n, random.beta(0.02, 0.02, n)).weighted(np.ones(n))
    plan = allocate(METRICS["error"], [Aim(np.ones(n, bool), [rows], [])], np.ones(n, bool), 300)
    # Where mistakes are equally likely everywhere, the variance is in proportion to the mean weight.
    assert n / 300 / plan.weights[plan.stratum].mean() > 0.93
