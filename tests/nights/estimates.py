"""Nights on which production has few labels or none, and the estimates must speak for it."""

import numpy as np
import polars as pl
from scipy.special import expit, softmax

from .making import EVERY_COLUMN, Outcome, by_model, classified, examples, guessed


def are_near(night, truth, within, **where):
    """Whether there are estimates, and all of them are near the truth."""
    found = night.estimates(**where)
    return bool(found) and all(abs(row["value"] - truth) < within for row in found)


def is_unchecked(night, column):
    return bool(night.rows("findings", column_name=column, evidence_for="unchecked"))


def claims(random, dataset, n, age=0.0, spread=1.0):
    """A calibrated model of fraud."""
    ages = random.normal(age, 1, n)
    score = expit(spread * (2 * ages + random.normal(-1, 1, n)))
    return examples(dataset, label=(random.random(n) < score) * 1, score=score, age=ages)


def nothing_changes(random):
    """Production is like dev, and has no labels. `keep`, and no estimate raises a doubt."""
    datasets = {"dev": claims(random, "dev", 4000), "production": claims(random, "live", 6000).drop("label")}
    return Outcome(datasets, drift=EVERY_COLUMN).verdict == "keep"


def a_harmless_segment_brings_more_positives(random):
    """Resellers grow from 20% to 50%. They are flagged more often, and as precisely. No change is asked for."""

    def orders(dataset, n, share):
        is_reseller = random.random(n) < share
        flagged = (random.random(n) < np.where(is_reseller, 0.6, 0.15)) * 1
        label = guessed(random, flagged, np.where(flagged, 0.2, 0.1))
        return examples(
            dataset, label=label, prediction=flagged, buyer=np.where(is_reseller, "reseller", "home")
        )

    datasets = {"dev": orders("dev", 4000, 0.2), "production": orders("live", 6000, 0.5).drop("label")}
    return Outcome(datasets, segments=["buyer"], metric={"primary": "precision"}).verdict == "keep"


def labels_clear_a_new_region(random):
    """A third of production is from a new region. A random third has labels, which show no change. `keep`."""

    def calls(dataset, n, regions):
        return classified(random, dataset, n, {"A": 0.2}, classes=3, region=random.choice(regions, n))

    live = calls("live", 15000, ["north", "south", "east"])
    live = live.with_columns(label=pl.when(pl.int_range(pl.len()) < 5000).then("label"))
    datasets = {"dev": calls("dev", 5000, ["north", "south"]), "production": live}
    night = Outcome(datasets, task="multiclass", segments=["region"])
    return night.verdict == "keep" and night.warns(check_name="uncovered")


def most_of_production_is_new(random):
    """Regression. Three quarters of production are of kinds that dev lacks. `change_sets`, and no figure."""

    def flats(dataset, kinds):
        price = random.normal(size=2000)
        kind = random.choice(kinds, 2000)
        return examples(dataset, label=price + random.normal(size=2000), prediction=price, kind=kind)

    datasets = {
        "dev": flats("dev", ["flat"]),
        "production": flats("live", ["flat", "barn", "boat", "shop"]).drop("label"),
    }
    night = Outcome(datasets, task="regression", segments=["kind"])
    return night.verdict == "change_sets" and not night.estimates()


def one_canary_row(random):
    """Scores get less sure, which nothing else shows, and B serves one example. `change_sets`, with A's true error."""
    dev, live = (claims(random, *own).drop("age") for own in (("dev", 4000, 0, 3), ("live", 6000, 0, 0.7)))
    truth = np.minimum(live["score"].to_numpy(), 1 - live["score"].to_numpy()).mean()
    dev = pl.concat(dev.with_columns(model=pl.lit(name)) for name in "AB")
    live = live.drop("label").with_columns(model=np.where(np.arange(6000) == 0, "B", "A"))
    night = Outcome({"dev": dev, "production": live}, champion="A")
    drifted = night.warns(check_name="joint_drift")
    return night.verdict == "change_sets" and drifted and are_near(night, truth, 0.06, model="A")


def each_arm_is_estimated_on_its_own_traffic(random):
    """Regression. B gets the long trips, on which errors are larger. Each has its own estimate, and the sets stay."""

    def trips(dataset, n):
        is_long = random.random(n) < 0.5
        predictions = {name: random.normal(0, np.where(is_long, 3, 1)) for name in "AB"}
        return (
            examples(dataset, label=np.zeros(n), distance=random.normal(20 + 10 * is_long, 1)),
            predictions,
            is_long,
        )

    dev, predictions, _ = trips("dev", 4000)
    live, served_predictions, is_long = trips("live", 6000)
    served = np.where(random.random(6000) < np.where(is_long, 0.9, 0.1), "B", "A")
    datasets = {
        "dev": by_model(dev, predictions),
        "production": by_model(live, served_predictions, served).drop("label"),
    }
    night = Outcome(datasets, task="regression", metric={"primary": "mae"}, drift=EVERY_COLUMN, champion="A")
    mae = (2 / np.pi) ** 0.5
    near = are_near(night, 1.2 * mae, 0.12, model="A") and are_near(night, 2.8 * mae, 0.2, model="B")
    return near and not night.asks_for_change


def searches_of(random, dataset, n, rare_share):
    """Two results a query. The relevant one is first for 90% of common queries, and 40% of rare ones."""
    is_rare = random.random(n) < rare_share
    queries = examples(dataset, value=np.where(is_rare, 10, 1) * random.uniform(1, 2, n)).rename(
        {"id": "query"}
    )
    first = (random.random(n) < np.where(is_rare, 0.4, 0.9)) * 1
    results = [
        queries.with_columns(item=pl.lit("a"), score=0.9, relevance=first),
        queries.with_columns(item=pl.lit("b"), score=0.1, relevance=1 - first),
    ]
    return pl.concat(results).with_columns(pl.col("score") + random.normal(0, 0.01, 2 * n))


def valuable_queries_get_commoner(random):
    """Retrieval. Only the weight column shows that hard queries go from 5% to 30%. `change_sets`, with the true MRR."""
    datasets = {
        "dev": searches_of(random, "dev", 4000, 0.05),
        "production": searches_of(random, "live", 3000, 0.3).drop("relevance"),
    }
    night = Outcome(datasets, task="retrieval", columns={"weight": "value"}, metric={"primary": "mrr"})
    truth = (0.7 * 0.95 + 3 * 0.7) / 3.7
    drifted = night.warns(check_name="drift", column_name="value")
    return night.verdict == "change_sets" and drifted and are_near(night, truth, 0.05)


def fraud_gets_rarer(random):
    """Each class looks as it did, and fraud falls from 25% to 6%. Not `keep`, and `prior_shift` has the precision."""

    def payments(dataset, n, share):
        label = (random.random(n) < share) * 1
        return examples(dataset, label=label, prediction=guessed(random, label, np.where(label, 0.2, 0.05)))

    datasets = {
        "dev": payments("dev", 12000, 0.25),
        "production": payments("live", 15000, 0.06).drop("label"),
    }
    night = Outcome(datasets, metric={"primary": "precision"})
    truth = 0.06 * 0.8 / (0.06 * 0.8 + 0.94 * 0.05)
    said = night.warns(check_name="estimates_disagree")
    return night.verdict != "keep" and said and are_near(night, truth, 0.1, method="prior_shift")


def the_hard_class_gets_commoner(random):
    """Multiclass. The hardest of three classes goes from 10% to 50%. Not `keep`, and `prior_shift` has the error."""
    errors = np.array([0.05, 0.05, 0.4])

    def animals(dataset, shares):
        label = random.choice(3, 8000, p=shares)
        return examples(dataset, label=label, prediction=guessed(random, label, errors[label], 3))

    datasets = {
        "dev": animals("dev", [0.45, 0.45, 0.1]),
        "production": animals("live", [0.25, 0.25, 0.5]).drop("label"),
    }
    night = Outcome(datasets, task="multiclass")
    return night.verdict != "keep" and are_near(night, 0.225, 0.05, method="prior_shift")


def twelve_columns_each_move_a_little(random):
    """Multiclass. Each feature moves by a fifth of its spread. Every estimate is within 0.03 of the true error."""

    def drawn(n, shift):
        x = random.normal(shift, 1, (n, 12))
        return x, softmax(np.outer(x.sum(axis=1) / 12**0.5, [1, 0]) + np.array([-1.5, 0]), axis=1)[:, 0]

    def documents(dataset, shift):
        x, error = drawn(8000, shift)
        return classified(
            random, dataset, 8000, {"A": error}, classes=4, **{f"x{k}": x[:, k] for k in range(12)}
        )

    datasets = {"dev": documents("dev", 0), "production": documents("live", 0.2).drop("label")}
    night = Outcome(datasets, task="multiclass", drift=EVERY_COLUMN)
    return night.verdict == "change_sets" and are_near(night, drawn(100_000, 0.2)[1].mean(), 0.03)


def cost_differs_by_model(random):
    """Only the cheap model is served, at the cost that it had on dev. `keep`, with the column listed as unchecked."""

    def logged(dataset, errors):
        rows = classified(random, dataset, 3000, errors)
        return rows.with_columns(cents=random.gamma(9, np.where(rows["model"] == "A", 1, 5)))

    datasets = {"dev": logged("dev", {"A": 0.15, "B": 0.15}), "production": logged("live", {"A": 0.15})}
    night = Outcome(datasets, champion="A", drift=EVERY_COLUMN)
    return (
        night.verdict == "keep"
        and is_unchecked(night, "cents")
        and not night.rows("drift", column_name="cents")
    )


def production_keeps_a_sample(random):
    """Regression. The log keeps every large order and a tenth of the rest, with weights and no labels. `keep`."""

    def orders(dataset, n):
        is_large = random.random(n) < 0.1
        columns = {"size": np.where(is_large, "large", "small"), "stands_for": np.where(is_large, 1.0, 10.0)}
        return examples(dataset, label=np.zeros(n), prediction=random.normal(0, 1 + 3 * is_large), **columns)

    live = orders("live", 30000).drop("label").filter(pl.col("stands_for") * random.random(30000) < 1)
    datasets = {"dev": orders("dev", 5000).with_columns(stands_for=1.0), "production": live}
    settings = {
        "segments": ["size"],
        "columns": {"sample_weight": "stands_for"},
        "metric": {"primary": "mae"},
    }
    night = Outcome(datasets, task="regression", **settings)
    return night.verdict == "keep" and are_near(night, 1.3 * (2 / np.pi) ** 0.5, 0.08)


def reviewers_add_the_tags(random):
    """Only the reviewed tenth of production can be tagged. No change is asked for, and the tag is unchecked."""

    def posts(dataset, n, reviewed):
        is_abuse = random.random(n) < 0.05
        rows = classified(random, dataset, n, {"A": np.where(is_abuse, 0.4, 0.05)}, abuse=is_abuse)
        return {
            "predictions": rows.select("id", "prediction"),
            "labels": rows.head(reviewed).select("id", "label"),
            "tags": rows.head(reviewed).filter("abuse").select("id", tag=pl.lit("abuse")),
        }

    datasets = {"dev": posts("dev", 4000, 4000), "production": posts("live", 15000, 1500)}
    night = Outcome(datasets, metric={"weights": {"abuse": 8}})
    return not night.asks_for_change and is_unchecked(night, "tag:abuse")


def a_few_labels_look_bad(random):
    """The inputs are as they were, but on 150 labels of 6,000 the error has gone from 10% to 25%. Not `keep`."""
    live = classified(random, "live", 6000, {"A": 0.25})
    live = live.with_columns(label=pl.when(pl.int_range(pl.len()) < 150).then("label"))
    return Outcome({"dev": classified(random, "dev", 4000, {"A": 0.1}), "production": live}).verdict != "keep"


def shadowed(random, dataset, n, glare=0.0, **faults):
    """Three models that see each photo much alike, and err more as `glare` rises. A fault spoils a model's scores."""
    glares, label = random.normal(glare, 1, n), random.integers(0, 2, n)
    seen = (2 * label - 1) * (2.2 - 0.8 * glares) + random.normal(0, 1.2, n)
    rows = examples(dataset, label=label, glare=glares)
    scores = {model: expit(seen + random.normal(0, 0.7, n)) for model in "ABC"}
    scores |= {model: fault(scores[model]) for model, fault in faults.items()}
    frame = pl.concat(rows.with_columns(model=pl.lit(model), score=own) for model, own in scores.items())
    return frame, ((scores["A"] > 0.5) != label).mean()


def shadows_break_as_the_mix_moves(random):
    """B's scores are upside down and C's are of other photos. A's estimate is of the glare alone, and says so."""
    dev, _ = shadowed(random, "dev", 4000)
    live, truth = shadowed(random, "live", 4000, 0.6, B=lambda score: 1 - score, C=random.permutation)
    night = Outcome({"dev": dev, "production": live.drop("label")}, champion="A", drift=EVERY_COLUMN)
    says_so = all("without the outputs of B" in row["reason"] for row in night.estimates(model="A"))
    return are_near(night, truth, 0.03, model="A") and says_so and night.verdict == "change_sets"


def only_a_shadow_shows_a_change(random):
    """B guesses in production. That is no reason for new sets; but harder examples would look the same: no `keep`."""
    dev = classified(random, "dev", 3000, {"A": 0.1, "B": 0.1})
    live = classified(random, "live", 3000, {"A": 0.1, "B": 0.5}).drop("label")
    night = Outcome({"dev": dev, "production": live}, champion="A")
    is_doubted = night.warns(check_name="estimates_disagree")
    return are_near(night, 0.1, 0.02, model="A") and is_doubted and night.verdict == "inconclusive"


def every_model_shows_a_change(random):
    """No feature tells of the glare. The shadows see what A sees, so their outputs count."""
    (dev, _), (live, _) = shadowed(random, "dev", 4000), shadowed(random, "live", 4000, 1.2)
    night = Outcome({"dev": dev, "production": live.drop("label")}, champion="A")
    return night.verdict == "change_sets" and not any(row["reason"] for row in night.estimates(model="A"))


KINDS = (
    shadows_break_as_the_mix_moves,
    only_a_shadow_shows_a_change,
    every_model_shows_a_change,
    nothing_changes,
    a_harmless_segment_brings_more_positives,
    labels_clear_a_new_region,
    most_of_production_is_new,
    one_canary_row,
    each_arm_is_estimated_on_its_own_traffic,
    valuable_queries_get_commoner,
    fraud_gets_rarer,
    the_hard_class_gets_commoner,
    twelve_columns_each_move_a_little,
    cost_differs_by_model,
    production_keeps_a_sample,
    reviewers_add_the_tags,
    a_few_labels_look_bad,
)
