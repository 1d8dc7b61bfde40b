"""Optimise one metric, and satisfy the rest."""

import tomllib

import numpy as np
import polars as pl

from .making import Outcome, classified, examples

LATENCY = {"latency_ms": {"better": "lower", "percentiles": [95]}}
GATE = {"metric": "latency_ms_p95", "max": 100}
QUICK, SLOW = 40, 150
"""Median latencies. The 95th percentile is 1.39 times as much."""


def with_latency(random, rows, medians):
    noise = pl.Series(random.lognormal(0, 0.2, rows.height))
    return rows.with_columns(latency_ms=pl.col("model").replace_strict(medians) * noise)


def timed(random, models, n=2000, dataset="dev", **more):
    """`models` has each one's error and median latency."""
    rows = classified(random, dataset, n, {model: own[0] for model, own in models.items()}, **more)
    return with_latency(random, rows, {model: own[1] for model, own in models.items()})


def required(random, models, **config):
    return Outcome({"dev": timed(random, models)}, measures=LATENCY, gates=[GATE], **config)


def ends(night):
    return night.verdict, *night.decision, night.result.exit_status


def best_model_is_too_slow(random):
    """Ship the best of the quick ones, keep the metric, and do not fail."""
    night = required(random, {"A": (0.05, SLOW), "B": (0.1, QUICK), "C": (0.18, QUICK)})
    return ends(night) == ("keep", "promote", "B", 0)


def best_of_many_are_too_slow(random):
    """Of seven models, not every pair is compared. Ship the best of the quick ones all the same."""
    errors = {"A": 0.03, "B": 0.05, "C": 0.25, "D": 0.1, "E": 0.18, "F": 0.2, "G": 0.22}
    night = required(
        random, {name: (error, SLOW if name in "AB" else QUICK) for name, error in errors.items()}
    )
    return ends(night) == ("keep", "promote", "D", 0)


def better_challenger_is_too_slow(random):
    """Stay, and do not fail."""
    night = required(random, {"A": (0.12, QUICK), "B": (0.05, SLOW)}, champion="A")
    return ends(night) == ("keep", "stay", "A", 0)


def champion_is_too_slow(random):
    """Fail, and promote the best quick model, though it is worse."""
    night = required(random, {"A": (0.05, SLOW), "B": (0.18, QUICK), "C": (0.1, QUICK)}, champion="A")
    return ends(night) == ("keep", "promote", "C", 1)


def every_model_is_too_slow(random):
    """Fail, and promote none."""
    return ends(required(random, {"A": (0.05, SLOW), "B": (0.12, SLOW)})) == ("keep", "stay", None, 1)


def champion_is_slow_only_when_served(random):
    """Production has no labels yet, and its latency counts all the same: fail."""
    dev = timed(random, {"A": (0.1, QUICK), "B": (0.2, QUICK)})
    live = timed(random, {"A": (0.1, SLOW)}, dataset="live").drop("label")
    night = Outcome({"dev": dev, "production": live}, measures=LATENCY, gates=[GATE], champion="A")
    return night.result.exit_status == 1 and night.warns(check_name="gate", dataset="production", model="A")


def better_model_logs_no_latency(random):
    """It is not known to be quick enough: stay."""
    dev = timed(random, {"A": (0.12, QUICK), "B": (0.05, SLOW)})
    dev = dev.with_columns(latency_ms=pl.when(model="A").then("latency_ms"))
    return Outcome({"dev": dev}, measures=LATENCY, gates=[GATE], champion="A").decision == ("stay", "A")


def slow_calls_log_no_latency(random):
    """The better model's calls time out one time in five, and leave no latency: stay."""
    dev = timed(random, {"A": (0.12, QUICK), "B": (0.05, QUICK)})
    is_logged = (pl.col("model") == "A") | pl.Series(random.random(dev.height) > 0.2)
    dev = dev.with_columns(latency_ms=pl.when(is_logged).then("latency_ms"))
    return Outcome({"dev": dev}, measures=LATENCY, gates=[GATE], champion="A").decision == ("stay", "A")


def proposed_and_pasted(datasets, **config):
    """The night with a preference for B over A, and the night with its proposal; None where that is no gate."""
    config["preferences"] = [{"better": "B", "worse": "A"}]
    night = Outcome(datasets, **config)
    (found,) = night.rows("findings", check_name="preference")
    proposal = tomllib.loads(found["proposal"] or "")
    return night, Outcome(datasets, **config, **proposal) if "gates" in proposal else None


def users_prefer_the_quicker_model(random):
    """Propose a gate on latency. With it, keep, and ship the quicker one."""
    dev = timed(random, {"A": (0.05, SLOW), "B": (0.1, QUICK)}, device=random.choice(["ios", "web"], 2000))
    night, pasted = proposed_and_pasted({"dev": dev}, measures=LATENCY, segments=["device"])
    return night.verdict == "change_metric" and pasted and ends(pasted) == ("keep", "promote", "B", 0)


def users_prefer_the_cheaper_answers(random):
    """Graded answers, with no label. The models are as quick, and B costs less: propose a gate on the price."""
    rows = examples("dev", topic=random.integers(0, 3, 1000))
    dev = pl.concat(
        rows.with_columns(
            model=pl.lit(model), passed=random.random(1000) < rate, usd=random.gamma(4, usd / 4, 1000)
        )
        for model, rate, usd in (("A", 0.8, 0.02), ("B", 0.68, 0.003))
    )
    measures = {"passed": {"better": "higher"}, **LATENCY, "usd": {"better": "lower"}}
    dev = with_latency(random, dev, {"A": QUICK, "B": QUICK})
    night, pasted = proposed_and_pasted({"dev": dev}, task="scores", measures=measures, champion="A")
    return (
        night.verdict == "change_metric"
        and pasted
        and ends(pasted) == ("keep", "promote", "B", 1)
        and pasted.warns(check_name="gate", metric="usd")
    )


def preferred_model_is_quicker_and_safer(random):
    """B is far better on explicit examples, so it is not only quicker: propose a weight."""
    is_explicit = random.random(3000) < 0.05
    models = {"A": (np.where(is_explicit, 0.5, 0.03), SLOW), "B": (np.where(is_explicit, 0.02, 0.1), QUICK)}
    dev = timed(random, models, 3000, tag=np.where(is_explicit, "explicit", ""))
    night, pasted = proposed_and_pasted({"dev": dev}, measures=LATENCY)
    (found,) = night.rows("findings", check_name="preference")
    return not pasted and "explicit" in found["proposal"]


KINDS = [
    best_model_is_too_slow,
    best_of_many_are_too_slow,
    better_challenger_is_too_slow,
    champion_is_too_slow,
    every_model_is_too_slow,
    champion_is_slow_only_when_served,
    better_model_logs_no_latency,
    slow_calls_log_no_latency,
    users_prefer_the_quicker_model,
    users_prefer_the_cheaper_answers,
    preferred_model_is_quicker_and_safer,
]
