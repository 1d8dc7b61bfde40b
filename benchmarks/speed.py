"""boresight, the pandas script that a user would write, and a bare join, side by side on the same files."""

import argparse
import json
import math
import sys
from collections.abc import Iterable
from pathlib import Path

import polars as pl
from timing import Timed, timed, timed_run
from workload import Workload

# The probabilities of classes are float32, which boresight reads as their shortest decimals and the script widens.
TOLERANCE = {"auc": 1e-4, "macro_auc": 1e-4, "log_loss": 1e-7}


def largest_gaps(ours: pl.DataFrame, theirs: dict[str, dict[str, float]]) -> dict[str, float]:
    values = {(f"{row['model']} {row['slice']}", row["metric"]): row for row in ours.to_dicts()}
    gaps: dict[str, float] = {}
    for where, metrics in theirs.items():
        for name, value in metrics.items():
            own = values[where, "error"]["n"] if name == "n" else values[where, name]["value"]
            gap = (
                abs(own - value)
                if own is not None and not math.isnan(value)
                else float(own is not None or not math.isnan(value))
            )
            gaps[name] = max(gaps.get(name, 0.0), gap)
    return gaps


def race(name: str, workload: Workload, runs: Iterable[Timed], metrics: pl.DataFrame) -> None:
    """Times one of `rivals.py` on the workload, prints its ratio to each run, and checks that the numbers agree."""
    script = Path(__file__).with_name("rivals.py")
    rival = timed(sys.executable, script, name, workload.folder / "large", workload.format)
    gaps = largest_gaps(metrics.filter(dataset=workload.role), json.loads(rival.output))
    ratios = " and ".join(f"{rival.seconds / run.seconds:.1f}x" for run in runs)
    print(
        f"{name:26}{rival}   {ratios} boresight's time; differs by at most",
        {metric: f"{gap:.1g}" for metric, gap in gaps.items()},
        flush=True,
    )
    if any(gap > TOLERANCE.get(metric, 1e-9) for metric, gap in gaps.items()):
        sys.exit("The numbers do not agree.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=10_000_000)
    parser.add_argument("--csv", action="store_true")
    parser.add_argument("--rare", action="store_true", help="one positive in a thousand")
    parser.add_argument("--fairlearn", action="store_true", help="add Fairlearn, which must be installed")
    parser.add_argument("--alone", action="store_true", help="time boresight only")
    options = parser.parse_args()
    shape = {
        "examples": options.examples,
        "format": "csv" if options.csv else "parquet",
        "rare": options.rare,
    }
    runs = {}
    for role in ("dev", "production"):
        workload = Workload(**shape, role=role)
        runs[role], metrics = timed_run(workload.write())
        print(f"{'boresight, as ' + role:26}{runs[role]}", flush=True)
    for name in [] if options.alone else ["join", "pandas", *["fairlearn"] * options.fairlearn]:
        race(name, workload, runs.values(), metrics)


if __name__ == "__main__":
    main()
