import math

import numpy as np
import pytest
from boresight.pipeline.measure.distances import Levels, Numbers, Size, between_levels, between_numbers
from scipy import spatial, stats


def numbers(values):
    return Numbers.of(np.asarray(values, float), np.ones(len(values)), len(values))


def levels(**counts):
    return Levels(counts, Size(*[sum(counts.values())] * 3))


def binned(values, edges):
    groups = [
        part for part in np.split(np.sort(values), np.searchsorted(np.sort(values), edges)) if len(part)
    ]
    ends = (np.array([part[end] for part in groups]) for end in (0, -1))
    return Numbers(*ends, np.array([len(part) for part in groups], float), Size(*[len(values)] * 3))


@pytest.mark.parametrize(("n", "m", "digits"), [(40, 55, 9), (300, 2000, 1), (12_000, 15_000, 9)])
def test_ks_equals_scipys(n, m, digits):
    random = np.random.default_rng(n)
    a, b = random.normal(size=n).round(digits), random.normal(0.03, 1.1, m).round(digits)
    shift, theirs = between_numbers(numbers(a), numbers(b)), stats.ks_2samp(a, b)
    assert (shift.distance, shift.p_value) == pytest.approx((theirs.statistic, theirs.pvalue), rel=1e-9)


@pytest.mark.parametrize("both", [False, True])
def test_binned_ks_is_short_by_at_most_a_bin(both):
    random = np.random.default_rng(1)
    a, b = random.normal(size=5000), random.normal(0.2, 1, 20_000)
    edges = np.quantile(b, np.arange(1, 200) / 200)
    found = between_numbers(binned(a, edges) if both else numbers(a), binned(b, edges)).distance
    assert 0 <= stats.ks_2samp(a, b).statistic - found + 1e-12 <= 1 / 200


def test_chi_square_and_jensen_shannon_equal_scipys():
    a, b = {"x": 50, "y": 30, "z": 20}, {"x": 120, "y": 150, "z": 30}
    shift, table = between_levels(levels(**a), levels(**b)), [list(a.values()), list(b.values())]
    assert shift.p_value == pytest.approx(stats.chi2_contingency(table).pvalue, rel=1e-9)
    assert shift.js_distance == pytest.approx(spatial.distance.jensenshannon(*table, base=2), rel=1e-9)
    assert shift.distance == pytest.approx(0.2)


def test_rare_levels_are_pooled_and_at_most_twenty_are_kept():
    a, b = ({f"v{i}": 100 + i * step for i in range(30)} | {"rare": 1} for step in (1, 2))
    shift = between_levels(levels(**a), levels(**b))
    assert [one.label for one in shift.bins] == [*(f"v{i}" for i in range(29, 9, -1)), "(other)"]
    table = [[*(c[f"v{i}"] for i in range(10, 30)), 1 + sum(c[f"v{i}"] for i in range(10))] for c in (a, b)]
    assert shift.p_value == pytest.approx(stats.chi2_contingency(table).pvalue)


def test_a_level_that_vanishes_from_a_far_larger_set_is_seen():
    shift = between_levels(levels(a=50, b=50), levels(a=1_000_000))
    assert shift.distance == pytest.approx(0.5)
    assert shift.p_value < 1e-9


def test_one_stray_example_is_no_proof():
    assert between_levels(levels(a=20, b=19, c=1), levels(a=5000, b=4990, c=10)).p_value > 0.5


def test_two_values_make_two_bins():
    shift = between_numbers(numbers([0] * 90 + [1] * 10), numbers([0] * 50 + [1] * 50))
    assert [one.label for one in shift.bins] == ["0", "1"]
    assert shift.psi == pytest.approx(0.4 * math.log(9))


def test_the_same_shares_are_no_distance():
    shift = between_levels(levels(a=20, b=80), levels(a=200, b=800))
    assert shift[:4] == pytest.approx((0, 0, 0, 1), abs=1e-12)


def test_samples_of_the_same_sizes_each_get_their_own_exact_p_value():
    random = np.random.default_rng(0)
    for shift in np.linspace(0, 2, 60):
        a, b = random.normal(size=14).round(1), random.normal(shift, size=21).round(1)
        found = between_numbers(numbers(a), numbers(b))
        assert found.p_value == pytest.approx(stats.ks_2samp(a, b).pvalue, rel=1e-12)
