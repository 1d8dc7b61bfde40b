import numpy as np
import pytest
from boresight.pipeline.measure.metrics import lookup
from boresight.pipeline.measure.ordering import bins_at_positives, falling
from boresight.pipeline.measure.stretches import Stretches
from boresight.pipeline.measure.tallies import Ranks
from sklearn.metrics import average_precision_score, roc_auc_score

RANDOM = np.random.default_rng(0)
SCORES = {
    "signed": RANDOM.normal(size=600),
    "apart in their last bits": 0.5 + RANDOM.integers(0, 200, 600) * 2.0**-53,
    "extreme": RANDOM.choice([-np.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 1e308, np.inf], 600),
}


@pytest.mark.parametrize("shape", [(600,), (3, 200), (600, 1)])
@pytest.mark.parametrize("kind", SCORES)
def test_scores_fall_as_a_plain_sort_has_them(kind, shape):
    scores = SCORES[kind].reshape(shape)
    order, ordered = falling(scores)
    assert np.array_equal(ordered, np.sort(scores)[..., ::-1])
    assert np.array_equal(scores.take(order), ordered)
    assert np.array_equal(np.sort(order), np.arange(600).reshape(shape))


def test_negatives_share_a_bin_unless_a_positive_parts_them_or_ties():
    ordered = np.array([[9.0, 8, 7, 7, 6, 5], [5, 4, 3, 2, 2, 1]])
    positive = np.array([[0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1]], bool)
    assert bins_at_positives(ordered, positive).tolist() == [0, 2, 4, 6, 11]


def test_a_stretch_loses_no_digits_to_its_neighbours():
    stretches, values = Stretches([1, 2, 1]), np.array([1e30, 1, 2, 1e30])
    assert stretches.running(values).tolist() == [1e30, 1, 3, 1e30]
    assert stretches.running(values, backwards=True).tolist() == [1e30, 3, 2, 1e30]


@pytest.mark.parametrize("lengths", [[40, 40, 40], [70, 20, 30]])
@pytest.mark.parametrize(
    ("name", "oracle"), [("auc", roc_auc_score), ("average_precision", average_precision_score)]
)
def test_tallies_end_to_end_give_what_each_does_alone(name, oracle, lengths):
    random, metric = np.random.default_rng(1), lookup(name)
    label, w, score = random.integers(0, 2, 120), random.random(120), -np.arange(120.0)
    columns = (
        score,
        w * label,
        w * (1 - label),
        w * w * label,
        w * w * (1 - label),
        1.0 * label,
        1.0 - label,
    )
    for found, own in zip(metric.reduce(Ranks(*columns, lengths)), Stretches(lengths).places, strict=True):
        assert found.value == pytest.approx(oracle(label[own], score[own], sample_weight=w[own]))
        assert found.unweighted == pytest.approx(oracle(label[own], score[own]))
        assert found == pytest.approx(metric.reduce(Ranks(*(column[own] for column in columns)))[0])
