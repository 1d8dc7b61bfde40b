"""A hash of rows that is the same in every release of every library.

Polars' hash is quicker, but holds only within one release of Polars, so nothing that is stored may stand on it.
This one is arithmetic on 64-bit words, which wraps around. It tells of accidents, and is no guard against forgery.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .classes import code

METHOD = 1
"""Goes up with any change to the fingerprint of the same data, so that the two are not compared."""

Words = NDArray[np.uint64]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def fingerprint(rows: pl.DataFrame) -> int:
    """The sum of the rows' hashes, so that neither their order nor their split into batches matters.

    A column counts by its name and not its place, and a null counts as no column.
    """
    hashes = np.zeros(rows.height, np.uint64)
    for column in rows:
        if column.null_count() == rows.height:
            continue
        words = _words(column) + _GOLDEN
        words ^= words >> 32  # round numbers differ only in their highest bits, which a product would lose
        words *= np.uint64(code(column.name) << 1 | 1)
        hashes += words * column.is_not_null().to_numpy() if column.has_nulls() else words
    return int(_mixed(hashes).sum())


def _words(column: pl.Series) -> Words:
    if column.dtype == pl.String:
        return _words_of_text(column.fill_null(""))
    if column.dtype.is_float():
        numbers: NDArray[np.float64] = column.cast(pl.Float64).fill_null(0).to_numpy()
        return (numbers + 0.0).view(np.uint64)  # -0.0 + 0.0 is 0.0
    return column.cast(pl.Int64).fill_null(0).to_numpy().view(np.uint64)


def _words_of_text(texts: pl.Series) -> Words:
    """Each text's UTF-8 is padded to whole words, and those are hashed with their places and added up."""
    lengths = texts.str.len_bytes().cast(pl.Int64).to_numpy()
    paddings = pl.Series(["\0" * (8 - spare) for spare in range(8)]).gather(lengths % 8)
    words = np.frombuffer((texts + paddings).str.join("").cast(pl.Binary).item(), "<u8")
    counts = lengths // 8 + 1
    starts = counts.cumsum() - counts
    places = (np.arange(1, len(words) + 1) - np.repeat(starts, counts)).view(np.uint64)
    return np.add.reduceat(_mixed(words + places * _GOLDEN), starts)


def _mixed(words: Words) -> Words:
    """The last step of SplitMix64, after which each bit depends on all. It works in place."""
    words ^= words >> 30
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> 27
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> 31
    return words
