"""Runs docs/llm.md on CRUXEval, whose published figures the logs must give."""

from pathlib import Path

import polars as pl
import pytest
from boresight.pipeline import query
from pages import run_page
from projects import DATA, needs_data

pytestmark = [needs_data, pytest.mark.usefixtures("fixed_clock")]


def test_the_page_runs_and_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    run_page("llm.md", tmp_path, monkeypatch, capsys)
    assert "# Check" not in Path("boresight.toml").read_text("utf-8")
    ours = query(
        "examples/results/cruxeval_logs",
        "select model, slice as task, value from metrics where metric = 'passed' and segment = 'task'",
    )
    published = pl.read_parquet(DATA / "cruxeval" / "published.parquet").filter(temperature=0.2)
    both = ours.join(published, ["model", "task"])
    assert both.height == 8
    assert both["value"].to_list() == pytest.approx((both["pass_at_1"] / 100).to_list())
