"""Do dev and test still look like production? Drift, its price in the metric, and the health of the sets."""

import warnings
from collections.abc import Iterator

import polars as pl

from ...checks import drift as drift_checks
from ...checks import production as checks
from ...checks.findings import Finding
from ..measure.distances import INEXACT
from . import health
from .drift import is_heavy, measure_drift
from .estimates import Estimator
from .joint import Joint
from .pairs import Pair, pairs_of_sets
from .production import judge_production
from .study import Study

SEE_DRIFT = "See what it does to the metric with `boresight drift`."


def compare_sets(study: Study) -> None:
    pairs = pairs_of_sets(study)
    joints, reported = [Joint(study, pair) for pair in pairs], set[tuple[str, str]]()
    # Threads share warning filters, so one that ends its own can undo another's.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", INEXACT)
        # Drift mostly waits for queries, and the fits need none.
        _, estimators = study.prepared.engine.both(
            lambda: measure_drift(study, pairs), lambda: list(map(_fitted, joints)), is_heavy(pairs)
        )
    for joint, estimator in zip(joints, estimators, strict=True):
        pair, action = joint.pair, SEE_DRIFT if joint.of_production else drift_checks.POOL
        # What production's drift from dev has said of a column is not said again of test.
        new = [one for one in _drifted(study, pair, action) if _subject(one) not in reported]
        reported.update(map(_subject, new) if joint.of_production else ())
        study.report(new)
        joint.record(action if estimator or not joint.of_production else None)
        if estimator:
            judge_production(estimator)
    study.report([*health.leaks(study), *health.overfitting(study, joints), *health.too_small(study)])
    study.report(_lacking(study))


def _fitted(joint: Joint) -> Estimator | None:
    """Only the reference set against production has estimates."""
    reference = joint.study.reference
    if joint.of_production and reference and joint.pair.reference.name == reference.name:
        estimator = Estimator(joint)
        estimator.fit()
        return estimator
    return None


def _subject(finding: Finding) -> tuple[str, str]:
    return str(finding.dataset), str(finding.column_name)


def _drifted(study: Study, pair: Pair, action: str) -> Iterator[Finding]:
    """A model's outputs on its own training set always differ, so they are no finding."""
    names = [one.name for one in pair.columns if one.source != "output" or pair.reference.role != "train"]
    rows = study.table("drift").filter(pl.col("column_name").is_in(names), **pair.names)
    return drift_checks.drifted(rows, action)


def _lacking(study: Study) -> Iterator[Finding]:
    """What there was no data for. A dataset with too few examples or labels is reported elsewhere."""
    roles = {study.config.role(name) for name in study.config.datasets}
    if not roles & {"dev", "test"}:
        message = "There is no dev or test set to compare with production."
        yield checks.unchecked("no_reference", message, "Add one as [datasets.dev].")
    elif "production" not in roles:
        message = "There is no production dataset, so it is unknown whether dev and test look like it."
        yield checks.unchecked(
            "no_production", message, "Add its logs as [datasets.production]; labels can wait."
        )
