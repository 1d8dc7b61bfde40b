import numpy as np
import polars as pl
import pytest
from boresight.pipeline.errors import BoresightError
from projects import findings, run_project
from rivals import COLUMNS, rivals

ROW = np.arange(2000)
DEVICE = np.where(ROW < 200, "Phone", np.where(ROW < 1990, "laptop", "tv"))


def gated(folder, *gates, task="binary", frame=None, **settings):
    """A is wrong on 60 of the 200 phones, and B on 100 of the 1,790 laptops. There are 10 televisions."""
    frame = rivals(task, device=DEVICE, floor=ROW % 2) if frame is None else frame
    settings = {"segments": ["device", ["device", "floor"]], **settings}
    return run_project(folder, frame, task=task, columns=COLUMNS, gates=list(gates), **settings)


def judged(result, *columns):
    return [tuple(row[column] for column in columns) for row in findings(result, "gate")]


def test_a_missed_gate_fails_the_run_with_its_value_limit_and_slice(tmp_path):
    result = gated(tmp_path, {"metric": "Error", "max": 0.1, "segment": "device"})
    missed = findings(result, "gate")[0]
    assert result.exit_status == 1
    assert missed["message"] == (
        "A's error on device = Phone in dev is 30% (24% to 37%) on 200 examples, and gate 1 asks for at most 10%."
    )
    assert judged(result, "severity", "model", "slice_keys", "metric", "value", "bound", "evidence_for") == [
        ("fail", "A", '{"device": "Phone"}', "error", 0.3, 0.1, None),
        ("warn", "A", '{"device": "tv"}', "error", 0.0, 0.1, "unchecked"),
        ("warn", "B", '{"device": "tv"}', "error", 0.0, 0.1, "unchecked"),
    ]


def test_a_value_on_the_limit_passes_and_one_just_past_it_shows_the_digits(tmp_path):
    on = {"metric": "accuracy", "min": 0.95, "max": 0.97}
    result = gated(tmp_path, on, {"metric": "error", "max": 0.05}, {"metric": "accuracy", "min": 0.950001})
    assert judged(result, "model", "bound") == [("B", 0.950001)]
    message = findings(result, "gate")[0]["message"]
    assert "is 95.0000% (" in message and "at least 95.0001%" in message


def test_severity_and_the_champion_turn_failures_into_warnings(tmp_path):
    gates = (
        {"metric": "error", "max": 0.01},
        {"metric": "error", "max": 0.02, "severity": "warn", "model": "A"},
    )
    result = gated(tmp_path, *gates, champion="A")
    assert judged(result, "model", "severity") == [("A", "fail"), ("B", "warn"), ("A", "warn")]
    assert gated(tmp_path, {"metric": "error", "max": 0.04}, champion="A").exit_status == 0


def test_a_confident_gate_fails_only_when_the_whole_interval_is_past_it(tmp_path):
    """Wilson's interval of 100 in 2,000 is 0.0413 to 0.0604."""
    limits = [
        ("error", "max", 0.042),
        ("error", "max", 0.041),
        ("accuracy", "min", 0.958),
        ("accuracy", "min", 0.959),
    ]
    result = gated(tmp_path, *({"metric": m, kind: bound, "confident": True} for m, kind, bound in limits))
    assert judged(result, "bound", "severity") == [
        (0.042, "info"),
        (0.041, "fail"),
        (0.958, "info"),
        (0.959, "fail"),
    ]


def test_worsening_is_against_the_champion_in_the_metrics_direction(tmp_path):
    gates = [{"metric": name, "max_worsening": 0.01} for name in ("error", "accuracy", "recall")]
    behind = gated(tmp_path, *gates, {"metric": "error", "max_worsening": 0.02}, champion="A")
    assert judged(behind, "model", "metric", "value") == [
        ("B", name, pytest.approx(0.02)) for name in ("error", "accuracy", "recall")
    ]
    on_phones = {"metric": "f1", "max_worsening": 0.1, "segment": "device", "slice": "phone"}
    assert judged(gated(tmp_path, *gates, on_phones, champion="B"), "model", "value") == [
        ("A", pytest.approx(0.3))
    ]


def test_worsening_of_bias_is_in_distance_from_zero(tmp_path):
    frame = pl.DataFrame({"label": ROW * 1.0, "pred_A": ROW + 1.0, "pred_B": ROW - 1.25, "pred_C": ROW - 3.0})
    gate = {"metric": "bias", "max_worsening": 0.5}
    result = gated(tmp_path, gate, task="regression", frame=frame, champion="A", segments=[])
    assert judged(result, "model", "value") == [("C", 2.0)]


def test_a_gate_on_a_metric_of_each_class_judges_each_or_the_named_one(tmp_path):
    """Of B's 100 mistakes, 34 are on class 2, which has 666 examples."""
    gates = ({"metric": "recall", "min": 0.95}, {"metric": "recall", "min": 0.96, "class": 1.0})
    result = gated(tmp_path, *gates, task="multiclass")
    assert judged(result, "model", "value") == [
        ("B", pytest.approx(632 / 666)),
        ("B", pytest.approx(634 / 667)),
    ]
    assert "for class 2 in dev" in findings(result, "gate")[0]["message"]


def test_segments_and_slices_match_as_they_are_typed(tmp_path):
    typed = [
        {"segment": " Device", "slice": "PHONE"},
        {"slice": "phone"},
        {"segment": "floor, DEVICE", "slice": "1.0, phone"},
        {"segment": ["device", "floor"], "slice": "Phone,0"},
        {"segment": "Tag", "slice": "Explicit", "dataset": "DEV"},
    ]
    result = gated(tmp_path, *({"metric": "error", "max": 0.1, **one} for one in typed), alarms={"min_n": 20})
    assert judged(result, "severity", "slice") == [
        ("fail", name) for name in ("Phone", "Phone", "Phone,1", "Phone,0", "explicit")
    ]


def test_what_is_absent_tonight_warns_and_never_passes(tmp_path):
    datasets = {
        "test": {"predictions": rivals(device=DEVICE, floor=ROW % 2).drop("pred_B")},
        "production": {"predictions": rivals(device=DEVICE, floor=ROW % 2).drop("label")},
    }
    gates = [
        {"metric": "error", "segment": "device", "slice": "watch", "dataset": "dev"},
        {"metric": "error", "model": "B"},
        {"metric": "error", "dataset": "production"},
        {"metric": "AUC", "dataset": "test"},
    ]
    gates = [
        *({"max": 1, **one} for one in gates),
        {"metric": "error", "max_worsening": 1, "dataset": "test"},
    ]
    found = findings(gated(tmp_path, *gates, datasets=datasets, champion="A"), "gate")
    reasons = [
        "no such slice",
        "no predictions",
        "no labelled examples",
        "gives no scores",
        "no model to compare",
    ]
    for row, reason in zip(found, reasons, strict=True):
        assert (row["severity"], row["evidence_for"], reason in row["message"]) == ("warn", "unchecked", True)


def test_train_is_judged_only_when_named(tmp_path):
    gates = ({"metric": "error", "max": 0.04}, {"metric": "error", "max": 0.045, "dataset": "train"})
    result = gated(
        tmp_path, *gates, datasets={"train": {"predictions": rivals(device=DEVICE, floor=ROW % 2)}}
    )
    assert judged(result, "dataset", "bound") == [("dev", 0.04), ("train", 0.045)]


@pytest.mark.parametrize(
    ("gate", "settings", "words"),
    [
        ({"segment": "devise"}, {}, r"gates\[1\].segment: 'devise' is not a segment. Did you mean 'device'"),
        ({"dataset": "test"}, {}, "dataset: 'test' is not a dataset"),
        ({"max_worsening": 0.1}, {}, "no champion"),
        ({"max_worsening": 0.1, "model": "A"}, {"champion": "A"}, "is the champion"),
        ({"class": "1"}, {}, "error has no value for each class"),
        ({"metric": "recall", "class": "0"}, {}, "of the positive class"),
        ({"metric": "recall", "min": 90, "max": 100}, {}, "write 90% as 0.9"),
        ({"metric": "aucc"}, {}, "Did you mean 'auc'"),
    ],
)
def test_a_gate_that_can_match_nothing_is_refused_before_files_are_read(tmp_path, gate, settings, words):
    with pytest.raises(BoresightError, match=words):
        gated(tmp_path, {"metric": "error", "max": 1, **gate}, frame="no such file.csv", **settings)
