"""Whole runs on generated messy files: every row is accounted for, and nothing ends in a traceback."""

import csv
import gzip
import io
import json
import random
from collections import Counter

import polars as pl
import pytest
import xlsxwriter
from boresight.pipeline import flow
from boresight.pipeline.config import Formats
from boresight.pipeline.config_file import load_config
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs.batches import batches
from boresight.pipeline.inputs.find import find
from boresight.pipeline.inputs.read import guess_kinds, inspect

JUNK = [
    "",
    "NA",
    " ",
    "1.23E+15",
    "7,5",
    "50%",
    "-1",
    "inf",
    "TRUE",
    'a"b',
    "a,b\nc",
    "é",
    "=1+1",
    "[1]",
    "1.0",
]
KINDS = ["id", "text", "number", "boolean", "time", "tags", "vector"]


def as_csv(rng, header, rows):
    """With ragged rows, which count, and empty ones, which do not."""
    file = io.StringIO()
    writer = csv.writer(file, delimiter=rng.choice(",;\t"), lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows(
        [*rng.choice([[], [["Report"], []]]), [rng.choice([n, f" {n.upper()}"]) for n in header]]
    )
    for row in rows:
        writer.writerows(rng.choices([[row], [[*row, "x"]], [["x"]], [row, []]], [20, 1, 1, 2])[0])
    content = file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return rng.choice([content, gzip.compress(content, mtime=0)])


def as_json_lines(rng, header, rows):
    lines = [json.dumps(dict(zip(header, row, strict=True))) for row in rows]
    return "\n".join([*lines[:-1], lines[-1][: rng.randrange(1, 90)]]).encode()


def as_json(rng, header, rows):
    return json.dumps(
        [dict(zip(header, row, strict=True)) for row in rows], indent=rng.choice([None, 1])
    ).encode()


def as_parquet(rng, header, rows):
    file = io.BytesIO()
    pl.DataFrame(rows, schema=header, orient="row").write_parquet(file)
    return file.getvalue()


def as_workbook(rng, header, rows):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([header, *rows], rng.randrange(3)):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def messy_file(rng, columns, count):
    """`columns` gives each name a function that draws a good cell."""
    header = rng.sample([*columns, "note"], len(columns) + 1)

    def cell(name):
        return "n" if name == "note" else rng.choice(JUNK) if rng.random() < 0.08 else columns[name]()

    rows = [[cell(name) for name in header] for _ in range(count - 2)]
    write = rng.choice([as_csv, as_csv, as_csv, as_json_lines, as_json, as_parquet, as_workbook])
    return write(rng, header, [*rows, *rows[:2]])


def inputs(rng):
    example = {"id": lambda: str(rng.randrange(60))}
    return {
        "predictions": example | {"model": lambda: rng.choice("AB"), "score": lambda: f"{rng.random():.4f}"},
        "labels": example | {"label": lambda: rng.choice(["cat", "Cat", "dog"])},
        "tags": example | {"tag": lambda: rng.choice(["dark", "dark;small"])},
        "features": example | {"device": lambda: rng.choice(["phone", "NA"])},
    }


def project(folder, names):
    dataset = {input: f"{folder}/{input}-*" for input in names}
    settings = {"task": "binary", "positive": "cat", "classes": ["cat", "dog"], "segments": ["device"]}
    return load_config(settings | {"store": str(folder / "results"), "datasets": {"dev": dataset}})


@pytest.mark.parametrize("seed", range(8))
def test_rows_in_equal_rows_accounted_for(tmp_path, seed):
    rng, written = random.Random(seed), Counter()
    for input, columns in inputs(rng).items():
        for part in range(rng.randint(1, 2)):
            count = rng.randint(10, 40)
            (tmp_path / f"{input}-{part}").write_bytes(messy_file(rng, columns, count))
            written[input] += count
    counts = flow.run(project(tmp_path, written)).tables["row_counts"]
    assert dict(counts.group_by("input").agg(pl.col("n").sum()).rows()) == written


def damaged(rng, content):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        junk = rng.choice([b'"', b"\n", b"\0", b"\xff", b",", b"{", b"[", b"]", b"\\", rng.randbytes(3)])
        content = rng.choice([content[:at], content[at:], content[:at] + junk + content[at + 1 :]])
    return content


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, seed):
    rng, outcomes = random.Random(seed), Counter()
    for _ in range(25):
        (tmp_path / "damaged").write_bytes(damaged(rng, messy_file(rng, inputs(rng)["predictions"], 12)))
        try:
            layout = inspect(find(["damaged"], tmp_path, None)[0], Formats(), ["id", "score"])
            guess_kinds(layout, layout.columns)
            wanted = {
                f"{at} {kind}": (name, kind) for at, name in enumerate(layout.columns[:2]) for kind in KINDS
            }
            for batch in batches(layout, wanted, "Europe/Berlin"):
                parts = (batch.values, batch.raw, batch.unreadable, batch.problems)
                assert set(map(len, parts)) == {len(batch.rows)}
            outcomes["read"] += 1
        except BoresightError as error:
            assert "damaged" in str(error)
            outcomes["refused"] += 1
    assert len(outcomes) == 2


def test_messy_files_give_the_clean_numbers(tmp_path):
    labels = "Labels, checked;\r\n\r\n ID ;Label\r\n1;CAT\r\n2,0;cat \r\n3;Dog\r\n;\r\n007;dog\r\n"
    (tmp_path / "labels-0").write_bytes(labels.encode("utf-16"))
    (tmp_path / "predictions-0").write_text("score;device;id\n90%;NA;1.0\n0,2;NA;2\n")
    lines = (
        '{"id": 3, "score": 0.1, "device": "DE"}\n{"id": "007", "score": 0.3, "device": "DE"}\n{"id": 9, "sc'
    )
    (tmp_path / "predictions-1").write_bytes(gzip.compress(lines.encode(), mtime=0))
    tables = flow.run(project(tmp_path, ["predictions", "labels"])).tables
    values = {
        (name, slice): value
        for name, slice, value in tables["metrics"].select("metric", "slice", "value").rows()
    }
    assert [values["error", slice] for slice in ("all", "NA", "DE")] == [0.25, 0.5, 0]
    assert values["brier", "all"] == pytest.approx((0.1**2 + 0.8**2 + 0.1**2 + 0.3**2) / 4)
    [(file, row, reason)] = tables["quarantine"].select("file", "row", "reason").rows()
    assert (file.rpartition("/")[2], row) == ("predictions-1", 3)
    assert "cut off" in reason
