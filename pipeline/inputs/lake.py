"""Delta and Iceberg tables. Their folders also hold deleted rows, so only their logs tell what they contain."""

import importlib.util
import itertools
import re
from typing import Literal, NamedTuple

import polars as pl

from ..errors import BoresightError, listing
from . import files

METADATA = re.compile(r"(?:v?(\d+)[-.])?.*metadata\.json(?:\.gz)?")
LIBRARIES = {"Delta": "deltalake", "Iceberg": "pyiceberg"}


class Lake(NamedTuple):
    format: Literal["Delta", "Iceberg"]
    root: str
    """The location of its folder."""


class Lakes:
    """Tells which table a file belongs to. It looks into each folder once."""

    def __init__(self) -> None:
        self.seen: dict[Lake, bool] = {}

    def at(self, folder: str) -> Lake | None:
        """The table whose own folder this is."""
        return next(filter(self._is_there, (Lake("Delta", folder), Lake("Iceberg", folder))), None)

    def holding(self, location: str) -> Lake | None:
        parts = location.split("/")
        is_data = location.endswith((".parquet", ".orc", ".avro", ".puffin"))
        for depth in range(3 if location.startswith(files.S3) else 2, len(parts)):
            root, inside = "/".join(parts[:depth]), parts[depth]
            candidates = []
            if is_data or inside == "_delta_log" or parts[-1].startswith("deletion_vector_"):
                candidates.append(Lake("Delta", root))
            if depth < len(parts) - 1 and (inside == "metadata" or (inside == "data" and is_data)):
                candidates.append(Lake("Iceberg", root))
            if lake := next(filter(self._is_there, candidates), None):
                return lake
        return None

    def _is_there(self, lake: Lake) -> bool:
        if lake not in self.seen:
            self.seen[lake] = _exists(lake)
        return self.seen[lake]


def _exists(lake: Lake) -> bool:
    if lake.format == "Delta":
        return files.describe(f"{lake.root}/_delta_log")[0] == "directory"
    return files.describe(f"{lake.root}/metadata")[0] == "directory" and bool(_versions(lake.root))


def _versions(root: str) -> list[tuple[int, str]]:
    """An Iceberg table's metadata files, each with its number."""
    matches = map(METADATA.fullmatch, files.names_in(f"{root}/metadata/"))
    return sorted((int(match[1]), match[0]) for match in matches if match and match[1])


def scan(lake: Lake, name: str, metadata: str | None = None) -> pl.LazyFrame:
    """The table as it is now, or as an Iceberg table's `metadata` file has it."""
    if importlib.util.find_spec(LIBRARIES[lake.format]) is None:
        raise BoresightError(
            f"{name} is a table in the {lake.format} format, which needs {LIBRARIES[lake.format]}. "
            f'In a checkout of boresight, run: pip install ".[{lake.format.lower()}]"'
        )
    place = files.s3_place() if lake.root.startswith(files.S3) else None
    try:
        if lake.format == "Delta":
            table = _delta(lake.root, place)
        else:
            table = _iceberg(metadata or _current(lake, name), place)
        table.collect_schema()
    except BoresightError:
        raise
    except Exception as error:
        # The text of an error from S3 may hold a key or a signature.
        cause = type(error).__name__ if place else str(error).partition("\n")[0].replace(lake.root, name)
        raise BoresightError(f"Cannot read the {lake.format} table {name}: {cause}") from None
    return table


def _delta(root: str, place: dict[str, str] | None) -> pl.LazyFrame:
    options = place and {f"aws_{key}": value for key, value in place.items()} | {"aws_allow_http": "true"}
    return pl.scan_delta(root, storage_options=options)


def _iceberg(metadata: str, place: dict[str, str] | None) -> pl.LazyFrame:
    options = place and {f"s3.{key}": value for key, value in place.items()}
    return pl.scan_iceberg(metadata, storage_options=options)


def _current(lake: Lake, name: str) -> str:
    """The newest metadata file. Only the table's catalog could choose between two of one number."""
    versions = _versions(lake.root)
    for (number, first), (next_number, second) in itertools.pairwise(versions):
        # Rivals for an old number lost a race to commit. Rivals for the first are two tables in one folder.
        if number == next_number and number in (versions[0][0], versions[-1][0]):
            raise BoresightError(
                f"The Iceberg table {name} has rival versions, {listing([first, second])}. Give the path of the "
                "metadata file that its catalog names."
            )
    return f"{lake.root}/metadata/{versions[-1][1]}"
