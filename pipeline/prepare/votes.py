"""Makes one label of those that several annotators gave: the majority's class, or the mean of numbers."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..engines import Engine
from ..plan import InputPlan
from .settle import Settler


@dataclass(frozen=True)
class Votes:
    """What the annotators said of a dataset's examples."""

    table: str
    """The rows of `sql/prepare/votes.sql`."""
    by_majority: bool
    abstentions: int
    """Rows of the labels that are empty, of examples that others labelled."""


class Voted(NamedTuple):
    """Staged rows with the common label in place of each annotator's own."""

    every_row: str
    merged: str
    """Without the rows that only another annotator adds."""
    votes: str


class Poll:
    """Of the input that holds the labels and their annotators."""

    def __init__(self, engine: Engine, settler: Settler) -> None:
        self.engine, self.input = engine, settler.name
        self.by_majority = settler.plan.fields["actual"].expect.holds == "class"
        self.key = ["k1", "k2", *(key for key in settler.keys if key != "annotator")]
        self.unit = [key for key in self.key if key != "model"]
        self.columns = _other_columns(settler.plan)
        self._counted: list[tuple[str, Path]] = []

    def count(self, settled: str) -> Voted:
        """`settled` has every row that stands of some ids, so one label at most from each annotator."""
        engine = self.engine
        folder = engine.materialise(
            "prepare/votes", staged=settled, unit=self.unit, by_majority=self.by_majority
        )
        self._counted.append((settled, folder))
        votes = engine.attach([folder])
        every_row, merged = (
            engine.view(
                "prepare/voted",
                staged=settled,
                votes=votes,
                unit=self.unit,
                columns=self.columns,
                once_for=once_for,
            )
            for once_for in (None, self.key)
        )
        return Voted(every_row, merged, votes)

    def votes(self, joined: str) -> Votes:
        """All that were counted, of the ids that became examples."""
        engine, abstentions = self.engine, 0
        if self.input == "labels":
            staged = [settled for settled, _ in self._counted]
            abstentions = engine.collect("prepare/abstentions", staged=staged, joined=joined).item()
        votes = engine.attach([folder for _, folder in self._counted])
        table = engine.view("prepare/votes_of_examples", votes=votes, joined=joined)
        return Votes(table, self.by_majority, abstentions)


def poll_of(engine: Engine, settler: Settler) -> Poll | None:
    """None for an input that names no annotators."""
    return Poll(engine, settler) if "annotator" in settler.plan.fields else None


def _other_columns(input: InputPlan) -> list[str]:
    """The staged columns that the join reads, but for the label."""
    columns = ["k1", "k2", "pos", *(alias for alias in input.fields if alias != "actual")]
    return [*columns, "model"] if input.outputs else columns
