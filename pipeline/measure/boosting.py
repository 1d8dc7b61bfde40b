"""Cross-fitted gradient boosting on the rows of two datasets."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from .columns import Drawn, DriftColumn
from .distances import LARGEST
from .late import IMPORTING
from .tallies import Floats, Ints, Mask

MOST_CATEGORIES = 250
PRIOR_ROWS = 10
COMPONENTS = 24
"""An embedding is cut down to its first principal components."""
MOST_FOR_COMPONENTS = 4000
MOST_PREDICTED = 2_000_000
"""The values that are copied for the trees at once."""


@dataclass(frozen=True)
class Inputs:
    """The reference's rows, and then the other dataset's, as numbers."""

    values: list[Floats]
    """Column by column, so that several choices of columns can share them."""
    columns: list[DriftColumn]
    """Where each of `values` comes from."""
    is_other: Mask
    fold: Ints
    """0 or 1. Rows that share an id or a group share a fold, so that nothing is learnt by heart."""

    def sides(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return values[~self.is_other], values[self.is_other]

    def only(self, kept: Sequence[bool]) -> Self:
        values, columns = itertools.compress(self.values, kept), itertools.compress(self.columns, kept)
        return replace(self, values=list(values), columns=list(columns))

    def rows(self, places: Ints) -> Floats:
        """Some rows, as a matrix."""
        x = np.empty((len(self.values), len(places)))
        for column, values in zip(x, self.values, strict=True):
            column[:] = values[places]
        return x.T


def inputs_of(
    reference: Drawn,
    other: Drawn,
    columns: Sequence[DriftColumn],
    known: dict[DriftColumn, list[Floats]] | None = None,
) -> Inputs:
    """Columns that never vary are left out. `known` keeps each column's numbers, for later calls on these rows."""
    known = {} if known is None else known
    for column in columns:
        if column not in known:
            both = pl.concat([side.frame[column.alias] for side in (reference, other)])
            known[column] = [
                values
                for values in _encoded(both, column)
                if not np.isnan(values).all() and not (values == values[0]).all()
            ]
    parts = [(column, values) for column in columns for values in known[column]]
    is_other = np.repeat([False, True], [len(reference.w), len(other.w)])
    fold = np.concatenate([_fold(side.frame) for side in (reference, other)])
    return Inputs([values for _, values in parts], [column for column, _ in parts], is_other, fold)


def _fold(frame: pl.DataFrame) -> Ints:
    if "grp" in frame.columns:
        return (frame["grp"].hash(0) % 2).cast(pl.Int64).to_numpy()
    return ((frame["u"] * 2**30).cast(pl.Int64) % 2).to_numpy()


def _encoded(values: pl.Series, column: DriftColumn) -> Iterator[Floats]:
    if column.kind == "vector":
        yield from _components(values)
    elif column.kind == "number":
        yield values.cast(pl.Float64).to_numpy().clip(-LARGEST, LARGEST)
    else:  # the commonest values, null among them, have a code each, and the rest share one
        rows = values.to_frame("value")
        counts = rows.group_by("value").len().filter(pl.col("len") > 1)
        common = counts.sort("len", "value", descending=[True, False]).head(MOST_CATEGORIES).with_row_index()
        coded = rows.join(common, "value", "left", nulls_equal=True, maintain_order="left")
        yield coded["index"].fill_null(MOST_CATEGORIES).cast(pl.Float64).to_numpy()


def _components(vectors: pl.Series) -> Iterator[Floats]:
    """A vector of another length than the commonest counts as null, and its length tells it apart."""
    with IMPORTING:
        from sklearn.utils.extmath import randomized_svd

    lengths = vectors.list.len().fill_null(0).to_numpy()
    yield lengths.astype(float)
    if not lengths.any():
        return
    width = int(np.bincount(lengths[lengths > 0]).argmax())
    whole = lengths == width
    x = np.nan_to_num(vectors.filter(whole).list.to_array(width).to_numpy(), posinf=0.0, neginf=0.0)
    if width > COMPONENTS:
        x -= x.mean(axis=0)
        with _threads().limit(limits=1):
            axes = randomized_svd(x[:: len(x) // MOST_FOR_COMPONENTS + 1], COMPONENTS, random_state=0)[2]
            # What the axes leave out can still show in the length.
            x = np.column_stack([x @ axes.T, np.linalg.norm(x, axis=1)])
    for values in x.T:
        filled = np.full(len(vectors), np.nan)
        filled[whole] = values
        yield filled


class Boosted:
    """A regression on some rows. It runs on one thread, which makes it repeatable, and no slower on a busy machine."""

    def __init__(self, inputs: Inputs, rows: Ints, target: Floats) -> None:
        with IMPORTING:
            from sklearn.ensemble import HistGradientBoostingRegressor

        x = inputs.rows(rows)
        self.given: Mask = np.asarray(~np.isnan(x).all(axis=0))
        self.mean, self.scale, self.model = float(target.mean()), float(target.std()), None
        self.means: dict[int, Floats] = {}
        if not self.given.any() or np.ptp(target) == 0:
            return
        target = (target - self.mean) / self.scale
        # A category stands as its rows' mean target: trees then split it as well as by subsets, in a third of the time.
        self.means = {
            place: _shrunk_means(x[:, place].astype(np.int64), target)
            for place, column in enumerate(inputs.columns)
            if column.kind in ("category", "coded")
        }
        leaves = int(np.clip(len(rows) // 500, 6, 24))
        self.model = HistGradientBoostingRegressor(
            max_iter=6 + leaves,
            learning_rate=0.25,
            max_leaf_nodes=leaves,
            min_samples_leaf=int(np.clip(len(rows) // 50, 5, 100)),
            max_bins=127,
            early_stopping=False,
            random_state=0,
        )
        with _threads().limit(limits=1):
            self.model.fit(self.encoded(x), target)

    def predict(self, inputs: Inputs, rows: Ints) -> Floats:
        batches = np.array_split(rows, len(rows) * len(inputs.values) // MOST_PREDICTED + 1)
        return np.concatenate([self.predict_encoded(self.encoded(inputs.rows(own))) for own in batches])

    def predict_encoded(self, x: Floats) -> Floats:
        if self.model is None or not len(x):
            return np.full(len(x), self.mean)
        with _threads().limit(limits=1):
            return np.asarray(self.mean + self.scale * self.model.predict(x))

    def encoded(self, x: Floats) -> Floats:
        """A copy of the `given` columns, as the trees take them."""
        x = x.copy()
        for place, means in self.means.items():
            x[:, place] = means[x[:, place].astype(np.int64)]
        return x if self.given.all() else np.ascontiguousarray(x[:, self.given])


def _shrunk_means(codes: Ints, target: Floats) -> Floats:
    size = MOST_CATEGORIES + 1
    return np.asarray(np.bincount(codes, target, size) / (np.bincount(codes, minlength=size) + PRIOR_ROWS))


@functools.cache
def _threads() -> ThreadpoolController:
    """Made after scikit-learn has loaded its libraries, and once, since finding them is slow."""
    with IMPORTING:
        import sklearn.ensemble  # noqa: F401

        return ThreadpoolController()
