"""Nights on which two things are the matter, or the evidence is scarce or comes in an odd shape."""

import numpy as np
import polars as pl
import pytest

from .making import Outcome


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


KINDS = (
    search_arms,
    search_arm_is_sorted_backwards,
)
