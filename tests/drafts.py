"""Simulated columns, from which the tests of `init` build their files."""

import numpy as np
import polars as pl

N = 200
RNG = np.random.default_rng(0)
TRUTH = RNG.random(N) < 0.3
COLUMNS = pl.DataFrame(
    {
        "id": range(N),
        "bit": TRUTH.astype(int),
        "mail": np.where(TRUTH, "spam", "ham"),
        "animal": RNG.choice(["cat", "dog", "fox"], N),
        "price": RNG.normal(100, 20, N),
        "p": np.clip(TRUTH * 0.4 + RNG.random(N) * 0.6, 0, 1),
        "noise": RNG.normal(0, 3, N),
        "device": RNG.choice(["phone", "laptop"], N),
    }
).with_columns(
    said=pl.when(pl.col("p") > 0.5).then(pl.lit("spam")).otherwise(pl.lit("ham")),
    guessed=(pl.col("p") > 0.5).cast(int),
    sure=pl.max_horizontal("p", 1 - pl.col("p")),
    seen=pl.when(pl.col("id") % 5 == 0).then(pl.col("animal").reverse()).otherwise("animal"),
    near=pl.col("price") + pl.col("noise"),
)


def frame(*names, **renamed):
    return COLUMNS.select(*names, **renamed)
