"""The joint check: can a model tell from an example's columns which of two datasets it is in?"""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .boosting import Boosted, Inputs
from .columns import Drawn, DriftColumn
from .distances import Numbers, Shift, between_numbers
from .tallies import Floats, Ints, Mask

MOST_FITTED = 10_000
"""Rows of each dataset that one fold's model learns from."""
MOST_IMBALANCE = 4
MOST_SHUFFLED = 2000
MOST_NAMED = 5
FEWEST_IN_A_FOLD = 5


@dataclass(frozen=True)
class Domain:
    reference: Drawn
    other: Drawn
    inputs: Inputs
    models: list[Boosted]
    scores: Floats
    """Higher for rows that look like the other dataset's, from the model that did not see their fold."""

    def shift(self, ratio: Floats | float = 1.0) -> Shift:
        """Between the two sides' scores, the reference's weights multiplied by `ratio`.

        Each fold's model has learnt the other fold's accidents, which can double the variance: so sizes are halved.
        """
        reweighted = Drawn(self.reference.frame, self.reference.w * ratio, self.reference.groups)
        ours, theirs = self.inputs.sides(self.scores)
        reference = Numbers.of(ours, reweighted.w, reweighted.effective / 2)
        return between_numbers(reference, Numbers.of(theirs, self.other.w, self.other.effective / 2))

    @cached_property
    def telling(self) -> list[DriftColumn]:
        """The columns that the model most depends on to tell the sides apart: it does worst with them shuffled."""
        inputs, model, random = self.inputs, self.models[0], np.random.default_rng(0)
        rows = [np.flatnonzero((inputs.fold == 0) & (inputs.is_other == side)) for side in (False, True)]
        first, second = (part[: MOST_SHUFFLED // 2] for part in rows)
        x = model.encoded(inputs.rows(np.append(first, second)))
        order = random.permutation(len(x))

        def separation() -> float:
            scores = model.predict_encoded(x)
            return float(scores[len(first) :].mean() - scores[: len(first)].mean())

        places: dict[DriftColumn, list[int]] = {column: [] for column in inputs.columns}
        for place, column in enumerate(itertools.compress(inputs.columns, model.given)):
            places[column].append(place)
        whole, losses = separation(), {}
        for column, own in places.items():  # in place, since a copy for each column would cost their square
            unshuffled = x[:, own]
            x[:, own] = unshuffled[order]
            losses[column] = whole - separation()
            x[:, own] = unshuffled
        ranked = sorted(losses, key=lambda column: -losses[column])[:MOST_NAMED]
        return [ranked[0], *(column for column in ranked[1:] if losses[column] >= losses[ranked[0]] / 10)]


def classify(reference: Drawn, other: Drawn, inputs: Inputs) -> Domain | None:
    """None where there is no column that varies, or a fold has next to nothing of one side."""
    cells = np.bincount(inputs.fold * 2 + inputs.is_other, minlength=4)
    if not inputs.columns or cells.min() < FEWEST_IN_A_FOLD:
        return None
    models, scores = [], np.zeros(len(inputs.fold))
    for fold in (0, 1):
        rows = _balanced(inputs, np.append(reference.w, other.w), inputs.fold != fold)
        models.append(Boosted(inputs, rows, inputs.is_other[rows].astype(float)))
        held = np.flatnonzero(inputs.fold == fold)
        scores[held] = (models[-1].predict(inputs, held) - models[-1].mean).round(9)
    return Domain(reference, other, inputs, models, scores)


def _balanced(inputs: Inputs, w: Floats, usable: Mask) -> Ints:
    """Rows of both sides at even steps through their weights, so that the model needs no weights of its own."""
    sides = [np.flatnonzero(usable & (inputs.is_other == side)) for side in (False, True)]
    most = min(MOST_FITTED, MOST_IMBALANCE * min(map(len, sides)))
    chosen = []
    for rows in sides:
        count, reached = min(len(rows), most), w[rows].cumsum()
        chosen.append(rows[np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1])])
    return np.concatenate(chosen)
