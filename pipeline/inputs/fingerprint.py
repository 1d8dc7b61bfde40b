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
    """Any word may stand for a null."""
    if column.dtype == pl.String:
        return _words_of_text(column.fill_null("") if column.has_nulls() else column)
    if column.dtype.is_float():
        numbers: NDArray[np.float64] = np.add(column.to_numpy(), 0.0, dtype=np.float64)
        return numbers.view(np.uint64)  # -0.0 + 0.0 is 0.0
    whole = column.cast(pl.Int64)
    return (whole.fill_null(0) if whole.has_nulls() else whole).to_numpy().view(np.uint64)


def _words_of_text(texts: pl.Series) -> Words:
    """Each text's UTF-8 is padded to whole words, and those are hashed with their places and added up.

    Texts of one length lie side by side, so their words are read in place.
    """
    lengths = texts.str.len_bytes()
    order: slice | NDArray[np.uint32] = slice(None)
    if lengths.min() != lengths.max():
        order = lengths.arg_sort().to_numpy()
        texts, lengths = texts.gather(order), lengths.gather(order)
    octets, sums = texts.str.join("").cast(pl.Binary).item() + bytes(8), []
    start = 0
    for run in lengths.rle():
        n, length = run["len"], run["value"]
        words = np.ndarray((length // 8 + 1, n), "<u8", octets, start, (8, length)).copy()
        words[-1] &= np.uint64(2 ** (length % 8 * 8) - 1)
        words += np.arange(1, len(words) + 1, dtype=np.uint64)[:, None] * _GOLDEN
        sums.append(_mixed(words).sum(axis=0))
        start += n * length
    found = np.empty(len(texts), np.uint64)
    found[order] = np.concatenate(sums)
    return found


def _mixed(words: Words) -> Words:
    """The last step of SplitMix64, after which each bit depends on all. It works in place."""
    words ^= words >> 30
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> 27
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> 31
    return words
