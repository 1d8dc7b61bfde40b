import os
import pty
import subprocess
import sys

import pytest
import shop
from boresight.pipeline.cli.app import COMMANDS
from boresight.pipeline.cli.table import Cell, table
from rich.cells import cell_len
from stores import add_run, metric

BORESIGHT = [sys.executable, "-m", "boresight.pipeline.cli"]
MARKUP = "[bold]x[/]\x1b[2J\x9b\u202e"


def on_a_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    settings = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen([*BORESIGHT, *arguments], stdout=theirs, env=settings):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as screen:
            shown = b""
            try:
                while chunk := screen.read(4096):
                    shown += chunk
            except OSError:  # how Linux says that the other end has closed
                pass
    return shown.decode()


@pytest.mark.parametrize("name", [command.__name__ for command in COMMANDS])
def test_every_command_has_an_example(cli, name):
    assert f"Example: boresight {name}" in cli(name, "--help").words


def test_version_and_usage(cli):
    assert cli("--version").out.startswith("boresight 0.")
    assert cli("metrcs").status == cli("metrics", "--date", "03/01/2024").status == cli().status == 2


def test_help_imports_nothing_heavy():
    code = "import sys, boresight.pipeline.cli.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"polars", "duckdb", "numpy", "pydantic", "jinja2"} & set(loaded.split())


def test_the_shell_completes_commands():
    asking = {"_BORESIGHT_COMPLETE": "complete_bash", "COMP_WORDS": "boresight thr", "COMP_CWORD": "1"}
    answer = subprocess.run(BORESIGHT, env=os.environ | asking, capture_output=True, text=True, check=True)
    assert answer.stdout.split() == ["threshold"]


def test_the_store_is_found_through_the_config(cli, tmp_path, monkeypatch):
    (tmp_path / "p.toml").write_text('task = "binary"\nstore = "out"\n[datasets.dev]\npredictions = "x.csv"')
    add_run(tmp_path / "out", metrics=[metric(0.125)])
    assert "12.5%" in cli("metrics", "--config", tmp_path / "p.toml").out
    monkeypatch.chdir(tmp_path)
    assert "Pass --config PATH or --store DIR" in cli("metrics").err


def test_users_text_is_shown_and_not_obeyed(cli, tmp_path):
    findings = [shop.finding("x", "warn", MARKUP, action=MARKUP, proposal=MARKUP)]
    add_run(tmp_path, metrics=[metric(0.1, model=MARKUP, dataset=MARKUP)], findings=findings)
    for command in (["metrics"], ["compare"], ["history"], ["verdict"], ["sql", f"select error('{MARKUP}')"]):
        answer = cli(*command, "--store", tmp_path)
        assert "[bold]x[/]\\x1b[2J\\x9b\\u202e" in answer.out + answer.err
        assert not {"\x1b", "\x9b", "\u202e"} & set(answer.out + answer.err)


def test_colour_needs_a_terminal_and_yields_to_no_color():
    assert "\x1b[1m" in on_a_terminal("sql", "--list")
    plain = on_a_terminal("sql", "--list", NO_COLOR="1")
    assert "worst_slices" in plain
    assert "\x1b" not in plain


def test_a_reader_that_leaves_early_is_no_error(tmp_path):
    add_run(tmp_path)
    command = [*BORESIGHT, "sql", "from range(100000)", "--format", "csv", "--store", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_crash_is_status_2_with_no_traceback(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("boresight.pipeline.store.layout.runs", lambda store: 1 / 0)
    monkeypatch.delenv("BORESIGHT_DEBUG", raising=False)
    answer = cli("metrics", "--store", tmp_path)
    assert answer.status == 2
    assert answer.err.startswith("Error: boresight crashed with ZeroDivisionError")
    assert "Traceback" not in answer.err


def test_long_and_wide_text_wraps_and_figures_stay_whole(capsys):
    table(["h" * 150, "猫", "n"], [["x" * 300, "猫" * 120, Cell("1,234,567.0000", right=True)]])
    out = capsys.readouterr().out
    assert max(map(cell_len, out.splitlines())) <= 100
    assert (out.count("x"), out.count("猫"), out.count("1,234,567.0000")) == (300, 121, 1)
