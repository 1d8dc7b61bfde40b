"""A query is given the columns that it reads, and no others."""

import duckdb
import pytest
from boresight import sql
from boresight.pipeline.engines.views import Views

COLUMNS = [f"x_{n}" for n in range(100)]


@pytest.fixture
def views():
    views = Views()
    views.define_files("files_1", f"(select {', '.join(f'{n} as x_{n}' for n in range(100))})", COLUMNS)
    views.define("view_2", "select\nx_1 + x_2 as y, -- if y\nx_3 as z, -- if z\n*\nfrom files_1 -- x_4")
    views.define("view_3", "select\n10 * y as big, -- if big\nown.*\nfrom view_2 as own")
    return views


@pytest.mark.parametrize(
    ("query", "value", "read"),
    [
        ("select big from view_3", 30, {1, 2}),
        ("select view_3.z + x_50 from view_3", 53, {3, 50}),
        ("select count(*) from view_3", 1, set()),
        ("with own as (select * from view_3) select z from own", 3, {3}),
        ("select * from (select z * 2 from view_3) as own", 6, {3}),
    ],
)
def test_a_query_has_only_what_it_reads(views, query, value, read):
    written = views.written_out(query)
    assert duckdb.sql(written).fetchall() == [(value,)]
    assert {n for n in range(1, 100) if f"whole.x_{n} " in written} == read


@pytest.mark.parametrize(
    "query",
    [
        "select * from view_3",
        "select own.* from view_3 as own",
        "with own as (select * from view_3) select * from own",
    ],
)
def test_a_star_in_the_result_has_every_column(views, query):
    assert duckdb.sql(views.written_out(query)).columns == ["big", "y", "z", *COLUMNS]


def test_no_query_depends_on_columns_that_it_does_not_name():
    for name in [name for folder in ("prepare", "tasks", "tally", "sets") for name in sql.names(folder)]:
        assert "distinct *" not in sql.text(name) and "natural " not in sql.text(name), name
