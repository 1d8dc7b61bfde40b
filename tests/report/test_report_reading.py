"""What a page says agrees with what it shows."""

import datetime as dt

import pytest
from boresight.checks.figures import PLAIN, SHARE
from boresight.pipeline.report import render
from boresight.pipeline.results import slice_name
from reports import Page, spread
from stores import add_run, metric


def test_models_on_different_traffic_show_the_value_that_ranks_them(tmp_path):
    """B had the harder examples: its own error is higher, and like for like it is lower."""
    rows = [metric(0.08, low=0.064, high=0.096), metric(0.1, low=0.08, high=0.12, model="B", comparable=0.05)]
    add_run(tmp_path, metrics=rows)
    page = Page(html := render(tmp_path))
    assert [row[:4] for row in page.tables["Ranking"][0]] == [
        ["1", "B", "5.0%", "10.0% (8.0% to 12.0%)"],
        ["2", "A", "8.0%", "8.0% (6.4% to 9.6%)"],
    ]
    assert "<b>10.0%" not in html and "<b>8.0%" not in html
    assert "The models scored different examples of dev" in page.words


def test_only_a_clear_step_for_the_worse_has_a_cause(tmp_path):
    def rung(name, value, gap=None, cause=None):
        step = {"gap": gap, "gap_low": gap - 0.02, "gap_high": gap + 0.02} if gap else {}
        return {"model": "A", "metric": "error", "rung": name, "value": value, "cause": cause} | step

    rungs = [
        rung("train", 0.05),
        rung("dev", 0.1, 0.05, "variance"),
        rung("test", 0.11, 0.01, "dev overfitted"),
    ]
    add_run(tmp_path, metrics=[metric(0.1)], ladder=rungs)
    [table] = Page(render(tmp_path)).tables["From train to test"]
    assert [row[0] for row in table] == ["train", "dev variance", "test"]


@pytest.mark.parametrize(("first", "days"), [(1, "2024-02-01 to 2024-02-07"), (7, "2024-02-07")])
def test_a_ranking_names_the_days_that_it_covers(tmp_path, first, days):
    window = {"window_start": dt.date(2024, 2, first), "window_end": dt.date(2024, 2, 7)}
    datasets = [{"dataset": "live", "role": "production"} | window]
    add_run(tmp_path, datasets=datasets, metrics=[metric(0.1, dataset="live")])
    assert f"On live, {days}:" in render(tmp_path, markdown=True)


def test_folds_and_the_whole_set_are_no_slices_and_losses_have_the_rankings_digits(tmp_path):
    whose = {"dataset": "dev", "model": "A", "metric": "mse"}
    parts = [
        {"segment": segment, "slice": "x", "n": n}
        for segment, n in (("fold", 50), ("task", 100), ("town", 40))
    ]
    add_run(
        tmp_path,
        run={"primary_metric": "mse"},
        metrics=[spread(904_402_867, metric="mse"), *(spread(1e9, metric="mse", **part) for part in parts)],
        losses=[whose | part | {"share": 0.5, "value": 904_402_867, "mended": 452_201_433} for part in parts],
        cv=[whose | {"segment": "fold", "mean": 9e8, "sd": 1e8}],
    )
    page = Page(render(tmp_path))
    assert [row[0] for row in page.tables["Slices, worst first"][0]] == ["town = x", "overall"]
    assert page.tables["Where the loss is"] == [[["town = x", "40", "50.0%", "450,000,000"]]]
    assert "904," not in page.words


def test_advice_is_given_once_and_its_keys_are_code(tmp_path):
    finding = {"check_name": "drift", "severity": "warn", "message": "Moved.", "action": "Lower `min_n`."}
    add_run(tmp_path, run={"next_step": "Lower `min_n`. Then run again."}, findings=[finding])
    assert render(tmp_path).count("Lower <code>min_n</code>.") == 1
    assert "Lower `min_n`. Then" in render(tmp_path, markdown=True)


@pytest.mark.parametrize(
    ("unit", "values", "texts"),
    [
        (PLAIN, (3_780_631_435, 411_104_059), ["3,781,000,000", "411,000,000"]),
        (PLAIN, (123_410, 123_490), ["123,400", "123,500"]),
        (PLAIN, (3.1534, 0), ["3.15", "0"]),
        (SHARE, (0.186, 0.056), ["18.6%", "5.6%"]),
    ],
)
def test_a_value_with_no_interval_keeps_three_digits(unit, values, texts):
    assert list(map(unit.roughly(*values).value, values)) == texts


def test_an_end_bin_reads_as_a_condition():
    names = [slice_name({"segment": "age", "slice": text}) for text in ("<18", ">=6.5", "18 to 65", "<b>")]
    assert names == ["age < 18", "age >= 6.5", "age = 18 to 65", "age = <b>"]
