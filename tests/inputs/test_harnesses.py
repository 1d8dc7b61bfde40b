"""The logs of eval harnesses, as tables."""

import gzip
import json
import math
from pathlib import Path

import polars as pl
import pytest
from boresight.pipeline.config import Formats
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs import read
from boresight.pipeline.inputs.batches import batches
from boresight.pipeline.inputs.find import find
from boresight.pipeline.inputs.harnesses import inspect_ai
from boresight.pipeline.inputs.harnesses.reruns import among_runs
from harness_logs import graded, inspect, lm_eval

QUIZ = {"quiz": {"none": {"acc": [1.0, 0.0]}}}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def layouts():
    found = [read.inspect(source, Formats()) for source in find(["logs"], Path.cwd(), None)]
    return among_runs([layout for layout in found if layout.columns])


def table(*names, kind="text"):
    wanted = {name: (name, kind) for name in names}
    return pl.concat(batch.values for layout in layouts() for batch in batches(layout, wanted, "UTC"))


def runs():
    return sorted(set(table("model", "task", "is_latest").rows()))


@pytest.mark.parametrize("kind", ["eval", "json"])
def test_inspects_values_are_the_numbers_that_inspect_makes_of_them(kind):
    values = ["C", "I", "P", "N", "YES", "False", True, 0.25, "0.75", "c", "unsure", "inf", math.nan]
    inspect("m/a", "t", [[*({"judge": value} for value in values), None]], kind=kind)
    numbers = table("scores.judge", kind="grade").to_series().to_list()
    assert numbers == [1, 0, 0.5, 0, 1, 0, 1, 0.25, 0.75, 0, 0, 0, None, None]
    assert "count as 0, as in Inspect: 'c', 'unsure', 'inf'" in layouts()[0].table.run.remarks[0]


@pytest.mark.parametrize("settings", [{"kind": "eval"}, {"kind": "json"}, {"status": "started"}])
def test_an_inspect_log_has_a_row_for_each_sample_and_epoch(settings):
    scores = {"rubric": {"clear": "C", "depth": 4}, "mood": "calm"}
    inspect("m/a", "t", [[scores], [None]], **settings)
    columns = [
        "model",
        "task",
        "id",
        "epoch",
        "scores.rubric.clear",
        "scores.rubric.depth",
        "total_tokens",
        "error",
    ]
    assert table(*columns).rows() == [
        ("m/a", "t", "1", "1", "1", "4", "12", None),
        ("m/a", "t", "1", "2", None, None, None, "RuntimeError()"),
    ]
    assert list(layouts()[0].table.run.grades) == ["scores.rubric.clear", "scores.rubric.depth"]


@pytest.mark.parametrize("kind", ["eval", "json"])
def test_a_log_of_inspects_that_is_cut_off_is_named(kind):
    path = inspect("m/a", "t", [graded("CICI")], kind=kind)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(BoresightError, match=f"{path.name} is not a whole log of Inspect's"):
        layouts()


def test_inspect_logs_without_samples_or_past_the_limit_are_refused(monkeypatch):
    inspect("m/a", "t", [], kind="json")
    with pytest.raises(BoresightError, match="--no-log-samples"):
        layouts()
    monkeypatch.setattr(inspect_ai, "LARGEST_JSON", 100)
    with pytest.raises(BoresightError, match="inspect log convert"):
        layouts()


def test_the_model_is_named_by_the_results_file_or_else_by_the_folder():
    folder = lm_eval("org/a", {"mmlu_pro_law": QUIZ["quiz"]})
    assert runs() == [("org/a", "mmlu_pro_law", "true")]
    [results], [samples] = folder.glob("results*"), folder.glob("samples*")
    results = results.rename(folder / results.name.replace("results", "mine"))
    samples.with_suffix(".jsonl.gz").write_bytes(gzip.compress(samples.read_bytes()))
    samples.unlink()
    assert runs() == [("org/a", "mmlu_pro_law", "true")]
    results.unlink()
    assert runs() == [("org__a", "mmlu_pro_law", "true")]
    assert "no results file" in layouts()[0].table.run.remarks[0]


def test_a_metric_that_is_no_mean_of_rows_has_no_column_of_its_name():
    values = [1.0, 0.0, 0.0]
    metrics = dict.fromkeys(["acc", "perplexity", "f1", "middle", "own_mean", "own_other"], values)
    function = "def aggregate(items):\n    ..."
    lm_eval(
        "a",
        {"quiz": {"none": metrics | {"bleu": [["the cat", "a cat"]] * 3}}},
        printed={"perplexity": 0.7, "bleu": 12.0, "own_other": 0.9},
        aggregations={"f1": "mean", "middle": "median", "own_mean": function, "own_other": function},
    )
    [layout] = layouts()
    assert list(layout.table.run.grades) == ["acc", "f1", "own_mean"]
    assert [name for name in layout.columns if name.endswith("_parts")] == [
        "perplexity_parts", "middle_parts", "own_other_parts", "bleu_parts"
    ]  # fmt: skip


def test_the_newest_run_stands_unless_it_is_partial():
    for day, limit in [(1, None), (2, None), (3, 1)]:
        lm_eval(
            "a", QUIZ, day=day, limit=limit, arguments={"device": f"cuda:{day}", "api_key": f"secret{day}"}
        )
    for day, status in [(4, "success"), (5, "error"), (6, "started")]:
        inspect("b", "t", [graded("CI")], day=day, status=status)
    standing = table("model", "run", "is_latest").filter(is_latest="true").unique()
    assert sorted((model, run[:10]) for model, run, _ in standing.rows()) == [
        ("a", "2026-03-02"),
        ("b", "2026-03-04"),
    ]


def test_runs_with_other_settings_are_other_models_or_tasks():
    lm_eval("a", QUIZ, day=1, arguments={"revision": "step1", "dtype": "half", "token": "hush"})
    lm_eval("a", QUIZ, day=2, arguments={"revision": "step2", "dtype": "half"})
    lm_eval("b", QUIZ, day=3, shots=5)
    inspect("c", "t", [graded("CI")], day=1, config={"temperature": 0.2})
    inspect("c", "t", [graded("CI")], day=2, config={"temperature": 0.8})
    assert runs() == [
        ("a (revision=step1)", "quiz (num_fewshot=0)", "true"),
        ("a (revision=step2)", "quiz (num_fewshot=0)", "true"),
        ("b", "quiz (num_fewshot=5)", "true"),
        ("c (temperature=0.2)", "t", "true"),
        ("c (temperature=0.8)", "t", "true"),
    ]


def test_a_reviewer_gets_the_whole_question_and_the_completion():
    path = inspect("a/b", "quiz", [graded("CI")], kind="json")
    log = json.loads(path.read_text())
    parts = [{"type": "text", "text": "Why? " * 100}]
    log["samples"][0] |= {
        "input": [{"id": "x", "role": "system", "content": "Be brief."}, {"role": "user", "content": parts}],
        "output": {"completion": "So. " * 2000},
    }
    path.write_text(json.dumps(log))
    (question, answer), other = table("input", "answer").rows()
    assert question.strip() == "system: Be brief.\nuser: " + ("Why? " * 100).strip()
    assert answer == "So. " * 1250 + "…"
    assert other == ("What is it?", "a/b answers 2")
