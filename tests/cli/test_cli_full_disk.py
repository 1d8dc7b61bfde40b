"""A full disk is called a full disk, whichever library meets it."""

import errno
import io
import os
from unittest import mock

import duckdb
import polars as pl
import pytest
from boresight.pipeline import BoresightError
from boresight.pipeline.cli.failure import explain
from projects import run_project

NO_SPACE = os.strerror(errno.ENOSPC)
WRITE = pl.DataFrame.write_parquet


class FullFile(io.RawIOBase):
    def write(self, _):
        raise OSError(errno.ENOSPC, NO_SPACE)


def test_polars_meets_it_while_staging(tmp_path):
    with (
        mock.patch.object(pl.DataFrame, "write_parquet", lambda frame, *_, **__: WRITE(frame, FullFile())),
        pytest.raises(BoresightError, match=r"^The disk is full"),
    ):
        run_project(tmp_path, {"label": [0, 1], "prediction": [0, 1]})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "cause",
    [
        OSError(errno.EDQUOT, os.strerror(errno.EDQUOT)),
        duckdb.IOException(f'IO Error: Could not write file "spill": {NO_SPACE}'),
        pl.exceptions.ComputeError(f"parquet: underlying IO error: {NO_SPACE} (os error 28)"),
    ],
)
def test_the_command_line_names_it_even_under_another_error(cause):
    blamed = BoresightError("Cannot read dev.csv.")
    blamed.__context__ = cause
    assert explain(cause).startswith("The disk is full")
    assert explain(blamed) == explain(cause)


def test_a_users_own_words_are_no_full_disk():
    message = f"The label {NO_SPACE!r} is not a class."
    assert explain(BoresightError(message)) == message
