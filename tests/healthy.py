"""Simulated projects in which nothing is wrong. Each writes a week of logs to a folder, and returns its config."""

import datetime as dt

import numpy as np
import polars as pl

DAYS = [dt.date(2026, 3, 1) + dt.timedelta(day) for day in range(8)]
SKILLS = {"A": 2.4, "B": 3.0, "old": 1.8}


def examples(random, prefix, n, models, task="binary", is_split=False):
    """A row for each example and model; or, where the traffic `is_split`, for one model of each example."""
    label = random.integers(0, 2, n) if task == "binary" else random.normal(50, 10, n)
    rows = pl.DataFrame(
        {
            "id": [f"{prefix}-{number}" for number in range(n)],
            "label": label,
            "region": random.choice(["home", "abroad"], n),
            "amount": random.lognormal(3, 0.5, n),
        }
    )
    arm, parts = random.integers(0, len(models), n), []
    for number, model in enumerate(models):
        skill = SKILLS[model]
        if task == "binary":
            output = {"score": 1 / (1 + np.exp(-skill * random.normal((label - 0.5) * skill)))}
        else:
            output = {"prediction": label + random.normal(0, 8 / skill, n)}
        own = rows.with_columns(model=pl.lit(model), **output)
        parts.append(own.filter(arm == number) if is_split else own)
    return pl.concat(parts)


def project(
    folder, on_dev, served, *, task="binary", is_split=False, delay=0, labels="one file", seed=0, **config
):
    random = np.random.default_rng(seed)
    examples(random, "dev", 2000, on_dev, task).write_parquet(folder / "dev.parquet")
    known = []
    for day in DAYS:
        rows = examples(random, day, 1500, served, task, is_split)
        rows.drop("label").write_parquet(folder / f"log-{day}.parquet")
        known.append(rows.select("id", "label").unique("id", maintain_order=True))
        known[-1].write_parquet(folder / f"labels-{day + dt.timedelta(delay)}.parquet")
    pl.concat(known).write_parquet(folder / "labels.parquet")
    production = {"predictions": str(folder / "log-{date}.parquet"), "label_delay_days": delay}
    if labels:
        production["labels"] = str(
            folder / ("labels.parquet" if labels == "one file" else "labels-{date}.parquet")
        )
    datasets = {"dev": {"predictions": str(folder / "dev.parquet")}, "production": production}
    return {
        "task": task,
        "datasets": datasets,
        "segments": ["region"],
        "drift": {"columns": ["amount"]},
        **config,
    }


GATES = [{"metric": "error", "max": 0.2}, {"metric": "recall", "max_worsening": 0.05}]
PROJECTS = {
    "late labels": {"on_dev": ["A"], "served": ["A"], "delay": 2, "labels": "daily"},
    "no labels": {"on_dev": ["A", "B"], "served": ["A"], "labels": None, "champion": "A", "gates": GATES},
    "shadow": {"on_dev": ["A", "B"], "served": ["A", "B"], "champion": "A", "delay": 1, "gates": GATES},
    "A/B test": {
        "on_dev": ["A", "B"],
        "served": ["A", "B"],
        "is_split": True,
        "champion": "A",
        "gates": GATES,
    },
    "dev-only models": {
        "on_dev": ["A", "B", "old"],
        "served": ["A"],
        "champion": "A",
        "gates": [*GATES, {"metric": "error", "max": 0.15, "model": "B"}],
        "preferences": [{"better": "B", "worse": "A"}],
    },
    "regression": {"on_dev": ["A", "B"], "served": ["A"], "task": "regression", "delay": 2},
}
