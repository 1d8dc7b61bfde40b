"""A whole run on simulated trials of 30 models: pass rates, latency percentiles, a segment and a gate.

python benchmarks/trials.py [TRIALS [TRIES]]      a million trials in all by default, ten to an example
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import timed_run

MODELS = 30
CONFIG = """
task = "scores"
segments = ["topic"]
columns = {{ id = "problem", trial = "sample" }}
measures.passed = {{ better = "higher", any_of = [{k}], all_of = [{k}] }}
measures.latency_ms = {{ better = "lower", percentiles = [50, 95] }}
gates = [{{ metric = "latency_ms_p95", max = 400 }}]
datasets.test.predictions = "{{model}}.parquet"
"""


def write(folder: Path, examples: int, tries: int) -> None:
    random = np.random.default_rng(0)
    problem = np.arange(examples).repeat(tries)
    hardness = random.normal(0, 1.5, examples)[problem]
    for number in range(MODELS):
        rows = {
            "problem": problem,
            "sample": np.tile(np.arange(tries), examples),
            "topic": problem % 10,
            "passed": random.logistic(number / 15, 1, len(problem)) > hardness,
            "latency_ms": random.lognormal(4 + number / 20, 0.5, len(problem)),
        }
        pl.DataFrame(rows).write_parquet(folder / f"model_{number}.parquet")
    (folder / "boresight.toml").write_text(CONFIG.format(k=min(tries, 5)))


def main(trials: int = 1_000_000, tries: int = 10) -> None:
    examples = -(-trials // MODELS // tries)
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), examples, tries)
        run, metrics = timed_run(Path(folder) / "boresight.toml")
    assert metrics.filter(segment="all", n=examples)["value"].count() == 6 * MODELS
    print(f"{examples * tries * MODELS:,} trials, {MODELS} models, {examples:,} examples: {run}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
