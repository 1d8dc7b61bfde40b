"""Which reader a source needs, told by its content and not by its name."""

import gzip
from collections.abc import Collection

from ..config import Formats
from ..errors import BoresightError
from .columnar import Columnar
from .delimited import Delimited
from .dialect import sniff, with_header
from .files import open_bytes
from .json_document import json_shape
from .json_records import JsonRecords
from .source import Source, Table
from .text import DETECTION_BYTES, HEAD_CHARACTERS, Text
from .trec import Trec
from .workbook import SIGNATURES, Sheet

PARQUET = b"PAR1\x15"


def open_table(source: Source, formats: Formats, expected: Collection[str]) -> Table | None:
    """The reader of a source; None for a file with nothing in it. The `expected` names help to find a header."""
    table = _open(source, formats, expected)
    if source.settings.header and isinstance(table, Columnar | JsonRecords):
        raise BoresightError(f"{source.name} names its own columns, so it takes no `header`. Use `rename`.")
    return table


def _open(source: Source, formats: Formats, expected: Collection[str]) -> Table | None:
    if source.frame is not None:
        return Columnar.inspect(source)
    with open_bytes(source.location) as file:
        start = file.read(8)
        if start.startswith(PARQUET):
            return Columnar.inspect(source, is_gzipped=isinstance(file, gzip.GzipFile))
        if start.startswith(SIGNATURES):
            return Sheet.inspect(source, start + file.read(), formats, expected)
        start += file.read(DETECTION_BYTES - len(start))
    return _text_table(Text.inspect(source, start, formats.encoding), formats, expected)


def _text_table(text: Text, formats: Formats, expected: Collection[str]) -> Table | None:
    head = text.head()
    content = head.lstrip()
    if not content:
        return None
    if shape := json_shape(content, text.source.name):
        return JsonRecords.inspect(text, is_document=shape == "document")
    header = text.source.settings.header
    if not header and not formats.header_row and (trec := Trec.inspect(text, content, expected)):
        return trec
    lines = head if len(head) < HEAD_CHARACTERS else text.head(whole_lines=True)
    if header:
        return Delimited(text, with_header(lines, text.source.name, formats, header))
    dialect = sniff(lines, text.source.name, formats, expected)
    return Delimited(text, dialect) if dialect else None
