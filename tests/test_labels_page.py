"""Runs docs/labels.md on the public data: every `sh` block must succeed, and print the `text` block that follows it."""

import polars as pl
import pytest
from boresight.pipeline import query
from pages import run_page
from projects import DATA, needs_data

pytestmark = [needs_data, pytest.mark.usefixtures("fixed_clock")]


def test_the_page_runs_and_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    run_page("labels.md", tmp_path, monkeypatch, capsys)
    alpha = query(
        "examples/results/hanna_raters", "select value from agreement where statistic = 'alpha'"
    ).item()
    assert alpha == pytest.approx(0.137547, abs=5e-7)
    top = query("examples/results/cifar10n", "select id, label from suspects where place <= 4505")
    true = pl.read_parquet(DATA / "cifar10n" / "true_labels.parquet").cast(pl.String)
    assert top.join(true, ["id", "label"], "anti").height >= 0.91 * 4505
