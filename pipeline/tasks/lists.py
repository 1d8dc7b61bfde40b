"""Refuses lists where a class is expected: each combination would count as a class of its own."""

import re
from collections import Counter

from ..errors import BoresightError

MANY = 0.05
"""A smaller share is a few bad rows, and no layout."""
ITEM = r"""(?:"[^"]*"|'[^']*'|-?[\d.]+|true|false)"""
LIST = re.compile(rf"[\[{{(]\s*(?:{ITEM}(?:[,\s]+{ITEM})+,?\s*)?[\]}})]", re.IGNORECASE)
"""Of no item or several, as JSON, Python and NumPy write it. A list of one is as good as a name."""
RANGE = re.compile(r"[\[(](-?\d+(?:\.\d+)?), ?(-?\d+(?:\.\d+)?)[\])]")


def refuse_lists(what: str, names: Counter[str]) -> None:
    lists = [name for name in names if LIST.fullmatch(name) or _joins_others(name, names)]
    if all(map(_is_range, lists)) and not any(re.fullmatch(r"\[\d+\]", name) for name in names):
        return
    if sum(names[name] for name in lists) >= MANY * names.total():
        raise BoresightError(
            f"The {what} are lists, such as {max(lists, key=len)[:80]}, but an example has one class. For several, "
            'follow the recipe "Multi-label data" in docs/your-data.md: a row per example and label, with `group`. '
            "If each list is meant as one class, list them under `classes`."
        )


def _joins_others(name: str, names: Counter[str]) -> bool:
    """Such as `spam;abuse`, where `spam` and `abuse` are classes too. `1,2` may be a decimal."""
    parts = [part.strip() for part in re.split(r"[;|]|(?<!\d),", name.strip("[]{}"))]
    return len(parts) > 1 and all(part in names or f"{name[0]}{part}{name[-1]}" in names for part in parts)


def _is_range(name: str) -> bool:
    """Such as `(0, 10]`, which names a bin."""
    match = RANGE.fullmatch(name)
    return match is not None and float(match[1]) < float(match[2])
