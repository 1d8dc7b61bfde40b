import polars as pl
import pytest
from boresight.pipeline.store import write
from boresight.pipeline.store.packing import Tables
from boresight.pipeline.store.write import conform, publish
from polars.testing import assert_frame_equal
from stores import tables

POINTS = [("B", "all", float("nan")), ("B", "ios", 0.5), ("A", "all", 0.25), ("A", None, 0.125)]


def with_curves(points, packed=True):
    made = tables()
    run = made["runs"].select("run_id", "run_date", "definition").row(0, named=True)
    rows = pl.DataFrame(points, ["model", "slice", "threshold"], orient="row")
    return made | {"curves": conform("curves", [rows[:2], rows[2:]], packed=packed, **run)}


def test_a_packed_table_is_stored_and_given_with_its_declared_types(tmp_path):
    made = with_curves(POINTS)
    assert pl.String not in made["curves"].dtypes
    plain = with_curves(POINTS, packed=False)["curves"].with_columns(run_id=pl.lit(publish(tmp_path, made)))
    assert plain["threshold"].to_list() == [None, 0.5, 0.25, 0.125]
    (file,) = tmp_path.rglob("curves.parquet")
    assert_frame_equal(pl.read_parquet(file, hive_partitioning=False), plain)
    assert_frame_equal(Tables(made)["curves"], plain)
    assert_frame_equal(dict(Tables(made))["curves"], plain)


@pytest.mark.parametrize(
    ("again", "same"),
    [
        (POINTS, True),
        ([*POINTS[:3], ("A", None, 0.125 + 1e-14)], True),
        ([*POINTS[:3], ("A", None, 0.126)], False),
        ([*POINTS[:3], ("A", "web", 0.125)], False),
        (POINTS[:2], False),
        ([*POINTS, POINTS[-1]], False),
    ],
)
def test_a_rerun_is_compared_in_every_stretch_of_a_packed_table(tmp_path, monkeypatch, again, same):
    monkeypatch.setattr(write, "COMPARED_AT_ONCE", 2)
    first = publish(tmp_path, with_curves(POINTS))
    assert (publish(tmp_path, with_curves(again)) == first) is same
