"""The tables of `[measures]` that a draft proposes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from ..measure.metrics import lookup


@dataclass(frozen=True)
class GuessedMeasure:
    name: str
    value: str
    is_higher_better: bool
    columns: list[str]
    """Those that it reads."""
    tries: int = 1
    """Of a grade that is pass or fail: the most that one model has of one example."""
    percentiles: list[int] = field(default_factory=list)
    why: str = "guess"


def free_name(wanted: str, taken: Collection[str]) -> str:
    """A plain name that no built-in metric has, nor any of those `taken`."""
    name = re.sub(r"[^\w-]+", "_", wanted).strip("_") or "grade"
    while lookup(name.lower()) or name.lower() in map(str.lower, taken):
        name = f"mean_{name}"
    return name


def quoted(text: str, mark: str) -> str:
    """In SQL, `'` encloses text and `"` a column's name."""
    return mark + text.replace(mark, mark * 2) + mark
