"""The change of a mean of heavy-tailed losses between two datasets. docs/methods.md has the figures."""

import numpy as np
import pytest
from boresight.pipeline.measure.comparisons import Difference, unpaired
from boresight.pipeline.measure.intervals import Z, on_log_scale
from boresight.pipeline.measure.metric import Estimate
from boresight.pipeline.measure.metrics import lookup
from boresight.pipeline.measure.sampling import Sampling
from boresight.pipeline.measure.tails import Sampled, allowing_for_tails
from boresight.pipeline.measure.tallies import Rows
from scipy import stats

MSE = lookup("mse")


def squared_errors(random, n):
    """Of amounts that are log-normal about a log-normal level."""
    return (random.lognormal(0, 1, n) * (random.lognormal(-0.32, 0.8, n) - 1)) ** 2


def sampled(losses, groups=None, weight=1.0):
    rows = Rows(np.full(len(losses), weight), losses, np.zeros((0, 0)), {"mse": losses})
    return Sampled(rows, Sampling(1.0, groups))


def newcombe(before, after):
    ends = [Estimate(x.mean(), *on_log_scale(x.mean(), Z * stats.sem(x))) for x in (after, before)]
    return unpaired(*ends)


def widened(before, after):
    """From an interval of no width, so that only the dealing shows."""
    change = float(after.rows.actual.mean() - before.rows.actual.mean())
    return allowing_for_tails(MSE, Difference(change, change, change), before, after)


def alarms(sizes, factor, runs=300):
    """How often a change is past a tolerance of a tenth: by Newcombe's interval, and allowing for tails."""
    random, found = np.random.default_rng(0), []
    for _ in range(runs):
        before, after = squared_errors(random, sizes[0]), factor * squared_errors(random, sizes[1])
        plain = newcombe(before, after)
        careful = allowing_for_tails(MSE, plain, sampled(before), sampled(after))
        found.append([max(change.low, -change.high) > before.mean() / 10 for change in (plain, careful)])
    print(sizes, factor, np.mean(found, axis=0))
    return np.mean(found, axis=0)


@pytest.mark.parametrize("sizes", [(1000, 10_000), (1000, 1000)])
@pytest.mark.simulation
def test_equal_sets_seldom_differ(sizes):
    plain, careful = alarms(sizes, 1)
    assert plain > 0.05 and careful <= 0.01


@pytest.mark.simulation
def test_a_doubling_is_found_as_often_as_without_the_allowance():
    plain, careful = alarms((1000, 10_000), 2)
    assert careful >= plain - 0.02 >= 0.55


def test_the_dealing_is_a_permutation_test():
    random = np.random.default_rng(1)
    before, after = random.exponential(size=300) ** 2, random.exponential(size=1500) ** 2
    null = stats.permutation_test(
        (after, before), lambda a, b, axis: a.mean(axis) - b.mean(axis), n_resamples=4000, rng=random
    ).null_distribution
    change = widened(sampled(before), sampled(after, weight=40.0))
    reach = [change.difference - change.high, change.difference - change.low]
    assert reach == pytest.approx(np.quantile(null, [0.025, 0.975]), rel=0.1)


def test_copies_of_an_example_in_one_group_are_dealt_as_one():
    random = np.random.default_rng(2)
    sets = [squared_errors(random, n) for n in (200, 800)]
    copied = [sampled(np.repeat(losses, 5), np.repeat(range(len(losses)), 5)) for losses in sets]
    assert widened(*copied)[:3] == pytest.approx(widened(*map(sampled, sets))[:3])


def test_sets_without_errors_have_no_tail():
    assert widened(sampled(np.zeros(50)), sampled(np.zeros(50)))[:3] == (0, 0, 0)
