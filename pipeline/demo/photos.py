"""Simulated photos, and what two simulated models make of them. Shares are met exactly, and the seed is fixed."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

SEED = 7
SIZES = {"dev": 4000, "test": 3500, "production": 20_000}
LOW_RES = {"dev": 0.05, "test": 0.05, "production": 0.4}
EXPLICIT = 0.01
ERRORS = {"A": (0.14, 0.0138), "B": (0.18, 0.0436)}
"""On low-resolution and on sharp photos that are not explicit. A takes every explicit one for a cat; B none."""


def files() -> dict[str, bytes]:
    rng, made = np.random.default_rng(SEED), {}
    for name in SIZES:
        photos = _photos(name, rng)
        scores = {model: _scores(photos, model, rng) for model in ERRORS}
        made[f"{name}/photos.csv"] = photos.select("image_id", "width", "brightness", "device")
        if name == "production":
            logs = [
                rows.select("image_id", pl.lit(model).alias("model"), "score")
                for model, rows in scores.items()
            ]
            made["production/log.csv"] = pl.concat(logs).sort("image_id", "model")
            made["answers.csv"] = photos.select("image_id", "label", "tag")
        else:
            made |= {f"{name}/scores_{model}.csv": rows for model, rows in scores.items()}
            made[f"{name}/labels.csv"] = photos.select("image_id", "label")
            made[f"{name}/tags.csv"] = photos.select("image_id", "tag").drop_nulls()
    return {path: rows.write_csv().encode() for path, rows in made.items()}


def _photos(name: str, rng: np.random.Generator) -> pl.DataFrame:
    n = SIZES[name]
    low = _some(np.ones(n, bool), LOW_RES[name], rng)
    explicit = _some(low, EXPLICIT, rng) | _some(~low, EXPLICIT, rng)
    return pl.DataFrame(
        {
            "image_id": [f"{name[0]}{number:05}" for number in range(1, n + 1)],
            "width": np.where(low, rng.integers(64, 200, n), rng.integers(200, 2000, n)),
            "brightness": rng.beta(5, 5, n).round(3),
            "device": np.where(rng.random(n) < np.where(low, 0.85, 0.4), "phone", "camera"),
            "label": np.where(_some(~explicit, 0.5, rng), "cat", "other"),
            "tag": ["explicit" if flag else None for flag in explicit],
        }
    )


def _scores(photos: pl.DataFrame, model: str, rng: np.random.Generator) -> pl.DataFrame:
    explicit, low = photos["tag"].is_not_null().to_numpy(), photos["width"].to_numpy() < 200
    on_low, on_sharp = ERRORS[model]
    wrong = _some(low & ~explicit, on_low, rng) | _some(~low & ~explicit, on_sharp, rng)
    wrong |= explicit & (model == "A")
    says_cat = (photos["label"] == "cat").to_numpy() ^ wrong
    sure = 0.01 + 0.48 * np.where(wrong, rng.beta(2, 2, len(wrong)), rng.beta(7, 0.8, len(wrong)))
    return photos.select("image_id", score=pl.Series(np.where(says_cat, 0.5 + sure, 0.5 - sure).round(4)))


def _some(among: Mask, share: float, rng: np.random.Generator) -> Mask:
    chosen = np.zeros_like(among)
    chosen[rng.choice(np.flatnonzero(among), round(share * among.sum()), replace=False)] = True
    return chosen
