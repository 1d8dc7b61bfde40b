"""Long text comes in batches of a bounded size, and is no feature."""

import polars as pl
import pytest
from boresight.pipeline import flow, prepare
from boresight.pipeline.config import Formats
from boresight.pipeline.inputs import columnar, delimited, read
from boresight.pipeline.inputs.batches import batches
from boresight.pipeline.inputs.find import find
from projects import findings, run_project


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_batches_are_bounded_by_bytes(tmp_path, monkeypatch, kind):
    for module in (columnar, read):
        monkeypatch.setattr(module, "MOST_BYTES", 400_000)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 100_000)
    rows = pl.DataFrame({"id": range(12_000), "body": [f"w{row:0200}" for row in range(12_000)]})
    getattr(rows, f"write_{kind}")(tmp_path / f"rows.{kind}")
    (source,) = find([f"rows.{kind}"], tmp_path, None)
    parts = batches(read.inspect(source, Formats()), {"body": ("body", "text")}, "UTC")
    bodies = [batch.values["body"] for batch in parts]
    assert pl.concat(bodies).equals(rows["body"])
    assert max(body.str.len_bytes().sum() for body in bodies) <= 500_000


def test_free_text_stays_out_of_drift_with_a_note(tmp_path):
    def dataset(start):
        ids = list(range(start, start + 40))
        features = {"id": ids, "body": [f"{row} " + "word " * 100 for row in ids], "city": ["a", "b"] * 20}
        return {
            "predictions": {"id": ids, "label": [0, 1] * 20, "prediction": [0, 1, 1, 1] * 10},
            "features": features,
        }

    datasets = {"dev": dataset(0), "production": dataset(100)}
    settings = {"derive": {"size": "length(body)"}, "drift": {"columns": ["size"]}}
    result = run_project(tmp_path, datasets=datasets, **settings)
    assert [(row["column_name"], row["severity"]) for row in findings(result, "free_text")] == [
        ("body", "info")
    ]
    compared = set(result.tables["drift"]["column_name"])
    assert {"city", "size"} <= compared
    assert "body" not in compared


def test_a_rule_on_free_text_is_worked_out_before_the_join(tmp_path, monkeypatch):
    plans = []
    monkeypatch.setattr(flow, "read", lambda engine, plan: plans.append(plan) or prepare.read(engine, plan))
    bodies = ["refund " * 100, "thanks " * 100, "refund " * 60, None]
    tables = run_project(
        tmp_path,
        task="binary",
        predictions={"id": list("abcde"), "label": [0, 1, 0, 1, 1], "prediction": [0, 1, 1, 1, 0]},
        features={"id": list("abcd"), "body": bodies},
        derive={"kind": "case when body is null then 'none' when body like 'refund%' then 'refund' end"},
        tags={"long": "length(body) > 500"},
        segments=["kind"],
    ).tables
    sizes = tables["metrics"].filter(pl.col("segment") != "all", metric="error").select("slice", "n")
    assert dict(sizes.unique().rows()) == {"refund": 2, "none": 2, "(missing)": 1, "long": 2}
    assert "body" not in {field.name for field in plans[0].datasets["dev"].inputs["features"].fields.values()}


def test_a_wide_file_is_read_a_few_columns_at_a_time_and_its_rows_stay_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "MOST_COLUMNS", 3)
    monkeypatch.setattr(columnar, "PROBED_ROWS", 7)
    monkeypatch.setattr(read, "MOST_CELLS", 40)
    rows = pl.DataFrame({f"x{column}": [100.0 * row + column for row in range(90)] for column in range(8)})
    rows.write_parquet(tmp_path / "rows.parquet", row_group_size=25)
    (source,) = find(["rows.parquet"], tmp_path, None)
    parts = batches(read.inspect(source, Formats()), {name: (name, "number") for name in rows.columns}, "UTC")
    assert pl.concat(batch.values for batch in parts).equals(rows)
