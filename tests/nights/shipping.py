"""Which model to ship, and gates that the evidence cannot support."""

import numpy as np
import polars as pl
from scipy.special import expit

from .making import EVERY_COLUMN, Outcome, by_model, classified, examples


def two_arms(random, on_dev, live, n=12000, **config):
    served = random.choice(list(live), n)
    datasets = {
        "dev": classified(random, "dev", 4000, on_dev),
        "production": classified(random, "live", n, live, served),
    }
    return Outcome(datasets, **config)


def equal_arms(random):
    """Two equal arms: keep, and stay."""
    night = two_arms(random, {"A": 0.1, "B": 0.1}, {"A": 0.1, "B": 0.1}, champion="A")
    return night.verdict == "keep" and night.decision == ("stay", "A")


def challenger_wins_its_test(random):
    """B is better on dev and in its arm: promote it."""
    night = two_arms(random, {"A": 0.22, "B": 0.17}, {"A": 0.22, "B": 0.17}, champion="A")
    return night.verdict == "keep" and night.decision == ("promote", "B")


def challenger_fails_when_served(random):
    """B is better on dev and far worse in its arm, while A holds: a broken pipeline, and roll B back."""
    night = two_arms(random, {"A": 0.2, "B": 0.16}, {"A": 0.2, "B": 0.3}, champion="A")
    return night.verdict == "fix_pipeline" and night.decision == ("roll_back", "B")


def lead_on_dev_is_gone_when_live(random):
    """Live evidence outranks dev's: stay."""
    night = two_arms(random, {"A": 0.2, "B": 0.16}, {"A": 0.18, "B": 0.18}, champion="A")
    return night.decision == ("stay", "A")


def both_arms_get_worse(random):
    """The world has changed for both models, so no pipeline is to blame."""
    night = two_arms(random, {"A": 0.1, "B": 0.1}, {"A": 0.2, "B": 0.2}, champion="A")
    return night.verdict == "change_sets" and night.decision == ("stay", "A")


def worse_shadow(random):
    """B is worse but serves nobody, so there is nothing to roll back."""
    errors = {"A": 0.1, "B": 0.2}
    night = Outcome(
        {name: classified(random, name, 4000, errors) for name in ("dev", "production")}, champion="A"
    )
    return night.verdict == "keep" and night.decision == ("stay", "A")


def served_model_is_not_the_best(random):
    """No champion is named. A serves production, where its error has doubled; B is the best on dev."""
    dev = classified(random, "dev", 3000, {"A": 0.15, "B": 0.1}, classes=4)
    night = Outcome(
        {"dev": dev, "production": classified(random, "live", 3000, {"A": 0.3}, classes=4)}, "multiclass"
    )
    return night.verdict == "change_sets" and night.run["champion"] == "A"


def better_arm_gets_the_hard_segment(random):
    """B is better on both devices, serves mostly the hard one, and so looks worse: promote it."""

    def traffic(dataset, n, is_split):
        hard = random.random(n) < 0.5
        served = np.where(random.random(n) < np.where(hard, 0.8, 0.2), "B", "A") if is_split else None
        errors = {"A": np.where(hard, 0.25, 0.06), "B": np.where(hard, 0.19, 0.03)}
        return classified(random, dataset, n, errors, served, device=np.where(hard, "phone", "desktop"))

    datasets = {"dev": traffic("dev", 4000, False), "production": traffic("live", 16000, True)}
    night = Outcome(
        datasets, segments=["device"], champion="A", gates=[{"metric": "error", "max_worsening": 0.01}]
    )
    return (
        night.verdict == "keep" and night.decision == ("promote", "B") and not night.warns(check_name="gate")
    )


def equal_arm_gets_the_large_orders(random):
    """Two equal regressions. B is routed the orders that are harder, by a feature that is no segment: stay."""
    size = random.normal(size=12000)
    rows = examples(
        "live", label=random.normal(0, np.exp(0.4 * size)), size=size, noise=random.normal(size=12000)
    )
    served = np.where(random.random(12000) < expit(size), "B", "A")
    live = by_model(rows, dict.fromkeys("AB", np.zeros(12000)), served)
    night = Outcome(
        {"production": live}, "regression", champion="A", metric={"primary": "mae"}, drift=EVERY_COLUMN
    )
    return night.decision == ("stay", "A")


def a_few_ids_reach_both_arms(random):
    """Thirty shared ids must not stand in for 20,000: roll B back."""
    rows = classified(random, "live", 20000, {"A": 0.05, "B": 0.09}, row=np.arange(20000))
    live = rows.filter((pl.col("row") < 30) | ((pl.col("row") % 2 == 0) == (pl.col("model") == "A")))
    return Outcome({"production": live}, champion="A").decision == ("roll_back", "B")


def champion_skips_hard_examples(random):
    """A is worse everywhere, and looks better by skipping the hardest sixth: promote B."""
    hard = random.random(6000) < 1 / 6
    rows = classified(
        random, "dev", 6000, {"A": np.where(hard, 0.5, 0.07), "B": np.where(hard, 0.4, 0.04)}, hard=hard
    )
    night = Outcome({"dev": rows.filter(~pl.col("hard") | (pl.col("model") == "B"))}, champion="A")
    return night.decision == ("promote", "B") and night.warns(check_name="skips_examples", model="A")


def challenger_skips_its_own_mistakes(random):
    """B is no better, and withholds most of the answers that it would get wrong: it passes no gate, and A stays."""
    rows = classified(random, "dev", 6000, {"A": 0.1, "B": 0.1}, classes=3)
    withheld = (
        (pl.col("model") == "B")
        & (pl.col("label") != pl.col("prediction"))
        & pl.Series(random.random(12000) < 0.7)
    )
    gates = [{"metric": "error", "max": 0.05, "model": "B"}]
    night = Outcome({"dev": rows.filter(~withheld)}, "multiclass", champion="A", gates=gates)
    return night.decision == ("stay", "A") and night.warns(check_name="gate", model="B")


def equal_models_near_a_gate(random):
    """Which of five equal models misses a gate is luck, and no fault of the metric."""
    dev = classified(
        random, "dev", 2000, dict.fromkeys("ABCDE", 0.1), device=random.choice(list("abcd"), 2000)
    )
    night = Outcome(
        {"dev": dev}, segments=["device"], gates=[{"metric": "recall", "min": 0.88, "segment": "device"}]
    )
    return not night.asks_for_change


def many_equal_models(random):
    """The luckiest of twelve is not significantly better than the unluckiest, and is not promoted."""
    night = Outcome({"dev": classified(random, "dev", 1000, {f"m{number}": 0.1 for number in range(12)})})
    tests = night.rows("comparisons", metric="error", segment="all")
    return night.decision == ("stay", None) and all(row["p_adjusted"] >= 0.05 for row in tests)


def dev_is_labelled_where_flagged(random):
    """Recall is 0.5, and near 1 among the labelled: the gate is not judged, and the verdict is not keep."""
    label = (random.random(10000) < 0.1).astype(int)
    score = expit(random.normal(np.where(label, 0, -2)))
    is_labelled = (score >= 0.5) | (random.random(10000) < 0.02)
    dev = examples("dev", label=label, score=score).with_columns(
        label=pl.when(pl.Series(is_labelled)).then("label")
    )
    night = Outcome({"dev": dev}, gates=[{"metric": "recall", "min": 0.8}])
    return night.verdict == "inconclusive" and night.warns(check_name="gate", evidence_for="unchecked")


def auc_of_three_positives(random):
    """A slice of 300 examples with three positives passes no gate on recall, f1 or auc."""
    label = np.r_[np.ones(3, int), np.zeros(297, int), random.integers(0, 2, 1000)]
    dev = examples("dev", label=label, score=0.1 + 0.8 * label, shop=["small"] * 300 + ["large"] * 1000)
    gates = [
        {"metric": metric, "min": 0.9, "segment": "shop"} for metric in ("recall", "f1", "auc", "accuracy")
    ]
    found = Outcome({"dev": dev}, segments=["shop"], gates=gates).rows("findings", check_name="gate")
    return [(row["slice"], row["metric"]) for row in found] == [
        ("small", "recall"),
        ("small", "f1"),
        ("small", "auc"),
    ]


KINDS = (
    equal_arms,
    challenger_wins_its_test,
    challenger_fails_when_served,
    lead_on_dev_is_gone_when_live,
    both_arms_get_worse,
    worse_shadow,
    served_model_is_not_the_best,
    better_arm_gets_the_hard_segment,
    equal_arm_gets_the_large_orders,
    a_few_ids_reach_both_arms,
    champion_skips_hard_examples,
    challenger_skips_its_own_mistakes,
    equal_models_near_a_gate,
    many_equal_models,
    dev_is_labelled_where_flagged,
    auc_of_three_positives,
)
