"""What boresight is timed against. Each prints its numbers as JSON: python rivals.py NAME FOLDER FORMAT"""

import json
import sys
from pathlib import Path

TAG_WEIGHT = 10
SEGMENTS = (["country"], ["device"], ["country", "device"])


def _merged(folder, format):
    import pandas as pd

    def read(input):
        files = sorted((folder / input).iterdir())
        return pd.concat(
            pd.read_csv(f, dtype={"id": str}) if format == "csv" else pd.read_parquet(f) for f in files
        )

    data = read("predictions").merge(read("labels"), on="id").merge(read("features"), on="id")
    data = data.merge(read("tags"), on="id", how="left")
    data = data.assign(weight=1 + (TAG_WEIGHT - 1) * data["tag"].notna())
    return data.assign(prediction=(data["score"] >= 0.5).astype(int)) if "score" in data else data


def pandas(folder, format):
    """The script that a user would write."""
    from sklearn import metrics

    def measure(rows):
        y, guess, w = rows["label"], rows["prediction"], rows["weight"]
        return {
            "accuracy": metrics.accuracy_score(y, guess, sample_weight=w),
            "precision": metrics.precision_score(y, guess, sample_weight=w, zero_division=float("nan")),
            "recall": metrics.recall_score(y, guess, sample_weight=w),
            "auc": metrics.roc_auc_score(y, rows["score"], sample_weight=w),
        }

    values = {}
    for model, rows in _merged(folder, format).groupby("model"):
        values[f"{model} all"] = measure(rows)
        for columns in (*SEGMENTS, ["tag"]):
            values |= {f"{model} {','.join(keys)}": measure(part) for keys, part in rows.groupby(columns)}
    return values


def fairlearn(folder, format):
    from fairlearn.metrics import MetricFrame
    from sklearn import metrics

    of_predictions = {
        "accuracy": metrics.accuracy_score,
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
    }
    values = {}
    for model, rows in _merged(folder, format).groupby("model"):
        for columns in SEGMENTS:
            for output, scorers in (
                ("prediction", of_predictions),
                ("score", {"auc": metrics.roc_auc_score}),
            ):
                weights = {name: {"sample_weight": rows["weight"]} for name in scorers}
                frame = MetricFrame(
                    metrics=scorers,
                    y_true=rows["label"],
                    y_pred=rows[output],
                    sensitive_features=rows[columns],
                    sample_params=weights,
                )
                for keys, row in frame.by_group.iterrows():
                    values.setdefault(f"{model} {','.join(keys) if columns[1:] else keys}", {}).update(row)
    return values


def classes(folder, format):
    """The script that a user would write for a probability of each class."""
    from sklearn import metrics

    values = {}
    for model, rows in _merged(folder, format).groupby("model"):
        y, w = rows["label"], rows["weight"]
        chances = rows.filter(regex="^p_").to_numpy(dtype=float)
        guess = chances.argmax(axis=1)
        values[f"{model} all"] = {
            "accuracy": metrics.accuracy_score(y, guess, sample_weight=w),
            "macro_f1": metrics.f1_score(y, guess, sample_weight=w, average="macro"),
            "log_loss": metrics.log_loss(y, chances, sample_weight=w),
            "macro_auc": metrics.roc_auc_score(y, chances, sample_weight=w, multi_class="ovr"),
        }
    return values


def join(folder, format):
    """The floor: DuckDB's join and a count, with no validation."""
    import duckdb

    for input in ("predictions", "labels", "tags", "features"):
        files = str(folder / input / "*")
        (
            duckdb.read_csv(files, dtype={"id": "varchar"}) if format == "csv" else duckdb.read_parquet(files)
        ).create_view(input)
    counts = duckdb.sql(
        "select model, count(*), count(tag), count(country) from predictions join labels using (id) "
        "join features using (id) left join tags using (id) group by model"
    )
    return {f"{model} all": {"n": n} for model, n, *_ in counts.fetchall()}


if __name__ == "__main__":
    name, folder, format = sys.argv[1:]
    rivals = {rival.__name__: rival for rival in (pandas, fairlearn, classes, join)}
    print(json.dumps(rivals[name](Path(folder), format)))
