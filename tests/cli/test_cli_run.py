"""`run`, `validate` and `compare --weight`, through the real pipeline."""

import json
import re
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from stores import snapshot

CONFIG = """
task = "binary"
champion = "A"
[columns]
prediction = "pred_{model}"
[datasets.dev]
predictions = "dev.csv"
"""
GATE = '[[gates]]\nmetric = "error"\nmax = 0.01\n'


@pytest.fixture
def project(tmp_path, monkeypatch, fixed_clock):
    """Of 200 examples, A is wrong on 6, which are explicit, and B on 10 others."""
    rows = [
        f"{i},{i % 2},{(i % 2) ^ (i < 6)},{(i % 2) ^ (i >= 190)},{'explicit' if i < 20 else ''}\n"
        for i in range(200)
    ]
    (tmp_path / "dev.csv").write_text("id,label,pred_A,pred_B,tag\n" + "".join(rows))
    (tmp_path / "boresight.toml").write_text(CONFIG)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def append(path, text):
    path.write_text(path.read_text() + text)


def totals(junit):
    root = ElementTree.parse(junit).getroot()
    return int(root.get("failures")), int(root.get("errors"))


def test_a_run_logs_its_steps_leads_with_the_verdict_and_a_rerun_adds_nothing(cli, project):
    first = cli("run", "--date", "2024-03-01")
    assert first.status == 0
    assert all(re.match(r"\d{4}-\d\d-\d\dT[\d:]{8}Z 2024-03-01 ", line) for line in first.err.splitlines())
    assert re.search(
        r"Verdict: .* Decision: stay with A. .* A \(champion\) 3.0% .* 200 B 5.0% .* Next: ", first.words
    )
    assert first.out.startswith("Verdict: ")
    before = snapshot(project)
    again = cli("run", "--date", "2024-03-01", "--format", "json")
    assert again.json("stored") == [(False,)]
    assert "nothing changed" in again.err
    assert snapshot(project) == before


@pytest.mark.parametrize(
    ("zone", "yesterday"), [("Pacific/Kiritimati", "2026-03-10"), ("Pacific/Pago_Pago", "2026-03-08")]
)
def test_the_date_is_yesterday_in_the_configs_zone(cli, project, zone, yesterday):
    """At 10:30 UTC on the 10th, it is already the 11th at UTC+14, and still the 9th at UTC-11."""
    (project / "boresight.toml").write_text(f'timezone = "{zone}"' + CONFIG)
    assert cli("run", "--format", "json").json("run_date") == [(yesterday,)]


@pytest.mark.parametrize(
    ("severity", "fail_on", "status", "failed"),
    [
        ("fail", "fail", 1, True),
        ("fail", "never", 0, True),
        ("warn", "fail", 0, False),
        ("warn", "warn", 1, True),
    ],
)
def test_a_gate_reaches_the_status_the_summary_and_junit(cli, project, severity, fail_on, status, failed):
    append(project / "boresight.toml", f'{GATE}severity = "{severity}"')
    assert (
        cli("run", "--fail-on", fail_on, "--summary", "out/s.json", "--junit", "out/j.xml").status == status
    )
    summary = json.loads((project / "out/s.json").read_text())
    (run,) = summary["runs"]
    assert (summary["exit_status"], run["stored"]) == (status, True)
    assert [row["value"] for row in run["metrics"] if row["metric"] == "error"] == pytest.approx([0.03, 0.05])
    assert any(row["bound"] == 0.01 and row["severity"] == severity for row in run["findings"])
    failures, errors = totals(project / "out/j.xml")
    assert (failures > 0, errors) == (failed, 0)


@pytest.mark.parametrize("missing", ["dev.csv", "boresight.toml"])
def test_a_run_that_cannot_start_leaves_no_store_and_tells_the_scheduler(cli, project, missing):
    (project / missing).unlink()
    answer = cli("run", "--summary", "s.json", "--junit", "j.xml")
    assert (answer.status, answer.out) == (2, "")
    assert missing in answer.err
    assert missing in json.loads((project / "s.json").read_text())["runs"][0]["error"]
    assert totals(project / "j.xml") == (0, 1)
    assert not (project / "results").exists()


def test_a_summary_that_cannot_be_written_stops_the_run_before_it_begins(cli, project):
    assert cli("run", "--summary", "dev.csv/s.json").status == 2
    assert not (project / "results").exists()


def test_a_backfill_goes_on_after_a_bad_date_and_gives_the_worst_status(cli, project):
    append(project / "boresight.toml", '[datasets.production]\npredictions = "{date}.csv"')
    for day in "13":
        (project / f"2024-03-0{day}.csv").write_text((project / "dev.csv").read_text())
    (project / "2024-03-02.csv").write_text("not,the,columns\n1,2,3\n")
    answer = cli("run", "--from", "2024-03-01", "--to", "2024-03-03")
    assert answer.status == 2
    assert re.search(r"2024-03-01 0 .* stored 2024-03-02 2 .* 2024-03-03 0 .* stored", answer.words)
    stored = cli("sql", "from runs order by run_date", "--format", "json").json("run_date")
    assert stored == [("2024-03-01",), ("2024-03-03",)]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--to 2024-03-01", "--to needs --from"),
        ("--date 2024-03-01 --from 2024-03-01", "not both"),
        ("--from 2024-03-02 --to 2024-03-01", "after its end"),
        ("--from 1024-03-01", "up to 3,660 dates"),
    ],
)
def test_dates_that_make_no_range_are_refused(cli, project, flags, words):
    answer = cli("run", *flags.split())
    assert answer.status == 2
    assert words in answer.err


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_a_backfill_with_status_2_and_no_debris(project, stop):
    command = [
        sys.executable,
        "-m",
        "boresight.pipeline.cli",
        "run",
        "--from",
        "2024-01-01",
        "--to",
        "2024-12-31",
        "--summary",
        "s.json",
    ]
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        next(line for line in process.stderr if "2024-01-02" in line)
        process.send_signal(stop)
        log = process.stderr.read()
    assert process.returncode == 2
    assert f"Stopped by {stop.name}" in log
    assert "Traceback" not in log
    assert not (project / "results" / ".boresight-work").exists()
    runs = json.loads((project / "s.json").read_text())["runs"]
    assert (runs[0]["stored"], runs[-1]["exit_status"]) == (True, 2)


def test_validate_shows_the_bad_rows_and_stores_nothing(cli, project):
    assert "The inputs can be used" in cli("validate").out
    append(project / "dev.csv", "".join(f"x{i},1,1,1,,surplus\n" for i in range(12)))
    answer = cli("validate")
    assert answer.status == 1
    assert "dev predictions 212 200 12" in answer.words
    assert "lists 2 more" in answer.words
    listed = cli("validate", "--format", "json", "--table", "quarantine").json("row")
    assert sorted(listed) == [(row,) for row in range(201, 213)]
    assert not (project / "results").exists()


def test_what_if_changes_the_ranking_and_not_the_store(cli, project):
    cli("run", "--date", "2024-03-01")
    before = snapshot(project)
    answer = cli("compare", "--weight", "explicit=10", "--format", "json")
    total = 20 * 10 + 180
    assert answer.json("value_a", "value_b", "ahead")[0] == pytest.approx((60 / total, 10 / total, "B"))
    assert re.search(
        r"1 B 3% \(1% to 11%\) .* 2 A \(champion\) 16% \(8% to 30%\)",
        cli("compare", "--weight", "explicit=10").words,
    )
    assert snapshot(project) == before


def test_own_checks_reach_junit_and_the_exit_status(cli, project):
    sql = (
        "select model, value from latest.metrics where metric = 'error' and segment = 'all' and value > 0.04"
    )
    append(project / "boresight.toml", f'[[checks]]\nname = "too_wrong"\nsql = "{sql}"\n')
    answer = cli("run", "--junit", "junit.xml")
    assert answer.status == 1
    assert "Fails: too_wrong: model = B, value = 0.05. [too_wrong, new]" in answer.words
    failed = ElementTree.parse(project / "junit.xml").findall(".//testcase[failure]")
    assert [case.get("classname") for case in failed] == ["boresight.too_wrong"]
    assert cli("validate").status == 0
    append(project / "boresight.toml", '[[checks]]\nname = "typo"\nsql = "from metric"\n')
    answer = cli("validate")
    assert answer.status == 2
    assert "checks[2].sql" in answer.err
