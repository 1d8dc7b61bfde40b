"""Objects on S3, through Polars, which takes its endpoint and credentials from the environment."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

# Polars has no public way to list objects without reading them.
from polars.io._expand_paths import _expand_paths

from ..errors import BoresightError

SCHEME = "s3://"
UNIT_SEPARATOR = "\x1f"
UNREADABLE = "it is corrupt or cut off, or is neither UTF-8 text nor Parquet named *.parquet."
CHECK_ACCESS = "Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL."


def keys(prefix: str) -> list[str]:
    """What follows a prefix that ends in a slash, for every object below it that is not empty."""
    return [url.removeprefix(prefix) for url in _expand_paths(prefix + "**/*").collect().to_series()]


def blocks(url: str, size: int) -> Iterator[str]:
    """An object's UTF-8 text, unpacked if it is gzipped, in blocks of whole lines."""
    # Unlike `scan_lines`, this survives a log that is cut off in the middle of a character.
    lines = pl.scan_csv(
        url,
        glob=False,
        has_header=False,
        schema={"line": pl.String},
        separator=UNIT_SEPARATOR,
        quote_char=None,
        encoding="utf8-lossy",
        raise_if_empty=False,
    )
    for batch in lines.select(pl.col("line").fill_null("") + "\n").collect_batches():
        block = pl.col("line").str.len_bytes().cast(pl.Int64).cum_sum() // size
        for text in batch.group_by(block.alias("block"), maintain_order=True).agg(pl.col("line").str.join())[
            "line"
        ]:
            yield text.replace("\r", "\n")


@contextmanager
def requests(name: str) -> Iterator[None]:
    """Explains a failure in our own words: the library's may hold the URL, a key or a signature."""
    try:
        yield
    except BoresightError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # a credential provider may raise anything
        raise BoresightError(f"Cannot read {name}: {_cause(str(error))}") from None


def _cause(message: str) -> str:
    code = re.search(r"<Code>(\w+)</Code>", message)
    status = re.search(r"status code: (\d+)", message)
    answer = f" ({found[1]})" if (found := code or status) else ""
    if status and status[1] == "404":
        return f"there is no such bucket or object{answer}. Check the URL; a folder's must end in a slash."
    if status and status[1] in ("401", "403"):
        return f"S3 refused the credentials{answer}. {CHECK_ACCESS}"
    if status or re.search("object.store|credential|profile", message, re.IGNORECASE):
        return f"the request to S3 failed{answer}. {CHECK_ACCESS}"
    return UNREADABLE
