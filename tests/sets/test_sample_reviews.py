"""`sample` in a scores task: answers for people to review, which then correct a simulated judge."""

import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config
from boresight.pipeline.cli import main
from projects import DATE, findings, metric, run_without_catalog

CONFIG = """task = "scores"
show = ["answer"]
columns.trial = "epoch"
[measures.good]
better = "higher"
{human}
[datasets.dev]
predictions = "answers.csv"
{reviews}
"""


@pytest.fixture
def answers(tmp_path, monkeypatch):
    """The judge fails a third of B's good answers, and has not graded its first 100."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    rows = pl.DataFrame({"id": [*range(400)] * 2, "model": ["A"] * 400 + ["B"] * 400})
    rows = rows.with_columns(truth=random.random(800) < 0.7, harsh=random.random(800) < 1 / 3)
    is_b = pl.col("model") == "B"
    rows = rows.with_columns(
        good=pl.when(~is_b | (pl.col("id") >= 100)).then(pl.col("truth") & ~(is_b & pl.col("harsh"))),
        epoch=1,
        answer=pl.format("{} on {}", "model", "id"),
    )
    rows.drop("truth", "harsh").write_csv("answers.csv")
    return rows


def configure(human="", reviews=""):
    Path("boresight.toml").write_text(CONFIG.format(human=human, reviews=reviews))


def reviewed(answers, out, size, *options):
    assert main(["sample", "--size", str(size), "--out", out, *options]) == 0
    sheet = pl.read_csv(out)
    assert sheet.columns == ["id", "model", "good_by_people", "answer"]
    rows = sheet.join(answers, ["id", "model", "answer"])
    assert (rows.height, rows["good"].null_count()) == (sheet.height, 0)
    rows.select("id", "model", "answer", good_by_people="truth").write_csv(out)
    return rows


def test_two_rounds_of_reviews_add_up_and_correct_the_judge(answers, capsys):
    configure()
    first = reviewed(answers, "first.csv", 60)
    advice = capsys.readouterr().err
    assert 'set reviews = "first.csv" under [datasets.dev], set human = "good_by_people"' in advice
    of_a, of_b = (set(first.filter(model=model)["id"]) for model in "AB")
    assert len(of_a) == len(of_b) == 60
    assert of_a - of_b == {id for id in of_a if id < 100}

    configure('human = "good_by_people"', 'reviews = "first.csv"')
    both = pl.concat([first, reviewed(answers, "second.csv", 90)])
    assert both.select("id", "model").n_unique() == 300
    configure('human = "good_by_people"', 'reviews = ["first.csv", "second.csv"]')
    result = run_without_catalog(load_config(), date=DATE)
    people, judge, corrected = (metric(result, f"good{of}", model="B") for of in ("_human", "_judge", ""))
    assert (people["support"], people["value"]) == (
        150,
        pytest.approx(both.filter(model="B")["truth"].mean()),
    )
    assert judge["high"] < corrected["low"] < 0.7 < corrected["high"]


def test_the_advised_draw_may_fill_rows_that_an_earlier_file_left_empty(answers):
    configure()
    assert main(["sample", "--size", "20", "--out", "empty.csv"]) == 0
    configure('human = "good_by_people"', 'reviews = "empty.csv"')
    unreviewed = run_without_catalog(load_config(), date=DATE)
    assert "with enough of their outputs reviewed" in repr(unreviewed)
    advice = findings(unreviewed, "too_few_reviews")[0]["action"]
    command = shlex.split(next(part for part in advice.split("`") if part.startswith("boresight sample")))
    out = command[command.index("--out") + 1]
    rows = reviewed(answers, out, 30, *command[2:])
    assert rows.join(pl.read_csv("empty.csv"), ["id", "model"]).height == 40
    configure('human = "good_by_people"', f'reviews = ["empty.csv", "{out}"]')
    result = run_without_catalog(load_config(), date=DATE)
    assert not findings(result, "quarantined") + findings(result, "too_few_reviews")
    assert metric(result, "good_human", model="A")["value"] == pytest.approx(
        rows.filter(model="A")["truth"].mean()
    )


def test_reviews_with_weights_are_not_mixed_with_a_plain_draw(answers, capsys):
    answers.tail(20).select("id", "model", human="truth", stands_for=20).write_csv("earlier.csv")
    configure('human = "human"', 'reviews = "earlier.csv"\ncolumns.sample_weight = "stands_for"')
    assert main(["sample", "--size", "10", "--out", "more.csv"]) == 2
    assert "have weights" in " ".join(capsys.readouterr().err.split())
    assert not Path("more.csv").exists()
    advice = findings(run_without_catalog(load_config(), date=DATE), "too_few_reviews")[0]["action"]
    assert "boresight sample" not in advice


def test_several_tries_are_refused_since_a_row_could_not_say_which_to_review(answers, capsys):
    pl.concat([answers, answers.with_columns(pl.col("epoch") + 1)]).write_csv("answers.csv")
    configure()
    assert main(["sample", "--size", "10", "--out", "tries.csv"]) == 2
    assert "several tries" in " ".join(capsys.readouterr().err.split())
