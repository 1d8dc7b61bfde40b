"""The one way to write a number. Every expected text is worked by hand."""

import math
import random

import pytest
from boresight.checks.figures import (
    PLAIN,
    SHARE,
    between,
    counted,
    distance,
    listed,
    p_text,
    precise,
    probability,
    turned,
    whole,
)
from boresight.pipeline.figures import unit_of


@pytest.mark.parametrize(
    ("unit", "span", "text"),
    [
        (SHARE, (0.07425, 0.0588, 0.0943), "7.4% (5.9% to 9.4%)"),
        (SHARE, (0.4512, 0.3901, 0.5149), "45% (39% to 51%)"),
        (SHARE, (0.07425, 0.0731, 0.0754), "7.43% (7.31% to 7.54%)"),
        (SHARE, (0.003, 0.0001, 0.15), "0.3% (0.01% to 15%)"),
        (SHARE, (1, 0.9631, 1), "100% (96.3% to 100%)"),
        (SHARE, (0.98, 0.85, 0.9996), "98% (85% to 99.96%)"),
        (SHARE, (0.25, None, None), "25.0%"),
        (SHARE, (0.25, 0.25, 0.25), "25.0%"),
        (PLAIN, (0.91234, 0.9011, 0.9242), "0.912 (0.901 to 0.924)"),
        (PLAIN, (12.5, 9.87654, 101.234), "13 (10 to 101)"),
        (PLAIN, (123456.7, 120000.2, 127000.9), "123,500 (120,000 to 127,000)"),
        (PLAIN, (2161437, -628400, 4951275), "2,200,000 (-600,000 to 5,000,000)"),
        (SHARE, (0.46, 0, 1), "46% (0% to 100%)"),
        (PLAIN, (3.14e-5, 2.5e-5, 3.9e-5), "0.000031 (0.000025 to 0.000039)"),
        (PLAIN, (0.5, -1e-17, 0.9), "0.50 (0 to 0.90)"),
        (PLAIN, (2, 1, math.inf), "2.00 (1.00 to inf)"),
        (PLAIN, (None, None, None), "-"),
    ],
)
def test_an_interval_sets_the_digits(unit, span, text):
    assert unit.interval(*span) == text


def test_a_value_alone():
    shares = [0, 1e-17, 2e-6, 0.0025, 0.003, 0.03, 0.99996, 1 - 1e-16, 1, 12.5]
    texts = ["0%", "0%", "0.0002%", "0.25%", "0.3%", "3.0%", "99.996%", "100%", "100%", "1,250.0%"]
    assert [SHARE.value(share) for share in shares] == texts
    values = [0, 0.99996, 9.9996, -12.345, 1234567.8, 1.234e-5, 1.234e-12, 1.234e20]
    texts = ["0", "0.99996", "10.0", "-12.3", "1,234,568", "0.0000123", "1.23e-12", "1.23e+20"]
    assert [PLAIN.value(value) for value in values] == texts


def test_a_difference_of_shares_is_in_points():
    assert SHARE.difference(0.04425, 0.0288, 0.0643) == "4.4 points (2.9 to 6.4)"
    assert SHARE.difference(0.004, -0.011, 0.019) == "0.4 points (-1.1 to +1.9)"
    assert SHARE.difference(0.04425, sign=True) == "+4.4 points"
    assert PLAIN.difference(-0.0123, -0.02, -0.005, sign=True) == "-0.012 (-0.020 to -0.005)"


def test_a_setting_keeps_its_digits():
    assert [SHARE.exact(value) for value in (0.05, 0.07, 0.12345, 1)] == ["5%", "7%", "12.345%", "100%"]
    assert [PLAIN.exact(value) for value in (10.0, 0.1 + 0.2, 2500)] == ["10", "0.3", "2,500"]


def test_values_that_are_read_together_share_their_digits():
    unit = SHARE.column([(0.05, 0.04, 0.06), (0.004, 0.001, 0.008), (0.5, 0.46, 0.54), (None, None, None)])
    assert unit.interval(0.004, 0.001, 0.008) == "0.4% (0.1% to 0.8%)"
    assert SHARE.within(0.0588, 0.0943).value(0.03) == "3.0%"


@pytest.mark.parametrize("unit", [PLAIN, SHARE, SHARE.within(0.1, 0.9), PLAIN.within(0, 500)])
def test_values_that_differ_are_written_differently_and_in_order(unit):
    draw = random.Random(0)
    for _ in range(500):
        a = draw.choice([draw.random(), round(draw.random(), 2), 0, 1]) * 10 ** draw.randint(-3, 1)
        b = a + 10 ** draw.uniform(-8, 0)
        written = [float(unit.apart(a, b).value(v).strip("%").replace(",", "")) for v in (a, b)]
        assert written[0] < written[1], (a, b)


def test_the_noise_of_a_sum_does_not_decide_the_rounding():
    for value in (0.0745, 0.1235, 0.0625):
        nearby = [math.nextafter(value, 0), value, math.nextafter(value, 1)]
        assert len({SHARE.value(v) for v in nearby}) == len({PLAIN.value(v) for v in nearby}) == 1
    assert SHARE.apart(0.3, 0.1 + 0.2) == SHARE


def test_counts_distances_and_p_values():
    assert [distance(value) for value in (0.35, 8e-8, 0)] == ["0.350", "<0.001", "0"]
    assert (whole(12345), counted(1, "row"), counted(1200, "class", "classes")) == (
        "12,345",
        "1 row",
        "1,200 classes",
    )
    assert [probability(p) for p in (0.5, 0.0312, 0.00042, 0.00001)] == ["0.50", "0.031", "0.0004", "<0.0001"]
    assert (p_text(0.0312), p_text(0)) == ("p = 0.031", "p < 0.0001")


def test_a_metric_declares_whether_it_is_a_share():
    assert {unit_of(name) for name in ("error", "recall", "macro_recall", "recall@10", "mape")} == {SHARE}
    assert {unit_of(name) for name in ("auc", "log_loss", "f1", "cost", "ndcg@10", "latency")} == {PLAIN}


def test_the_positive_class_is_named_where_it_matters():
    names = [unit_of(name, "cat").named(name) for name in ("recall", "fpr", "error", "auc")]
    assert names == ["recall for class cat", "fpr for class cat", "error", "auc"]


def test_values_of_a_users_column():
    assert [between(2015, 2019), between(0.5, 0.5), between(0.123456, 25000)] == [
        "2015 to 2019",
        "0.5",
        "0.123 to 25,000",
    ]
    assert between(40.7128, 40.7139) == "40.713 to 40.714"
    assert [precise(value) for value in (0.07425, 1 / 3, 1234567.8, math.nan)] == [
        "0.07425",
        "0.333333",
        "1,234,568",
        "nan",
    ]


def test_sizes_and_lists():
    assert (turned((-2, -3, 1)), turned((2, -1, 3))) == ((2, -1, 3), (2, -1, 3))
    assert [listed("A"), listed("ABC"), listed("ABCDE", 2)] == ["A", "A, B and C", "A, B and 3 more"]
