"""Recognises a full disk, in whichever error a library reports it."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import BoresightError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FullDisk(BoresightError):
    """There is no room to write."""


def full_disk(error: BaseException | None) -> FullDisk | None:
    """The error to show, where this one, or one that led to it, is for lack of room."""
    while error and not isinstance(error, FullDisk):
        # DuckDB, Polars and Spark keep only the system's words. Our own messages may quote a user's.
        if not isinstance(error, BoresightError):
            for line in str(error).splitlines():
                if any(os.strerror(number) in line for number in _NO_ROOM):
                    return FullDisk(
                        f"The disk is full, or a quota or a limit on file size is reached ({line.strip()[:300]}). "
                        "Free some space, or write to another disk with --work-dir, --store or --out. "
                        "`boresight prune` drops old runs."
                    )
        error = error.__cause__ or error.__context__
    return error if isinstance(error, FullDisk) else None


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if full := full_disk(error):
            raise full from None
        raise
