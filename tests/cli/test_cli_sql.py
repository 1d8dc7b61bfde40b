import io
import sys

import pytest
import shop
from boresight.pipeline.store.tables import TABLES

SAVED = {
    "biggest_movers": (("dataset", "since", "was", "value"), [("production", "2024-03-03", 0.06, 0.12)]),
    "challenger_vs_champion": (("challenger", "difference", "low"), [("A", -0.02, -0.03)]),
    "drifted_columns": (("column_name", "days"), [("width", 1)]),
    "estimated_vs_measured": (("estimated", "measured"), [(0.11, 0.12)]),
    "failing_gates": (("metric", "value", "bound"), [("recall", 0.8, 0.9)]),
    "label_coverage": (("label_coverage",), [(1.0,), (0.25,)] * 4),
    "new_findings": (("check_name",), [("gate",), ("preference",)]),
    "quarantine_reasons": (("reason", "listed"), [("not a class", 2)]),
    "verdicts": (("verdict", "failures", "warnings"), [("change_metric", 1, 2)] + [("keep", 0, 1)] * 3),
    "weight_effects": (("model", "value", "unweighted"), [("A", 0.03, 0.02)]),
    "worst_slices": (("model", "slice", "overall"), [("A", "phone", 0.03), ("B", "laptop", 0.05)]),
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return shop.build(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def sql(cli, store):
    return lambda *arguments: cli("sql", *arguments, "--store", store)


@pytest.mark.parametrize("name", SAVED)
def test_saved_queries(sql, name):
    columns, expected = SAVED[name]
    assert sql(name, "--format", "json").json(*columns) == expected


def test_the_challenger_comes_first_whichever_side_it_was_stored_on(cli, tmp_path):
    shop.add_run(tmp_path, run={"champion": "A"}, comparisons=shop.NEWEST["comparisons"])
    answer = cli("sql", "Challenger-vs-Champion", "--store", tmp_path, "--format", "json")
    assert answer.json("challenger", "difference", "low", "high") == [("B", 0.02, 0.01, 0.03)]


def test_worst_slices_follows_the_metrics_direction(cli, tmp_path):
    shop.add_run(tmp_path, run={"primary_better": "higher"}, metrics=shop.NEWEST["metrics"])
    assert cli("sql", "worst_slices", "--store", tmp_path, "--format", "json").json("slice") == [("laptop",)]


def test_the_list_and_the_schema_need_no_store(cli):
    listed = dict(cli("sql", "--list", "--format", "json").json("name", "about"))
    assert listed.keys() == SAVED.keys()
    assert all(about.endswith(".") for about in listed.values())
    assert all(f"\n{name}\n" in cli("sql", "--schema").out for name in TABLES)
    assert "difference DOUBLE a minus b" in cli("sql", "--schema", "comparisons").words


def test_any_type_can_be_printed(sql):
    text = (
        "select sum(n) n, 1.5 n, 'nan'::double nan, timestamptz '2024-03-01 12:00:00+02' t, "
        "[date '2024-03-01'] l, {a: true} s, null z, 'a,\"b\"' q, interval 1 day i "
        "from latest.mistakes, (select 2 n)"
    )
    assert sql(text, "--format", "json").json() == [
        {
            "n": 6,
            "n_1": 1.5,
            "nan": None,
            "t": "2024-03-01 10:00:00+00",
            "l": ["2024-03-01"],
            "s": {"a": True},
        }
        | {"z": None, "q": 'a,"b"', "i": "1 day, 0:00:00"}
    ]
    assert '"{""a"": true}",,"a,""b"""' in sql(text, "--format", "csv").out
    assert " 1.5 " in sql(text).out


def test_a_wide_table_continues_below_with_every_column(sql):
    out = sql("from latest.metrics").out
    assert max(map(len, out.splitlines())) <= 100
    assert {column.name for column in TABLES["metrics"].columns} <= set(out.split())


def test_a_long_table_says_that_it_is_cut_and_csv_is_not(sql):
    assert "These are the first 1,000 rows" in sql("from range(5000)").out
    assert sql("from range(5000)", "--format", "csv").out.split() == ["range", *map(str, range(5000))]


def test_no_rows_keep_the_format_and_say_so(sql):
    answer = sql("select model from metrics where false", "--format", "csv")
    assert (answer.status, answer.out) == (0, "model\n")
    assert "matched no row" in answer.err


def test_a_query_may_come_from_a_file(sql, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("select 'é' a;\r\n".encode("utf-8-sig"))))
    assert sql("-", "--format", "json").json("a") == [("é",)]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("worst_slice", "Did you mean 'worst_slices'?"),
        ("metrics", 'use "from latest.metrics"'),
        ("delete from metrics", "read-only"),
        ("select nothing from metrics", "nothing"),
    ],
)
def test_a_bad_query_gives_status_2_and_no_output(sql, query, words):
    answer = sql(query, "--format", "json")
    assert (answer.status, answer.out) == (2, "")
    assert words in answer.err
