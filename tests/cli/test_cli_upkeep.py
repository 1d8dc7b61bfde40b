import csv
import shutil

import duckdb
import polars as pl
import pytest
from boresight.pipeline.store.tables import TABLES
from stores import add_run, metric, snapshot, values

FORMULAS = ["=1+1", "+a", "-a", "@a", " =a", "\t1", "-1+cmd()", "-1\n=a"]
HARMLESS = ["-1", "+2.5e3", "a=b", "<200", 'é,\n"x"']


@pytest.fixture
def store(tmp_path):
    folder = tmp_path / "a[1] model=B"
    for day, value in [(1, 0.1), (2, 0.2), (2, 0.25), (9, 1 / 3)]:
        add_run(folder, f"2024-03-0{day}", metrics=[metric(value)])
    return folder


@pytest.mark.parametrize(
    ("flags", "expected"),
    [([], [0.1, 0.25, 1 / 3]), (["--archive"], [0.1, 0.2, 0.25, 1 / 3]), (["--date", "2024-03-02"], [0.25])],
)
@pytest.mark.parametrize(("kind", "read"), [("parquet", pl.read_parquet), ("csv", pl.read_csv)])
def test_export_writes_one_flat_file_for_each_table(cli, store, tmp_path, flags, expected, kind, read):
    assert cli("export", "--store", store, "--out", tmp_path / "out", "--format", kind, *flags).status == 0
    assert {path.stem for path in (tmp_path / "out").iterdir()} == TABLES.keys() - {"score_tallies"}
    assert read(tmp_path / "out" / f"metrics.{kind}").select("model", "value").rows() == [
        ("A", v) for v in expected
    ]


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_export_replaces_an_export_and_no_other_file(cli, store, tmp_path, kind):
    command = ["export", "--store", store, "--out", tmp_path, "--format", kind, "--table", "metrics"]
    assert [cli(*command).status for _ in range(2)] == [0, 0]
    (tmp_path / f"datasets.{kind}").write_text("id,name\n")
    before = snapshot(tmp_path)
    assert "is not an earlier export" in cli(*command, "--table", "datasets").err
    assert "among the store's own runs" in cli(*command, "--out", next(store.glob("runs/*"))).err
    assert snapshot(tmp_path) == before


def test_formulas_stay_text_in_every_csv_and_exact_in_json(cli, tmp_path):
    add_run(tmp_path, metrics=[metric(-0.5, model=name) for name in FORMULAS + HARMLESS])
    cli("export", "--store", tmp_path, "--out", tmp_path / "out", "--format", "csv", "--table", "metrics")
    printed = cli("metrics", "--store", tmp_path, "--format", "csv").out
    for text in (printed, (tmp_path / "out" / "metrics.csv").read_text()):
        rows = list(csv.DictReader(text.splitlines(keepends=True)))
        assert [row["model"] for row in rows] == [f"'{name}" for name in FORMULAS] + HARMLESS
        assert {row["value"] for row in rows} == {"-0.5"}
    exact = cli("metrics", "--store", tmp_path, "--format", "json").json("model")
    assert [name for (name,) in exact] == FORMULAS + HARMLESS


@pytest.mark.parametrize(
    ("flags", "left"),
    [
        ([], [0.1, 0.25, 1 / 3]),
        (["--before", "2024-03-02"], [0.2, 0.25, 1 / 3]),
        (["--keep-days", "8"], [0.2, 0.25, 1 / 3]),
        (["--keep-days", "7"], [1 / 3]),
        (["--before", "2030-01-01"], [1 / 3]),
    ],
)
@pytest.mark.usefixtures("fixed_clock")
def test_prune_lists_first_and_drops_only_when_told(cli, store, flags, left):
    before = snapshot(store)
    assert "Nothing is dropped without --yes" in cli("prune", "--store", store, *flags).err
    assert snapshot(store) == before
    dropped = cli("prune", "--store", store, *flags, "--yes", "--format", "json").json("dropped")
    assert dropped == [(True,)] * (4 - len(left))
    assert values(store, "archive.metrics") == left
    assert not (store / ".boresight-work").exists()
    assert "Nothing to drop" in cli("prune", "--store", store, *flags).err


def test_relink_makes_a_moved_catalog_read_its_own_files(cli, store, tmp_path):
    shutil.move(store, tmp_path / "moved")
    assert cli("relink", "--store", tmp_path / "moved").status == 0
    with duckdb.connect(tmp_path / "moved" / "metrics.duckdb", read_only=True) as connection:
        assert connection.sql("select value from latest.metrics").fetchall() == [(1 / 3,)]
