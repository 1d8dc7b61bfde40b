"""Reads the findings of earlier dates, and says what tonight could see of them."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ... import sql
from ...checks.continuity import Earlier, Sight
from ...checks.own import OwnFinding
from ..results import groups
from ..store import layout
from ..store.read import Runs
from ..store.write import conform
from .inputs.earlier_nights import NIGHTS
from .models.metrics import Measured
from .night import Night
from .output import Output


def earlier_findings(store: Path, date: dt.date) -> list[Earlier]:
    """Of the latest dates before this one, the newest first. A damaged run is left out, as a missing one is."""
    store = store.resolve()
    runs = layout.newest_of_each_date(run for run in layout.runs(store) if run.date < date)[-NIGHTS:]
    if not runs:
        return []
    with Runs(runs, [store / layout.RUNS], lambda _: None) as opened:  # another step reports the damage
        rows = opened.query(sql.text("store/earlier_findings")).to_dicts()
    nights = []
    for day, own in groups(rows, "run_date").items():
        found = []
        for row in (row for row in own if row["check_name"]):
            del row["run_date"]
            last_seen = row.pop("last_seen")
            found.append((OwnFinding(**row), last_seen))  # a stored check may have any name
        nights.append(Earlier(day, found))
    return nights


def unserved(night: Night) -> set[str]:
    """The models that production lacks, but for the champion. With no production, that is unknown of any."""
    live = [e for e in (*night.fresh.values(), *night.datasets.values()) if e.role == "production"]
    served = {night.champion, *(model for examples in live for model in examples.whole.models)}
    return {model for model in night.prepared.names.models if live and model not in served}


def sight_of(night: Night, measured: Measured, outputs: Sequence[Output], asked: Earlier) -> Sight:
    """Of the metrics, only those that the findings of the date `asked` about are listed, since slices are many."""
    drift = conform("drift", [rows for output in outputs for table, rows in output.parts if table == "drift"])
    tested = drift.drop_nulls("drifted")
    slices = tested.group_by("dataset", "column_name", "segment", "slice").agg(pl.col("drifted").any())
    models: dict[str, set[str]] = {}
    for name, examples in (*night.datasets.items(), *night.fresh.items()):
        models.setdefault(name, set()).update(examples.whole.models)
    min_n = night.config.alarms.min_n
    metrics = sorted({finding.metric for finding, _ in asked.findings if finding.metric})
    valued = measured.metrics.filter(pl.col("metric").is_in(metrics), pl.col("n") >= min_n).drop_nulls(
        "value"
    )
    return Sight(
        configured=set(night.config.datasets),
        own_checks={check.name for check in night.config.checks},
        models=models,
        labelled={examples.name for examples in night.labelled if examples.n_labelled >= min_n},
        measured=set(valued.select("dataset", "model", "metric", "segment", "slice").rows()),
        reference=night.reference.name if night.reference else None,
        compared=set(tested.select("dataset", "column_name").rows()),
        steady=set(slices.filter(~pl.col("drifted")).drop("drifted").rows()),
    )
