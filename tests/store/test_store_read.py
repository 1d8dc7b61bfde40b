import datetime as dt

import duckdb
import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.store.read import Store, query
from boresight.pipeline.store.tables import TABLES
from stores import add_run, metric, snapshot, values


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    add_run(folder, "2024-03-01", metrics=[metric(0.1)])
    add_run(folder, "2024-03-05", metrics=[metric(0.2), metric(0.3, model="it's")])
    return folder


def test_parameters_by_position_and_by_name(store):
    assert query(store, "select value from metrics where model = ?", ["it's"]).item() == 0.3
    assert query(store, "select value from metrics where model = $model", {"model": "it's"}).item() == 0.3


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('FROM "Latest".METRICS; -- a comment', 2),
        ("describe metrics", len(TABLES["metrics"].columns)),
        ("show tables", len(TABLES)),
        ("from information_schema.tables", 3 * len(TABLES)),
        ("pivot (select run_date, model, value from metrics) on model using first(value)", 2),
        ("select 'é (copy' as copy, (select 1) query from latest.runs", 1),
    ],
)
def test_every_way_to_read_works(store, text, rows):
    assert query(store, text).height == rows


@pytest.mark.parametrize(
    "text",
    [
        "copy (select 1) to '{file}'",
        "with x as (copy (select 1) to '{file}' (use_tmp_file false)) select 1",
        "with x as ( -- save it\n copy (select 1) to '{file}' (use_tmp_file false)) select 1",
        "select 'é' from (with x as (/* */ COPY (select 1) to '{file}') select 1)",
        "with x as (copy (select 1) to '{file}') pivot metrics on model using first(value)",
        "with x as (select 1) copy (pivot metrics on model using first(value)) to '{file}'",
        "copy (pivot metrics on model using first(value)) to '{file}'",
        "from json_execute_serialized_sql(json_serialize_sql("
        "$$with x as (copy (select 1) to '{file}' (use_tmp_file false)) select 1$$))",
        "from enable_logging(storage = 'file', storage_path = '{store}/runs')",
        "from enable_profiling(save_location = '{file}')",
        "explain analyze copy (select 1) to '{file}'",
        "select 1; copy (select 1) to '{file}'",
        "attach '{store}/runs/new.duckdb'",
        "export database '{store}/runs/dump'",
        "set enable_external_access = true",
        "pragma enable_profiling",
        "create table t as select 1",
        "delete from metrics",
        "drop view metrics",
        "load httpfs",
        "from read_text('{store}/format.json')",
        "",
    ],
)
def test_nothing_else_runs(store, text):
    before = snapshot(store)
    with pytest.raises(BoresightError):
        query(store, text.format(store=store, file=next(store.glob("runs/*/metrics.parquet"))))
    assert snapshot(store) == before


def test_extensions_are_never_fetched(store):
    names = ["autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"]
    settings = query(store, "select value from duckdb_settings() where list_contains(?, name)", [names])
    assert settings["value"].to_list() == ["false"] * 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("select valeu from metrics", '"value"'),
        ("from metrcs", "Did you mean 'metrics'"),
        ("selec 1", "syntax error"),
        ("select model::int from metrics", "Could not convert"),
    ],
)
def test_bad_sql_is_a_message(store, text, words):
    with pytest.raises(BoresightError, match=words):
        query(store, text)


def test_a_missing_or_empty_store_says_so(tmp_path):
    with pytest.raises(BoresightError, match="holds no run"):
        query(tmp_path, "select 1")
    with pytest.raises(BoresightError, match="does not exist"):
        query(tmp_path / "absent", "select 1")
    assert snapshot(tmp_path) == {}


def test_a_date_hides_the_later_ones(store):
    with Store(store, dt.date(2024, 3, 1)) as opened:
        assert opened.query("select value from latest.metrics").item() == 0.1
    with pytest.raises(BoresightError, match="no run for 2024-03-04; the nearest is for 2024-03-05"):
        Store(store, dt.date(2024, 3, 4))


def test_an_open_store_keeps_its_runs(tmp_path):
    add_run(tmp_path, metrics=[metric(0.1)])
    with Store(tmp_path) as opened:
        add_run(tmp_path, metrics=[metric(0.2)])
        assert opened.query("select value from latest.metrics").item() == 0.1


@pytest.mark.parametrize("name", ['it\'s "here"; --', "a[1]", "a*", "a?", "model=B", "$x {y} %20 é 猫"])
def test_awkward_characters_may_be_in_the_path(tmp_path, name):
    add_run(tmp_path / "a1", metrics=[metric(0.9)])
    add_run(tmp_path / name, metrics=[metric(0.1)])
    assert values(tmp_path / name) == [0.1]
    with duckdb.connect(tmp_path / name / "metrics.duckdb", read_only=True) as connection:
        assert connection.sql("select model, value from metrics").fetchall() == [("A", 0.1)]
