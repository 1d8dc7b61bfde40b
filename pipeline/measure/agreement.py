"""Krippendorff's alpha, from sums over the votes on examples that several annotators labelled."""

from collections.abc import Sequence


def nominal_alpha(discord: float, votes_by_class: Sequence[int]) -> float | None:
    """`discord` sums, over the votes, the share of the example's other votes that differ. None if all are alike."""
    votes = sum(votes_by_class)
    unlike_pairs = votes**2 - sum(count**2 for count in votes_by_class)
    return 1 - discord * (votes - 1) / unlike_pairs if unlike_pairs else None


def interval_alpha(discord: float, votes: int, variance: float) -> float | None:
    """`discord` sums, over the votes, the mean squared distance to the example's other votes."""
    return 1 - discord / (2 * votes * variance) if variance > 0 else None
