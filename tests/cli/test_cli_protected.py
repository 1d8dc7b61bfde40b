"""No output replaces an input, the config or a file of a store."""

import shutil

import pytest
from stores import add_run, metric, snapshot

CONFIG = """
task = "binary"
[datasets.dev]
predictions = "logs/{date}/*.json"
labels = { path = "labels.txt" }
features = "exports/metrics.csv"
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protected")
    (folder / "boresight.toml").write_text(CONFIG)
    (folder / "logs/2024-03-01").mkdir(parents=True)
    for name in ("logs/2024-03-01/a.json", "labels.txt", "unnamed.csv"):
        (folder / name).write_text("mine")
    (folder / "link.html").symlink_to("labels.txt")
    add_run(folder / "results", metrics=[metric(0.1)])
    return folder


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "project", symlinks=True))
    return tmp_path / "project"


@pytest.mark.parametrize("command", [("report", "--out"), ("run", "--summary"), ("run", "--junit")])
def test_inputs_the_config_and_the_store_are_refused(cli, folder, command):
    before = snapshot(folder)
    reasons = {
        "boresight.toml": "is the config",
        "logs/../labels.txt": "is an input",
        "link.html": "is an input",
        "logs/2024-03-01/a.json": "is an input",
        "unnamed.csv": "may be an input",
        "results/format.json": "belongs to a store",
        "results/views.sql": "belongs to a store",
        next(folder.glob("results/runs/*/metrics.parquet")): "belongs to a store",
    }
    for target, reason in reasons.items():
        answer = cli(*command, target)
        assert answer.status == 2
        assert reason in " ".join(answer.err.split())
    assert snapshot(folder) == before


def test_a_broken_config_costs_no_input_and_still_gets_its_summary(cli, folder):
    (folder / "boresight.toml").write_text("not toml")
    assert cli("run", "--summary", "logs/2024-03-01/a.json").status == 2
    assert (folder / "logs/2024-03-01/a.json").read_text() == "mine"
    for _ in range(2):
        assert "not valid TOML" in cli("run", "--summary", "summary.json").err


def test_an_export_replaces_no_input_and_no_run_of_another_store(cli, folder):
    assert cli("export", "--out", "exports", "--format", "csv", "--table", "metrics").status == 0
    shutil.copytree("results", "copy")
    before = snapshot(folder)
    assert "is an input" in cli("export", "--out", "exports", "--format", "csv").err
    assert cli("export", "--out", next(folder.glob("copy/runs/*"))).status == 2
    assert snapshot(folder) == before


def test_a_report_may_lie_in_the_stores_folder_and_replace_the_last(cli, folder):
    assert [cli("report", "--markdown", "--out", "results/report.md").status for _ in range(2)] == [0, 0]
