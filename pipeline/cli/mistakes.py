"""`mistakes`: the examples to go and look at."""

from typing import Literal

from ..results import groups
from ..store.tables import MistakeRow
from . import options
from .cells import figure
from .formats import Format
from .night import open_night
from .rows import title
from .shown import say_shown, spread
from .table import Cell, table
from .terminal import heading, say

_NUMBERS: tuple[Literal["value", "loss", "weight", "score"], ...] = ("value", "loss", "weight", "score")


def mistakes(
    dataset: options.Dataset = None,
    model: options.Model = None,
    limit: options.Limit = 10,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Which examples cost the most?

    Lists each model's costliest examples by id. The loss includes the example's weight.

    Example: boresight mistakes --model A --limit 50
    """
    from ..tasks import TASKS

    why = "The run has no mistakes to list: no labelled example has a loss, or the models give only scores."
    with open_night(config, store, date) as night:
        found = night.rows(MistakeRow, why).only(dataset=dataset, model=model)
        task = TASKS[night.run["task"]]
    by_model = groups(found.dicts(), "dataset", "model").values()
    costliest = [sorted(rows, key=lambda row: -(row["loss"] or 0))[:limit] for rows in by_model]
    if not spread(found.with_rows([row for rows in costliest for row in rows])).needs_table(form):
        return

    def answer(text: str | None) -> Cell | str | None:
        value = task.read_shown(text) if text else text
        return figure(value) if isinstance(value, float) else value

    say("The costliest examples. The loss includes the weight.", "dim")
    for rows in costliest:
        heading(title(rows[0], "dataset", "model"))
        numbers = [name for name in _NUMBERS if any(row[name] is not None for row in rows)]
        table(
            ["id", "actual", "predicted", *numbers],
            [
                [
                    row["id"],
                    answer(row["actual"]),
                    answer(row["predicted"]),
                    *(figure(row[name]) for name in numbers),
                ]
                for row in rows
            ],
        )
        say_shown(rows)
