"""Where the bins of scores are cut, so that AUC from the bins keeps its bound."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..measure.ranking import binning_error
from ..measure.tallies import Floats, Ranks

MOST_ERROR = 1e-4
BINS = 8192
PIECES = 32
PARTS = BINS // PIECES
"""Scores are cut into pieces at quantiles, and each piece into parts of equal width."""
MOST_IN_A_BIN = 8 / BINS
"""Finding a score's piece takes time, so fewer pieces of more parts serve while no bin has a larger share."""


class Knot(NamedTuple):
    """Where a piece begins, and how many of its parts fit in one unit of the values."""

    low: float
    scale: float


@dataclass(frozen=True)
class Binned:
    """A tally of scores, with the highest score of each bin. `ranks.score` is the lowest."""

    ranks: Ranks
    highest: Floats

    @property
    def sides(self) -> tuple[tuple[Floats, Floats], ...]:
        """Positives and negatives: weighted, and then unweighted. The bound holds for both."""
        ranks = self.ranks
        return (ranks.positive, ranks.negative), (ranks.positive_s, ranks.negative_s)

    @property
    def is_close(self) -> bool:
        mixed = self.ranks.score < self.highest
        return not mixed.any() or all(binning_error(*side, mixed) <= MOST_ERROR for side in self.sides)

    def finer(self, edges: Floats) -> Floats:
        """More edges: at the slice's own quantiles, and around each bin that adds most to the error."""
        ranks, mixed = self.ranks, self.ranks.score < self.highest
        harm = sum(pos * neg / (pos.sum() * neg.sum() or 1) for pos, neg in self.sides) * mixed
        worst = np.argsort(-np.round(harm, 12), kind="stable")[:PIECES]
        quantiles = _edges(ranks.score[::-1], self.highest[::-1], _mass(*self.sides[1])[::-1], PIECES)
        low, high = ranks.score[worst], np.nextafter(self.highest[worst], np.inf)
        # The geometric middle halves a bin whose scores span many powers of ten.
        middle = np.clip(np.sign(low + high) * np.sqrt(np.abs(low)) * np.sqrt(np.abs(high)), low, high)
        return np.unique([*edges, *quantiles, *low, *middle, *high])


def _mass(positive: Floats, negative: Floats) -> Floats:
    """Shares in which both classes count alike, so that a rare one gets its share of the bins."""
    mass = positive / (positive.sum() or 1) + negative / (negative.sum() or 1) + 1e-9 / max(len(positive), 1)
    return np.asarray(mass / mass.sum())


def fewest_edges(scores: Floats, positive: Floats, negative: Floats) -> Floats:
    """The edges of as few pieces as keep bins small, from a sample's rising scores and each class's weights."""
    if not len(scores):
        return np.array([0.0, 1.0])
    mass = _mass(positive, negative)
    for pieces in (2, 4, 8, 16):
        edges = _edges(scores, scores, mass, pieces)
        bins = np.interp(scores, edges, np.arange(len(edges)) * _parts(edges)).astype(np.int64)
        if np.round(np.bincount(bins, mass).max(), 9) <= MOST_IN_A_BIN:
            return edges
    return _edges(scores, scores, mass, PIECES)


def _edges(lowest: Floats, highest: Floats, mass: Floats, pieces: int) -> Floats:
    """Edges that cut rising scores, or bins of them, into pieces of about equal mass."""
    chosen = np.searchsorted(np.round(np.cumsum(mass), 9), np.arange(pieces) / pieces)
    # A score that fills a whole piece, as a tie can, gets a piece of its own.
    crowded = chosen[1:][lowest[chosen[1:]] == lowest[chosen[:-1]]]
    return np.unique([*lowest[chosen], *np.nextafter([*highest[crowded], highest[-1]], np.inf)])


def _parts(edges: Floats) -> int:
    return max(PARTS, BINS // (len(edges) - 1))


class Target(NamedTuple):
    """A class, the column that scores it, and the edges of that column's pieces. An exact tally needs no edges."""

    number: int
    column: str
    edges: Floats = np.empty(0)

    @property
    def parts(self) -> int:
        return _parts(self.edges)

    @property
    def knots(self) -> list[Knot]:
        pieces = itertools.pairwise(self.edges.tolist())
        return [Knot(low, self.parts / max(high - low, 1e-250)) for low, high in pieces]
