"""`init` on harnesses' logs and on tables of models and scores, and the numbers that its drafts then give."""

import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import query
from boresight.pipeline.cli import main
from harness_logs import graded, inspect, lm_eval
from projects import DATA, needs_data

pytestmark = pytest.mark.usefixtures("write", "fixed_clock")
RANDOM = np.random.default_rng(0)
LONG = pl.DataFrame(
    {
        "problem": np.tile(np.arange(40), 2),
        "model": ["gpt-4o"] * 40 + ["small"] * 40,
        "latency_ms": RANDOM.uniform(50, 900, 80),
        "passed": RANDOM.random(80) < 0.6,
        "score": RANDOM.integers(1, 6, 80),
    }
)


def drafted(*paths):
    """The config, and its comments on one line."""
    assert main(["init", *paths]) == 0
    text = Path("boresight.toml").read_text("utf-8")
    return tomllib.loads(text), " ".join(text.replace("\n#", " ").split())


def figures(segment):
    assert main(["run"]) == 0
    rows = query("results", "select * from latest.metrics where value is not null").filter(segment=segment)
    return {
        (model, slice, metric): value
        for model, slice, metric, value in rows["model", "slice", "metric", "value"].rows()
    }


def test_lm_evals_logs_give_the_means_of_each_task_and_filter():
    def tasks(acc, strict, loose):
        return {
            "test_quiz": {"none": {"acc": acc, "perplexity": [-1.0] * 4, "toxic": [0.5] * 4}},
            "sums": {"strict": {"exact_match": strict}, "loose": {"exact_match": loose}},
        }

    lm_eval("org/a", tasks([0, 0, 0, 0], [1, 0], [1, 1]), printed={"perplexity": 2.72})
    lm_eval("org/a", {"test_quiz": {"none": {"acc": [1, 1, 1, 0]}}}, day=2)
    config, comments = drafted("logs")
    assert config["columns"] == {"id": ["task", "doc_id", "filter"], "group": "document"}
    assert "test_quiz_2026-03-01" in comments
    Path("boresight.toml").unlink()

    lm_eval("org/b", tasks([1, 0, 0, 0], [0, 0], [0, 1]), day=3, printed={"perplexity": 2.72})
    config, comments = drafted("logs")
    assert config["datasets"] == {"dev": {"predictions": "logs/**/samples_*.jsonl", "where": "is_latest"}}
    assert config["segments"] == [["task", "filter"], "doc.subject"]
    assert config["measures"]["toxic"] == {"better": "lower"}
    assert "no mean of rows, so boresight does not give them: 'perplexity on test_quiz'" in comments
    assert "Only some tasks have 'exact_match', 'acc', 'toxic'" in comments
    expected = {
        ("org/a", "test_quiz,none", "acc"): 0.75,
        ("org/a", "sums,strict", "exact_match"): 0.5,
        ("org/a", "sums,loose", "exact_match"): 1,
        ("org/b", "test_quiz,none", "acc"): 0.25,
        ("org/b", "sums,strict", "exact_match"): 0,
        ("org/b", "sums,loose", "exact_match"): 0.5,
    }
    expected |= {(model, slice, "grade"): value for (model, slice, _), value in expected.items()}
    assert figures("task,filter") == expected | {("org/b", "test_quiz,none", "toxic"): 0.5}


def test_inspects_logs_give_its_means_over_epochs_without_failed_samples():
    inspect("m/a", "sums", [graded("IIII")] * 3)
    inspect("m/a", "sums", [graded("CCI-"), graded("C-P-")], day=2, printed={"match": 0.75})
    inspect(
        "m/b", "sums", [graded("CIII"), graded("ICII")], kind="json", printed={"match": 0.5}, reducer="max"
    )
    Path("logs/logs.json").write_text('{"a.eval": {"status": "success"}}')
    config, comments = drafted("logs")
    assert config["columns"] == {"id": ["task", "id"], "trial": "epoch"}
    assert config["datasets"]["dev"]["predictions"] == ["logs/*.eval", "logs/*_*_*.json"]
    assert list(config["measures"]) == ["match", "working_time", "total_tokens"]
    assert comments.count("Inspect printed") == 1
    assert (
        "0.5 as the accuracy of match under the reducer max. That is not the mean of the log's rows, 0.25"
        in comments
    )
    assert "an error in 3 of its 8 samples" in comments
    found = figures("task")
    assert (found["m/a", "sums", "match"], found["m/b", "sums", "match"]) == ((1 + 1 + 0.25) / 3, 0.25)
    assert found["m/a", "sums", "total_tokens"] == 12


def test_logs_that_cannot_give_a_figure_are_refused(capsys):
    lm_eval("a", {"prose": {"none": {"word_perplexity": [[-3.0, 2]] * 2}}}, printed={"word_perplexity": 4.5})
    assert main(["init", "logs"]) == 2
    assert "printed 'word_perplexity', and boresight" in " ".join(capsys.readouterr().err.split())
    lm_eval("a", {"quiz": {"none": {"acc": [1, 0]}}}, day=2)
    assert drafted("logs")[0]["datasets"]["dev"]["where"] == "is_latest and task not in ('prose')"
    Path("boresight.toml").unlink()
    inspect("b", "sums", [graded("CI")])
    assert main(["init", "logs"]) == 2
    assert "Draft a config for each tool's" in " ".join(capsys.readouterr().err.split())


def test_a_long_table_has_a_measure_for_each_column_and_grades_first(init):
    region = pl.col("model").replace({"gpt-4o": "us", "small": "eu"})
    config = init({"evals.csv": LONG.with_columns(difficulty=pl.col("problem") % 3, region=region)})
    assert "segments" not in config
    assert (config["task"], config["columns"]) == ("scores", {"id": "problem"})
    assert list(config["measures"].items()) == [
        ("passed", {"better": "higher"}),
        ("score", {"better": "higher"}),
        ("latency_ms", {"better": "lower", "percentiles": [50, 95]}),
    ]


def test_words_are_grades_and_free_text_is_no_label(init):
    texts = {name: pl.format(name + " {} {}", "problem", "model") for name in ("target", "output")}
    verdict = pl.when("passed").then(pl.lit("PASS")).otherwise(pl.lit("fail"))
    config = init(
        {"evals.jsonl": LONG.select("problem", "model", **texts, grade=verdict, f1=pl.col("score") / 5)}
    )
    assert config["measures"] == {
        "grade": {"better": "higher"},
        "mean_f1": {"value": "f1", "better": "higher"},
    }


def test_tries_are_told_apart_by_their_number_and_never_by_their_answer(init, refusal):
    tries = pl.concat(LONG.select("problem", "model", "passed", attempt=number) for number in range(3))
    unnumbered = tries.with_columns(completion=pl.int_range(240).cast(str) + " lines").drop("attempt")
    assert "number them in a column" in " ".join(refusal({"evals.csv": unnumbered}).split())
    assert init({"evals.csv": tries})["columns"] == {"id": "problem", "trial": "attempt"}


def test_a_file_for_each_model(init):
    files = {f"eval_{model}.csv": rows.drop("model") for (model,), rows in LONG.group_by("model")}
    config = init(files)
    assert config["datasets"]["dev"]["predictions"] == "eval_{model}.csv"
    assert next(iter(config["measures"])) == "passed"


@pytest.mark.parametrize(
    ("values", "flags", "expected"),
    [
        (["passed"], "", {"score": "{model}"}),
        (["score"], "", {"score": "{model}"}),
        (["latency_ms"], "--task scores", {"score": "{model}"}),
        (["latency_ms", "passed"], "", {"passed": "passed_{model}", "latency_ms": "latency_ms_{model}"}),
    ],
)
def test_a_wide_table_has_a_column_for_each_model(init, values, flags, expected):
    config = init({"evals.csv": LONG.pivot("model", index="problem", values=values)}, flags=flags)
    assert config["models"] == ["gpt-4o", "small"]
    assert [(name, table["value"]) for name, table in config["measures"].items()] == list(expected.items())


def test_flags_name_the_id_and_the_grades(init):
    rows = LONG.select("model", "passed", key="problem", stars="score")
    config = init({"evals.csv": rows}, flags="--task scores --id key --score stars")
    assert (config["columns"], list(config["measures"])) == ({"id": "key"}, ["stars"])


def test_rows_of_different_metrics_are_not_averaged(init):
    rows = LONG.unpivot(["latency_ms", "score"], index=["problem", "model"], variable_name="metric")
    config = init({"evals.csv": rows.rename({"model": "llm"})}, outcomes=("used", "excluded"))
    assert config["measures"] == {"score": {"value": "value", "better": "higher"}}
    assert config["datasets"]["dev"]["where"] == "\"metric\" = 'score'"


def test_a_classifier_of_many_classes_is_no_table_of_grades(init):
    label = pl.format("class {}", "problem")
    prediction = pl.when("passed").then(label).otherwise(pl.format("class {}", 39 - pl.col("problem")))
    rows = LONG.select("model", id="problem", label=label, prediction=prediction, correct="passed")
    assert init({"out.csv": rows})["task"] == "multiclass"


def test_scores_beside_a_truth_with_an_unusual_name_are_not_grades(refusal):
    rows = LONG.select("model", id="problem", churned=pl.col("problem") % 2, score=pl.col("latency_ms") / 900)
    assert "which column holds the truth" in refusal({"out.csv": rows})


@needs_data
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hanna", {("GPT-2", "Relevance", "human"): 2.8090, ("GPT-2", "Relevance", "ChatGPT"): 1.6771}),
        ("evouna", {("chatgpt", "NQ", "human"): 0.7298, ("fid", "NQ", "human"): 0.6894}),
    ],
)
def test_public_tables_give_their_known_figures(name, expected):
    config, _ = drafted(str(DATA / name))
    found = figures(*config["segments"])
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "better", "is_doubted"),
    [
        ("hallucinated", "lower", False),
        ("error_free", "higher", False),
        ("not_solved", "lower", False),
        ("off_topic_rate", "higher", True),
    ],
)
def test_a_measures_direction_is_read_from_its_name_or_doubted(name, better, is_doubted):
    LONG.select("problem", "model", pl.col("passed").alias(name)).write_csv("scores.csv")
    config, comments = drafted("scores.csv")
    assert config["measures"][name]["better"] == better
    assert ("change `better`" in comments) == is_doubted
