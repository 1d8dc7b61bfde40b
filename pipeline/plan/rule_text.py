"""Writes conditions on feature columns as the SQL of a rule under `[tags]`."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl


def column(name: str) -> str:
    """Bare where SQL would read it as that column, and else in double quotes."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        try:
            if pl.sql_expr(f"{name} is null and {name} is null").meta.root_names() == [name, name]:
                return name
        except pl.exceptions.PolarsError:
            pass
    return '"' + name.replace('"', '""') + '"'


def number(value: float) -> str:
    return np.format_float_positional(value, trim="-") if abs(value) < 1e15 else repr(value)


def within(name: str, low: float | None, high: float | None) -> str:
    """From `low`, and below `high`."""
    ends = [
        f"{column(name)} {sign} {number(end)}" for sign, end in ((">=", low), ("<", high)) if end is not None
    ]
    return " and ".join(ends)


def among(name: str, values: Sequence[str | None]) -> str:
    """Text makes a rule read the column as text, as segments and categories are read."""
    texts = ["'" + value.replace("'", "''") + "'" for value in values if value is not None]
    tests = (
        [f"{column(name)} = {texts[0]}" if len(texts) == 1 else f"{column(name)} in ({', '.join(texts)})"]
        if texts
        else []
    )
    tests += [f"{column(name)} is null"] * (None in values)
    return tests[0] if len(tests) == 1 else f"({' or '.join(tests)})"
