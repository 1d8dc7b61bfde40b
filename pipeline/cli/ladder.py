"""`ladder`: the error, split into its causes."""

from ..figures import metric_name, span, unit_of
from ..ladder import reading_of, rungs_of
from ..results import groups
from ..store.tables import LadderRow
from . import options
from .cells import count, difference, estimate
from .formats import Format
from .night import open_night
from .table import Line, table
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
    why = (
        "A ladder takes two rungs. Add a train, train_dev or test set that can be measured, or "
        "metric.human_level, and run again."
    )
    with open_night(config, store, date) as night:
        found = night.rows(LadderRow, why).only(model=model)
        if not found.needs_table(form):
            return
        say("Each step is the change from the rung above. Brackets hold 95% intervals.", "dim")
        for name, rows in groups(found.dicts(), "model").items():
            heading(night.marked(name))
            rungs, unit = rungs_of(rows), unit_of(rows[0]["metric"])
            lines: list[Line] = [
                [
                    row["rung"],
                    estimate(span(row), unit),
                    count(row["n"]),
                    row["cause"] and difference((row["gap"], row["gap_low"], row["gap_high"]), unit),
                    row["cause"],
                ]
                for row in rungs
            ]
            table(["rung", metric_name(rows[0]["metric"], night.run), "n", "step", "stands for"], lines)
            say(reading_of(rungs, night.run["primary_better"]) if len(rungs) > 1 else why)
            for reason in dict.fromkeys(row["reason"] for row in rows if row["reason"]):
                say(reason, "dim")
