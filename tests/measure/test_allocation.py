"""The draw of `sample`, and the variance of stratified labels."""

from dataclasses import replace

import numpy as np
import pytest
from boresight.pipeline.measure.allocation import Aim, allocate
from boresight.pipeline.measure.metric import Tally
from boresight.pipeline.measure.metrics import for_task
from boresight.pipeline.measure.sampling import Sampling
from boresight.pipeline.measure.strata import Strata
from boresight.pipeline.measure.tallies import Rows, Sums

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


@pytest.mark.simulation
@pytest.mark.parametrize("name", ["f1", "recall", "precision", "brier"])
def test_intervals_of_other_metrics_hold_the_truth(name):
    """Simulated: one example in eight is positive, and a dev set guides the draw."""
    random, n, metric = np.random.default_rng(0), 20_000, METRICS[name]

    def population():
        rows = model(random, n, random.beta(0.15, 1.05, n)).weighted(np.ones(n))
        return replace(rows, columns=rows.columns | {"brier": (rows.columns["score"] - rows.actual) ** 2})

    rows, held = population(), []
    plan = allocate(metric, [Aim(np.ones(n, bool), [rows], [population()])], np.ones(n, bool), 300)
    truth = metric.linearise(rows).value
    for _ in range(600):
        chosen = plan.draw(random)
        w = plan.weights[plan.stratum[chosen]]
        drawn, strata = (
            rows.take(chosen).weighted(w),
            Strata(plan.stratum[chosen], plan.labels, np.bincount(plan.stratum)),
        )
        x = drawn.columns["brier"]
        sums = {"n": np.ones(300), "w": w, "w2": w**2, "w_max": w, "s": w, "actual": drawn.actual}
        sums |= {"brier_w": w * x, "brier_s": w * x, "brier_w2": w**2 * x, "brier_xw2": (w * x) ** 2}
        tally = Tally(Sums(sums | {"predicted": drawn.columns["predicted"]}, COSTS), ("0", "1"), {})
        found = metric.estimate(tally, 1, metric.design(drawn, 1, Sampling(strata=strata)))
        held.append(found.low <= truth <= found.high)
    print(name, np.mean(held))
    assert np.mean(held) >= 0.93
