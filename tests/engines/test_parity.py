"""The same projects on DuckDB and on Spark store the same tables, and between them run every SQL file."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest import mock

import numpy as np
import polars as pl
import pytest
from boresight import sql
from boresight.pipeline import BoresightError
from boresight.pipeline.cli import main
from boresight.pipeline.engines import spark as spark_engine
from boresight.pipeline.tally import distributions, ranks, sample, slices, values
from polars.testing import assert_frame_equal
from projects import run_project
from simulated import SETTINGS, examples, two_models
from tables import assert_same_tables


def files_of(*folders):
    return {name for folder in folders for name in sql.names(folder)}


def binary():
    """With nulls, ties, repeats, conflicts, bad rows, rules, a window, and more examples than are tallied exactly."""
    random, data = np.random.default_rng(0), two_models("binary", 700)
    truth = data.unique("id", maintain_order=True).with_columns(
        width=random.integers(50, 900, 700), kind=random.choice(["a", "B", "é"], 700)
    )
    predictions = data.select("id", "model", pl.col("score").cast(pl.String), at=pl.lit("2026-03-10T01:00"))
    odd = predictions.head(4).with_columns(score=pl.Series(["x", "0.123", "0.5", None]))
    later = predictions.slice(5, 2).with_columns(at=pl.lit("2026-03-10T02:00"))
    features = truth.select("id", "device", "width", "kind", "weight")
    dev = {
        "predictions": [predictions.head(1300), odd, later, predictions.slice(9, 2)],
        "labels": truth.select("id", "label"),
        "tags": [
            truth.filter(pl.col("weight") == 4).select("id", tag=pl.lit("rude")),
            truth.head(60).select("id", tag="kind", mistake_of=pl.lit("A"), loss=1.0, stands_for=3.0),
        ],
        "features": features.slice(3).with_columns(pl.when(pl.col("id") != "e20").then("weight")),
        "where": "width > 60",
    }
    fresh = predictions.with_columns(
        pl.col("id") + pl.when(pl.col("id") > "e1").then(pl.lit("p")).otherwise(pl.lit(""))
    )
    shifted = features.with_columns(pl.col("id") + "p", pl.col("width") // 2)
    labels = truth.select(pl.col("id") + "p", "label")
    return {
        "datasets": {
            "dev": dev,
            "production": {"predictions": fresh, "features": shifted, "labels": labels, "window_days": 2},
            "test": {
                "predictions": predictions.clear(),
                "labels": labels.clear(),
                "features": shifted.clear(),
            },
        },
        "segments": [["device", "kind"]],
        "show": ["kind", "at"],
        "tags": {"small": "width < 200"},
        "columns": {"time": "at", "weight": "weight"},
        "metric": {
            "weights": {"rude": 10, "small": 0.5},
            "costs": [{"actual": 0, "predicted": 1, "cost": 5}],
        },
        "preferences": [{"better": "B", "worse": "A"}],
    }


def multiclass():
    data = two_models("multiclass", 120).with_columns(user=pl.col("id").str.head(2))
    columns = SETTINGS["multiclass"]["columns"] | {"group": "user"}
    datasets = {"train": {"predictions": data.filter(model="A").head(60)}}
    return SETTINGS["multiclass"] | {
        "task": "multiclass",
        "predictions": data,
        "columns": columns,
        "datasets": datasets,
    }


def regression():
    data = (
        two_models("regression", 120)
        .filter(model="A")
        .drop("id")
        .with_columns(pl.col("label") + 1e9, pl.col("prediction") + 1e9)
    )
    return {
        "task": "regression",
        "predictions": data,
        "columns": {"weight": "weight"},
        "segments": ["device"],
    }


def retrieval():
    data = two_models("retrieval", 30)
    labels = data.filter(model="A").select("query", "item", "relevance").slice(8)
    results = data.drop("relevance").filter(pl.col("query") != "e5")
    return {
        "task": "retrieval",
        "predictions": [results, results.head(2).with_columns(pl.col("score") - 1)],
        "metric": {"min_relevance": 2},
        "labels": labels,
    }


def retrieval_arms():
    """Each of production's queries went to one model."""
    data = two_models("retrieval", 30)
    results = data.drop("relevance").filter((pl.col("query") < "e2") == (pl.col("model") == "A"))
    labels = data.filter(model="A").select("query", "item", "relevance").slice(8)
    return {"task": "retrieval", "datasets": {"production": {"predictions": results, "labels": labels}}}


def outputs_alone():
    """The predictions hold nothing but two models' outputs, and each model lacks an example."""
    data = two_models("regression", 30).sort("id", "model")
    labels = data.filter(model="A").select("id", "label")
    return {
        "task": "regression",
        "predictions": data.select("id", "model", "prediction")[1:-1],
        "labels": labels,
    }


def sampled():
    """Production is a weighted sample with some labels, and two columns of the predictions differ by model."""
    rows = two_models("regression", 40).with_columns(
        inverse="weight", latency=pl.int_range(pl.len()), trace=pl.concat_list("prediction", "weight")
    )
    production = rows.with_columns(label=pl.when(pl.col("id") < "e2").then("label"))
    return {
        "task": "regression",
        "datasets": {"dev": {"predictions": rows}, "production": {"predictions": production}},
        "columns": {"sample_weight": "inverse"},
        "drift": {"columns": ["*"]},
    }


def drawn():
    """Labels that `sample` chose, of which some are still empty, beside labels from elsewhere."""
    rows = two_models("binary", 80)
    labels = rows.filter(model="A").select("id", "label")
    marks = [f"draw a-b stratum {1 + row % 2}: 20 of 35" for row in range(40)]
    sheet = labels.head(40).with_columns(sample_weight=1.75, boresight_sample=pl.Series(marks))
    production = {"predictions": rows.drop("label"), "labels": [sheet, labels.tail(10)]}
    return {"datasets": {"production": production}}


def defaulted():
    """Most examples have the default label. One label is invalid, three conflict, and one has many copies."""
    labels = {"id": [0, 1, 2, 2, 2, 3, *[4] * 110], "label": ["1", "1", "1", "0", "0", "x", *["1"] * 110]}
    dev = {"predictions": {"id": range(20), "prediction": [1, 0] * 10}, "labels": labels, "default_label": 0}
    return {"classes": [0, 1], "datasets": {"dev": dev}}


def annotated_classes():
    """With ties, empty labels, a label that is repeated and one that is contradicted."""
    random = np.random.default_rng(0)
    labels = {
        "id": random.integers(0, 30, 120),
        "who": random.choice(["a", "B", "é", "d", "e"], 120),
        "label": [None, *random.integers(0, 2, 119).tolist()],
    }
    predictions = {"id": range(32), "prediction": random.integers(0, 2, 32)}
    dev = {"predictions": predictions, "labels": labels, "default_label": 0}
    return {"datasets": {"dev": dev}, "columns": {"annotator": "who"}}


def annotated_numbers():
    """The labels sit in the predictions."""
    data = two_models("regression", 20).select("id", "model", "prediction", "label")
    second = data.with_columns(pl.col("label").round(), who=pl.lit("b")).filter(pl.col("id") != "e3")
    rows = pl.concat([data.with_columns(who=pl.lit("a")), second])
    return {"task": "regression", "predictions": rows, "columns": {"annotator": "who"}}


def scores():
    """Trials, missing values, a model with none of one measure, an expression, and percentiles past the exact size."""
    rows = two_models("scores", 600).filter((pl.col("try") < 3) | (pl.col("id") < "e3"))
    third = rows.filter(pl.col("id") < "e2", model="A").with_columns(model=pl.lit("C"), gain=None)
    measures = SETTINGS["scores"]["measures"] | {"paid": {"better": "lower", "value": "abs(gain) * price"}}
    return SETTINGS["scores"] | {
        "task": "scores",
        "predictions": pl.concat([rows, third]),
        "features": rows.select("id", price="weight").unique(),
        "measures": measures,
        "gates": [{"metric": "gain_p75", "max": 5}],
    }


def reviewed():
    """People's values in a file of their own, with weights, and one of a model that has no such output."""
    rows = pl.DataFrame({"id": [*range(90)] * 2, "model": ["A"] * 90 + ["B"] * 90}).with_columns(
        grade=pl.int_range(pl.len()) % 7 / 6, user=pl.col("id") // 3
    )
    reviews = rows.gather_every(2).select(
        "id", "model", human=pl.col("grade") > 0.3, chance=pl.col("id") % 3 + 1
    )
    return {
        "task": "scores",
        "datasets": {"dev": {"predictions": rows.head(-2), "reviews": reviews}},
        "measures": {"grade": {"better": "higher", "human": "human"}},
        "columns": {"group": "user", "sample_weight": "chance"},
    }


def against_users():
    """Users prefer the model that is better on watches, which no tag marks yet."""
    watch = np.arange(400) < 40
    data = {
        "label": [1] * 400,
        "A": 1 * ~watch,
        "B": 1 * (np.arange(400) < 300),
        "device": np.where(watch, "watch", "phone"),
    }
    settings = {"models": ["A", "B"], "columns": {"prediction": "{model}"}, "segments": ["device"]}
    return {"predictions": data, "preferences": [{"better": "B", "worse": "A"}], **settings}


@pytest.fixture(scope="module")
def session(tmp_path_factory, unavailable):
    """Hundreds of queries on a few rows each: compiling them well would take most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
        )
        try:
            engine = spark_engine.Spark(tmp_path_factory.mktemp("spark"), 2 * 10**9, "local[2]", None)
        except BoresightError as error:
            unavailable(str(error))
    for name, setting in {
        "shuffle.partitions": "2",
        "codegen.wholeStage": "false",
        "codegen.factoryMode": "NO_CODEGEN",
        "ui.explainMode": "simple",
        "maxPlanStringLength": "1000",
    }.items():
        engine.session.conf.set(f"spark.sql.{name}", setting)
    yield engine.session
    engine.close()


@pytest.fixture
def rendered(monkeypatch):
    """The files that have been used, as a query or as a part of one."""
    names, environment = set(), sql._environment()
    get_template = environment.get_template

    def noting(name, *others):
        names.add(name.removesuffix(".sql"))
        return get_template(name, *others)

    monkeypatch.setattr(environment, "get_template", noting)
    return names


@pytest.mark.spark
def test_both_engines_store_the_same(tmp_path, session, monkeypatch, rendered):
    monkeypatch.setattr(ranks, "EXACT", 550)
    monkeypatch.setattr(distributions, "EXACT", 550)
    monkeypatch.setattr(values, "EXACT", 550)
    monkeypatch.setattr(sample, "WHOLE", 550)
    monkeypatch.setattr(sample, "DRAWN", 110)
    monkeypatch.setattr(slices, "MOST_WEIGHED_ANEW", 1)
    for project in (
        binary,
        multiclass,
        regression,
        retrieval,
        retrieval_arms,
        outputs_alone,
        drawn,
        defaulted,
        annotated_classes,
        annotated_numbers,
        sampled,
        reviewed,
        against_users,
        scores,
    ):
        duck = run_project(tmp_path / project.__name__ / "duck", **project())
        spark = run_project(
            tmp_path / project.__name__ / "a [spark] run", **project(), options={"spark": session}
        )
        assert (duck.tables["runs"]["engine"][0], spark.tables["runs"]["engine"][0]) == ("duckdb", "spark")
        assert duck.tables["metrics"]["value"].count()
        assert_same_tables(duck, spark)
    assert not files_of("prepare", "tasks", "tally") - rendered, "add a project above that runs these files"
    assert not session.catalog.listTables()


@pytest.mark.spark
def test_both_engines_write_the_same_sets(tmp_path, session, monkeypatch, rendered):
    monkeypatch.chdir(tmp_path)
    config = 'task = "binary"\nsegments = ["device"]\ncolumns = { group = "user" }\n'
    for seed, name in enumerate(("train", "dev", "production")):
        rows = examples("binary", 300, seed).with_columns(
            pl.col("id") + name, user=pl.col("id").str.head(3) + name
        )
        rows.write_csv(f"{name}.csv")
        config += f'[datasets.{name}]\npredictions = "{name}.csv"\n'
    (tmp_path / "boresight.toml").write_text(config)
    for engine in ("duckdb", "spark"):  # the command finds the session that is running
        assert main(["resample", "--size", "60", "--out", engine, "--engine", engine]) == 0
        assert main(["split", "--folds", "3", "--out", engine, "--engine", engine]) == 0
        assert main(["split", "dev.csv", "--group", "user", "--out", engine, "--engine", engine]) == 0
    for name in ("dev.csv", "test.csv", "folds.csv", "split.csv"):
        assert_frame_equal(*(pl.read_csv(f"{engine}/{name}").sort("id") for engine in ("duckdb", "spark")))
    only_on_duckdb = {"sets/drawn_mistakes"}  # `mistakes --sample` takes no --engine
    assert not files_of("sets") - rendered - only_on_duckdb, "add a command above that runs these files"


@pytest.mark.spark
def test_an_error_on_an_executor_keeps_its_message(tmp_path, session):
    (tmp_path / "dev.csv").write_text("label,prediction,at\n1,1,01/02/2024\n")
    with pytest.raises(BoresightError, match="date_order"):
        run_project(tmp_path, str(tmp_path / "dev.csv"), columns={"time": "at"}, options={"spark": session})


@pytest.mark.spark
def test_a_running_session_is_used_untouched_from_any_thread(tmp_path, session):
    before = dict(session.conf.getAll)

    def borrow():
        with closing(spark_engine.Spark(tmp_path, 10**9, "local[1]", None)) as engine:
            return engine.session

    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(borrow).result() is session
    assert borrow() is session
    assert session.conf.getAll == before
    assert session.range(3).count() == 3


@pytest.mark.spark
def test_executors_must_have_the_drivers_polars(tmp_path, session, monkeypatch):
    installed = pl.__version__
    monkeypatch.setattr(pl, "__version__", "1.0.0")
    with pytest.raises(BoresightError, match=f"executor has Polars {installed}, and the driver has 1.0.0"):
        run_project(tmp_path, {"label": [1], "prediction": [1]}, options={"spark": session})


def test_shuffle_partitions_need_not_be_a_number():
    assert [spark_engine.most_tasks(value) for value in ("8", "auto", None, "99999")] == [
        32,
        800,
        800,
        10_000,
    ]


@pytest.mark.parametrize(
    ("flag", "environment", "defaults", "master", "is_local"),
    [
        (None, {}, "# spark.master yarn", "local[*]", True),
        (None, {}, "spark.master  yarn", None, False),
        (None, {}, "spark.master=local[2]", None, True),
        (None, {"MASTER": "yarn"}, "", None, False),
        (None, {"PYSPARK_SUBMIT_ARGS": "--master yarn pyspark-shell"}, "spark.master local", None, False),
        (None, {"PYSPARK_GATEWAY_PORT": "1"}, "", None, False),
        ("local[3]", {}, "spark.master yarn", "local[3]", True),
    ],
)
def test_the_master_is_set_only_where_none_is_configured(
    tmp_path, flag, environment, defaults, master, is_local
):
    pytest.importorskip("pyspark")
    (tmp_path / "spark-defaults.conf").write_text(defaults)
    with (
        mock.patch.dict(os.environ, {"SPARK_CONF_DIR": str(tmp_path), **environment}, clear=True),
        mock.patch.object(spark_engine, "_session_class") as session_class,
        mock.patch("shutil.which", return_value="java"),
    ):
        spark_engine._start(flag, 10**9, tmp_path)
    settings = session_class().builder.config.call_args.kwargs["map"]
    assert (settings.get("spark.master"), "spark.driver.bindAddress" in settings) == (master, is_local)


@pytest.mark.parametrize("missing", ["pyspark", "Java"])
def test_it_says_what_to_install(tmp_path, monkeypatch, missing):
    if missing == "Java":
        monkeypatch.setenv("JAVA_HOME", str(tmp_path))
        monkeypatch.setattr(spark_engine, "_existing_session", lambda: None)  # other tests' may be running
    else:
        monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    with pytest.raises(BoresightError, match=f"needs {missing}"):
        run_project(tmp_path, {"label": [1], "prediction": [1]}, options={"engine": "spark"})
