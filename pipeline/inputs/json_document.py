"""A JSON document, rewritten as JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

from ..errors import BoresightError, listing
from .text import Text

LARGEST_VALUE = 1 << 26
BETWEEN = re.compile(r"[\s,]*")
DECODER = json.JSONDecoder(strict=False)


def json_shape(head: str, name: str) -> Literal["lines", "document"] | None:
    """Whether a text is a JSON object to a line, or JSON laid out in another way, or not JSON."""
    first, *others = (line.strip(" \t,") for line in head.strip().split("\n", 5)[:5])
    if re.match(r"\[\s*[{\]]", head) or (first.startswith("{") and first.endswith(("{", "["))):
        return "document"
    if any(re.fullmatch(r'\{\s*".*\}', line) for line in others):
        return "lines"
    if not re.match(r'\{\s*["}]', head):
        return None
    if re.search(r"\.(jsonl|ndjson)\b", name, re.IGNORECASE):
        return "lines"
    try:
        return "lines" if _records(DECODER.decode(first), name) is None else "document"
    except (ValueError, RecursionError):
        return "document"


def as_lines(text: Text, size: int) -> Iterator[str]:
    """Blocks of JSON Lines, from an array of records or records one after another.

    One object around all the records is read whole. The json module finds where each record ends, since the streaming
    parsers refuse what people's files hold: NaN, as Python writes it, or a comma after the last record.
    """
    blocks = text.blocks(size, whole_lines=False)
    buffer = next(blocks).lstrip()
    in_array = buffer.startswith("[")
    position, count = int(in_array), 0
    while True:
        lines: list[str] = []
        try:
            while (position := _skip(buffer, position)) < len(buffer) and buffer[position] != "]":
                value, end = DECODER.raw_decode(buffer, position)
                records = None if in_array or count else _records(value, text.source.name)
                if records is None:
                    lines.append(buffer[position:end].replace("\n", " "))
                else:
                    lines += map(json.dumps, records)
                position, count = end, count + 1
            fault = "it is cut off" if in_array else ""
        except (ValueError, RecursionError) as error:
            fault = getattr(error, "msg", "it is nested too deeply")
        yield "\n".join(lines) + "\n"
        buffer, position = buffer[position:], 0
        more = next(blocks, "")
        if not more:
            break
        if len(buffer) > LARGEST_VALUE:
            raise BoresightError(
                f"{text.source.name} is not valid JSON after {count:,} records, or has one value of over "
                f"{LARGEST_VALUE:,} characters. Write it as JSON Lines, a record to a line."
            )
        buffer += more
    if buffer.strip() != ("]" if in_array else ""):
        raise BoresightError(
            f"{text.source.name} is not valid JSON after {count:,} records, at {buffer[:40]!r}: "
            f"{fault or 'there is more than the records'}. Write the file again."
        )


def _skip(buffer: str, position: int) -> int:
    match = BETWEEN.match(buffer, position)
    return match.end() if match else position


def _records(value: Any, name: str) -> list[Any] | None:
    """The records that one object holds, as APIs and pandas write them. None if it is itself a record."""
    if not isinstance(value, dict) or not value:
        return None
    if isinstance(value.get("columns"), list) and _is_list_of(value.get("data"), list):
        return [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
    lists = [key for key, inner in value.items() if inner and _is_list_of(inner, dict)]
    if len(lists) > 1:
        raise BoresightError(
            f"{name} has several lists of records: {listing(lists)}. Give each its own file."
        )
    if lists:
        return list(value[lists[0]])
    members = list(value.values())
    if _is_list_of(members, list) and len(set(map(len, members))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*members, strict=True)]
    if _is_list_of(members, dict):
        rows = dict.fromkeys(key for member in members for key in member)
        if all(key.isdecimal() for key in rows):
            return [{column: cells.get(key) for column, cells in value.items()} for key in rows]
        return [{"id": key, **record} for key, record in value.items()]
    return None


def _is_list_of(values: object, kind: type) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)
