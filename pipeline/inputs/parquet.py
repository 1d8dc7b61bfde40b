"""What a Parquet file says of its columns, and Polars leaves out."""

import functools
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import polars as pl

from .files import open_bytes

FieldPath = tuple[str, ...]
Meaning = Literal["utc", "uuid"]


def allow_fixed_offsets() -> None:
    """Arrow allows a time zone such as +05:30, which Polars takes for corruption. Only its instants are used."""
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def may_have_meaning(dtype: Any) -> bool:
    if isinstance(dtype, pl.Struct):
        return any(may_have_meaning(field.dtype) for field in dtype.fields)
    return dtype == pl.Binary or (isinstance(dtype, pl.Datetime) and dtype.time_zone is None)


def meanings(location: str) -> dict[FieldPath, Meaning]:
    """The fields that are UUIDs, and those that are INT96 times, which Spark, Hive and Impala write in UTC."""
    with open_bytes(location) as file:
        end = file.seek(0, os.SEEK_END) - 8
        file.seek(end)
        file.seek(end - int.from_bytes(file.read(4), "little"))
        footer = file.read()
    # DuckDB is given the footer alone, since it cannot reach S3.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "footer.parquet")
        copy.write_bytes(b"PAR1" + footer)
        with _connection().cursor() as cursor:
            schema = cursor.table_function("parquet_schema", [str(copy)])
            elements = iter(schema.select("name", "type", "logical_type", "num_children").fetchall())
    return dict(_below((), next(elements)[-1], elements))


def _below(path: FieldPath, children: int, elements: Iterator[Any]) -> Iterator[tuple[FieldPath, Meaning]]:
    """A footer lists its tree of fields depth first."""
    for _ in range(children):
        name, physical, logical, own_children = next(elements)
        if physical == "INT96":
            yield (*path, name), "utc"
        elif (logical or "").startswith("UUID"):
            yield (*path, name), "uuid"
        yield from _below((*path, name), own_children or 0, elements)


def as_meant(column: pl.Expr, meaning: Meaning | None) -> pl.Expr:
    if meaning == "utc":
        return column.dt.replace_time_zone("UTC")
    if meaning == "uuid":
        digits = column.bin.encode("hex")
        groups = [digits.str.slice(start, n) for start, n in ((0, 8), (8, 4), (12, 4), (16, 4), (20, 12))]
        return pl.concat_str(groups, separator="-")
    return column


@functools.cache
def _connection() -> Any:
    import duckdb

    return duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
