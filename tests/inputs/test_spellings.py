from collections import Counter

import polars as pl
import pytest
from boresight.pipeline.inputs.spellings import Spellings


@pytest.mark.parametrize(
    "cells",
    [
        ["a", "b", None] * 2000,
        ["a", "b"] * 1000 + ["a", "unseen at a glance"] + ["b"] * 3000,
        ["a"] * 5000,
        [None] * 5000,
        [None] * 2001 + ["a"] + [None] * 3000,
        [str(n % 300) for n in range(5000)],
        [],
    ],
    ids=["few", "one rare", "constant", "null", "almost null", "many", "empty"],
)
def test_levels_give_back_their_cells(cells):
    levels = Spellings.of(pl.Series(cells, dtype=pl.String))
    assert levels.distinct.gather(levels.places).to_list() == cells
    odd = pl.Series([n % 2 == 1 for n in range(len(cells))], dtype=pl.Boolean)
    assert levels.counts(odd) == Counter(cell for cell in cells[1::2] if cell is not None)
