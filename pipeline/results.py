"""Rows of the store's tables, grouped and named as the terminal and the report both show them."""

import json
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]

MEANINGS = {
    "keep": "nothing that was checked calls for another metric or other dev/test sets",
    "change_metric": "the metric does not rank models as you need",
    "change_sets": "the dev/test sets do not stand for production",
    "change_both": "neither the metric nor the dev/test sets point at what users care about",
    "inconclusive": "the data cannot tell",
}
EVIDENCE = {
    "change_metric": "Reasons to change the metric",
    "change_sets": "Reasons to change the dev/test sets",
    "inconclusive": "What keeps the run from telling",
}


def groups(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """Rows by the value of one column, or by a tuple of several, in the order of first appearance."""
    grouped: dict[Any, list[Row]] = {}
    for row in rows:
        key = row[columns[0]] if len(columns) == 1 else tuple(row[column] for column in columns)
        grouped.setdefault(key, []).append(row)
    return grouped


def slice_name(row: Row) -> str:
    """Empty for the overall row."""
    return "" if row["segment"] in (None, "all") else f"{row['segment']} = {row['slice']}"


def setting(run: Row, section: str, key: str) -> Any:
    """From the config that the run had; None where it does not say."""
    return json.loads(run.get("config") or "{}").get(section, {}).get(key)


def alarm(run: Row, key: str) -> Any:
    from .config import Alarms

    return setting(run, "alarms", key) or getattr(Alarms(), key)
