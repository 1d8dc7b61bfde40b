"""What tells one night's target and data from another's: `definition` and `version`."""

import polars as pl
import pytest
from boresight import sql
from boresight.pipeline import load_config, query, run
from boresight.pipeline.plan.target import definition, metrics_of
from boresight.pipeline.store import layout
from boresight.pipeline.tasks import TASKS
from projects import findings, run_project

ROWS = pl.DataFrame({"id": list("abcd"), "label": [1, 0, 1, 0], "score": [0.9, 0.2, 0.4, 0.6]})


def defined(dev=None, task="binary", **settings):
    config = load_config(
        {"task": task, "datasets": {"dev": {"predictions": "dev.csv", **(dev or {})}}, **settings}
    )
    return definition(config, TASKS[task], metrics_of(config, TASKS[task])[1])


@pytest.mark.parametrize(
    ("settings", "stored"),
    [
        ({}, "76bb9980b3ba"),
        ({"derive": {"big": "amount > 2"}, "segments": ["big"]}, "76bb9980b3ba"),
        (
            {"derive": {"p": "score / 2"}, "columns": {"score": "p", "sample_weight": "amount"}},
            "76bb9980b3ba",
        ),
        ({"columns": {"weight": "amount"}}, "852f164ede88"),
        (
            {
                "derive": {"big": "amount * 2"},
                "tags": {"large": "big > 4"},
                "metric": {"weights": {"large": 3}},
            },
            "c13162339a05",
        ),
    ],
)
def test_definitions_are_those_that_the_first_release_stored(settings, stored):
    assert defined(**settings) == stored


@pytest.mark.parametrize(
    ("column", "settings"),
    [
        ("label", {}),
        ("relevance", {"task": "retrieval"}),
        ("Truth", {"columns": {"label": "truth"}}),
        ("truth", {"dev": {"columns": {"label": "truth"}}}),
        ("harm", {"columns": {"weight": "harm"}}),
        ("inverse", {"columns": {"sample_weight": "inverse"}}),
        ("tag", {"metric": {"weights": {"1": 5}}}),
    ],
)
def test_the_definition_follows_what_feeds_the_label_or_a_weight(column, settings):
    def derived(own, inner):
        return defined(derive={column: own, "inner_": inner}, **settings)

    assert len({derived("inner_", "a + 1"), derived("inner_ * 2", "a + 1"), derived("inner_", "a + 2")}) == 3


def test_the_version_is_the_same_under_another_hash_of_polars(tmp_path, monkeypatch):
    """If this value must change, so must `fingerprint.METHOD`."""
    first = run_project(tmp_path, ROWS, date="2026-03-01")
    usual = pl.Expr.hash
    monkeypatch.setattr(pl.Expr, "hash", lambda self, seed=0: usual(self, seed + 99))
    second = run_project(tmp_path, ROWS.reverse(), date="2026-03-02")
    assert [result.tables["datasets"]["version"][0] for result in (first, second)] == ["c0a57af85ef6"] * 2
    assert not findings(second, "dataset_changed")


@pytest.mark.parametrize(
    ("rows", "settings", "has_changed"),
    [
        (ROWS, {}, False),
        (ROWS, {"threshold": 0.3}, False),
        (ROWS, {"positive": 0}, False),
        (ROWS.head(3), {"threshold": 0.3}, True),
        (ROWS.with_columns(label=pl.Series([1, 0, 1, 1])), {}, True),
        (ROWS.with_columns(score=pl.Series([0.9, 0.2, 0.4, 0.61])), {}, True),
    ],
)
def test_against_a_version_by_polars_hash(tmp_path, rows, settings, has_changed):
    run_project(tmp_path, ROWS, date="2026-03-01")
    file = layout.runs(tmp_path / "results")[0].file("datasets")
    pl.read_parquet(file).drop("version_method").with_columns(version=pl.lit("918f3ca3a178")).write_parquet(
        file
    )
    result = run_project(tmp_path, rows, date="2026-03-02", **settings)
    assert bool(findings(result, "dataset_changed")) is has_changed
    if not settings:
        line = query(tmp_path / "results", sql.text("store/history"), {"metrics": ["brier"], "sliced": False})
        assert line["changed"].to_list() == [None, "version" if has_changed else None]


def test_float32_that_was_once_read_by_its_bits_is_no_change(tmp_path):
    narrow = ROWS.cast({"score": pl.Float32})
    run_project(tmp_path, narrow.cast({"score": pl.Float64}), date="2026-03-01")
    file = layout.runs(tmp_path / "results")[0].file("datasets")
    pl.read_parquet(file).drop("version_method").write_parquet(file)
    narrow.write_parquet(tmp_path / "dev.parquet")
    config = load_config({"task": "binary", "datasets": {"dev": {"predictions": tmp_path / "dev.parquet"}}})
    result = run(config, date="2026-03-02", store=tmp_path / "results")
    assert not findings(result, "dataset_changed") and not findings(result, "definition_changed")
    line = query(tmp_path / "results", sql.text("store/history"), {"metrics": ["brier"], "sliced": False})
    assert line["changed"].to_list() == [None, None]
