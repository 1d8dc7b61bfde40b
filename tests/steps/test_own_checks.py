"""Users' own checks: what their SQL sees, what becomes of its rows, and what it may not do."""

import re
import tomllib

import pytest
from boresight.checks import own
from boresight.pipeline import BoresightError, load_config
from boresight.pipeline.steps import own_checks
from projects import ROOT, findings, run_project


def logs(wrong):
    """200 examples, of which the model gets some wrong."""
    return {"label": [i % 2 for i in range(200)], "prediction": [(i % 2) ^ (i < wrong) for i in range(200)]}


def check(name, sql, severity="warn"):
    return {"name": name, "severity": severity, "sql": sql}


def mute(name, **where):
    return {"check_name": name, "reason": "known", "until": "2030-01-01", **where}


def messages(result, name):
    return [row["message"] for row in findings(result, name)]


def test_a_query_sees_tonight_and_earlier_dates_alone(tmp_path):
    listing = "select string_agg(day(run_date) || ':' || value, ' ' order by run_id) as message from {} "
    listing += "where metric = 'error' and segment = 'all'"
    page = (ROOT / "docs" / "every-night.md").read_text(encoding="utf-8")
    checks = [check(name, listing.format(name)) for name in ("metrics", "latest.metrics", "archive.metrics")]
    checks += tomllib.loads(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])["checks"]

    def night(day, wrong):
        result = run_project(tmp_path, logs(wrong), date=f"2026-03-0{day}", checks=checks)
        return result, [message for each in checks[:3] for message in messages(result, each["name"])]

    first, seen = night(1, 2)
    assert seen == ["1:0.01"] * 3
    assert not findings(first, "error_jumped")
    assert night(1, 10)[1] == ["1:0.05"] * 3
    second, seen = night(2, 40)
    assert seen == ["1:0.05 2:0.2", "2:0.2", "1:0.01 1:0.05 2:0.2"]
    (jump,) = findings(second, "error_jumped")
    assert (jump["dataset"], jump["value"], jump["bound"]) == ("dev", 0.2, pytest.approx(0.075))
    backfill, seen = night(1, 10)
    assert seen == ["1:0.05"] * 3
    assert not backfill.stored


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    checks = [
        check("clean", "select * from latest.metrics where value > 1e9; -- never", "fail"),
        check(
            "filled",
            "select 'Too slow.' as Message, 'A' as model, 7 as value, 0.5 as bound, 'Mend.' as action",
        ),
        check(
            "bare",
            "select 1 as n, 2 as n, 'x' as value, 'info' as severity, [1] as l, null as z, run_id from runs",
        ),
        check(
            "odd", "select 'infinity'::timestamptz as t, 'nan'::double as value, repeat('x', 5000) as slice"
        ),
        check("verdict", "select verdict as message from latest.runs", "info"),
        check("idle", "from latest.findings where check_name like 'mute%'", "fail"),
        check("sliced", "select i::varchar as slice from range(2) t(i)"),
        check("endless_rows", "from range(1000000000000)"),
        check("breaks", "select dataset::int from latest.datasets", "info"),
        check("too_large", "select count(distinct i || repeat('x', 1000)) from range(1000000000) t(i)"),
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(own_checks, "MEMORY", "50MB")
        folder = tmp_path_factory.mktemp("own [1] 'checks'")
        return run_project(folder, logs(10), checks=checks, mute=[mute("sliced", slice="1"), mute("clean")])


def test_rows_become_findings(result):
    (filled,) = findings(result, "filled")
    columns = ("severity", "message", "model", "value", "bound", "action")
    assert [filled[column] for column in columns] == ["warn", "Too slow.", "A", 7, 0.5, "Mend."]
    (bare,) = findings(result, "bare")
    assert bare["message"] == "bare: n = 1, n_1 = 2, value = x, severity = info, l = [1]."
    assert (bare["severity"], bare["value"]) == ("warn", None)
    (odd,) = findings(result, "odd")
    assert (odd["value"], len(odd["slice"])) == (None, 1000)
    assert messages(result, "verdict") == [result.verdict] == ["keep"]
    assert result.exit_status == 0


def test_they_can_be_muted(result):
    assert [(row["slice"], row["muted"]) for row in findings(result, "sliced")] == [("0", False), ("1", True)]
    assert messages(result, "mute_unused") == ["mute[2] of 'clean' matches no finding of this run."]
    assert not findings(result, "idle")


def test_rows_are_capped(result):
    told = messages(result, "endless_rows")
    assert told[0] == "endless_rows returned over 10,000 rows, and only 100 are listed."
    assert told[1:] == [f"endless_rows: range = {i}." for i in range(100)]


@pytest.mark.parametrize(("name", "cause"), [("breaks", "Could not convert"), ("too_large", "Out of Memory")])
def test_a_query_that_breaks_is_no_pass(result, name, cause):
    (found,) = findings(result, name)
    assert (found["severity"], found["evidence_for"]) == ("warn", "unchecked")
    assert cause in found["message"]


def test_a_runaway_query_is_stopped_and_the_run_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(own_checks, "SECONDS", 0.5)
    endless = "select count(*) from range(1000000000000000) t(i) where hash(i) = 7"
    result = run_project(tmp_path, logs(10), checks=[check("endless", endless, "fail")])
    assert messages(result, "endless") == [
        "The check endless could not run. The query was stopped after 0.5 seconds."
    ]
    assert (result.stored, result.exit_status) == (True, 1)


@pytest.mark.parametrize(
    ("rows", "loud", "severity"),
    [(150, {"149"}, "info"), (250, {str(i) for i in range(101)}, "fail"), (10_001, set(), "fail")],
)
def test_the_cap_hides_no_failure_and_makes_none(rows, loud, severity):
    rows = [{"slice": str(i)} for i in range(rows)]
    rest, *listed = own.findings("many", "fail", rows, lambda finding: finding.slice not in loud)
    assert (rest.severity, len(listed)) == (severity, 100)
    assert len({finding.slice for finding in listed} & loud) == min(len(loud), 100)


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("selec 1", "syntax error"),
        ("from metricz", "Did you mean 'metrics'"),
        ("select valu from latest.metrics", '"valu" not found'),
        ("select 1; select 2", "found 2"),
        ("-- to do", "found 0"),
        ("select $limit", "The query failed"),
        ("delete from metrics", "read-only"),
        ("copy (select 1) to 'FOLDER/out.csv'", "read-only"),
        ("with x as (copy (select 1) to 'FOLDER/out.csv') select 1", "read-only"),
        ("from 'FOLDER/own.csv'", "no other file"),
        ("from read_text('FOLDER/own.csv')", "no other file"),
        ("from (pivot metrics on model using max(value)) where A > B", "must list its columns"),
    ],
)
def test_a_bad_query_is_refused_before_any_input_is_read(tmp_path, sql, words):
    (tmp_path / "own.csv").write_text("a\n1\n")
    with pytest.raises(BoresightError, match=r"checks\[1\]\.sql, of 'mine'") as refused:
        run_project(tmp_path, "absent.csv", checks=[check("mine", sql.replace("FOLDER", str(tmp_path)))])
    assert words in str(refused.value)
    assert [path.name for path in tmp_path.iterdir()] == ["own.csv"]


def test_names_are_their_own():
    checks = [check(name, "select 1") for name in ("Drift", "mine", "MINE")]
    config = load_config({"task": "binary", "datasets": {"dev": {"predictions": "x"}}, "checks": checks})
    with pytest.raises(BoresightError, match=r"(?s)\[1\].*a built-in check.*\[3\].*an earlier check"):
        own_checks.validate_checks(config)
