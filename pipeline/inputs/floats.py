"""Columns of floats as doubles. A float32 becomes its shortest decimal, which a CSV file would hold.

Merely widened, 0.7 is below 0.7. Spelling each out and reading it back would be most of the cost of a thousand
probabilities, so arithmetic finds the same number wherever it is sure of it.
"""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

BLOCK = 1 << 15
"""Cells at a time, so that they stay in the processor's cache."""
_GAPS = 2.0 ** (np.arange(256) - 150)
"""Between neighbouring float32s, by the bits of their exponent."""
_PLACES = -np.floor(np.log10(_GAPS))
_SCALES = np.array([float(10 ** int(places)) if 0 < places <= 22 else np.nan for places in _PLACES] * 2)
"""By sign and exponent, the power of ten that makes a gap from 1 to 10. NaN where a double cannot hold it exactly."""


def as_doubles(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """NaN becomes null."""
    narrow = {str(place): column for place, column in enumerate(columns) if column.dtype == pl.Float32}
    widened = {}
    if narrow:
        cells = pl.DataFrame(narrow).to_numpy(order="fortran").T
        doubles = _shortest(cells.ravel()).reshape(cells.shape)
        has_nan = np.isnan(cells).any(axis=1).tolist()
        for place, own, nan_to_null in zip(narrow, doubles, has_nan, strict=True):
            widened[int(place)] = pl.Series(narrow[place].name, own, nan_to_null=nan_to_null)
    return [
        widened[place] if place in widened else without_nan(column.cast(pl.Float64))
        for place, column in enumerate(columns)
    ]


def without_nan(values: pl.Series) -> pl.Series:
    """Turns NaN into null. A sum is the cheapest way to see whether there is any."""
    return values.fill_nan(None) if math.isnan(values.sum()) else values


def _shortest(cells: NDArray[np.float32]) -> NDArray[np.float64]:
    """Once scaled, the numbers that round to a float32 include a whole one, and at most one multiple of ten.

    That multiple is its shortest decimal. Where there is none, the nearest whole number is.
    """
    doubles, unsure = np.empty(len(cells)), np.empty(len(cells), bool)
    with np.errstate(invalid="ignore"):
        for start in range(0, len(cells), BLOCK):
            block, found = cells[start : start + BLOCK], doubles[start : start + BLOCK]
            bits = block.view(np.uint32)
            scales = _SCALES.take(bits >> 23)
            scaled = block * scales
            whole = np.rint(scaled)
            tens = np.rint(scaled * 0.1) * 10
            is_short = (tens / scales).astype(np.float32) == block
            np.divide(whole + is_short * (tens - whole), scales, out=found)
            # Near a tie, and at a power of two, whose lower neighbour is nearer than its upper one.
            unsure[start : start + BLOCK] = ~(np.abs(scaled - whole) < 0.499999) | (bits << 9 == 0)
        np.copyto(doubles, cells, where=unsure)
    places = np.flatnonzero(unsure)
    places = places[np.abs(cells[places]) > 0]  # zeros and NaN may be many, and need no spelling
    doubles[places] = pl.Series(cells[places]).cast(pl.String).cast(pl.Float64).to_numpy()
    return doubles
