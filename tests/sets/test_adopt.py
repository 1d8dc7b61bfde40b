"""`--adopt`: the next run works with no editing, and a config that would not is never written."""

import shlex
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config
from boresight.pipeline.cli import main
from projects import DATE, metric, run_without_catalog

CONFIG = Path("project/photos.toml")
ON = ["--config", str(CONFIG), "--date", DATE]
RESAMPLED = """\
task = "binary"
segments = ["blur"]
gates = [{ metric = "error", max = 0.9, dataset = "validation" }]

[columns]
fold = "cv"  # only the old set has it

[datasets.validation]  # models are chosen here
role = "dev"
predictions = { path = "old.csv", separator = ";" }
where = "cv < 9"

[datasets.production]
predictions = "live.csv"
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CONFIG.parent.mkdir()


def photos(name, n, blurry=0.1):
    random = np.random.default_rng(list(name.encode()))
    label = random.integers(0, 2, n)
    return pl.DataFrame(
        {
            "id": [f"{name}-{number}" for number in range(n)],
            "blur": np.where(random.random(n) < blurry, "yes", "no"),
            "label": label,
            "prediction": label ^ (random.random(n) < 0.2),
        }
    )


def night():
    return run_without_catalog(load_config(CONFIG), date=DATE)


def advised(capsys, start):
    """The command that the last one printed."""
    lines = [line.strip() for line in capsys.readouterr().err.splitlines()]
    return next(shlex.split(line)[1:] for line in lines if line.startswith(f"boresight {start}"))


def error_of(rows):
    return pytest.approx((rows["label"] != rows["prediction"]).mean())


def test_sets_that_were_drawn_and_labelled_earlier_are_adopted_into_a_config_that_has_changed(capsys):
    old, live = photos("old", 300), photos("live", 1000, blurry=0.6).with_columns(at=pl.lit(DATE))
    old.with_columns(cv=pl.int_range(pl.len()) % 3).write_csv("project/old.csv", separator=";")
    live.drop("label").write_csv("project/live.csv")
    CONFIG.write_text(RESAMPLED)
    assert main(["resample", "--size", "100", "--out", "new sets", *ON]) == 0
    adopt = advised(capsys, "resample")
    before = RESAMPLED.replace("[columns]", '[columns]\ntime = "at"').replace("\n", "\r\n").encode()
    CONFIG.write_bytes(before)
    CONFIG.chmod(0o640)

    sheet = Path("new sets/dev.csv")
    drawn = pl.read_csv(sheet)
    drawn.drop("id").write_csv(sheet)
    assert main(adopt) == 2
    assert "photos.toml is as it was" in capsys.readouterr().err
    assert CONFIG.read_bytes() == before

    drawn.write_csv(sheet)
    Path("project/old.csv").unlink()
    assert main(adopt) == 0
    assert f"validation lacks {drawn['needs_label'].sum()} labels" in capsys.readouterr().err
    after = CONFIG.read_bytes()
    settings = tomllib.loads(after.decode())
    assert settings["columns"] == {"time": "at"}
    assert settings["datasets"]["validation"]["labels"] == "../new sets/dev.csv"
    assert settings["datasets"]["validation"].keys().isdisjoint({"where"})
    assert b"[datasets.validation]  # models are chosen here\r\n" in after
    assert after.count(b"\n") == after.count(b"\r\n")
    assert CONFIG.stat().st_mode & 0o777 == 0o640
    assert night().verdict == "inconclusive"
    assert main(["split", "--adopt", *ON]) == 2
    assert "which a split would hide" in " ".join(capsys.readouterr().err.split())
    assert CONFIG.read_bytes() == after

    truth = pl.concat([old, live.drop("at")])
    for name in ("dev", "test"):
        path = f"new sets/{name}.csv"
        pl.read_csv(path).drop("label").join(truth.select("id", "label"), "id").write_csv(path)
    assert main(adopt) == 0
    told = capsys.readouterr().err
    assert "already points at" in told
    assert "lacks" not in told
    assert CONFIG.read_bytes() == after
    assert [path.read_bytes() for path in CONFIG.parent.glob("*.bak")] == [before]
    found = metric(night(), "error", dataset="validation")
    rows = truth.join(drawn.select("id", "sample_weight"), "id")
    wrong = np.average(rows["label"] != rows["prediction"], weights=rows["sample_weight"])
    assert (found["n"], found["value"]) == (100, pytest.approx(wrong))


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["resample", "--out", "new"], "Pass --size N"),
        (["resample", "--out", "new", "--adopt"], "holds no sets"),
        (["split", "--out", "project/photos.toml", "--adopt"], "not a file that `split` wrote"),
    ],
)
def test_there_must_be_something_to_adopt(arguments, why, capsys):
    CONFIG.write_text(RESAMPLED)
    assert main([*arguments, *ON]) == 2
    assert why in " ".join(capsys.readouterr().err.split())
    assert CONFIG.read_text() == RESAMPLED


def test_a_split_is_adopted_after_retraining_and_can_be_dealt_again(capsys):
    """The files have their own `source` and `split`, and one set keeps its labels and features apart."""
    sets = {name: photos(name, 200).with_columns(source=pl.lit("web")) for name in ("train", "dev")}
    sets["train"].with_columns(split=pl.lit("train")).write_csv("project/train.csv", separator=";")
    sets["train"].select("id", "blur").write_csv("project/train_features.csv", separator=";")
    for name, columns in {"dev": ["prediction", "source"], "labels": ["label"], "features": ["blur"]}.items():
        sets["dev"].select("id", *columns).write_csv(f"project/{name}.csv")
    text = """task = "binary"
segments = ["source"]
datasets.train = { predictions = "train.csv", features = "train_features.csv", formats.separator = ";" }
datasets.dev = { predictions = "dev.csv", labels = "labels.csv", features = "features.csv" }
"""
    CONFIG.write_text(text)
    assert main(["split", "--share", "train=2,dev=1,test=1", "--adopt", *ON]) == 2
    assert CONFIG.read_text() == text
    adopt = advised(capsys, "split")
    CONFIG.write_text(text.replace('features = "train_features.csv", ', ""))
    assert main(adopt) == 2
    assert "'train' has no `features`" in capsys.readouterr().err
    CONFIG.write_text(text)
    assert main(adopt) == main(adopt) == 0
    assert "already points at" in capsys.readouterr().err

    def check(file, names):
        result, dealt = night(), pl.concat(sets.values()).join(pl.read_csv(file).select("id", "split"), "id")
        assert set(result.tables["datasets"]["dataset"]) == names
        for name in names:
            own, found = dealt.filter(split=name), metric(result, "error", dataset=name)
            assert (found["n"], found["value"]) == (own.height, error_of(own))
        assert result.tables["findings"].filter(pl.col("severity") != "info")["message"].to_list() == []

    check("split.csv", {"train", "dev", "test"})
    again = ["--out", "again.csv", *ON]
    assert main(["split", "--share", "train=1,dev=1", *again]) == main(["split", "--adopt", *again]) == 0
    check("again.csv", {"train", "dev"})


def test_a_split_that_would_lose_examples_is_refused(capsys):
    for name in ("dev", "test"):  # each numbers its own rows
        photos(name, 200).with_columns(id=pl.int_range(pl.len())).write_csv(f"project/{name}.csv")
    text = 'task = "binary"\ndatasets.dev.predictions = "dev.csv"\ndatasets.test.predictions = "test.csv"\n'
    CONFIG.write_text(text)
    assert main(["split", "--adopt", *ON]) == 2
    assert "of the 100 examples that split.csv gives it" in " ".join(capsys.readouterr().err.split())
    assert CONFIG.read_text() == text


def test_folds_are_adopted_and_hide_no_column_of_the_project():
    rows = photos("dev", 90).with_columns(source=pl.lit("web"))
    rows.write_csv("project/dev.csv")
    CONFIG.write_text('task = "binary"\nsegments = ["source"]\n[datasets.dev]\npredictions = "dev.csv"\n')
    assert main(["split", "--folds", "3", "--adopt", *ON]) == 0
    result, first = night(), rows.join(pl.read_csv("folds.csv").filter(fold=1), "id")
    assert metric(result, "error", segment="fold", slice="1")["value"] == error_of(first)
    assert metric(result, "error", segment="source", slice="web")["n"] == 90
