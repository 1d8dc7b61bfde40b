"""Simulated examples with a pocket of high loss, or with none."""

import numpy as np
import polars as pl


def planted(seed, n=30_000, inside=0.30, task="binary", groups=0):
    """The pocket is phones under a width of 200: 4% of the rows. Elsewhere 5% are wrong.

    With `groups`, each group has its own features and its own error rate, whatever those features are.
    """
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=n) if groups else np.arange(n)
    size = groups or n
    features = pl.DataFrame(
        {
            "device": random.choice(["phone", "tablet", "laptop", "desktop", "tv"], size),
            "country": random.choice([f"c{number}" for number in range(12)], size),
            "width": random.uniform(0, 1000, size).round(),
            "age": random.normal(40, 12, size),
            "price": random.lognormal(3, 1, size),
            "visits": random.poisson(2, size),
        }
    )[group].with_row_index("id")
    pocket = ((features["device"] == "phone") & (features["width"] < 200)).to_numpy()
    rate = np.where(pocket, inside, 0.05) * (random.gamma(0.5, 2, size)[group] if groups else 1)
    label = random.integers(3 if task == "multiclass" else 2, size=n)
    if task == "regression":
        prediction = label + random.standard_t(5, n) * np.sqrt(rate)
    else:
        prediction = (label + (random.random(n) < rate)) % (label.max() + 1)
    predictions = pl.DataFrame(
        {"id": features["id"], "label": label, "prediction": prediction, "user": group}
    )
    return predictions, features, pocket


def overlap(rule, features, pocket):
    """Jaccard's index of what a rule selects and the pocket."""
    selected = features.select(pl.sql_expr(rule)).to_series().to_numpy()
    return (selected & pocket).sum() / (selected | pocket).sum()
