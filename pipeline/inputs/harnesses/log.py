"""What the logs of all harnesses share: one model's rows on one task, and what the tool says of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from ..header import fold
from ..source import PROBLEM, Table


@dataclass(frozen=True)
class Tool:
    name: str
    id: str
    """The column that numbers the examples of a task."""
    files: tuple[str, ...]
    """Patterns for the names of its logs, the widest first."""
    filter: str | None = None
    """The column that tells apart several gradings of one answer."""
    trial: str | None = None
    costs: tuple[str, ...] = ()
    """The columns of what an answer took."""
    described_by: str = ""
    """What the columns that describe an example start with."""
    texts: tuple[str, ...] = ()
    """The columns that may hold what a reviewer must read: the question, the target and the answer."""


@dataclass(frozen=True)
class Figure:
    """A number that the tool printed for a task."""

    name: str
    value: float
    column: str | None
    """The column that it was worked out from, if that holds a grade for each row."""
    filter: str | None = None

    def equals(self, mean: float | None) -> bool:
        return mean is not None and math.isclose(mean, self.value, rel_tol=1e-6, abs_tol=1e-9)


@dataclass(frozen=True)
class Run:
    """One model's run of one task."""

    tool: Tool
    model: str
    task: str
    started: str
    """Text that sorts by time."""
    grades: Mapping[str, bool]
    """The columns that hold a grade for each row, in the tool's order, and whether higher is better."""
    figures: Sequence[Figure]
    model_settings: Mapping[str, object]
    task_settings: Mapping[str, object]
    is_finished: bool = True
    is_whole: bool = True
    """False where it was asked for only some of the task's examples."""
    remarks: Sequence[str] = ()
    """What a user should know of the log. Each continues a sentence that starts with its name."""


@dataclass(frozen=True)
class Log:
    """The records of a run, and after their columns those that are the same in all of them."""

    records: Table
    record_names: tuple[str, ...]
    run: Run
    is_latest: bool = True

    @property
    def constants(self) -> dict[str, str]:
        run = self.run
        latest = str(self.is_latest).lower()
        constants = {"model": run.model, "task": run.task, "run": run.started, "is_latest": latest}
        if run.tool.filter:
            constants[run.tool.filter] = "none"
        own = set(map(fold, self.record_names))
        return {name: text for name, text in constants.items() if name not in own}

    @property
    def names(self) -> list[str]:
        return [*self.record_names, *self.constants]

    def chunks(self, positions: Sequence[int], rows: int) -> Iterator[pl.DataFrame]:
        width, texts = len(self.record_names), list(self.constants.values())
        added = {str(at): pl.lit(texts[at - width], pl.String) for at in positions if at >= width}
        for chunk in self.records.chunks([at for at in positions if at < width] or [0], rows):
            yield chunk.with_columns(**added).select(*map(str, positions), PROBLEM)


def within(value: object, *keys: str) -> dict[str, object]:
    """The JSON object under these keys; an empty one where a log has anything else there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
