"""Whether models beat doing nothing, and whether the ways of comparing them agree."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .figures import PLAIN, SHARE, Unit, listed
from .findings import Finding
from .ranking import beats, places, ties
from .values import Better, Comparison, Value, is_significant

CLEAR_GAIN = 0.2
MOST_REVERSALS = 10


class ClassWeights(NamedTuple):
    """By class: the examples, and the sums of their weights, squared weights and sample weights."""

    n: Sequence[float]
    w: Sequence[float]
    w2: Sequence[float]
    s: Sequence[float]

    @property
    def differ_by_class_alone(self) -> bool:
        """Whether weights are the same throughout each class, and not the same in all classes."""
        classes = [(n, w, w2, s) for n, w, w2, s in zip(*self, strict=True) if n]
        means = [w / s for _, w, _, s in classes]
        is_even = all(math.isclose(w * w, n * w2, rel_tol=1e-9) for n, w, w2, _ in classes)
        return is_even and any(not ties(mean, means[0]) for mean in means)


def _is_no_better(found: Value, baseline: float, perfect: float) -> bool:
    """Whether the gain over a baseline is small, and within its noise. A large gain with a wide interval is let be."""
    gains = [
        (end - baseline) / (perfect - baseline)
        for end in (found.value, found.low, found.high)
        if end is not None
    ]
    return gains[0] < CLEAR_GAIN and min(gains) <= 1e-12


def _shown(found: Value, unit: Unit = PLAIN) -> str:
    return f"its {found.metric} is {unit.interval(found.value, found.low, found.high)}"


def _about(check_name: str, found: Value, message: str, action: str, bound: float) -> Finding:
    dataset, model, metric, value = found[:4]
    message = f"On {dataset}, {model} {message}"
    return Finding(
        check_name, "warn", message, action, dataset, model, metric=metric, value=value, bound=bound
    )


def against_chance(auc: Value, positive: str | None) -> Iterator[Finding]:
    if auc.value < 0.5:
        meant = (
            f"higher means {positive!r}, which is `positive`"
            if positive
            else "each is of the class it is named for"
        )
        unit = PLAIN.within(auc.low, auc.high).apart(auc.value, 0.5)
        action = f"Check the scores: {meant}. They are never flipped for you."
        does = "does worse" if auc.high is not None and auc.high < 0.5 else "does no better"
        message = (
            f"{does} than chance: {_shown(auc, unit)}, and chance gives 0.5. Its scores may point away from "
            "the `positive` class."
        )
        yield _about("inverted_scores", auc, message, action, 0.5)
    elif _is_no_better(auc, 0.5, 1.0):
        message, action = (
            f"is no better than chance: {_shown(auc)}, and chance gives 0.5.",
            "Check that scores and labels are joined rightly.",
        )
        yield _about("no_better_than_chance", auc, message, action, 0.5)


def against_majority(error: Value, classes: Sequence[str], weights: ClassWeights) -> Iterator[Finding]:
    majority, baseline = classes[weights.w.index(max(weights.w))], 1 - max(weights.w) / sum(weights.w)
    if baseline > 0 and _is_no_better(error, baseline, 0.0):
        unit = SHARE.within(error.low, error.high)
        message = (
            f"is no better than always predicting the majority class, {majority!r}: {_shown(error, unit)}, "
            f"against {unit.value(baseline)}."
        )
        action = (
            "If the rare class is what matters, judge by cost, recall or auc; or try `boresight threshold`."
        )
        yield _about("no_better_than_baseline", error, message, action, baseline)


def against_mean(r2: Value) -> Iterator[Finding]:
    if _is_no_better(r2, 0.0, 1.0):
        message = f"is no better than always predicting the mean: {_shown(r2)}, and the mean gives 0."
        yield _about(
            "no_better_than_baseline",
            r2,
            message,
            "Check the units of its predictions, and see `boresight mistakes`.",
            0.0,
        )


def weights_cannot_move(auc: Value) -> Finding:
    message = (
        f"These weights cannot move {auc.model}'s auc on {auc.dataset}: they are the same throughout each class, "
        "and auc ignores how much a class weighs."
    )
    action = "Judge by error or cost, if the weights are to count."
    return Finding("weights_cannot_move", "info", message, action, auc.dataset, auc.model, metric="auc")


def no_primary(dataset: str, model: str, metric: str, reason: str) -> Finding:
    message = f"{model} has no {metric} on {dataset}: {reason}."
    action = "Supply what it needs, or choose another primary under [metric]."
    return Finding("primary_undefined", "warn", message, action, dataset, model, metric=metric)


def disagreement(
    dataset: str, primary: str, winner: str, badness: Mapping[str, Mapping[str, float]]
) -> Iterator[Finding]:
    """Where another metric has another winner. `badness` is by metric, and then by model."""
    won = defaultdict(list)
    for metric, of_models in badness.items():
        if winner in of_models and beats(of_models[best := next(iter(places(of_models)))], of_models[winner]):
            won[best].append(metric)
    if won:
        said = "; ".join(f"{model} by {listed(metrics, 10)}" for model, metrics in won.items())
        message = (
            f"On {dataset} the metrics disagree on the winner: {winner} is best by {primary}, but {said}."
        )
        action = (
            "Make primary the metric that matches what a mistake costs. "
            "`boresight compare` shows which gaps are real."
        )
        yield Finding("metrics_disagree", "info", message, action, dataset, winner, metric=primary)


def reversals(
    rows: Sequence[Comparison], best: str, better: Better, alpha: float, min_n: int, unit: Unit = PLAIN
) -> Iterator[Finding]:
    """The slices where the best model is significantly worse than a rival, the widest gaps first."""
    losses = [
        row
        for row in rows
        if row.segment != "all" and row.n >= min_n and is_significant(row.p_adjusted, alpha)
        if best in row.models and row.behind(best, better) > 0
    ]
    widest: dict[tuple[str, str], Comparison] = {}
    for row in places({row: -abs(row.difference) for row in losses}):
        widest.setdefault((row.segment, row.slice_keys), row)
    action = "If that slice matters more than its size, weigh it with a tag, or put a gate on it."
    for row in list(widest.values())[:MOST_REVERSALS]:
        gap, slice = abs(row.difference), (row.segment, row.slice, row.slice_keys)
        message = (
            f"On {row.dataset}, {best} beats {row.rival(best)} overall but is worse where {row.segment} is "
            f"{row.slice}: by {unit.difference(*row.gap)} in {unit.named(row.metric)}, on {row.n:,} examples."
        )
        yield Finding(
            "worse_on_slice", "warn", message, action, row.dataset, best, *slice, metric=row.metric, value=gap
        )


def incomplete_folds(
    dataset: str, models: Sequence[str], sizes: Mapping[tuple[str, str], int]
) -> Iterator[Finding]:
    """Skipping a hard fold, or part of one, would flatter a model. `sizes` are by model and fold."""
    whole: dict[str, int] = {}
    for (_, fold), n in sizes.items():
        whole[fold] = max(whole.get(fold, 0), n)
    for model in models:
        if short := [fold for fold, n in whole.items() if sizes.get((model, fold), 0) < n]:
            message = f"{model} did not score all of these folds of {dataset}: {', '.join(short)}. It cannot be picked."
            yield Finding(
                "folds_incomplete", "warn", message, "Score every setting on every fold.", dataset, model
            )
