"""The domain classifier, and what is uncovered."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.measure.columns import Drawn, DriftColumn
from boresight.pipeline.measure.uncovered import by_column
from photos import photos
from projects import findings, run_project

RANDOM = np.random.default_rng(0)


def run(folder, dev, production, **settings):
    datasets = {"production": {"predictions": production}}
    return run_project(folder, dev, datasets=datasets, drift={"columns": ["*"]}, **settings)


def uncovered(dev, production):
    sides = [
        Drawn(pl.DataFrame({"x": pl.Series(one, nan_to_null=True)}), np.ones(len(one)))
        for one in (dev, production)
    ]
    kind = "number" if sides[0].frame["x"].dtype.is_numeric() else "category"
    return sum(one.share for one in by_column(*sides, [DriftColumn("x", "x", kind, "feature")], 0.05))


def words(n, prefix="w"):
    return np.char.add(prefix, RANDOM.zipf(1.15, n).astype(str))


def uniform(*parts):
    return np.concatenate([RANDOM.uniform(low, high, n) for low, high, n in parts])


@pytest.mark.parametrize(
    ("dev", "production", "truth"),
    [
        (words(2000), words(5000), 0),
        (words(2000), np.append(words(3500), words(1500, "new")), 0.3),
        (np.arange(2000).astype(str), np.arange(2000, 7000).astype(str), 0),
        (uniform((0, 1, 2000)), uniform((0, 1, 4000), (1, 2, 1000)), 0.2),
        (uniform((0, 1, 1000), (2, 3, 1000)), uniform((0, 3, 6000)), 1 / 3),
        (uniform((0, 1, 2000)), np.append(uniform((0, 1, 4000), (-2, -1, 500)), [np.nan] * 500), 0.2),
        (uniform((0, 1, 100), (1, 5, 1900)), uniform((0, 1, 2000), (1, 5, 3000)), 0),
    ],
    ids=["long tail", "new words", "ids", "beyond", "gap", "below and null", "a known part grows"],
)
def test_one_columns_uncovered_share_is_near_the_truth(dev, production, truth):
    assert uncovered(dev, production) == pytest.approx(truth, abs=0.03)


@pytest.mark.simulation
def test_small_sets_from_one_source_are_seldom_called_uncovered():
    random = np.random.default_rng(5)
    draws = (lambda n: random.normal(size=n), lambda n: random.zipf(1.3, n).astype(str))
    assert sum(uncovered(draw(50), draw(2000)) > 0 for draw in draws for _ in range(75)) <= 3


def test_a_shift_that_no_single_column_shows_is_found_and_named(tmp_path):
    random = np.random.default_rng(1)

    def side(seed, crossed):
        a, flipped = random.choice([-1, 1], 3000), np.where(random.random(3000) < crossed, -1, 1)
        return photos(3000, seed=seed).with_columns(
            a=a * random.random(3000), b=a * flipped * random.random(3000)
        )

    result = run(tmp_path, side(0, 0), side(1, 0.3))
    drift = result.tables["drift"].filter("drifted")
    assert drift["column_name"].to_list() == ["(together)"]
    assert drift["distance"].item() == pytest.approx(0.3, abs=0.05)
    assert set(drift["reason"].item().removeprefix("mostly by ").split(", ")) == {"a", "b"}
    assert findings(result, "uncovered")[0]["value"] == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("shift", [0, 1])
def test_an_embedding_is_compared(tmp_path, shift):
    random = np.random.default_rng(2)
    dev, production = (
        photos(600, seed=seed).with_columns(
            embedding=pl.Series(random.normal(0.3 * shift * seed, 1, (600, 64)).tolist())
        )
        for seed in (0, 1)
    )
    assert [one["column_name"] for one in findings(run(tmp_path, dev, production), "joint_drift")] == [
        "embedding"
    ] * shift


def test_a_known_slice_that_grows_is_not_uncovered_even_in_a_small_set(tmp_path):
    result = run(tmp_path, photos(300), photos(300, 0.3, seed=1))
    assert findings(result, "joint_drift")
    assert result.tables["estimates"]["uncovered"].max() < 0.03


def test_a_year_gets_a_hint_and_does_not_spoil_the_estimates(tmp_path):
    dev, production = photos(2000), photos(3000, 0.4, seed=1, labelled=False)
    plain = run(tmp_path / "plain", dev, production)
    dated = run(tmp_path / "dated", dev.with_columns(year=2024), production.with_columns(year=2025))
    (hint,) = findings(dated, "separating_column")
    assert hint["column_name"] == "year"
    assert "drift.ignore" in hint["action"]
    assert not findings(dated, "uncovered")
    columns = ["value", "low", "high", "uncovered"]
    assert dated.tables["estimates"][columns].equals(plain.tables["estimates"][columns])


def test_a_segment_that_is_wholly_new_is_uncovered(tmp_path):
    dev, production = (
        photos(500).with_columns(device=pl.lit("old")),
        photos(500, seed=1).with_columns(device=pl.lit("new")),
    )
    (found,) = findings(run(tmp_path, dev, production, segments=["device"]), "uncovered")
    assert (found["column_name"], found["value"]) == ("device", pytest.approx(1))
