"""Refuses SQL that would do anything but read."""

import itertools
import re

import duckdb

from ..errors import BoresightError

_READS = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # a PIVOT is parsed as MULTI
_TOKEN = re.compile(rb'"?(\w+)|\S|')
_WRITES = {"copy", "create", "alter", "insert", "update", "delete"}
_RUN_OTHER_SQL = {"query", "json_execute_serialized_sql"}


def check_read_only(connection: duckdb.DuckDBPyConnection, text: str) -> None:
    statements = connection.extract_statements(text)
    if len(statements) != 1:
        raise BoresightError(f"Expected one SQL query, and found {len(statements)}. Run one at a time.")
    if statements[0].type not in _READS or _hides_a_write(text):
        raise BoresightError(
            "The store is read-only, so only queries run here: SELECT, PIVOT, DESCRIBE, SUMMARIZE and SHOW. "
            "To save a result, add --format csv and redirect it, or use `boresight export`."
        )


def without_semicolon(text: str) -> str:
    """One query, up to its closing semicolon. DuckDB cannot build on one that has a comment after that."""
    encoded = text.encode()
    for offset in reversed(_token_offsets(text)):
        if not encoded.startswith(b";", offset):
            break
        encoded = encoded[:offset]
    return encoded.decode()


def _token_offsets(text: str) -> list[int]:
    """In bytes. Comments are left out."""
    return [offset for offset, kind in duckdb.tokenize(text) if kind != duckdb.token_type.comment]


def _hides_a_write(text: str) -> bool:
    """Whether a SELECT holds a write, as `with x as (copy ...) select 1` does. DuckDB would run it."""
    encoded = text.encode()
    matches = (_TOKEN.match(encoded, offset) for offset in _token_offsets(text))
    tokens = [(match[1] or match[0]).decode(errors="replace").lower() for match in matches if match]
    return any(
        (first in "(;" and second in _WRITES)
        or (first == ")" and second == "copy")
        or (first in _RUN_OTHER_SQL and second == "(")
        for first, second in itertools.pairwise([";", *tokens])
    )
