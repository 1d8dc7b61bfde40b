"""Runs the pages of the manual as a reader would, and refreshes the output that they show.

    python tests/pages.py [PAGE...]

A page starts in a scratch copy of the repository's root, and its fenced blocks are taken in order:

- `sh`: each line is run, and must succeed unless it ends in `# exits with 1`.
- `text`, straight after `sh`: whole lines of what that printed, with a line `…` where some are left out.
- `toml` that starts with `# in boresight.toml`: its keys are set in that file.

A refresh replaces each run of lines with the printed one that starts and ends most like it, so read the diff.
An empty `text` block gets all the output.
"""

import contextlib
import datetime as dt
import difflib
import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from unittest import mock

import time_machine
from boresight.pipeline import load_config
from boresight.pipeline.cli import main
from boresight.pipeline.toml_text import toml_key, toml_text
from projects import DATA, ROOT

NOW = dt.datetime(2026, 3, 10, 10, 30, tzinfo=dt.UTC)
BLOCK = re.compile(
    r"^```sh\n(?P<commands>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```\n)?"
    r"|^```toml\n# in boresight.toml\n(?P<keys>.*?)^```\n",
    re.DOTALL | re.MULTILINE,
)
GAP = "…\n"
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def shows_output(page):
    """Whether the page is run. The benchmarks take minutes, and their times vary."""
    blocks = BLOCK.finditer(page.read_text("utf-8"))
    return page.name != "performance.md" and any(block["shown"] is not None for block in blocks)


class Reader:
    """Follows pages in folders under `scratch`. The demo is run once, and copied for each page that asks for it."""

    def __init__(self, scratch):
        self.scratch, self.demo_output, self.started = scratch, None, time.monotonic()
        (scratch / "shared").symlink_to(DATA.parent)

    def follow(self, page):
        """Runs the page. Returns its text with fresh output, the folder in which it started, and all it printed."""
        root = self.scratch / page.stem
        shutil.copytree(ROOT / "examples", root / "examples", ignore=shutil.ignore_patterns("results"))
        # Only other clients read `metrics.duckdb`, and making it is a quarter of a small run.
        no_catalog = mock.patch("boresight.pipeline.store.write.relink")
        with contextlib.chdir(root), self.clock(), no_catalog:
            outputs = []
            fresh = BLOCK.sub(lambda block: self._block(block, outputs), page.read_text("utf-8"))
        return fresh, root, "".join(outputs)

    def clock(self):
        """A fixed day, at a time after the demo's runs."""
        return time_machine.travel(NOW + dt.timedelta(seconds=time.monotonic() - self.started))

    def _block(self, block, outputs):
        if block["keys"]:
            set_keys(Path("boresight.toml"), tomllib.loads(block["keys"]))
            return block[0]
        printed = "".join(self.execute(line) for line in block["commands"].splitlines())
        outputs.append(printed)
        if block["shown"] is None:
            return block[0]
        return f"```sh\n{block['commands']}```\n\n```text\n{excerpt(block['shown'], printed)}```\n"

    def execute(self, line):
        """Runs one command, and returns its standard output."""
        program, *arguments = shlex.split(line, comments=True)
        if (program, arguments) == ("boresight", ["demo"]):
            return self._demo()
        output, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
            if program == "cd":
                os.chdir(*arguments)
            elif program == "make":  # `make test` is what runs this
                subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
            elif program == "python":
                run_script(*arguments)
            else:
                status = 1 if line.endswith("# exits with 1") else 0
                outcome = program, main(arguments)
                assert outcome == ("boresight", status), f"{line}\n{output.getvalue()}{errors.getvalue()}"
        return output.getvalue()

    def _demo(self):
        if self.demo_output is None:
            with contextlib.chdir(self.scratch):
                self.demo_output = self.execute("boresight demo boresight-demo")
        shutil.copytree(self.scratch / "boresight-demo", "boresight-demo", symlinks=True)
        return self.demo_output


def run_script(script, *arguments):
    """Runs it in this process, which has the libraries loaded already."""
    path = Path(script).resolve()
    with mock.patch.multiple(sys, argv=[script, *arguments], path=[str(path.parent), *sys.path]):
        runpy.run_path(str(path), run_name="__main__")


def set_keys(config, keys):
    settings = merged(tomllib.loads(config.read_text("utf-8")), keys)
    config.write_text("".join(f"{toml_key(key)} = {inline(value)}\n" for key, value in settings.items()))
    load_config(config)


def merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return new


def inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml_key(key)} = {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return str(value) if isinstance(value, dt.date) else toml_text(value)


def excerpt(shown, printed):
    """The lines of `printed` that stand where those of `shown` did. It equals `shown` if that is up to date."""
    lines = [f"{line.rstrip()}\n" for line in printed.strip("\n").splitlines()]
    if not shown:
        return "".join(lines)
    parts, position = [], 0
    for part in re.split(f"(?m)^{GAP}", shown):
        wanted = part.splitlines(keepends=True)
        if not wanted:
            parts.append("")
            continue
        assert position < len(lines), f"Nothing is left to match:\n{part}\nin:\n{printed}"
        exact = [at for at in range(position, len(lines)) if lines[at : at + len(wanted)] == wanted]
        first = exact[0] if exact else most_like(wanted[0], lines, position)
        position = first + len(wanted) if exact else most_like(wanted[-1], lines, first) + 1
        parts.append("".join(lines[first:position]))
    return GAP.join(parts)


def most_like(line, lines, start):
    """The place of the line, from `start` on, that begins most like `line`."""

    def likeness(at):
        return difflib.SequenceMatcher(None, line, lines[at][: len(line)]).ratio()

    return max(range(start, len(lines)), key=likeness)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        reader = Reader(Path(scratch).resolve())
        for page in [Path(name).resolve() for name in sys.argv[1:]] or filter(shows_output, MANUAL):
            text, *_ = reader.follow(page)
            print(page.name, "is up to date" if text == page.read_text("utf-8") else "is refreshed")
            page.write_text(text, "utf-8")
