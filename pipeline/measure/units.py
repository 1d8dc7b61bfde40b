"""Whether production's numbers are the reference's in another unit.

Growth rescales a column too. So the factor must be one between units, or else huge; it must carry the values
clear of where they were; and the distribution must keep its shape.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .piles import MOST, SOME
from .sorted_values import ks_distance, ks_noise, share_below
from .tallies import Floats

NEAR_FACTORS = (1.609344, 2.204623, 2.54, 3.28084)
"""Miles, pounds, inches and feet. Growth can reach these, so they must fit closely."""
FAR_FACTORS = (10, 12, 24, 60, 100, 255, 1000, 3600, 1e4, 86_400, 1e6, 1e9)
TEMPERATURES = ((1.8, 32.0), (1.0, 273.15))
HUGE = 20
"""From here on any factor counts, as between currencies."""
POINTS = (np.arange(400) + 0.5) / 400
SLACK = 1.01
"""Values this near each other count as the same, since converted ones are often rounded."""
FEWEST_VALUES = 20
FEWEST_OF_A_KIND = 5


class Conversion(NamedTuple):
    factor: float
    offset: float
    apart: float
    """The least KS distance between the reference and its converted self."""
    misfit: float
    """The largest KS distance, beyond noise, that may be left between that and production."""

    def inverse(self) -> "Conversion":
        return self._replace(factor=1 / self.factor, offset=-self.offset / self.factor)

    @property
    def is_huge(self) -> bool:
        return not 1 / HUGE < self.factor < HUGE


class Rescaled(NamedTuple):
    conversion: Conversion
    share: float
    """Of production's values."""
    low: float
    high: float
    """The magnitudes between which nine tenths of the converted values lie."""


def rescaling_of(reference: Floats, production: Floats) -> Rescaled | None:
    """The conversion that fits best, if any fits. Zeros are the same in any unit, and are left out."""
    reference, production = (x[np.isfinite(x) & (x != 0)] for x in (reference, production))
    if min(len(reference), len(production)) < FEWEST_VALUES:
        return None
    known, seen = _points(reference), _points(production)
    before, after = np.sort(abs(known)), np.sort(abs(seen))
    if ks_distance(before, after) < SOME * 0.9 or min(len(np.unique(x)) for x in (before, after)) < 3:
        return None
    noise = ks_noise(len(reference), len(production))
    fits = [fit for way in _named() if (fit := _fit(way, known, before, after, noise))]
    fits = fits or [fit for way in _fitted(known, seen) if (fit := _fit(way, known, before, after, noise))]
    if not fits or _is_counter(reference, production):
        return None
    _, best = min(fits, key=lambda fit: fit[0])
    return None if _has_such_values(abs(reference), best, known) else best


@functools.cache
def _named() -> list[Conversion]:
    named = [Conversion(factor, 0, apart=0.85, misfit=0.01) for factor in NEAR_FACTORS]
    named += [Conversion(*pair, apart=0.85, misfit=0.01) for pair in TEMPERATURES]
    named += [Conversion(factor, 0, apart=0.6, misfit=0.04) for factor in FAR_FACTORS]
    return [*named, *(conversion.inverse() for conversion in named)]


def _fitted(known: Floats, seen: Floats) -> Iterator[Conversion]:
    fitted = Conversion(float(np.median(abs(seen)) / np.median(abs(known))), 0, apart=0.9, misfit=0.15)
    if fitted.is_huge:
        yield fitted
    # A step that standardises the column may have been dropped, or added.
    is_standard = any(abs(x.mean()) < 0.15 and abs(x.std() - 1) < 0.15 for x in (known, seen))
    factor = float(seen.std() / known.std())
    if is_standard and not 1 / 5 < factor < 5:
        yield Conversion(factor, float(seen.mean() - factor * known.mean()), apart=0.85, misfit=0.05)


def _fit(
    conversion: Conversion, known: Floats, before: Floats, after: Floats, noise: float
) -> tuple[float, Rescaled] | None:
    """Fits production as a mixture of the reference and its converted self. Returns the misfit too."""
    converted = np.sort(abs(known * conversion.factor + conversion.offset))
    at, share = np.concatenate([before, converted, after]), 1.0
    unmoved = share_below(before, at)
    whole = share_below(converted, at) - unmoved
    apart = float(abs(whole).max())
    if apart < conversion.apart:
        return None
    reached = share_below(after, at)
    if apart >= 0.9:  # only then can the two parts of a mixture be told apart
        share = min(float(whole @ (reached - unmoved) / (whole @ whole)), 1.0)
    if share < (SOME if conversion.is_huge else MOST):
        return None
    low, high = (
        (1 - share) * share_below(before, x) + share * share_below(converted, x)
        for x in (at / SLACK, at * SLACK)
    )
    misfit = float(np.maximum(low - reached, reached - high).max())
    if misfit > share * conversion.misfit + noise:
        return None
    return misfit, Rescaled(conversion, share, *np.quantile(converted, [0.05, 0.95]))


def _has_such_values(magnitudes: Floats, rescaled: Rescaled, known: Floats) -> bool:
    """Whether the reference has a cluster of its own there, such as a few large orders. A mere tail hugs one end."""
    inside = magnitudes[(magnitudes >= rescaled.low) & (magnitudes <= rescaled.high)]
    converted = np.sort(abs(known * rescaled.conversion.factor + rescaled.conversion.offset))
    return len(inside) >= FEWEST_OF_A_KIND and 0.35 < float(share_below(converted, inside).mean()) < 0.65


def _is_counter(reference: Floats, production: Floats) -> bool:
    """Evenly spread numbers that go on from where they were, or that count in ones on both sides."""
    low, high = reference.min(), reference.max()
    if ks_distance(_points(reference), low + (high - low) * POINTS) > 0.1:
        return False
    goes_on = abs(low) < high / 10 and production.min() >= high
    are_whole = not (reference % 1).any() and not (production % 1).any()
    return bool(goes_on or (are_whole and np.diff(np.unique(production)).min() == 1))


def _points(values: Floats) -> Floats:
    return np.take(np.sort(values), (POINTS * len(values)).astype(np.int64))
