"""Whether models beat doing nothing, and whether the ways of comparing them agree."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .findings import Finding, figure, p_text

Row = Mapping[str, Any]
"""Of `metrics` or `comparisons`."""

CLEAR_GAIN = 0.2


def _is_no_better(row: Row, baseline: float, perfect: float) -> bool:
    """Than a baseline: its gain is small, and within its noise. A large gain with a wide interval is let be."""
    ends = (row[end] for end in ("value", "low", "high") if row[end] is not None)
    gains: list[float] = [(end - baseline) / (perfect - baseline) for end in ends]
    return gains[0] < CLEAR_GAIN and min(gains) <= 1e-12


def _shown(row: Row) -> str:
    interval = "" if row["low"] is None else f" ({figure(row['low'])} to {figure(row['high'])})"
    return f"{row['metric']} {figure(row['value'])}{interval}"


def _about(check_name: str, row: Row, message: str, action: str, bound: float) -> Finding:
    return Finding(
        check_name,
        "warn",
        f"On {row['dataset']}, {row['model']} {message}",
        action,
        row["dataset"],
        row["model"],
        metric=row["metric"],
        value=row["value"],
        bound=bound,
    )


def against_chance(auc: Row, positive: str | None) -> Iterator[Finding]:
    if auc["value"] < 0.5:
        meant = (
            f"higher means {positive!r}, which is `positive`"
            if positive
            else "each is of the class it is named for"
        )
        action = f"Check the scores: {meant}. They are never flipped for you."
        message = f"has {_shown(auc)}, below 0.5: its scores may point away from the `positive` class."
        yield _about("inverted_scores", auc, message, action, 0.5)
    elif _is_no_better(auc, 0.5, 1.0):
        message = f"is no better than chance: {_shown(auc)}."
        yield _about(
            "no_better_than_chance", auc, message, "Check that scores and labels are joined rightly.", 0.5
        )


def against_majority(error: Row, majority: str, baseline: float) -> Iterator[Finding]:
    if baseline > 0 and _is_no_better(error, baseline, 0.0):
        message = (
            f"is no better than always predicting the majority class, {majority!r}: {_shown(error)} "
            f"against {figure(baseline)}."
        )
        action = (
            "If the rare class is what matters, judge by cost, recall or auc; or try `boresight threshold`."
        )
        yield _about("no_better_than_baseline", error, message, action, baseline)


def against_mean(r2: Row) -> Iterator[Finding]:
    if _is_no_better(r2, 0.0, 1.0):
        message = f"is no better than always predicting the mean: {_shown(r2)}."
        yield _about(
            "no_better_than_baseline", r2, message, "Check its units, and `boresight mistakes`.", 0.0
        )


def weights_cannot_move(auc: Row) -> Finding:
    message = (
        f"These weights cannot move {auc['model']}'s auc on {auc['dataset']}: they are the same throughout each class, "
        "and auc ignores how much a class weighs."
    )
    action = "Judge by error or cost, if the weights are to count."
    return Finding("weights_cannot_move", "info", message, action, auc["dataset"], auc["model"], metric="auc")


def no_primary(dataset: str, model: str, metric: str, reason: str) -> Finding:
    message = f"{model} has no {metric} on {dataset}: {reason}."
    action = "Supply what it needs, or choose another primary under [metric]."
    return Finding("primary_undefined", "warn", message, action, dataset, model, metric=metric)


def disagreement(dataset: str, primary: str, winner: str, others: Mapping[str, Sequence[str]]) -> Finding:
    """`others` gives each rival the metrics by which it is the best."""
    said = "; ".join(f"{model} by {', '.join(metrics)}" for model, metrics in others.items())
    message = f"On {dataset} the metrics disagree on the winner: {winner} is best by {primary}, but {said}."
    action = "Make primary the metric that matches what a mistake costs. `boresight compare` shows which gaps are real."
    return Finding("metrics_disagree", "info", message, action, dataset, winner, metric=primary)


def reversal(row: Row, better: str, worse: str) -> Finding:
    return Finding(
        "worse_on_slice",
        "warn",
        f"On {row['dataset']}, {better} beats {worse} overall but is worse where {row['segment']} is {row['slice']}: "
        f"by {figure(abs(row['difference']))} in {row['metric']}, on {row['n']:,} examples (adjusted "
        f"{p_text(row['p_adjusted'])}).",
        "If that slice matters more than its size, weigh it with a tag, or put a gate on it.",
        row["dataset"],
        better,
        row["segment"],
        row["slice"],
        row["slice_keys"],
        metric=row["metric"],
        value=abs(row["difference"]),
    )


def incomplete_folds(dataset: str, model: str, folds: Sequence[str]) -> Finding:
    message = (
        f"{model} did not score all of these folds of {dataset}: {', '.join(folds)}. It cannot be picked."
    )
    return Finding("folds_incomplete", "warn", message, "Score every setting on every fold.", dataset, model)
