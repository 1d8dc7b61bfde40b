"""How the gap between two models depends on a tag's weight."""

from collections.abc import Iterator

from ..figures import interval
from ..results import Row, groups, setting
from .charts import Axis, Guide, Line, Point, lines
from .models import BETTER
from .page import Block, Chart, left_out, short
from .source import Source

MOST_CHARTS = 3
MOST_CROSSINGS = 3
MOST_POINTS = 200
_CURVE = ("dataset", "tag", "model_a", "model_b", "metric")


def blocks(source: Source) -> Iterator[Block]:
    curves = groups(source.rows("weight_gaps"), *_CURVE)
    crossings = groups(source.rows("break_even"), *_CURVE)
    datasets = {dataset: at for at, dataset in enumerate(source.standings)}
    order = sorted(
        (key for key, rows in curves.items() if any(row["difference"] is not None for row in rows)),
        key=lambda key: (
            key not in crossings,
            datasets.get(key[0], len(datasets)),
            -len({*key[2:4]} & {*source.featured[:2]}),
        ),
    )
    shown = order[:MOST_CHARTS]
    charts = [_chart(source, curves[key], crossings.get(key, []), wide=len(shown) == 1) for key in shown]
    if charts:
        reading = (
            f"The line is the first model's {source.metric} minus the second's as one tag's weight changes "
            f"({BETTER[source.run['primary_better']]}), and the band is its 95% interval. "
            "At the break-even, the two change places."
        )
        notes = left_out(len(order), len(shown), "curve", "sql weight_effects")
        yield Block("Does a weight decide the winner?", reading, charts=charts, notes=notes)


def _chart(source: Source, rows: list[Row], crossings: list[Row], *, wide: bool) -> Chart:
    first, crossings = rows[0], crossings[:MOST_CROSSINGS]
    weights = setting(source.run, "metric", "weights") or {}
    now = crossings[0]["current_weight"] if crossings else weights.get(first["tag"])
    log = max(row["weight"] for row in rows) > 20 * min((r["weight"] for r in rows if r["weight"]), default=1)
    rows = sorted((row for row in rows if row["weight"] or not log), key=lambda row: row["weight"])
    points = [
        Point(row["weight"], row["difference"], row["low"], row["high"])
        for row in rows[:: 1 + len(rows) // MOST_POINTS]
    ]
    guides = [
        Guide(f"break-even {row['weight']:,.3g}" if len(crossings) == 1 else "", x=row["weight"], strong=True)
        for row in crossings
    ]
    if now is not None:
        guides.append(Guide(f"now {now:,g}", x=now))
    told = [
        f"They tie at a weight of {interval(row['weight'], row['low'], row['high'])}; "
        f"just above it, {short(row['better_above'])} is ahead."
        for row in crossings
    ]
    return lines(
        f"{short(first['model_a'])} \N{MINUS SIGN} {short(first['model_b'])} · {short(first['dataset'])}",
        [Line("", 0, points)],
        Axis(f"weight of {short(first['tag'], 30)}", log=log),
        Axis(f"difference in {first['metric']}"),
        [Guide(y=0), *(guide for guide in guides if guide.x or not log)],
        wide=wide,
        note=" ".join(told) or "No break-even was found.",
    )
