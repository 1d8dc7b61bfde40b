"""ROC, precision-recall and calibration for scores, and residuals for numbers."""

from collections.abc import Iterator

from ..results import Row, alarm, groups
from .charts import COLOURS, Axis, Guide, Line, Point, lines
from .page import Block, Chart, left_out, once, short
from .source import Source

MOST_RESIDUALS = 3
UNIT = (0, 1)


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
        if bins := groups(source.rows("calibration", dataset=dataset, model=models, segment="all"), "model"):
            charts.append(_calibration(source, dataset, bins))
            readings.append(
                "Probabilities can be trusted where calibration follows the diagonal; below it, they are too high."
            )
        if curves or bins:
            notes += left_out(len(source.standings[dataset]), len(models), "model", "metrics")
    return Block("Thresholds and calibration", " ".join(once(readings)), charts=charts, notes=once(notes))


def _curves(source: Source, dataset: str, models: list[str]) -> tuple[list[tuple[str, int, list[Row]]], str]:
    """A curve for each model or, where each class has its own, for the first model's hardest classes."""
    rows = source.rows("curves", dataset=dataset, model=models, segment="all")
    rows.sort(key=lambda row: (row["fpr"] or 0, row["tpr"] or 0))
    found = groups(rows, "model")
    models = [model for model in models if model in found]
    if source.task.has_positive or not models:
        return [(source.name(model), source.featured.index(model), found[model]) for model in models], ""
    classes = groups(found[models[0]], "class")
    areas = source.rows("metrics", dataset=dataset, model=models[0], segment="all", metric="auc")
    area = {row["class"]: row["value"] or 0 for row in areas}
    hardest = sorted(classes, key=lambda one: area.get(one, 0))[: len(COLOURS)]
    which = (
        "each class" if len(hardest) == len(classes) else f"the {len(hardest)} classes of lowest auc, each"
    )
    whose = f"{source.name(models[0])}: {which} against the rest."
    return [(short(one), style, classes[one]) for style, one in enumerate(hardest)], whose


def _threshold_charts(dataset: str, curves: list[tuple[str, int, list[Row]]], note: str) -> list[Chart]:
    def drawn(x: str, y: str) -> list[Line]:
        return [
            Line(name, style, [Point(row[x], row[y]) for row in rows if None not in (row[x], row[y])])
            for name, style, rows in curves
        ]

    false, recall, precision = (Axis(a, UNIT) for a in ("false positive rate", "recall", "precision"))
    return [
        lines(f"ROC · {dataset}", drawn("fpr", "tpr"), false, recall, [Guide("chance")], note=note),
        lines(f"Precision-recall · {dataset}", drawn("tpr", "precision"), recall, precision, note=note),
    ]


def _calibration(source: Source, dataset: str, bins: dict[str, list[Row]]) -> Chart:
    least = alarm(source.run, "min_n")
    thin = any(row["n"] < least for rows in bins.values() for row in rows)
    note = f"A bin of under {least} examples has no marker, and may be far off by chance." if thin else ""
    drawn = [
        Line(
            source.name(model),
            style,
            [Point(r["predicted"], r["observed"], dot=r["n"] >= least) for r in bins[model]],
        )
        for style, model in enumerate(source.featured)
        if model in bins
    ]
    observed = Axis("share positive" if source.task.has_positive else "share right", UNIT)
    predicted = Axis("predicted probability", UNIT)
    return lines(f"Calibration · {short(dataset)}", drawn, predicted, observed, [Guide()], note=note)


def _residuals(source: Source) -> Block:
    found = {
        (dataset, model): rows
        for dataset in source.detailed
        for model in list(source.overall(dataset))[:MOST_RESIDUALS]
        if (rows := source.rows("residuals", dataset=dataset, model=model))
    }
    ends = [0, *(row[end] or 0 for rows in found.values() for row in rows for end in ("p10", "p90"))]
    charts = [
        lines(
            f"{source.name(model)} · {short(dataset)}",
            [
                Line(
                    "",
                    source.featured.index(model),
                    [Point(row["predicted"], row["p50"], row["p10"], row["p90"], dot=True) for row in rows],
                )
            ],
            Axis("prediction"),
            Axis("prediction minus label", (min(ends), max(ends))),
            [Guide(y=0)],
            wide=len(found) == 1,
        )
        for (dataset, model), rows in found.items()
    ]
    reading = (
        "The line is the median residual at each size of prediction, and the band holds the middle 80%. Above "
        "zero, the model predicts too much; a band that widens shows where it is less reliable."
    )
    notes = [left_out(len(source.standings[d]), MOST_RESIDUALS, "model", "metrics") for d, _ in found]
    return Block("Residuals", reading, charts=charts, notes=once(note for own in notes for note in own))
