"""Formats as their specifications and their usual writers have them."""

import csv
import datetime as dt
import gzip
import io
import random
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from boresight.pipeline import BoresightError
from reading import layout_of, problems, read, saved, whole_rows

KINDS = {"id": "id", "text": "text", "label": "text"}
UTC = dt.UTC


def plain(texts, separator):
    lines = [separator.join([str(number), text, "1"]) for number, text in enumerate(texts)]
    return "\n".join([separator.join(KINDS), *lines, ""])


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("between", [0, 30, 20_000])
def test_two_stray_quotes_stop_the_run_until_quote_is_set(tmp_path, separator, between):
    texts = ["fine", '"Great phone', *["so so"] * between, 'the screen is 6"', "fine"]
    path = saved(tmp_path, plain(texts, separator))
    with pytest.raises(BoresightError, match=f'quotes join {between + 2:,} lines .* set quote = ""'):
        read(path, KINDS)
    assert read(path, KINDS, quote="").values["text"].to_list() == texts
    assert read(path, KINDS, quote='"').values["id"].to_list() == ["0", "1", str(between + 3)]


def test_other_quotes_in_plain_tsv_are_characters(tmp_path):
    texts = ['"Hi" she said', '6" or', '7" wide', "fine", '"never closed', "fine"]
    batch = read(saved(tmp_path, plain(texts, "\t")), KINDS)
    assert (batch.values["text"].to_list(), problems(batch)) == (texts, {})


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("order", [["id", "text", "label"], ["text", "id", "label"], ["id", "label", "text"]])
def test_quotes_that_pandas_writes_are_honoured(tmp_path, separator, order):
    texts = ['say "hi"', '"all"', "a\tb", "one, two, three\nfour, five, six", "two\n\nparagraphs", '"']
    frame = pd.DataFrame({"id": list("012345"), "text": texts, "label": "1"})
    frame[order].to_csv(tmp_path / "data", sep=separator, index=False)
    assert whole_rows(read(tmp_path / "data", KINDS)) == list(frame.itertuples(index=False, name=None))


@pytest.mark.parametrize("separator", ["\t", ","])
def test_no_row_vanishes_whatever_quotes_stray(tmp_path, separator):
    draw, read_whole = random.Random(0), 0
    for _ in range(150):
        texts = draw.choices(["ok", "ok", "ok", '"a', 'a"', 'a"b', '"a"', '"', '""', '"a" b', ' "a'], k=6)
        try:
            batch = read(saved(tmp_path, plain(texts, separator)), KINDS)
        except BoresightError as error:
            assert "set quote" in str(error)
        else:
            assert batch.values["id"].to_list() == list("012345"), texts
            read_whole += 1
    assert read_whole > 50


def test_single_quotes_may_enclose_fields(tmp_path):
    file = io.StringIO()
    csv.writer(file, quotechar="'", lineterminator="\n").writerows([list(KINDS), ["1", "a, \"b's", "0"]])
    assert whole_rows(read(saved(tmp_path, file.getvalue()), KINDS, quote="'")) == [("1", "a, \"b's", "0")]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_times_and_uuids_mean_what_the_file_says(tmp_path, pack):
    noon, key = dt.datetime(2024, 3, 1, 12), uuid.UUID("00012345-6789-0abc-def1-234567890abc")

    def written(columns, **options):
        file = io.BytesIO()
        pq.write_table(pa.table(columns), file, **options)
        return saved(tmp_path, pack(file.getvalue()))

    spark = written(
        {"tags": [["a"]], "at": [noon], "event": [{"at": noon}]}, use_deprecated_int96_timestamps=True
    )
    assert whole_rows(read(spark, {"at": "time", "event.at": "time"}, "Asia/Tokyo")) == [
        (noon.replace(tzinfo=UTC),) * 2
    ]
    columns = {
        "local": pa.array([noon], pa.timestamp("ns")),
        "india": pa.array([noon], pa.timestamp("us", "+05:30")),
        "id": pa.array([key.bytes], pa.uuid()),
        "digest": pa.array([key.bytes], pa.binary(16)),
    }
    kinds = {"local": "time", "india": "time", "id": "id", "digest": "id"}
    assert whole_rows(read(written(columns), kinds, "Asia/Tokyo")) == [
        (noon.replace(hour=3, tzinfo=UTC), noon.replace(tzinfo=UTC), str(key), key.hex)
    ]


def test_a_float32_is_the_number_that_csv_would_hold(tmp_path):
    numbers = [0.7, 0.1, 1e-8, None, 123456.7]
    frame = pl.DataFrame({"p": pl.Series(numbers, dtype=pl.Float32)}).with_columns(
        v=pl.concat_list(pl.col("p").fill_null(0))
    )
    frame.write_parquet(tmp_path / "data")
    values = read(tmp_path / "data", {"p": "number", "v": "vector"}).values
    assert values["p"].to_list() == numbers
    assert values["v"][0].to_list() == [0.7]


def test_trec_has_comments_and_a_run_may_have_more_fields(tmp_path):
    comments = "# what was tried\n" * 30 + "# query Q0 item rank score run\n"
    run = read(
        saved(tmp_path, comments + "q1 Q0 a 1 2 mine x y\n # more\nq1 Q0 b 2 1 mine\nq1 Q0 c\n"),
        {"item": "id"},
    )
    assert (whole_rows(run), list(problems(run))) == ([("a",), ("b",)], [3])
    qrels = read(
        saved(tmp_path, "#judged by two people\nq1 0 a 1\n\nq1 0 b#1 0\n"),
        {"item": "id", "relevance": "number"},
    )
    assert whole_rows(qrels) == [("a", 1), ("b#1", 0)]


def test_a_header_behind_a_hash_is_not_taken_for_a_trec_comment(tmp_path):
    path = saved(tmp_path, "#id\tlabel\tprediction\tscore\na\t1\t1\t0.9\n")
    assert layout_of(path, ["label", "prediction"]).columns == ("#id", "label", "prediction", "score")


def test_a_far_stray_cell_is_refused_before_its_sheet_is_laid_out(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as book:
        data, notes = book.add_worksheet("data"), book.add_worksheet("notes")
        data.write_column("A1", ["label", 1])
        data.write_blank("XFD1048576", None, book.add_format({"bold": True}))
        notes.write("A1", "x")
        notes.write("Z1048576", "x")
    with pytest.raises(BoresightError, match=r"'notes' of .*p.xlsx reaches to column Z and row 1,048,576"):
        layout_of(tmp_path / "p.xlsx")
    assert whole_rows(read(tmp_path / "p.xlsx", {"label": "number"}, sheet="data")) == [(1,)]


@pytest.mark.parametrize("ending", ["", "a line that is cut off\n"])
def test_stray_quotes_around_two_rows_are_told_by_their_labels(tmp_path, ending):
    kinds, others = {"text": "text", "label": "text"}, "nice,cat\nfine,not cat\n" + ending
    with pytest.raises(BoresightError, match="quotes join 2 lines"):
        read(saved(tmp_path, 'text,label\n"Great phone,cat\nit is 6",not cat\n' + others), kinds)
    letter = read(saved(tmp_path, 'text,label\n"Hello,John\nThanks,Ann",cat\n' + others), kinds)
    assert letter.values["text"][0] == "Hello,John\nThanks,Ann"


@pytest.mark.parametrize("name", ["0", "prediction"])
def test_a_pandas_series_keeps_its_header_and_first_row(tmp_path, name):
    path = saved(tmp_path, pd.Series([7, 8, 9], name=name).to_csv())
    assert read(path, {name: "text"}).values[name].to_list() == ["7", "8", "9"]
