"""Database URLs, which may hold secrets."""

import re

HIDDEN = "(hidden)"
"""What is stored in place of a URL with a secret in it."""
VARIABLE = r"\$\{\w+\}"
HARMLESS = rf"[?&](?:(?:host|port|sslmode|connect_timeout)=[\w./%-]*|\w+={VARIABLE})(?=&|$)"
USER = rf"(?:[\w.-]|{VARIABLE})+(?::{VARIABLE})?@"
PORT = rf":(?:\d+|{VARIABLE})/"
PLAIN = rf"(?:[\w./~ -]|{VARIABLE})*"
SAFE = re.compile(rf"(?:[\w+]+://)?(?:{USER})?{PLAIN}(?:{PORT}{PLAIN})?")
FILE = re.compile(r"((?:sqlite|duckdb)(?:\+\w+)?:///)([^?]+)")
"""The URL of a database that is a file: what comes before the path, and the path."""


def shown(url: str) -> str:
    """The URL as it was written if it plainly holds no password or token. Otherwise nothing of it."""
    is_safe = FILE.fullmatch(url) or SAFE.fullmatch(re.sub(HARMLESS, "", url))
    return url if is_safe else HIDDEN
