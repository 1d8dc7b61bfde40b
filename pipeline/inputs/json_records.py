"""JSON Lines and JSON. Polars reads the lines that it can, and the json module the rest."""

import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import polars as pl

from ..errors import BoresightError
from .columnar import leaf, leaves
from .json_document import as_lines
from .parquet import FieldPath
from .source import chunk, text_chunk
from .text import BLOCK_CHARACTERS, SMALL_BLOCK, Text, flag_garbled, parse_block

MOST_KEYS = 20_000
PROBE = 4096
NAN = re.compile(r'"(?<!\\"): ?NaN(?=[,}])')
LARGE_FLOAT = re.compile(r"[eE]\+\d+\s*[,}]")


@dataclass(frozen=True)
class JsonRecords:
    text: Text
    is_document: bool
    paths: tuple[FieldPath, ...] = ()

    @classmethod
    def inspect(cls, text: Text, is_document: bool) -> Self:
        """Reads the whole file, since a key may first appear in the last record."""
        found: dict[FieldPath, None] = {}

        def quick(block: str) -> list[FieldPath] | None:
            """Polars takes quadratic time over keys that keep changing, so a block must start with known ones."""
            if len(block) <= SMALL_BLOCK or not found.keys() >= set(_careful_paths(block[:PROBE])):
                return None
            try:
                return list(
                    leaves(pl.scan_ndjson(_without_nan(block), infer_schema_length=None).collect_schema())
                )
            except pl.exceptions.PolarsError:
                return None

        for block in cls(text, is_document)._blocks(BLOCK_CHARACTERS):
            for paths in parse_block(block, quick, _careful_paths):
                found.update(dict.fromkeys(paths))
                if len(found) > MOST_KEYS:
                    raise BoresightError(
                        f"{text.source.name} has over {MOST_KEYS:,} different keys, such as "
                        f"{'.'.join(paths[-1])!r}. Keys must name columns: move ids and the like into values."
                    )
        parents = {path[:depth] for path in found for depth in range(1, len(path))}
        if not found and not is_document:
            raise BoresightError(f"{text.source.name} has no whole JSON object with keys. It may be cut off.")
        return cls(text, is_document, tuple(path for path in found if path not in parents))

    @property
    def names(self) -> list[str]:
        return [".".join(path) for path in self.paths]

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        paths = [self.paths[position] for position in positions or [0]]

        def quick(block: str) -> pl.DataFrame | None:
            if "+" in block and LARGE_FLOAT.search(block):
                return None  # Polars would spell it out in full, and hide that an id has been rounded
            try:
                records = pl.read_ndjson(_without_nan(block), schema=_schema(paths))
            except pl.exceptions.PolarsError:
                return None
            cells = records.select(leaf(self.paths[at]).alias(str(at)) for at in positions or [0])
            return chunk(cells, positions)

        def careful(block: str) -> pl.DataFrame:
            records = [
                [*(_spelled(fields.get(self.paths[at])) for at in positions), problem]
                for fields, problem in _parsed(block, _float)
            ]
            return text_chunk(records, positions)

        for block in self._blocks(min(BLOCK_CHARACTERS, rows * len(self.paths) * 16)):
            yield from flag_garbled(block, parse_block(block, quick, careful))

    def _blocks(self, size: int) -> Iterator[str]:
        return as_lines(self.text, size) if self.is_document else self.text.blocks(size)


def _schema(paths: Sequence[FieldPath]) -> dict[str, pl.DataType]:
    """Every field as text, which keeps long integers exact and lets a field change its type."""
    below: dict[str, list[FieldPath]] = {}
    for path in paths:
        below.setdefault(path[0], []).append(path[1:])
    return {name: pl.Struct(_schema(rest)) if all(rest) else pl.String() for name, rest in below.items()}


def _without_nan(block: str) -> bytes:
    """The block as bytes, with null in place of the NaN that Python writes and JSON lacks."""
    return (NAN.sub('":null', block) if "NaN" in block else block).encode()


def _careful_paths(block: str) -> list[FieldPath]:
    return list({path: None for fields, _ in _parsed(block, str) for path in fields})


def _parsed(
    block: str, parse_float: Callable[[str], str]
) -> Iterator[tuple[dict[FieldPath, Any], str | None]]:
    """Each line's fields by their paths, and its problem if it is broken."""
    decoder = json.JSONDecoder(strict=False, parse_float=parse_float)
    for line in filter(str.strip, io.StringIO(block)):
        try:
            record = decoder.decode(line.strip().removesuffix(","))
            if isinstance(record, dict):
                yield dict(_flat(record)), None
            else:
                yield {}, "the line is not a JSON object"
        except (ValueError, RecursionError):
            yield {}, "the line is not valid JSON; it may be cut off"


def _float(text: str) -> str:
    """A JSON float as the text that Polars gives. A large exponent stays, to show that an id was rounded."""
    return text if "+" in text else format(Decimal(repr(float(text))), "f")


def _flat(record: dict[str, Any]) -> Iterator[tuple[FieldPath, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from (((key, *path), inner) for path, inner in _flat(value))
        else:
            yield (key,), value


def _spelled(value: object) -> str | None:
    if value is None or value != value:  # pandas writes NaN for a missing cell of any type
        return None
    spelled = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return spelled.encode(errors="replace").decode()
