"""Runs docs/judges.md on the public data."""

import pytest
from boresight.pipeline import query
from pages import run_page
from projects import needs_data

pytestmark = [needs_data, pytest.mark.usefixtures("fixed_clock")]


def test_the_page_runs_and_its_intervals_hold_what_people_said_of_every_answer(tmp_path, monkeypatch, capsys):
    run_page("judges.md", tmp_path, monkeypatch, capsys)
    rows = query("examples/results/evouna", "select metric, model, value, low, high from metrics")
    for model, by_people, by_judge in (("chatgpt", 0.7298, 0.5785), ("fid", 0.6894, 0.5914)):
        found = rows.filter(model=model, metric="correct").row(0, named=True)
        assert found["low"] < by_people < found["high"]
        assert rows.filter(model=model, metric="correct_judge")["value"].item() == pytest.approx(
            by_judge, abs=5e-5
        )
