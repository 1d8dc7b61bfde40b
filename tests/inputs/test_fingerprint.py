"""The hash behind a dataset's version."""

import itertools

import polars as pl
from boresight.pipeline.inputs.classes import code
from boresight.pipeline.inputs.fingerprint import fingerprint

ROWS = pl.DataFrame(
    {
        "id": ["a", "", "zwölf Boxkämpfer", "12345678"],
        "label": [1, None, 0, -7],
        "score": [0.5, 1.0, None, 0.0],
    }
)
WORD, GOLDEN = 2**64, 0x9E3779B97F4A7C15


def splitmix(word):
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


def test_it_is_plain_arithmetic_on_the_bytes():
    assert splitmix(GOLDEN) == 0xE220A8397B1DCDAF  # SplitMix64's first output from a seed of 0
    words = [int.from_bytes(part, "little") for part in ("zwölf B".encode(), b"ox")]
    cell = (
        sum(splitmix((word + place * GOLDEN) % WORD) for place, word in enumerate(words, 1)) + GOLDEN
    ) % WORD
    expected = splitmix((cell ^ cell >> 32) * (2 * code("id") + 1) % WORD)
    assert fingerprint(pl.DataFrame({"id": ["zwölf Box"]})) == expected


def test_order_batches_and_empty_columns_do_not_count():
    whole = fingerprint(ROWS)
    assert fingerprint(ROWS.reverse().select("score", "id", "label")) == whole
    assert (fingerprint(ROWS[:1]) + fingerprint(ROWS[1:]) + fingerprint(ROWS[:0])) % WORD == whole
    assert fingerprint(ROWS.with_columns(weight=pl.lit(None, pl.Float64))) == whole
    assert fingerprint(ROWS.with_columns(score=pl.Series([0.5, 1.0, None, -0.0]))) == whole


def test_every_arrangement_of_cells_has_its_own():
    texts, numbers = ["", "a", "aaaaaaaab", "baaaaaaaa", None], [0.0, 0.5, 1.0, 2.0, None]
    schema = {"id": pl.String, "a": pl.Float64, "b": pl.Float64}
    rows = list(itertools.product(texts, numbers, numbers))
    assert len({fingerprint(pl.DataFrame([row], schema, orient="row")) for row in rows}) == len(rows)
    assert fingerprint(ROWS.with_columns(pl.col("label").reverse())) != fingerprint(ROWS)
