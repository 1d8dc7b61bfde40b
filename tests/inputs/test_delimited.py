import csv
import gzip
import io
import pickle
import random

import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs import delimited, text
from boresight.pipeline.inputs.batches import batches
from reading import layout_of, problems, read, saved, whole_rows

KINDS = {"id": "id", "label": "text", "score": "number"}
CLEAN = "id,label,score\n1,café,0.5\n2,NA,0.25\n3,dog,\n"
ROWS = [("1", "café", 0.5), ("2", "NA", 0.25), ("3", "dog", None)]
SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": "id label score\n1  café 0.5\n2  NA   0.25\n3  dog  NA\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "two gzip members": gzip.compress(CLEAN[:20].encode(), mtime=0)
    + gzip.compress(CLEAN[20:].encode(), mtime=0),
    "titles": "Model report\nExported,2024-01-01\n\n" + CLEAN,
    "padded titles": "Model report,,\nScore,high,\n,,\n" + CLEAN,
    "a title with an odd quote": '"Best model, 2024\n' + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n2", "\n\n,,\n , , \n2") + "\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "rows end in a separator": "id,label,score\n1,café,0.5,\n2,NA,0.25,\n3,dog,,\n",
    "header ends in a separator": CLEAN.replace("score", "score,"),
    "pandas index": ",id,label,score\n0,1,café,0.5\n1,2,NA,0.25\n2,3,dog,\n",
    "r's row names": '"id" "label" "score"\n"1" 1 "café" 0.5\n"2" 2 "NA" 0.25\n"3" 3 "dog" NA\n'.replace(
        " ", "\t"
    ),
    "case and spaces": ' ID , Label,SCORE \n 1 , "café" , 0.5\n2, NA, 0.25\n3, dog, \n',
    "other order": "score,id,label\n0.5,1,café\n0.25,2,NA\n,3,dog\n",
    "quoted breaks": 'id,note,label,score\n1,"a,b\n""c""",café,0.5\n2,5" disk,NA,0.25\n3,3" disk,dog,\n',
    "copies that agree": "id,label,score,Label\n1,café,0.5,café\n2,NA,0.25,NA\n3,dog,,dog\n",
    "unused copies": "id,x,label,score,x\n1,a,café,0.5,b\n2,a,NA,0.25,b\n3,a,dog,,b\n",
    "joined files": CLEAN.replace("\n3", "\n\ufeffid,label,score\n3"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_gives_the_clean_file_s_rows(tmp_path, content):
    path = saved(tmp_path, content)
    batch = read(path, KINDS)
    assert whole_rows(batch) == ROWS
    assert batch.rows.to_list() == [1, 2, 3]
    assert set(KINDS) <= {name.lower() for name in layout_of(path).columns}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("4,cat\n", "2 fields where the header has 3"),
        ("4,cat,0,5\n", "4 fields where the header has 3"),
        ("4,big,cat,\n", "4 fields where the header has 3"),
        ('4,"cat,0.5\n', "never closed"),
    ],
)
@pytest.mark.parametrize("place", [0, 2, 3])
def test_a_ragged_row_is_set_aside_and_the_rest_kept(tmp_path, line, reason, place):
    header, *lines = CLEAN.splitlines(keepends=True)
    lines.insert(place, line)
    batch = read(saved(tmp_path, (header + "".join(lines)).rstrip("\n")), KINDS)
    assert whole_rows(batch) == ROWS
    assert list(problems(batch)) == [place + 1]
    assert reason in problems(batch)[place + 1]


def test_a_long_and_a_short_row_do_not_cancel_out(tmp_path):
    batch = read(saved(tmp_path, CLEAN + "4,a,1,2\n5,b\n"), {"id": "id"})
    assert list(problems(batch)) == [4, 5]


def test_a_row_of_totals_is_no_example(tmp_path):
    batch = read(saved(tmp_path, CLEAN + "Total,,0.75\n,,\n"), KINDS)
    assert whole_rows(batch) == ROWS
    assert "totals" in problems(batch)[4]
    series = read(saved(tmp_path, "series,x\nTotal,1\nNorth,1\nTotal,2\n"), {"x": "number"})
    assert problems(series) == {}


def test_a_lone_column_is_not_split(tmp_path):
    assert whole_rows(read(saved(tmp_path, "score\n0,5\n0,75\n"), {"score": "number"})) == [(0.5,), (0.75,)]
    assert layout_of(saved(tmp_path, "true label\nbig cat\ndog\n")).columns == ("true label",)


def test_ids_that_start_like_comments_are_rows(tmp_path):
    assert whole_rows(read(saved(tmp_path, "id,x\n#1,a\n2,b\n"), {"id": "id"})) == [("#1",), ("2",)]


@pytest.mark.parametrize("seed", range(12))
def test_block_ends_change_nothing(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 300)
    monkeypatch.setattr(text, "SMALL_BLOCK", 40)
    rng = random.Random(seed)
    notes = ["", "a", "a,b", 'say "a"', "a\nb,c\n\nd", '"', 'a, "b']
    rows = [
        [str(n), rng.choice(notes), rng.choice(notes), "x"][: rng.choice([3] * 20 + [1, 4])]
        for n in range(200)
    ]
    rows = [row if len(row) == 3 else [cell.replace("\n", " ") for cell in row] for row in rows]
    file = io.StringIO()
    csv.writer(file).writerows([["id", "a", "b"], *rows])
    batch = read(saved(tmp_path, file.getvalue()), {"id": "id", "a": "text", "b": "text"})
    assert whole_rows(batch) == [tuple(cell or None for cell in row) for row in rows if len(row) == 3]
    assert list(problems(batch)) == [n for n, row in enumerate(rows, 1) if len(row) != 3]


def test_batches_are_bounded_and_numbered_through(tmp_path, monkeypatch):
    monkeypatch.setattr("boresight.pipeline.inputs.read.MOST_CELLS", 100)
    layout = layout_of(saved(tmp_path, "id,x\n" + "".join(f"{n},a\n" for n in range(1, 501))))
    parts = list(
        batches(pickle.loads(pickle.dumps(layout)), {"i": ("id", "number"), "x": ("x", "text")}, "UTC")
    )
    assert max(len(part.rows) for part in parts) <= 50
    assert [n for part in parts for n in part.values["i"]] == list(range(1, 501))
    assert [n for part in parts for n in part.rows] == list(range(1, 501))


def test_copies_that_disagree_are_an_error(tmp_path):
    with pytest.raises(BoresightError, match=r"more than one column named 'label'.* row 2 .*'b' and 'c'"):
        read(saved(tmp_path, "id,label,label\n1,a,a\n2,b,c\n"), {"label": "text"})


@pytest.mark.parametrize("content", ["", "\n \n", ",,\n,,\n", gzip.compress(b"", mtime=0), "[]"])
def test_an_empty_file_has_no_columns_and_no_batches(tmp_path, content):
    layout = layout_of(saved(tmp_path, content))
    assert layout.columns == ()
    assert list(batches(layout, {}, "UTC")) == []


def test_a_header_alone_has_columns_and_no_batches(tmp_path):
    layout = layout_of(saved(tmp_path, "id,label"))
    assert layout.columns == ("id", "label")
    assert list(batches(layout, {"id": ("id", "id")}, "UTC")) == []


PACKED = gzip.compress(CLEAN.encode() * 50, mtime=0)


@pytest.mark.parametrize(
    "content",
    [
        PACKED[:-12],
        PACKED[:30] + bytes(9) + PACKED[39:],
        b"PAR1\x15\x04cut",
        b"PK\x03\x04cut",
        bytes(range(256)),
    ],
    ids=["cut gzip", "damaged gzip", "cut parquet", "cut workbook", "no format"],
)
def test_a_corrupt_file_is_an_error_that_names_it(tmp_path, content):
    with pytest.raises(BoresightError, match=r"night\.bin"):
        read(saved(tmp_path, content, "night.bin"), KINDS)


def test_a_late_accent_tells_the_encoding(tmp_path):
    content = "id,label\n" + "1,cat\n" * 60_000 + "2,café\n"
    for encoding in ("cp1252", "utf-8"):
        assert whole_rows(read(saved(tmp_path, content.encode(encoding)), {"label": "text"}))[-1] == ("café",)


def test_bytes_outside_the_encoding_set_their_row_aside(tmp_path):
    batch = read(saved(tmp_path, CLEAN.encode("cp1252")), KINDS, encoding="utf-8")
    assert whole_rows(batch) == ROWS[1:]
    assert "`encoding`" in problems(batch)[1]


def test_settings_overrule_what_is_detected(tmp_path):
    path = saved(tmp_path, "id:label\nid:метка\n1:кошка\n".encode("cp1251"))
    batch = read(path, {"метка": "text"}, encoding="cp1251", separator=":", header_row=2)
    assert whole_rows(batch) == [("кошка",)]
    with pytest.raises(BoresightError, match="header_row"):
        layout_of(path, header_row=9)
    with pytest.raises(BoresightError, match="not an encoding"):
        layout_of(path, encoding="base64")


def test_trec_runs_and_judgments(tmp_path):
    run = saved(tmp_path, "301\tQ0  D-1 1 2.5 mine\r\n\n301 Q0 007 2 -1e-2 mine\n302 Q0 D-3 1\n")
    batch = read(run, {"query": "id", "item": "id", "rank": "number", "score": "number", "run": "text"})
    assert whole_rows(batch) == [("301", "D-1", 1, 2.5, "mine"), ("301", "007", 2, -0.01, "mine")]
    assert problems(batch) == {3: "the line has 4 fields where TREC's format has 6"}
    qrels = saved(tmp_path, "301 0 D-1 2\n301 0 D-2 -1\n")
    assert layout_of(qrels).columns == ("query", "item", "relevance")
    assert whole_rows(read(qrels, {"item": "id", "relevance": "number"})) == [("D-1", 2), ("D-2", -1)]
