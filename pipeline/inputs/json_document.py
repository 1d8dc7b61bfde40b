"""A JSON document, rewritten as JSON Lines."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import json_stream
from json_stream.select_tokenizer import default_tokenizer
from json_stream.tokenizer import TokenType

from ..errors import BoresightError, listing
from .text import SMALL_BLOCK, Text

LARGEST_VALUE = 1 << 26
COMMA = (TokenType.OPERATOR, ",")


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
        return "lines" if _records(json.loads(first, strict=False), name) is None else "document"
    except (ValueError, RecursionError):
        return "document"


def as_lines(text: Text, size: int) -> Iterator[str]:
    """Blocks of JSON Lines of about `size` characters, from an array of records or records one after another."""
    lines: list[str] = []
    length = 0
    for line in _Document(text).lines():
        lines.append(line)
        length += len(line)
        if length >= size:
            yield "\n".join(lines) + "\n"
            lines, length = [], 0
    yield "\n".join(lines) + "\n"


class _Document:
    def __init__(self, text: Text) -> None:
        self.text, self.name = text, text.source.name
        self.count = 0
        self.pending = 0
        """The characters that were read since the last record."""

    def lines(self) -> Iterator[str]:
        try:
            for record in self._records():
                yield json.dumps(record, ensure_ascii=False)
                self.count, self.pending = self.count + 1, 0
        except (ValueError, RecursionError) as error:
            raise self._invalid(
                "it is nested too deeply" if isinstance(error, RecursionError) else error
            ) from None
        if self.pending > LARGEST_VALUE:
            raise self._invalid("")

    def _records(self) -> Iterator[Any]:
        """One object around all the records is read whole."""
        values = json_stream.load_many(self._blocks(), tokenizer=_tokens)
        first = next(values)
        if isinstance(first, Sequence):
            yield from map(json_stream.to_standard_types, first)
            if list(itertools.islice(values, 1)):
                raise ValueError("there is more than the records")
        else:
            first = json_stream.to_standard_types(first)
            records = _records(first, self.name)
            yield from [first] if records is None else records
            yield from map(json_stream.to_standard_types, values)

    def _blocks(self) -> Iterator[str]:
        """The text, which ends early if one value is past the limit."""
        for block in filter(None, self.text.blocks(SMALL_BLOCK, whole_lines=False)):
            self.pending += len(block)
            if self.pending > LARGEST_VALUE:
                return
            yield block

    def _invalid(self, fault: object) -> BoresightError:
        start = f"{self.name} is not valid JSON after {self.count:,} records"
        if self.pending > LARGEST_VALUE:
            return BoresightError(
                f"{start}, or has one value of over {LARGEST_VALUE:,} characters. "
                "Write it as JSON Lines, a record to a line."
            )
        return BoresightError(f"{start}: {str(fault)[:200]}. Write the file again, or as JSON Lines.")


def _tokens(file: Any) -> Iterator[Any]:
    """Without the commas, which the parser does not need. Logs often have one after every record, the last too."""
    return filter(COMMA.__ne__, default_tokenizer(file))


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
