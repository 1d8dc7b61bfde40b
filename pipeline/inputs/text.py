"""From a file's bytes to blocks of whole lines."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Self, TypeVar

import polars as pl

from ..errors import BoresightError
from .files import open_bytes
from .source import PROBLEM, Source

DETECTION_BYTES = 1 << 23
HEAD_CHARACTERS = 1 << 18
BLOCK_CHARACTERS = 1 << 24
LONGEST_LINE = 1 << 24
SMALL_BLOCK = 1 << 16
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
PLAIN = b"\t\n\r" + bytes(range(32, 127))

GARBLED = "\N{REPLACEMENT CHARACTER}"

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Text:
    """A file of text whose encoding is known."""

    source: Source
    encoding: str

    @classmethod
    def inspect(cls, source: Source, start: bytes, encoding: str | None) -> Self:
        encoding = encoding or _detected(start)
        if encoding is None:
            raise BoresightError(
                f"{source.name} is not in a format that boresight reads. Save it as CSV, TSV, JSON Lines, "
                "JSON, Parquet or xlsx; text may be gzipped. If it is text, set `encoding` under [formats]."
            )
        try:
            "".encode(encoding)
        except LookupError:
            raise BoresightError(
                f"formats.encoding: {encoding!r} is not an encoding. Use a Python name, such as 'cp1252'."
            ) from None
        return cls(source, "utf-8" if encoding == "ascii" else encoding)

    def blocks(self, size: int = BLOCK_CHARACTERS, *, whole_lines: bool = True) -> Iterator[str]:
        """The text with `\\n` for every kind of line end, and U+FFFD for bytes outside the encoding."""
        with (
            open_bytes(self.source.location) as content,
            io.TextIOWrapper(content, self.encoding, errors="replace") as file,
        ):
            while block := file.read(size):
                rest = file.readline(LONGEST_LINE) if whole_lines else ""
                if len(rest) == LONGEST_LINE:
                    raise BoresightError(
                        f"{self.source.name} has a line of over {LONGEST_LINE:,} characters. "
                        "Write one record to a line."
                    )
                # Files that were joined have a byte-order mark at the start of each.
                yield (block + rest).replace("\ufeff", "")

    def head(self, *, whole_lines: bool = False) -> str:
        head = ""
        for block in self.blocks(HEAD_CHARACTERS, whole_lines=whole_lines):
            head += block
            if len(head) >= HEAD_CHARACTERS:
                break
        return head


def _detected(start: bytes) -> str | None:
    if not start.translate(None, PLAIN):
        return "ascii"
    import chardet

    return chardet.detect(start, include_encodings=ENCODINGS, max_bytes=DETECTION_BYTES)["encoding"]


def flag_garbled(block: str, chunks: Iterable[pl.DataFrame]) -> Iterable[pl.DataFrame]:
    """The block's chunks, with a problem wherever a cell that is asked for has lost a character."""
    if GARBLED not in block:
        return chunks
    garbled = pl.any_horizontal(pl.all().str.contains(GARBLED, literal=True))
    reason = pl.lit(
        "the row has bytes that are not text in the file's encoding; set `encoding` under [formats]"
    )
    return (chunk.with_columns(pl.col(PROBLEM).fill_null(pl.when(garbled).then(reason))) for chunk in chunks)


def parse_block(
    block: str, quick: Callable[[str], Parsed | None], careful: Callable[[str], Parsed]
) -> Iterator[Parsed]:
    """Parses a block of lines, in order, in as few pieces as it can.

    `quick` returns None for a block with any odd line. Such a block is cut smaller and tried again, so that the slow
    `careful` gets only the lines around the odd ones.
    """
    if (parsed := quick(block)) is not None:
        yield parsed
    elif len(block) <= SMALL_BLOCK or len(pieces := list(_pieces(block))) == 1:
        yield careful(block)
    else:
        for piece in pieces:
            yield from parse_block(piece, quick, careful)


def _pieces(block: str) -> Iterator[str]:
    start = 0
    while start < len(block):
        end = block.find("\n", start + len(block) // 16) + 1 or len(block)
        yield block[start:end]
        start = end
