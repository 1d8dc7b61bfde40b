"""A measure with `human` values, in whole runs on simulated grades."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import BoresightError
from boresight.pipeline.tally import sample
from projects import findings, metric, outcomes, run_project, value

N = 1200
MEASURES = {"good": {"better": "higher", "human": "human"}}


def graded(seed=0):
    """People like B better. The judge fails many of B's good answers, and few of A's. `truth` is for the tests."""
    rng, parts = np.random.default_rng(seed), []
    for model, rate, strictness in (("A", 0.6, 0.02), ("B", 0.75, 0.35)):
        truth = rng.random(N) < rate
        judge = np.where(truth, rng.random(N) > strictness, rng.random(N) < 0.05)
        parts.append(
            pl.DataFrame({"id": np.arange(N), "good": 1.0 * judge, "truth": 1.0 * truth}).with_columns(
                model=pl.lit(model),
                kind=pl.when(pl.col("id") < 12).then(pl.lit("rare")).otherwise(pl.lit("usual")),
            )
        )
    return pl.concat(parts).with_columns(human=pl.when(pl.col("id") % 3 == 0).then("truth"))


ROWS = graded().drop("truth")
REVIEWS = ROWS.drop_nulls("human").select("id", "model", "human")


def run(folder, predictions, measures=MEASURES, dev=None, **settings):
    datasets = {"dev": {"predictions": predictions, **(dev or {})}}
    return run_project(folder, task="scores", measures=measures, datasets=datasets, **settings)


def by_hand(rows, weight=None):
    """The line of people's values on the judge's, read at the judge's mean."""
    reviewed = rows.drop_nulls("human")
    a = reviewed["stands_for"].to_numpy() if "stands_for" in rows.columns else np.ones(reviewed.height)
    w = rows[weight].to_numpy() if weight else None
    a = a * reviewed[weight].to_numpy() if weight else a
    line = np.polyfit(reviewed["good"], reviewed["human"], 1, w=np.sqrt(a))
    return np.polyval(line, np.average(rows["good"], weights=w))


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    measures = {"good": MEASURES["good"] | {"percentiles": [50]}}
    gates = [{"metric": "good", "min": 0.68}, {"metric": "good_p50", "min": 0}]
    return run(tmp_path_factory.mktemp("judge"), ROWS, measures, segments=["kind"], gates=gates, champion="A")


def test_the_metric_is_corrected_and_both_sources_stand_beside_it(night):
    for model in "AB":
        own, found = ROWS.filter(model=model), metric(night, "good", model=model)
        assert found["value"] == pytest.approx(by_hand(own))
        assert found["low"] < graded().filter(model=model)["truth"].mean() < found["high"]
        assert (found["n"], found["support"], found["missing"]) == (N, N // 3, 0)
        assert value(night, "good_judge", model=model) == pytest.approx(own["good"].mean())
        people = metric(night, "good_human", model=model)
        assert (people["value"], people["n"]) == (pytest.approx(own["human"].mean()), N // 3)
        assert found["high"] - found["low"] < people["high"] - people["low"]


def test_a_slice_with_too_few_reviews_has_no_value_and_says_why(night):
    rare = metric(night, "good", model="A", slice="rare")
    assert rare["value"] is None and "10 human values" in rare["reason"] and "there are 4" in rare["reason"]
    usual = ROWS.filter(model="A", kind="usual")
    assert value(night, "good", model="A", slice="usual") == pytest.approx(by_hand(usual))


def test_comparisons_gates_and_the_decision_go_by_people(night):
    assert value(night, "good_judge", model="A") > value(night, "good_judge", model="B")
    row = night.tables["comparisons"].filter(metric="good", segment="all").row(0, named=True)
    assert row["difference"] == pytest.approx(
        value(night, "good", model="A") - value(night, "good", model="B")
    )
    assert row["paired"] and row["high"] < 0 and row["n"] == N // 3
    assert [found["model"] for found in findings(night, "gate") if found["severity"] == "fail"] == ["A"]
    assert (night.decision, night.decision_model) == ("promote", "B")


def test_a_judge_that_reverses_two_models_must_change(night):
    (found,) = findings(night, "judge_misranks")
    assert (found["model"], night.verdict) == ("B", "change_metric")
    assert "Mend the judge: read the reviews of B and A" in night.tables["runs"]["next_step"].item()


def test_sparse_reviews_are_not_missing_and_what_is_not_corrected_says_so(night):
    names = set(night.tables["findings"]["check_name"])
    assert not names & {
        "missing_values",
        "skips_examples",
        "biased_reviews",
        "quarantined",
        "too_few_reviews",
    }
    assert "by the judge alone" in metric(night, "good_p50", model="A")["reason"]
    assert [found["metric"] for found in findings(night, "uncorrected")] == ["good_p50"]


@pytest.mark.parametrize("input", ["reviews", "predictions", "labels", "features"])
def test_reviews_in_a_file_of_their_own_give_the_same_and_are_accounted_for(tmp_path, night, input):
    strays = pl.DataFrame(
        {"id": [N + 5, 0, 1, 1], "model": ["A", "C", "A", "A"], "human": [1.0, 1.0, 0.0, 1.0]}
    )
    reviews = pl.concat([REVIEWS, REVIEWS.head(1), strays]).with_columns(comment=pl.lit("fine"))
    inputs = {"predictions": [ROWS.drop("human")]}
    inputs.setdefault(input, []).append(reviews)
    result = run(tmp_path, inputs.pop("predictions"), dev=inputs)
    for model in "AB":
        ours, theirs = (metric(own, "good", model=model) for own in (result, night))
        assert [ours[key] for key in ("value", "low", "high")] == pytest.approx(
            [theirs[key] for key in ("value", "low", "high")]
        )
    counts = {name: n for name, n in outcomes(result, "reviews").items() if n}
    assert counts == {"used": REVIEWS.height, "duplicate": 1, "unmatched": 2, "quarantined": 2}
    assert outcomes(result)["used"] == ROWS.height
    assert set(result.tables["metrics"]["model"]) == {"A", "B"}


@pytest.mark.parametrize("is_apart", [False, True])
def test_a_column_for_each_model(tmp_path, is_apart):
    wide = ROWS.pivot("model", index="id", values=["good", "human"])
    measures = {"good": {"better": "higher", "value": "good_{model}", "human": "human_{model}"}}
    if is_apart:
        measures["good"]["human"] = "human"
        result = run(tmp_path, wide.select("id", "good_A", "good_B"), measures, {"reviews": REVIEWS})
    else:
        result = run(tmp_path, wide, measures)
    assert value(result, "good", model="B") == pytest.approx(by_hand(ROWS.filter(model="B")))


def failures_first():
    """What the judge fails is reviewed four times as often."""
    stands_for = pl.when(pl.col("good") == 0).then(2.0).otherwise(8.0)
    chosen = pl.col("id") % stands_for == 0
    return graded().select(
        "id",
        "model",
        "good",
        harm=1.0 + pl.col("id") % 5,
        human=pl.when(chosen).then("truth"),
        stands_for=pl.when(chosen).then(stands_for),
    )


def test_reviews_that_follow_the_grade_get_a_warning(tmp_path):
    result = run(tmp_path, failures_first().drop("stands_for", "harm"))
    assert [found["model"] for found in findings(result, "biased_reviews")] == ["A", "B"]


@pytest.mark.parametrize("is_apart", [False, True])
def test_a_sample_weight_beside_the_reviews_is_theirs(tmp_path, is_apart):
    rows = failures_first().with_columns(pl.when(pl.col("id") > 0).then("stands_for"))
    columns = {"sample_weight": "stands_for", "weight": "harm"}
    if is_apart:
        reviews = rows.drop_nulls("human").drop("good", "harm")
        result = run(tmp_path, rows.drop("human", "stands_for"), dev={"reviews": reviews}, columns=columns)
    else:
        result = run(tmp_path, rows, columns=columns)
    own = rows.filter(model="B").with_columns(pl.when(pl.col("id") > 0).then("human"))
    assert value(result, "good", model="B") == pytest.approx(by_hand(own, "harm"))
    assert value(result, "good_judge", model="B") == pytest.approx(
        np.average(own["good"], weights=own["harm"])
    )
    assert not findings(result, "biased_reviews") and not findings(result, "quarantined")
    assert [found["value"] for found in findings(result, "weightless_reviews")] == [1, 1]


def test_copies_within_a_group_add_no_certainty(tmp_path, night):
    copies = pl.concat(ROWS.with_columns(user="id", id=pl.col("id") + N * copy) for copy in range(4))
    result = run(tmp_path, copies, columns={"group": "user"})
    for table, where in (("metrics", {"model": "A"}), ("comparisons", {})):
        ours, theirs = (
            own.tables[table]
            .filter(metric="good", segment="all", **where)
            .select(pl.col("high") - pl.col("low"))
            .item()
            for own in (result, night)
        )
        assert ours == pytest.approx(theirs, rel=0.05)


def test_few_reviews_leave_the_verdict_open_and_production_is_never_the_judges_figure(tmp_path):
    few = ROWS.with_columns(pl.when(pl.col("id") < 45).then("human"))
    datasets = {"dev": {"predictions": few}, "production": {"predictions": graded(1).drop("truth", "human")}}
    result = run_project(tmp_path, task="scores", measures=MEASURES, datasets=datasets, segments=["kind"])
    assert (result.verdict, result.decision) == ("inconclusive", "stay")
    assert value(result, "good", model="A", dataset="production") is None
    counts = [(found["dataset"], found["value"]) for found in findings(result, "too_few_reviews")]
    assert sorted(counts) == [("dev", 15), ("dev", 15), ("production", 0), ("production", 0)]


@pytest.mark.parametrize(
    ("dev", "measures", "message"),
    [
        ({}, MEASURES, r"no column 'human', which measures.good.human names"),
        ({"reviews": REVIEWS.drop("model")}, MEASURES, "nothing says which model's output 'human' is of"),
        ({"reviews": REVIEWS.drop("id")}, MEASURES, "no column 'id', which tells which example"),
        ({"reviews": REVIEWS}, {"good": {"better": "higher"}}, "no measure reads them"),
    ],
)
def test_reviews_that_cannot_be_placed_are_refused(tmp_path, dev, measures, message):
    with pytest.raises(BoresightError, match=message):
        run(tmp_path, ROWS.drop("human"), measures, dev)


@pytest.mark.parametrize(("kept", "verdict"), [(1.0, "keep"), (0.7, "inconclusive")])
def test_a_judge_that_moves_in_a_production_without_reviews_is_a_doubt(tmp_path, kept, verdict):
    dev = ROWS.filter(model="A")
    live = dev.drop("human").with_columns(
        pl.col("id") + N, good=pl.col("good") * (pl.col("id") % 10 < 10 * kept)
    )
    datasets = {"dev": {"predictions": dev}, "production": {"predictions": live}}
    result = run_project(tmp_path, task="scores", measures=MEASURES, datasets=datasets, segments=["kind"])
    assert result.verdict == verdict
    assert ("has moved" in findings(result, "too_few_reviews")[0]["message"]) == (verdict != "keep")


def test_past_the_size_of_a_sample_every_review_still_counts(tmp_path, monkeypatch, night):
    monkeypatch.setattr(sample, "WHOLE", 500)
    monkeypatch.setattr(sample, "DRAWN", 200)
    result = run(tmp_path, ROWS)
    ours, theirs = (
        own.tables["comparisons"].filter(metric="good", segment="all").row(0, named=True)
        for own in (result, night)
    )
    assert ours["difference"] == pytest.approx(theirs["difference"])
    assert ours["high"] - ours["low"] == pytest.approx(theirs["high"] - theirs["low"], rel=0.1)
    assert result.verdict == "change_metric"


def test_with_every_output_reviewed_the_metric_is_peoples_mean(tmp_path):
    rows = graded().with_columns(human="truth").drop("truth")
    result = run(tmp_path, rows)
    assert value(result, "good", model="B") == pytest.approx(rows.filter(model="B")["human"].mean())
    assert findings(result, "judge_misranks") and not findings(result, "biased_reviews")


@pytest.mark.parametrize("columns", [{}, {"sample_weight": "inverse"}])
def test_as_many_reviews_of_a_small_slice_as_of_a_large_one_need_weights(tmp_path, columns):
    is_small = pl.col("id") < 200
    rows = graded().with_columns(kind=is_small, inverse=pl.when(is_small).then(2).otherwise(10))
    rows = rows.with_columns(human=pl.when(pl.col("id") % pl.col("inverse") == 0).then("truth")).drop("truth")
    found = findings(run(tmp_path, rows, segments=["kind"], columns=columns), "biased_reviews")
    assert [finding["value"] for finding in found] == pytest.approx([] if columns else [0.5, 0.5])


def test_reviewers_who_disagree_suggest_the_annotator(tmp_path):
    reviews = [
        REVIEWS.with_columns(reviewer=pl.lit("ann")),
        REVIEWS.head(60).with_columns(human=1 - pl.col("human"), reviewer=pl.lit("bob")),
    ]
    (found,) = findings(run(tmp_path, ROWS.drop("human"), dev={"reviews": reviews}), "conflicting_labels")
    assert found["value"] == 120 and 'annotator = "reviewer"' in found["action"]


def test_several_graders_are_tries_and_not_annotators(tmp_path):
    rows = pl.DataFrame({"id": [1, 1, 2, 2], "rater": ["a", "b"] * 2, "good": [1, 0, 1, 1]})
    measures = {"good": {"better": "higher"}}
    with pytest.raises(BoresightError, match="name their column with trial"):
        run(tmp_path, rows, measures, columns={"annotator": "rater"})
    assert value(run(tmp_path, rows, measures, columns={"trial": "rater"}), "good") == 0.75
