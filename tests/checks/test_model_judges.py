"""Baselines, and rankings that disagree."""

import pytest
from boresight.checks import models
from boresight.checks.models import ClassWeights
from boresight.checks.values import Comparison, Value


def names(findings):
    return [finding.check_name for finding in findings]


@pytest.mark.parametrize(
    ("auc", "found"),
    [
        ((0.3, 0.2, 0.4), ["inverted_scores"]),
        ((0.53, 0.48, 0.58), ["no_better_than_chance"]),
        ((0.53, 0.51, 0.55), []),
        ((0.8, 0.45, 0.95), []),
    ],
)
def test_auc_against_chance(auc, found):
    assert names(models.against_chance(Value("dev", "A", "auc", *auc, 100), "cat")) == found


@pytest.mark.parametrize(("high", "words"), [(0.499, "does worse"), (0.506, "does no better")])
def test_only_a_clear_gap_is_called_worse_than_chance(high, words):
    [found] = models.against_chance(Value("dev", "A", "auc", 0.498, 0.49, high, 100), "cat")
    assert f"{words} than chance" in found.message


def test_error_against_the_majority():
    weights = ClassWeights([90, 10], [90, 10], [90, 10], [90, 10])
    (found,) = models.against_majority(
        Value("dev", "A", "error", 0.09, 0.05, 0.16, 100), ["dog", "cat"], weights
    )
    assert found.bound == pytest.approx(0.1) and "'dog'" in found.message
    assert not names(
        models.against_majority(Value("dev", "A", "error", 0.02, 0, 0.07, 100), ["dog", "cat"], weights)
    )


@pytest.mark.parametrize(
    ("w", "w2", "alone"), [([2, 6], [2, 18], True), ([2, 2], [2, 2], False), ([2, 6], [2, 26], False)]
)
def test_weights_that_differ_by_class_alone(w, w2, alone):
    """Two examples a class, weighing 1, 1 and then 3, 3 or 1, 1 or 1, 5."""
    assert ClassWeights([2, 2], w, w2, [2, 2]).differ_by_class_alone is alone


def test_metrics_disagree_only_past_a_tie():
    badness = {"auc": {"A": 0.2, "B": 0.1}, "f1": {"B": 0.1, "A": 0.1}, "mcc": {"B": 0.1}}
    (found,) = models.disagreement("dev", "error", "A", badness)
    assert found.message.endswith("A is best by error, but B by auc.")


def test_a_reversal_is_significant_large_enough_and_against_the_best():
    def row(slice, difference, p_adjusted=0.01, n=100):
        return Comparison(
            "dev", "device", slice, slice, "error", "A", "B", True, n, difference, p_adjusted=p_adjusted
        )

    rows = [row("tv", 0.05), row("web", 0.1), row("ios", -0.1), row("car", 0.2, 0.2), row("watch", 0.3, n=5)]
    assert [found.slice for found in models.reversals(rows, "A", "lower", 0.05, 30)] == ["web", "tv"]
    assert [found.slice for found in models.reversals(rows, "A", "higher", 0.05, 30)] == ["ios"]
    assert not names(models.reversals(rows, "A", "zero", 0.05, 30))


def test_folds_that_a_model_scored_in_part():
    sizes = {("A", "1"): 10, ("A", "2"): 10, ("B", "1"): 9, ("B", "2"): 10, ("C", "1"): 10}
    assert [found.model for found in models.incomplete_folds("dev", "ABC", sizes)] == ["B", "C"]
