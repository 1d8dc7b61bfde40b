"""Whether production would choose another model than the reference set does. Only a paired test may say so."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .drift import RESAMPLE, RESAMPLE_AFRESH
from .figures import PLAIN, Unit, p_text
from .findings import Finding
from .values import is_significant


class Lead(NamedTuple):
    """By how much a rival is better than the reference's best model."""

    size: float
    p_value: float | None

    def is_ahead(self, alpha: float) -> bool:
        return self.size > 0 and is_significant(self.p_value, alpha)

    def is_behind(self, alpha: float) -> bool:
        return self.size < 0 and is_significant(self.p_value, alpha)


class Challenge(NamedTuple):
    rival: str
    measured: Lead | None
    """On production's labels."""
    swing: Lead | None
    """That lead minus the lead on the reference."""
    reweighted: Lead | None
    """On the reference under production's mix."""


def winner_changes(
    reference: str,
    dataset: str,
    winner: str,
    metric: str,
    challenges: Sequence[Challenge],
    alpha: float,
    is_all_labelled: bool,
    unit: Unit = PLAIN,
) -> Finding | None:
    """Names the rival with the largest lead: by production's labels, or else under its mix."""
    alpha, leads = alpha / max(len(challenges), 1), []
    for rival, measured, swing, reweighted in challenges:
        is_refuted = is_all_labelled and measured is not None and measured.is_behind(alpha)
        # A large production set shows the smallest lead. It counts if the reference's noise cannot explain it.
        if measured and measured.is_ahead(alpha) and swing and swing.is_ahead(alpha / 2):
            leads.append((measured, rival, f"on {dataset}, {rival} is"))
        elif reweighted and reweighted.is_ahead(alpha) and not is_refuted:
            leads.append((reweighted, rival, f"on examples like {dataset}'s, {rival} would be"))
    if not leads:
        return None
    lead, rival, how = max(leads, key=lambda found: round(found[0].size, 12))
    message = (
        f"{reference} picks the wrong model: it ranks {winner} first, but {how} better, by "
        f"{unit.difference(lead.size)} in {unit.named(metric)} ({p_text(lead.p_value or 0.0)})."
    )
    under_mix = next(challenge.reweighted for challenge in challenges if challenge.rival == rival)
    draw = RESAMPLE if under_mix and under_mix.is_ahead(alpha) else RESAMPLE_AFRESH
    action = replace(draw, words=f"{draw} Then choose between the models again.")
    return Finding(
        "winner_changes",
        "warn",
        message,
        action,
        dataset,
        rival,
        metric=metric,
        value=lead.size,
        evidence_for="change_sets",
    )
