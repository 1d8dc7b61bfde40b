"""The share of production that has no counterpart in a reference set.

Any finite set misses a little of what it was drawn from, so each share is tested against that.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ...checks.figures import PLAIN
from .columns import Drawn, DriftColumn
from .late import IMPORTING
from .tallies import Floats

MOST_NAMED = 3
TOP_ROWS = 6
TIMES_THE_USUAL = 4


class Uncovered(NamedTuple):
    share: float
    p_value: float
    part: str
    """Which examples, in words that follow "those where"."""
    column: DriftColumn | None = None


def by_column(
    reference: Drawn, production: Drawn, columns: Sequence[DriftColumn], alpha: float
) -> list[Uncovered]:
    """The columns with a significant share, the largest first. The parts of one column are disjoint, and add up."""
    found = []
    for column in columns:
        of_kind = _of_numbers if column.kind == "number" else _of_categories
        # A column has up to three parts, and the joint share is tested beside them.
        parts = [
            part
            for part in of_kind(reference, production, column)
            if part.share > 0 and part.p_value * (3 * len(columns) + 1) < alpha
        ]
        if parts:
            share, p_value = min(sum(part.share for part in parts), 1.0), min(part.p_value for part in parts)
            named = [part.part for part in parts if part.share > share / 20]
            words = f"{column.name!r} is {', or '.join(named)}"
            found.append(Uncovered(share, p_value, words, column))
    return sorted(found, key=lambda uncovered: -round(uncovered.share, 12))


def p_value_of(share: float, by_chance: float, n: float, m: float) -> float:
    """Fisher's test of a share of production's `m` examples against a count of the reference's `n`."""
    with IMPORTING:
        from scipy import stats

    n, m = max(round(n), 1), max(round(m), 1)
    seen, by_chance = round(share * m), min(round(by_chance), n)
    return float(stats.hypergeom.cdf(by_chance, n + m, seen + by_chance, n)) if seen else 1.0


def _of_numbers(reference: Drawn, production: Drawn, column: DriftColumn) -> Iterator[Uncovered]:
    known, values = (side.frame[column.alias].cast(pl.Float64).to_numpy() for side in (reference, production))
    shares, sizes = production.shares, (reference.effective, production.effective)

    def part(share: float, by_chance: int, words: str, tries: int = 1) -> Uncovered:
        return Uncovered(float(share), p_value_of(share, by_chance, *sizes) * tries, words)

    if not np.isnan(known).any():
        yield part(shares[np.isnan(values)].sum(), 0, "missing")
    edges = np.unique(known[~np.isnan(known)])
    if not len(edges):
        yield part(shares[~np.isnan(values)].sum(), 0, "given")
        return
    order = np.argsort(values)  # nulls come last
    values, reached = values[order], np.append(0.0, shares[order].cumsum())
    before, through = (reached[np.searchsorted(values, edges, side)] for side in ("left", "right"))
    below, above = before[0], reached[np.count_nonzero(~np.isnan(values))] - through[-1]
    lowest, highest = map(PLAIN.apart(edges[0], edges[-1]).cell, (edges[0], edges[-1]))
    ends = ((below, f"below {lowest}"), (above, f"above {highest}"))
    yield part(below + above, 1, " or ".join(words for share, words in ends if share > (below + above) / 20))
    if len(gaps := (before[1:] - through[:-1]).round(12)):
        at = int(gaps.argmax())
        start, end = map(PLAIN.apart(*edges[at : at + 2]).cell, edges[at : at + 2])
        yield part(gaps[at], 0, f"between {start} and {end}", len(gaps))


def _of_categories(reference: Drawn, production: Drawn, column: DriftColumn) -> Iterator[Uncovered]:
    """Good and Turing: the share of values seen once is the share of new values to expect with no shift."""
    known, values = (_by_value(side, column) for side in (reference, production))
    unseen = values.join(known, "value", "anti", nulls_equal=True)
    if not unseen.height:
        return
    share = float(unseen["share"].to_numpy().sum())
    once, twice = (float(known.filter(seen=times)["share"].to_numpy().sum()) for times in (1, 2))
    if once > 1 - 1e-9:  # as with ids: every value is new, here as there
        return
    # The count of values seen once varies more than a binomial count: those seen twice might have been among them.
    n = reference.effective
    n *= (once * n + 1) / ((once + twice) * n + 1)
    p_value = p_value_of(share, once * n + 1, n, production.effective)
    names = [_spelled(value, column) for value in unseen["value"].head(MOST_NAMED)]
    more = f" or one of {unseen.height - MOST_NAMED:,} other new values" if unseen.height > MOST_NAMED else ""
    yield Uncovered(1 - (1 - share) / (1 - once), p_value, " or ".join(names) + more)


def _by_value(side: Drawn, column: DriftColumn) -> pl.DataFrame:
    """Each value's share, the largest first, and in how many examples or groups it was seen."""
    units = np.arange(len(side.w)) if side.groups is None else side.groups
    rows = pl.DataFrame({"value": side.frame[column.alias], "share": side.shares, "seen": units})
    grouped = rows.group_by("value").agg(pl.col("share").sum(), pl.col("seen").n_unique())
    return grouped.sort(-pl.col("share").round(12), "value")


def _spelled(value: str | int | None, column: DriftColumn) -> str:
    if value is None:
        return "missing"
    return repr(column.levels[int(value)] if column.levels else str(value)[:60])


def above_the_reference(
    scores: Sequence[Floats], folds: Sequence[Floats], reference: Drawn, production: Drawn
) -> tuple[float, float]:
    """The share of production that scores above all of the reference in its fold, and its p-value.

    Where a known slice has only grown, about as much lies above the reference's top row as between any two of the
    next. So that much is taken off, and a share that is not several times as much counts for nothing.
    """
    share = usual = 0.0
    for fold in np.unique(folds[0]):
        ours, theirs = np.sort(scores[0][folds[0] == fold]), scores[1][folds[1] == fold]
        shares, cut = production.shares[folds[1] == fold], ours[-min(TOP_ROWS, len(ours))]
        share += float(shares[theirs > ours[-1]].sum())
        usual += float(shares[(theirs >= cut) & (theirs <= ours[-1])].sum() / (ours >= cut).sum())
    if share <= TIMES_THE_USUAL * usual:
        return 0.0, 1.0
    return share - usual, p_value_of(share, 1, reference.effective, production.effective)
