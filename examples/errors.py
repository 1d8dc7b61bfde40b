"""A project for error analysis: a forest that tells who is employed, trained on people under 55 alone.

    python errors.py make FOLDER        trains it, and writes the sets and a config
    python errors.py categorise FILE    fills in a file of `mistakes --sample`, and names it in the config

Data: US Census ACS answers, from NannyML/nannyml (Apache-2.0).
"""

import sys
from pathlib import Path

import polars as pl
from sklearn.ensemble import RandomForestClassifier

DATA = Path(__file__).parent / "../../shared/data/census"
NAMES = {"AGEP": "age", "SCHL": "schooling", "SEX": "sex", "DIS": "disability", "employed": "label"}
FEATURES = ["age", "schooling", "sex", "disability", "MAR", "RELP", "CIT", "MIL", "RAC1P"]
CONFIG = """\
task = "binary"
segments = ["sex"]
show = ["about"]

[bins]
age = [16, 25, 55, 70]

[datasets]
train.predictions = "train.csv"
train_dev.predictions = "train_dev.csv"
test.predictions = "test.csv"
production.predictions = "production.csv"
dev.predictions = "dev.csv"
"""


def make(folder: Path) -> None:
    people = pl.read_parquet(DATA / "reference.parquet").rename(NAMES)
    later = pl.read_parquet(DATA / "production.parquet")
    later = later.join(pl.read_parquet(DATA / "production_labels.parquet"), "id", maintain_order="left")
    part = pl.col("id") % 20
    young = people.filter(pl.col("age") < 55)
    sets = {
        "train": young.filter(part < 4),
        "train_dev": young.filter(part.is_between(4, 5)),
        "dev": people.filter(part == 6),
        "test": people.filter(part == 7),
        "production": later.rename(NAMES).gather_every(50),
    }
    features = pl.col(FEATURES).cast(pl.String).cast(pl.Float64)
    forest = RandomForestClassifier(30, min_samples_leaf=2, random_state=0)
    forest.fit(sets["train"].select(features).to_numpy(), sets["train"]["label"].to_numpy())
    about = pl.format(
        "aged {}, {}, {}",
        pl.col("age").cast(pl.Int64),
        pl.when(pl.col("schooling").cast(pl.String).cast(pl.Int64) >= 20)
        .then(pl.lit("a degree"))
        .otherwise(pl.lit("no degree")),
        pl.when(pl.col("disability") == "1").then(pl.lit("a disability")).otherwise(pl.lit("no disability")),
    )
    folder.mkdir(parents=True)
    for name, rows in sets.items():
        prediction = pl.Series(forest.predict(rows.select(features).to_numpy()))
        rows.select("id", "label", "age", "sex", prediction=prediction, about=about).write_csv(
            folder / f"{name}.csv"
        )
    (folder / "boresight.toml").write_text(CONFIG)


def categorise(file: Path) -> None:
    """Rules stand in for a person who reads each row."""
    age, missed = pl.col("about").str.extract(r"aged (\d+)").cast(pl.Int64), pl.col("actual") == 1
    rules = {
        "likely retired": ~missed & (age >= 60),
        "young": age < 25,
        "works with a disability": missed & pl.col("about").str.contains("a disability"),
    }
    tags = [pl.when(rule).then(pl.lit(name)) for name, rule in rules.items()]
    pl.read_csv(file).with_columns(tag=pl.concat_str(tags, separator=";", ignore_nulls=True)).write_csv(file)
    (file.parent / "boresight.toml").write_text(f'{CONFIG}dev.tags = "{file.name}"\n')


if __name__ == "__main__":
    {"make": make, "categorise": categorise}[sys.argv[1]](Path(sys.argv[2]))
