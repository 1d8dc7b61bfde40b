"""Whether the reference set stands for production: in the metric's value, and in the choice of model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from .drift import RESAMPLE
from .findings import Finding, figure, p_text
from .sets import Move

LABEL_SOME = "Label a random sample of production, and give the dataset a `labels` file."


def judge(
    estimated: Sequence[Move], measured: Move | None, cause: dict[str, Any] | None, same_examples: bool
) -> Iterator[Finding]:
    """Of one model. `estimated` has each label-free method's move, and `cause` is the row of `gaps` to name.

    Labels can overrule an estimate only where they are of the `same_examples`.
    """
    moved = next((move for move in estimated if move.has_moved), None)
    if measured and measured.has_moved:
        explained = (
            f" The mix alone would give {figure(estimated[0].change, sign='+')}."
            if estimated and same_examples
            else ""
        )
        message = f"Measured on its labels, {measured.words}.{explained}"
        yield measured.finding("production_gap", message, RESAMPLE)
    if moved:
        overruled = bool(
            same_examples
            and measured
            and not measured.has_moved
            and not measured.low <= moved.change <= measured.high
        )
        message = f"Under production's mix, {moved.words}.{_because(cause, moved)}"
        message += " Production's own labels show no such change." * overruled
        finding = moved.finding("mix_moves_metric", message, RESAMPLE, changes_sets=not overruled)
        yield replace(finding, **{key: cause[key] for key in ("segment", "slice", "slice_keys") if cause})


def _because(cause: dict[str, Any] | None, move: Move) -> str:
    if not cause:
        return ""
    return (
        f" {cause['segment']} = {cause['slice']} is {cause['reference_share']:.1%} of {move.reference} and "
        f"{cause['share']:.1%} of {move.dataset}, which accounts for {figure(cause['mix'], sign='+')}."
    )


def _is_vague(move: Move) -> bool:
    return (move.high - move.low) / 2 > move.distance / 2


def undecided(estimated: Move | None, measured: Move | None, mostly_labelled: bool) -> Finding | None:
    """Where nothing was found. A few labels do not take away what the label-free estimate could tell."""
    moves = [measured] if measured and mostly_labelled else [move for move in (measured, estimated) if move]
    if not moves or not all(map(_is_vague, moves)):
        return label_free(measured.reference, measured.dataset) if measured and _is_vague(measured) else None
    move = min(moves, key=lambda one: one.high - one.low)
    return Finding(
        "too_uncertain",
        "warn",
        f"Too few examples to tell whether {move.model}'s {move.metric} has moved from {move.reference} to "
        f"{move.dataset}: the change is known to ±{figure((move.high - move.low) / 2)}, which is over half of "
        f"{move.reference}'s distance from perfect, {figure(move.distance)}.",
        f"Label more examples of {move.reference} or {move.dataset}, or widen window_days.",
        move.dataset,
        move.model,
        metric=move.metric,
        value=(move.high - move.low) / 2,
        bound=move.distance / 2,
        evidence_for="inconclusive",
    )


def winner_changes(
    reference: str, dataset: str, winner: str, rival: str, metric: str, lead: float, p_value: float, how: str
) -> Finding:
    return Finding(
        "winner_changes",
        "warn",
        f"{reference} ranks {winner} first, but {how} {rival} is better: by {figure(lead)} in {metric} "
        f"(paired {p_text(p_value)}).",
        f"{RESAMPLE} Then choose between the models again.",
        dataset,
        rival,
        metric=metric,
        value=lead,
        evidence_for="change_sets",
    )


def biased_labels(
    dataset: str, column: str, lowest: tuple[str, float], highest: tuple[str, float]
) -> Finding:
    """`lowest` and `highest` are values of the column, each with its label coverage."""
    return Finding(
        "biased_labels",
        "warn",
        f"Which of {dataset}'s examples get a label depends on the model's output: {100 * highest[1]:.3g}% where "
        f"{column!r} is {highest[0]}, and {100 * lowest[1]:.3g}% where it is {lowest[0]}. Its measured metrics are "
        "biased, and are kept out of the verdict.",
        "Label a random sample, or name as columns.sample_weight one over each example's chance of a label.",
        dataset,
        column_name=column,
    )


def compared_unweighted(reference: str, dataset: str, causes: Sequence[str]) -> Finding:
    return unchecked(
        "compared_unweighted",
        f"{reference} and {dataset} are compared unweighted, since they do not get {' and '.join(causes)} from "
        "the same source. The weighted metric may have moved unseen.",
        "Give both the same source: a rule under [tags], or a tags file or weight column for each.",
        dataset,
    )


def label_free(reference: str, dataset: str) -> Finding:
    return unchecked(
        "no_production_labels",
        f"{dataset} has no labels to judge by, or too few, so its metric is only estimated. That assumes that "
        f"labels follow from the features as they do in {reference}.",
        LABEL_SOME,
        dataset,
    )


def too_little(message: str, dataset: str) -> Finding:
    action = "Give it more examples, or widen window_days."
    return Finding("too_little_data", "warn", message, action, dataset, evidence_for="inconclusive")


def unchecked(check_name: str, message: str, action: str, dataset: str | None = None) -> Finding:
    return Finding(check_name, "info", message, action, dataset, evidence_for="unchecked")
