"""Writes CRUXEval's results for four open models to samples/cruxeval/logs, as Inspect would: a log per model and task.

The passes and failures are the real ones, at temperature 0.2. CRUXEval was not run with Inspect, so these logs hold
only the grades, and as the tool's figure the published pass@1.

Data: CRUXEval (Gu et al. 2024), from crux-eval/crux-eval.github.io (MIT).
"""

from pathlib import Path

import polars as pl
from inspect_logs import write_log

ROOT = Path(__file__).parents[1]
DATA = ROOT / "../shared/data/cruxeval"
MODELS = ["codellama-34b", "codetulu-2-34b", "deepseek-instruct-33b", "deepseek-instruct-6.7b"]

if __name__ == "__main__":
    tries = pl.read_parquet(DATA / "samples.parquet").filter(pl.col("model").is_in(MODELS), temperature=0.2)
    tries = tries.with_columns(id="example", epoch=pl.col("sample") + 1)
    published = pl.read_parquet(DATA / "published.parquet").filter(temperature=0.2)
    for (model, task), rows in tries.group_by("model", "task"):
        accuracy = published.filter(model=model, task=task)["pass_at_1"].item() / 100
        write_log(ROOT / "samples/cruxeval/logs", model, task, "passed", rows, accuracy)
