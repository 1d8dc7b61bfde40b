"""Keeps a spreadsheet from running text as a formula, by an apostrophe in front. `-1` is only a number."""

import re

FORMULA = r"^(\s*[=+@-]|[\t\r])"
NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def as_text(text: str) -> str:
    return f"'{text}" if re.match(FORMULA, text) and not re.fullmatch(NUMBER, text) else text
