"""Every page prints what it shows, and what it says of the results is true."""

import re
from pathlib import Path

import polars as pl
import pytest
from boresight.pipeline import query
from pages import MANUAL, Reader, excerpt, shows_output
from projects import DATA, needs_data
from sklearn.metrics import log_loss

pytestmark = pytest.mark.usefixtures("fixed_clock")


def verdicts(store):
    return query(store, "select verdict from archive.runs order by run_id")["verdict"].to_list()


def decisions(store):
    return query(store, "select decision, decision_model from archive.runs order by run_id").rows()


def overall(store, metric, dataset="dev"):
    rows = query(store, "select * from latest.metrics where segment = 'all'")
    return {row["model"]: row for row in rows.filter(metric=metric, dataset=dataset).to_dicts()}


def readme():
    assert decisions("samples/files/results") == [("promote", "v2")]
    assert "<svg" in Path("samples/files/report.html").read_text("utf-8")
    assert verdicts("samples/files/results") == ["keep"]
    assert verdicts("samples/broken/results") == ["fix_pipeline"]
    judged, corrected = (overall("samples/judged/results", name) for name in ("correct_judge", "correct"))
    assert judged["wordy"]["value"] > judged["terse"]["value"]
    for model, simulated in (("terse", 0.8), ("wordy", 0.68)):
        assert corrected[model]["low"] < simulated < corrected[model]["high"]


def tutorial():
    assert verdicts("boresight-demo/results")[-2:] == ["change_both", "change_sets"]


def choose_a_model():
    assert decisions("samples/choose/results") == [("promote", "large"), ("promote", "small")]
    folder = Path("samples/tuning")
    means = query(folder / "results", "select model, mean from cv where metric = 'log_loss' order by mean")
    rows = pl.read_csv(folder / "predictions.csv").join(pl.read_csv(folder / "labels.csv"), "id")
    folds = rows.filter(model="C=1").partition_by("fold")
    expected = sum(log_loss(fold["label"] == "malignant", fold["score"]) for fold in folds) / 10
    assert means.height == 6
    assert means.row(0) == ("C=1", pytest.approx(expected))


def watch_production():
    assert verdicts("samples/nightly/results") == ["keep", "keep", "fix_pipeline", "keep", "keep"]


def ab_test():
    assert decisions("samples/ab-test/results") == [("promote", "B")]
    errors = overall("samples/ab-test/results", "error", "production")
    assert errors["B"]["value"] > errors["A"]["value"]


def evaluate_an_llm():
    ours = query(
        "samples/cruxeval/results",
        "select model, slice as task, value from metrics where metric = 'passed' and segment = 'task'",
    )
    published = pl.read_parquet(DATA / "cruxeval" / "published.parquet").filter(temperature=0.2)
    both = ours.join(published, ["model", "task"])
    assert both.height == 8
    assert both["value"].to_list() == pytest.approx((both["pass_at_1"] / 100).to_list())
    assert decisions("samples/cruxeval/results") == [("promote", "deepseek-instruct-33b")]

    judged, corrected = (overall("samples/evouna/results", name) for name in ("correct_judge", "correct"))
    for model, by_people, by_judge in (("chatgpt", 0.7298, 0.5785), ("fid", 0.6894, 0.5914)):
        assert corrected[model]["low"] < by_people < corrected[model]["high"]
        assert judged[model]["value"] == pytest.approx(by_judge, abs=5e-5)


def mend_the_metric():
    assert verdicts("samples/metric/results") == ["change_metric", "keep"]
    assert decisions("samples/metric/results") == [("stay", "A"), ("promote", "B")]


def mend_the_sets():
    assert verdicts("boresight-demo/results")[-2:] == ["change_sets", "keep"]
    assert "# users who tried both models" in Path("boresight-demo/boresight.toml").read_text("utf-8")


def spend_labels():
    low, high = query(
        "examples/results/labelled", "select low, high from comparisons where metric = 'error'"
    ).row(0)
    assert low < 0.98368 - 0.93534 < high
    alpha = query("examples/results/hanna_raters", "select value from agreement where statistic = 'alpha'")
    assert alpha.item() == pytest.approx(0.137547, abs=5e-7)
    top = query("examples/results/cifar10n", "select id, label from suspects where place <= 4505")
    true = pl.read_parquet(DATA / "cifar10n" / "true_labels.parquet").cast(pl.String)
    assert top.join(true, ["id", "label"], "anti").height >= 0.91 * 4505


# What must hold of the files that a page leaves. A refresh cannot change these.
OUTCOMES = {
    "README.md": readme,
    "tutorial.md": tutorial,
    "choose-a-model.md": choose_a_model,
    "watch-production.md": watch_production,
    "ab-test.md": ab_test,
    "evaluate-an-llm.md": evaluate_an_llm,
    "mend-the-metric.md": mend_the_metric,
    "mend-the-sets.md": mend_the_sets,
    "spend-labels.md": spend_labels,
}
PAGES = [
    pytest.param(page, id=page.name, marks=needs_data if "../shared/data" in page.read_text("utf-8") else ())
    for page in filter(shows_output, MANUAL)
]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("pages"))


@pytest.mark.parametrize("page", PAGES)
def test_a_page_prints_what_it_shows(page, reader, monkeypatch):
    fresh, root, printed = reader.follow(page)
    monkeypatch.chdir(root)
    assert "# Check:" not in printed, "a draft of `init` has a doubt"
    if page.name in OUTCOMES:
        OUTCOMES[page.name]()
    assert fresh == page.read_text("utf-8"), "run: python tests/pages.py"


def test_every_page_with_an_outcome_is_run():
    assert set(OUTCOMES) <= {page.id for page in PAGES}


def test_the_demo_tells_its_story_and_the_commands_that_it_suggests_work(reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = reader.execute("boresight demo")
    assert re.findall(r"Verdict: (\w+)", printed) == ["change_both", "change_sets", "keep"]
    monkeypatch.chdir("boresight-demo")
    assert "<svg" in Path("report.html").read_text("utf-8")
    errors = overall("results", "error")
    assert [(errors[model]["unweighted"], errors[model]["value"]) for model in "AB"] == [
        pytest.approx((0.03, (40 * 10 + 80) / 4360)),
        pytest.approx((0.05, 200 / 4360)),
    ]
    suggested = re.findall(r"^  (boresight .*)", printed, re.MULTILINE)
    with reader.clock():
        for line in suggested:
            assert "boresight-demo" not in reader.execute(line), "paths start from the folder that it enters"
    assert verdicts("results")[-1] == "keep"


PRINTED = "Verdict: keep\n\nmodel  error\nA      3.0%\nB      5.0%\n\nNext: rest.\n"


@pytest.mark.parametrize(
    ("shown", "fresh"),
    [
        ("", PRINTED),
        ("Verdict: keep\n…\nB      5.0%\n", "Verdict: keep\n…\nB      5.0%\n"),
        ("Verdict: change_sets\n…\n", "Verdict: keep\n…\n"),
        ("model  error\nB      5.1%\n", "model  error\nA      3.0%\nB      5.0%\n"),
        ("A      3\n", "A      3.0%\n"),
    ],
)
def test_only_whole_lines_that_were_printed_together_are_up_to_date(shown, fresh):
    assert excerpt(shown, PRINTED) == fresh
