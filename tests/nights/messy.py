"""Nights on which two things are the matter, or the evidence is scarce or comes in an odd shape."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from projects import DATE

from .making import EVERY_COLUMN, Outcome, classified, examples, guessed


def searches(random, dataset, n, skills, served=None):
    """Ten results for each query, and one file of judgments. A model's skill is what relevance adds to its scores."""
    relevance = (random.random(n * 10) < 0.25) | (np.arange(n * 10) % 10 == 0)
    queries = np.repeat([f"{dataset}-{number}" for number in range(n)], 10)
    results = pl.DataFrame({"query": queries, "item": np.tile(np.arange(10), n)})
    parts = {
        model: results.with_columns(model=pl.lit(model), score=random.normal(relevance * skill))
        for model, skill in skills.items()
    }
    if served is not None:
        parts = {model: part.filter(np.repeat(served == model, 10)) for model, part in parts.items()}
    return {"predictions": pl.concat(parts.values()), "labels": results.with_columns(relevance=relevance * 1)}


def search_arms(random):
    """Each ranker is measured on the queries that were routed to it, and the better one is promoted."""
    skills, served = {"A": 1.0, "B": 1.8}, random.choice(["A", "B"], 1200, p=[0.7, 0.3])
    dev, live = searches(random, "dev", 600, skills), searches(random, "live", 1200, skills, served)
    night = Outcome({"dev": dev, "production": live}, task="retrieval")
    ranked = live["predictions"].filter(model="B").join(live["labels"], on=["query", "item"])
    firsts = ranked.sort("score").group_by("query").agg(pl.col("relevance").reverse().arg_max() + 1)
    (row,) = night.rows("metrics", dataset="production", model="B", metric="mrr", segment="all")
    is_exact = row["value"] == pytest.approx((1 / firsts["relevance"]).mean()) and row["n"] == firsts.height
    is_quiet = not night.warns(check_name="unanswered_queries")
    return is_exact and is_quiet and night.verdict == "keep" and night.decision == ("promote", "B")


def search_arm_is_sorted_backwards(random):
    """B is better on dev, and is served in reverse order: a broken pipeline, and roll B back."""
    dev = searches(random, "dev", 400, {"A": 1.0, "B": 1.6})
    live = searches(random, "live", 800, {"A": 1.0, "B": -1.6}, random.choice(["A", "B"], 800))
    night = Outcome({"dev": dev, "production": live}, task="retrieval", champion="A")
    return night.verdict == "fix_pipeline" and night.decision == ("roll_back", "B")


def unlabelled_canary(random, output):
    """B is better on dev, and gives this output throughout its 0.8% of production."""
    errors, served = {"A": 0.2, "B": 0.1}, random.choice(["A", "B"], 8000, p=[0.992, 0.008])
    live = classified(random, "live", 8000, errors, served, classes=4).drop("label")
    live = live.with_columns(prediction=pl.when(model="B").then(output).otherwise("prediction"))
    datasets = {"dev": classified(random, "dev", 2000, errors, classes=4), "production": live}
    night = Outcome(datasets, task="multiclass", champion="A")
    is_named = night.warns(check_name="broken_column", model="B")
    return is_named and night.verdict == "fix_pipeline" and night.decision == ("stay", "A")


def canary_is_stuck(random):
    """A lead on dev does not promote a model that always names one class in production."""
    return unlabelled_canary(random, 0)


def canary_gives_only_nulls(random):
    """Its rows are all quarantined, and are too few to fail the run."""
    return unlabelled_canary(random, None)


def arm_logs_null_for_hard_examples(random):
    """B is as good as A, and only looks better because its hardest tenth is quarantined."""
    hard = random.random(12000) < 0.1
    errors = dict.fromkeys("AB", np.where(hard, 0.7, 0.02))
    live = classified(
        random, "live", 12000, errors, random.choice(["A", "B"], 12000, p=[0.92, 0.08]), hard=hard
    )
    live = live.with_columns(
        prediction=pl.when(~pl.col("hard") | (pl.col("model") == "A")).then("prediction")
    )
    night = Outcome({"production": live.drop("hard")}, champion="A")
    skipping = [(row["model"], row["value"]) for row in night.rows("findings", check_name="skips_examples")]
    share = live.filter(model="B")["hard"].mean()
    return skipping == [("B", pytest.approx(share))] and night.decision == ("stay", "A")


def best_shadow_fails_in_production(random):
    """B leads on dev and falls far behind as a shadow, while A holds. New sets would hide that."""
    dev = classified(random, "dev", 2000, {"A": 0.15, "B": 0.1})
    live = classified(random, "live", 3000, {"A": 0.15, "B": 0.4})
    night = Outcome({"dev": dev, "production": live}, champion="A")
    return night.verdict == "fix_pipeline" and night.decision == ("stay", "A")


def lead_comes_of_overfitting_dev(random):
    """B was tuned on dev, and on test it is no better than A."""
    dev = classified(random, "dev", 2000, {"A": 0.15, "B": 0.03})
    test = classified(random, "test", 2000, {"A": 0.15, "B": 0.155})
    night = Outcome({"dev": dev, "test": test}, champion="A")
    return night.verdict == "change_sets" and night.decision == ("stay", "A")


def new_set_lacks_an_arms_predictions(random):
    """All labels are back, but B has scored few of dev's hard examples. It needs predictions, and no new draw."""

    def photos(dataset, served):
        blurry = random.random(3000) < 0.5
        errors = dict.fromkeys("AB", np.where(blurry, 0.3, 0.05))
        return classified(random, dataset, 3000, errors, served, blurry=blurry)

    dev = photos("dev", None).filter(
        (pl.col("model") == "A") | ~pl.col("blurry") | (random.random(6000) < 0.2)
    )
    live = photos("live", random.choice(["A", "B"], 3000))
    datasets = {"dev": {"predictions": dev, "min_labels": 3000}, "production": live}
    night = Outcome(datasets, champion="A", segments=["blurry"])
    return night.verdict == "inconclusive" and "predictions that B lacks" in night.run["next_step"]


def only_disagreements_are_reviewed(random):
    """Both models err on half of the labelled examples, and nothing has changed."""
    errors = {"A": 0.1, "B": 0.1}
    live = classified(random, "live", 4000, errors)
    live = live.with_columns(label=pl.when(pl.col("prediction").n_unique().over("id") > 1).then("label"))
    night = Outcome({"dev": classified(random, "dev", 3000, errors), "production": live}, champion="A")
    return night.warns(check_name="biased_labels", dataset="production") and not night.asks_for_change


def with_twenty_labels(random, error):
    live = classified(random, "live", 2000, {"A": error})
    live = live.with_columns(label=pl.when(pl.int_range(pl.len()) < 20).then("label"))
    return Outcome({"dev": classified(random, "dev", 3000, {"A": 0.05}), "production": live})


def twenty_labels_are_half_wrong(random):
    """They are under `min_n`, and the estimate sees no change, but that is no reason to keep."""
    return with_twenty_labels(random, 0.5).verdict == "inconclusive"


def twenty_labels_are_as_ever(random):
    """A few labels that look like dev's take nothing from the estimate."""
    return with_twenty_labels(random, 0.05).verdict == "keep"


def only_the_delayed_window_has_logs(random):
    """The logs stopped days ago, and last week's are fine."""
    last_week = dt.datetime.fromisoformat(str(DATE)) - dt.timedelta(days=7)
    live = classified(random, "live", 2000, {"A": 0.1}).with_columns(at=last_week)
    production = {"predictions": live, "window_days": 1, "label_delay_days": 7, "columns": {"time": "at"}}
    night = Outcome({"dev": classified(random, "dev", 2000, {"A": 0.1}), "production": production})
    return night.rows("metrics", dataset="production") and night.verdict == "inconclusive"


def with_plans(random, on_dev, live):
    def customers(dataset, plans):
        label = random.integers(0, 2, 2000)
        plan = random.choice(plans, 2000)
        return examples(dataset, label=label, prediction=guessed(random, label, 0.1), plan=plan)

    datasets = {"dev": customers("dev", on_dev), "production": customers("live", live).drop("label")}
    return Outcome(datasets, drift=EVERY_COLUMN)


def categories_change_case(random):
    """Two of three values are now in capitals, and so unknown to the model."""
    night = with_plans(random, ["free", "pro", "XL"], ["FREE", "PRO", "XL"])
    return night.verdict == "fix_pipeline" and night.warns(check_name="broken_column", column_name="plan")


def codes_turn_into_words(random):
    """What was 1, 2 and 3 is now spelled out."""
    night = with_plans(random, ["1", "2", "3"], ["free", "pro", "team"])
    return night.verdict == "fix_pipeline" and night.warns(check_name="broken_column", column_name="plan")


def categories_are_all_new(random):
    """New plans are no new spelling of the old ones."""
    return with_plans(random, ["free", "pro"], ["basic", "plus"]).verdict != "fix_pipeline"


KINDS = (
    search_arms,
    search_arm_is_sorted_backwards,
    canary_is_stuck,
    canary_gives_only_nulls,
    arm_logs_null_for_hard_examples,
    best_shadow_fails_in_production,
    lead_comes_of_overfitting_dev,
    new_set_lacks_an_arms_predictions,
    only_disagreements_are_reviewed,
    twenty_labels_are_half_wrong,
    twenty_labels_are_as_ever,
    only_the_delayed_window_has_logs,
    categories_change_case,
    codes_turn_into_words,
    categories_are_all_new,
)
