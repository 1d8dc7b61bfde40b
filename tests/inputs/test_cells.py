import datetime as dt
import math
from decimal import Decimal

import polars as pl
import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs.read import guess_kinds
from reading import layout_of, problems, read, saved


@pytest.fixture
def column(tmp_path):
    """Reads cells of one kind: text from a TSV file, and a series from a frame."""

    def parse(kind, cells, **settings):
        if isinstance(cells, pl.Series):
            return read(cells.to_frame("x"), {"x": kind}, **settings)
        content = "n\tx\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells))
        return read(saved(tmp_path, content), {"x": kind}, **settings)

    return parse


def values(batch):
    assert not batch.unreadable["x"].any()
    return batch.values["x"].to_list()


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        (
            "id",
            ["7", " 7.0 ", "007", "7.10", "", "NA", "1e+05", "12e345"],
            ["7", "7", "007", "7.10", None, "NA", "100000", "12e345"],
        ),
        ("id", ["9007199254740993"], ["9007199254740993"]),
        ("id", pl.Series([2**63 + 1], dtype=pl.UInt64), ["9223372036854775809"]),
        ("id", pl.Series([7.0, math.nan, 2.0**52]), ["7", None, "4503599627370496"]),
        ("id", pl.Series([Decimal("12345678901234567890.00")]), ["12345678901234567890"]),
        ("id", pl.Series([dt.date(2024, 3, 1)]), ["2024-03-01"]),
        ("id", pl.Series([dt.datetime(2024, 3, 1)]), ["2024-03-01"]),
        ("id", pl.Series([b"abc", b"\xff\x00"]), ["abc", "ff00"]),
        (
            "text",
            ["NA", " a\xa0", "", "1.0", "1.10", "07", "TRUE"],
            ["NA", "a", None, "1", "1.10", "07", "true"],
        ),
        ("text", pl.Series([1.0, 0.5, math.nan]), ["1", "0.5", None]),
        ("text", pl.Series([True, None]), ["true", None]),
        ("text", pl.Series([" a", None, "a"], dtype=pl.Categorical), ["a", None, "a"]),
        ("text", ["", ""], [None, None]),
        ("boolean", ["Yes", "no", "TRUE", "0", "1.0", "n/a"], [True, False, True, False, True, None]),
        (
            "tags",
            ["a", "a, b;c|a", "", '["x,y", 1.0]', "['p', 'q']", "[]"],
            [["a"], ["a", "b", "c"], [], ["x,y", "1"], ["p", "q"], []],
        ),
        ("tags", pl.Series([[" a", "", None], None, []]), [["a"], [], []]),
        ("tags", pl.Series([[1, 2]]), [["1", "2"]]),
        ("tags", ["", ""], [[], []]),
        ("vector", ["[0.1, 2e-1]", "[0.1 0.9]", ""], [[0.1, 0.2], [0.1, 0.9], None]),
        ("vector", pl.Series([[1, 2]], dtype=pl.Array(pl.Int8, 2)), [[1, 2]]),
        ("number", ["0.1234567890123456789", " 1e-3", "-inf"], [0.1234567890123456789, 0.001, -math.inf]),
        ("number", ["", "NA", "n/a", "NaN", "null", "None", "-", "#N/A", "\\N"], [None] * 9),
        ("number", ["7.1%", "50 %", "\N{MINUS SIGN}2", "(3)", "$4.50", "-€5"], [0.071, 0.5, -2, -3, 4.5, -5]),
        ("number", ["1,234", "1,234.5", "1,234,567"], [1234, 1234.5, 1234567]),
        ("number", ["1,234", "0,5", "1.234", "1.234,5", "7,1%", "2 €"], [1.234, 0.5, 1234, 1234.5, 0.071, 2]),
        ("number", ["1\xa0234,567", "1'234.5"], [1234.567, 1234.5]),
        ("number", ["2.5-", "1"], [-2.5, 1]),
        ("number", ["\uff11\uff12.5"], [12.5]),
        ("number", ["1.234", "2.500"], [1.234, 2.5]),
        ("number", ["yes", "No", ""], [1, 0, None]),
        ("number", pl.Series([math.nan, math.inf]), [None, math.inf]),
    ],
)
def test_cells(column, kind, cells, expected):
    assert values(column(kind, cells)) == expected


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("number", "1", ["high", "1,2,3", "1..2", "5 kg", "#DIV/0!", "yes", "1 2", "%"]),
        ("time", "2024-03-01", ["soon", "2024-02-30", "2024-03-01 25:00", "12", "2024-03-01T10:00:00 EST"]),
        ("boolean", "yes", ["maybe", "2"]),
        ("vector", "[1]", ["[1, x]", "1"]),
    ],
)
def test_what_cannot_be_read_is_marked_and_kept_raw(column, kind, good, bad):
    batch = column(kind, [good, *bad])
    assert batch.unreadable["x"].to_list() == [False] + [True] * len(bad)
    assert batch.values["x"].count() == 1
    assert batch.raw["x"].to_list() == [good, *bad]


@pytest.mark.parametrize(
    "cells", [["1", "1.23E+15"], ["1", "1,23E+15"], ["1", "9007199254740992.0"], pl.Series([1.0, 2.0**60])]
)
def test_a_rounded_id_is_named(column, cells):
    [(row, reason)] = problems(column("id", cells)).items()
    assert row == 2
    assert "spreadsheet" in reason
    assert str(cells[1]) in reason


def test_an_ambiguous_number_asks_for_the_setting(column):
    with pytest.raises(BoresightError, match=r"column 'x': '1,234'.*decimal = "):
        column("number", ["12", "1,234"])
    assert values(column("number", ["12", "1,234"], decimal=",")) == [12, 1.234]
    assert values(column("number", ["12", "1,234"], decimal=".")) == [12, 1234]


def test_other_columns_speak_for_the_decimal_mark(tmp_path):
    assert values(read(saved(tmp_path, "p;x\n0,5;1,234\n"), {"x": "number"})) == [1.234]
    assert values(read(saved(tmp_path, 'p,x\n0.5,"1,234"\n'), {"x": "number"})) == [1234]
    with pytest.raises(BoresightError, match="decimal"):
        read(saved(tmp_path, "p;x\n0,5;1.234\n"), {"x": "number"})


def test_the_decimal_setting_leaves_other_files_numbers_alone(tmp_path, column):
    assert values(read(saved(tmp_path, '{"x": 1.234}\n'), {"x": "number"}, decimal=",")) == [1.234]
    assert values(column("number", ["1.234", "0.5"], decimal=",")) == [1.234, 0.5]


def test_a_late_batch_settles_the_whole_column(column, monkeypatch):
    monkeypatch.setattr("boresight.pipeline.inputs.read.MOST_CELLS", 50)
    assert values(column("number", ["1,234"] * 200 + ["0,5"]))[0] == 1.234
    assert values(column("time", ["01/09/2024"] * 200 + ["09/13/2024"]))[0].month == 1
    late_commas = ["1.234"] * 200 + ["0,5"]
    with pytest.raises(BoresightError, match="decimal"):
        column("number", late_commas)
    assert values(column("number", late_commas, decimal=","))[0] == 1234


def utc(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC)


# In Berlin, 15:30 on this day is 14:30 in UTC.
HALF_PAST_TWO = [
    "2024-03-13T15:30:00", "2024-03-13 15:30", "2024-03-13T14:30:00Z", "2024-03-13T09:30:00-05:00",
    "2024-03-13 20:00:00.000+0530", "2024-03-13 14:30:00+00", "2024-03-13 14:30:00 UTC", "2024/3/13 15:30",
    "13/03/2024 15:30", "3/13/24 3:30 PM", "13.03.2024 15:30:00", "13-03-24 15:30", "13-Mar-2024 15:30",
    "March 13th, 2024 at 3:30pm", "Wed, 13 Mar 2024 14:30:00 GMT", "Wed Mar 13 14:30:00 UTC 2024",
    "13/Mar/2024:14:30:00 +0000", "20240313T143000Z", "20240313153000", "1710340200", "1710340200000",
    "1710340200000000000", "45364.6458333333",
]  # fmt: skip


@pytest.mark.parametrize("cell", HALF_PAST_TWO)
def test_spellings_of_one_moment(column, cell):
    found = values(column("time", ["", cell, "2024-03-13T15:30:00.25", cell], timezone="Europe/Berlin"))
    moment = utc(2024, 3, 13, 14, 30)
    assert found == [None, moment, moment + dt.timedelta(seconds=0.25), moment]


def test_typed_times(column):
    zone = {"timezone": "America/New_York"}
    assert values(column("time", pl.Series([dt.date(2024, 3, 1)]), **zone)) == [utc(2024, 3, 1, 5)]
    aware = pl.Series([utc(2024, 3, 1)]).dt.convert_time_zone("Asia/Tokyo").dt.cast_time_unit("ns")
    assert values(column("time", aware, **zone)) == [utc(2024, 3, 1)]
    assert values(column("time", pl.Series([1709251200]), **zone)) == [utc(2024, 3, 1)]


def test_an_offset_can_change_the_day(column):
    assert values(column("time", ["2024-03-01T23:30:00-05:00"])) == [utc(2024, 3, 2, 4, 30)]


def test_times_when_the_clocks_change(column):
    found = values(column("time", ["2024-03-31 02:30:00", "2024-10-27 02:30:00"], timezone="Europe/Berlin"))
    assert found == [utc(2024, 3, 31, 1, 30), utc(2024, 10, 27, 0, 30)]


def test_one_order_of_day_and_month(column):
    assert values(column("time", ["01/09/2024", "13/09/2024"])) == [utc(2024, 9, 1), utc(2024, 9, 13)]
    assert values(column("time", ["01/09/2024"], date_order="mdy")) == [utc(2024, 1, 9)]
    for cells in (["01/09/2024"], ["13/09/2024", "09/13/2024"]):
        with pytest.raises(BoresightError, match=r"09/2024.*date_order"):
            column("time", cells)


def test_guessed_kinds():
    frame = pl.DataFrame(
        {
            "number": ["1", "2,5", "NA", "3%", "4", "oops"],
            "text": ["01234", "12345", "23456"] * 2,
            "boolean": ["yes", "No", None] * 2,
            "time": ["01/02/2024", "2024-01-02T10:00:00Z"] * 3,
            "vector": [[0.1, 0.9]] * 6,
            "codes": pl.Series(["1"] * 6, dtype=pl.Categorical),
            "empty": ["", None] * 3,
        }
    )
    expected = {name: name for name in frame.columns} | {"codes": "text", "empty": None}
    assert guess_kinds(layout_of(frame), frame.columns) == expected
