"""Which examples each model scored: all of them, a part of another model's, or traffic of its own."""

from dataclasses import dataclass

import numpy as np

from ..prepare import Examples

MOST_COMBINATIONS = 100_000
SHADOWS = 0.5
"""Two models are arms of a test when the smaller has less than this share of its examples in common with the other."""
NEARLY_ALL = 0.99


@dataclass(frozen=True)
class Traffic:
    n: int
    scored: dict[str, int]
    arms: frozenset[frozenset[str]]
    """The pairs of models that each have traffic of their own."""
    skipped: dict[str, int]
    """The measurable examples that a model left out, not counting those that went to another arm."""

    def are_arms(self, a: str, b: str) -> bool:
        return frozenset((a, b)) in self.arms

    @property
    def busiest(self) -> str | None:
        """The model that scored the most. None where two scored nearly everything, so that either may be served."""
        if sum(n >= NEARLY_ALL * self.n for n in self.scored.values()) > 1:
            return None
        return max(self.scored, key=self.scored.__getitem__, default=None)


def traffic_of(examples: Examples) -> Traffic:
    if (key := (examples.unweighed, "traffic")) not in examples.kept:
        examples.kept[key] = _counted(examples)
    traffic: Traffic = examples.kept[key]
    return traffic


def _counted(examples: Examples) -> Traffic:
    names, counts = list(examples.models), {name: model.n for name, model in examples.models.items()}
    if all(n == examples.n for n in counts.values()):
        return Traffic(examples.n, counts, frozenset(), dict.fromkeys(names, 0))
    columns = [model.column("scored") for model in examples.models.values()]
    rows = examples.engine.collect(
        "tally/traffic", examples=examples.unweighed, scored=columns, most=MOST_COMBINATIONS
    )
    scored = rows.select(columns).to_numpy().astype(float)
    shared = scored.T @ (scored * rows["n"].to_numpy()[:, None])
    are_arms = shared < SHADOWS * np.minimum.outer(shared.diagonal(), shared.diagonal())
    left_out = (scored == 0) & (scored @ are_arms == 0)
    skipped = (rows["n_measurable"].to_numpy() @ left_out).tolist()
    arms = frozenset(frozenset((names[a], names[b])) for a, b in zip(*np.nonzero(are_arms), strict=True))
    return Traffic(examples.n, counts, arms, dict(zip(names, map(int, skipped), strict=True)))
