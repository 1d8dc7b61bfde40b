"""Names as codes. Staged rows hold a number in place of a class, a model or a set of tags.

A code is a hash of the name, so files that are read on different machines agree on it without talking.
"""

import functools
import hashlib
import math
import re
from collections.abc import Callable

import polars as pl

from .spellings import Spellings

TAG_SEPARATOR = "\x1f"
REMEMBERED = 1 << 14
"""Names whose codes and keys are kept, since every batch has much the same ones."""
_TRUTH = {"true": "1", "false": "0"}
_ANSWERS = {"yes": "1", "no": "0"}


@functools.lru_cache(maxsize=REMEMBERED)
def code(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest()) >> 2


@functools.lru_cache(maxsize=REMEMBERED)
def class_key(name: str) -> str:
    """What two spellings of one class share: `Cat` and `cat `; `1`, `1.0` and `true`; but not `07` and `7`."""
    key = re.sub(r"^(-?(?:0|[1-9]\d*))[.,]0+$", r"\1", name.strip().casefold())
    return _TRUTH.get(key, key)


def binary_key(name: str) -> str:
    """As `class_key`, where `yes` and `no` are 1 and 0 too."""
    key = class_key(name)
    return _ANSWERS.get(key, key)


def natural_order(name: str) -> list[tuple[float, str]]:
    """A sort key that puts 2 before 10, and bins in the order of their edges."""
    if edge := re.match(r"(<|>=)?(-?\d+(?:\.\d+)?(?:e[+-]\d+)?)( to |$)", name):
        return [(-math.inf, ""), (float(edge[2]), "" if edge[1] == "<" else name)]
    parts = re.split(r"(\d+)", name)
    return [(float(part), part) if part.isdecimal() else (math.inf, part.casefold()) for part in parts]


def encode(names: Spellings, key: Callable[[str], str]) -> pl.Series:
    return pl.Series([code(key(name)) for name in names.distinct], dtype=pl.Int64).gather(names.places)
