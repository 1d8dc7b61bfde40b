"""`ladder`: the error, split into its causes."""

from ..figures import interval
from ..ladder import reading_of, rungs_of
from ..results import groups
from ..store.tables import LadderRow
from . import options
from .cells import count
from .formats import Format
from .night import open_night
from .table import table
from .terminal import heading, say


def ladder(
    model: options.Model = None,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Is the error bias, variance or mismatch?

    Shows the primary metric from the human level to train, train_dev, dev, test and production, and what
    each step stands for. Where a rung is missing, its step is merged with the next.

    Example: boresight ladder --model A
    """
    why = "A ladder takes two rungs. Add a labelled train, train_dev or test set, or metric.human_level, and run again."
    with open_night(config, store, date) as night:
        found = night.rows(LadderRow, why).only(model=model)
        if not found.needs_table(form):
            return
        say("Each step is the change from the rung above; [95% intervals].", "dim")
        for name, rows in groups(found.dicts(), "model").items():
            heading(night.marked(name))
            rungs = rungs_of(rows)
            lines = [
                [
                    row["rung"],
                    interval(row["value"], row["low"], row["high"]),
                    count(row["n"]),
                    row["cause"] and interval(row["gap"], row["gap_low"], row["gap_high"], sign="+"),
                    row["cause"],
                ]
                for row in rungs
            ]
            table(["rung", rows[0]["metric"], "n", "step", "stands for"], lines)
            say(reading_of(rungs, night.run["primary_better"]) if len(rungs) > 1 else why)
            for reason in dict.fromkeys(row["reason"] for row in rows if row["reason"]):
                say(reason, "dim")
