"""Which reader a source needs, told by its content and not by its name."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import polars as pl

from ..config import Formats
from ..errors import BoresightError
from .columnar import Columnar
from .delimited import Delimited
from .json_document import is_document
from .json_records import JsonRecords
from .source import Source, Table
from .text import HEAD_BYTES, Text, open_bytes
from .trec import Trec


def open_table(source: Source, formats: Formats, expected: Collection[str]) -> Table | None:
    """None for a file with nothing in it."""
    if source.frame is not None:
        return Columnar.inspect(source)
    with open_bytes(source) as file:
        start = file.read(HEAD_BYTES)
    if start.startswith(b"PAR1"):
        return Columnar.inspect(source)
    text = Text.inspect(source, start, formats.encoding)
    head = text.head().lstrip()
    if not head:
        return None
    if head.startswith("{") or head[0] + head[1:].lstrip()[:1] in ("[{", "[]"):
        return JsonRecords.inspect(text, is_document(head))
    return Trec.inspect(text, head) or Delimited.inspect(text, formats, expected)


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turns what the libraries raise for a bad file into an error that names it."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise BoresightError(
            f"The archive {source.name} is corrupt or cut off ({error}). Copy it again."
        ) from None
    except (OSError, UnicodeError, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise BoresightError(
            f"Cannot read {source.name}: {cause.replace(source.location, source.name)}. "
            "Check that the file is whole and may be read."
        ) from None
