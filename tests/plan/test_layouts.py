"""However the same examples are laid out, the tables are the same."""

import polars as pl
import pytest
from boresight.pipeline.engines.duck import DuckDB
from projects import findings, metric, outcomes, run_project, value
from simulated import two_models
from tables import assert_same_tables

ABOUT_THE_FILES = ("datasets", "row_counts")


@pytest.fixture(scope="module")
def long():
    return (
        two_models("binary")
        .with_columns(tag=pl.when(pl.col("weight") == 4).then(pl.lit("rude")))
        .drop("weight")
    )


def run(folder, predictions, **settings):
    return run_project(folder, predictions, segments=["device"], metric={"weights": {"rude": 10}}, **settings)


@pytest.fixture(scope="module")
def plain(tmp_path_factory, long):
    return run(tmp_path_factory.mktemp("plain"), long)


def test_a_column_for_each_model(tmp_path, long, plain):
    wide = long.with_columns(model="Score_" + pl.col("model")).pivot("model", values="score")
    assert_same_tables(plain, run(tmp_path, wide, columns={"score": "score_{model}"}), but=ABOUT_THE_FILES)


def test_a_file_for_each_model_beside_three_more(tmp_path, long, plain):
    for (model,), rows in long.group_by("model"):
        rows.select("id", "score").write_csv(tmp_path / f"{model}.csv")
    examples = long.unique("id")
    examples.select("id", "label").drop_nulls().write_csv(tmp_path / "labels.csv")
    examples.select("id", "tag").drop_nulls().write_ndjson(tmp_path / "tags.jsonl")
    examples.select("id", "device").write_parquet(tmp_path / "features.parquet")
    files = {"labels": "labels.csv", "tag_rows": "tags.jsonl", "features": "features.parquet"}
    result = run(
        tmp_path, str(tmp_path / "{model}.csv"), **{key: str(tmp_path / name) for key, name in files.items()}
    )
    assert_same_tables(plain, result, but=ABOUT_THE_FILES)


def test_files_that_each_have_their_own_models_column(tmp_path, long, plain):
    parts = [rows.drop("model").rename({"score": f"s_{model}"}) for (model,), rows in long.group_by("model")]
    assert_same_tables(plain, run(tmp_path, parts, columns={"score": "s_{model}"}), but=ABOUT_THE_FILES)


def test_order_files_and_buckets_change_nothing(tmp_path, long, plain, monkeypatch):
    monkeypatch.setattr(DuckDB, "buckets", lambda self, size: 3)
    parts = list(long.sample(fraction=1, shuffle=True, seed=0).iter_slices(170))
    assert_same_tables(plain, run(tmp_path, parts))


def test_without_ids_order_changes_nothing_but_the_row_numbers(tmp_path, long):
    rows = long.filter(model="A").drop("id", "model")
    first, second = (
        run(tmp_path / str(seed), rows.sample(fraction=1, shuffle=True, seed=seed)) for seed in (1, 2)
    )
    assert_same_tables(first, second, but=["id"])


def test_rules_may_span_files(tmp_path):
    result = run_project(
        tmp_path,
        {"id": [1, 2, 3, 4], "p": [0.1, 0.2, 0.9, 0.9], "Width": ["100", "200", "600", "50"]},
        labels={"id": [1, 2, 3, 4], "stars": [5, 1, 5, 1]},
        features={"id": [1, 2, 3, 4], "height": [1, 2, 3, 1], "zip": ["10115", "10115", "20095", "99999"]},
        where="zip <> '99999'",
        derive={"pixels": "width * height", "score": "1 - p", "label": "stars >= 4"},
        bins={"pixels": [400, 1800]},
        tags={"small": "pixels < 500 and zip = '10115'"},
        metric={"weights": {"small": 2}},
    )
    errors = result.tables["metrics"].filter(metric="error").select("slice", "value", "n").rows()
    assert errors == [
        ("all", 3 / 5, 3),
        ("<400", 0, 1),
        ("400 to 1800", 1, 1),
        (">=1800", 1, 1),
        ("small", 0.5, 2),
    ]
    assert [outcomes(result, name)["excluded"] for name in ("predictions", "labels", "features")] == [1, 1, 1]


def test_each_model_may_have_its_threshold(tmp_path):
    data = {"label": [0, 1], "A": [0.55, 0.62], "B": [0.55, 0.62], "C": [3.0, 5.0]}
    result = run_project(
        tmp_path, data, models=["A", "B", "C"], columns={"score": "{model}"}, threshold={"B": 0.62}
    )
    assert [value(result, "error", model=model) for model in "ABC"] == [0.5, 0, None]
    assert "threshold" in findings(result, "primary_undefined")[0]["message"]
    assert value(result, "auc", model="C") == 1


def test_probabilities_for_each_model_and_class(tmp_path):
    data = {
        "label": ["x_y", "z"],
        "p_m_1_x_y": [0.8, 0.6],
        "p_m_1_z": [0.2, 0.4],
        "p_m_2_x_y": [0.8, 0.3],
        "p_m_2_z": [0.2, 0.7],
    }
    result = run_project(
        tmp_path, data, task="multiclass", classes=["x_y", "z"], columns={"probability": "p_{model}_{class}"}
    )
    assert [value(result, "error", model=model) for model in ("m_1", "m_2")] == [0.5, 0]


def test_users_text_is_only_ever_text(tmp_path):
    name = "x'); drop table t; -- {{ 7*7 }}"
    data = {
        "label": [name, "b"],
        "prediction": [name, name],
        "model": [name] * 2,
        name: [name, "B"],
        "tag": [["o'k"], []],
    }
    costs = [{"actual": "b", "predicted": name, "cost": 4}]
    result = run_project(
        tmp_path / "a[1]'s *",
        data,
        positive=name,
        segments=[name],
        metric={"weights": {"o'k": 3}, "costs": costs},
    )
    assert (value(result, "cost", model=name), value(result, "cost", segment=name, slice=name)) == (1, 0)


def test_slices_past_the_cap_fold_and_still_add_up(tmp_path):
    shop = [f"s{i}" for i in range(320) for _ in range(2 if i < 300 else 1)]
    data = {
        "label": [1] * 620,
        "prediction": [1] * 600 + [0] * 20,
        "shop": shop,
        "half": [i % 2 for i in range(620)],
    }
    result = run_project(tmp_path, data, segments=["shop", "half", ["shop", "half"]])
    other = metric(result, "error", segment="shop", slice="(other)")
    assert (other["value"], other["n"]) == (1, 20)
    assert set(
        result.tables["metrics"].filter(metric="error").group_by("segment").agg(pl.col("n").sum())["n"]
    ) == {620}


def test_segment_values_that_differ_in_case(tmp_path):
    result = run_project(
        tmp_path, {"label": [1, 1], "prediction": [1, 0], "os": ["iOS", "IOS"]}, segments=["os"]
    )
    assert "'IOS' and 'iOS'" in findings(result, "segment_case")[0]["message"]


def test_weighted_tags_that_are_absent_or_rare(tmp_path):
    data = {"label": [1, 1], "prediction": [1, 0], "tag": ["Rude", None]}
    result = run_project(tmp_path, data, metric={"weights": {"rude": 3, "ruud": 5}})
    assert value(result, "error") == 0.25
    assert [findings(result, name)[0]["slice"] for name in ("tag_rare", "tag_unmatched")] == ["rude", "ruud"]


@pytest.mark.parametrize(
    ("rule", "n"),
    [
        ("seen >= '2026-02-01'", 2),
        ("seen >= timestamp '2026-02-01 00:00:00'", 2),
        ("extract(hour from seen) = 23", 1),
        ("paid = 'yes'", 1),
        ("paid", 1),
        ("flag = 'True'", 2),
        ("zip = '10115'", 1),
        ("zip > 10115", 2),
        ("'D-' || zip = 'D-10115'", 1),
        ("cast(zip as varchar) = '10115'", 1),
    ],
)
def test_a_rule_reads_its_columns_as_it_means_them(tmp_path, rule, n):
    data = {
        "seen": ["13/01/2026 23:30", "01/02/2026 00:30", "02/03/2026 12:00"],
        "paid": ["yes", "no", "no"],
        "flag": ["True", "TRUE", "False"],
        "zip": ["10115", "20095", "100000"],
    }
    result = run_project(
        tmp_path, data | {"label": [1] * 3, "prediction": [1] * 3}, where=rule, timezone="Europe/Berlin"
    )
    assert outcomes(result)["used"] == n


def test_a_derived_time_is_by_the_configs_clock(tmp_path):
    logs = {
        "predictions": {"day": ["2026-03-10"] * 2, "clock": ["00:30", "23:30"], "prediction": [1, 1]},
        "window_days": 1,
    }
    settings = {"derive": {"at": "day || ' ' || clock"}, "columns": {"time": "at"}, "timezone": "Asia/Tokyo"}
    assert outcomes(
        run_project(tmp_path, datasets={"production": logs}, **settings), dataset="production"
    ) == {"unlabelled": 2}
