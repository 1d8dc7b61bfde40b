"""Per-column drift, from the files to the tables."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from boresight import sql
from boresight.pipeline.tally import distributions
from photos import photos
from projects import findings, run_project
from scipy import stats


def compare(folder, dev, production, **settings):
    """Of dicts of features, which get a label and a prediction."""
    sides = [
        pl.DataFrame(side, strict=False).with_columns(label=1, prediction=1) for side in (dev, production)
    ]
    datasets = {"production": {"predictions": sides[1].drop("label")}}
    return run_project(folder, sides[0], datasets=datasets, **{"drift": {"columns": ["*"]}, **settings})


def row(result, column, method=None, slice="all"):
    rows = result.tables["drift"].filter(column_name=column, slice=slice)
    return rows.filter(pl.col("method") == method if method else pl.col("method") != "nulls").row(named=True)


def test_nulls_new_values_and_empty_columns(tmp_path):
    dev = {"half": ["x"] * 100, "gone": ["x"] * 100, "new": ["a", "b"] * 50, "binary": [0] * 90 + [1] * 10}
    production = {
        "half": ["x", None] * 50,
        "gone": [None] * 100,
        "new": [*"aabbc"] * 20,
        "binary": [0, 1] * 50,
    }
    alike = {"constant": [7.5] * 100, "empty": [None] * 100, "infinite": [-np.inf, 1.0, 2.0, np.inf] * 25}
    result = compare(tmp_path, dev | alike | {"own": range(100)}, production | alike)

    assert [row(result, name, "nulls")["distance"] for name in ("half", "gone")] == [0.5, 1]
    assert row(result, "gone")["drifted"] is None
    assert row(result, "new")["distance"] == pytest.approx(0.2)
    assert row(result, "binary")["psi"] == pytest.approx(0.879, abs=5e-4)
    assert [row(result, name)["drifted"] for name in alike] == [False, None, False]
    assert {one["column_name"] for one in findings(result, "drift")} == {"half", "gone", "new", "binary"}
    assert "own" not in result.tables["drift"]["column_name"]
    bins = result.tables["histograms"].select("column_name", "label", "reference_share", "share")
    assert bins.filter(column_name="gone").drop("column_name").rows() == [("x", 1, 0), ("(missing)", 0, 1)]
    assert bins.filter(column_name="half")["share"].to_list() == [0.5, 0.5]


def test_a_new_value_is_uncovered(tmp_path):
    result = compare(tmp_path, {"kind": ["a", "b"] * 50}, {"kind": [*"aabbc"] * 20})
    (found,) = findings(result, "uncovered")
    assert (found["value"], found["column_name"]) == (pytest.approx(0.2), "kind")
    assert "'kind' is 'c'" in found["message"]
    assert result.tables["estimates"]["uncovered"].to_list() == pytest.approx([0.2] * 3)
    assert result.verdict == "change_sets"


def test_ten_rows_are_too_little_data(tmp_path):
    result = compare(tmp_path, {"x": np.arange(1000.0)}, {"x": np.arange(10.0) + 5000})
    assert row(result, "x")["drifted"] is None
    assert "too little data" in row(result, "x")["reason"]
    assert result.verdict == "inconclusive"


def test_a_tiny_shift_in_a_million_rows_is_no_alarm(tmp_path):
    random = np.random.default_rng(0)
    a, b = random.normal(size=1_000_000), random.normal(0.01, 1, 1_000_000)
    result = compare(tmp_path, {"x": a}, {"x": b})
    assert row(result, "x")["distance"] == pytest.approx(stats.ks_2samp(a, b).statistic, abs=1e-9)
    assert row(result, "x")["p_adjusted"] < 0.05
    assert not result.tables["drift"]["drifted"].any()


def test_a_category_that_grows_from_little_is_caught(tmp_path):
    result = compare(tmp_path, {"kind": ["a"] * 1990 + ["b"] * 10}, {"kind": ["a"] * 1840 + ["b"] * 160})
    assert row(result, "kind")["drifted"]
    assert not findings(result, "uncovered")


def scored(n, seed, blurry, lift=0.0):
    frame = photos(n, blurry, seed=seed).drop("prediction")
    return frame.with_columns(
        score=(pl.col("noise") / 8 + 0.4 + lift * (pl.col("quality") == "blurry")).clip(0, 1)
    )


@pytest.mark.parametrize("exact", [10**6, 1000])
def test_outputs_are_compared_within_slices(tmp_path, monkeypatch, exact):
    monkeypatch.setattr(distributions, "EXACT", exact)
    dev, production = scored(3000, 0, 0.05), scored(20_000, 1, 0.08, lift=0.1)
    datasets = {"production": {"predictions": production}}
    result = run_project(tmp_path, dev, datasets=datasets, segments=["quality"], tags={"wide": "width > 900"})
    for name, where, error in (("all", True, 5e-4), ("blurry", pl.col("quality") == "blurry", 0.02)):
        a, b = (side.filter(where)["score"] for side in (dev, production))
        found = row(result, "score", slice=name)
        assert found["distance"] == pytest.approx(
            stats.ks_2samp(a, b).statistic, abs=error * (exact == 1000) + 1e-9
        )
        assert (found["n_reference"], found["n"]) == (len(a), len(b))
        assert (found["reference_share"], found["share"]) == pytest.approx((len(a) / 3000, len(b) / 20_000))
    assert {one["slice"] for one in findings(result, "drift")} == {"blurry"}
    assert row(result, "label", slice="wide")["n"] == (production["width"] > 900).sum()
    assert row(result, "tag:wide")["distance"] == pytest.approx(
        abs((dev["width"] > 900).mean() - (production["width"] > 900).mean())
    )


def test_the_slices_of_a_very_large_set_are_sampled_and_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(distributions, "EXACT", 1000)
    monkeypatch.setattr(distributions, "MOST_IN_SLICES", 2000)
    datasets = {"production": {"predictions": scored(8000, 1, 0.3, lift=0.1)}}
    result = run_project(tmp_path, scored(900, 0, 0.3), datasets=datasets, segments=["quality"])
    whole, blurry = (row(result, "score", slice=name) for name in ("all", "blurry"))
    assert (whole["n"], whole["reason"]) == (8000, None)
    assert (blurry["n"], blurry["share"]) == pytest.approx((600, 0.3), rel=0.1)
    assert blurry["drifted"]
    assert "sample" in blurry["reason"]


@pytest.mark.parametrize("shape", ["normal", "ties", "heavy", "two humps"])
def test_no_bin_mixes_many_examples_whatever_the_shape(shape):
    z = np.random.default_rng(0).normal(size=400_000)
    values = {"normal": z, "heavy": np.exp(4 * z), "ties": z.clip(0), "two humps": z + 1e6 * (z > 0)}[shape]
    lows, scales = np.array(distributions.knots_for([pl.Series(values[:100_000])])).T
    piece = (np.searchsorted(lows, values, "right") - 1).clip(0)
    part = np.floor((values - lows[piece]) * scales[piece] * distributions.PARTS).clip(
        0, distributions.PARTS - 1
    )
    bins = (
        pl.DataFrame({"piece": piece, "part": part, "x": values})
        .group_by("piece", "part")
        .agg(pl.n_unique("x"))
    )
    assert bins["x"].max() / len(values) < 7e-4


@pytest.mark.parametrize("columns", [["word"], ["other", "word"]])
def test_a_value_that_leads_on_one_side_is_counted_on_a_side_with_very_many(tmp_path, columns):
    dev = [f"a{i // 2}" for i in range(4000)] + ["zz"]
    production = [f"b{i}" for i in range(3000)] + ["zz"] * 1000
    result = compare(tmp_path, dict.fromkeys(columns, dev), dict.fromkeys(columns, production))
    bins = result.tables["histograms"].filter(column_name="word", label="zz")
    assert bins.select("reference_share", "share").row(0) == pytest.approx((1 / 4001, 0.25))


def test_sample_weight_counts_in_dev_and_only_for_labels_in_production(tmp_path):
    dev = pl.DataFrame({"kind": ["rare", "common"] * 200, "chance": [1.0, 9.0] * 200, "label": [1, 0] * 200})
    production = pl.DataFrame(
        {"kind": ["rare"] * 100 + ["common"] * 900, "label": [1] * 100 + [0] * 100 + [None] * 800}
    ).with_columns(chance=pl.when(pl.col("label") == 0).then(9.0).otherwise(1.0))
    result = run_project(
        tmp_path,
        dev.with_columns(prediction=0),
        datasets={"production": {"predictions": production.with_columns(prediction=0)}},
        columns={"sample_weight": "chance"},
        segments=["kind"],
    )
    assert [row(result, name)["distance"] for name in ("kind", "label")] == pytest.approx([0, 0], abs=1e-12)
    assert row(result, "prediction", slice="rare")["reference_share"] == pytest.approx(0.1)
    assert result.tables["estimates"].filter(method="reweighted")["value"].item() == pytest.approx(0.1)


def test_a_group_counts_as_one_example(tmp_path):
    random = np.random.default_rng(3)
    dev, production = (
        {"user": np.repeat([f"{name}{i}" for i in range(60)], 25), "age": random.normal(40, 9, 60).repeat(25)}
        for name in "dp"
    )
    dev["town"], production["town"] = dev["user"], production["user"]
    result = compare(tmp_path, dev, production, columns={"group": "user"}, drift={"columns": ["age", "town"]})
    by_user = stats.ks_2samp(dev["age"][::25], production["age"][::25], method="asymp")
    assert row(result, "age")["p_value"] == pytest.approx(by_user.pvalue)
    assert not result.tables["drift"]["drifted"].any()
    assert not findings(result, "uncovered") + findings(result, "separating_column")


def test_times_are_not_compared(tmp_path):
    def side(day):
        times = pl.Series([dt.datetime(2026, 3, day, 0, minute) for minute in range(60)])
        written = {"typed": times, "text": times.dt.strftime("%F %T"), "epoch": times.dt.epoch("s")}
        return written | {"x": np.arange(60.0)}

    result = compare(tmp_path, side(1), side(10), columns={"time": "epoch"})
    assert set(result.tables["drift"]["column_name"]) <= {"x", "prediction", "(together)"}
    assert row(result, "x")["distance"] == 0


def test_queries_do_not_grow_with_the_features_or_the_tags(tmp_path, monkeypatch):
    rendered, render = [], sql.render
    monkeypatch.setattr(
        sql, "render", lambda name, **aliases: rendered.append(name) or render(name, **aliases)
    )

    def queries(width):
        numbers = {f"x{n}": np.arange(60.0) + n for n in range(width)}
        side = numbers | {f"word{n}": ["a", "b"] * 30 for n in range(width)}
        rendered.clear()
        result = compare(tmp_path / str(width), side, side, tags={f"high_{x}": f"{x} > 40" for x in numbers})
        assert row(result, f"x{width - 1}")["n"] == row(result, f"word{width - 1}")["n"] == 60
        assert row(result, "prediction", slice=f"high_x{width - 1}")["n"] == 18 + width
        return [name for name in rendered if name in ("tally/population", "tally/categories")]

    assert 0 < len(queries(1)) == len(queries(10))


def test_many_columns_of_text_fit_in_little_memory(tmp_path):
    dev = {f"word{n}": ["a", "b"] * 100 for n in range(100)}
    production = dev | {"word57": ["a"] * 150 + ["b"] * 50}
    result = compare(tmp_path, dev, production, options={"memory": "512MB"})
    expected = stats.chi2_contingency([[100, 100], [150, 50]], correction=False).pvalue
    assert row(result, "word57")["p_value"] == pytest.approx(expected, rel=1e-6)
    assert row(result, "word56")["distance"] == row(result, "word99")["distance"] == 0
