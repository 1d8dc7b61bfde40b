"""Which reader a source needs, told by its content and not by its name."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager

import polars as pl

from ..config import Formats
from ..errors import BoresightError
from . import s3
from .columnar import Columnar
from .delimited import Delimited
from .dialect import sniff
from .json_document import json_shape
from .json_records import JsonRecords
from .source import Source, Table
from .text import DETECTION_BYTES, HEAD_CHARACTERS, Text, open_bytes
from .trec import Trec
from .workbook import SIGNATURES, Sheet

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")


def open_table(source: Source, formats: Formats, expected: Collection[str]) -> Table | None:
    """None for a file with nothing in it."""
    if source.frame is not None or (source.is_remote and source.location.lower().endswith(PARQUET_SUFFIXES)):
        return Columnar.inspect(source)
    if source.is_remote:
        return _text_table(Text(source, "utf-8"), formats, expected)
    with open_bytes(source) as file:
        start = file.read(8)
        if start.startswith(b"PAR1\x15"):
            return Columnar.inspect(source)
        if start.startswith(SIGNATURES):
            return Sheet.inspect(source, start + file.read(), formats, expected)
        start += file.read(DETECTION_BYTES - len(start))
    return _text_table(Text.inspect(source, start, formats.encoding), formats, expected)


def _text_table(text: Text, formats: Formats, expected: Collection[str]) -> Table | None:
    head = text.head()
    if text.source.is_remote and "\0" in head:
        raise BoresightError(f"Cannot read {text.source.name}: {s3.UNREADABLE}")
    content = head.lstrip()
    if not content:
        return None
    if shape := json_shape(content, text.source.name):
        return JsonRecords.inspect(text, is_document=shape == "document")
    if not formats.header_row and (trec := Trec.inspect(text, content)):
        return trec
    lines = head if len(head) < HEAD_CHARACTERS else text.head(whole_lines=True)
    dialect = sniff(lines, text.source.name, formats, expected)
    return Delimited(text, dialect) if dialect else None


def reading(source: Source) -> AbstractContextManager[None]:
    """Turns what the libraries raise for a bad file into an error that names it."""
    return s3.requests(source.name) if source.is_remote else _local_errors(source)


@contextmanager
def _local_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise BoresightError(
            f"The archive {source.name} is corrupt or cut off ({error}). Copy it again."
        ) from None
    except pl.exceptions.PanicException:
        raise BoresightError(f"Cannot read {source.name}: it is corrupt. Write or copy it again.") from None
    except (OSError, UnicodeError, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise BoresightError(
            f"Cannot read {source.name}: {cause.replace(source.location, source.name)}. "
            "Check that the file is whole and may be read."
        ) from None
