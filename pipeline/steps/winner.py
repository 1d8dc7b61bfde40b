"""Whether production would choose another model than the reference set does. Only a paired test may say so."""

import math
from collections.abc import Iterator

import numpy as np

from ...checks import production as checks
from ...checks.findings import Finding
from ..measure.comparisons import Difference, paired_influences, unpaired
from ..measure.metric import Estimate
from ..measure.sampling import Sampling
from ..measure.tallies import Floats
from .estimates import Estimator
from .pairs import Pair, Side


def winner_changes(estimator: Estimator, labelled: bool) -> Finding | None:
    """The rival with the largest lead over the reference's best: by production's labels, or else under its mix."""
    pair = estimator.joint.pair
    if len(ranked := ranked_on(pair, pair.reference)) < 2:
        return None
    found = (finding for rival in ranked[1:] for finding in _leads(estimator, labelled, ranked, rival))
    return max(found, key=lambda finding: round(finding.value or 0, 12), default=None)


def ranked_on(pair: Pair, side: Side) -> list[str]:
    """The models that have a value there, under the pair's weights: the best first."""
    values = {name: side.value(name, pair.weighted).value for name in side.examples.models}
    badness = {name: side.study.primary.badness(value) for name, value in values.items() if value is not None}
    return sorted(badness, key=lambda name: float(f"{badness[name]:.12g}"))


def _leads(estimator: Estimator, labelled: bool, ranked: list[str], rival: str) -> Iterator[Finding]:
    pair, study, winner = estimator.joint.pair, estimator.joint.study, ranked[0]
    alpha = study.config.alarms.alpha / (len(ranked) - 1)

    def finding(lead: Difference, how: str) -> Finding:
        names = (pair.reference.name, pair.other.name, winner, rival, study.primary.name)
        return checks.winner_changes(*names, lead.difference, lead.p_value or 0.0, how)

    measured = _lead(pair, pair.other, winner, rival) if labelled else None
    if measured and _is_ahead(measured, alpha):
        # A large production set shows the smallest lead. It counts if the reference's noise cannot explain it.
        before = _lead(pair, pair.reference, winner, rival)
        swing = unpaired(Estimate(*measured[:3]), Estimate(*before[:3])) if before else None
        if swing and _is_ahead(swing, alpha / 2):
            yield finding(measured, f"on {pair.other.name}'s labels")
            return
    reweighted = _lead(pair, pair.reference, winner, rival, estimator.mix.ratio) if estimator.mix else None
    if reweighted and _is_ahead(reweighted, alpha):
        behind = measured and _is_ahead(measured._replace(difference=-measured.difference), alpha)
        if not (behind and pair.other.is_all_labelled):
            yield finding(reweighted, f"under {pair.other.name}'s mix")


def _is_ahead(lead: Difference, alpha: float) -> bool:
    return lead.difference > 0 and lead.p_value is not None and lead.p_value < alpha


def _lead(pair: Pair, side: Side, winner: str, rival: str, ratio: Floats | None = None) -> Difference | None:
    """By how much the rival is better, on the sampled examples that both scored."""
    metric, models = side.study.primary, [model for name in (winner, rival) if (model := side.model(name))]
    if len(models) < 2:
        return None
    both = np.logical_and(*(side.labelled.frame[model.column("scored")].to_numpy() for model in models))
    if both.sum() < side.study.config.alarms.min_n:
        return None
    sample = side.labelled.where(both)
    rows = [pair.rows(sample, model) for model in models]
    w = rows[0].w if ratio is None else rows[0].w * ratio[both]
    a, b = (metric.linearise(one.weighted(w)) for one in rows)
    if math.isnan(a.value) or math.isnan(b.value):
        return None
    worse = {"lower": [1, 1], "higher": [-1, -1], "zero": np.sign([a.value, b.value]).tolist()}[metric.better]
    influence = worse[0] * a.influence - worse[1] * b.influence
    lead, jumps = metric.badness(a.value) - metric.badness(b.value), bool(metric.largest_step(rows[0].costs))
    # The lead is the sample's own, so its variance is too.
    return paired_influences(lead, influence, w, Sampling(1.0, sample.sampling.groups), jumps)
