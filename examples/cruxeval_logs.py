"""Writes CRUXEval's results for four open models as logs in Inspect's JSON format, one for each model and task.

The passes and failures are the real ones, at temperature 0.2. CRUXEval was not run with Inspect, so these logs hold
only the grades, and as the tool's figure the published pass@1.

Run from the repository's root: python examples/cruxeval_logs.py
"""

import json
from pathlib import Path

import polars as pl

HERE = Path(__file__).parent
DATA = HERE / "../../shared/data/cruxeval"
MODELS = ["codellama-34b", "codetulu-2-34b", "deepseek-instruct-33b", "deepseek-instruct-6.7b"]

if __name__ == "__main__":
    folder = HERE / "results" / "logs"
    folder.mkdir(parents=True, exist_ok=True)
    tries = pl.read_parquet(DATA / "samples.parquet").filter(pl.col("model").is_in(MODELS), temperature=0.2)
    published = pl.read_parquet(DATA / "published.parquet").filter(temperature=0.2)
    for (model, task), rows in tries.group_by("model", "task"):
        accuracy = published.filter(model=model, task=task)["pass_at_1"].item() / 100
        figure = {"name": "passed", "scorer": "passed", "metrics": {"accuracy": {"value": accuracy}}}
        samples = [
            {"id": example, "epoch": sample + 1, "scores": {"passed": {"value": "C" if passed else "I"}}}
            for example, sample, passed in rows.select("example", "sample", "passed").rows()
        ]
        log = {"version": 2, "status": "success", "eval": {"task": task, "model": model}}
        log |= {"results": {"scores": [figure]}, "samples": samples}
        (folder / f"cruxeval_{task}_{model}.json").write_text(json.dumps(log))
