"""Whether a column's categories are now written another way, so that a model takes them all for new ones."""

import re
from typing import NamedTuple

import polars as pl

from .piles import NEARLY_ALL, SOME

_WHOLE_NUMBER = re.compile(r"0*(\d+)(\.0+)?")


class Recoded(NamedTuple):
    old: str
    new: str
    """One value as each side writes it; or where words have replaced codes, each side's commonest."""
    after: float
    """The share of production that is written the new way."""


def recoding_of(reference: pl.Series, production: pl.Series) -> Recoded | None:
    """`US` has become `us`, or `7` has become `7.0`; or words have taken the place of numbers, or the reverse."""
    if set(production.to_list()) <= {None, *reference.to_list()}:
        return None
    known, seen = reference.drop_nulls(), production.drop_nulls()
    if known.is_empty():
        return None
    olds = respelled(known, seen)
    changed = seen.filter(seen.is_in(list(olds)))
    if len(changed) >= SOME * len(production):
        return Recoded(olds[_commonest(changed)], _commonest(changed), len(changed) / len(production))
    numbers = {side.cast(pl.Float64, strict=False).count() / len(side) for side in (known, seen)}
    has_few_values = all(1 < side.n_unique() <= (1 - NEARLY_ALL) * len(side) for side in (known, seen))
    if numbers == {0, 1} and has_few_values and len(seen) >= SOME * len(production):
        return Recoded(_commonest(known), _commonest(seen), len(seen) / len(production))
    return None


def respelled(reference: pl.Series, production: pl.Series) -> dict[str, str]:
    """Production's new values that the reference has in another spelling, each with that."""
    known = set(reference.drop_nulls().unique())
    by_key = {_key(value): value for value in sorted(known)}
    new = set(production.drop_nulls().unique()) - known
    return {value: by_key[_key(value)] for value in new if _key(value) in by_key}


def _key(value: str) -> str:
    """Without case, quotes, the spaces around it, or the zeros around a whole number."""
    bare = value.strip(" \t\r\n'\"").casefold()
    number = _WHOLE_NUMBER.fullmatch(bare)
    return number[1] if number else re.sub(r"[ _-]", " ", bare)


def _commonest(values: pl.Series) -> str:
    return str(values.mode().min())
