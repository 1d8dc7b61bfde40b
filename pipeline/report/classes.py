"""Which classes are taken for which."""

from collections.abc import Iterator

import polars as pl

from ..figures import SHARE, counted, percent, span, whole
from ..results import groups
from ..store.tables import ConfusionRow, MetricRow
from .charts import heatmap
from .page import Block, Cell, Chart, Table, bars, count, estimate, left_out, name, once
from .source import Source

MOST_MODELS = 3
MOST_COUNTED = 5
MOST_DRAWN = 12
MOST_ROWS = 10


def blocks(source: Source) -> Iterator[Block]:
    yield _confusion(source)
    yield _by_class(source)


def _confusion(source: Source) -> Block:
    charts, tables, notes = [], [], []
    for dataset in source.detailed:
        for model in list(source.overall(dataset))[:MOST_MODELS]:
            cells = source.frame(ConfusionRow, dataset=dataset, model=model, segment="all")
            if not cells.height:
                continue
            cells = cells.with_columns(share=(pl.col("n") / pl.col("n").sum().over("actual")).fill_nan(0))
            classes = pl.concat([cells["actual"], cells["predicted"]]).unique(maintain_order=True).to_list()
            title = source.title(model, dataset)
            if len(classes) <= MOST_DRAWN:
                charts.append(_matrix(title, classes, cells))
            else:
                wrong = cells.filter(pl.col("actual") != pl.col("predicted"), pl.col("n") > 0)
                tables.append(_commonest(title, wrong))
                notes += left_out(wrong.height, MOST_ROWS, "class pair", "confusion")
            notes += left_out(len(source.standings[dataset]), MOST_MODELS, "model", "confusion")
    reading = (
        "Rows are the truth and columns the prediction, so everything off the diagonal is a mistake. The shade "
        "is the cell's share of its row. No weights apply here."
        if charts
        else "There are too many classes for a matrix, so these are the commonest mistakes, before any weight."
    )
    return Block("Confusion", reading, tables, charts, once(notes))


def _matrix(title: str, classes: list[str], cells: pl.DataFrame) -> Chart:
    def text(n: int, share: float) -> str:
        if len(classes) <= MOST_COUNTED:
            return whole(n)
        return "" if not n else "<1" if share < 0.01 else ">99" if 0.99 < share < 1 else whole(100 * share)

    values = [
        {
            "row": classes.index(actual),
            "column": classes.index(predicted),
            "share": share,
            "text": text(n, share),
        }
        for actual, predicted, n, share in cells.select("actual", "predicted", "n", "share").rows()
    ]
    unit = "Numbers of examples." if len(classes) <= MOST_COUNTED else "In percent of each row."
    return heatmap(title, classes, values, unit)


def _commonest(title: str, wrong: pl.DataFrame) -> Table:
    rows = wrong.sort("n", descending=True, maintain_order=True).head(MOST_ROWS).to_dicts()
    lines = []
    for row in rows:
        of_the_class = Cell(percent(row["share"]), kind="number")
        lines.append([name(row["actual"]), name(row["predicted"]), count(row["n"]), of_the_class])
    return Table(["actual", "predicted", "n", "of the class"], lines, title)


def _by_class(source: Source) -> Block:
    tables, notes = [], []
    for dataset in source.detailed:
        model = next(iter(source.overall(dataset)))
        found = source.rows(
            MetricRow, dataset=dataset, model=model, segment="all", metric=["recall", "precision"]
        )
        by_metric = groups((row for row in found if row["class"] is not None), "metric")
        precisions = {row["class"]: estimate(span(row), SHARE) for row in by_metric.get("precision", [])}
        recalls = [row for row in by_metric.get("recall", []) if row["value"] is not None]
        rows = sorted(recalls, key=lambda row: row["value"] or 0)[:MOST_ROWS]
        lines = [
            [name(row["class"]), estimate(span(row), SHARE), bar, precisions.get(row["class"], count(None))]
            for row, bar in zip(rows, bars([span(row) for row in rows]), strict=True)
        ]
        if lines:
            tables.append(Table(["class", "recall", "", "precision"], lines, source.title(model, dataset)))
        if len(recalls) > MOST_ROWS:
            notes.append(
                f"The lowest {MOST_ROWS} of {counted(len(recalls), 'recall')}. See `boresight metrics`."
            )
    reading = (
        "Recall is the share of a class that the model finds. Precision is how often the model is right when "
        "it names that class."
    )
    return Block("Classes, hardest first", reading, tables, notes=once(notes))
