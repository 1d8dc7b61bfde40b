"""Weights for a change in the classes' shares, and for a thin shift in many columns."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.measure.balance import contradict, imbalance
from boresight.pipeline.measure.boosting import inputs_of
from boresight.pipeline.measure.columns import Drawn, DriftColumn
from boresight.pipeline.measure.prior_shift import class_shift


def test_class_ratios_are_the_adjusted_counts():
    """Recall is 0.8 and the false positive rate 0.1. With 17% flagged, (0.17 - 0.1) / 0.7 = 10% are positive."""
    actual, predicted, shares = (
        np.array([1, 1, 0, 0]),
        np.array([1, 0, 1, 0]),
        np.array([0.4, 0.1, 0.05, 0.45]),
    )
    shift = class_shift(actual, predicted, shares, np.array([1, 0]), np.array([0.17, 0.83]))
    assert shift.ratio == pytest.approx([0.9 / 0.5, 0.1 / 0.5])


def test_a_model_that_always_says_the_same_tells_nothing_of_the_shares():
    assert not class_shift(np.array([0, 1]), np.array([1, 1]), np.full(2, 0.5), np.array([1]), np.ones(1))


def sides(*tables):
    random, names = np.random.default_rng(0), [f"x{k}" for k in range(tables[0].shape[1])]
    drawn = [
        Drawn(pl.DataFrame(x, names).with_columns(u=random.random(len(x))), np.ones(len(x))) for x in tables
    ]
    return *drawn, inputs_of(*drawn, [DriftColumn(name, name, "number", "feature") for name in names])


def test_tilting_finds_the_density_ratio_of_two_normals_and_keeps_the_levels():
    random = np.random.default_rng(1)
    x = random.normal(size=(5000, 8))
    ours, theirs, inputs = sides(x, random.normal(0.2, 1, (5000, 8)))
    level = random.integers(0, 3, 5000)
    tilted = imbalance(inputs, ours.shares, theirs.shares, (5000, 5000), 0.05).tilted(
        ours.shares, theirs.shares, [level]
    )
    assert np.corrcoef(np.log(tilted), x.sum(axis=1))[0, 1] > 0.98
    assert (tilted @ x).mean() == pytest.approx(0.2, abs=0.015)
    assert np.bincount(level, tilted) == pytest.approx(np.bincount(level) / 5000, abs=1e-3)


def test_like_sides_are_not_tilted():
    ours, theirs, inputs = sides(*np.random.default_rng(2).normal(size=(2, 2000, 8)))
    assert imbalance(inputs, ours.shares, theirs.shares, (2000, 2000), 0.05) is None


@pytest.mark.parametrize(("extra", "contradicted"), [((0, 0), False), ((0, 1), False), ((0.5, 0), True)])
def test_only_a_column_that_goes_with_the_class_can_contradict_its_shares(extra, contradicted):
    random = np.random.default_rng(3)
    before, after = random.random(4000) < 0.5, random.random(4000) < 0.1
    ours, theirs, inputs = sides(
        random.normal(np.outer(before, [2, 0])), random.normal(np.outer(after, [2, 0]) + extra)
    )
    assert contradict(inputs, ours, theirs, np.where(before, 0.2, 1.8)) == contradicted
