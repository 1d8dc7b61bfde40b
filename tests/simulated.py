"""Seeded random examples of every task, with weights, ties and nulls."""

import numpy as np
import polars as pl

CLASSES = ["cat", "dog", "fox"]
SETTINGS = {
    "binary": {"columns": {"weight": "weight"}},
    "multiclass": {"columns": {"weight": "weight", "probability": "p_{class}"}, "classes": CLASSES},
    "regression": {"columns": {"weight": "weight"}},
    "retrieval": {"columns": {"weight": "weight"}, "metric": {"k": [3]}},
    "scores": {
        "columns": {"weight": "weight", "trial": "try"},
        "measures": {
            "passed": {"better": "higher", "any_of": [2], "all_of": [3]},
            "gain": {"better": "lower", "percentiles": [50, 75]},
        },
    },
}


def examples(task, n=400, seed=0, model_seed=0):
    """One table with `id` or `query`, the truth, a model's output, a whole `weight` and a `device`."""
    random, noise = np.random.default_rng(seed), np.random.default_rng([seed, model_seed])
    frame = pl.DataFrame(
        {
            "id": [f"e{i}" for i in range(n)],
            "weight": random.integers(1, 5, n).astype(float),
            "device": pl.Series(random.choice(["phone", "tablet", ""], n)).replace("", None),
        }
    )
    if task == "binary":
        label = random.integers(0, 2, n)
        frame = frame.with_columns(
            label=label, score=np.clip(noise.normal(0.3 + 0.4 * label, 0.25), 0, 1).round(2)
        )
    elif task == "multiclass":
        label = random.integers(0, 3, n)
        votes = np.array([noise.multinomial(20, noise.dirichlet(1 + 2 * np.eye(3)[one])) for one in label])
        frame = frame.with_columns(
            label=np.array(CLASSES)[label], **{f"p_{c}": votes[:, i] / 20 for i, c in enumerate(CLASSES)}
        )
    elif task == "regression":
        label = random.gamma(4, 3, n).round(1) + 0.1
        frame = frame.with_columns(label=label, prediction=(label + noise.normal(0.3, 2, n)).round(1))
    elif task == "scores":
        frame = frame.with_columns(skill=random.random(n), size=random.normal(0, 5, n))
        frame = frame.join(pl.DataFrame({"try": range(4)}), how="cross", maintain_order="left_right")
        passed = pl.Series(noise.random(frame.height)) < frame["skill"]
        gain = (frame["size"] + noise.normal(0, 1, frame.height)).round()
        gain = gain.set(pl.Series(noise.random(frame.height) < 0.3), None)
        return frame.drop("skill", "size").with_columns(passed=passed, gain=gain)
    else:
        frame = frame.rename({"id": "query"}).join(
            pl.DataFrame({"item": list("abcdefgh")}), how="cross", maintain_order="left_right"
        )
        relevance = random.choice([0, 0, 0, 1, 2], frame.height)
        return frame.with_columns(relevance=relevance, score=noise.normal(relevance, 1.5).round())
    return frame.with_columns(label=pl.when(pl.Series(random.random(n) > 0.1)).then("label"))


def two_models(task, n=400, seed=0):
    parts = [
        examples(task, n, seed, number).with_columns(model=pl.lit(name)) for number, name in enumerate("AB")
    ]
    return pl.concat(parts)
