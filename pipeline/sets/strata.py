"""Strata within which the labelled examples look like production, so that matching their sizes matches the whole.

Only a significant difference makes a stratum: a needless one would cost labels, though it could not bias the sets.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import chdtri

from ..measure.boosting import Inputs, inputs_of
from ..measure.columns import Drawn, DriftColumn
from ..measure.domain import classify
from ..measure.tallies import Ints

MOST_FITTED = 20_000
"""Rows of each source."""
MOST_LEAVES = 200
FEWEST_IN_A_LEAF = 20
CUT_LEVEL = 0.001
"""The significance that the best cut of any column must reach, as if each column had one cut."""
SCORE_LEVEL = 0.01
SCORE_BINS = 8
_LARGEST = 1e30


def strata_of(
    reused: pl.DataFrame, target: pl.DataFrame, columns: Sequence[DriftColumn]
) -> tuple[Ints, Ints]:
    """The stratum of each labelled candidate, and of each row of production's sample."""
    sides = Drawn(reused, reused["s"].to_numpy()), Drawn(target, target["s"].to_numpy())
    inputs = inputs_of(*sides, columns if reused.height else [])
    if not inputs.columns:
        return np.zeros(reused.height, np.int64), np.zeros(target.height, np.int64)
    leaves = _leaves(reused, target, inputs)
    return inputs.sides(leaves * SCORE_BINS + _score_bins(sides, inputs, leaves))


def _leaves(reused: pl.DataFrame, target: pl.DataFrame, inputs: Inputs) -> Ints:
    """Each row's leaf in a decision tree that tells production and each labelled source apart."""
    from sklearn.tree import DecisionTreeClassifier

    x = np.column_stack(inputs.values).clip(-_LARGEST, _LARGEST)
    x -= np.nanmedian(x, axis=0)  # the tree works in single precision
    rows = pl.concat(
        [
            reused.select(pl.col("source").rank("dense").cast(pl.Int64), "u", "s"),
            target.select(pl.lit(0, pl.Int64).alias("source"), "u", "s"),
        ]
    ).with_row_index()
    fitted = rows.filter(pl.col("u").rank("ordinal").over("source") <= MOST_FITTED).with_columns(
        s=pl.col("s") * (pl.col("s").sum() / pl.col("s").pow(2).sum()).over("source")  # to Kish's size
    )
    # A cut's gain in entropy, in bits per unit of weight, is a likelihood-ratio statistic rescaled.
    significant = chdtri(fitted["source"].n_unique() - 1, CUT_LEVEL / x.shape[1])
    tree = DecisionTreeClassifier(
        criterion="entropy",
        min_samples_leaf=FEWEST_IN_A_LEAF,
        max_leaf_nodes=MOST_LEAVES,
        min_impurity_decrease=significant / (2 * np.log(2) * fitted["s"].sum()),
        random_state=0,
    )
    tree.fit(x[fitted["index"].to_numpy()], fitted["source"].to_numpy(), fitted["s"].to_numpy())
    return np.asarray(tree.apply(x), np.int64)


def _score_bins(sides: tuple[Drawn, Drawn], inputs: Inputs, leaves: Ints) -> Ints:
    """Each row's bin of the domain classifier's score, where that can still tell the sides apart within the leaves.

    It sees a shift that is spread thinly over many columns, which no single cut shows.
    """
    own = inputs.sides(leaves)
    shares = [np.bincount(at, side.shares, leaves.max() + 1) for at, side in zip(own, sides, strict=True)]
    overlap = np.minimum(*shares) + 1e-12
    matched = [
        Drawn(side.frame, side.w * overlap[at] / share[at])
        for side, at, share in zip(sides, own, shares, strict=True)
    ]
    domain = classify(matched[0], matched[1], inputs)
    if domain is None or domain.shift().p_value > SCORE_LEVEL:
        return np.zeros(len(leaves), np.int64)
    w = np.concatenate([side.shares for side in matched])
    edges = np.quantile(
        domain.scores, np.arange(1, SCORE_BINS) / SCORE_BINS, weights=w, method="inverted_cdf"
    )
    return np.searchsorted(edges, domain.scores)
