"""What a metric says of itself, so that its callers need not ask which task it is."""

from boresight.pipeline.measure.metrics import declared, lookup
from boresight.pipeline.tasks import TASKS


def test_a_metric_has_a_value_for_each_class_only_where_no_class_is_the_positive_one():
    by_class = {metric.name for metric in TASKS["multiclass"].metrics() if metric.for_each_class}
    assert by_class == {"precision", "recall", "f1", "fpr", "specificity", "auc", "average_precision"}
    assert TASKS["multiclass"].metric("F1").for_each_class
    for task in ("binary", "regression", "retrieval"):
        assert not any(metric.for_each_class for metric in TASKS[task].metrics([3]))


def test_a_metric_centres_labels_if_its_terms_use_the_centre():
    for metric in declared():
        assert metric.centres_labels == any("centre" in term for term in metric.terms.values())
    assert lookup("r2").centres_labels


def test_a_name_is_looked_up_with_its_cut_off_and_in_its_task():
    assert lookup("NDCG@7").term == "ndcg_at_7{m}"
    assert lookup("precision", "retrieval").needs == "ranking"
    assert lookup("precision", "binary").needs == "prediction"
    assert [lookup("ndcg@0"), lookup("ndcg@K"), lookup("mse", "binary")] == [None, None, None]
