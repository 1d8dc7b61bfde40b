"""`cv`: models across folds."""

from ..figures import metric_name
from ..ranking import digits_of_folds, fold_standing, ranked
from ..results import alarm, groups
from ..store.tables import CvRow, MetricRow
from . import options
from .cells import count, figure, p_value
from .formats import Format
from .night import Night, open_night
from .table import Cell, Line, table
from .terminal import heading, say


def cv(
    dataset: options.Dataset = None,
    model: options.Model = None,
    metric: options.Metric = None,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Which model or setting is best across folds?

    Shows the primary metric on each fold, with its mean, spread and pooled value, and tests each model
    against the best with the corrected t-test.

    Example: boresight cv --metric auc
    """
    why = 'The run has no folds. Name the fold column under [columns], as in fold = "fold", and run again.'
    with open_night(config, store, date) as night:
        found = night.rows(CvRow, why).only(
            dataset=dataset, model=model, metric=metric or [night.run["primary_metric"]]
        )
        if not found.needs_table(form):
            return
        say(
            "sd is the spread over folds, and pooled is on all folds at once. p tests each model against the best.",
            "dim",
        )
        values = night.rows(MetricRow).where(metric=found.values("metric"), segment=found.values("segment"))
        overall = (row for row in values if row["class"] is None)
        folds = groups(overall, "dataset", "metric", "segment")
        for question, rows in groups(found.dicts(), "dataset", "metric", "segment").items():
            heading(f"{question[0]} · {metric_name(question[1], night.run)}")
            _show(night, [row for _, row in ranked(rows, "mean")], groups(folds.get(question, []), "slice"))


def _show(night: Night, rows: list[CvRow], folds: dict[str, list[MetricRow]]) -> None:
    alpha = alarm(night.run, "alpha")
    unit = digits_of_folds(rows)
    lines: list[Line] = []
    for row in rows:
        standing = Cell(fold_standing(row, len(folds), alpha), "green" if row["best"] else None)
        test: Line = [p_value(row["p_adjusted"]), standing] if len(rows) > 1 else ["", ""]
        figures = (
            figure(row["mean"], unit),
            Cell(unit.difference(row["sd"]), right=True),
            figure(row["pooled"], unit),
        )
        lines.append([row["model"], *figures, count(row["folds"]), *test])
    table(["model", "mean", "sd", "pooled", "folds", "p", ""], lines)
    say()
    names = sorted(folds, key=lambda name: (len(name), name))  # fold 10 after fold 9
    values = {(row["model"], name): row["value"] for name, own in folds.items() for row in own}
    table(
        ["fold", *(row["model"] for row in rows)],
        [[name, *(figure(values.get((row["model"], name)), unit) for row in rows)] for name in names],
    )
