"""Judges whether the reference set stands for a production dataset."""

from collections.abc import Iterator

import polars as pl

from ...checks import production as checks
from ...checks.findings import Finding
from ..measure.comparisons import Difference
from ..measure.estimates import Projected
from ..measure.labelling import uneven_coverage
from ..tally.sample import sample_of
from .drift import Row
from .estimates import Estimator
from .gaps import gaps_of
from .pairs import MOST_SAMPLED, Side
from .winner import ranked_on, winner_changes

SURER = 0.1
"""Setting labels aside hides what only they can show, so it takes this share of `alpha`."""


def judge_production(estimator: Estimator) -> None:
    study, pair = estimator.joint.study, estimator.joint.pair
    study.add("estimates", list(estimator.rows()), **pair.names)
    bias = label_bias(pair.other)
    study.report([bias] if bias else [])
    for one in estimator.models:
        rows = list(gaps_of(estimator, one, not bias))
        study.add("gaps", rows, model=one.name, metric=study.primary.name, **pair.names)
    if not pair.weighted:
        study.report([checks.compared_unweighted(pair.reference.name, pair.other.name, pair.unlike_weights)])
    if ranked := ranked_on(pair, pair.reference):
        champion = study.config.champion
        study.report(_judged(estimator, champion if champion and champion in ranked else ranked[0], not bias))


def _judged(estimator: Estimator, model: str, labelled: bool) -> Iterator[Finding]:
    pair, (reference, dataset) = estimator.joint.pair, estimator.joint.pair.names.values()
    estimated = [move for change in estimator.changes(model) if (move := pair.move(model, change))]
    measured = pair.measured(model) if labelled else None
    cause = _cause(list(gaps_of(estimator, pair.reference.examples.models[model], labelled=False)))
    found = list(checks.judge(estimated, measured, cause, pair.other.is_all_labelled))
    found += filter(None, [winner_changes(estimator, labelled)])
    yield from found
    first = estimator.projected[model, "reweighted"]
    if not estimated and not measured:
        why = first if isinstance(first, str) else "there is only one group"
        yield checks.too_little(
            f"{model}'s metric on {dataset} can be neither measured nor estimated: {why}.", dataset
        )
    elif not measured:
        yield checks.label_free(reference, dataset)
    if any(finding.evidence_for for finding in found):
        return
    # With like mixes the change is known to be nil however small the reference is, so its own noise is added.
    noisy = None
    if isinstance(first, Projected) and first.reach:
        change = first.change.difference
        noisy = pair.move(model, Difference(change, change - first.reach[0], change + first.reach[1]))
    mostly_labelled = bool(pair.other.measured and 2 * pair.other.n_labelled > pair.other.measured.n)
    yield from filter(None, [checks.undecided(noisy, measured, mostly_labelled)])


def _cause(gaps: list[Row]) -> Row | None:
    """The slice that accounts for the most of what the mix does, if that is a fair part of it."""
    whole = gaps[0]["mix"] if gaps else None
    parts = [row for row in gaps[1:] if whole and (row["mix"] or 0) / whole >= 0.25]
    return max(parts, key=lambda row: (round(abs(row["mix"]), 12), row["share"]), default=None)


def label_bias(side: Side) -> Finding | None:
    """Where the chance of a label depends on an output, and no `sample_weight` corrects for it."""
    examples = side.measured
    if not examples or not 0 < examples.n_labelled < examples.n or "sample_weight" in examples.has:
        return None
    models, outputs = list(examples.models.values()), [one for one in side.columns if one.source == "output"]
    whole = (
        side.sample
        if examples is side.examples
        else sample_of(examples, models, labelled=False, most=MOST_SAMPLED)
    )
    frames = (side.labelled.frame, whole.frame.filter(pl.col("actual").is_null()))
    for column in (one for one in outputs if one.alias in whole.frame.columns):
        labelled, unlabelled = (frame[column.alias].cast(pl.Float64).to_numpy() for frame in frames)
        alpha, coverage = (
            side.study.config.alarms.alpha * SURER / len(outputs),
            examples.n_labelled / examples.n,
        )
        if uneven := uneven_coverage(labelled, unlabelled, coverage, column.levels, alpha):
            return checks.biased_labels(side.name, column.name, *uneven)
    return None
