"""Which reader a source needs, told by its content and not by its name."""

import gzip
from collections.abc import Collection

from ..config import Formats
from ..errors import BoresightError
from .columnar import Columnar
from .delimited import Delimited
from .dialect import sniff, with_header
from .files import open_bytes
from .harnesses import inspect_ai, lm_eval
from .harnesses.log import Log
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
    if source.settings.header and isinstance(table, Columnar | JsonRecords | Log):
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
            if log := inspect_ai.from_archive(source, file):
                return log
            file.seek(0)
            return Sheet.inspect(source, file.read(), formats, expected)
        start += file.read(DETECTION_BYTES - len(start))
    return _text_table(Text.inspect(source, start, formats.encoding), formats, expected)


def _text_table(text: Text, formats: Formats, expected: Collection[str]) -> Table | None:
    head = text.head()
    content = head.lstrip()
    if not content or lm_eval.is_results(text.source, content):
        return None
    if inspect_ai.is_json_log(text.source, content):
        return inspect_ai.from_json(text.source)
    if shape := json_shape(content, text.source.name):
        records = JsonRecords.inspect(text, is_document=shape == "document")
        return lm_eval.as_log(records) or records
    header = text.source.settings.header
    if not header and not formats.header_row and (trec := Trec.inspect(text, content, expected)):
        return trec
    lines = head if len(head) < HEAD_CHARACTERS else text.head(whole_lines=True)
    if header:
        return Delimited(text, with_header(lines, text.source.name, formats, header))
    dialect = sniff(lines, text.source.name, formats, expected)
    return Delimited(text, dialect) if dialect else None
