"""Whether a column's values have piled up on one: null, a placeholder or a constant."""

import re
from collections import Counter
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from .tallies import Floats

RARE = 0.02
RARE_FLAG = 0.12
"""Values that were no commoner than this, together, may all stay away for a night."""
SOME, MOST, NEARLY_ALL = 0.2, 0.5, 0.9
MOST_CODES = 31
"""A column of numbers with no more values than this may hold codes, such as days of the month."""
FEWEST_COUNTS = 5
MISSING_WORDS = frozenset(
    ["", "null", "nil", "nan", "n/a", "#n/a", "<na>", "\\n", "undefined", "unknown", "unk", "<unk>", "missing",
     "not set", "unset", "placeholder", "?", "-", "--"]
)  # fmt: skip
DOUBTFUL_WORDS = re.compile(r"none|default|error|other|tbd|x{2,}|0+(\.0+)?|-1(\.0+)?|-?9{3,}|1970-01-01.*")
"""These are real values in some columns, so they are placeholders only where the reference hardly has them."""
LIMITS_OF_TYPES = frozenset(2.0**bits - less for bits in (8, 15, 16, 31, 32, 63) for less in (0, 1))
STAMP_WORDS = frozenset(
    ["year", "quarter", "month", "week", "weekday", "dow", "doy", "day", "dayofweek", "dayofyear", "date", "hour",
     "timestamp", "ts", "epoch", "version", "build", "release", "batch", "counter", "seq", "sequence"]
)  # fmt: skip


class Values:
    """One column on some examples, and what each of them counts for. It is of text, or of floats with no NaN."""

    def __init__(self, series: pl.Series, w: Floats) -> None:
        self.series, self.w = series, w
        self.array = series.to_numpy()  # which is the quicker to search in a small slice
        self.is_text = self.array.dtype == object

    def share(self, value: str | float | None) -> float:
        holds = np.isnan(self.array) if value is None and not self.is_text else self.array == value
        return float(self.w[holds].sum() / self.w.sum())

    def commonest(self) -> str | float | None:
        """Of those that tie, the least. None where all are null."""
        if self.series.null_count() == len(self.array):
            return None
        if self.is_text:
            counted = Counter(self.array.tolist())
            return str(min(counted.keys() - {None}, key=lambda text: (-counted[text], text)))
        levels, counts = np.unique(self.array[~np.isnan(self.array)], return_counts=True)
        return float(levels[counts.argmax()])


class Pile(NamedTuple):
    value: str | float | None
    kind: Literal["null", "placeholder", "constant"]
    before: float
    """The value's share of the reference."""
    after: float
    is_suspect: bool
    """Whether it is a fault unless other columns explain it. If not, it is one only where they contradict it."""


def is_stamp(name: str) -> bool:
    """Whether a column's name says that it dates or numbers the examples, as `day_of_week` and `appVersion` do."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return "per" not in words and not STAMP_WORDS.isdisjoint(words)


def is_placeholder_word(text: str) -> bool:
    return _bare(text) in MISSING_WORDS or bool(DOUBTFUL_WORDS.fullmatch(_bare(text)))


def pile_of(
    reference: Values, production: Values, *, stamp: bool = False, output: bool = False
) -> Pile | None:
    """The pile of nulls, or else that of production's commonest value, if it has grown enough to ask why."""
    values: list[str | float | None] = [None] if production.series.has_nulls() else []
    if (commonest := production.commonest()) is not None:
        values.append(commonest)
    piles = [pile for value in values if (pile := _pile(value, reference, production, stamp, output))]
    return max(piles, key=lambda pile: pile.is_suspect, default=None)


def _pile(
    value: str | float | None, reference: Values, production: Values, stamp: bool, output: bool
) -> Pile | None:
    before, after = reference.share(value), production.share(value)
    if output and after == 1 and before < 1 - RARE:  # a model of a rare class is stuck once it never names it
        return Pile(value, "constant", before, after, is_suspect=True)
    if after - before < (SOME if after < 1 else RARE_FLAG):
        return None
    turned = (after - before) / (1 - before)  # of the examples that would have had another value
    known = reference.series.drop_nulls()
    if value is None or _is_placeholder(value, known, before, stamp):
        is_enough = turned >= (SOME if before < RARE else MOST)
        return (
            Pile(value, "null" if value is None else "placeholder", before, after, True)
            if is_enough
            else None
        )
    if stamp or turned < MOST or known.is_empty():
        return None
    is_odd = not isinstance(value, str) and (output or _is_odd(value, known.to_numpy()))
    if is_odd and (before < RARE or turned >= NEARLY_ALL):
        return Pile(value, "constant", before, after, is_suspect=True)
    # A new value is a new country or version. A known one may be a slice that has grown.
    return Pile(value, "constant", before, after, is_suspect=False) if before and after > 0.75 else None


def _is_placeholder(value: str | float, known: pl.Series, before: float, stamp: bool) -> bool:
    if isinstance(value, str):
        is_doubtful = is_placeholder_word(value) or (not stamp and _is_word_among_numbers(value, known))
        return _bare(value) in MISSING_WORDS or (before < RARE and is_doubtful)
    others = known.filter(known != value).to_numpy()
    if not len(others):
        return False
    low, high = float(others.min()), float(others.max())
    is_far = not low - (high - low) / 2 <= value <= high + (high - low) / 2
    if value == 0:
        return before < RARE and (low > MOST_CODES if stamp else is_far or len(np.unique(others)) > 2)
    if value == -1:
        return low >= 0 and len(np.unique(others)) > 1
    is_nines = bool(re.fullmatch(r"9{2,}(\.9+)?", f"{abs(value):.15g}"))
    return (is_nines or abs(value) in LIMITS_OF_TYPES or abs(value) > 1e30) and (is_far or value < 0 <= low)


def _is_word_among_numbers(value: str, known: pl.Series) -> bool:
    """One word, such as an error's name, can make a column of numbers be read as text."""
    is_word = not any(character.isdigit() for character in value)
    return is_word and known.n_unique() > MOST_CODES and not known.cast(pl.Float64, strict=False).has_nulls()


def _is_odd(value: float, known: Floats) -> bool:
    """Whether no population would have just this number, as one may have just one code or one day."""
    levels, counts = np.unique(known, return_counts=True)
    if len(levels) <= MOST_CODES:
        are_counts = len(levels) >= FEWEST_COUNTS and counts.max() > 3 * counts.min()
        return bool(value == 0 and are_counts)
    has_moved_on = (
        value >= levels[-1] and value % 1 == 0 and not (levels % 1).any()
    )  # as a date or a counter does
    return not has_moved_on


def _bare(text: str) -> str:
    return text.casefold().strip(" ()[]_")
