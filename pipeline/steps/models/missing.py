"""The values of a measure that a model lacks, and how bad its metrics could be with them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from ....checks.findings import Finding
from ....checks.skipping import Skipped, missing_values, not_of_slices
from ...config import TRAINING
from ...measure.measures import OfMeasure, OfTries
from ...measure.metric import Metric
from ...measure.percentiles import Percentile, quantile
from ...measure.tallies import Spread
from ...prepare import Examples, Model
from ...tally.slices import ALL, Slice
from ..night import Night
from .scoring import Scored


class Missing(NamedTuple):
    """Of one model, measure and slice. The last five are the sums of `sql/tally/missing.sql`."""

    n_missing: int
    n: int
    w: float
    lacking: float
    absent: float
    partial: float
    given: float

    @property
    def share(self) -> float:
        return self.lacking / self.w

    @property
    def words(self) -> str:
        return f"{self.n_missing:,} of {self.n:,} examples lack a value" + (
            ", in some try" if self.partial else ""
        )

    @property
    def of_tries(self) -> "Missing":
        """Without the examples that have no value at all."""
        return self._replace(w=self.w - self.absent, lacking=self.lacking - self.absent, absent=0.0)

    def at_worst(self, metric: OfMeasure, value: float, spread: Spread | None) -> float:
        """The metric, were the missing values as bad as they can be."""
        worst = max(metric.bounds, key=metric.badness)
        absent, partial = self.absent / self.w, self.partial / self.w
        if isinstance(metric, Percentile) and spread:
            good = metric.share if metric.better == "lower" else 1 - metric.share
            good = (good + partial) / (1 - absent)
            if good >= 1:
                return worst
            return quantile(spread.value, spread.w, good if metric.better == "lower" else 1 - good)
        if isinstance(metric, OfTries):
            moved = min(abs(worst - value), partial / (1 - absent))
            value += math.copysign(moved, worst - value)
            return Skipped(self.n_missing, absent).at_worst(value, worst, False)
        if math.isinf(worst) or not metric.loss:
            return Skipped(self.n_missing, self.share).at_worst(value, worst, False)
        return (self.given + self.lacking * worst) / self.w


class AtWorst(NamedTuple):
    """How bad a metric could be."""

    value: float
    """With all that is missing."""
    by_tries: float
    """How far the missing tries of examples that have others would move it; 0 where no bound says."""


Lacking = dict[tuple[int | None, Slice], Missing]
"""By a measure's number and a slice."""


def missing_of(night: Night, examples: Examples, model: Model) -> Lacking:
    """Wherever the model lacks values. A dataset without a measure's columns lacks none.

    Nor are examples missing that a `sample_weight` has left out by design.
    """
    whole, found = examples.whole, Lacking()
    for number, valued in whole.valued.items():
        if not valued.is_expected or not valued.lacking[model.name]:
            continue
        by_design = "sample_weight" in whole.has and valued.n > 0 and not valued.unlabelled
        for grain in night.grains(whole):
            frame = whole.engine.collect(
                "tally/missing",
                sliced=grain.view(whole),
                weight="w" if valued.is_sampled else "h",
                model=model.number,
                value=model.column(valued.measure.value),
                lacks=model.column(valued.measure.lacks),
                labelled=valued.uses_label or by_design,
            ).sort("cell")
            for slice, rows in grain.split(frame["cell"].to_numpy()):
                missing = Missing(*frame[rows].select(Missing._fields).sum().row(0))
                if missing.n_missing:
                    found[number, slice] = missing
    return found


def at_worst_of(
    metrics: Sequence[Metric], scored: Scored, lacking: Lacking
) -> dict[tuple[str, Slice], AtWorst]:
    """By metric and slice, for those of a slice's values that some examples are missing from."""
    found, slice = {}, scored.summed.slice
    for metric in metrics:
        missing, estimate = lacking.get((metric.measure, slice)), scored.estimates.get((metric.name, None))
        if isinstance(metric, OfMeasure) and missing and estimate and estimate.value is not None:
            spread = scored.tally.spreads.get(metric.measure)
            moved = (
                missing.of_tries.at_worst(metric, estimate.value, spread) - estimate.value
                if missing.partial
                else 0
            )
            at_worst = missing.at_worst(metric, estimate.value, spread)
            found[metric.name, slice] = AtWorst(at_worst, moved if math.isfinite(moved) else 0.0)
    return found


def add_missing(
    metrics: Sequence[Metric], rows: dict[Slice, list[dict[str, object]]], lacking: Lacking
) -> None:
    """Puts the counts in one model's rows of `metrics`, and adds a row where all of a slice's values are missing."""
    of_measures = [metric for metric in metrics if metric.measure is not None]
    for slice, own in rows.items() if of_measures else ():
        by_name = {row["metric"]: row for row in own}
        for metric in of_measures:
            missing, row = lacking.get((metric.measure, slice)), by_name.get(metric.name)
            if missing and not row:
                row = {**slice._asdict(), "metric": metric.name, "n": 0, "weight": 0.0, "support": 0}
                own.append(row)
            if row:
                row["missing"] = missing.n_missing if missing else 0
            if row and missing:
                reason = row.get("reason") if row["n"] else None
                row["reason"] = f"{reason}; {missing.words}" if reason else missing.words


def missing_findings(night: Night, metrics: pl.DataFrame) -> Iterator[Finding]:
    """From the table `metrics`: one for each model and measure. Train sets decide nothing, and get none."""
    numbers = {measure.name: measure.number for measure in night.plan.task.measures}
    of_measures = metrics.filter(pl.col("metric").is_in(list(numbers)))
    for (dataset, name), rows in of_measures.group_by("dataset", "metric", maintain_order=True):
        lacking = rows.filter(pl.col("missing") > 0, segment=ALL.segment).select("model", "missing").rows()
        if not lacking or night.config.role(dataset) in TRAINING:
            continue
        if numbers[name] != night.primary.measure and (left_out := _slices_without(rows)):
            yield not_of_slices(dataset, name, *left_out, max(missing for _, missing in lacking))
            continue
        for model, missing in lacking:
            yield missing_values(dataset, model, name, missing, night.datasets[dataset].whole.models[model].n)


def _slices_without(rows: pl.DataFrame) -> tuple[str, list[str]] | None:
    """A segment and those of its slices that have no value of a measure, if no value is missing anywhere else."""
    missing = rows.filter(segment=ALL.segment)["missing"].sum()
    for (segment,), own in rows.filter(pl.col("segment") != ALL.segment).group_by(
        "segment", maintain_order=True
    ):
        empty = own.filter(pl.col("n").sum().over("slice_keys") == 0)
        if empty["missing"].sum() == own["missing"].sum() == missing:
            return segment, sorted(set(empty["slice"]))
    return None
