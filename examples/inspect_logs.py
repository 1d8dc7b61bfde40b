"""Writes grades in Inspect's JSON format, for the examples that start from an eval harness's logs."""

import json
from pathlib import Path

import polars as pl


def write_log(
    folder: Path, model: str, task: str, scorer: str, tries: pl.DataFrame, accuracy: float | None = None
) -> None:
    """`tries` has the columns id, epoch and passed. `accuracy` is the log's own figure, by default their mean."""
    accuracy = tries["passed"].mean() if accuracy is None else accuracy
    figure = {"name": scorer, "scorer": scorer, "metrics": {"accuracy": {"value": accuracy}}}
    samples = [
        {"id": example, "epoch": epoch, "scores": {scorer: {"value": "C" if passed else "I"}}}
        for example, epoch, passed in tries.select("id", "epoch", "passed").rows()
    ]
    log = {"version": 2, "status": "success", "eval": {"task": task, "model": model}}
    log |= {"results": {"scores": [figure]}, "samples": samples}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{task}_{model}.json").write_text(json.dumps(log))
