"""Queries, on SQLite, on DuckDB and on a PostgreSQL server that the tests start on loopback."""

import datetime as dt
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pytest
from boresight.pipeline import load_config
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs import database
from boresight.pipeline.urls import shown
from projects import outcomes, run_project, value

PASSWORD = "dummy-pass-word"
LOGS = """
create table logs (event integer, label boolean, score double precision, ts timestamptz);
insert into logs values
    (1, true, 0.1, '2026-03-08 23:59:00+01:00'), (2, true, 0.9, '2026-03-09 00:00:00+01:00'),
    (3, false, 1e-7, '2026-03-10 12:00:00+01:00'), (4, false, 0.5, '2026-03-10 23:59:00+01:00'),
    (5, true, 0.1, '2026-03-11 00:00:00+01:00');
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def postgres(unavailable):
    """The URL of a new server that holds `logs`."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if not initdb:
        unavailable("PostgreSQL is not installed")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def call(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        call(
            "initdb",
            "-U",
            "tester",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        call("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}/postgres"
            with psycopg.connect(url) as connection:
                connection.execute(LOGS)
            yield url
        finally:
            call("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(params=["postgresql", "sqlite", "duckdb"])
def url(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "postgresql":
        return request.getfixturevalue("postgres")
    if request.param == "sqlite":
        with closing(sqlite3.connect("my logs#1.db")) as connection:
            connection.executescript(LOGS)
    else:
        with duckdb.connect("my logs#1.db") as connection:
            connection.execute(LOGS)
    return f"{request.param}:///my logs#1.db"


def fetched(url, query):
    return list(database.query_batches("the query", url, query, {}, Path.cwd(), "UTC"))


def test_a_window_of_a_table(tmp_path, url, monkeypatch):
    monkeypatch.setattr(database, "BATCH_ROWS", 2)
    query = "select * from logs where ts >= :start and ts < :end and 'a%:' like 'a%';"
    dev = {"predictions": [{"url": url, "query": query, "rename": {"event": "id"}}], "window_days": 2}
    result = run_project(tmp_path, datasets={"dev": dev}, columns={"time": "ts"}, timezone="Europe/Berlin")
    assert outcomes(result) == {"used": 3}
    assert value(result, "brier") == pytest.approx((0.1**2 + 1e-14 + 0.5**2) / 3)
    assert (
        json.loads(result.tables["runs"]["config"][0])["datasets"]["dev"]["predictions"][0]["query"] == query
    )
    assert not any(PASSWORD in table.write_json() for table in result.tables.values())


def test_rows_come_in_batches_and_none_still_have_a_header(url, monkeypatch):
    monkeypatch.setattr(database, "BATCH_ROWS", 2)
    assert [batch.height for batch in fetched(url, "select event from logs")] == [0, 2, 2, 1]
    assert pl.concat(fetched(url, "select event, score from logs where event < 0")).columns == [
        "event",
        "score",
    ]


def test_a_query_changes_nothing_and_its_faults_are_named(url):
    with pytest.raises(BoresightError, match="the query failed"):
        fetched(url, "delete from logs returning event")
    with pytest.raises(BoresightError, match=r"the query failed: .*lgos"):
        fetched(url, "select * from lgos")
    with pytest.raises(BoresightError, match=":start and :end if its dataset has a window"):
        fetched(url, "select * from logs where ts > :start")
    assert pl.concat(fetched(url, "select event from logs")).height == 5


def test_the_types_of_postgres(postgres):
    query = """select 9007199254740993, 0.70::real, 1.50::numeric, 'NaN'::float8, array['a', 'é'], true,
        '00000000-0000-0000-0000-00000000000a'::uuid, date '2026-03-10'"""
    assert fetched(postgres, query)[1].row(0) == (
        *("9007199254740993", "0.7", "1.50", None, '["a", "é"]', "true"),
        *("00000000-0000-0000-0000-00000000000a", "2026-03-10"),
    )


def test_a_connection_that_breaks_stores_nothing(tmp_path, postgres, monkeypatch):
    monkeypatch.setattr(database, "BATCH_ROWS", 10)
    query = """select n as id, 1 as label, case when n < 50 then true else pg_terminate_backend(pg_backend_pid()) end
        as prediction from generate_series(1, 100) as n"""
    with pytest.raises(BoresightError, match=r"predictions\.query failed: .*connection"):
        run_project(tmp_path, [{"url": postgres, "query": query}])
    assert not list(tmp_path.rglob("*.parquet"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (PASSWORD, PASSWORD + "-x", "refused the user or the password"),
        (PASSWORD, "a@" + PASSWORD, "write @ as %40"),
        ("/postgres", "/" + PASSWORD, "no such database"),
        ("127.0.0.1", "${NO_SUCH_HOST}", "needs the environment variable NO_SUCH_HOST"),
        ("postgresql://", "", "cannot be read"),
        ("postgresql://", "unheard://", "needs a driver for unheard"),
    ],
)
def test_no_error_shows_the_password(postgres, old, new, message):
    with pytest.raises(BoresightError, match=message) as raised:
        fetched(postgres.replace(old, new), "select 1")
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


def test_a_config_never_shows_the_password():
    url = f"postgresql://me:{PASSWORD}@127.0.0.1/logs"

    def config(entry):
        return load_config({"task": "binary", "datasets": {"dev": {"predictions": entry}}})

    assert PASSWORD not in repr(config({"url": url, "query": "select 1"}))
    for entry in (
        {"url": url},
        {"url": [url], "query": "x"},
        {"uri": url},
        {"url": url, "query": "x", "match": "line"},
    ):
        with pytest.raises(BoresightError) as raised:
            config(entry)
        assert PASSWORD not in str(raised.value)


def test_which_urls_are_stored():
    kept = ["${URL}", "sqlite:///a@b.db", "postgresql://me:${PW}@db:5432/x?sslmode=require&password=${PW}"]
    assert list(map(shown, kept)) == kept
    hidden = [
        "x://me:pw@db/x",
        "x://me:1/2@db",
        "x://db/x?password=pw",
        "x://me:${A}pw@db",
        "host=db password=pw",
    ]
    assert set(map(shown, hidden)) == {"(hidden)"}


def test_a_missing_file_or_library(tmp_path, monkeypatch):
    with pytest.raises(BoresightError, match="names no file"):
        fetched(f"sqlite:///{tmp_path}/absent.db", "select 1")
    assert not list(tmp_path.iterdir())
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    with pytest.raises(BoresightError, match=r"\[database\]"):
        fetched("sqlite://", "select 1")


def test_a_day_may_be_cast_as_postgres_writes_it(postgres):
    days = {"start": dt.date(2026, 3, 9), "end": dt.date(2026, 3, 11)}
    batches = database.query_batches(
        "it", postgres, "select :end::date - :start::date", days, Path.cwd(), "UTC"
    )
    assert pl.concat(batches).item() == "2"
