"""Two models whose mistakes are placed by hand, in any task, and configs as users edit them."""

import re

import numpy as np
import polars as pl
from boresight.pipeline import load_config
from projects import DATE, run_without_catalog

TASKS = ("binary", "multiclass", "regression")
COLUMNS = {"prediction": "pred_{model}"}
PREFER_B = [{"better": "B", "worse": "A"}]


def rivals(task="binary", n=2000, wrong=None, **columns):
    """Every mistake has a loss of 1. By default A is wrong on 20 explicit and 40 other examples, B on 100 others."""
    wrong = wrong or {"A": [*range(20), *range(100, 140)], "B": range(200, 300)}
    row, classes = np.arange(n), 2 if task == "binary" else 3
    frame = {"id": row, "label": row % classes, "tag": np.where(row < 20, "explicit", "")}
    for model, rows in wrong.items():
        guess = frame["label"] + np.isin(row, list(rows))
        frame[f"pred_{model}"] = guess if task == "regression" else guess % classes
    return pl.DataFrame(frame | columns, strict=False)


def run_toml(folder, frame, toml, task="binary"):
    frame.write_csv(folder / "dev.csv")
    head = f'task = "{task}"\ncolumns.prediction = "pred_{{model}}"\ndatasets.dev.predictions = "dev.csv"\n'
    (folder / "boresight.toml").write_text(head + toml, encoding="utf-8")
    return run_without_catalog(load_config(folder / "boresight.toml"), date=DATE)


def proposed(result):
    return result.tables["findings"].drop_nulls("proposal").row(0, named=True)


def pasted(toml, finding):
    """Does what the finding's action says."""
    take_out = re.search(r"Take (.*), with any sub-tables", finding["action"])
    for table in re.findall(r"\[(\w+)\]", take_out[1]) if take_out else ():
        toml = re.sub(rf"(?ms)^\[+{table}[].].*?(?=^\[|\Z)", "", toml)
    return f"{toml}\n{finding['proposal']}"
