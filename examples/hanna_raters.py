"""Writes HANNA's ratings of relevance as `hanna_raters.toml` reads them: a row for each story and rater.

Run from the repository's root: python examples/hanna_raters.py
"""

from pathlib import Path

import polars as pl

HERE = Path(__file__).parent

if __name__ == "__main__":
    stories = pl.read_parquet(HERE / "../../shared/data/hanna/scores.parquet").filter(aspect="Relevance")
    ratings = stories.unpivot(
        ["h1", "h2", "h3"], index=["prompt", "system"], variable_name="rater", value_name="rating"
    )
    (HERE / "results").mkdir(exist_ok=True)
    ratings.write_csv(HERE / "results" / "hanna_ratings.csv")
