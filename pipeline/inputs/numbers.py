"""Numbers as people write them: `1,234.5`, `1.234,5`, `12%`, `(3)`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import polars as pl

from ..errors import BoresightError
from .cells import CELL, TRUTHS, apply, booleans, by_distinct, is_missing, spelled
from .floats import as_doubles, without_nan

MAJORITY = 0.8
GRADES = {
    **{word: float(truth) for word, truth in TRUTHS.items()},
    **dict.fromkeys(["pass", "passed", "correct", "success"], 1.0),
    **dict.fromkeys(["fail", "failed", "incorrect", "failure", "wrong"], 0.0),
}
LONGEST_RESPELLED = 64
"""A longer vector is an embedding, which no threshold cuts, and is slow to spell out."""
FRACTION = re.compile(r" *-?(?:0([.,])\d+|\d+([.,])(?:\d{1,2}|\d{4,})) ?%? *")
LOOK_ALIKES = {
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-"),
    **dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " "),
    **{chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"},  # full-width
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{INFINITY}": "inf",
}
CURRENCY = r"\p{Sc}"


def _reading(mark: str, thousands: str) -> pl.Expr:
    """The number in a tidied cell, if `mark` is its decimal mark; null if it cannot be."""
    grouped = "|".join(
        rf"[1-9][0-9]{{0,2}}(?:[{gap}][0-9]{{2,3}})*[{gap}][0-9]{{3}}" for gap in f"{thousands} '"
    )
    shape = rf"^[-+]?(?:{grouped}|[0-9]*)(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?$|^[-+]?(?i:inf|infinity)$"
    plain = CELL.str.replace_many([thousands, " ", "'", mark], ["", "", "", "."])
    return pl.when(CELL.str.contains(shape)).then(plain.cast(pl.Float64, strict=False))


def readings(cells: pl.Series) -> pl.DataFrame:
    """Each cell's number with a decimal point, in column `.`, and with a decimal comma, in column `,`."""
    text = spelled(cells)
    if text.str.contains(r"[^-0-9.,eE]|-$").any():
        text = (
            text.str.replace_many(LOOK_ALIKES)
            .str.replace(rf" ?{CURRENCY} ?", "")
            .str.replace(r"^\((.*)\)$|^([0-9.,]+)-$", "-${1}${2}")
            .str.replace(r"^'", "")
            # As an exponent, 7.1% is exactly the float that 0.071 is.
            .str.replace(r" ?%$", "e-2")
        )
    return text.to_frame().select(_reading(".", ",").alias("."), _reading(",", ".").alias(","))


def is_number(text: pl.Series) -> pl.Series:
    plain = text.cast(pl.Float64, strict=False).is_not_null()
    return (
        plain if plain.all() else readings(text).select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    )


def shown_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of a file's cells, from those that are plainly fractions."""
    found = (FRACTION.fullmatch(cell) for cell in cells)
    return majority(Counter(match[1] or match[2] for match in found if match))


def votes(read: pl.DataFrame) -> Counter[str]:
    """For each decimal mark, the cells that are numbers with it alone."""
    point, comma = read["."].is_not_null(), read[","].is_not_null()
    return Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})


def majority(counts: Counter[str]) -> str | None:
    """The mark that nearly all the votes are for, if there is one."""
    return next((mark for mark, count in counts.items() if count > MAJORITY * counts.total()), None)


@dataclass
class Numbers:
    """Parses one column, batch after batch, with one decimal mark for all its ambiguous cells."""

    where: str
    setting: str | None
    column: Callable[[], Iterable[pl.Series]]
    """Reads the whole column again, to settle the mark."""
    neighbours: str | None
    """The mark that the file's other cells show."""
    native: bool
    """Whether the format has numbers of its own, as JSON and xlsx do, which the setting must not touch."""
    mark: str | None = field(default=None, init=False)
    doubted: bool = field(default=False, init=False)
    """Whether any cell so far could have a decimal comma."""
    assumed: bool = field(default=False, init=False)
    """Whether a fraction was read with a decimal point before any cell called that into doubt."""

    def __call__(self, cells: pl.Series) -> pl.Series:
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return as_doubles([cells])[0]
        text = cells if cells.dtype == pl.String else spelled(cells)
        values = text.cast(pl.Float64, strict=False)
        if not (self.doubted or self.neighbours == "," or (self.setting == "," and not self.native)):
            if values.null_count() > text.null_count():
                values = self._mended(text, values)
            if not self.doubted:
                self.assumed = self.assumed or bool((values != values.floor()).any())
                return without_nan(values) if values.count() else _truths_as_numbers(text)
        values = self._with_either_mark(text)
        return values if values.count() else _truths_as_numbers(text)

    def _mended(self, text: pl.Series, values: pl.Series) -> pl.Series:
        """`values`, with the cells filled in that a plain cast cannot read, such as `12%`."""
        failed = (values.is_null() & ~is_missing(text.set(values.is_not_null(), None))).arg_true()
        if failed.is_empty():
            return values
        read = readings(text.gather(failed))
        self.doubted = bool((read[","].is_not_null() & read[","].ne_missing(read["."])).any())
        return values.scatter(failed, read["."])

    def _with_either_mark(self, text: pl.Series) -> pl.Series:
        """Parses cells with the mark that each allows, and with the column's mark where it allows both."""
        read = readings(text)
        ambiguous = read["."] != read[","]
        if self.mark is None and ambiguous.any():
            self.mark = self._settle(text.filter(ambiguous)[0])
        first, second = (",", ".") if self.mark == "," else (".", ",")
        return read[first].fill_null(read[second])

    def _settle(self, example: str) -> str:
        """The decimal mark: as the column's own cells show it, or else as the setting or other columns do."""
        counts = sum((votes(readings(cells)) for cells in self.column()), Counter[str]())
        # Other columns may show that a comma is decimal, but not that 1.234 is over a thousand.
        hint = self.neighbours if not counts.total() and "." not in example else None
        mark = majority(counts) or self.setting or hint
        if mark is None or (mark == "," and self.assumed):
            raise BoresightError(
                f"{self.where}: {example!r} is a different number with a decimal point and with a decimal "
                'comma. Set decimal = "." or decimal = "," under [formats].'
            )
        return mark


def _as_written(cells: pl.Series) -> pl.Series:
    """Short lists of float32 as their shortest decimals, as `as_doubles` has a lone one."""
    if cells.dtype == pl.List(pl.Float32) and (cells.list.len() <= LONGEST_RESPELLED).all():
        return cells.cast(pl.List(pl.String))
    return cells


def _truths_as_numbers(text: pl.Series) -> pl.Series:
    """A column of nothing but yes and no, as judgments often are, counts as 1 and 0."""
    return booleans(text).cast(pl.Float64)


def grades(cells: pl.Series, parse: Callable[[pl.Series], pl.Series] | None = None) -> pl.Series:
    """Numbers, among which booleans and words such as pass and fail are 1 and 0. `parse` reads the numbers."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return as_doubles([cells])[0]
    text = spelled(cells)
    words = by_distinct(
        text,
        lambda some: some.str.to_lowercase().replace_strict(GRADES, default=None, return_dtype=pl.Float64),
    )
    others = text.set(words.is_not_null(), None)
    return words.fill_null(parse(others) if parse else without_nan(others.cast(pl.Float64, strict=False)))


def vectors(cells: pl.Series) -> pl.Series:
    """Lists of numbers, from a list column or from text such as `[0.1, 0.9]`; null if any is no number."""
    if isinstance(cells.dtype, pl.Array):
        cells = cells.arr.to_list()
    if isinstance(cells.dtype, pl.List) and not cells.dtype.inner.is_nested():
        parts = _as_written(cells)
    else:
        parts = spelled(cells).str.extract(r"(?s)^[\[({](.*)[\])}]$").str.extract_all(r'[^\s,;"]+')
    numbers = parts.cast(pl.List(pl.Float64), strict=False)
    return apply(numbers, pl.when(CELL.list.drop_nulls().list.len() == CELL.list.len()).then(CELL))
