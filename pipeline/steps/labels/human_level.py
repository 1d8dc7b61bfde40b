"""How well people do by the primary metric: as the config says, or as the annotators do against each other."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from ...config import ROLES
from ...measure.intervals import wilson
from ...measure.metric import Estimate
from ...store.write import conform
from ..night import Night
from ..output import Output

_STATISTICS = {"error": "error", "accuracy": "error", "mse": "mse", "rmse": "mse", "mae": "mae"}
"""The statistic of `agreement` that each metric follows from."""


class HumanLevel(NamedTuple):
    estimate: Estimate
    reason: str
    dataset: str | None = None
    """Whose annotators it is taken from."""
    n: int | None = None


def human_level(night: Night, agreement: Output) -> HumanLevel | None:
    if (given := night.config.metric.human_level) is not None:
        return HumanLevel(
            Estimate(given, given, given), "The human level is the config's, and is taken as exact."
        )
    rows = conform("agreement", [made.rows for made in agreement.parts]).filter(pl.col("n") > 0)
    datasets = [examples.name for role in ROLES for examples in night.with_role(role)]
    units = dict(rows.filter(statistic="alpha").select("dataset", "n").rows())
    dataset = next((name for name in datasets if units.get(name, 0) >= night.config.alarms.min_n), None)
    if dataset is None:
        return None
    metric = night.primary.name
    errors = rows.filter(dataset=dataset, statistic=_STATISTICS.get(metric, "")).drop_nulls("value")
    if errors.is_empty():
        return HumanLevel(
            Estimate(None), f"The annotators give no human level in {metric}. Set metric.human_level."
        )
    error = float(np.average(errors["value"], weights=errors["n"]))
    estimate = Estimate(math.sqrt(error) if metric == "rmse" else error)
    if _STATISTICS[metric] == "error":  # the votes on one example are dependent, so the examples are counted
        value = 1 - error if metric == "accuracy" else error
        estimate = Estimate(value, *wilson(value, units[dataset]))
    reason = (
        f"The human level is that of {dataset}'s average annotator against the others. Their slips count too, so "
        "the best that people can do is better."
    )
    return HumanLevel(estimate, reason, dataset, units[dataset])
