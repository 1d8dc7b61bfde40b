"""Runs docs/errors.md on the public data."""

import pytest
from pages import run_page
from projects import needs_data

pytestmark = [needs_data, pytest.mark.usefixtures("fixed_clock")]


def test_the_page_runs_and_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    run_page("errors.md", tmp_path, monkeypatch, capsys)
