"""How the gap between two models depends on a tag's weight."""

from collections.abc import Iterator

from ...checks.break_even import weight_words
from ..figures import PLAIN, unit_of
from ..ranking import ahead
from ..results import groups, setting
from ..store.tables import BreakEvenRow, WeightGapRow
from .charts import Axis, Guide, Line, Point, lines
from .page import Block, Chart, left_out, pair_name, short
from .source import Source

MOST_CHARTS = 3
MOST_CROSSINGS = 3
MOST_POINTS = 200
_CURVE = ("dataset", "tag", "model_a", "model_b")


def blocks(source: Source) -> Iterator[Block]:
    curves = groups(source.rows(WeightGapRow, dataset=source.detailed), *_CURVE)
    crossings = groups(source.rows(BreakEvenRow, dataset=source.detailed), *_CURVE)
    order = sorted(
        (key for key, rows in curves.items() if any(row["difference"] is not None for row in rows)),
        key=lambda key: (
            key not in crossings,
            source.detailed.index(key[0]),
            -len({*key[2:4]} & {*source.featured[:2]}),
        ),
    )
    shown = order[:MOST_CHARTS]
    charts = [_chart(source, curves[key], crossings.get(key, []), wide=len(shown) == 1) for key in shown]
    if charts:
        metric = curves[shown[0]][0]["metric"]  # mse stands in for rmse and r2, which it ranks alike
        reading = (
            f"The line is the first model's {metric} minus the second's as one tag's weight changes, and the "
            "band is its 95% interval. Where the line crosses zero, the two change places."
        )
        notes = left_out(len(order), len(shown), "curve", "compare")
        yield Block("Does a weight decide the winner?", reading, charts=charts, notes=notes)


def _chart(source: Source, rows: list[WeightGapRow], crossings: list[BreakEvenRow], *, wide: bool) -> Chart:
    first, crossings = rows[0], crossings[:MOST_CROSSINGS]
    is_share = unit_of(first["metric"]).is_share
    weights = setting(source.run, "metric", "weights") or {}
    now = crossings[0]["current_weight"] if crossings else weights.get(first["tag"])
    log = max(row["weight"] for row in rows) > 20 * min(
        (row["weight"] for row in rows if row["weight"]), default=1
    )
    rows = sorted((row for row in rows if row["weight"] or not log), key=lambda row: row["weight"])
    points = [
        Point(row["weight"], row["difference"], row["low"], row["high"])
        for row in rows[:: 1 + len(rows) // MOST_POINTS]
    ]
    label = (
        f"break-even {weight_words(crossings[0]['weight'], None, None, now)}" if len(crossings) == 1 else ""
    )
    guides = [Guide(label, x=row["weight"], strong=True) for row in crossings]
    if now is not None:
        guides.append(Guide(f"now {PLAIN.exact(now)}", x=now))
    told = [_crossing(row) for row in crossings] or ["No break-even was found."]
    if above := ahead(first | {"difference": 1}, None, None):
        told.insert(0, f"Above zero, {short(above)} is better.")
    return lines(
        f"{short(first['tag'])}: {pair_name(first)} · {short(first['dataset'])}",
        [Line("", 0, points)],
        Axis(f"weight of {short(first['tag'], 30)}", log=log),
        Axis(
            f"difference in {first['metric']}{', in points' if is_share else ''}", is_share=is_share, mark=""
        ),
        [Guide(y=0), *(guide for guide in guides if guide.x or not log)],
        wide=wide,
        note=" ".join(told),
    )


def _crossing(row: BreakEvenRow) -> str:
    weight = weight_words(row["weight"], row["low"], row["high"], row["current_weight"])
    return f"{short(row['better_above'])} takes the lead at a weight of {weight}."
