import numpy as np
import pytest
from boresight.pipeline.measure.thresholds import Aim, Point, TradeOff, intervals_at
from sklearn.metrics import confusion_matrix

AIMS = [
    Aim("f1"),
    Aim("cost"),
    Aim("recall", min_precision=0.8),
    Aim("recall", min_precision=1),
    Aim("precision", min_recall=0.9),
    Aim("recall", max_fpr=0.1),
    Aim("recall", max_fpr=0),
    Aim("f1", min_precision=0.75, min_recall=0.7),
    Aim("cost", max_fpr=0.3),
]


def examples(seed):
    random = np.random.default_rng(seed)
    label = random.random(80) < 0.4
    return label, (random.normal(size=80) + 1.3 * label).round(1), random.choice([0, 1, 1, 2.5, 10], 80)


def trade_off(label, score, weight):
    return TradeOff(score, weight * label, weight * ~label, false_positive_cost=2, false_negative_cost=5)


def by_scikit_learn(label, score, weight, threshold):
    predicted = score >= (np.inf if threshold is None else threshold)
    tn, fp, fn, tp = confusion_matrix(label, predicted, sample_weight=weight).ravel()
    precision = tp / (tp + fp) if tp + fp else None
    cost = (2 * fp + 5 * fn) / weight.sum()
    return Point(threshold, precision, tp / (tp + fn), fp / (fp + tn), 2 * tp / (2 * tp + fp + fn), cost)


@pytest.mark.parametrize("seed", range(8))
def test_the_choice_is_the_best_of_every_threshold_tried_in_turn(seed):
    label, score, weight = examples(seed)
    points = [by_scikit_learn(label, score, weight, each) for each in (None, *set(score[weight > 0]))]
    for aim in AIMS:
        allowed = [
            point
            for point in points
            if (aim.min_precision is None or (point.precision or 0) >= aim.min_precision)
            and point.recall >= (aim.min_recall or 0)
            and (aim.max_fpr is None or point.fpr <= aim.max_fpr)
        ]
        sign = -1 if aim.best == "cost" else 1
        best = max(allowed, key=lambda p: (sign * getattr(p, aim.best), p.recall, -p.fpr), default=None)
        assert trade_off(label, score, weight).choose(aim) == (best and pytest.approx(best, abs=1e-12))


@pytest.mark.parametrize("threshold", [None, -99, 0.25, 0.3, 99])
def test_a_threshold_from_elsewhere_gives_what_applying_it_would(threshold):
    label, score, weight = examples(20)
    expected = by_scikit_learn(label, score, weight, threshold)
    assert trade_off(label, score, weight).at(threshold)[1:] == pytest.approx(expected[1:])


def test_a_case_worked_by_hand():
    curve = TradeOff([0.9, 0.7, 0.4, 0.1], positive=[3, 1, 1, 0], negative=[0, 1, 2, 2])
    assert curve.choose(Aim("recall", min_precision=0.8)) == pytest.approx((0.7, 0.8, 0.8, 0.2, 0.8, 0.2))
    assert curve.choose(Aim("precision", min_recall=1))[:2] == (0.4, 5 / 8)


def test_a_limit_that_is_met_exactly_is_kept_whatever_the_rounding():
    curve = TradeOff([0.9, 0.8, 0.1], positive=[0.7, 0.2, 0], negative=[0, 0.1, 5])
    assert curve.choose(Aim("recall", min_precision=0.9)).threshold == 0.8


def test_calling_nothing_positive_can_cost_least():
    curve = TradeOff([0.9, 0.1], positive=[1, 0], negative=[1, 1], false_positive_cost=100)
    assert curve.choose(Aim("cost")) == (None, None, 0, 0, 0, 1 / 3)


@pytest.mark.parametrize(("positive", "negative"), [([1, 1], [0, 0]), ([0, 0], [1, 1]), ([0, 0], [0, 0])])
def test_one_class_gives_no_choice(positive, negative):
    assert TradeOff([0.2, 0.8], positive, negative).choose(Aim("f1")) is None


def test_an_aim_out_of_reach_gives_no_choice():
    assert TradeOff([0.5], [1], [1]).choose(Aim("recall", min_precision=0.6)) is None


def test_an_undefined_share_has_no_interval():
    one = np.ones(1)
    tally = {"score": one, "positive": one, "positive_w2": one, "negative": 0 * one, "negative_w2": 0 * one}
    assert intervals_at(None, tally, 0).keys() == {"recall"}
    assert intervals_at(1, tally, 0).keys() == {"precision", "recall"}


@pytest.mark.parametrize(
    ("n", "share", "weight", "recalls"), [(400, 0.02, 20, (0.6, 0.95)), (1000, 0.01, 100, (0.8, 0.97))]
)
@pytest.mark.simulation
def test_intervals_cover_where_a_few_heavy_examples_are_missed_more_often(n, share, weight, recalls):
    random, covered = np.random.default_rng(0), []
    truth = np.average(recalls, weights=[share * weight, 1 - share])
    for _ in range(1000):
        heavy = random.random(n) < share
        found, w = random.random(n) < np.where(heavy, *recalls), np.where(heavy, weight, 1.0)
        tally = {
            "score": 1.0 * found,
            "positive": w,
            "positive_w2": w**2,
            "negative": 0 * w,
            "negative_w2": 0 * w,
        }
        low, high = intervals_at(1, tally, w.max() - w.mean())["recall"]
        covered.append(low <= truth <= high)
    print(f"covers {np.mean(covered)}")
    assert 0.92 <= np.mean(covered) <= 0.99
