"""Runs the README and the tutorial: every `sh` block must succeed, and print the `text` block that follows it."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from boresight.pipeline import query
from boresight.pipeline.cli import main
from projects import ROOT
from simulated import two_models

pytestmark = pytest.mark.usefixtures("fixed_clock")
README, BLOCKS = (
    re.findall(r"```(sh|text)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    for page in ("README.md", "docs/tutorial.md")
)


def execute(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "cd":
        os.chdir(*arguments)
    elif program == "make":  # `make test` is what runs this, and the demo is run below
        subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
    elif program == "python":
        subprocess.run([sys.executable, *arguments], check=True)
    else:
        assert (program, main(arguments)) == ("boresight", 0), line


def squeezed(text):
    return " ".join(text.split())


def check_the_demo(printed):
    assert re.findall(r"Verdict: (\w+)", printed) == ["change_both", "change_sets", "keep"]
    assert "<svg" in Path("report.html").read_text("utf-8")
    errors = query("results", "select * from metrics where metric = 'error' and segment = 'all'")
    assert sorted(errors.filter(dataset="dev").select("model", "unweighted", "value").rows()) == [
        ("A", pytest.approx(0.03), pytest.approx((40 * 10 + 80) / 4360)),
        ("B", pytest.approx(0.05), pytest.approx(200 / 4360)),
    ]
    for line in re.findall(r"^  (boresight .*)", printed, re.MULTILINE):
        execute(line)


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert BLOCKS[0] == ("sh", "boresight demo\ncd boresight-demo\n")
    for kind, block in BLOCKS:
        if kind == "sh":
            capsys.readouterr()
            for line in block.splitlines():
                execute(line)
            printed = capsys.readouterr().out
        else:
            assert re.search(
                ".*".join(re.escape(squeezed(part)) for part in block.split("…")), squeezed(printed)
            )
        if block is BLOCKS[0][1]:
            check_the_demo(printed)


def test_the_readme_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = two_models("binary", 400)
    rows.select("id", "model", "score").write_csv("predictions.csv")
    rows.select("id", "label", "device").unique().write_csv("labels.csv")
    for line in (line for _, block in README for line in block.splitlines()):
        execute(line)
    assert "Verdict: keep" in capsys.readouterr().out
    assert "<svg" in Path("report.html").read_text("utf-8")
