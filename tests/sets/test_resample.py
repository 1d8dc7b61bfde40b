"""`resample` on simulated uploads: what the sets promise, and that they run as datasets."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config, run
from boresight.pipeline.cli import main
from projects import DATE, metric, value
from scipy.stats import ks_2samp

SETS = ("dev", "test")
CONFIG = """
task = "binary"
positive = "cat"
segments = ["device"]
{extra}
[datasets.dev]
predictions = "dev.csv"
[datasets.test]
predictions = "test.csv"
[datasets.production]
predictions = "production.csv"
[drift]
columns = ["width"]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def uploads(name, n, low_res, seed):
    rng = np.random.default_rng(seed)
    low, is_cat = rng.random(n) < low_res, rng.random(n) < 0.5
    says_cat = is_cat ^ (rng.random(n) < np.where(low, 0.3, 0.03))
    return pl.DataFrame(
        {
            "id": [f"{name}-{number}" for number in range(n)],
            "width": np.where(low, rng.integers(50, 200, n), rng.integers(200, 900, n)),
            "device": rng.choice(["phone", "camera"], n),
            "label": np.where(is_cat, "cat", "other"),
            "score": np.where(says_cat, 0.5, 0) + rng.random(n).round(3) * 0.49,
        }
    )


def world(low_res=0.4, n=1000):
    sizes = {"dev": (n, 0.05), "test": (n, 0.05), "production": (8000, low_res)}
    return {name: uploads(name, *size, seed) for seed, (name, size) in enumerate(sizes.items())}


def save(sets, extra="", config=CONFIG, hidden=("label",)):
    for name, rows in sets.items():
        rows.drop(hidden if name == "production" else (), strict=False).write_csv(f"{name}.csv")
    Path("boresight.toml").write_text(config.replace("{extra}", extra))


def resample(size, *options, out="new"):
    assert main(["resample", "--size", str(size), "--out", out, "--date", DATE, *options]) == 0
    return {name: sheet(name, out) for name in SETS}


def sheet(name, out="new"):
    rows = pl.read_csv(f"{out}/{name}.csv", infer_schema=False)
    return rows.with_columns(pl.col("sample_weight").cast(float), pl.col("needs_label") == "true")


def label_and_run(truth, on="id", columns=("label",)):
    for name in SETS:
        rows = sheet(name).join(truth, on, "left", suffix="_true")
        filled = (
            pl.when("needs_label").then(pl.col(f"{c}_true").cast(str)).otherwise(c).alias(c) for c in columns
        )
        rows.with_columns(filled).select(sheet(name).columns).write_csv(f"new/{name}.csv")
    return run(load_config("new/boresight.toml"), date=DATE)


def share(rows, condition):
    return rows.select((condition * pl.col("sample_weight")).sum() / pl.col("sample_weight").sum()).item()


def test_the_sets_match_production_at_few_labels_and_run_as_datasets(capsys):
    save(old := world())
    new, everything = resample(1000, "--format", "json"), pl.concat(old.values())
    printed = {(row["dataset"], row["column_name"]): row for row in json.loads(capsys.readouterr().out)}
    for name, rows in new.items():
        assert rows.columns[:4] == ["id", "source", "needs_label", "sample_weight"]
        assert rows["id"].n_unique() == rows.height == 1000
        assert set(rows["source"]) <= {name, "test", "production"}
        assert rows["needs_label"].equals(rows["source"] == "production")
        assert rows["needs_label"].equals(rows["label"].is_null())
        assert 340 < rows["needs_label"].sum() < 400  # 40% are wanted, and 5% were there
        widths = rows.join(everything, "id")["width"]
        assert (widths < 200).mean() == pytest.approx(0.4, abs=0.015)
        for when, these in (("before", old[name]["width"]), ("after", widths)):
            expected = ks_2samp(these, old["production"]["width"]).statistic
            assert printed[name, "width"][when] == pytest.approx(expected, abs=1e-6)
        assert printed[name, "width"]["needs_label"] == rows["needs_label"].sum()
    assert not set(new["dev"]["id"]) & set(new["test"]["id"])

    Path("dev.csv").unlink()  # the new sets stand alone
    result = label_and_run(everything)
    rows = new["dev"].drop("label").join(everything, "id")
    wrong = (pl.col("score") >= 0.5) != (pl.col("label") == "cat")
    assert value(result, "error", dataset="dev") == pytest.approx(share(rows, wrong))
    assert metric(result, "error", dataset="dev", slice="phone")["n"] == rows.filter(device="phone").height
    assert result.verdict == "keep"


def test_sets_that_already_match_cost_no_labels():
    save(world(low_res=0.05))
    assert not any(rows["needs_label"].any() for rows in resample(900).values())
    assert all(rows["needs_label"].all() for rows in resample(900, "--no-reuse", out="fresh").values())


def test_production_that_has_labels_costs_none():
    save(world(), hidden=())
    for rows in resample(1000).values():
        assert set(rows.select("source", "needs_label").rows()) == {("production", False)}


def test_production_labels_that_follow_the_prediction_are_not_preferred():
    old = world()
    old["production"] = old["production"].with_columns(label=pl.when(pl.col("score") >= 0.5).then("label"))
    save(old, hidden=())
    rows = resample(1000)["test"].join(pl.concat(old.values()), "id")
    assert share(rows, pl.col("score") >= 0.5) == pytest.approx(0.5, abs=0.04)
    assert rows.filter(source="test").height > 600
    assert rows.filter(source="production")["needs_label"].mean() == pytest.approx(0.5, abs=0.1)


def test_the_seed_decides_and_row_order_does_not():
    save(old := world(n=300))
    first, other = resample(200, out="first"), resample(200, "--seed", "1", out="other")
    save({name: rows.reverse() for name, rows in old.items()})
    resample(200, out="again")
    for path in Path("first").glob("*.csv"):
        assert path.read_bytes() == Path("again", path.name).read_bytes()
    assert set(first["dev"]["id"]) != set(other["dev"]["id"])


def test_rare_weighted_tags_keep_enough_examples_and_their_share():
    every_50th = pl.when(pl.int_range(pl.len()) % 50 == 0).then(pl.lit("explicit"))
    old = {name: rows.with_columns(tag=every_50th) for name, rows in world(low_res=0.05, n=2000).items()}
    save(
        old,
        '[tags]\nhuge = "width > 892"\n[metric]\nweights = { explicit = 10, huge = 5 }',
        hidden=("label", "tag"),
    )
    new, everything = resample(400), pl.concat(old.values())
    result = label_and_run(everything, columns=("label", "tag"))
    rows = new["test"].drop("tag").join(everything, "id")
    for tag in ("explicit", "huge"):
        assert metric(result, "error", dataset="test", slice=tag)["n"] >= 30
    assert share(rows, pl.col("tag").is_not_null()) == pytest.approx(0.02, abs=0.004)
    assert share(rows, pl.col("width") > 892) == pytest.approx(
        (old["production"]["width"] > 892).mean(), abs=1e-3
    )


def test_groups_and_ids_stay_apart_from_each_other_from_old_dev_and_from_train():
    old = world() | {"train": uploads("train", 300, 0.05, 9)}
    first_user = {"train": 0, "dev": 80, "test": 400, "production": 0}
    old = {
        name: rows.with_columns(user=first_user[name] + pl.int_range(pl.len()) // 3)
        for name, rows in old.items()
    }
    old["production"] = pl.concat([old["production"], old["dev"].tail(200)])
    save(old, '[columns]\ngroup = "user"\n[datasets.train]\npredictions = "train.csv"')
    new = resample(600)
    users = {name: set(map(int, rows["user"])) for name, rows in new.items()}
    assert not users["dev"] & users["test"]
    assert not users["test"] & set(old["dev"]["user"])
    assert not (users["dev"] | users["test"]) & set(old["train"]["user"])
    assert new["dev"]["id"].n_unique() == 600
    result = label_and_run(pl.concat(old.values()).unique("id"))
    assert not result.tables["findings"].filter(pl.col("check_name").str.contains("leak")).height


def test_with_no_dev_set_the_old_test_set_was_tuned_on_and_stays_out_of_test():
    save(world(), config=CONFIG.replace('[datasets.dev]\npredictions = "dev.csv"', ""))
    new = resample(500)
    assert set(new["dev"]["source"]) == {"test", "production"}
    assert set(new["test"]["source"]) == {"production"}


UNLIKE = """
task = "regression"
segments = ["source"]
[columns]
id = ["shop", "day"]
label = "sold"
prediction = "pred_{model}"
weight = "harm"
[formats]
separator = ";"
[derive]
area = "width * 2"
[bins]
area = [400]
[tags]
late = "extract(day from seen) = 2"
[datasets.holdout]
role = "dev"
predictions = "dev.csv"
columns.sample_weight = "chance"
[datasets.production]
predictions = "logs/{date}.jsonl"
columns = { id = ["store", "day"], prediction = "forecast" }
window_days = 2
[[gates]]
metric = "mae"
max = 100
dataset = "holdout"
[[mute]]
check_name = "drift"
reason = "it's \\"known\\""
until = 2030-01-01
"""


def test_sources_in_unlike_layouts_with_composite_ids_and_weights_are_copied_exactly(capsys):
    def sales(name, rows):
        number = pl.int_range(pl.len())
        return rows.select(
            "width",
            shop=pl.Series(["007", "7", "a,b", '"q"', "=1+1"] * (rows.height // 5)),
            day=pl.format(f"{name[0]},{{}}", number // 5),
            source="device",
            sold=pl.col("width") / 7,
            pred_A=pl.col("width") / 7 + pl.col("score"),
            pred_B=pl.col("width") / 7 - 2 * pl.col("score"),
            harm=1.0 + number % 3,
            chance=1.0 + number % 2,
            seen=pl.format("2026-01-0{}T12:00:00", 1 + number % 2),
        )

    old = {name: sales(name, rows) for name, rows in world().items()}
    old["dev"].write_csv("dev.csv", separator=";")
    Path("logs").mkdir()
    logged = (
        old["production"].rename({"shop": "store", "pred_A": "forecast"}).drop("sold", "pred_B", "chance")
    )
    logged.with_columns(model=pl.lit("A")).write_ndjson(f"logs/{DATE}.jsonl")
    Path("boresight.toml").write_text(UNLIKE)
    new, everything = resample(500), pl.concat(old.values())
    assert f"'B' has not scored {new['dev']['needs_label'].sum()} of dev" in capsys.readouterr().err
    result = label_and_run(everything, on=["shop", "day"], columns=["sold"])
    rows = new["dev"].select("shop", "day", "sample_weight").join(everything, ["shop", "day"])
    assert rows.height == 500
    for where, name in (
        (pl.lit(True), "all"),
        (pl.col("width") < 200, "<400"),
        (pl.col("source") == "phone", "phone"),
        (pl.col("chance") == 2, "late"),
    ):
        own = rows.filter(where)
        expected = np.average(abs(own["pred_A"] - own["sold"]), weights=own["harm"] * own["sample_weight"])
        assert value(result, "mae", dataset="dev", model="A", slice=name) == pytest.approx(expected)
    assert share(rows, pl.col("chance") == 2) == pytest.approx(0.5, abs=0.05)
    before = run(load_config("boresight.toml"), date=DATE)
    assert result.tables["runs"]["definition"].item() == before.tables["runs"]["definition"].item()

    shutil.rmtree("new/results")  # and what it wrote can be resampled again
    assert (
        main(
            ["resample", "--size", "300", "--out", "newer", "--date", DATE, "--config", "new/boresight.toml"]
        )
        == 0
    )
    assert run(load_config("newer/boresight.toml"), date=DATE).exit_status == 0


def test_class_probabilities_and_rows_with_no_id_are_copied():
    old = {
        name: rows.drop("id", "score").with_columns(p_cat=rows["score"], p_other=1 - rows["score"], p_fox=0.0)
        for name, rows in world().items()
    }
    save(
        old,
        config=CONFIG.replace('"binary"\npositive = "cat"', '"multiclass"'),
        extra='columns.probability = "p_{class}"',
    )
    new = resample(300)
    truth = pl.concat(
        rows.with_columns(id=pl.format(f"{name}.csv:{{}}", pl.int_range(pl.len()) + 1))
        for name, rows in old.items()
    )
    rows = new["test"].drop("label").join(truth, "id")
    brier = 2 * (pl.col("p_cat") - (pl.col("label") == "cat")) ** 2
    assert value(label_and_run(truth), "brier", dataset="test") == pytest.approx(share(rows, brier))


def test_an_embedding_is_matched_and_copied_and_a_column_that_always_differs_is_named(capsys):
    old = world()
    for name, rows in old.items():
        features = rows.select(
            "id", year=2026 + (name == "production"), seen=pl.concat_list(pl.col("width") / 100, "score")
        )
        features.write_parquet(f"{name}.parquet")
    config = CONFIG.replace('columns = ["width"]', "ignore = []")
    for name in old:
        config = config.replace(f'"{name}.csv"', f'"{name}.csv"\nfeatures = "{name}.parquet"')
    save(old, config=config)
    assert resample(100, out="all")["dev"]["needs_label"].all()
    assert "'year' alone keeps old examples from fitting" in capsys.readouterr().err
    save(old, config=config.replace("ignore = []", 'ignore = ["year"]'))
    assert resample(500)["dev"]["needs_label"].sum() == pytest.approx(150, abs=15)  # 200 wanted, 50 there
    copied = pl.read_parquet("new/dev_features.parquet")
    assert (copied["seen"].list.first() < 2).mean() == pytest.approx(0.4, abs=0.02)


def test_retrieval_copies_results_and_judgments():
    def results(rows):
        items = rows.select("width", "device", query="id").join(
            pl.DataFrame({"item": ["a", "b", "c"]}), how="cross"
        )
        best = pl.when(pl.col("width") < 200).then(pl.lit("c")).otherwise(pl.lit("a"))
        return items.with_columns(
            rank=pl.int_range(pl.len()) % 3, relevance=(pl.col("item") == best).cast(int)
        )

    old = {name: results(rows) for name, rows in world(n=400).items()}
    save(old, config=CONFIG.replace('"binary"\npositive = "cat"', '"retrieval"'), hidden=["relevance"])
    new, everything = resample(300), pl.concat(old.values())
    for name, rows in new.items():
        judged = everything.join(rows.filter("needs_label"), "query").select("query", "item", "relevance")
        with open(f"new/{name}_judgments.csv", "ab") as file:
            judged.write_csv(file, include_header=False)
    low = share(new["dev"].join(everything, "query"), pl.col("width") < 200)
    assert low == pytest.approx(0.4, abs=0.02)
    result = run(load_config("new/boresight.toml"), date=DATE)
    assert value(result, "mrr", dataset="dev") == pytest.approx(low / 3 + 1 - low)


@pytest.mark.parametrize(
    ("options", "config", "message"),
    [
        ("--size 100 --out .", CONFIG, "dev.csv exists, and is never replaced"),
        ("--size 100 --out dev.csv", CONFIG, "is a file where a folder is needed"),
        ("--size 9000 --out new", CONFIG, "Lower --size"),
        ("--size 100 --out new", CONFIG.replace("datasets.production", "datasets.train"), "no such dataset"),
        (
            "--size 100 --out new",
            CONFIG.replace("production.csv", "{date}.csv"),
            "Pass a --date that has logs",
        ),
    ],
    ids=["inputs", "file", "size", "production", "date"],
)
def test_refusals_name_the_cause_and_write_nothing(options, config, message, capsys, tmp_path):
    save(world(n=100), config=config)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["resample", *options.split()]) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_new_config_keeps_tables_of_settings_and_no_secret(monkeypatch):
    old = world(n=200)
    config = CONFIG.replace(
        'predictions = "dev.csv"', 'predictions = { path = "dev.csv", match = "line" }'
    ).replace(
        'predictions = "production.csv"',
        """predictions = { url = "sqlite:///logs.db", query = "select * from logs", rename = { key = "id" } }
        features = { path = "production.csv", separator = "," }
        tags = { url = "sqlite:///logs.db?password=dummy-secret", query = "select key id, 'new' tag from logs" }""",
    )
    save(old, config=config)
    with closing(sqlite3.connect("logs.db")) as connection:
        old["production"].drop("label").rename({"id": "key"}).to_pandas().to_sql(
            "logs", connection, index=False
        )
    resample(200)
    assert "dummy-secret" not in Path("new/boresight.toml").read_text()
    monkeypatch.setenv("PRODUCTION_TAGS_URL", f"sqlite:///{Path('logs.db').resolve()}")
    datasets = label_and_run(pl.concat(old.values())).tables["datasets"]
    assert dict(datasets.select("dataset", "n").rows()) == {"dev": 200, "test": 200, "production": 8000}


def test_new_sets_keep_what_default_labels_class_names_and_confidences_mean():
    sets = world(n=200)
    for name, rows in sets.items():
        said = pl.when(pl.col("score") >= 0.5).then(pl.lit("LABEL_1")).otherwise(pl.lit("LABEL_0"))
        sure = pl.max_horizontal("score", 1 - pl.col("score"))
        rows.drop("label").with_columns(prediction=said, score=sure).write_csv(f"{name}.csv")
    everything = pl.concat(sets.values())
    everything.filter(label="cat").select("id", "label").write_csv("cats.csv")
    extra = 'class_names = { LABEL_0 = "other", LABEL_1 = "cat" }\ncolumns = { confidence = "score" }'
    config = CONFIG.replace('.csv"', '.csv"\nlabels = "cats.csv"\ndefault_label = "LABEL_0"')
    Path("boresight.toml").write_text(config.replace("{extra}", extra))
    new = resample(200)["dev"]
    rows = new.join(everything, "id", suffix="_true")
    assert rows["label"].equals(rows["label_true"]) and not rows["needs_label"].any()
    config = load_config("new/boresight.toml")
    assert config.datasets["dev"].default_label is None  # a blank that a labeller leaves is no negative
    brier = share(rows, (pl.col("score") - (pl.col("label") == "cat")) ** 2)
    assert value(run(config, date=DATE), "brier", dataset="dev") == pytest.approx(brier)


@pytest.mark.parametrize("flags", [[], ["--no-reuse"]])
def test_new_sets_match_what_a_sample_of_production_stands_for(flags):
    """Half of the logged rows are of watches, which are a tenth of production."""
    for name, watch in (("dev", 1.0), ("test", 1.0), ("production", 1 / 9)):
        rows = pl.DataFrame({"device": ["watch", "phone"] * 1000, "inverse": [watch, 1.0] * 1000})
        rows = rows.with_columns(
            id=pl.format(name + "{}", pl.int_range(2000)), width=1, prediction=pl.lit("cat")
        )
        rows = (
            rows
            if name == "production"
            else rows.with_columns(label=pl.Series(["cat", "cat", "dog", "dog"] * 500))
        )
        rows.write_csv(f"{name}.csv")
    Path("boresight.toml").write_text(CONFIG.format(extra='columns = { sample_weight = "inverse" }'))
    assert main(["resample", "--size", "400", "--out", "new", *flags]) == 0
    for name in SETS:
        rows = pl.read_csv(f"new/{name}.csv").join(pl.read_parquet(f"new/{name}_features.parquet"), "id")
        assert np.average(rows["device"] == "watch", weights=rows["sample_weight"]) == pytest.approx(
            0.1, abs=0.01
        )


def test_free_text_is_not_compared_and_still_reaches_the_new_sets():
    sets = world(n=300)
    sets = {name: rows.with_columns(body=pl.col("id") + " word" * 100) for name, rows in sets.items()}
    save(sets, config=CONFIG.replace('["width"]', '["width", "body"]'))
    assert main(["resample", "--size", "100", "--out", "new", "--date", DATE]) == 0
    rows = pl.read_parquet("new/dev_features.parquet")
    assert rows["body"].equals(rows["id"] + " word" * 100)
