"""Whether the chance of getting a label depends on a model's output."""

import itertools
from typing import NamedTuple

import numpy as np

from ...checks.figures import PLAIN
from .distances import FEWEST_EXPECTED, Levels, Size, between_levels
from .tallies import Floats, Ints

QUINTILES = np.arange(1, 5) / 5
NOTABLE_RATIO = 1.25


class Coverage(NamedTuple):
    """Two values or ranges of an output, each with the share of its examples that have a label."""

    lowest: tuple[str, float]
    highest: tuple[str, float]


def uneven_coverage(
    labelled: Floats, unlabelled: Floats, coverage: float, classes: tuple[str, ...], alpha: float
) -> Coverage | None:
    """From samples of an output: classes by their numbers, or with no `classes`, quantities.

    `coverage` is the share of all examples that have a label. None unless the dependence is significant and large.
    """
    sides = [values[~np.isnan(values)] for values in (labelled, unlabelled)]
    if not all(map(len, sides)):
        return None
    if not classes:
        edges = np.unique(np.quantile(np.concatenate(sides), QUINTILES, method="lower"))
        shown = list(map(PLAIN.apart(*edges).cell, edges))
        ranges = [f"{low} to {high}" for low, high in itertools.pairwise(shown)]
        classes = (f"up to {shown[0]}", *ranges, f"above {shown[-1]}")
        sides = [np.searchsorted(edges, values).astype(float) for values in sides]
    counts = [np.bincount(values.astype(int), minlength=len(classes)) for values in sides]
    shift = between_levels(_levels(counts[0]), _levels(counts[1]))
    has, lacks = coverage * counts[0] / len(sides[0]), (1 - coverage) * counts[1] / len(sides[1])
    # A level is judged where it has a fair number of labels, or an even coverage would give it them.
    judged = np.flatnonzero(np.maximum((has + lacks) * len(sides[0]), counts[0]) >= 4 * FEWEST_EXPECTED)
    rates = has[judged] / (has + lacks)[judged]
    if len(judged) < 2 or shift.p_value >= alpha or rates.max() < NOTABLE_RATIO * rates.min():
        return None
    return Coverage(*((classes[judged[at]], float(rates[at])) for at in (rates.argmin(), rates.argmax())))


def _levels(counts: Ints) -> Levels:
    n = counts.sum()
    return Levels({str(level): count for level, count in enumerate(counts.tolist())}, Size(n, n, n))
