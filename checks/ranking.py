"""The one ranking of models. It goes by badness, a metric's distance from perfect, so lower is always better."""

import math
from collections.abc import Hashable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def ties(a: float, b: float) -> bool:
    """Whether two values differ by no more than the order of a sum can explain."""
    return math.isclose(a, b, rel_tol=1e-9)


def beats(a: float, b: float) -> bool:
    return a < b and not ties(a, b)


def places(badness: Mapping[Key, float]) -> dict[Key, int]:
    """Each key's place from 1, the best first. Keys that tie share a place, and keep the order they came in."""
    found: dict[Key, int] = {}
    place, leader = 0, math.nan
    for position, key in enumerate(sorted(badness, key=badness.__getitem__), 1):
        if not ties(badness[key], leader):
            place, leader = position, badness[key]
        found[key] = place
    return {key: found[key] for key in sorted(badness, key=found.__getitem__)}
