"""How far an xlsx sheet's cells reach. The reader lays out every cell up to the last, and aborts if it cannot."""

import io
import posixpath
import re
import zipfile
import zlib
from typing import NamedTuple
from xml.etree import ElementTree

FILLED = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
BLOCK = 1 << 22
MOST_EMPTY = 5_000_000
"""Empty cells within a sheet's extent, unless it has a twentieth as many that are filled."""


class Extent(NamedTuple):
    last_column: str
    last_row: int
    filled: int
    is_visible: bool

    @property
    def is_too_sparse(self) -> bool:
        width = 0
        for letter in self.last_column:
            width = width * 26 + ord(letter) - ord("A") + 1
        return width * self.last_row - self.filled > max(MOST_EMPTY, 20 * self.filled)


def extents(content: bytes) -> dict[str, Extent]:
    """By the sheets' names. Nothing for a workbook that is no xlsx, or is broken: its reader will say so."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
            parts = {
                link.get("Id"): posixpath.join("xl", link.get("Target", "")).lstrip("/") for link in links
            }
            found = {}
            for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
                link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
                is_visible = sheet.get("state", "visible") == "visible"
                found[sheet.get("name", "")] = _extent(book, parts[link], is_visible)
            return found
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError):
        return {}


def _extent(book: zipfile.ZipFile, part: str, is_visible: bool) -> Extent:
    columns, last_row, filled, rest = {b""}, 0, 0, b""
    with book.open(part) as file:
        while block := file.read(BLOCK):
            tags, _, rest = (rest + block).rpartition(b">")
            cells = FILLED.findall(tags + b">")
            columns.update(column for column, _ in cells)
            last_row = max([last_row, *(int(row) for _, row in cells)])
            filled += len(cells)
    last_column = max(columns, key=lambda column: (len(column), column))
    return Extent(last_column.decode(), last_row, filled, is_visible)
