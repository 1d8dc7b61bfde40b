"""What every declared metric must satisfy. A new metric is tested here without being named."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config
from boresight.pipeline.engines import Settings
from boresight.pipeline.flow import opened
from boresight.pipeline.measure.percentiles import Percentile
from boresight.pipeline.tally.sample import sample_of
from boresight.pipeline.tasks import TASKS
from projects import DATE, frames, run_project
from simulated import SETTINGS, examples

pytestmark = pytest.mark.parametrize("task", list(SETTINGS))


def declared(task):
    config = load_config({"task": task, "datasets": {"dev": {"predictions": "x.csv"}}, **SETTINGS[task]})
    return TASKS[task].configured(config).metrics([3])


@pytest.fixture
def results(tmp_path, task):
    """One run of the plain examples and of each change to them, as datasets."""

    def measured(data, **changes):
        datasets = {
            name: {"predictions": frame, "role": "train"}
            for name, frame in {"plain": data, **changes}.items()
        }
        table = run_project(
            tmp_path, task=task, datasets=datasets, segments=["device"], **SETTINGS[task]
        ).tables["metrics"]
        assert set(table["metric"]) == {metric.name for metric in declared(task)}
        return {name: table.filter(dataset=name) for name in datasets}

    return measured


def assert_same(a, b, *columns):
    assert a.select("slice", "metric", "class").equals(b.select("slice", "metric", "class"))
    assert a["value"].count() > 0.8 * a.height
    for column in columns:
        np.testing.assert_allclose(
            a[column].to_numpy(), b[column].to_numpy(), rtol=1e-9, atol=1e-12, err_msg=column
        )


def test_order_scale_repeats_and_zero_weights(results, task):
    data = examples(task, 150)
    key = data.columns[0]
    repeated = data.with_columns(copy=pl.int_ranges(pl.col("weight").cast(int))).explode("copy")
    extra = examples(task, 50, seed=9).with_columns(pl.col(key) + "x", weight=0.0)
    tables = results(
        data,
        shuffled=data.sample(fraction=1, shuffle=True, seed=1),
        scaled=data.with_columns(pl.col("weight") * 0.037),
        repeated=repeated.with_columns(pl.format("{}-{}", key, "copy").alias(key), weight=1.0),
        padded=pl.concat([data, extra]),
    )
    assert_same(tables["plain"], tables["shuffled"], "value", "low", "high", "unweighted", "n", "weight")
    assert_same(tables["plain"], tables["scaled"], "value", "low", "high", "unweighted", "n")
    assert_same(tables["plain"], tables["repeated"], "value", "weight")
    assert_same(tables["plain"], tables["padded"], "value", "low", "high", "n", "weight")
    bounds = {metric.name: metric.bounds for metric in declared(task)}
    for row in tables["plain"].to_dicts():
        assert (
            bounds[row["metric"]][0] <= row["low"] <= row["value"] <= row["high"] <= bounds[row["metric"]][1]
        ), row


def test_nothing_to_measure_is_null_with_a_reason(results, task):
    data = examples(task, 20)
    truth = pl.col(TASKS[task].label or list(SETTINGS[task]["measures"]))
    tables = results(
        data,
        weightless=data.with_columns(weight=0.0),
        unlabelled=data.with_columns(pl.when(False).then(truth)),
    )
    for table in (tables["weightless"], tables["unlabelled"]):
        assert table.height
        assert (table["value"].count(), table["low"].count(), table["reason"].null_count()) == (0, 0, 0)


def test_rows_give_the_same_value_and_its_derivative(results, task):
    """Paired tests and clustered intervals stand on these influences."""
    data = examples(task, 300)
    stored = results(data)["plain"].filter(segment="all")
    config = load_config({"task": task, "datasets": {"dev": frames({"predictions": data})}, **SETTINGS[task]})
    with opened(config, DATE, Settings(), lambda _: None) as night:
        (model,) = night.reference.models.values()
        rows_of = {}
        for view, metrics in night.reference.views(night.plan.metrics):
            rows = sample_of(view, [model], metrics).scored_by(model).rows(model)
            rows_of |= {metric.name: rows for metric in metrics}
    for metric in night.plan.metrics:
        rows = rows_of[metric.name]
        direction = np.random.default_rng(0).normal(size=len(rows))
        linear = metric.linearise(rows, 1)
        own = stored.filter(metric=metric.name)
        assert linear.value == pytest.approx(own["value"][1 if own.height > 1 else 0], abs=1e-9), metric.name
        if isinstance(metric, Percentile):  # it moves in steps; test_percentiles.py has its influences
            continue
        up, down = (
            metric.linearise(rows.weighted(rows.w * (1 + step * direction)), 1).value
            for step in (1e-5, -1e-5)
        )
        assert linear.influence @ direction == pytest.approx((up - down) / 2e-5, rel=0.02, abs=2e-4), (
            metric.name
        )
