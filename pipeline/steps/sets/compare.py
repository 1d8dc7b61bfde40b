"""Drift, its price in the metric, and the health of the sets."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ....checks import coverage
from ....checks import drift as drift_checks
from ....checks import production as production_checks
from ....checks.causes import OUTPUT
from ....checks.findings import Finding
from ....checks.left_out import not_compared
from ...measure.distances import INEXACT
from ..labels.human_level import HumanLevel
from ..models.comparisons import Compared
from ..models.fairness import Fairness
from ..models.metrics import Measured
from ..night import Night
from ..output import Output, Part, output_of, part
from . import health, shadows
from .broken import broken_columns
from .drift import Drift, is_heavy, measure_drift
from .estimates import Estimates, Estimator
from .growth import growth_of
from .joint import Joint
from .ladder import ladders
from .left_out import left_out
from .moves import Moves
from .production import judge_production
from .sides import Pair, pairs_of_sets


def compare_sets(
    night: Night, measured: Measured, compared: Compared, fairness: Fairness, human: HumanLevel | None = None
) -> Output:
    pairs, moves = pairs_of_sets(night), Moves(measured, fairness.biased)
    joints = {pair: Joint(pair, night.config.alarms) for pair in pairs}

    def fit() -> tuple[dict[Pair, Joint], dict[Pair, Estimator], dict[Pair, Estimates]]:
        """Only the reference set against production has estimates."""
        steady = {pair: shadows.without_strays(joint, moves) for pair, joint in joints.items()}
        estimators = {
            pair: Estimator(steady[pair], moves)
            for pair in pairs
            if pair.of_production and pair.reference.examples is night.reference
        }
        return steady, estimators, {pair: estimator.estimates() for pair, estimator in estimators.items()}

    # Threads share warning filters, so one that ends its own can undo another's.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", INEXACT)
        # Drift mostly waits for queries, and the fits need none.
        drift, fitted = night.prepared.engine.both(lambda: measure_drift(night, pairs), fit, is_heavy(pairs))
    steady, estimators, estimates = fitted
    made: list[Part | Finding] = [*broken_columns(night, pairs)]
    said: set[tuple[str | None, str | None]] = set()
    for pair, joint in joints.items():
        # What production's drift from dev has said of a column is not said again of test.
        new = [
            found for found in _drifted(joint, drift[pair]) if (found.dataset, found.column_name) not in said
        ]
        if pair.of_production:
            said.update((found.dataset, found.column_name) for found in new)
        rows = [row._asdict() for row in drift[pair].rows]
        made += [part("drift", rows), part("histograms", drift[pair].histograms, **pair.names), *new]
        made += _together(joint, steady[pair], moves, is_first=pair in estimators or not pair.of_production)
        if pair in estimators:
            inputs_drifted = _inputs_drifted(steady[pair], drift[pair])
            judged = judge_production(estimators[pair], estimates[pair], compared, inputs_drifted)
            if not inputs_drifted and any(row.drifted for row in drift[pair].rows):
                judged = (drift_checks.afresh(m) if isinstance(m, Finding) else m for m in judged)
            made += [*judged, *shadows.doubt(joint, steady[pair], moves)]
    made.append(part("drift", [joint.row._asdict() for joint in joints.values() if joint.row]))
    made += not_compared([column for pair in pairs for column in left_out(pair, drift[pair])])
    differing = {
        pair: health.differing_columns(joints[pair], drift[pair]) for pair in pairs if not pair.of_production
    }
    made += [*health.leaks(night), *health.overfitting(night, moves, differing)]
    made += ladders(night, moves, pairs, differing, human)
    made += health.too_small(night, measured, compared)
    made += production_checks.missing_roles({night.config.role(name) for name in night.config.datasets})
    return output_of(made)


def _drifted(joint: Joint, drift: Drift) -> Iterator[Finding]:
    """A model's outputs on its own training set always differ, so they are no finding."""
    pair = joint.pair
    names = {
        column.name
        for column in pair.columns
        if column.source not in ("output", "measure") or pair.reference.role != "train"
    }
    rows = [row for row in drift.rows if row.column_name in names]
    outputs = {column.name for column in pair.columns if column.source in ("output", "measure")}
    for finding in drift_checks.drifted(rows, pair.of_production, partial(growth_of, drift.histograms)):
        yield replace(finding, subject=OUTPUT) if finding.column_name in outputs else finding


def _inputs_drifted(joint: Joint, drift: Drift) -> bool:
    """Whether the examples themselves have changed, and not only what the models say of them."""
    inputs = {column.name for column in joint.pair.columns if column.describes}
    return any(row.drifted and row.column_name in inputs for row in drift.rows) or (
        joint.drifted and joint.telling[0] in inputs
    )


def _together(joint: Joint, steady: Joint, moves: Moves, is_first: bool) -> Iterator[Finding]:
    """What the columns say together. Some of it is said only of the first set that production is compared with."""
    pair = joint.pair
    if is_first and joint.row and joint.drifted:
        yield drift_checks.jointly(joint.row, joint.telling, pair.of_production, joint.telling_traffic)
    if pair.of_production and pair.reference.role != "train":
        found = coverage.uncovered(
            pair.reference.name, pair.other.name, steady.uncovered, joint.alarms.max_uncovered
        )
        for finding in found:
            yield coverage.overruled(finding) if _labels_clear(joint, moves, finding.column_name) else finding
        if is_first:
            yield from coverage.separating(pair.reference.name, pair.other.name, joint.holes)


def _labels_clear(joint: Joint, moves: Moves, column: str | None) -> bool:
    """Whether production's labels reach what is uncovered in a column, and show that no model's metric has changed."""
    pair = joint.pair
    served = sorted(pair.other.examples.models.values(), key=lambda model: -model.n)
    measured = [moves.by_labels(pair, model.name) for model in served]
    return production_checks.show_no_change(measured) and joint.labels_reach(column)
