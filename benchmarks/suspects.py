"""How many of CIFAR-10N's wrong labels `suspects` finds: those that differ from CIFAR-10's own.

Run from the repository's root: python benchmarks/suspects.py
"""

import tempfile
from pathlib import Path

import polars as pl
from boresight.pipeline import load_config, run

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data" / "cifar10n"

if __name__ == "__main__":
    given, true = (
        pl.read_parquet(DATA / f"{name}.parquet").cast(pl.String) for name in ("labels", "true_labels")
    )
    wrong = true.join(given, ["id", "label"], "anti").rename({"label": "true"})
    with tempfile.TemporaryDirectory() as folder:
        suspects = run(load_config(ROOT / "examples" / "cifar10n.toml"), store=Path(folder)).tables[
            "suspects"
        ]
    print(f"{wrong.height:,} of {given.height:,} labels are wrong.")
    for limit in (100, 1000, wrong.height, suspects.height):
        found = suspects.filter(pl.col("place") <= limit).join(wrong, "id")
        mended = (found["suggested"] == found["true"]).sum()
        print(
            f"The top {limit:,} hold {found.height:,} wrong labels, {found.height / wrong.height:.1%} of them all. "
            f"The suggestion is right for {mended / found.height:.1%} of those."
        )
