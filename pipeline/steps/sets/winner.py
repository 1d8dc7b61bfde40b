"""Measures whether production would choose another model than the reference set does."""

import math

import numpy as np

from ....checks.winner import Challenge, Lead
from ...measure.comparisons import Difference, paired_influences, unpaired
from ...measure.metric import Estimate
from ...measure.reweighting import Mix
from ...measure.sampling import Sampling
from .sides import Pair, Side


def challenge(pair: Pair, winner: str, rival: str, mix: Mix | None, trusts_labels: bool) -> Challenge:
    """A rival's leads over the reference's best model."""
    measured = _lead(pair, pair.other, winner, rival) if trusts_labels else None
    before = _lead(pair, pair.reference, winner, rival) if measured and measured.difference > 0 else None
    swing = unpaired(Estimate(*measured[:3]), Estimate(*before[:3])) if measured and before else None
    reweighted = _lead(pair, pair.reference, winner, rival, mix) if mix else None
    leads = (lead and Lead(lead.difference, lead.p_value) for lead in (measured, swing, reweighted))
    return Challenge(rival, *leads)


def _lead(pair: Pair, side: Side, winner: str, rival: str, mix: Mix | None = None) -> Difference | None:
    """By how much the rival is better, on the sampled examples that both scored."""
    metric, models = side.night.primary, [model for name in (winner, rival) if (model := side.model(name))]
    if len(models) < 2:
        return None
    both = np.logical_and(*(side.labelled.frame[model.column("scored")].to_numpy() for model in models))
    if both.sum() < side.night.config.alarms.min_n:
        return None
    sample = side.labelled.of_models(*models).where(both)
    rows = [pair.rows(sample, model) for model in models]
    w = rows[0].w * mix.ratio[both] if mix else rows[0].w
    a, b = (metric.linearise(own.weighted(w)) for own in rows)
    if math.isnan(a.value) or math.isnan(b.value):
        return None
    worse = {"lower": [1, 1], "higher": [-1, -1], "zero": np.sign([a.value, b.value]).tolist()}[metric.better]
    influence = worse[0] * a.influence - worse[1] * b.influence
    lead, jumps = metric.badness(a.value) - metric.badness(b.value), bool(metric.largest_step(rows[0].costs))
    # The lead is the sample's own, so its variance is too.
    return paired_influences(lead, influence, w, Sampling(1.0, sample.sampling.groups), jumps)
