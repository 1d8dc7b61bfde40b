"""Notices a file that is replaced or removed during a run, which opens it many times."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from ..errors import BoresightError
from . import files
from .source import Source

END_BYTES = 1 << 16


@dataclass(frozen=True)
class Stamp:
    """What tells one version of a file from another. A frame has none."""

    size: int = 0
    revision: object = None
    ends: int | None = None
    """A checksum of a local file's first and last bytes."""

    @classmethod
    def of(cls, source: Source) -> Self:
        if source.frame is not None:
            return cls()
        with files.reading(source.location, source.name):
            try:
                size, revision = files.revision(source.location)
                return cls(size, revision, None if source.is_remote else _ends(source.location, size))
            except FileNotFoundError:
                raise BoresightError(
                    f"{source.name} vanished while it was being read. Run again once the inputs are in place."
                ) from None

    def check(self, source: Source) -> None:
        """Stops unless the file is as it was. A log that has only grown is the same version, with more rows."""
        now = self.of(source)
        if now == self:
            return
        if now.size > self.size and not source.is_remote:
            with files.reading(source.location, source.name):
                if _ends(source.location, self.size) == self.ends:
                    return
        raise BoresightError(
            f"{source.name} changed while it was being read. Run again once it is written, or give each "
            "version a name of its own."
        )


@contextmanager
def unchanged(source: Source, stamp: Stamp) -> Iterator[None]:
    """Reads the source as `files.reading` does. If it has changed, that is the error, whatever else went wrong."""
    try:
        with files.reading(source.location, source.name):
            yield
    except Exception:
        stamp.check(source)
        raise
    stamp.check(source)


def _ends(path: str, size: int) -> int:
    length = min(size, END_BYTES)
    with open(path, "rb") as file:
        first = file.read(length)
        file.seek(size - length)
        return zlib.crc32(first + file.read(length))
