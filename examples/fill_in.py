"""Stands in for the people who label: fills in the file of `boresight sample` with CIFAR-10's own labels."""

import sys
from pathlib import Path

import polars as pl

TRUTH = Path(__file__).parent / "../../shared/data/cifar10n/true_labels.parquet"

sheet = pl.read_csv(sys.argv[1], schema_overrides={"label": pl.Int64})
sheet.update(pl.read_parquet(TRUTH), on="id").write_csv(sys.argv[1])
