"""JSON, Parquet, workbooks and frames."""

import datetime as dt
import gzip
import json

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs import json_document, json_records
from boresight.pipeline.inputs.find import find
from boresight.pipeline.inputs.text import Text
from reading import layout_of, problems, read, saved, whole_rows

KINDS = {"id": "id", "out.score": "number", "tags": "tags"}
RECORDS = [
    {"id": 2**53 + 1, "out": {"score": 0.1234567890123}, "tags": ["a", 'b"é']},
    {"id": "007", "out": {"score": 1}, "tags": "c"},
    {"id": 7.0, "out": None},
]
ROWS = [("9007199254740993", 0.1234567890123, ["a", 'b"é']), ("007", 1, ["c"]), ("7", None, [])]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
JSON = {
    "lines": LINES,
    "lines with gaps": "\n" + LINES.replace("\n", "\r\n\r\n"),
    "utf-16": LINES.encode("utf-16"),
    "python's NaN": LINES.replace('"out": null', '"out": {"score": NaN}'),
    "keys in another case": LINES.replace('"id": "007"', '"ID": "007"'),
    "array": json.dumps(RECORDS),
    "array with python's NaN": json.dumps(RECORDS).replace('"out": null', '"out": {"score": NaN}'),
    "array with a last comma": "[" + LINES.replace("\n", ",\n") + "]",
    "records with commas": ",\n".join(json.dumps(record, indent=2) for record in RECORDS) + ",",
    "indented array": json.dumps(RECORDS, indent=2),
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"count": 3, "data": RECORDS}),
    "indented and wrapped": json.dumps({"data": RECORDS}, indent=1),
    "wrapped, a record to a line": '{"data": [\n' + ",\n".join(LINES.splitlines()) + "\n]}",
}


@pytest.mark.parametrize("content", JSON.values(), ids=JSON)
@pytest.mark.parametrize("block", [30, 1000])
def test_json(tmp_path, monkeypatch, content, block):
    monkeypatch.setattr(json_records, "BLOCK_CHARACTERS", block)
    batch = read(saved(tmp_path, content), KINDS)
    assert (whole_rows(batch), problems(batch)) == (ROWS, {})


@pytest.mark.parametrize("orient", ["records", "columns", "split", "index", "table"])
def test_json_from_pandas(tmp_path, orient):
    content = pd.DataFrame({"id": ["a", "b"], "score": [0.5, None]}).to_json(orient=orient)
    assert whole_rows(read(saved(tmp_path, content), {"id": "id", "score": "number"})) == [
        ("a", 0.5),
        ("b", None),
    ]


def test_a_lone_record_with_a_list_of_objects_is_one_row(tmp_path):
    path = saved(tmp_path, '{"id": 1, "boxes": [{"x": 1}, {"x": 2}]}\n', "day.jsonl")
    assert layout_of(path).columns == ("id", "boxes")


def test_a_key_first_seen_late_is_a_column(tmp_path):
    path = saved(tmp_path, '{"id": 1}\n' * 40_000 + '{"id": 2, "user": {"plan": "pro"}}\n')
    assert layout_of(path).columns == ("id", "user.plan")
    assert whole_rows(read(path, {"user.plan": "text"}))[-2:] == [(None,), ("pro",)]


def test_ids_used_as_keys_are_refused(tmp_path):
    path = saved(tmp_path, "".join(f'{{"scores": {{"item {n}": 1}}}}\n' for n in range(30_000)))
    with pytest.raises(BoresightError, match=r"over 20,000 different keys, such as 'scores\.item"):
        layout_of(path)


def test_bad_lines_are_set_aside(tmp_path):
    content = '1}, "tags": []}\n' + LINES + 'INFO restart\n[1]\n{"id": 1.2e+17}\n{"id": 9, "out": {"sc'
    batch = read(saved(tmp_path, content), KINDS)
    assert whole_rows(batch) == ROWS
    assert list(problems(batch)) == [1, 5, 6, 7, 8]
    assert "cut off" in problems(batch)[8]


@pytest.mark.parametrize("content", [json.dumps(RECORDS)[:-1], json.dumps(RECORDS)[:-9], "[{}] []"])
def test_a_broken_json_document_is_an_error(tmp_path, content):
    with pytest.raises(BoresightError, match=r"day\.json is not valid JSON"):
        read(saved(tmp_path, content, "day.json"), {})


def test_the_limits_of_a_json_document(tmp_path, monkeypatch):
    with pytest.raises(BoresightError, match=r"after 1 records: Unpaired UTF-16 surrogate.*JSON Lines"):
        layout_of(saved(tmp_path, '[{"id": "a"}, {"id": "\\ud83d"}]'))
    monkeypatch.setattr(json_document, "SMALL_BLOCK", 20)
    monkeypatch.setattr(json_document, "LARGEST_VALUE", 200)
    assert len(read(saved(tmp_path, json.dumps(RECORDS * 9)), KINDS).rows) == 27
    with pytest.raises(BoresightError, match="one value of over 200 characters"):
        layout_of(saved(tmp_path, json.dumps({"data": RECORDS * 9})))


def test_a_gzipped_json_document_that_is_cut_off(tmp_path):
    packed = gzip.compress(json.dumps([{"id": n} for n in range(999)]).encode(), mtime=0)
    text = Text(find([saved(tmp_path, packed[:-9])], tmp_path, None)[0], "utf-8")
    with pytest.raises((EOFError, OSError), match="ended before"):
        list(json_document.as_lines(text, 100))


def test_parquet_structs_lists_and_odd_names(tmp_path):
    frame = pl.DataFrame(
        {"id": [7, 8], "out": [{"score": 0.5}, None], "tags": [["a"], None], "^.*$": [1, 2], "*": [3, 4]}
    )
    frame.write_parquet(tmp_path / "a[1].bin")
    batch = read(tmp_path / "a[1].bin", KINDS | {"^.*$": "id", "*": "id"})
    assert whole_rows(batch) == [("7", 0.5, ["a"], "1", "3"), ("8", None, [], "2", "4")]
    packed = saved(tmp_path, gzip.compress((tmp_path / "a[1].bin").read_bytes(), mtime=0))
    assert whole_rows(read(packed, {"id": "id"})) == [("7",), ("8",)]


def test_frames():
    mixed = pd.DataFrame({"id": [7, "a"], "score": [0.5, None]}).set_index("id")
    for frame in (mixed, pl.LazyFrame({"id": ["7", "a"], "score": [0.5, None]})):
        assert whole_rows(read(frame, {"id": "id", "score": "number"})) == [("7", 0.5), ("a", None)]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def test_a_workbook(tmp_path):
    day = dt.datetime(2024, 2, 1)
    rows = [
        ["Labels, week 5"],
        [],
        ["ID ", None, "score", "ok", "day"],
        [7, None, 0.12345678901234, True, day],
        [],
        ["007", None, 1e-12, "NA", day],
        ["1234567890123456789", None, "50%", 1, None],
        [1234567890123456789, None, 1, False, day],
    ]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], labels=rows, empty=[])
    batch = read(path, {"id": "id", "score": "number", "ok": "text", "day": "time"})
    day = day.replace(tzinfo=dt.UTC)
    assert whole_rows(batch) == [
        ("7", 0.12345678901234, "true", day),
        ("007", 1e-12, "NA", day),
        ("1234567890123456789", 0.5, "1", None),
    ]
    assert "spreadsheet" in problems(batch)[4]
    assert layout_of(path, sheet="labels", header_row=3).columns == ("ID", "score", "ok", "day")


def test_a_sheet_with_numbers_as_text_and_totals(tmp_path):
    rows = [["id", "x"], [1, "2.500"], [2, "1.234,5"], ["Total", 3734.5]]
    batch = read(workbook(tmp_path / "a.xlsx", data=rows), {"x": "number"})
    assert whole_rows(batch) == [(2500,), (1234.5,)]
    assert "totals" in problems(batch)[3]


def test_several_sheets_ask_for_the_setting(tmp_path):
    path = workbook(tmp_path / "a.xlsx", dev=[["id", "x"], [1, 2]], test=[["id", "x"], [3, 4]])
    with pytest.raises(BoresightError, match=r"'dev', 'test'.*sheet = "):
        read(path, {"id": "id"})
    assert whole_rows(read(path, {"id": "id"}, sheet="Test")) == [("3",)]
    with pytest.raises(BoresightError, match="Did you mean 'test'"):
        read(path, {"id": "id"}, sheet="tset")
