"""Users' own checks: from the rows of a query to findings."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from .figures import precise
from .findings import Finding, Severity

MOST_FINDINGS = 100
MOST_ROWS = 10_000
"""This many rows are read, so that muted ones do not crowd out the others."""

TEXTS = ("action", "dataset", "model", "segment", "slice", "slice_keys", "column_name", "metric", "proposal")
NUMBERS = ("value", "bound")
_UNTOLD = ("run_id", "definition", "slice_keys", "action", "proposal")

Row = Mapping[str, str | float | None]


class OwnFinding(Finding):
    def __post_init__(self) -> None:
        """Its name is declared in the config."""


def findings(
    name: str, severity: Severity, rows: Sequence[Row], is_muted: Callable[[Finding], bool]
) -> list[Finding]:
    """A finding for each row up to the cap, the unmuted first, and one that counts the rest."""
    found = sorted((_of_row(name, severity, row) for row in rows[:MOST_ROWS]), key=is_muted)
    if len(found) <= MOST_FINDINGS:
        return found
    has_unread = len(rows) > MOST_ROWS
    rest_is_muted = is_muted(found[MOST_FINDINGS]) and not has_unread
    rest = OwnFinding(
        name,
        "info" if rest_is_muted else severity,
        f"{name} returned {'over ' if has_unread else ''}{len(found):,} rows, and only {MOST_FINDINGS} are listed.",
        "Run its query with `boresight sql` to see them all.",
        subject="rows that are not listed",
    )
    return [rest, *found[:MOST_FINDINGS]]


def could_not_run(name: str, severity: Severity, why: str) -> Finding:
    """It fails the run where a row would have, and is otherwise listed as not checked."""
    message, action = f"The check {name} could not run. {why}", "Mend its query; `boresight sql` tries one."
    if severity == "fail":
        return OwnFinding(name, "fail", message, action, subject="its query")
    return OwnFinding(name, "warn", message, action, evidence_for="unchecked", subject="its query")


def _of_row(name: str, severity: Severity, row: Row) -> Finding:
    cells = {column: cell for column, cell in row.items() if cell is not None}
    filled: dict[str, Any] = {column: _text(cells[column]) for column in TEXTS if column in cells}
    filled |= {column: _number(cells[column]) for column in NUMBERS if column in cells}
    told = ", ".join(f"{column} = {_told(cell)}" for column, cell in cells.items() if column not in _UNTOLD)
    message = _text(cells.get("message", "")).strip() or f"{name}: {told or 'the query returned a row'}."
    return OwnFinding(name, severity, message, **filled)


def _told(cell: str | float) -> str:
    return cell if isinstance(cell, str) else precise(cell)


def _text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else f"{cell:.6g}"


def _number(cell: str | float) -> float | None:
    """None for text that is no number, such as a quarantined cell."""
    with suppress(ValueError):
        if math.isfinite(number := float(cell)):
            return number
    return None
