"""Recognises the files of `boresight sample` among a dataset's labels, by a column that no other file has."""

import hashlib
import re
from typing import NamedTuple

from ..inputs.read import Layout
from ..inputs.rules import Rule
from .window import Window

MARK = "boresight_sample"
COPIED = "earlier label"
"""What that column says of a label that the dataset had before the draw. `sql/prepare/` knows it too."""
ONCE = Rule("sample_weight", "1", (), "number")
"""The weight of a label in another file, beside a sample."""


class Mark(NamedTuple):
    """What that column says of a row."""

    draw: str
    """A code of the examples that it was drawn from, a dash, and a code of the draw."""
    stratum: int
    drawn: int
    examples: int

    def __str__(self) -> str:
        return f"draw {self.draw} stratum {self.stratum}: {self.drawn} of {self.examples}"

    @property
    def drawn_from(self) -> str:
        return self.draw.partition("-")[0]

    @classmethod
    def read(cls, text: str) -> "Mark | None":
        found = re.fullmatch(r"draw (\w+-\w+) stratum (\d+): ([1-9]\d*) of ([1-9]\d*)", text.strip())
        return cls(found[1], *map(int, found.groups()[1:])) if found else None


def short_code(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:5]


def source_code(n: int, window: Window | None) -> str:
    """Tells whether a dataset is still the one that a draw was made from."""
    return short_code(f"{n} {window and window.measured}".encode())


def is_sheet(layout: Layout) -> bool:
    return MARK in layout.positions
