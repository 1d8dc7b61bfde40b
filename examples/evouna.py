"""Writes what `evouna.toml` reads: the judge's grade of every answer, and people's for a random 1,000 questions.

Run from the repository's root: python examples/evouna.py
"""

from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent

if __name__ == "__main__":
    answers = pl.read_parquet(HERE / "../../shared/data/evouna/verdicts.parquet").filter(set="NQ")
    questions = np.random.default_rng(0).choice(answers["question"].unique().sort(), 1000, replace=False)
    reviews = answers.filter(pl.col("question").is_in(questions.tolist()))
    (HERE / "results").mkdir(exist_ok=True)
    answers.select("question", "system", "lexical").write_csv(HERE / "results" / "evouna_grades.csv")
    reviews.select("question", "system", "human").write_csv(HERE / "results" / "evouna_reviews.csv")
