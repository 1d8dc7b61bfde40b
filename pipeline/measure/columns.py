"""The columns by which two datasets are compared, and the rows that stand for each."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from .tallies import Floats, Ints, Mask


class DriftColumn(NamedTuple):
    name: str
    alias: str
    kind: Literal["number", "category", "coded", "vector"]
    source: Literal["feature", "segment", "tag", "output", "label", "measure"]
    levels: tuple[str, ...] = ()
    """The names of a coded column's values, which count from 0."""

    @property
    def describes(self) -> bool:
        """Whether it tells of the example itself, and not of its answer."""
        return self.source not in ("output", "label", "measure")


@dataclass(frozen=True)
class Drawn:
    """A bounded sample of a dataset."""

    frame: pl.DataFrame
    w: Floats
    """What each row counts for in the dataset's distribution; above 0."""
    groups: Ints | None = None

    @property
    def shares(self) -> Floats:
        return self.w / float(self.w.sum())

    def take(self, which: Mask) -> "Drawn":
        """Some rows' weights and groups, without their columns."""
        return Drawn(pl.DataFrame(), self.w[which], None if self.groups is None else self.groups[which])

    @property
    def effective(self) -> float:
        """Kish's size, with each group taken for one example."""
        shares = self.shares if self.groups is None else np.bincount(self.groups, self.shares)
        return 1 / float(shares @ shares)
