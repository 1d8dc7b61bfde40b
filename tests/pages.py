"""Runs a page of the manual on the public data."""

import re
import shutil

from projects import DATA, ROOT
from test_tutorial import execute, squeezed


def run_page(name, tmp_path, monkeypatch, capsys):
    """Every `sh` block must succeed in a copy of `examples/`, and print the `text` block that follows it."""
    shutil.copytree(
        ROOT / "examples", tmp_path / "repo" / "examples", ignore=shutil.ignore_patterns("results")
    )
    (tmp_path / "shared").symlink_to(DATA.parent)
    monkeypatch.chdir(tmp_path / "repo")
    page = (ROOT / "docs" / name).read_text("utf-8")
    blocks = re.findall(r"```sh\n(.*?)```\s*```text\n(.*?)```", page, re.DOTALL)
    assert len(blocks) == page.count("```sh")
    for commands, shown in blocks:
        for line in commands.splitlines():
            execute(line)
        printed = squeezed(capsys.readouterr().out)
        assert re.search(".*".join(re.escape(squeezed(part)) for part in shown.split("…")), printed), printed
