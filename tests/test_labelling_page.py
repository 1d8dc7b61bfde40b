"""Runs docs/labelling.md on the public data."""

import pytest
from boresight.pipeline import query
from pages import run_page
from projects import needs_data

pytestmark = [needs_data, pytest.mark.usefixtures("fixed_clock")]


def test_the_page_runs_and_its_interval_holds_the_true_difference(tmp_path, monkeypatch, capsys):
    run_page("labelling.md", tmp_path, monkeypatch, capsys)
    low, high = query(
        "examples/results/labelled", "select low, high from comparisons where metric = 'error'"
    ).row(0)
    assert low < 0.98368 - 0.93534 < high
