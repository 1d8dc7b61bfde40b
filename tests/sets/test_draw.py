"""The arithmetic of a draw, worked by hand."""

import numpy as np
import pytest
from boresight.pipeline.sets.draw import Aim, draw


def drawn(aim, stratum, price=None, weight=None, tagged=(), seed=0):
    stratum = np.array(stratum)
    price = np.zeros(len(stratum), int) if price is None else np.array(price)
    weight = np.ones(len(stratum)) if weight is None else np.array(weight, float)
    return draw(aim, stratum, price, weight, tagged, np.random.default_rng(seed))


def test_a_stratum_takes_its_cheap_candidates_first():
    stratum, price = np.repeat([0, 0, 1, 1], [90, 500, 10, 500]), np.repeat([1, 2, 1, 2], [90, 500, 10, 500])
    chosen, weights = drawn(Aim(100, np.array([0.6, 0.4]), [], 0), stratum, price)
    assert np.bincount(stratum[chosen] * 2 + price[chosen] - 1).tolist() == [60, 0, 10, 30]
    assert len(set(chosen)) == 100
    assert weights == pytest.approx(np.ones(100))


def test_a_stratum_that_runs_out_is_weighted_up():
    stratum = np.repeat([0, 1], [500, 10])
    chosen, weights = drawn(Aim(100, np.array([0.6, 0.4]), [], 0), stratum)
    assert weights[stratum[chosen] == 1] == pytest.approx([4] * 10)
    assert weights[stratum[chosen] == 0] == pytest.approx([60 / 90] * 90)


def test_a_rare_tag_gets_enough_examples_and_keeps_its_share():
    stratum = np.repeat([0, 1], [980, 20])
    by_stratum = drawn(Aim(100, np.array([0.98, 0.02]), [np.array([False, True])], 10), stratum)
    by_example = drawn(Aim(100, np.array([1.0]), [], 10), stratum * 0, tagged=[stratum == 1])
    for chosen, weights in (by_stratum, by_example):
        assert weights[stratum[chosen] == 1] == pytest.approx([0.2] * 10)
        assert weights.sum() == pytest.approx(100)


@pytest.mark.simulation
def test_old_sample_weights_still_count_and_every_candidate_is_drawn_fairly():
    weight, total = np.tile([0.5, 1.5], 10), np.zeros(20)
    for seed in range(600):
        order = np.random.default_rng(seed + 1000).permutation(20)
        chosen, weights = drawn(Aim(10, np.array([1.0]), [], 0), [0] * 20, weight=weight[order], seed=seed)
        total[order[chosen]] += weights
    assert total / total.mean() == pytest.approx(weight, rel=0.15)
