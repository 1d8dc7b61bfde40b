"""TREC run and qrels files: no header, and fields apart by any white space."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from .source import PROBLEM
from .text import BLOCK_CHARACTERS, Text

SHAPES = {
    ("query", "", "item", "rank", "score", "run"): re.compile(
        r"\S+\s+[Qq]?\d\s+\S+\s+\d+\s+[-+.\d]\S*\s+\S+"
    ),
    ("query", "", "item", "relevance"): re.compile(r"\S+\s+[Qq]?[\d.]+\s+\S+\s+-?[\d.]+"),
}


@dataclass(frozen=True)
class Trec:
    text: Text
    names: tuple[str, ...]

    @classmethod
    def inspect(cls, text: Text, head: str) -> Self | None:
        lines = [line.strip() for line in head.split("\n", 20)[:20] if line.strip()]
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
        for block in self.text.blocks(min(BLOCK_CHARACTERS, rows * 32)):
            lines = pl.Series("fields", [block]).str.split("\n").explode()
            yield (
                lines.str.extract_all(r"\S+")
                .to_frame()
                .filter(fields.len() > 0)
                .select(
                    *(fields.get(position, null_on_oob=True).alias(str(position)) for position in positions),
                    pl.when(fields.len() != len(self.names)).then(ragged).alias(PROBLEM),
                )
            )
