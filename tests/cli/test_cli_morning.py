"""What a person reads in the morning: a quiet night, the news of a bad one, and a summary that fits the screen."""

import datetime as dt
import json
import queue
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from boresight.checks.names import NAMES
from boresight.checks.titles import TITLES
from boresight.pipeline import query
from boresight.pipeline.cli import outcome, progress, summary
from boresight.pipeline.results import MEANINGS
from boresight.pipeline.steps.continuity import earlier_findings
from healthy import DAYS, PROJECTS, project
from projects import findings, outcomes, run_project
from shop import finding
from stores import add_run, metric, tables


def warnings(result):
    return result.tables["findings"].filter(pl.col("severity") != "info")["check_name"].to_list()


@pytest.fixture
def screen(capsys):
    def shown(tables):
        summary.show(tables)
        lines = capsys.readouterr().out.splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= 80, "\n".join(lines)
        return " ".join(" ".join(lines).split())

    return shown


@pytest.mark.parametrize("name", PROJECTS)
def test_a_healthy_night_is_quiet(tmp_path, screen, name):
    config = project(tmp_path, **PROJECTS[name])
    if name == "dev-only models":  # their gates warn once
        assert warnings(run_project(tmp_path, date=DAYS[2], **config)) == ["gate", "gate"]
    result = run_project(tmp_path, date=DAYS[3], **config)
    assert (result.verdict, warnings(result), result.tables["past_findings"].height) == ("keep", [], 0)
    assert "unmatched" not in outcomes(result, "labels", "production")
    assert "No new warning or failure." in screen(result.tables)


def test_labels_wait_outside_the_window_unless_their_ids_are_of_another_kind(tmp_path):
    rows = {"id": [f"a-{i}" for i in range(40)], "prediction": [0, 1] * 20}
    pl.DataFrame(rows).write_csv(tmp_path / f"{DAYS[0]}.csv")

    def counted(ids):
        labels = {"id": ids, "label": [0, 1] * 30}
        datasets = {"production": {"predictions": str(tmp_path / "{date}.csv"), "labels": labels}}
        return outcomes(run_project(tmp_path, date=DAYS[0], datasets=datasets), "labels", "production")

    assert counted([f"a-{i}" for i in range(60)]) == {"used": 40, "outside_window": 20}
    assert counted(list(range(60))) == {"unmatched": 60}


def test_a_measure_that_only_some_tasks_have_is_a_note(tmp_path):
    def severities(second):
        rows = {"id": [1, 2, 3, 4] * 2, "model": [*"AAAABBBB"], "task": [*"xxyy"] * 2, "grade": [1, 0] * 4}
        measures = {name: {"better": "higher"} for name in ("grade", "exact")}
        rows["exact"] = [1, 0, None, None, *second]
        result = run_project(tmp_path, rows, task="scores", measures=measures, segments=["task"])
        return [row["severity"] for row in findings(result, "missing_values")]

    assert severities([1, 1, None, None]) == ["info"]
    assert severities([1, None, None, None]) == severities([1, 1, 0, 0]) * 2 == ["warn", "warn"]


def test_a_failure_is_new_goes_on_waits_for_labels_and_is_resolved(tmp_path, screen, cli):
    def night(number, wrong, labelled=True):
        rows = {"id": range(200), "prediction": [(i % 2) ^ (i < wrong) for i in range(200)]}
        rows["label"] = [i % 2 if labelled else None for i in range(200)]
        dev = {"id": range(200, 400), "label": [0, 1] * 100, "prediction": [1, 0] * 8 + [0, 1] * 92}
        datasets = {"dev": {"predictions": dev}, "production": {"predictions": rows}}
        gates = [{"metric": "error", "max": 0.09}]
        return run_project(tmp_path, date=DAYS[number - 1], datasets=datasets, gates=gates)

    def news(result):
        outcome.save([outcome.Outcome.of(result, "fail")], tmp_path / "s.json", None)
        told = json.loads((tmp_path / "s.json").read_text())["runs"][0]["news"]
        return [state for state, texts in told.items() if any("gate" in text for text in texts)]

    def written(name, *flags):
        assert cli("report", "--store", store, "--out", tmp_path / name, *flags).status == 0
        return (tmp_path / name).read_text()

    store, first = tmp_path / "results", night(2, 20)
    assert "[gate, new]" in screen(first.tables) and news(first) == ["new"]
    assert "**fail, new:**" in written("new.md", "--markdown")
    assert not night(2, 20).stored
    night(1, 21)
    blind = night(3, 20, labelled=False)
    assert "Not checked again: a missed gate on model's error" in screen(blind.tables)
    assert news(blind) == ["not_rechecked"]
    back = night(5, 22)
    assert "[gate, since 2026-03-01]" in screen(back.tables) and news(back) == ["continuing"]
    assert "gate" not in cli("sql", "new_findings", "--store", store).out
    mended = night(6, 16)
    assert "Resolved: " in screen(mended.tables) and news(mended) == ["resolved"]
    assert "[gate, seen from 2026-03-01 to 2026-03-05]" in cli("verdict", "--store", store).words
    assert "### Resolved" in written("mended.md", "--markdown")
    assert "seen from 2026-03-01 to 2026-03-05" in written("mended.html")


def test_earlier_findings_are_read_from_an_old_store_and_past_a_damaged_run(tmp_path):
    store = shutil.copytree(Path(__file__).parents[1] / "store/format-1", tmp_path / "store")
    checks = sorted(query(store, "from findings")["check_name"])
    add_run(store, "2024-03-02")
    add_run(store, "2024-03-03", findings=[finding("drift", "warn", "width moved.")])
    next(store.glob("runs/2024-03-03_*/findings.parquet")).write_bytes(b"damaged")
    clean, old = earlier_findings(store, dt.date(2024, 3, 4))
    assert (clean.date.day, clean.findings, old.date.day) == (2, [], 1)
    assert checks and sorted(row.check_name for row, _ in old.findings) == checks


@pytest.mark.parametrize("verdict", MEANINGS)
def test_a_crowded_night_fits_and_counts_what_it_leaves_out(screen, verdict):
    message = (
        "The first sentence of a finding is about as long as this one, or a little longer. "
        + "More follows it. " * 8
    )
    kinds = {"keep": [], "change_both": ["change_metric", "change_sets"]}.get(verdict, [verdict])
    rows = [finding("preference", "warn", message, evidence_for=kind) for kind in kinds * 4]
    rows += [finding("drift", "warn", message) for _ in range(6)]
    rows += [finding("gate", "fail", "Recall is too low."), finding("weak_slice", "info", message)]
    rows += [finding("no_production", "info", message, evidence_for="unchecked")]
    run = {"verdict": verdict, "next_step": "Do this. " * 12, "champion": "m9", "decision": "stay"}
    run |= {"decision_model": "m9", "decision_reason": "Because of this. " * 6}
    names = ("dev", "test", "production")
    words = screen(
        tables(
            run=run,
            findings=[row | {"first_seen": dt.date(2024, 3, 1)} for row in rows],
            datasets=[{"dataset": name, "role": name} for name in names],
            metrics=[metric(0.1 + i / 100, model=f"m{i}", dataset=name) for name in names for i in range(10)],
        )
    )
    assert words.startswith(f"Verdict: {verdict}")
    for part in ("Recall is too low.", "Not checked: production", "m0 10.0% 100", "m9 (champion)", "1 note"):
        assert part in words
    shown = words.count("The first sentence")
    left_out = re.findall(r"(\d+) (?:more reason|more warning|warning)", words)
    assert shown + sum(map(int, left_out)) == 6 + 4 * len(kinds)
    assert re.search(r"`boresight compare` also ranks [78] more models, and on .*test\.", words)


def test_a_log_has_the_first_step_and_the_slow_ones(monkeypatch):
    logged = queue.Queue()
    monkeypatch.setattr(progress, "log", logged.put)
    with progress.steps("day") as begin:
        begin("first")
        begin("quick")
        monkeypatch.setattr(progress, "SLOW", 0)
        begin("slow")
        assert [logged.get(timeout=60) for _ in range(2)] == ["day first", "day slow, for 0 s so far"]
    assert logged.empty()


def test_one_cause_is_one_item_and_its_news_and_failures_still_show(tmp_path, cli, screen):
    def row(check, severity, message, day=1, **columns):
        dated = {"cause": "one", "first_seen": dt.date(2024, 3, day), "dataset": "production"}
        return finding(check, severity, message, **dated, **columns)

    rows = [
        row("drift", "warn", "Width has shifted.", column_name="width"),
        row("uncovered", "warn", "Nothing is like it.", 2, column_name="age", evidence_for="change_sets"),
        row("broken_column", "warn", "Width is broken.", column_name="width", evidence_for="fix_pipeline"),
        row("quarantined", "fail", "Rows were set aside.", evidence_for="inconclusive"),
    ]
    night = {"run": {"verdict": "fix_pipeline"}, "findings": rows}
    assert (
        "Fails: Rows were set aside. [quarantined, since 2024-03-01] "
        "Why: Width is broken. It may explain unfamiliar examples in production (new). [since 2024-03-01]"
    ) in screen(tables("2024-03-02", **night))
    add_run(tmp_path, "2024-03-02", **night)
    words = cli("verdict", "--store", tmp_path).words
    assert "Width is broken. It may explain unfamiliar examples in production (new). [" in words
    assert "Width has shifted." not in words
    news = outcome.Outcome(None, tables=tables("2024-03-02", **night)).news
    assert news["new"] == ["Nothing is like it."] and news["continuing"][1].startswith("Width is broken.")
    assert "Width has shifted." in cli("verdict", "--store", tmp_path, "--all").words


def test_a_new_fault_comes_first_and_no_reason_goes_unnamed(screen):
    def fault(column, day):
        message = f"{column} is broken. " + "There is much to say of it. " * 6
        columns = {"column_name": column, "first_seen": dt.date(2024, 3, day), "evidence_for": "fix_pipeline"}
        return finding("broken_column", "warn", message, **columns)

    rows = [fault("width", 1), fault("height", 1), fault("depth", 1), fault("age", 2)]
    words = screen(tables("2024-03-02", run={"verdict": "fix_pipeline"}, findings=rows))
    assert "Why: age is broken." in words
    assert "1 more reason: the fault in 'depth' (since 2024-03-01)." in words


def test_a_finding_that_is_much_worse_is_told_again(screen):
    columns = {"model": "B", "first_seen": dt.date(2024, 3, 1)}
    row = finding("skips_examples", "warn", "B skips 70%.", **columns)
    assert "Still: examples that B skips (since 2024-03-01)." in screen(tables("2024-03-02", findings=[row]))
    words = screen(tables("2024-03-02", findings=[row | {"worsened_from": 0.1}]))
    assert "New: B skips 70%. [worse, since 2024-03-01]" in words


def test_titles_are_of_checks_and_name_columns_of_findings():
    assert set(TITLES) <= NAMES
    fields = {field for title in TITLES.values() for field in re.findall(r"{(\w+)}", title)}
    assert fields == {"dataset", "model", "metric", "column_name"}


def test_the_ranking_keeps_the_rival_that_the_decision_names(screen):
    run = {"decision": "stay", "decision_reason": "dev's 100 examples cannot tell m0 from m8: m0 is ahead."}
    words = screen(tables(run=run, metrics=[metric(0.1 + i / 100, model=f"m{i}") for i in range(10)]))
    assert "m8 18.0%" in words and "m7" not in words
