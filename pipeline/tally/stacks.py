"""Lets several models, or pairs of them, share each scan of a small dataset, where planning costs more than reading."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

import polars as pl

from ..prepare import Examples, Model
from .patterns import Patterns
from .slices import Grain

MOST_MEMBERS = 16
MOST_STACKED = 200_000
"""Examples, times members, times the classes that a model scores."""
STAND_IN = 10_000
"""The number of the first model that stands for others in a scan. No real one has it."""

Member = tuple[Model, ...]
"""A model, or a pair."""
Query = Callable[[str, Member], pl.DataFrame]
"""Tallies a member over a view with a `cell`, which the result has too."""


class Stack:
    """Members with the same kinds of output. The first to ask for a tally has it run for all.

    The query is the one that a lone member would run. It reads each example once for each member, under the names
    of a stand-in, and each member has cells of its own.
    """

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self._places = {_numbers(member): place for place, member in enumerate(members)}
        self._waiting: dict[Hashable, dict[int, pl.DataFrame]] = {}

    def collect(
        self,
        examples: Examples,
        grain: Grain | Patterns,
        member: Member,
        query: Query,
        what: Hashable,
        terms: Iterable[str],
    ) -> pl.DataFrame:
        """`what` tells the query from the others. The `terms` hold each column that it reads, ending in `{m}`."""
        if len(self.members) == 1:
            return query(grain.view(examples), member)
        place, key = self._places[_numbers(member)], (what, examples.table, id(grain))
        if place not in self._waiting.get(key, ()):
            self._waiting[key] = self._for_all(examples, grain, query, terms)
        return self._waiting[key].pop(place)

    def _for_all(
        self, examples: Examples, grain: Grain | Patterns, query: Query, terms: Iterable[str]
    ) -> dict[int, pl.DataFrame]:
        stems = dict.fromkeys(["scored", *re.findall(r"(\w+)\{m\}", " ".join(terms))])
        stand_ins = tuple(
            replace(model, number=STAND_IN + side) for side, model in enumerate(self.members[0])
        )
        columns = {
            model.column(stem): [member[side].column(stem) for member in self.members]
            for side, model in enumerate(stand_ins)
            for stem in stems
        }
        frame = query(grain.view(examples, len(self.members), columns), stand_ins)
        cell = pl.col("cell")
        frame = frame.with_columns(member=cell // grain.cells, cell=cell % grain.cells)
        found = frame.partition_by("member", as_dict=True, include_key=False)
        empty = frame.drop("member").clear()
        return {place: found.get((place,), empty) for place in range(len(self.members))}


def stacks_of(examples: Examples, members: Iterable[Member]) -> list[Stack]:
    alike = defaultdict(list)
    for member in members:
        alike[tuple(map(_kind, member))].append(member)
    classes = max((len(model.score_columns) for model in examples.models.values()), default=0)
    size = min(max(MOST_STACKED // (examples.n * max(classes, 1)), 1), MOST_MEMBERS)
    return [Stack(own[start : start + size]) for own in alike.values() for start in range(0, len(own), size)]


def _kind(model: Model) -> Hashable:
    """All that decides which metrics and columns it has."""
    outputs = (model.predicts, model.scores, model.probabilities, model.only_confidence)
    return outputs, tuple(model.score_columns), tuple(model.without)


def _numbers(member: Member) -> tuple[int, ...]:
    return tuple(model.number for model in member)
