"""Accuracy estimated without labels, against the truth, on 42 days of US Census answers.

The data is NannyML's copy (Apache-2.0): reference.parquet, production.parquet and production_labels.parquet.
Production is cut into days of 5,000 rows in file order. Days 27 and 28 have another mix of people.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import polars as pl
from boresight.pipeline import load_config, run

DAY = 5000
MOST_ON_AVERAGE, MOST_ON_SHIFTED_DAYS = 0.005, 0.010
SHIFTED = (27, 28)


def estimates(folder: Path, days: list[int] | None = None) -> pl.DataFrame:
    """A row for each day and method. Each day is a production dataset that is given no labels."""
    production = pl.read_parquet(folder / "production.parquet").with_columns(
        day=pl.int_range(pl.len()) // DAY
    )
    production = production.filter(pl.col("day").is_in(days)) if days else production
    nights = {
        str(day): {"predictions": rows.drop("day"), "role": "production"}
        for (day,), rows in production.group_by("day", maintain_order=True)
    }
    config = {
        "task": "binary",
        "columns": {"label": "employed", "score": "predicted_probability"},
        "metric": {"primary": "accuracy"},
        "drift": {"columns": ["*"]},
        "datasets": {"test": {"predictions": str(folder / "reference.parquet")}, **nights},
    }
    with tempfile.TemporaryDirectory() as store:
        found = run(load_config(config), store=Path(store)).tables["estimates"]
    found = found.filter(
        pl.col("method") != "prior_shift"
    )  # it gives no figure on the days with other people
    labelled = production.join(pl.read_parquet(folder / "production_labels.parquet"), "id")
    truth = labelled.group_by("day").agg(truth=(pl.col("prediction") == pl.col("employed")).mean())
    found = found.with_columns(day=pl.col("dataset").cast(pl.Int64)).join(truth, "day")
    unchanged = found.unique("day").with_columns(
        method=pl.lit("the reference's value"), value="reference_value"
    )
    return pl.concat([unchanged, found]).with_columns(off=pl.col("value") - pl.col("truth"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the three files are")
    parser.add_argument("--days", type=int, nargs="+", help="these days alone, counted from 0")
    options = parser.parse_args()
    found = estimates(options.folder.resolve(), options.days)
    print(f"{'estimate minus truth':24}{'mean absolute':>14}{'day 27':>9}{'day 28':>9}")
    for (method,), rows in found.group_by("method", maintain_order=True):
        mean, shifted = rows["off"].abs().mean(), rows.filter(pl.col("day").is_in(SHIFTED)).sort("day")["off"]
        print(f"{method:24}{mean:14.4f}", *(f"{off:+8.4f}" for off in shifted))
        if method == "loss_model":
            missed = mean > MOST_ON_AVERAGE or any(shifted.abs() > MOST_ON_SHIFTED_DAYS)
    if missed:
        sys.exit("The loss model is further off than it may be.")


if __name__ == "__main__":
    main()
