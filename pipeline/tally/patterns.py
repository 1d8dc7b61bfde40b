"""Cells that tell which of a few tags an example has, and the largest weight among its other tags."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..measure.tallies import Floats, Ints, Mask
from ..prepare import Examples

TAGS_IN_A_SCAN = 12
MOST_TAGGED = 50_000
"""A scan gives a row for each pattern of its tags. So it takes more tags while they are on no more examples."""
MOST_TAGS_IN_A_SCAN = 44
"""Each is a bit of a whole number, which also holds the level of a weight and the member of a stack."""


class Patterns:
    """The cells of `sql/tally/tag_patterns.sql`."""

    def __init__(self, examples: Examples, tags: Sequence[str]) -> None:
        self.tags = tags
        self._others = {tag: weight for tag, weight in listed_weights(examples).items() if tag not in tags}
        self._levels = [math.nan, *sorted(set(self._others.values()))]

    @property
    def cells(self) -> int:
        return len(self._levels) << len(self.tags)

    def view(
        self, examples: Examples, members: int = 1, columns: Mapping[str, Sequence[str]] | None = None
    ) -> str:
        """As `Grain.view`."""
        engine, table, others = examples.engine, examples.table, self._others
        if members > 1:
            table = engine.view("tally/stacked", examples=table, members=members, columns=columns)
        heaviest_first = sorted(others, key=lambda tag: -others[tag])
        return engine.view(
            "tally/tag_patterns",
            examples=table,
            tags=[examples.tags[tag] for tag in self.tags],
            others=[(examples.tags[tag], self._levels.index(others[tag])) for tag in heaviest_first],
            member_stride=self.cells if members > 1 else 0,
        )

    def flags(self, cell: Ints) -> dict[str, Mask]:
        return {tag: (cell >> bit & 1).astype(bool) for bit, tag in enumerate(self.tags)}

    def floors(self, cell: Ints) -> Floats:
        """The largest weight among the other tags; NaN where there is none."""
        return np.asarray(np.array(self._levels)[cell >> len(self.tags)])


def listed_weights(examples: Examples) -> dict[str, float]:
    """Of the tags that some example has."""
    return {tag: weight for tag, weight in examples.weights.items() if examples.tag_counts.get(tag)}


def patterns_of(examples: Examples, tags: Sequence[str]) -> Iterator[Patterns]:
    """The scans that cover these tags. Each is made once, since a stack knows a scan by its identity."""
    while tags:
        tagged = np.cumsum([examples.tag_counts[tag] for tag in tags[:MOST_TAGS_IN_A_SCAN]])
        size = max(int((tagged <= MOST_TAGGED).sum()), TAGS_IN_A_SCAN)
        own, tags = tags[:size], tags[size:]
        yield examples.kept.setdefault((examples.table, "patterns", *own), Patterns(examples, own))
