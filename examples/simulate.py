"""Writes the small simulated projects of the README and the manual, each to a folder of samples/.

    python examples/simulate.py

All but `judged` are about models that spot fraud among card payments. A folder that exists is left as it is.
"""

from pathlib import Path

import numpy as np
import polars as pl
from inspect_logs import write_log

SAMPLES = Path(__file__).parents[1] / "samples"
Random = np.random.Generator


def payments(rng: Random, n: int, prefix: str, abroad: float = 0.2) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "id": [f"{prefix}{number}" for number in range(n)],
            "amount": rng.lognormal(np.log(40), 0.6, n).round(2),
            "region": np.where(rng.random(n) < abroad, "abroad", "home"),
            "label": np.where(rng.random(n) < 0.3, "fraud", "ok"),
        }
    )


def scored(rng: Random, rows: pl.DataFrame, model: str, skill: float | np.ndarray) -> pl.DataFrame:
    """The payments with a model's probability of fraud. Every model finds those from abroad harder."""
    skill = skill * np.where(rows["region"] == "abroad", 0.55, 1)
    evidence = rng.normal(np.where(rows["label"] == "fraud", skill, -skill) / 2)
    score = 1 / (1 + np.exp(-skill * evidence - np.log(0.3 / 0.7)))
    return rows.with_columns(model=pl.lit(model), score=score.round(4))


def in_cents(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns((pl.col("amount") * 100).round())


def files(rng: Random, folder: Path) -> None:
    """Two models' predictions, and the labels apart."""
    rows = payments(rng, 2000, "p")
    both = pl.concat([scored(rng, rows, "v1", 2.6), scored(rng, rows, "v2", 3.3)])
    both.select("id", "model", "score").write_csv(folder / "predictions.csv")
    rows.select("id", "label", "region").write_csv(folder / "labels.csv")


def broken(rng: Random, folder: Path) -> None:
    """Production logs its amounts in cents, and has no labels."""
    scored(rng, payments(rng, 2000, "d"), "live", 3).drop("model").write_csv(folder / "dev.csv")
    live = scored(rng, payments(rng, 2000, "p"), "live", 3).drop("model", "label")
    in_cents(live).write_csv(folder / "production.csv")


def judged(rng: Random, folder: Path) -> None:
    """A judge passes many of a wordy model's wrong answers. Simulated reviews cover 400 of the 1,500 questions."""
    reviews = []
    for model, right, fooled in (("terse", 0.8, 0.05), ("wordy", 0.68, 0.55)):
        correct = rng.random(1500) < right
        passed = rng.random(1500) < np.where(correct, 0.96, fooled)
        answers = pl.DataFrame(
            {"task": "qa", "id": range(1500), "model": model, "correct_by_people": correct}
        )
        write_log(folder / "logs", model, "qa", "correct", answers.with_columns(epoch=1, passed=passed))
        reviews.append(answers.head(400))
    pl.concat(reviews).write_csv(folder / "reviews.csv")


def choose(rng: Random, folder: Path) -> None:
    """Three models, of which the most accurate is slow."""
    models = {"live": (2.7, 30), "small": (3.3, 35), "large": (3.5, 110)}
    for name in ("dev", "test"):
        rows = payments(rng, 3000, name[0])
        logs = [
            scored(rng, rows, model, skill).with_columns(
                latency_ms=rng.lognormal(np.log(latency), 0.3, rows.height).round()
            )
            for model, (skill, latency) in models.items()
        ]
        pl.concat(logs).write_csv(folder / f"{name}.csv")


def metric(rng: Random, folder: Path) -> None:
    """A is better on most payments, and B on the few large ones."""
    rows = payments(rng, 4000, "d")
    large = rows["amount"].to_numpy() > 100
    logs = [scored(rng, rows, "A", np.where(large, 1, 4)), scored(rng, rows, "B", np.where(large, 4.5, 2.8))]
    pl.concat(logs).write_csv(folder / "dev.csv")
    (folder / "boresight.toml").write_text("""\
task = "binary"
positive = "fraud"
champion = "A"

[datasets.dev]
predictions = "dev.csv"
""")


def nightly(rng: Random, folder: Path) -> None:
    """Daily logs, whose labels come two days late.

    From 2 March payments are made farther from home, which does no harm. On the 3rd, amounts are logged in cents.
    """

    def log(n: int, prefix: str, distance: float) -> pl.DataFrame:
        rows = scored(rng, payments(rng, n, prefix), "live", 3)
        return rows.with_columns(distance=rng.lognormal(np.log(distance), 0.6, n).round(1))

    log(4000, "d", 10).write_csv(folder / "dev.csv")
    (folder / "logs").mkdir()
    labels = []
    for day in ("02-27", "02-28", "03-01", "03-02", "03-03", "03-04"):
        rows = log(2000, f"{day}-", 14 if day >= "03-02" else 10)
        if day == "03-03":
            rows = in_cents(rows)
        rows.drop("label").write_csv(folder / "logs" / f"2026-{day}.csv")
        labels.append(rows.select("id", "label"))
    pl.concat(labels).write_csv(folder / "labels.csv")
    (folder / "boresight.toml").write_text("""\
task = "binary"
positive = "fraud"
segments = ["region"]

[datasets.dev]
predictions = "dev.csv"

[datasets.production]
predictions = "logs/{date}.csv"
labels = "labels.csv"
label_delay_days = 2

[drift]
columns = ["amount", "distance"]
""")


def ab_test(rng: Random, folder: Path) -> None:
    """B is the better model, and was given more of the hard traffic."""
    arms = [
        scored(rng, payments(rng, 12_000, "a", abroad=0.15), "A", 3),
        scored(rng, payments(rng, 8000, "b", abroad=0.55), "B", 3.7),
    ]
    pl.concat(arms).drop("label").write_csv(folder / "log.csv")
    pl.concat(arms).select("id", "label").write_csv(folder / "labels.csv")
    (folder / "boresight.toml").write_text("""\
task = "binary"
positive = "fraud"
champion = "A"
segments = ["region"]

[datasets.production]
predictions = "log.csv"
labels = "labels.csv"
""")


if __name__ == "__main__":
    for write in (files, broken, judged, choose, metric, nightly, ab_test):
        folder = SAMPLES / write.__name__.replace("_", "-")
        if not folder.exists():
            folder.mkdir(parents=True)
            write(np.random.default_rng(1), folder)
