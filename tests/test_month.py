"""A simulated month, run night by night, with labels that come two days late."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from boresight.checks.names import CHECKS
from boresight.pipeline import query
from projects import metric, run_project

pytestmark = pytest.mark.simulation
WATCHED = [*CHECKS["Nights"], "join_mismatch", "quarantined", "no_examples"]


def day(number):
    return dt.date(2026, 3, 1) + dt.timedelta(number - 1)


def log(folder, number):
    """The day's predictions; and the labels of its examples, filed two days on."""
    random, n = np.random.default_rng(number + 10), 200 if number == 16 else 1000
    ids, label = [f"{number + 10}-{i}" for i in range(n)], random.integers(0, 2, n)
    rows = pl.DataFrame({"id": ids, "tag": np.where(random.random(n) < 0.05, "explicit", ""), "app": "v1"})
    rows = rows.with_columns(tag=pl.col("tag") + (";night" if number >= 19 else ""))
    models = {"A": 0.4 if number >= 28 else 0.1} | ({"B": 0.1} if number >= 13 else {})
    parts = [
        rows.with_columns(model=pl.lit(m), prediction=label ^ (random.random(n) < rate))
        for m, rate in models.items()
    ]
    if number != 9:
        pl.concat(parts).drop(["app"] * (number >= 21)).write_parquet(
            folder / "logs" / f"{day(number)}.parquet"
        )
    labels = pl.DataFrame({"id": ids, "label": label})
    return labels.head(n // 10) if number in (3, 4) else labels, labels


def night(folder, number, weight):
    production = {
        "predictions": str(folder / "logs/{date}.parquet"),
        "labels": str(folder / "labels/{date}.csv"),
    }
    dev = {
        "id": range(100 + (number >= 26)),
        "model": "A",
        "label": [0, 1, 1] * 50,
        "prediction": [0, 1, 0] * 50,
    }
    dev = {key: value[: len(dev["id"])] if isinstance(value, list) else value for key, value in dev.items()}
    datasets = {
        "production": production | {"window_days": 2, "label_delay_days": 2},
        "train": {"predictions": dev},
    }
    return run_project(folder, datasets=datasets, date=day(number), metric={"weights": {"explicit": weight}})


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    folder = tmp_path_factory.mktemp("month")
    (folder / "logs").mkdir()
    (folder / "labels").mkdir()
    due, statuses = {}, {}
    for number in range(-2, 31):
        due[number + 2] = log(folder, number)
        if number in due:
            due[number][0].write_csv(folder / "labels" / f"{day(number)}.csv")
        if number == 7:  # the labels that were held up
            pl.concat([due[5][1], due[6][1], due[7][1]]).write_csv(folder / "labels" / f"{day(7)}.csv")
        if number >= 1:
            statuses[number] = night(folder, number, 2 if number < 23 else 3).exit_status
    return folder, statuses


def test_findings_fall_on_their_dates(month):
    folder, statuses = month
    found = query(
        folder / "results", "select distinct check_name, day(run_date) as day from findings order by day"
    )
    by_check = found.filter(pl.col("check_name").is_in(WATCHED)).group_by("check_name").agg("day")
    assert dict(by_check.rows()) == {
        "label_coverage_changed": [5, 6],
        "freshness": [9],
        "window_gaps": [10],
        "new_model": [13],
        "volume_changed": [16],
        "new_tag": [19],
        "column_vanished": [21],
        "definition_changed": [23],
        "dataset_changed": [26],
        "metric_step": [30],
    }
    assert [number for number, status in statuses.items() if status] == [9]


def test_a_backfill_picks_up_late_labels_and_restates_the_definition(month):
    folder, _ = month
    before = query(folder / "results", "select count(*) from archive.runs").item()
    rerun = night(folder, 6, 3)
    assert metric(rerun, "error", dataset="production")["label_coverage"] == 1
    assert not night(folder, 6, 3).stored
    counts = "select count(*), count(distinct definition) from {} where day(run_date) = 6"
    assert query(folder / "results", counts.format("runs")).row(0) == (1, 1)
    assert query(folder / "results", counts.format("archive.runs")).row(0) == (2, 2)
    assert query(folder / "results", "select count(*) from archive.runs").item() == before + 1


def test_a_new_class_and_a_model_that_stops(tmp_path):
    def tonight(number, classes, model):
        production = {"predictions": {"label": classes, "prediction": classes, "model": model}}
        found = run_project(
            tmp_path, task="multiclass", datasets={"production": production}, date=day(number)
        )
        return dict(found.tables["findings"].select("check_name", "message").rows())

    tonight(1, ["cat", "dog"], ["A", "B"])
    found = tonight(2, ["Cat", "fox"], ["A", "A"])
    assert found["new_class"] == "production has a new class: 'fox'."
    assert found["model_vanished"] == "production no longer has predictions of B."
