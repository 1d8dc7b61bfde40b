"""Holds tonight against earlier dates. A date's own earlier runs play no part, so a rerun finds the same."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from .... import sql
from ....checks import nights as checks
from ....checks.findings import Finding
from ....checks.nights import Snapshot
from ....checks.values import Value
from ...inputs.columnar import Columnar
from ...plan.target import definition
from ...store import damage, layout
from ...store.read import Store, has_runs
from ...tally.ranks import EXACT
from ...tally.slices import ALL
from ..models.metrics import Measured
from ..night import Night
from ..output import Output
from .accounting import Accounted

NIGHTS = 30


def compare_with_earlier_nights(
    night: Night, store: Path, accounted: Accounted, measured: Measured
) -> Output:
    if not has_runs(store):
        return Output([], [])
    faults = damage.seen_at_a_glance(layout.runs(store))
    with Store(store, on_damage=faults.append) as opened:
        findings = _compared(night, opened, accounted, measured)
    return Output([], [*findings, *findings_of_damage(night, faults)])


def findings_of_damage(night: Night, faults: Iterable[damage.Fault]) -> Iterator[Finding]:
    """Less those of tonight's date, which this run mends."""
    return checks.store_damaged(
        [
            (run.date, f"{layout.RUNS}/{run.folder.name}/{run.file(table).name}", state)
            for run, table, state in faults
            if run.date != night.date
        ]
    )


def _compared(night: Night, store: Store, accounted: Accounted, measured: Measured) -> list[Finding]:
    defined = definition(night.config, night.plan.task, night.primary)
    asked = {"date": night.date, "nights": NIGHTS}
    datasets = store.query(sql.text("store/earlier_datasets"), asked)
    asked |= {"metric": night.primary.name, "definition": defined}
    values = store.query(sql.text("store/earlier_values"), asked)
    if datasets.is_empty():
        return []
    newest = datasets.filter("is_newest")
    findings = list(checks.definition(defined, *newest.select("definition", "run_date").row(-1)))
    for now in accounted.datasets:
        if earlier := _rows(newest.filter(dataset=now.dataset)):
            first_runs = _rows(datasets.filter("is_first", dataset=now.dataset))
            before = newest.filter(dataset=now.dataset).row(-1, named=True)
            results_differ = partial(_results_differ, night, store, measured, now, before)
            findings += checks.changes(
                now, earlier, first_runs, accounted.findings, results_differ, night.truth
            )
            if now.changes_nightly:
                findings += _steps(night, measured, now.dataset, values.filter(dataset=now.dataset))
    return findings


def _rows(datasets: pl.DataFrame) -> list[Snapshot]:
    return [Snapshot(*row) for row in datasets.select(Snapshot._fields).rows()]


def _results_differ(
    night: Night, store: Store, measured: Measured, now: Snapshot, before: Mapping[str, Any]
) -> bool:
    """Whether a dataset's models, tags or metrics are unlike an earlier run's, under the same settings."""
    config = night.config
    if before["definition"] != definition(config, night.plan.task, night.primary):
        return False
    if any(json.loads(before[column]) != json.loads(getattr(now, column)) for column in ("models", "tags")):
        return True
    # Those runs read a float32 as the double of its bits, which moves metrics, and can cross a threshold.
    inputs = night.plan.datasets[now.dataset].inputs.values()
    tables = (reading.layout.table for input in inputs for reading in input.readings)
    if any(isinstance(table, Columnar) and table.has_float32 for table in tables):
        return False
    values = store.query(sql.text("store/values_of_run"), {"run_id": before["run_id"]})
    if values.is_empty() or json.loads(values["threshold"][0] or "null") != config.threshold:
        return False
    # The bins of a large dataset's scores follow a sample, which follows Polars' hash.
    binned = [metric.name for metric in night.plan.metrics if metric.needs == "score" and now.n > EXACT]
    tonight = measured.metrics.filter(
        pl.col("class").is_null(), ~pl.col("metric").is_in(binned), dataset=now.dataset, segment=ALL.segment
    )
    both = tonight.join(values, ["dataset", "model", "metric"], suffix="_before")
    alike = (pl.col(name).is_close(pl.col(f"{name}_before"), abs_tol=1e-12) for name in ("value", "weight"))
    return not both.select(pl.all_horizontal(alike).all()).item()


def _steps(night: Night, measured: Measured, dataset: str, values: pl.DataFrame) -> Iterator[Finding]:
    metric, alarms = night.primary, night.config.alarms
    rows = values.with_columns(metric=pl.lit(metric.name)).select(Value._fields).rows()
    tonight = list(measured.overall.get((dataset, metric.name), {}).values())
    earlier = [Value(*row) for row in rows]
    least_scales = {now.model: measured.least_scale(night.datasets[dataset], now.model) for now in tonight}
    limits = (metric.perfect, alarms.tolerance, alarms.alpha, alarms.min_n)
    return checks.steps(
        tonight,
        earlier,
        *limits,
        least_scales,
        None if metric.better == "zero" else metric.better,
        night.unit(),
    )
