"""ROC, precision-recall and calibration for scores, and residuals for numbers."""

from collections.abc import Iterator
from typing import Literal

from ..results import alarm, groups
from ..store.tables import CalibrationRow, CurveRow, MetricRow, ResidualRow
from .charts import COLOURS, Axis, Guide, Line, Point, lines
from .models import unlike
from .page import Block, Chart, left_out, once, short
from .source import Source

MOST_RESIDUALS = 3
UNIT = (0, 1)
Curve = tuple[str, int, list[CurveRow]]  # its name, its style and its points
Rate = Literal["fpr", "tpr", "precision"]


def blocks(source: Source) -> Iterator[Block]:
    yield _scores(source)
    yield _residuals(source)


def _scores(source: Source) -> Block:
    charts: list[Chart] = []
    readings, notes = [], []
    for dataset in source.detailed:
        models = list(source.overall(dataset))
        curves, whose = _curves(source, dataset, models)
        if curves:
            charts += _threshold_charts(short(dataset), curves, whose)
            readings.append(
                "Each point of a curve is a threshold. ROC is better the nearer it comes to the top left, "
                "and precision-recall to the top right."
            )
        if bins := groups(source.rows(CalibrationRow, dataset=dataset, model=models, segment="all"), "model"):
            charts.append(_calibration(source, dataset, bins))
            readings.append(
                "Probabilities can be trusted where calibration follows the diagonal; below it, they are too high."
            )
        if curves and source.is_adjusted(dataset):
            notes.append(unlike(dataset))
        if curves or bins:
            notes += left_out(len(source.standings[dataset]), len(models), "model", "metrics")
    return Block("Thresholds and calibration", " ".join(once(readings)), charts=charts, notes=once(notes))


def _curves(source: Source, dataset: str, models: list[str]) -> tuple[list[Curve], str]:
    """A curve for each model or, where each class has its own, for the first model's hardest classes."""
    rows = source.rows(CurveRow, dataset=dataset, model=models, segment="all")
    rows.sort(key=lambda row: (row["fpr"] or 0, row["tpr"] or 0))
    found = groups(rows, "model")
    models = [model for model in models if model in found]
    if all(row["class"] is None for row in rows) or not models:
        whose = f"The positive class is {short(source.run['positive'])}." if source.run["positive"] else ""
        return [(source.name(model), source.featured.index(model), found[model]) for model in models], whose
    classes = groups(found[models[0]], "class")
    areas = source.rows(MetricRow, dataset=dataset, model=models[0], segment="all", metric="auc")
    area = {row["class"]: row["value"] or 0 for row in areas}
    hardest = sorted(classes, key=lambda name: area.get(name, 0))[: len(COLOURS)]
    which = (
        "each class" if len(hardest) == len(classes) else f"the {len(hardest)} classes of lowest auc, each"
    )
    whose = f"{source.name(models[0])}: {which} against the rest."
    return [(short(name), style, classes[name]) for style, name in enumerate(hardest)], whose


def _threshold_charts(dataset: str, curves: list[Curve], note: str) -> list[Chart]:
    def drawn(x: Rate, y: Rate) -> list[Line]:
        return [
            Line(
                name,
                style,
                [Point(at, row[y]) for row in rows if (at := row[x]) is not None and row[y] is not None],
            )
            for name, style, rows in curves
        ]

    false, recall, precision = (
        Axis(title, UNIT, is_share=True) for title in ("false positive rate", "recall", "precision")
    )
    return [
        lines(f"ROC · {dataset}", drawn("fpr", "tpr"), false, recall, [Guide("chance")], note=note),
        lines(f"Precision-recall · {dataset}", drawn("tpr", "precision"), recall, precision, note=note),
    ]


def _calibration(source: Source, dataset: str, bins: dict[str, list[CalibrationRow]]) -> Chart:
    least = alarm(source.run, "min_n")
    thin = any(row["n"] < least for rows in bins.values() for row in rows)
    note = f"A bin of under {least} examples has no marker, and may be far off by chance." if thin else ""
    drawn = []
    for style, model in enumerate(source.featured):
        if model in bins:
            points = [Point(row["predicted"], row["observed"], dot=row["n"] >= least) for row in bins[model]]
            drawn.append(Line(source.name(model), style, points))
    positive = source.run["positive"]
    observed = Axis(f"share of class {positive}" if positive else "share right", UNIT, is_share=True)
    predicted = Axis("predicted probability", UNIT, is_share=True)
    return lines(f"Calibration · {short(dataset)}", drawn, predicted, observed, [Guide()], note=note)


def _residuals(source: Source) -> Block:
    found = {
        (dataset, model): rows
        for dataset in source.detailed
        for model in list(source.overall(dataset))[:MOST_RESIDUALS]
        if (rows := source.rows(ResidualRow, dataset=dataset, model=model))
    }
    ends = [0, *(end or 0 for rows in found.values() for row in rows for end in (row["p10"], row["p90"]))]
    x, y = Axis("prediction"), Axis("prediction minus label", (min(ends), max(ends)))
    charts = []
    for (dataset, model), rows in found.items():
        points = [Point(row["predicted"], row["p50"], row["p10"], row["p90"], dot=True) for row in rows]
        line = Line("", source.featured.index(model), points)
        charts.append(lines(source.title(model, dataset), [line], x, y, [Guide(y=0)], wide=len(found) == 1))
    reading = (
        "The line is the median residual at each size of prediction, and the band holds the middle 80%. Above "
        "zero, the model predicts too much; a band that widens shows where it is less reliable."
    )
    notes = [left_out(len(source.standings[name]), MOST_RESIDUALS, "model", "metrics") for name, _ in found]
    return Block("Residuals", reading, charts=charts, notes=once(note for own in notes for note in own))
