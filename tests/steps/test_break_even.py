import numpy as np
import polars as pl
import pytest
from boresight.pipeline.tally import patterns, sample, weights
from projects import findings, run_project
from rivals import COLUMNS, TASKS, rivals
from scipy import optimize, stats
from sklearn import metrics

ROW = np.arange(2000)


def weighed(folder, frame, task="binary", columns=COLUMNS, **target):
    return run_project(folder, frame, task=task, columns=columns, metric=target)


def crossings(result, tag="explicit"):
    return result.tables["break_even"].filter(tag=tag).to_dicts()


def sentences(result):
    return [row["message"] for row in findings(result, "break_even")]


@pytest.mark.parametrize(
    ("task", "primary"),
    [
        *((task, None) for task in TASKS),
        ("binary", "accuracy"),
        ("binary", "f1"),
        ("regression", "r2"),
        ("regression", "bias"),
    ],
)
def test_20_explicit_and_40_other_mistakes_against_100_break_even_at_exactly_3(tmp_path, task, primary):
    result = weighed(tmp_path, rivals(task), task, primary=primary)
    (row,) = crossings(result)
    assert (row["weight"], row["better_above"], row["current_weight"]) == (3, "B", 1)
    assert 1 < row["low"] < 3 < row["high"] < 10
    (sentence,) = sentences(result)
    assert sentence.startswith("B beats A once explicit examples weigh more than 3.0 (")
    assert sentence.endswith("). They weigh 1 now.")


def test_the_interval_is_where_the_paired_test_finds_no_difference(tmp_path):
    def statistic(x):
        w, d = np.where(ROW < 20, x, 1), np.isin(ROW, range(100, 140)) + (ROW < 20) - (ROW // 100 == 2) * 1.0
        return w @ d / np.sqrt(w**2 @ (d - w @ d / w.sum()) ** 2 + w.max() ** 2)

    z = stats.norm.ppf(0.975)
    (row,) = crossings(weighed(tmp_path, rivals()))
    ends = (
        optimize.brentq(lambda x: statistic(x) + z, 1, 3),
        optimize.brentq(lambda x: statistic(x) - z, 3, 99),
    )
    assert (row["low"], row["high"]) == pytest.approx(ends, rel=1e-9)


def test_the_chart_covers_the_weight_in_use_and_agrees_with_the_comparison_there(tmp_path):
    result = weighed(tmp_path, rivals(), weights={"Explicit": 7})
    points = result.tables["weight_gaps"]
    x = points["weight"].to_numpy()
    assert 25 <= len(x) <= 35
    assert x.min() < 1 and {3, 7} <= set(x)
    assert points["difference"].to_numpy() == pytest.approx((20 * x - 60) / (1980 + 20 * x))
    compared = result.tables["comparisons"].filter(segment="all", metric="error")
    ends = ("difference", "low", "high")
    assert points.filter(weight=7).select(ends).row(0) == pytest.approx(compared.select(ends).row(0))


@pytest.mark.parametrize(("primary", "scans"), [("error", 12), ("error", 1), ("balanced_accuracy", 12)])
def test_overlapping_tags_can_cross_twice(tmp_path, monkeypatch, primary, scans):
    """A's excess is 20 x + 20 + 70 - 40 max(x, 4): it rises through 0 at 3.5, and falls through it at 4.5."""
    monkeypatch.setattr(patterns, "TAGS_IN_A_SCAN", scans)
    monkeypatch.setattr(patterns, "MOST_TAGS_IN_A_SCAN", scans)
    tags = np.where(ROW < 20, "explicit", np.where(ROW < 60, "explicit;child", ""))
    frame = rivals(wrong={"A": [*range(20), *range(100, 190)], "B": range(20, 60)}, tag=tags)
    result = weighed(tmp_path, frame, primary=primary, weights={"child": 4})
    assert [(row["weight"], row["better_above"]) for row in crossings(result)] == [(3.5, "B"), (4.5, "A")]
    assert any("A is ahead again above 4.5" in sentence for sentence in sentences(result))


def test_it_says_when_no_weight_flips_the_order(tmp_path):
    result = weighed(tmp_path, rivals(wrong={"A": range(200, 210), "B": range(100)}))
    assert not crossings(result)
    assert sentences(result) == ["No weight of explicit puts B ahead of A. It weighs 1 now."]


def test_a_flip_that_rests_on_two_examples_has_no_upper_bound(tmp_path):
    (row,) = crossings(weighed(tmp_path, rivals(wrong={"A": range(2), "B": range(200, 300)})))
    assert (row["weight"], row["high"]) == (50, None)


@pytest.mark.parametrize("models", [["A", "B"], ["A"]])
def test_it_says_when_a_weight_cannot_move_the_metric(tmp_path, models):
    frame = rivals(tag=np.where((ROW < 40) & (ROW % 2 == 0), "explicit", ""))
    target = {"primary": "recall", "weights": {"explicit": 5}}
    result = run_project(tmp_path, frame, columns=COLUMNS, metric=target, models=models)
    assert sentences(result) == [
        "The weight of explicit cannot move recall in dev: it is the same at any weight."
    ]


@pytest.mark.parametrize(("harm", "noted"), [([1, 1, 10, 10], True), ([1, 10, 1, 1], False)])
def test_weights_that_follow_the_class_get_a_note_on_auc(tmp_path, harm, noted):
    frame = {"label": [0, 0, 1, 1], "score": [0.1, 0.6, 0.4, 0.9], "harm": harm}
    result = run_project(tmp_path, frame, columns={"weight": "harm"})
    assert any("cannot move" in sentence and "auc" in sentence for sentence in sentences(result)) == noted


def scored(n=1500):
    random, row = np.random.default_rng(0), np.arange(n)
    label, tagged = random.integers(2, size=n), row % 5 == 0
    skills = {"A": np.where(tagged, 0.3, 2), "B": np.where(tagged, 2.5, 1.2)}
    scores = {
        f"s_{m}": stats.norm.cdf(skill * (label - 0.5) + random.normal(size=n)) for m, skill in skills.items()
    }
    harm, tag = random.uniform(0.5, 2, n), np.where(tagged, "explicit", "")
    return pl.DataFrame({"id": row, "label": label, "tag": tag, "harm": harm, **scores})


ORACLES = {
    "auc": metrics.roc_auc_score,
    "log_loss": metrics.log_loss,
    "mcc": lambda y, s, sample_weight: metrics.matthews_corrcoef(y, s >= 0.5, sample_weight=sample_weight),
}
SCORED = {"score": "s_{model}", "weight": "harm"}


@pytest.mark.parametrize("primary", ORACLES)
def test_scikit_learn_finds_the_models_tied_at_the_break_even(tmp_path, primary):
    frame = scored()
    (row,) = crossings(weighed(tmp_path, frame, columns=SCORED, primary=primary))
    w = frame["harm"].to_numpy() * np.where(frame["tag"] == "explicit", row["weight"], 1)
    a, b = (
        ORACLES[primary](frame["label"], frame[name].to_numpy(), sample_weight=w) for name in ("s_A", "s_B")
    )
    assert a == pytest.approx(b, rel=1e-9)


def test_a_break_even_from_a_sample_says_about_and_has_a_wider_interval(tmp_path, monkeypatch):
    (whole,) = crossings(weighed(tmp_path, scored(6000), columns=SCORED, primary="auc"))
    monkeypatch.setattr(weights, "MOST_ROWS", 800)
    monkeypatch.setattr(sample, "WHOLE", 1000)
    monkeypatch.setattr(sample, "DRAWN", 3000)
    result = weighed(tmp_path, scored(6000), columns=SCORED, primary="auc")
    (row,) = crossings(result)
    assert row["low"] < whole["low"] < whole["weight"] < whole["high"] < row["high"]
    assert "more than about" in sentences(result)[0]


@pytest.mark.parametrize("primary", ["error", "f1"])
def test_copies_within_a_group_add_no_certainty(tmp_path, primary):
    frame = rivals(n=400, wrong={"A": [*range(20), *range(100, 140)], "B": range(200, 300)})
    copies = pl.concat([frame] * 5).with_columns(user="id", id=pl.int_range(2000))
    (once,), (naive,), (grouped,) = (
        crossings(weighed(tmp_path, data, columns=columns, primary=primary))
        for data, columns in ((frame, COLUMNS), (copies, COLUMNS), (copies, COLUMNS | {"group": "user"}))
    )
    assert once["low"] + 0.5 < naive["low"] < naive["high"] < once["high"] - 1
    assert (grouped["low"], grouped["high"]) == pytest.approx((once["low"], once["high"]), rel=0.1)
