"""Draws of mistakes in proportion to their loss, and the share of all the loss that a category of them has."""

import numpy as np
from numpy.typing import NDArray

from .intervals import wilson
from .tallies import Floats


def standing_for(losses: Floats, cutoff: float, total: float) -> Floats:
    """How much of the total loss each drawn mistake stands for.

    A ticket is a uniform draw over the loss, and `cutoff` is the lowest that was not drawn. A mistake that would be
    drawn whatever its luck stands for itself. The others share the rest of the loss evenly.
    """
    is_certain = losses * cutoff >= 1
    if is_certain.all():
        return losses
    return np.where(is_certain, losses, (total - losses[is_certain].sum()) / (~is_certain).sum())


def share_of_loss(
    losses: Floats, stands_for: Floats, chosen: NDArray[np.bool_]
) -> tuple[float, float, float]:
    """The share of all the loss that is in mistakes like the chosen ones, and its 95% interval.

    Only the loss that was not drawn is uncertain. Its share gets Wilson's interval.
    """
    total = float(stands_for.sum())
    share, unseen = float(stands_for[chosen].sum()) / total, np.maximum(stands_for - losses, 0.0)
    at_random = unseen > 1e-9 * stands_for
    if not at_random.any():
        return share, share, share
    drawn, known = stands_for[at_random], float(stands_for[chosen & ~at_random].sum())
    size = drawn.sum() ** 2 / (drawn @ unseen[at_random])
    ends = wilson(float(np.average(chosen[at_random], weights=drawn)), float(size))
    low, high = ((known + end * float(drawn.sum())) / total for end in ends)
    return share, min(low, share), max(high, share)
