"""`confusion`: which classes are taken for which."""

import math
from typing import Annotated, Literal

import typer

from ..figures import PLAIN
from ..results import groups
from ..store.tables import ConfusionRow
from . import options
from .cells import count, share
from .formats import Format
from .night import open_night
from .rows import title
from .table import Cell, Line, table
from .terminal import heading, say

MOST_CLASSES = 20
Measure = Literal["n", "weight"]


def confusion(
    dataset: options.Dataset = None,
    model: options.Model = None,
    segment: options.Segment = None,
    slice_: options.Slice = None,
    weighted: Annotated[bool, typer.Option("--weighted", help="Show sums of weights, not counts.")] = False,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Which classes are taken for which?

    Rows are the truth and columns the prediction. With more than 20 classes, it lists the commonest mistakes.

    Example: boresight confusion --dataset dev --model A
    """
    with open_night(config, store, date) as night:
        why = (
            f"This {night.run['task']} run has no confusion matrix: that needs labels and predicted classes, "
            "or scores and a threshold."
        )
        found = night.rows(ConfusionRow, why).only(dataset=dataset, model=model).sliced(segment, slice_)
    if not found.needs_table(form):
        return
    measure: Measure = "weight" if weighted else "n"
    say(
        f"{'Sums of weights' if weighted else 'Examples'}. Rows are the truth, columns the prediction.", "dim"
    )
    for rows in groups(found.dicts(), "dataset", "model", "segment", "slice_keys", "slice").values():
        heading(title(rows[0], "dataset", "model", "slice"))
        classes = list(dict.fromkeys([*groups(rows, "actual"), *groups(rows, "predicted")]))
        if len(classes) > MOST_CLASSES:
            _show_commonest(rows, measure)
        else:
            _show_matrix(rows, classes, measure)
        mean_weights = [row["weight"] / row["n"] for row in rows if row["n"]]
        if not weighted and mean_weights and not math.isclose(min(mean_weights), max(mean_weights)):
            say("The examples have unequal weights, so only --weighted agrees with the metrics.", "dim")


def _amount(value: float) -> Cell:
    return count(int(value)) if value == int(value) else Cell(PLAIN.value(value), right=True)


def _show_matrix(rows: list[ConfusionRow], classes: list[str], measure: Measure) -> None:
    cells = {(row["actual"], row["predicted"]): row[measure] or 0 for row in rows}
    lines = []
    for actual in classes:
        amounts = {predicted: cells.get((actual, predicted), 0) for predicted in classes}
        total = sum(amounts.values())
        shown = [
            _amount(value)._replace(style="green" if predicted == actual else None if value else "dim")
            for predicted, value in amounts.items()
        ]
        lines.append(
            [Cell(actual), *shown, _amount(total), share(amounts[actual] / total if total else None)]
        )
    table(["actual", *classes, "total", "right"], lines)


def _show_commonest(rows: list[ConfusionRow], measure: Measure) -> None:
    totals = {actual: sum(row[measure] for row in own) for actual, own in groups(rows, "actual").items()}
    wrong = [row for row in rows if row["actual"] != row["predicted"] and row[measure]]
    commonest = sorted(wrong, key=lambda row: -row[measure])[:MOST_CLASSES]
    lines: list[Line] = []
    for row in commonest:
        of_the_class = share(row[measure] / totals[row["actual"]])
        lines.append([row["actual"], row["predicted"], _amount(row[measure]), of_the_class])
    table(["actual", "predicted", measure, "of the class"], lines)
    say(f"The commonest {len(commonest)} of {len(wrong):,} kinds of mistake. --format csv gives all.", "dim")
