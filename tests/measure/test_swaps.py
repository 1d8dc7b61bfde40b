"""Which simulated columns count as having changed places."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.measure.columns import Drawn, DriftColumn
from boresight.pipeline.measure.swaps import _distance, swaps
from nights.making import EVERY_COLUMN, Outcome, classified
from scipy.stats import ks_2samp

N = 1000


def drawn(seed, **changed):
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {
            "tenure": random.integers(1, 72, N) * 1.0,
            "calls": random.poisson(2, N) * 1.0,
            "plan": random.choice(["basic", "plus", "pro"], N),
            "land": random.choice(["uk", "us", "za"], N),
            "monday": (random.random(N) < 0.9) * 1.0,
            "friday": (random.random(N) < 0.1) * 1.0,
        }
    )
    return Drawn(frame.with_columns(**changed), np.ones(N))


@pytest.mark.parametrize(
    ("changed", "found"),
    [
        ({}, []),
        ({"tenure": "calls", "calls": "tenure"}, [("tenure", "calls")]),
        ({"plan": "land", "land": "plan"}, [("plan", "land")]),
        ({"tenure": "calls"}, []),
        ({"tenure": pl.col("tenure") // 10, "calls": pl.col("calls") + 30}, []),
        ({"monday": "friday", "friday": "monday"}, []),
    ],
)
def test_both_must_have_the_values_of_the_other(changed, found):
    dev = drawn(0)
    columns = [
        DriftColumn(name, name, "number" if dtype.is_numeric() else "category", "feature")
        for name, dtype in dev.frame.schema.items()
    ]
    assert [(a.name, b.name) for a, b in swaps(dev, drawn(1, **changed), columns)] == found


def test_the_distance_is_scipys():
    dev, live = drawn(0), drawn(1)
    expected = ks_2samp(dev.frame["tenure"], live.frame["calls"]).statistic
    assert _distance(dev, "tenure", live, "calls") == pytest.approx(expected)


def test_a_run_names_both_and_asks_for_the_pipeline_to_be_mended():
    random = np.random.default_rng(0)
    dev, live = (
        classified(random, name, N, {"A": 0.1}).hstack(drawn(seed).frame["tenure", "calls"])
        for seed, name in enumerate(["dev", "live"])
    )
    live = live.drop("label").with_columns(tenure="calls", calls="tenure")
    night = Outcome({"dev": dev, "production": live}, drift=EVERY_COLUMN)
    said = {row["message"].partition(":")[0] for row in night.rows("findings", check_name="broken_column")}
    assert said == {"'tenure' has changed places with 'calls'", "'calls' has changed places with 'tenure'"}
    assert night.verdict == "fix_pipeline"
