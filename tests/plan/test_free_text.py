"""Which file decides that a column is free text."""

import polars as pl
from projects import findings, run_project


def test_free_text_is_seen_where_the_first_file_has_only_short_text(tmp_path):
    for start, body in ((0, "a test"), (10, "word " * 100)):
        pl.DataFrame({"id": range(start, start + 10), "body": body}).write_csv(tmp_path / f"{start}.csv")
    predictions = {"id": range(20), "label": [0, 1] * 10, "prediction": [0, 1, 1, 1] * 5}
    result = run_project(tmp_path, predictions, features=str(tmp_path / "*.csv"))
    assert [row["column_name"] for row in findings(result, "free_text")] == ["body"]
