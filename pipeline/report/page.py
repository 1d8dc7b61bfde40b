"""What a report is made of. Sections build these from plain text, and the templates escape it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from markupsafe import Markup

from ..figures import PLAIN, Span, Unit, counted, whole
from ..store.tables import ComparisonRow, WeightGapRow

LONG_NAME = 24
"""A longer word or number crowds a table that has half the page."""
LONGEST_NAME = 60
LONGEST_SENTENCE = 900


class Bar(NamedTuple):
    """A value and its interval, in percent of a table's scale; `mark` is the value to compare with."""

    value: float
    low: float
    high: float
    mark: float | None = None
    rings: Sequence[float] = ()


class Cell(NamedTuple):
    text: str = ""
    small: str | None = None
    kind: Literal["text", "number", "code", "term"] = "text"
    strong: bool = False
    bar: Bar | None = None

    @property
    def words(self) -> str:
        """Both texts on one line."""
        if not self.small:
            return self.text
        return f"{self.text} {self.small}" if self.kind == "number" else f"{self.text}, {self.small}"


class Key(NamedTuple):
    """An entry of a chart's legend."""

    name: str
    colour: str
    dash: str = "none"
    width: int = 2
    fill: str | None = None
    """With a fill, it is a dot and not a line."""


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    below: Sequence[Mapping[str, str | None]] = ()
    """For each row, the named texts that stand under it at the table's full width."""

    @property
    def kinds(self) -> list[str]:
        """Each column's alignment, which its header follows."""
        return [
            "bar" if any(cell.bar for cell in cells) else cells[0].kind
            for cells in zip(*self.rows, strict=True)
        ]

    @property
    def is_crowded(self) -> bool:
        cells = [cell for row in self.rows for cell in row]
        words = [word for text in (*self.headers, *(cell.text for cell in cells)) for word in text.split()]
        intervals = [cell.small or "" for cell in cells if cell.kind == "number"]
        return any(len(text) > LONG_NAME for text in (*words, *intervals))

    @property
    def written(self) -> list[int]:
        """The positions of the columns that are not drawings."""
        return [at for at, header in enumerate(self.headers) if header]


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup
    key: Sequence[Key] = ()
    wide: Markup | None = None
    """The same chart at the page's full width. A phone shows `svg`."""
    note: str = ""


@dataclass(frozen=True)
class Block:
    """One question: how to read the answer, the answer, and what it leaves out."""

    heading: str
    reading: str
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    notes: Sequence[str] = ()

    @property
    def is_single(self) -> bool:
        """Whether the answer is one column, with the question beside it."""
        if not self.charts and any(table.is_crowded for table in self.tables):
            return True
        return len(self.tables) + len(self.charts) <= 1 and not any(chart.wide for chart in self.charts)


def short(text: object, most: int = LONGEST_NAME) -> str:
    """Text of at most `most` letters. It is cut in the middle, since long names often differ only at the end."""
    full = str(text)
    return full if len(full) <= most else f"{full[: most - most // 3 - 1]}…{full[-(most // 3) :]}"


def pair_name(row: ComparisonRow | WeightGapRow) -> str:
    return f"{short(row['model_a'])} \N{MINUS SIGN} {short(row['model_b'])}"


def name(text: object, small: str | None = None, *, strong: bool = False) -> Cell:
    return Cell(short(text), small, strong=strong)


def figure(value: float | None, unit: Unit = PLAIN) -> Cell:
    return Cell(unit.value(value), kind="number")


def count(value: int | None) -> Cell:
    return Cell(whole(value), kind="number")


def estimate(span: Span, unit: Unit, *, strong: bool = False) -> Cell:
    return _over_its_interval(unit.interval(*span), strong)


def difference(span: Span, unit: Unit) -> Cell:
    return _over_its_interval(unit.difference(*span, sign=True))


def _over_its_interval(text: str, strong: bool = False) -> Cell:
    value, bracket, ends = text.partition(" (")
    return Cell(value, bracket.strip() + ends, "number", strong)


def bars(spans: Sequence[Span], mark: float | None = None) -> list[Cell]:
    """Values and their intervals, drawn to one scale. A lone one has nothing to be compared with."""
    if len(spans) == 1 and mark is None:
        return [Cell()]
    at = _scale([mark, *(end for ends in spans for end in ends)])
    rule = None if mark is None else at(mark)
    return [
        Cell()
        if value is None
        else Cell(
            bar=Bar(at(value), at(value if low is None else low), at(value if high is None else high), rule)
        )
        for value, low, high in spans
    ]


def strips(samples: Sequence[tuple[float | None, Sequence[float]]]) -> list[Cell]:
    """Means among the values that they are of, drawn to one scale."""
    at = _scale([value for mean, values in samples for value in (mean, *values)])
    return [
        Cell() if mean is None else Cell(bar=Bar(at(mean), at(mean), at(mean), rings=[*map(at, values)]))
        for mean, values in samples
    ]


def _scale(values: Iterable[float | None]) -> Callable[[float], float]:
    ends = [value for value in values if value is not None]
    least, most = min(ends, default=0), max(ends, default=0)
    return lambda value: round(100 * (value - least) / (most - least), 1) if most > least else 50


def left_out(total: int, shown: int, noun: str, command: str) -> list[str]:
    """The note under anything that was capped."""
    more = counted(total - shown, f"more {noun}")
    return [f"Not shown: {more}. See `boresight {command}`."] if total > shown else []


def once(notes: Iterable[str | None], most: int = 4) -> list[str]:
    """The first few different notes."""
    return list(dict.fromkeys(note for note in notes if note))[:most]
