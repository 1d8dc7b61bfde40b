"""TREC run and qrels files: no header, and fields apart by any white space.

As in trec_eval, a line that starts with `#` is a comment, and a run's fields after the sixth are ignored.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from .header import fold
from .source import PROBLEM
from .text import BLOCK_CHARACTERS, Text

RUN = ("query", "", "item", "rank", "score", "run")
QRELS = ("query", "", "item", "relevance")
SHAPES = {
    RUN: re.compile(r"\S+\s+[Qq]?\d\s+\S+\s+\d+\s+[-+.\d]\S*\s+\S.*"),
    QRELS: re.compile(r"\S+\s+[Qq]?[\d.]+\s+\S+\s+-?[\d.]+"),
}


@dataclass(frozen=True)
class Trec:
    text: Text
    names: tuple[str, ...]

    @classmethod
    def inspect(cls, text: Text, head: str, expected: Collection[str]) -> Self | None:
        filled = [line.strip() for line in head.split("\n") if line.strip()]
        lines = [line for line in filled if not line.startswith("#")][:20]
        if not lines or any(
            _is_header(line, lines[0], expected) for line in filled[: filled.index(lines[0])]
        ):
            return None
        for names, shape in SHAPES.items():
            fits = [bool(shape.fullmatch(line)) for line in lines]
            if fits[0] and sum(fits) * 2 >= len(fits):
                return cls(text, names)
        return None

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        fields = pl.col("fields").list
        ragged = pl.format(
            f"the line has {{}} fields where TREC's format has {len(self.names)}", fields.len()
        )
        is_ragged = fields.len() < len(RUN) if self.names == RUN else fields.len() != len(self.names)
        for block in self.text.blocks(min(BLOCK_CHARACTERS, rows * 32)):
            lines = pl.Series("fields", [block]).str.split("\n").explode()
            yield (
                lines.str.extract_all(r"\S+")
                .to_frame()
                .filter(~fields.first().str.starts_with("#"))
                .select(
                    *(fields.get(position, null_on_oob=True).alias(str(position)) for position in positions),
                    pl.when(is_ragged).then(ragged).alias(PROBLEM),
                )
            )


def _is_header(comment: str, row: str, expected: Collection[str]) -> bool:
    """Whether a comment names the columns of some other table, as `#id label prediction score` does."""
    names = [fold(name) for name in comment.lstrip("#").split()]
    others = set(map(fold, expected)) - {*RUN, *QRELS, "tag"}
    return len(names) == len(row.split()) and len(others.intersection(names)) > 1
