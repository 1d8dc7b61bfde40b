"""Where the columns of `show` wait. They are kept beside the staged rows, like the ids, and are never joined."""

from typing import NamedTuple

from ..engines import Engine
from ..plan.window import Days
from .settle import within
from .staging import StagedDataset


class Shown(NamedTuple):
    """The shown columns of one input."""

    table: str
    """A row for each staged row, with the columns of `Job.shown_schema`."""
    aliases: dict[str, str]


def shown_of(engine: Engine, staged: StagedDataset, days: Days | None) -> tuple[Shown, ...]:
    found = []
    for name, input in staged.plan.inputs.items():
        if input.shown:
            table = engine.attach([staged.folder / name / "shown"])
            if days and name == "predictions":
                table = within(engine, table, days)
            found.append(Shown(table, input.shown))
    return tuple(found)
