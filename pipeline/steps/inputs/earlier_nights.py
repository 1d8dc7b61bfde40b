"""Holds tonight against earlier dates. A date's own earlier runs play no part, so a rerun finds the same."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from .... import sql
from ....checks import nights as checks
from ....checks.findings import Finding
from ....checks.nights import Snapshot
from ....checks.values import Value
from ...plan.target import definition
from ...store.read import Store, has_runs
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
    defined = definition(night.config, night.plan.task, night.primary)
    with Store(store) as opened:
        asked = {"date": night.date, "nights": NIGHTS}
        datasets = opened.query(sql.text("store/earlier_datasets"), asked)
        asked |= {"metric": night.primary.name, "definition": defined}
        values = opened.query(sql.text("store/earlier_values"), asked)
    if datasets.is_empty():
        return Output([], [])
    newest = datasets.filter("is_newest")
    findings = list(checks.definition(defined, *newest.select("definition", "run_date").row(-1)))
    for now in accounted.datasets:
        if earlier := _rows(newest.filter(dataset=now.dataset)):
            first_runs = _rows(datasets.filter("is_first", dataset=now.dataset))
            findings += checks.changes(now, earlier, first_runs, accounted.findings)
            if now.changes_nightly:
                findings += _steps(night, measured, now.dataset, values.filter(dataset=now.dataset))
    return Output([], findings)


def _rows(datasets: pl.DataFrame) -> list[Snapshot]:
    return [Snapshot(*row) for row in datasets.select(Snapshot._fields).rows()]


def _steps(night: Night, measured: Measured, dataset: str, values: pl.DataFrame) -> Iterator[Finding]:
    metric, alarms = night.primary, night.config.alarms
    rows = values.with_columns(metric=pl.lit(metric.name)).select(Value._fields).rows()
    tonight = list(measured.overall.get((dataset, metric.name), {}).values())
    earlier = [Value(*row) for row in rows]
    least_scales = {now.model: measured.least_scale(night.datasets[dataset], now.model) for now in tonight}
    limits = (metric.perfect, alarms.tolerance, alarms.alpha, alarms.min_n)
    return checks.steps(tonight, earlier, *limits, least_scales)
