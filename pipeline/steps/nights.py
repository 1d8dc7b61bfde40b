"""Holds tonight against earlier dates. A date's own earlier runs play no part, so a rerun finds the same."""

import polars as pl

from ... import sql
from ...checks import nights as checks
from ..store.read import Store, has_runs
from ..tally.slices import ALL
from .study import Study

NIGHTS = 30
NIGHTS_PER_ALARM = 10
"""The test is repeated every night, so `alpha` is shared among this many."""


def compare_with_earlier_nights(study: Study) -> None:
    if study.store is None or not has_runs(study.store):
        return
    with Store(study.store) as store:
        asked = {"date": study.date, "nights": NIGHTS}
        datasets = store.query(sql.text("store/earlier_datasets"), asked)
        values = store.query(
            sql.text("store/earlier_values"),
            asked | {"metric": study.primary.name, "definition": study.definition},
        )
    if datasets.is_empty():
        return
    newest = datasets.filter("is_newest")
    study.report(checks.definition(study.definition, *newest.select("definition", "run_date").row(-1)))
    for now in study.table("datasets").to_dicts():
        if earlier := newest.filter(dataset=now["dataset"]).to_dicts():
            study.report(checks.version(now, earlier[-1]))
            study.report(checks.volume(now, earlier, study.date))
            study.report(
                checks.coverage(now, datasets.filter("is_first", dataset=now["dataset"]).to_dicts(), earlier)
            )
            study.report(checks.newcomers(now, earlier))
            known = {(f.dataset, f.column_name) for f in study.findings if f.check_name == "column_vanished"}
            study.report(
                f for f in checks.departures(now, earlier) if (f.dataset, f.column_name) not in known
            )
            if now["role"] == "production" or now["window_end"]:
                _steps(study, now["dataset"], values.filter(dataset=now["dataset"]))


def _steps(study: Study, dataset: str, values: pl.DataFrame) -> None:
    alarms = study.config.alarms
    enough = pl.col("n") >= alarms.min_n
    tonight = study.table("metrics").filter(
        enough, dataset=dataset, segment=ALL.segment, metric=study.primary.name
    )
    for now in tonight.drop_nulls("low").to_dicts():
        earlier, alpha = (
            values.filter(enough, model=now["model"]).to_dicts(),
            alarms.alpha / NIGHTS_PER_ALARM / tonight.height,
        )
        study.report(checks.step(now, earlier, study.primary.perfect, alarms.tolerance, alpha))
