"""Seeded simulations of how often intervals hold the truth, and tests cry wolf. docs/methods.md has the figures."""

import numpy as np
import pytest
from boresight.pipeline.measure import comparisons
from boresight.pipeline.measure.intervals import INDEPENDENT, wilson
from boresight.pipeline.measure.metric import Estimate, Tally
from boresight.pipeline.measure.metrics import lookup
from boresight.pipeline.measure.sampling import Sampling
from boresight.pipeline.measure.tallies import Ranks, Rows, Sums
from scipy import stats

N = 500


def classified(random, n, classes, share, weight):
    """Tagged examples are wrong 30% of the time, and others 5%."""
    tagged, actual = random.random(n) < share, random.integers(classes, size=n)
    wrong = random.random(n) < np.where(tagged, 0.3, 0.05)
    predicted = (actual + wrong * random.integers(1, classes, n)) % classes
    return Rows(np.where(tagged, weight, 1.0), actual, 1 - np.eye(classes), {"predicted": predicted})


def tally(rows):
    columns = {"actual": rows.actual, "predicted": rows.columns.get("predicted"), "n": np.ones(len(rows))}
    sums = Sums(columns | {"w": rows.w, "w2": rows.w**2, "w_max": rows.w, "s": columns["n"]}, rows.costs)
    return Tally(sums, tuple(map(str, range(len(rows.costs)))), {})


def coverage(names, classes, share, weight, runs):
    random = np.random.default_rng(0)
    population = classified(random, 2_000_000, classes, share, weight)
    truths = {name: lookup(name).linearise(population).value for name in names}
    covered = dict.fromkeys(names, 0)
    for _ in range(runs):
        drawn = tally(classified(random, N, classes, share, weight))
        for name in names:
            estimate = lookup(name).estimate(drawn, 1, INDEPENDENT)
            covered[name] += estimate.low <= truths[name] <= estimate.high
    print(classes, share, weight, {name: count / runs for name, count in covered.items()})
    return min(covered.values()) / runs


@pytest.mark.parametrize(("share", "weight"), [(0.02, 10), (0.05, 10), (0.02, 100), (0.05, 100)])
@pytest.mark.simulation
def test_shares(share, weight):
    assert coverage(["error", "precision", "recall"], 2, share, weight, 1000) >= 0.92


@pytest.mark.parametrize("weight", [1, 10])
@pytest.mark.parametrize(
    ("classes", "names"), [(2, ["f1", "mcc", "cost"]), (5, ["macro_f1", "macro_recall", "mcc"])]
)
@pytest.mark.simulation
def test_drawn_matrices(classes, names, weight):
    assert coverage(names, classes, 0.03, weight, 400) >= 0.92


def test_unit_weights_give_plain_wilson():
    rows = classified(np.random.default_rng(0), N, 2, 0, 1)
    errors = int((rows.actual != rows.columns["predicted"]).sum())
    estimate = lookup("error").estimate(tally(rows), 1, INDEPENDENT)
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.binomtest(errors, N).proportion_ci(method="wilson")
    )


def scored(random, n):
    tagged, actual = random.random(n) < 0.05, random.integers(2, size=n)
    scores = [random.normal(actual * np.where(tagged, 0.7, 1.5)) for _ in range(2)]
    return [Rows(np.where(tagged, 10.0, 1.0), actual, 1 - np.eye(2), {"score": score}) for score in scores]


@pytest.mark.simulation
def test_auc_and_its_paired_test():
    random, auc, runs = np.random.default_rng(0), lookup("auc"), 1500
    truth = auc.linearise(scored(random, 1_000_000)[0]).value
    covered = alarms = 0
    for _ in range(runs):
        a, b = scored(random, N)
        rows = a.take(np.argsort(-a.columns["score"]))
        sides = (rows.w * rows.actual, rows.w * (1 - rows.actual))
        (ranked,) = auc.reduce(Ranks(rows.columns["score"], *sides, *(side**2 for side in sides), *sides))
        estimate = auc.estimate(
            Tally(tally(a).sums, ("0", "1"), {(auc.of.__name__, 1): ranked}), 1, INDEPENDENT
        )
        covered += estimate.low <= truth <= estimate.high
        first, second = auc.linearise(a), auc.linearise(b)
        gap = first.influence - second.influence
        alarms += (
            comparisons.paired_influences(first.value - second.value, gap, a.w, Sampling(), False).p_value
            < 0.05
        )
    print(covered / runs, alarms / runs)
    assert covered / runs >= 0.93
    assert alarms / runs <= 0.07


@pytest.mark.parametrize(("share", "weight"), [(0.02, 10), (0.05, 10), (0.02, 100), (0.05, 1)])
@pytest.mark.simulation
def test_paired_error_at_the_break_even(share, weight):
    """A errs on tagged examples and B on others, by just so much that they tie under the weight."""
    random, runs, alarms = np.random.default_rng(0), 4000, 0
    for _ in range(runs):
        tagged = random.random(N) < share
        a = random.random(N) < np.where(tagged, 0.1, 0.02)
        b = random.random(N) < np.where(tagged, 0.0, 0.02 + 0.1 * share * weight / (1 - share))
        w, d = np.where(tagged, weight, 1.0), a * 1.0 - b
        sums = comparisons.PairSums(w.sum(), w @ w, w.max(), w @ d, w**2 @ d, w**2 @ d**2)
        alarms += comparisons.paired_means(sums, 1.0).p_value < 0.05
    print(share, weight, alarms / runs)
    assert alarms / runs <= 0.07


def test_five_disagreements_one_way_are_weak_evidence():
    """The exact sign test gives 0.0625."""
    assert 0.04 < comparisons.paired_means(comparisons.PairSums(5, 5, 1, 5, 5, 5), 1.0).p_value < 0.0625


def test_a_partial_sample_estimates_the_variance_of_groups():
    random = np.random.default_rng(0)
    groups = np.repeat(range(20_000), 10)
    influence = random.normal(size=20_000)[groups] + random.normal(size=len(groups))
    drawn = random.random(len(groups)) < 0.1
    sampling = Sampling(0.1, groups).take(drawn)
    # Influences on a sample are larger than on the whole by one over the rate.
    estimate = (
        sampling.variance(influence[drawn] * 10)
        * sampling.design(influence[drawn], np.ones(drawn.sum())).effect
    )
    assert estimate == pytest.approx((np.bincount(groups, influence) ** 2).sum(), rel=0.08)


def by_users(random, groups):
    """Users differ in how often a model errs on them: 15.5% on average, and half of them under 12%."""
    chances = stats.logistic.cdf(random.normal(-2, 1, groups.max() + 1))
    wrong = (random.random(len(groups)) < chances[groups]).astype(int)
    return Rows(np.ones(len(groups)), np.zeros(len(groups), int), 1 - np.eye(2), {"predicted": wrong})


@pytest.mark.parametrize("exponent", [0, 1.0, 1.3])
@pytest.mark.simulation
def test_groups_of_very_unequal_size(exponent):
    """500 users, whose 5,000 examples follow Zipf's law."""
    random, error, runs = np.random.default_rng(0), lookup("error"), 1000
    shares = 1 / np.arange(1, 501) ** exponent
    groups = np.repeat(range(500), np.maximum(np.round(5000 * shares / shares.sum()), 1).astype(int))
    truth, sampling = stats.norm(-2, 1).expect(stats.logistic.cdf), Sampling(1.0, groups)
    covered = alarms = 0
    for _ in range(runs):
        a, b = by_users(random, groups), by_users(random, groups)
        estimate = error.estimate(tally(a), 1, error.design(a, 1, sampling))
        covered += estimate.low <= truth <= estimate.high
        first, second = error.linearise(a), error.linearise(b)
        gap = first.influence - second.influence
        alarms += (
            comparisons.paired_influences(first.value - second.value, gap, a.w, sampling, True).p_value < 0.05
        )
    print(exponent, covered / runs, alarms / runs)
    assert covered / runs >= 0.925
    assert alarms / runs <= 0.07


def test_the_variance_of_groups_is_the_jackknifes():
    random = np.random.default_rng(0)
    groups = np.repeat(range(6), [40, 9, 5, 3, 2, 1])
    values, w = random.normal(size=60), random.uniform(1, 3, 60)
    mean = np.average(values, weights=w)
    without = np.array([np.average(values[groups != g], weights=w[groups != g]) for g in range(6)])
    influence, sampling = w * (values - mean) / w.sum(), Sampling(1.0, groups)
    variance = sampling.variance(influence) * sampling.design(influence, w).effect
    assert variance == pytest.approx(5 / 6 * ((without - mean) ** 2).sum())


def test_unpaired_difference_is_newcombes():
    """56/70 against 48/80, worked in Newcombe (1998), Statistics in Medicine 17:873."""
    a, b = (Estimate(hits / n, *wilson(hits / n, n)) for hits, n in ((56, 70), (48, 80)))
    assert comparisons.unpaired(a, b)[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


def test_corrected_t_test_widens_the_plain_one():
    differences = np.array([0.02, 0.01, 0.03, -0.01, 0.02])
    statistic = stats.ttest_1samp(differences, 0).statistic / np.sqrt(1 + 5 / 4)
    assert comparisons.across_folds(differences).p_value == pytest.approx(2 * stats.t.sf(statistic, 4))


def test_holm():
    assert comparisons.holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
