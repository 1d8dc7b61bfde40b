"""Small files share a batch, and each is read as it would be alone."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import BoresightError
from boresight.pipeline.config import Formats
from boresight.pipeline.inputs.batches import pooled_batches
from boresight.pipeline.inputs.find import find
from boresight.pipeline.inputs.floats import as_doubles
from boresight.pipeline.inputs.read import inspect
from projects import run_project


def read(folder, kind):
    layouts = [inspect(source, Formats()) for source in find(["*"], folder, None)]
    return list(pooled_batches(layouts, {"x": ("x", kind)}, "UTC"))


def write(folder, *columns):
    for number, cells in enumerate(columns):
        (folder / f"{number}.tsv").write_text("x\tid\n" + "".join(f"{cell}\te\n" for cell in cells))


@pytest.mark.parametrize("suffix", ["parquet", "csv", "ndjson"])
def test_small_files_share_a_batch(tmp_path, suffix):
    for number in range(3):
        frame = pl.DataFrame({"x": [number + 0.0, number + 0.5], "id": "e"})
        getattr(frame, f"write_{suffix}")(tmp_path / f"{number}.{suffix}")
    [batch] = read(tmp_path, "number")
    assert batch.values["x"].to_list() == [0, 0.5, 1, 1.5, 2, 2.5]
    assert (batch.files.to_list(), batch.rows.to_list()) == ([0, 0, 1, 1, 2, 2], [1, 2] * 3)


def test_each_file_has_its_own_decimal_mark_and_truths(tmp_path):
    write(tmp_path, ["1,234", "1,234.5"], ["1,234", "1.234,5"], ["yes", "no"], ["yes", "2"])
    values = pl.concat(batch.values["x"] for batch in read(tmp_path, "number"))
    assert values.to_list() == [1234, 1234.5, 1.234, 1234.5, 1, 0, None, 2]


def test_each_file_has_its_own_order_of_dates(tmp_path):
    write(tmp_path, ["01/02/2026", "13/02/2026"], ["01/02/2026", "02/13/2026"])
    [batch] = read(tmp_path, "time")
    assert batch.values["x"].dt.date().to_list()[::2] == [dt.date(2026, 2, 1), dt.date(2026, 1, 2)]
    write(tmp_path, ["13/02/2026"], ["01/02/2026"])
    with pytest.raises(BoresightError, match=r"1\.tsv, column 'x'"):
        read(tmp_path, "time")


def test_files_may_differ_in_type(tmp_path):
    for number, cells in enumerate([[7], [7.0], ["7"], pl.Series([2**24], dtype=pl.Float32)]):
        pl.DataFrame({"x": cells}).write_parquet(tmp_path / f"{number}.parquet")
    assert pl.concat(batch.values["x"] for batch in read(tmp_path, "id")).to_list() == ["7", "7", "7", None]


def test_a_quarantined_row_names_its_own_file_and_row(tmp_path):
    good = {"label": [1, 0], "score": ["0.9", "0.2"]}
    files = [good, {"label": [1, 0], "score": ["0.9", "x"]}, {"score": ["y", "0.1"], "label": [1, 0]}, good]
    for number, columns in enumerate(files):
        ids = {"id": [f"a{number}", "twice" if number in (0, 3) else f"b{number}"]}
        frame = pl.DataFrame(ids | columns).with_columns(label=pl.col("label") if number else 1)
        frame.write_csv(tmp_path / f"log{number}.csv")
    tables = run_project(tmp_path, task="binary", predictions=str(tmp_path / "log*.csv")).tables
    found = [(file[-8:], row) for file, row in tables["quarantine"].select("file", "row").rows()]
    assert found == [("log0.csv", 2), ("log1.csv", 2), ("log2.csv", 1), ("log3.csv", 2)]


def test_a_float32_is_the_number_that_its_shortest_spelling_is():
    random = np.random.default_rng(0)
    bits = random.integers(0, 2**32, 200_000, dtype=np.uint32).view(np.float32)
    odd = [0.0, -0.0, np.inf, *2.0 ** np.arange(-60, 30), *np.arange(5000) / 1000, *np.arange(5000) / 1024]
    cells = pl.Series(np.concatenate([bits, np.array(odd, np.float32)])).append(
        pl.Series([None], dtype=pl.Float32)
    )
    spelled = cells.cast(pl.String).cast(pl.Float64).fill_nan(None)
    first, second = as_doubles([cells, cells.reverse()])
    assert first.equals(spelled) and second.equals(spelled.reverse())
