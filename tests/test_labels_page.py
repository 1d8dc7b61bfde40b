"""Runs docs/labels.md on the public data: every `sh` block must succeed, and print the `text` block that follows it."""

import re
import shutil

import polars as pl
import pytest
from boresight.pipeline import query
from projects import DATA, ROOT, needs_data
from test_tutorial import execute, squeezed

pytestmark = [needs_data, pytest.mark.usefixtures("fixed_clock")]


def test_the_page_runs_and_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    shutil.copytree(
        ROOT / "examples", tmp_path / "repo" / "examples", ignore=shutil.ignore_patterns("results")
    )
    (tmp_path / "shared").symlink_to(DATA.parent)
    monkeypatch.chdir(tmp_path / "repo")
    page = (ROOT / "docs" / "labels.md").read_text("utf-8")
    blocks = re.findall(r"```sh\n(.*?)```\s*```text\n(.*?)```", page, re.DOTALL)
    assert len(blocks) == page.count("```sh")
    for commands, shown in blocks:
        for line in commands.splitlines():
            execute(line)
        printed = squeezed(capsys.readouterr().out)
        assert re.search(".*".join(re.escape(squeezed(part)) for part in shown.split("…")), printed), printed

    alpha = query(
        "examples/results/hanna_raters", "select value from agreement where statistic = 'alpha'"
    ).item()
    assert alpha == pytest.approx(0.137547, abs=5e-7)
    top = query("examples/results/cifar10n", "select id, label from suspects where place <= 4505")
    true = pl.read_parquet(DATA / "cifar10n" / "true_labels.parquet").cast(pl.String)
    assert top.join(true, ["id", "label"], "anti").height >= 0.91 * 4505
