"""Holds each model against the baselines, and the ranking against other metrics and against slices."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from ...checks import models as checks
from ...checks.findings import Finding
from ..measure.tallies import Sums
from ..prepare import Examples, Model
from ..tally.slices import ALL
from .comparisons import ranking
from .study import Study

MOST_REVERSALS = 10


def judge_models(study: Study) -> None:
    for examples in study.labelled:
        for model in examples.models.values():
            study.report(_against_baselines(study, examples, model))
        if examples.role != "train" and len(order := ranking(study, examples)) > 1:
            study.report(_disagreement(study, examples, order[0]))
            study.report(_reversals(study, examples, order))


def _against_baselines(study: Study, examples: Examples, model: Model) -> Iterator[Finding]:
    overall = study.table("metrics").filter(
        pl.col("class").is_null(), dataset=examples.name, model=model.name, segment="all"
    )
    rows = {row["metric"]: row for row in overall.to_dicts()}
    defined = {name: row for name, row in rows.items() if row["value"] is not None}
    sums = study.overall[examples.name, model.name].sums
    if study.primary.name not in defined:
        yield checks.no_primary(
            examples.name, model.name, study.primary.name, rows[study.primary.name]["reason"]
        )
    if auc := defined.get("auc") or defined.get("macro_auc"):
        yield from checks.against_chance(auc, examples.classes[1] if examples.task.has_positive else None)
    if "auc" in defined and _weighs_by_class_alone(sums):
        yield checks.weights_cannot_move(defined["auc"])
    if "error" in defined:
        by_class = np.bincount(sums.columns["actual"], sums.columns["w"])
        yield from checks.against_majority(
            defined["error"], examples.classes[by_class.argmax()], 1 - by_class.max() / by_class.sum()
        )
    if "r2" in defined:
        yield from checks.against_mean(defined["r2"])


def _weighs_by_class_alone(sums: Sums) -> bool:
    n, w, w2, s = (np.bincount(sums.columns["actual"], sums.columns[name]) for name in ("n", "w", "w2", "s"))
    negative, positive = w / s
    return bool(
        np.allclose(w**2, n * w2, rtol=1e-9, atol=0) and not np.isclose(negative, positive, rtol=1e-9, atol=0)
    )


def _disagreement(study: Study, examples: Examples, winner: str) -> Iterator[Finding]:
    """Only metrics of overall quality have a say: precision and recall, for one, are meant to pull apart."""
    values = (
        study.table("metrics")
        .filter(dataset=examples.name, segment=ALL.segment, model=winner)
        .drop_nulls("value")
    )
    others = defaultdict(list)
    for metric in (one for one in study.plan.metrics if one.name in examples.task.overall):
        best, own = ranking(study, examples, metric)[:1], values.filter(metric=metric.name)["value"]
        if best and len(own) and best != [winner]:
            value = study.table("metrics").filter(
                dataset=examples.name, segment=ALL.segment, model=best[0], metric=metric.name
            )["value"][0]
            if not np.isclose(value, own[0], rtol=1e-9, atol=0):
                others[best[0]].append(metric.name)
    if others:
        yield checks.disagreement(examples.name, study.primary.name, winner, others)


def _reversals(study: Study, examples: Examples, order: list[str]) -> Iterator[Finding]:
    """Slices where the best model is significantly worse than a rival."""
    if study.primary.better == "zero":  # a signed difference does not say which is nearer to zero
        return
    a_is_worse = pl.col("difference") > 0 if study.primary.better == "lower" else pl.col("difference") < 0
    rows = study.table("comparisons").filter(
        pl.col("segment") != ALL.segment,
        pl.col("p_adjusted") < study.config.alarms.alpha,
        pl.col("n") >= study.config.alarms.min_n,
        pl.when(a_is_worse).then("model_a").otherwise("model_b") == order[0],
        dataset=examples.name,
        metric=study.primary.name,
    )
    worst = rows.sort(pl.col("difference").abs().round_sig_figs(9), descending=True, maintain_order=True)
    for row in (
        worst.unique(["segment", "slice_keys"], keep="first", maintain_order=True)
        .head(MOST_REVERSALS)
        .to_dicts()
    ):
        yield checks.reversal(row, order[0], row["model_b" if row["model_a"] == order[0] else "model_a"])
