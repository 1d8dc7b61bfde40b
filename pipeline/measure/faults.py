"""The columns that something has broken in production, as opposed to those that a new population has moved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from .columns import Drawn, DriftColumn
from .piles import MOST, SOME, Pile, Values, is_placeholder_word, is_stamp, pile_of
from .spellings import Recoded, recoding_of, respelled
from .tallies import Mask
from .uncovered import p_value_of
from .units import Rescaled, rescaling_of
from .witnesses import Testimony, testimony

LEVEL = 1e-6
"""Every column is tested in every slice each night, and a fault is never subtle."""
MOST_KINDS = 250
"""A column with more values names individuals, and a new one is no new population."""
MOST_WITNESSES = 50


class Unbounded(NamedTuple):
    """Scores that were probabilities and are no longer, or the reverse, with the shares outside [0, 1]."""

    before: float
    after: float


Fault = Pile | Recoded | Rescaled | Unbounded


@dataclass(frozen=True)
class Compared:
    """The same part of the reference and of production. The frames are `plain`."""

    reference: Drawn
    production: Drawn
    columns: Sequence[DriftColumn]
    min_n: int

    def where(self, ours: Mask, theirs: Mask) -> "Compared":
        return Compared(_rows(self.reference, ours), _rows(self.production, theirs), self.columns, self.min_n)

    @property
    def has_enough(self) -> bool:
        return min(len(self.reference.w), len(self.production.w)) >= self.min_n

    def familiar(self) -> Mask:
        """Production's examples of a kind that the reference has. A new country may rightly lack a column."""
        kept = np.ones(len(self.production.w), bool)
        for column in self.columns:
            known, seen = self._series(column)
            if not column.describes or column.kind != "category" or is_stamp(column.name):
                continue
            if known.n_unique() <= MOST_KINDS:
                new = set(seen.drop_nulls().unique()) - set(known.unique())
                new -= respelled(known, seen).keys()
                is_new = seen.is_in([value for value in new if not is_placeholder_word(value)])
                left = kept & ~is_new.fill_null(False).to_numpy()
                kept = left if left.sum() >= self.min_n else kept
        return kept

    def faults(self, wanted: Sequence[DriftColumn]) -> Iterator[tuple[DriftColumn, Fault]]:
        """A pile that is not suspect is a constant feature of which the other columns tell nothing."""
        for column in wanted if self.has_enough else ():
            if fault := self._of(column)._fault(column):
                yield column, fault

    def _of(self, column: DriftColumn) -> "Compared":
        """An output counts on the examples that its model scored."""
        known, seen = self._series(column)
        if column.describes or not (known.has_nulls() or seen.has_nulls()):
            return self
        columns = [other for other in self.columns if other.source != "output" or other == column]
        aliases = [other.alias for other in columns]
        ours, theirs = (
            replace(side, frame=side.frame[aliases]) for side in (self.reference, self.production)
        )
        narrowed = Compared(ours, theirs, columns, self.min_n)
        return narrowed.where(known.is_not_null().to_numpy(), seen.is_not_null().to_numpy())

    def _fault(self, column: DriftColumn) -> Fault | None:
        if not self.has_enough:
            return None
        known, seen = self._series(column)
        if (pile := self._pile(column)) and self._is_significant(pile.before, pile.after):
            said = self._testimony(
                column, *(side.eq_missing(pile.value).to_numpy() for side in (known, seen))
            )
            # A new population may well have a value that was common already.
            is_open = said == "unknown" or (said == "moved" and pile.before < MOST)
            if said == "overwritten" or (pile.is_suspect and is_open):
                return pile._replace(is_suspect=True)
            if is_open and pile.after == 1 and column.source == "feature":
                return pile
        if is_stamp(column.name):
            return None
        if not known.dtype.is_numeric():
            recoded = recoding_of(known, seen) if column.describes else None
            return recoded if recoded and self._is_significant(0.0, recoded.after) else None
        ours, theirs = known.to_numpy(), seen.to_numpy()
        outside = Unbounded(*(float(((x < 0) | (x > 1)).mean()) for x in (ours, theirs)))
        is_score = column.source == "output" and column.alias.startswith("score")
        if rescaled := rescaling_of(ours, theirs):
            had, has = ((abs(x) >= rescaled.low) & (abs(x) <= rescaled.high) for x in (ours, theirs))
            # A class that gets ten times as rare makes its probabilities ten times as small.
            is_prior = is_score and not any(outside) and not rescaled.conversion.is_huge
            is_real = self._is_significant(had.mean(), has.mean())
            if is_real and not is_prior and self._testimony(column, had, has) != "genuine":
                return rescaled
        if is_score and min(outside) == 0 and max(outside) >= SOME and self._is_significant(*sorted(outside)):
            return outside
        return None

    def _series(self, column: DriftColumn) -> tuple[pl.Series, pl.Series]:
        return self.reference.frame[column.alias], self.production.frame[column.alias]

    def _pile(self, column: DriftColumn) -> Pile | None:
        known, seen = self._series(column)
        ours, theirs = Values(known, self.reference.w), Values(seen, self.production.w)
        is_output = column.source == "output"
        return pile_of(ours, theirs, stamp=not is_output and is_stamp(column.name), output=is_output)

    def _is_significant(self, before: float, after: float) -> bool:
        n, m = self.reference.effective, self.production.effective
        return p_value_of(after, before * n, n, m) < LEVEL

    @cached_property
    def _sound(self) -> list[DriftColumn]:
        """Columns that break together would vouch for each other. An output follows a broken feature."""
        others = (column for column in self.columns if column.source != "output")
        sound = [column for column in others if not ((pile := self._pile(column)) and pile.is_suspect)]
        return sorted(sound, key=lambda column: column.source == "feature")[:MOST_WITNESSES]

    def _testimony(self, suspect: DriftColumn, had: Mask, has: Mask) -> Testimony:
        return testimony([self._series(column) for column in self._sound if column != suspect], had, has)


def plain(drawn: Drawn, columns: Sequence[DriftColumn], most: int) -> Drawn:
    """The first rows, with each column as numbers or as text. An embedding stands as the sum of its magnitudes."""

    def values(column: DriftColumn) -> pl.Expr:
        own = pl.col(column.alias)
        if column.kind == "vector":
            return own.list.eval(pl.element().abs()).list.sum().fill_nan(None)
        if column.kind == "coded":
            names = dict(enumerate(column.levels))
            return own.cast(pl.Int64).replace_strict(names, default=None, return_dtype=pl.String)
        return own.cast(pl.Float64).fill_nan(None) if column.kind == "number" else own.cast(pl.String)

    groups = None if drawn.groups is None else drawn.groups[:most]
    return Drawn(drawn.frame.head(most).select(map(values, columns)), drawn.w[:most], groups)


def _rows(drawn: Drawn, kept: Mask) -> Drawn:
    return Drawn(
        drawn.frame.filter(kept), drawn.w[kept], None if drawn.groups is None else drawn.groups[kept]
    )
