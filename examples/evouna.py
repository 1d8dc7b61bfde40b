"""Writes samples/evouna: five systems' answers to Natural Questions, graded by a lexical match and by people.

The grades of every answer are written as Inspect's logs, though EVOUNA was not run with Inspect. People's verdicts
on a random 1,000 questions go to reviews.csv.

Data: EVOUNA, from wangcunxiang/QA-Eval (Apache-2.0); Wang et al. 2023, whose annotators gave `human`.
"""

from pathlib import Path

import numpy as np
import polars as pl
from inspect_logs import write_log

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    folder = ROOT / "samples/evouna"
    answers = pl.read_parquet(ROOT / "../shared/data/evouna/verdicts.parquet").filter(set="NQ")
    answers = answers.select("human", task=pl.lit("nq"), id="question", model="system", passed="lexical")
    for (model,), rows in answers.group_by("model"):
        write_log(folder / "logs", model, "nq", "correct", rows.with_columns(epoch=1))
    questions = np.random.default_rng(0).choice(answers["id"].unique().sort(), 1000, replace=False)
    reviews = answers.filter(pl.col("id").is_in(questions.tolist()))
    reviews.select("task", "id", "model", "human").write_csv(folder / "reviews.csv")
