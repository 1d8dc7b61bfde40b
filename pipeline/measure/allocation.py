"""Which examples to label: strata by the models' outputs, a number of labels for each, and the draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import stats

from .intervals import Z
from .metric import Metric
from .tallies import Floats, Ints, Mask, Rows

EVEN_SHARE = 0.1
"""Of the labels, spread evenly whatever the outputs say. It bounds the weights."""
EVEN_SHARE_OF_ONE = 0.3
"""The same where labels guide the draw for one model. Heavy weights would widen its interval."""
TILT = 0.8
"""With no labels to learn from, chances rise from 0.6 to 1.4 with the rank of the doubt: at worst, that costs 6%."""
EDGES = (0.2, 0.4, 0.55, 0.7, 0.8, 0.9, 0.96)
"""The quantiles of doubt at which strata may be cut."""
PRIOR_LABELS = 30
"""A cell's spread is drawn toward the guess as if that rested on so many labels."""
FEWEST_LABELS = 15
"""Neighbouring cells are joined until they get so many, or a twentieth of the draw if that is less."""
MOST_CLASSES = 12
ON_AGREEMENTS = 0.1
"""The guessed spread where two models agree, of a metric that is not a mean of losses, against 1 where they differ."""


class Aim(NamedTuple):
    """What is to be measured: one model's metric, or the difference of two on the same examples."""

    scored: Mask
    """Which of all examples the models scored."""
    rows: Sequence[Rows]
    """Each model's outputs on those. Their `w` leaves out the sample weight."""
    guide: Sequence[Rows]
    """The same on labelled examples to learn from, if there are any."""


class Profile(NamedTuple):
    """What the outputs say of each example before it has a label."""

    kind: Ints
    doubt: Floats
    guess: Floats
    """The spread of its influence, up to a factor."""


@dataclass(frozen=True)
class Allocation:
    stratum: Ints
    """Of each example."""
    labels: Ints
    """How many to draw from each stratum."""
    half_width: float | None = None
    """Of the 95% interval that they should give. None with nothing to tell it from."""
    at_random: float | None = None
    """The same for as many labels drawn at random."""
    at_worst: float | None = None
    """With no labels to go by: the same if every answer were as likely wrong as right."""

    @cached_property
    def weights(self) -> Floats:
        """By stratum."""
        return np.bincount(self.stratum) / self.labels

    @cached_property
    def members(self) -> list[Ints]:
        return [np.flatnonzero(self.stratum == number) for number in range(len(self.labels))]

    def draw(self, random: np.random.Generator) -> Ints:
        """Positions of examples, in random order, so that the first of them are a sample too."""
        chosen = [
            random.choice(members, n, replace=False)
            for members, n in zip(self.members, self.labels, strict=True)
        ]
        return random.permutation(np.concatenate(chosen))


class _Cells(NamedTuple):
    """For each example: its kind, its cell within that, and its influence per unit of weight."""

    kind: Ints
    cell: Ints
    mean: Floats
    spread: Floats


def allocate(metric: Metric, aims: Sequence[Aim], free: Mask, size: int, thinning: float = 1.0) -> Allocation:
    """Neyman's allocation of `size` labels. Only `free` examples can be drawn, and each stands for `thinning`."""
    n = len(free)
    kind, cell, need = np.zeros(n, np.int64), np.zeros(n, np.int64), np.full(n, math.nan)
    learned = [_learned(metric, aim, aim.guide) for aim in aims]
    each = sum(aim.scored.sum() for aim in aims) / len(aims)
    for aim, cells in zip(aims, learned, strict=True):
        kind[aim.scored], cell[aim.scored] = cells.kind + kind.max() + 1, cells.cell
        weighed = cells.spread * aim.rows[0].w
        need[aim.scored] = each * weighed / weighed.sum() if weighed.any() else 1.0
    even = EVEN_SHARE_OF_ONE if aims[0].guide and len(aims[0].rows) == 1 else EVEN_SHARE
    chance = even + (1 - even) * np.nan_to_num(need, nan=1.0)
    stratum = _joined(kind, cell, size * chance / chance.sum(), free, size)
    labels = _rounded(np.sqrt(np.bincount(stratum, chance**2) * np.bincount(stratum)), stratum[free], size)
    allocation, at_random = (
        Allocation(stratum, labels),
        Allocation(np.zeros(n, np.int64), labels.sum(keepdims=True)),
    )

    def imagined(trusted: bool) -> list[_Cells]:
        return [_learned(metric, aim, _imagined(metric, aim.rows, trusted)) for aim in aims]

    def half_width(plan: Allocation, expected: Sequence[_Cells]) -> float | None:
        pairs = zip(aims, expected, strict=True)
        found = math.hypot(*(_half_width(metric, aim, cells, plan, thinning) for aim, cells in pairs))
        return None if math.isnan(found) else found

    is_guided = all(aim.guide for aim in aims)
    expected = learned if is_guided else imagined(trusted=True)
    return replace(
        allocation,
        half_width=half_width(allocation, expected),
        at_random=half_width(at_random, expected),
        at_worst=None if is_guided else half_width(allocation, imagined(trusted=False)),
    )


def _profile(metric: Metric, models: Sequence[Rows], common: Ints, edges_of_weight: Floats) -> Profile:
    """`common` are the predicted classes that get strata of their own."""
    first, n = models[0], len(models[0])
    kind = np.searchsorted(edges_of_weight, first.w)
    has_classes = len(first.costs) and all("predicted" in rows.columns for rows in models)
    doubts = [_doubt(rows) for rows in models]
    if len(models) > 1 and has_classes and metric.needs == "prediction":
        differ = first.columns["predicted"] != models[1].columns["predicted"]
        guess = np.where(differ, 1.0, 0.0 if metric.loss else ON_AGREEMENTS)
        return Profile(2 * kind + differ, np.where(differ, doubts[0] - doubts[1], sum(doubts)), guess)
    if len(models) > 1:
        apart = np.abs(_answer(first) - _answer(models[1]))
        return Profile(kind, apart, apart + apart.mean() / 2 if apart.any() else np.ones(n))
    guess = 1 + TILT * ((stats.rankdata(doubts[0]) - 0.5) / n - 0.5)
    if has_classes and (not metric.loss or len(first.costs) == 2 or "score" not in first.columns):
        predicted = np.where(np.isin(first.columns["predicted"], common), first.columns["predicted"], -1)
        kind = kind * (len(first.costs) + 1) + predicted.astype(np.int64) + 1
        if not metric.loss:  # a rare class counts for as much as a common one
            _, of_rows, counts = np.unique(predicted, return_inverse=True, return_counts=True)
            guess = guess / np.sqrt(counts[of_rows])
    return Profile(kind, doubts[0], guess)


def _answer(rows: Rows) -> Floats:
    return np.asarray(rows.columns.get("score", rows.columns.get("predicted", np.zeros(len(rows)))), float)


def _doubt(rows: Rows) -> Floats:
    """Higher where a mistake is likelier, or of a quantity, larger. Only its order matters."""
    answer, predicted = _answer(rows), rows.columns.get("predicted")
    if not len(rows.costs):
        return np.abs(answer)
    if "score" not in rows.columns:
        return np.zeros(len(rows))
    if predicted is None:
        return answer
    return -answer if "p_0" in rows.columns else np.where(predicted == 1, -answer, answer - 1)


def _learned(metric: Metric, aim: Aim, guide: Sequence[Rows]) -> _Cells:
    """Cuts the examples into cells, and reads each one's mean and spread off the guide. With none, the mean is NaN."""
    first = aim.rows[0]
    classes, counts = np.unique(
        first.columns.get("predicted", []) if len(first.costs) else [], return_counts=True
    )
    common = classes[np.argsort(-counts, kind="stable")[:MOST_CLASSES]].astype(np.int64)
    edges_of_weight = (first.w.mean() or 1.0) * 3.0 ** np.arange(-1.5, 4)
    ours = _profile(metric, aim.rows, common, edges_of_weight)
    edges = {
        kind: np.unique(np.quantile(ours.doubt[ours.kind == kind], EDGES)) for kind in np.unique(ours.kind)
    }

    def cells_of(profile: Profile) -> Ints:
        """-1 for a kind that only the guide has."""
        cell = np.full(len(profile.kind), -1)
        for number, (kind, own) in enumerate(edges.items()):
            within = profile.kind == kind
            cell[within] = number * (len(EDGES) + 1) + np.searchsorted(own, profile.doubt[within])
        return cell

    cell = cells_of(ours)
    linear = [metric.linearise(rows) for rows in guide]
    if not guide or any(math.isnan(value) for value, _ in linear):
        return _Cells(ours.kind, cell, np.full(len(cell), math.nan), ours.guess)
    influence = linear[0].influence - (linear[1].influence if len(linear) > 1 else 0.0)
    w, length = guide[0].w, len(edges) * (len(EDGES) + 1)
    harms = [rows.weighted(rows.columns.get("harm", rows.w)) for rows in guide]
    known = cells_of(_profile(metric, harms, common, edges_of_weight))
    counted = (known >= 0) & (w > 0)
    known, value = known[counted], (influence * w.sum())[counted] / w[counted]
    share = w[counted] / np.bincount(known, w[counted], length)[known]
    n, mean = np.bincount(known, minlength=length), np.bincount(known, share * value, length)
    squares = np.bincount(known, share * (value - mean[known]) ** 2, length) * n
    guess = np.bincount(cell, ours.guess**2, length) / np.maximum(np.bincount(cell, minlength=length), 1)
    freedom = np.maximum(n - 1, 0)
    scale = (
        squares.sum() / (guess @ freedom) if guess @ freedom else float(value @ value) / max(len(value), 1)
    )
    variance = (squares + PRIOR_LABELS * scale * guess) / (freedom + PRIOR_LABELS)
    return _Cells(ours.kind, cell, mean[cell].astype(float), np.sqrt(variance)[cell])


def _imagined(metric: Metric, models: Sequence[Rows], trusted: bool) -> list[Rows]:
    """The examples, with labels that the probabilities imply if they are `trusted`, or else by a coin's toss.

    They serve the forecast alone. Empty where the metric needs more than a class to be worked out.
    """
    first, random = models[0], np.random.default_rng(0)
    classes, n = len(first.costs), len(first)
    if not classes or metric.row_terms or metric.measure is not None:
        return []
    scores = [rows.columns.get("score", np.array([math.nan])) for rows in models]
    if trusted and all("p_0" in rows.columns for rows in models):
        chances = sum(np.stack([rows.columns[f"p_{c}"] for c in range(classes)]) for rows in models)
        running = np.cumsum(chances, axis=0)
        actual = (running < random.random(n) * running[-1]).sum(axis=0)
    elif trusted and classes == 2 and all(score.min() >= 0 and score.max() <= 1 for score in scores):
        actual = random.random(n) < np.mean(scores, axis=0)
    elif all("predicted" in rows.columns for rows in models):
        said = first.columns["predicted"]
        other = models[1].columns["predicted"] if len(models) > 1 else (said + 1) % classes
        actual = np.where(random.random(n) < 0.5, said, other)
    else:
        return []
    return [replace(rows, actual=actual.astype(np.int64)) for rows in models]


def _joined(kind: Ints, cell: Ints, expected: Floats, free: Mask, size: int) -> Ints:
    """Each example's stratum: neighbouring cells of one kind, until they would get enough labels.

    Kinds that are too rare for two labels share a stratum. Every stratum has examples that can be drawn.
    """
    keys, of_rows = np.unique(kind * (cell.max() + 1) + cell, return_inverse=True)
    kinds, enough = keys // (cell.max() + 1), min(FEWEST_LABELS, max(size / 20, 4))
    labels = np.minimum(np.bincount(of_rows, expected), np.bincount(of_rows, free))
    strata, number = np.zeros(len(keys), np.int64), 0
    for own in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
        left, filled = labels[own].sum(), math.inf
        if left < 1 and not (len(np.unique(kinds)) <= size / 5 and np.bincount(of_rows, free)[own].any()):
            continue
        for position in own:
            if filled >= enough and (left >= enough or position == own[0]):
                number, filled = number + 1, 0.0
            strata[position] = number
            filled, left = filled + labels[position], left - labels[position]
    if number > size / 2 - 1:
        return np.zeros(len(kind), np.int64)
    if not free[strata[of_rows] == 0].any():
        strata = np.maximum(strata, 1)
    return np.unique(strata, return_inverse=True)[1][of_rows]


def _rounded(need: Floats, of_free: Ints, size: int) -> Ints:
    """Whole numbers in proportion to `need`: two from each stratum at the least, and no more than it has."""
    most = np.bincount(of_free, minlength=len(need))
    least, size = np.minimum(most, 2), min(size, int(most.sum()))
    low, high = 0.0, float((most / need).max())
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(middle * need, least, most).sum() < size else (low, middle)
    exact = np.clip(high * need, least, most)
    labels = np.floor(exact + 1e-9).astype(np.int64)
    labels[np.argsort(labels - exact, kind="stable")[: max(size - labels.sum(), 0)]] += 1
    return labels


def _half_width(metric: Metric, aim: Aim, cells: _Cells, plan: Allocation, thinning: float) -> float:
    """As `Strata.design` will find it, with what the metric's interval allows for one heavy example unseen."""
    first, stratum = aim.rows[0], plan.stratum[aim.scored]
    share, sizes, weights = first.w / first.w.sum(), np.bincount(plan.stratum), plan.weights
    sums = np.bincount(stratum, share * cells.mean, len(sizes))
    squares = np.bincount(stratum, share**2 * (cells.mean**2 + cells.spread**2), len(sizes))
    variance = float(weights @ (squares - sums**2 / sizes) + (sums**2 / sizes).sum() / thinning)
    step, heavy = metric.largest_step(first.costs), share * weights[stratum]
    if not step or not metric.loss:
        return Z * math.sqrt(variance)
    if len(aim.rows) == 1:
        unseen = step * max(float(heavy.max() - 1 / (1 / weights[stratum]).sum()), 0.0) / 2
        return Z * math.sqrt(variance + unseen**2) + unseen / 2
    differ = first.columns["predicted"] != aim.rows[1].columns["predicted"]
    return Z * math.sqrt(variance + (step * float(heavy[differ].max(initial=0))) ** 2)
