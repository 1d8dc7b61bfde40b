"""`threshold --confident`, on simulated scores whose true precision, recall and false positive rate are known."""

import numpy as np
import pytest
from boresight.pipeline.measure.confident import Confidence
from boresight.pipeline.measure.thresholds import Aim, Point, TradeOff, intervals_at
from scipy import special, stats

# Each kind of example is (is positive, share of the examples, weight, mean score). Scores are normal.
EVEN = [(True, 0.4, 1, 2.5), (False, 0.6, 1, 0)]
RARE = [(True, 0.02, 1, 4), (False, 0.98, 1, 0)]
HEAVY = [(True, 0.39, 1, 3), (True, 0.01, 10, 2), (False, 0.58, 1, 0), (False, 0.02, 10, 1)]
THINNED = [(True, 0.5, 1, 4), (False, 0.5, 20, 0)]  # one negative in twenty was labelled
RARE_AND_THINNED = [(True, 0.05, 1, 4), (False, 0.95, 20, 0)]
PRECISE, SENSITIVE, SPECIFIC = (
    Aim("recall", min_precision=0.8),
    Aim("precision", min_recall=0.8),
    Aim("recall", max_fpr=0.05),
)
ALL = Aim("f1", min_precision=0.8, min_recall=0.8, max_fpr=0.12)


def confidence_of(score, label, weight):
    tally = {"score": score, "positive": weight * label, "negative": weight * ~label}
    tally |= {f"{side}_w2": tally[side] ** 2 for side in ("positive", "negative")}
    curve, unseen = TradeOff(score, tally["positive"], tally["negative"]), weight.max() - weight.mean()
    return Confidence(curve, tally, unseen), curve, lambda point: intervals_at(point.threshold, tally, unseen)


def drawn(kinds, n, random):
    label, share, weight, mean = map(np.array, zip(*kinds, strict=True))
    kind = random.choice(len(kinds), n, p=share)
    return confidence_of(random.normal(mean[kind]), label[kind], 1.0 * weight[kind])


def truth(kinds, threshold):
    label, share, weight, mean = map(np.array, zip(*kinds, strict=True))
    whole = share * weight
    passed = whole * special.ndtr(mean - (np.inf if threshold is None else threshold))
    tp, fp = passed[label].sum(), passed[~label].sum()
    precision = tp / (tp + fp) if tp else None
    return Point(threshold, precision, tp / whole[label].sum(), fp / whole[~label].sum(), None, None)


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("kinds", "n", "aim"),
    [
        *((EVEN, 1000, aim) for aim in (PRECISE, SENSITIVE, SPECIFIC, ALL)),
        *((RARE, 3000, aim) for aim in (PRECISE, SENSITIVE)),
        *((HEAVY, 1000, aim) for aim in (PRECISE, SENSITIVE, SPECIFIC)),
        (THINNED, 2000, PRECISE),
        (RARE_AND_THINNED, 2000, Aim("recall", min_precision=0.3)),
    ],
)
def test_the_true_value_meets_the_aim_where_the_estimate_alone_often_misses(kinds, n, aim):
    random, met, met_by_estimate = np.random.default_rng(0), [], []
    for _ in range(400):
        confidence, curve, intervals = drawn(kinds, n, random)
        if point := confidence.choose(aim):
            assert aim.is_kept_within(intervals(point))
            met.append(aim.is_kept_by(truth(kinds, point.threshold)))
        met_by_estimate.append(aim.is_kept_by(truth(kinds, curve.choose(aim).threshold)))
    print(
        f"chose {len(met) / 400:.1%}, met {np.mean(met):.1%}, by the estimate {np.mean(met_by_estimate):.1%}"
    )
    assert len(met) > 280
    assert np.mean(met) >= 0.95
    assert np.mean(met_by_estimate) < np.mean(met)


@pytest.mark.simulation
def test_searching_many_thresholds_finds_none_by_luck():
    """Taking any threshold whose own 95% interval keeps the limit would be fooled far more often."""
    random, fooled, fooled_by_intervals = np.random.default_rng(0), 0, 0
    for _ in range(400):
        score, label = np.arange(1000.0)[::-1], random.random(1000) < 0.799
        fooled += confidence_of(score, label, np.ones(1000))[0].choose(PRECISE) is not None
        n = np.arange(1, 1001)
        fooled_by_intervals += any((np.cumsum(label) / n - 0.8) * np.sqrt(n / 0.16) > 1.96)
    print(f"fooled {fooled / 400:.1%}, by intervals {fooled_by_intervals / 400:.1%}")
    assert fooled / 400 <= 0.05 < fooled_by_intervals / 400


def test_recall_is_that_of_the_strictest_threshold_that_scipys_exact_interval_allows():
    score, label = np.arange(300.0), np.arange(300) >= 100
    found = min(k for k in range(201) if stats.binomtest(k, 200).proportion_ci().low >= 0.9)
    confidence, *_ = confidence_of(score, label, np.ones(300))
    assert confidence.accepted(Aim("precision", min_recall=0.9)).argmax() == found == 189


def test_wrong_labels_among_the_highest_scores_do_not_end_the_search():
    label = (np.arange(2000) >= 10) & (np.arange(2000) < 1000)
    point = confidence_of(-np.arange(2000.0), label, np.ones(2000))[0].choose(
        Aim("recall", min_precision=0.9)
    )
    assert point.recall == 1


def test_too_few_labels_get_a_looser_limit_and_a_number_of_labels():
    """All of 20 positives are found: Wilson's low end is 20 / (20 + 1.96²), and the exact one 0.025 ** (1 / 20)."""
    confidence, *_ = confidence_of(np.arange(40.0), np.arange(40) >= 20, np.ones(40))
    aim = Aim("precision", min_recall=0.95)
    assert confidence.choose(aim) is None
    assert confidence.strictest(aim, "min_recall") == 0.831
    assert confidence.strictest(Aim("recall", max_fpr=0.01), "max_fpr") == 0.169
    assert confidence.labels_needed(aim) == 4  # 60 are too few, and 73 would do
    assert confidence.labels_needed(Aim("precision", min_recall=1)) is None


def test_precision_allows_for_a_false_positive_of_the_class_that_was_sampled_down():
    """9 positives pass and no negative. Each of those stands for 100, so a single one would leave 9 / 109."""
    label = np.arange(3000) < 12
    score = np.where(np.arange(3000) < 9, 1.0, -np.arange(3000.0))
    confidence, curve, intervals = confidence_of(score, label, np.where(label, 1.0, 100.0))
    assert confidence.choose(Aim("recall", min_precision=0.5)) is None
    assert intervals(curve.at(1.0))["precision"][0] < 9 / 109


def test_recall_and_fpr_are_plain_shares_where_weights_go_by_class():
    score, label = np.arange(300.0), np.arange(300) >= 100
    confidence, curve, intervals = confidence_of(score, label, np.where(label, 1.0, 100.0))
    assert confidence.accepted(Aim("precision", min_recall=0.9)).argmax() == 189  # as with no weights
    assert intervals(curve.at(150.0))["recall"] == pytest.approx(
        stats.binomtest(150, 200).proportion_ci(method="wilson")
    )
    assert intervals(curve.at(90.0))["fpr"] == pytest.approx(
        stats.binomtest(10, 100).proportion_ci(method="wilson")
    )
