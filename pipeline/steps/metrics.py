"""Fills `metrics`, `confusion`, `calibration`, `curves` and `score_tallies`."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ..measure.means import CALIBRATION_BINS
from ..measure.metric import NO_EXAMPLES, Estimate
from ..measure.tallies import Cells, Sums
from ..prepare import Examples, Model
from ..tally.slices import ALL, Grain
from .curves import Curves
from .scoring import MOST_DETAILED_CLASSES, Key, Scored, score, targets
from .study import Study, frame_of


def measure_models(study: Study) -> None:
    jobs = [
        (examples, study.grains(examples, apart=examples.task.predicts_numbers), model)
        for examples in study.datasets.values()
        for model in examples.models.values()
    ]
    # Datasets take turns, so that a small one's Python overlaps a large one's queries.
    turns = sorted(jobs, key=lambda job: (job[2].number, job[0].n))
    measured = study.prepared.engine.together(lambda job: _measure(study, *job), turns)
    tables = {
        (examples.name, model.name): own for (examples, _, model), own in zip(turns, measured, strict=True)
    }
    for examples, _, model in jobs:
        for table, rows in tables[examples.name, model.name].items():
            study.add(table, rows, dataset=examples.name, model=model.name)


def _measure(
    study: Study, examples: Examples, grains: Sequence[Grain], model: Model
) -> dict[str, pl.DataFrame]:
    curves = Curves(examples)
    metrics = [metric for metric in study.plan.metrics if not model.lacks(metric)]
    order = {
        one: n for n, one in enumerate(s for slicing in study.slicings(examples) for s in slicing.slices)
    }
    rows: dict[str, list[tuple[int, dict[str, object]]]] = {"metrics": [], "confusion": [], "calibration": []}
    for scored in score(examples, model, metrics, grains, curves.add):
        one, sums = scored.summed.slice, scored.tally.sums
        found = {"metrics": _metric_rows(study, examples, model, scored)}
        if examples.n_labelled and examples.task.has_classes and model.predicts:
            found["confusion"] = _confusion_rows(examples, sums.cells)
        if examples.n_labelled and model.probabilities:
            found["calibration"] = _calibration_rows(sums)
        for table, new in found.items():
            rows[table] += ((order[one], {**one._asdict(), **row}) for row in new)
        if one == ALL:
            study.overall[examples.name, model.name] = scored.summed
    ordered = {
        table: [row for _, row in sorted(own, key=lambda pair: pair[0])] for table, own in rows.items()
    }
    return {table: frame_of(table, own) for table, own in ordered.items()} | dict(curves.tables(order))


def _metric_rows(
    study: Study, examples: Examples, model: Model, scored: Scored
) -> Iterator[dict[str, object]]:
    """A metric that the model cannot have gets its row of nulls on `all`, and on slices only if it is judged."""
    one, sums = scored.summed.slice, scored.tally.sums
    coverage = sums.total("n_scored") / float(scored.summed.counts["n_scored"].sum())
    shared = {
        "n": int(sums.total("n")),
        "weight": sums.total("w"),
        "label_coverage": coverage,
        "heaviest": sums.w_max,
    }
    judged = {study.primary.name, *(gate.metric for gate in study.config.gates)}
    for metric in study.plan.metrics:
        for target in targets(examples, metric, one):
            key: Key = (metric.name, target)
            if key in scored.estimates or one == ALL or metric.name in judged:
                estimate = scored.estimates.get(key) or Estimate(
                    None, reason=model.lacks(metric) or NO_EXAMPLES
                )
                name = None if target is None else examples.classes[target]
                yield {"metric": metric.name, "class": name, **estimate._asdict(), **shared}


def _confusion_rows(examples: Examples, cells: Cells) -> Iterator[dict[str, object]]:
    pairs = zip(cells.actual.tolist(), cells.predicted.tolist(), strict=True)
    occupied = {pair: (int(n), w) for pair, n, w in zip(pairs, cells.n, cells.w.tolist(), strict=True) if n}
    dense = cells.classes <= MOST_DETAILED_CLASSES
    for actual, predicted in itertools.product(range(cells.classes), repeat=2) if dense else occupied:
        n, w = occupied.get((actual, predicted), (0, 0.0))
        yield {
            "actual": examples.classes[actual],
            "predicted": examples.classes[predicted],
            "n": n,
            "weight": w,
        }


def _calibration_rows(sums: Sums) -> Iterator[dict[str, object]]:
    n, w, confidence, gap = (
        np.bincount(sums.columns["bin"], sums.columns[name], CALIBRATION_BINS).tolist()
        for name in ("n", "w", "confidence_w", "gap_w")
    )
    for bin in (bin for bin in range(CALIBRATION_BINS) if n[bin]):
        observed = min(max((confidence[bin] + gap[bin]) / w[bin], 0.0), 1.0)
        yield {
            "bin": bin,
            "predicted": confidence[bin] / w[bin],
            "observed": observed,
            "n": int(n[bin]),
            "weight": w[bin],
        }
