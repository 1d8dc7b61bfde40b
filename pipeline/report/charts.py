"""Altair charts as static SVG. Users' text reaches a chart only as data or as a title, never as an expression."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import altair as alt
import vl_convert
from markupsafe import Markup
from rich.cells import cell_len

from ..figures import inert
from .page import Chart, Key, short

NARROW, WIDE, HEIGHT = 330, 960, 250
INK, MUTED, GRID, FILL = "#1d2733", "#5a6675", "#e8ebef", "#c5cfdb"
COLOURS = ("#1f5fa8", "#c4561a", "#1d7f63", "#7d4aa3")
DASHES = ((1, 0), (7, 3), (2, 2), (9, 3, 2, 3))
SHAPES = ("circle", "square", "triangle-up", "diamond")
_CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "aria": False,
    "background": "transparent",
    "padding": 4,
    "autosize": {"type": "fit", "contains": "padding"},
    "view": {"stroke": None},
    "text": {"fontSize": 12, "color": MUTED},
    "axis": {
        "domain": False,
        "ticks": False,
        "gridColor": GRID,
        "labelColor": MUTED,
        "labelFontSize": 12,
        "labelPadding": 6,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
    },
}
_TICK = "datum.label ? format(datum.value, abs(datum.value) >= 1e6 ? '~s' : ',.6~g') : ''"
_SHARE_TICK = "datum.label ? format(datum.value * 100, ',.6~g') + '{}' : ''"
_DAY = 86_400_000
Json = dict[str, Any]


class Point(NamedTuple):
    """A `y` of None breaks the line."""

    x: float
    y: float | None
    low: float | None = None
    high: float | None = None
    dot: bool = False


class Line(NamedTuple):
    name: str
    style: int
    points: Sequence[Point]


class Guide(NamedTuple):
    """A rule across the chart at `x` or at `y`; with neither, the diagonal of the unit square."""

    label: str = ""
    x: float | None = None
    y: float | None = None
    strong: bool = False


@dataclass(frozen=True)
class Axis:
    title: str
    ends: tuple[float, float] | None = None
    log: bool = False
    is_share: bool = False
    mark: Literal["%", ""] = "%"
    """After the hundredths of a share. A difference in points has none."""
    days: int = 0
    """Where values are dates, from `instant`: how many days they span."""

    def settings(self, ticks: int) -> Json:
        if self.days:
            step = {"interval": "day", "step": 1} if self.days <= ticks else ticks
            shape = "%b %-d" if self.days < 300 else "%b %Y"
            axis = {"format": shape, "tickCount": step, "grid": False, "labelOverlap": True}
            return {"type": "temporal", "title": None, "scale": {"type": "utc", "padding": 8}, "axis": axis}
        scale: Json = {"type": "log", "nice": False} if self.log else {"zero": False}
        tick = _SHARE_TICK.format(self.mark) if self.is_share else _TICK
        return {
            "type": "quantitative",
            "title": drawable(self.title, 44),
            "scale": {"domain": self.ends, "nice": True} if self.ends else scale,
            "axis": {"tickCount": ticks, "labelExpr": tick, "labelOverlap": True, "grid": not self.log},
        }


def instant(date: dt.date) -> int:
    return (date - dt.date(1970, 1, 1)).days * _DAY


def lines(
    title: str,
    drawn: Sequence[Line],
    x: Axis,
    y: Axis,
    guides: Sequence[Guide] = (),
    *,
    wide: bool = False,
    note: str = "",
) -> Chart:
    """Lines that differ in dash and marker as well as in colour, each over the band of its interval."""

    def at(width: int) -> Markup:
        across = alt.X(field="x", **x.settings(4 if width == NARROW else 8))
        up = alt.Y(field="y", **y.settings(5))
        layers = [layer for line in drawn for layer in _band(line, across, y)]
        layers += [layer for guide in guides for layer in _guide(guide, across, up)]
        layers += [layer for line in reversed(drawn) for layer in _stroke(line, across, up)]
        return to_svg(layers, width, HEIGHT)

    key = [
        Key(line.name, COLOURS[line.style], " ".join(map(str, DASHES[line.style])))
        for line in drawn
        if line.name
    ]
    with alt.utils.schemapi.debug_mode(False):
        return Chart(title, at(NARROW), key, at(WIDE) if wide else None, note)


def heatmap(title: str, names: Sequence[str], cells: Sequence[Json], note: str) -> Chart:
    """A square of `cells`, each with the positions `row` and `column`, a `share` and its `text`."""
    many = len(names) > 5
    upright = 30 // len(names)
    slanted = many or max(map(cell_len, names)) > upright
    room = 12 if slanted else max(upright, 12)
    height = 320 if many else 110 + 30 * len(names) + (50 if slanted else 0)
    values = [
        {**cell, "x": _slot(names, cell["column"], room), "y": _slot(names, cell["row"], room)}
        for cell in cells
    ]
    with alt.utils.schemapi.debug_mode(False):
        base = layer_of(values).encode(
            x=alt.X("x:O", title="predicted", axis=_slots(-45 if slanted else 0)),
            y=alt.Y("y:O", title="actual", axis=_slots()),
        )
        shade = alt.Scale(type="sqrt", domain=[0, 1], range=["#f6f8fb", COLOURS[0]], interpolate="rgb")
        ink = alt.when(alt.datum.share > 0.5).then(alt.value("white")).otherwise(alt.value(INK))
        layers = [
            base.mark_rect(stroke="white", strokeWidth=2).encode(
                color=alt.Color("share:Q", scale=shade, legend=None)
            ),
            base.mark_text(fontSize=11 if many else 13).encode(text="text:N", color=ink),
        ]
        return Chart(title, to_svg(layers, NARROW, height), note=note)


def histogram(
    title: str,
    labels: Sequence[str],
    behind: tuple[str, Sequence[float]],
    front: tuple[str, Sequence[float]],
    note: str,
) -> Chart:
    """Two named sets of shares over the same bins: broad pale bars behind narrow dark ones."""
    with alt.utils.schemapi.debug_mode(False):
        layers = [
            layer_of([{"bin": _slot(labels, at, 24), "share": share} for at, share in enumerate(shares)])
            .mark_bar(color=colour, height={"band": band})
            .encode(
                y=alt.Y("bin:O", title=None, axis=_slots(), scale=alt.Scale(paddingInner=0.15)),
                x=alt.X(
                    "share:Q",
                    title=None,
                    axis=alt.Axis(format="~%", tickCount=4, labelOverlap=True, labelSeparation=8),
                ),
            )
            for (_, shares), colour, band in ((behind, FILL, 1), (front, COLOURS[0], 0.4))
        ]
        key = [Key(behind[0], FILL, width=12), Key(front[0], COLOURS[0], width=5)]
        return Chart(title, to_svg(layers, NARROW, 30 + max(60, 18 * len(labels))), key, note=note)


def _band(line: Line, x: alt.X, y: Axis) -> list[Any]:
    if all(point.low is None for point in line.points):
        return []
    ends = {"x": x, "y": alt.Y(field="low", **y.settings(5)), "y2": alt.Y2(field="high")}
    colour, values = COLOURS[line.style], [point._asdict() for point in line.points]
    band = layer_of(values).mark_area(color=colour, opacity=0.12, invalid="break-paths-filter-domains")
    lone = [own for before, own, after in _neighbours(values) if before is None and after is None]
    return [band.encode(**ends), layer_of(lone).mark_rule(color=colour, opacity=0.35).encode(**ends)]


def _stroke(line: Line, x: alt.X, y: alt.Y) -> list[Any]:
    colour = COLOURS[line.style]
    values = [point._asdict() | {"at": at} for at, point in enumerate(line.points)]
    dots = [
        own for before, own, after in _neighbours(values) if own["dot"] or (before is None and after is None)
    ]
    path = layer_of(values).mark_line(
        color=colour, strokeWidth=1.8, strokeDash=DASHES[line.style], invalid="break-paths-filter-domains"
    )
    marks = layer_of(dots).mark_point(color=colour, shape=SHAPES[line.style], filled=True, size=36, opacity=1)
    return [path.encode(x=x, y=y, order="at:Q"), marks.encode(x=x, y=y)]


def _neighbours(values: list[Json]) -> list[tuple[float | None, Json, float | None]]:
    """Each point that has a value, between the values on either side. With neither, no line would show it."""
    padded = [None, *(value["y"] for value in values), None]
    return [(padded[at], own, padded[at + 2]) for at, own in enumerate(values) if own["y"] is not None]


def _guide(guide: Guide, x: alt.X, y: alt.Y) -> list[Any]:
    colour = INK if guide.strong else MUTED
    rule: Json = {"color": colour, "strokeWidth": 1, "strokeDash": [1, 0] if guide.strong else [3, 3]}
    data = layer_of([{"x": guide.x, "y": guide.y, "label": drawable(guide.label, 40)}])
    if guide.x is not None:
        line = data.mark_rule(**rule).encode(x=x)
        place: Json = {"y": 0, "baseline": "bottom", "dy": -17 if guide.strong else -3}
        text = data.mark_text(color=colour, **place).encode(x=x, text="label:N")
    elif guide.y is not None:
        return [data.mark_rule(**rule).encode(y=y)]
    else:
        line = layer_of([{"x": 0, "y": 0}, {"x": 1, "y": 1}]).mark_line(**rule).encode(x=x, y=y)
        beside = layer_of([{"x": 0.72, "y": 0.66, "label": guide.label}])
        text = beside.mark_text(align="left").encode(x=x, y=y, text="label:N")
    return [line, text] if guide.label else [line]


def layer_of(values: Sequence[Json]) -> Any:
    return alt.Chart(alt.InlineData(list(values)))


def drawable(text: str, room: int) -> str:
    """Text that the renderer can take, at most `room` letters wide.

    Its own cut splits an emoji and then fails, and it aborts the process on two characters that `inert` leaves.
    """
    safe = re.sub("[\ufffe\uffff]", "\ufffd", inert(short(text, room)))
    return short(safe, room if cell_len(safe) <= room else room // 2)


def _slot(names: Sequence[str], at: int, room: int) -> str:
    """A category behind its position, which orders it and keeps names that were cut alike apart."""
    return f"{at:03d}{drawable(names[at], room)}"


def _slots(angle: int = 0) -> alt.Axis:
    return alt.Axis(labelExpr="slice(datum.value, 3)", labelAngle=angle, labelLimit=0, labelFontSize=11)


def to_svg(layers: Sequence[Any], width: int, height: int) -> Markup:
    chart = alt.LayerChart(layer=list(layers), width=width, height=height)
    spec = chart.to_dict(validate=False) | {"config": _CONFIG}
    return Markup(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
