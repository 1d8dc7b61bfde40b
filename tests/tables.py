"""Compares the tables of two runs."""

import polars as pl
from polars.testing import assert_frame_equal

ABOUT_THE_RUN = ("run_id", "started_at", "seconds", "timings", "engine", "config")


def assert_same_tables(a, b, but=()):
    """Values to 1e-9 and types, in any order of rows. `but` names tables and columns to leave out."""
    for name in a.tables.keys() - set(but):
        left, right = (result.tables[name].drop(*ABOUT_THE_RUN, *but, strict=False) for result in (a, b))
        order = [pl.exclude(pl.Float64), pl.col(pl.Float64).round_sig_figs(6)]
        try:
            assert_frame_equal(left.sort(order), right.sort(order), rel_tol=1e-9, abs_tol=1e-11)
        except AssertionError as error:
            raise AssertionError(f"{name}: {error}") from None
