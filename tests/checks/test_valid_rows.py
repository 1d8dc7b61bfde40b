"""The schemas, on a few cells."""

import polars as pl
import pytest
from boresight.checks import schemas
from boresight.checks.valid_rows import BINARY, REGRESSION, RETRIEVAL


@pytest.mark.parametrize(
    ("expect", "cells", "bad", "reason"),
    [
        (BINARY["label"], [7, None, 9], [2], "is not one of the classes"),
        (BINARY["probability"], [0.0, 1.0, 1.01, -0.1], [2, 3], "is not a probability, from 0 to 1"),
        (REGRESSION["label"], [-5.0, None, float("inf")], [2], "is infinite, or beyond 1e+30"),
        (REGRESSION["weight"], [0.0, -1.0], [1], "is not a weight: a finite number, 0 or more"),
        (RETRIEVAL["item"], ["d1", None], [1], "is missing"),
    ],
)
def test_a_cell_that_is_not_as_expected_fails(expect, cells, bad, reason):
    failed = schemas.failures(pl.DataFrame({"x": cells}), {"x": expect}, {}, classes=(7, 8))
    assert sorted(failed.rows()) == [(index, "x", reason) for index in bad]


def test_a_cell_is_missing_only_where_it_is_needed():
    batch = pl.DataFrame({"label": [1, None, 1], "weight": [None, None, 2.0]})
    failed = schemas.failures(batch, {"weight": BINARY["weight"]}, {"weight": pl.col("label").is_not_null()})
    assert failed.rows() == [(0, "weight", "is missing")]


def test_probabilities_are_all_there_and_add_up():
    batch = pl.DataFrame({"a": [0.3, 0.3, 0.3], "b": [0.68, 0.5, None]})
    failed = schemas.distribution_failures(batch, ["a", "b"], pl.col("a").is_not_null(), "total")
    assert sorted(failed.rows()) == [(1, "total", "do not add up to 1"), (2, "b", "is missing")]
