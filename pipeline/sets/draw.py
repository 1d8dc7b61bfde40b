"""Draws a set of a given size and mix. Every example's chance is known, so its weight undoes any favour."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from ..measure.tallies import Floats, Ints

Mask = NDArray[np.bool_]
_FAR = 50.0
"""The logarithm of a factor that takes any amount to its limit."""


@dataclass(frozen=True)
class Aim:
    size: int
    mix: Floats
    """Production's share in each stratum."""
    tagged: Sequence[Mask]
    """For each weighted tag that production shows, the strata that have it."""
    enough: int
    """The examples that a weighted tag should have."""

    def quotas(self, available: Floats) -> Floats:
        return favouring(self.mix * self.size, available, self.tagged, self.enough, self.size)


def draw(
    aim: Aim, stratum: Ints, price: Ints, weight: Floats, tagged: Sequence[Mask], rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The positions of the chosen candidates, and their sample weights, which average 1.

    A stratum takes its candidates of price 0 first, and so on. `weight` is their present sample weight, and
    `tagged` marks those with each weighted tag, which production may not show. Neighbours are taken at even
    steps, so whatever the candidates are sorted by is balanced as well.
    """
    prices = price.max() + 1
    cell, cells = stratum * prices + price, len(aim.mix) * prices
    available = np.bincount(cell, minlength=cells).reshape(-1, prices).astype(float)
    quotas = aim.quotas(available.sum(axis=1))
    taken = np.clip(quotas[:, None] - (available.cumsum(axis=1) - available), 0, available)
    fair = taken.ravel()[cell] / available.ravel()[cell]
    chance = favouring(fair, np.ones(len(fair)), tagged, aim.enough, aim.size)
    ends = chance.cumsum()
    steps = (np.arange(aim.size) + rng.uniform(1e-6, 1 - 1e-6)) * ends[-1] / aim.size
    chosen = np.searchsorted(ends, steps)
    usual = np.bincount(cell, weight, cells)[cell] / available.ravel()[cell]
    weights = (aim.mix[stratum] * weight / usual * fair)[chosen] / (quotas[stratum] * chance)[chosen]
    return chosen, weights / weights.mean()


def favouring(amounts: Floats, most: Floats, tagged: Sequence[Mask], enough: int, total: int) -> Floats:
    """Scales `amounts` to sum to `total`, each capped by `most`, giving each tag `enough` where the caps allow."""
    least = np.zeros(len(amounts))
    for own in tagged:
        least[own] = np.maximum(least[own], _scaled(amounts[own], np.zeros(own.sum()), most[own], enough))
    return _scaled(amounts, least, most, total)


def _scaled(amounts: Floats, least: Floats, most: Floats, total: float) -> Floats:
    def at(power: float) -> Floats:
        return np.clip(amounts * math.exp(power), least, most)

    if at(_FAR).sum() <= total:
        return at(_FAR)
    return at(brentq(lambda power: at(power).sum() - total, -_FAR, _FAR, xtol=1e-14))
