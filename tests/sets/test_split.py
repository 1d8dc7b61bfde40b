"""`split`: every id once, in the shares asked for, stratified, with groups together."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.cli import main
from boresight.pipeline.sets import dealing
from boresight.pipeline.sets import split as splitting
from projects import metric, run_project


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    return pl.read_csv(path, infer_schema=False)


def examples(n, start=0, seed=0, rare=0.05):
    rng = np.random.default_rng(seed)
    label = rng.permutation(np.arange(n) < rare * n)
    return pl.DataFrame(
        {"id": np.arange(start, start + n).astype(str), "label": np.where(label, "cat", "dog")}
    )


def project(sets, extra=""):
    text = f'task = "multiclass"\n{extra}\n'
    for name, rows in sets.items():
        rows.with_columns(prediction=pl.lit("dog")).write_csv(f"{name}.csv")
        text += f'[datasets.{name}]\npredictions = "{name}.csv"\n'
    with open("boresight.toml", "w") as file:
        file.write(text)


def spread(rows, column, *by):
    """The widest gap between two parts' counts, over the strata."""
    counts = rows.pivot(column, index=list(by), values="id", aggregate_function="len").drop(by).fill_null(0)
    return np.ptp(counts.to_numpy(), axis=1).max()


def test_folds_need_neither_predictions_nor_a_config():
    rows = examples(1003)
    rows.write_csv("labels.csv")
    assert main(["split", "labels.csv", "--folds", "5"]) == 0
    folds = read("folds.csv")
    assert folds.columns == ["id", "source", "fold"]
    assert folds["id"].to_list() == rows["id"].to_list()
    assert sorted(folds["fold"].value_counts()["count"]) == [200, 200, 201, 201, 201]
    assert spread(folds.join(rows, "id"), "fold", "label") == 1


def test_the_seed_decides_and_row_order_and_batches_do_not(monkeypatch):
    examples(300).write_csv("labels.csv")
    main(["split", "labels.csv", "--folds", "3", "--out", "first.csv"])
    main(["split", "labels.csv", "--folds", "3", "--out", "other.csv", "--seed", "1"])
    examples(300).reverse().write_csv("labels.csv")
    monkeypatch.setattr(splitting, "BATCH", 7)
    main(["split", "labels.csv", "--folds", "3", "--out", "again.csv"])
    assert read("again.csv").equals(read("first.csv"))
    pairs = pl.DataFrame({"a": read("first.csv")["fold"], "b": read("other.csv")["fold"]})
    assert pairs.n_unique() == 9  # not the same folds under other names


def test_pooled_sets_keep_their_sizes_and_get_the_same_mix(capsys):
    sets = {"train": examples(800, rare=0.5), "dev": examples(100, 800), "test": examples(100, 900)}
    project({**sets, "production": examples(50, 5000)})
    assert main(["split", "--format", "json"]) == 0
    rows = read("split.csv").join(pl.concat(sets.values()), "id")
    assert dict(rows["split"].value_counts().rows()) == {"train": 800, "dev": 100, "test": 100}
    assert rows.filter(split="test", label="cat").height == 41
    assert rows.filter(split="test", source="train").height == 80
    assert {"split": "test", "source": "train", "n": 80} in json.loads(capsys.readouterr().out)


def test_folds_leave_test_alone_and_an_id_in_two_sets_counts_once():
    project({"dev": examples(60), "test": examples(60, 50)}, '[columns]\nfold = "fold"')
    assert main(["split", "--folds", "2"]) == 0
    assert set(read("folds.csv")["source"]) == {"dev"}
    assert main(["split", "--share", "a=50%", "--share", "b=0.5"]) == 0
    assert sorted(map(int, read("split.csv")["id"])) == list(range(110))


@pytest.mark.parametrize("most_placed", [3000, 20])
def test_groups_stay_together_in_even_folds_though_some_are_huge(most_placed, monkeypatch):
    monkeypatch.setattr(splitting, "MOST_PLACED", most_placed)
    users = np.repeat(np.arange(606), [500, 450, 300, 200, 100, 50, *[1, 2, 9] * 200])
    rows = examples(len(users), rare=0.2).with_columns(user=users)
    rows.write_csv("labels.csv")
    assert main(["split", "labels.csv", "--folds", "4", "--group", "user"]) == 0
    rows = read("folds.csv").join(rows, "id")
    assert rows.height == 4000
    assert rows.select("user", "fold").n_unique() == 606
    folds = rows.group_by("fold").agg(pl.len(), cats=(pl.col("label") == "cat").mean())
    assert abs(folds["len"].to_numpy() - 1000.0).max() < (15 if most_placed > 600 else 100)
    assert abs(folds["cats"].to_numpy() - 0.2).max() < (0.01 if most_placed > 600 else 0.04)


def test_quantities_are_stratified_by_their_deciles():
    rows = examples(1000).with_columns(price=np.random.default_rng(1).lognormal(size=1000))
    rows.write_csv("houses.csv")
    assert main(["split", "houses.csv", "--folds", "5", "--label", "price"]) == 0
    rows = (
        read("folds.csv").join(rows, "id").with_columns(decile=(pl.col("price").rank("ordinal") - 1) // 100)
    )
    assert spread(rows, "fold", "decile") == 0


def test_ids_come_back_as_they_went_in(capsys):
    shops = ["007", "7", "a,b", "a", 'say "hi"', "=1+1", "#1", "é\nx"]
    rows = pl.DataFrame({"shop": shops, "day": ["1", "1", "c", "b,c", "1", "1", "1", "1"], "label": "x"})
    rows.write_parquet("labels.parquet")
    assert main(["split", "labels.parquet", "--folds", "2", "--id", "shop", "--id", "day"]) == 0
    assert sorted(read("folds.csv").select("shop", "day").rows()) == sorted(rows.select("shop", "day").rows())
    assert "spreadsheet would run" in capsys.readouterr().err


def test_the_file_can_choose_a_datasets_examples():
    rows = examples(200).rename({"id": "image"}).with_columns(prediction=pl.lit("dog"))
    rows.write_csv("all.csv")
    assert main(["split", "all.csv", "--id", "image"]) == 0
    dev = {"predictions": "all.csv", "features": "split.csv", "where": "split = 'dev'"}
    result = run_project(Path(), task="multiclass", columns={"id": "image"}, datasets={"dev": dev})
    assert (metric(result, "error")["n"], metric(result, "error")["value"]) == (20, pytest.approx(0.05))


def test_a_repeat_counts_once_and_bad_or_conflicting_rows_are_left_out(capsys):
    Path("labels.csv").write_text("id,label\n1,a\n1,a\n2,a\n2,b\n,a\n3,a,extra\n4,\n5,b\n")
    assert main(["split", "labels.csv", "--folds", "2"]) == 0
    assert read("folds.csv")["id"].to_list() == ["1", "4", "5"]
    assert "in conflict: 4 rows" in capsys.readouterr().err


def test_rows_with_no_id_are_named_by_file_and_row():
    pl.DataFrame({"label": ["a"] * 4}).write_csv("labels.csv")
    assert main(["split", "labels.csv", "--folds", "2"]) == 0
    assert read("folds.csv")["id"].to_list() == [f"labels.csv:{row}" for row in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--folds 3 --group label", "the pool has only 2 groups"),
        ("--folds 2 --label lable", "Did you mean 'label'?"),
        ("--folds 2 --group user", "has no column 'user'"),
        ("--folds 2 --out labels.csv", "exists, and is never replaced"),
        ("--folds 2 --out labels.csv/folds.csv", "is a file where a folder is needed"),
        ("--share train=0.5 --share test=0.2", "must cover the whole pool"),
        ("--share train=most", "expected a new name and a positive number"),
        ("--folds 2 --share a=1", "Pass one of them"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(options, message, capsys, tmp_path):
    examples(40).write_csv("labels.csv")
    assert main(["split", "labels.csv", *options.split()]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["labels.csv"]
    assert read("labels.csv").equals(examples(40))


def test_any_run_of_turns_is_in_proportion():
    shares = np.array([0.7, 0.2, 0.1])
    turns = dealing.turns(shares, 1000, np.random.default_rng(0))
    behind = np.eye(3)[turns].cumsum(axis=0) - np.arange(1, 1001)[:, None] * shares
    assert np.ptp(behind, axis=0).max() < 2
    assert np.bincount(turns).tolist() == [700, 200, 100]
