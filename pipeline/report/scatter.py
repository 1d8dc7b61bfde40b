"""A chart of named dots with their intervals, and of the limits that they should keep."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import altair as alt
from markupsafe import Markup
from rich.cells import cell_len

from ..figures import Span
from .charts import COLOURS, INK, NARROW, WIDE, Axis, drawable, layer_of, to_svg
from .page import Chart, Key

MEETS, MISSES = COLOURS[:2]
MOST_WHEN_NARROW = 8
LOG_FROM = 100
"""An axis is logarithmic where its largest value is this many times its smallest."""
_MARGINS = (70, 52)
"""About how many pixels of the width and the height go to the axes."""
_LETTER, _LINE, _GAP = 7, 14, 6

Box = tuple[float, float, float, float]  # left, bottom, right and top, in pixels


class Dot(NamedTuple):
    name: str
    x: Span
    y: Span
    misses: bool


class Bound(NamedTuple):
    words: str
    value: float
    is_max: bool


class Scale(NamedTuple):
    """From values to shares of an axis."""

    low: float
    high: float
    log: bool

    @classmethod
    def over(cls, values: Sequence[float]) -> "Scale":
        low, high = min(values), max(values)
        if low > 0 and high / low >= LOG_FROM:
            room = (high / low) ** 0.1
            return cls(low / room, high * room, True)
        room = (high - low or abs(high) or 1) / 10
        return cls(low - room, high + room, False)

    def share(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def settings(self, axis: Axis, ticks: int) -> dict[str, Any]:
        scale = {"type": "log" if self.log else "linear", "domain": self[:2], "nice": False, "zero": False}
        settings = replace(axis, log=self.log).settings(ticks)
        return settings | {"scale": scale, "axis": settings["axis"] | {"labelSeparation": 12}}


def scatter(
    title: str, dots: Sequence[Dot], x: Axis, y: Axis, x_bounds: Sequence[Bound], y_bounds: Sequence[Bound]
) -> Chart:
    """Earlier dots are named first, where there is no room for every name."""
    across = Scale.over([*_ends(dot.x for dot in dots), *(bound.value for bound in x_bounds)])
    up = Scale.over([*_ends(dot.y for dot in dots), *(bound.value for bound in y_bounds)])
    unnamed = []

    def at(width: int, height: int) -> Markup:
        settings = {"x": across.settings(x, 4 if width == NARROW else 8), "y": up.settings(y, 5)}
        layers = [
            *(layer for bound in x_bounds for layer in _beyond(bound, "x", across, settings["x"])),
            *(layer for bound in y_bounds for layer in _beyond(bound, "y", up, settings["y"])),
            *_marks(dots, settings),
        ]
        names = list(_names(dots, across, up, y_bounds, width - _MARGINS[0], height - _MARGINS[1]))
        unnamed.append(len(dots) - len(names))
        for dot, text, place in names:
            data = layer_of([{"x": dot.x[0], "y": dot.y[0], "name": text}]).mark_text(color=INK, **place)
            layers.append(data.encode(x=_field("x", settings), y=_field("y", settings), text="name:N"))
        return to_svg(layers, width, height)

    with alt.utils.schemapi.debug_mode(False):
        narrow, wide = at(NARROW, 280), at(WIDE, 420) if len(dots) > MOST_WHEN_NARROW else None
    key = [Key(bound.words, MISSES, "4 3", 1) for bound in (*x_bounds, *y_bounds)]
    if any(dot.misses for dot in dots):
        key.append(Key("misses some gate", MISSES, fill="white"))
    notes = [f"The {name} axis is logarithmic." for name, scale in (("x", across), ("y", up)) if scale.log]
    if any(unnamed):
        notes.append("A dot with no room for its name has none. See `boresight metrics`.")
    return Chart(title, narrow, key, wide, " ".join(notes))


def _ends(spans: Iterator[Span]) -> list[float]:
    return [end for span in spans for end in span if end is not None]


def _field(channel: str, settings: dict[str, dict[str, Any]], field: str | None = None) -> dict[str, Any]:
    return {"field": field or channel, **settings[channel]}


def _beyond(bound: Bound, channel: str, scale: Scale, settings: dict[str, Any]) -> list[Any]:
    """A rule at the limit, and a tint on the side that misses it."""
    data = layer_of([{"at": bound.value, "end": scale.high if bound.is_max else scale.low}])
    at = {channel: {"field": "at", **settings}}
    return [
        data.mark_rect(color=MISSES, opacity=0.07).encode(**at, **{f"{channel}2": {"field": "end"}}),
        data.mark_rule(color=MISSES, strokeDash=[4, 3]).encode(**at),
    ]


def _marks(dots: Sequence[Dot], settings: dict[str, dict[str, Any]]) -> Iterator[Any]:
    x, y = _field("x", settings), _field("y", settings)
    for misses, colour, fill in ((True, MISSES, "white"), (False, MEETS, MEETS)):
        fields = ("x", "left", "right", "y", "bottom", "top")
        rows = [dict(zip(fields, (*dot.x, *dot.y), strict=True)) for dot in dots if dot.misses == misses]
        if rows:
            rule = layer_of(rows).mark_rule(color=colour, opacity=0.35)
            yield rule.encode(x=_field("x", settings, "left"), x2={"field": "right"}, y=y)
            yield rule.encode(x=x, y=_field("y", settings, "bottom"), y2={"field": "top"})
            yield layer_of(rows).mark_point(stroke=colour, fill=fill, size=50, opacity=1).encode(x=x, y=y)


def _names(
    dots: Sequence[Dot], across: Scale, up: Scale, y_bounds: Sequence[Bound], width: int, height: int
) -> Iterator[tuple[Dot, str, dict[str, Any]]]:
    """Each name goes at the first corner of its dot where it stays in the plot and covers no dot or name.

    It keeps to the side that no level limit would strike through.
    """
    levels = [up.share(bound.value) * height for bound in y_bounds]
    centres = [(across.share(dot.x[0] or 0) * width, up.share(dot.y[0] or 0) * height) for dot in dots]
    taken: list[Box] = [(x - 3, y - 3, x + 3, y + 3) for x, y in centres]
    for dot, (x, y) in zip(dots, centres, strict=True):
        text = drawable(dot.name, 18 if width < NARROW else 32)
        length = cell_len(text) * _LETTER
        sides = (False, True) if any(y < level < y + _LINE + _GAP for level in levels) else (True, False)
        for is_above, is_right in itertools.product(sides, (True, False)):
            left = x + _GAP if is_right else x - _GAP - length
            bottom = y + 1 if is_above else y - 1 - _LINE
            box = (left, bottom, left + length, bottom + _LINE)
            fits = left >= 0 and box[2] <= width and bottom >= 0 and box[3] <= height
            if fits and not any(_overlap(box, other) for other in taken):
                taken.append(box)
                side = {"align": "left", "dx": _GAP} if is_right else {"align": "right", "dx": -_GAP}
                yield dot, text, side | {"baseline": "middle", "dy": -8 if is_above else 9}
                break


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
