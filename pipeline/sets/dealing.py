"""How units, which are examples or groups, are shared among parts so that each part has the pool's mix."""

import numpy as np

from ..measure.tallies import Floats, Ints

LONGEST_ROUND = 100_000


def turns(shares: Floats, units: int, rng: np.random.Generator) -> Ints:
    """The part that each unit of a round goes to. Any run of turns gives each part about its share.

    So units that are sorted by stratum and dealt in turn are stratified, however many strata there are.
    """
    length = max(1, min(units, LONGEST_ROUND // len(shares) * len(shares)))
    order = rng.permutation(len(shares))  # settles ties, and with them who gets the odd unit
    due = [(np.arange(int(length * shares[part]) + 2) + 0.5) / shares[part] for part in order]
    parts = np.repeat(order, [len(times) for times in due])
    return parts[np.argsort(np.concatenate(due), kind="stable")[:length]]


def place(counts: Floats, shares: Floats, rng: np.random.Generator) -> Ints:
    """The part of each group, given its examples in each stratum.

    Dealing in turn fails where a few groups are large. Here each group, the larger ones first, goes where its
    strata are furthest behind their share.
    """
    sizes = counts.sum(axis=1)
    totals = counts.sum(axis=0)
    held = np.zeros((len(shares), counts.shape[1]))
    order, parts = rng.permutation(len(shares)), np.zeros(len(counts), np.int64)
    for group in np.argsort(-sizes * rng.uniform(1, 2, len(sizes))):
        own, size = counts[group], sizes[group]
        in_strata = (held + own / 2) @ (own / totals)
        overall = (held.sum(axis=1) + size / 2) * size / totals.sum()
        parts[group] = order[np.argmin(((in_strata + overall) / shares)[order])]
        held[parts[group]] += own
    return parts
