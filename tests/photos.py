"""Simulated photos for the tests and benchmarks of drift: a classifier errs on 3% of sharp ones and 15% of blurry."""

import numpy as np
import polars as pl

SHARP_ERROR, BLURRY_ERROR = 0.03, 0.15


def photos(n, blurry=0.05, *, seed=0, name="", errors=None, labelled=True):
    """`errors` gives each model its error on sharp and on blurry photos. `noise` tells nothing."""
    random = np.random.default_rng(seed)
    is_blurry, label = random.random(n) < blurry, random.integers(0, 2, n)
    columns = {
        "id": [f"{name or seed}-{number}" for number in range(n)],
        "quality": np.where(is_blurry, "blurry", "sharp"),
        "width": np.where(is_blurry, random.uniform(50, 200, n), random.uniform(200, 1000, n)),
        "noise": random.normal(size=n),
    }
    for model, (on_sharp, on_blurry) in (errors or {"": (SHARP_ERROR, BLURRY_ERROR)}).items():
        wrong = random.random(n) < np.where(is_blurry, on_blurry, on_sharp)
        columns[f"pred_{model}" if model else "prediction"] = np.where(wrong, 1 - label, label)
    return pl.DataFrame(columns | ({"label": label} if labelled else {}))
