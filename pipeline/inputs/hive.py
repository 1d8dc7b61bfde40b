"""Hive's `key=value` folders, which stand for columns that the files below them leave out."""

import re
from urllib.parse import unquote

Folders = tuple[tuple[str, str | None], ...]
FOLDER = re.compile(r"(?:^|(?<=/))([^/=]+)=([^/]*)(?=/)")
NULL = "__HIVE_DEFAULT_PARTITION__"


def folders_in(path: str) -> Folders:
    """Each key with its value, unescaped. Of a key that is repeated, the innermost counts."""
    found = {
        unquote(key): None if value in (NULL, "") else unquote(value) for key, value in FOLDER.findall(path)
    }
    return tuple(found.items())
