"""Results for other programs: CSV and JSON, at full precision."""

import csv
import datetime as dt
import decimal
import io
import itertools
import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any

from ..figures import inert
from ..store.spreadsheet import as_text
from .terminal import write

_BATCH = 2000


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def dump(columns: Sequence[str], rows: Iterable[Iterable[Any]], form: Format) -> None:
    """Streams the rows to standard output."""
    lines = _json_lines(columns, rows) if form is Format.json else _csv_lines(columns, rows)
    while batch := "".join(itertools.islice(lines, _BATCH)):
        write(batch)


def plain(value: Any) -> Any:
    """A value in the types that JSON has. It has no NaN and no infinity."""
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    return value if value is None or isinstance(value, int | str) else str(value)


def _json_lines(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    opening = "[\n"
    for row in rows:
        yield opening + json.dumps(dict(zip(columns, map(plain, row), strict=True)))
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _csv_lines(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    on_screen = sys.stdout.isatty()
    for row in itertools.chain([columns], rows):
        line = io.StringIO()
        csv.writer(line).writerow(map(_csv_field, row))
        text = line.getvalue().removesuffix("\r\n")
        yield (inert(text) if on_screen else text) + "\n"


def _csv_field(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    return json.dumps(plain(value), ensure_ascii=False) if isinstance(value, bool | list | dict) else value
