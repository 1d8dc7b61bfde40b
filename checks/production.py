"""Whether the reference set stands for production in the metric's value."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .drift import RESAMPLE, RESAMPLE_AFRESH
from .figures import percents
from .findings import Advice, Finding, LabelMore
from .labelling import SET_ASIDE
from .sets import Move

LEANING = 1.645 / 1.96
"""A change of this share of its 95% interval's reach is significant in a one-sided test."""
FEWEST_LABELS = 5
"""Labels under `min_n` settle nothing, but this many can raise a doubt."""


class Gap(NamedTuple):
    """A row of `gaps`."""

    segment: str
    slice: str
    slice_keys: str
    reference_share: float
    share: float
    mix: float | None
    unexplained: float | None


@dataclass(frozen=True, kw_only=True)
class Outlook:
    """All that is known of how one model's metric moves from the reference to production."""

    model: str
    reference: str
    dataset: str
    estimated: Sequence[Move] = ()
    """By each method that needs no labels, and takes the inputs to have changed."""
    by_class_shares: Move | None = None
    """If only the classes' shares have changed, where that would explain production."""
    truth: str = "labels"
    """What sentences call the labels: in a run of scores there are none."""
    no_labels: str = "has no labels"
    """Why there is no `measured`, where there is none, in words that follow the dataset's name."""
    with_noise: Move | None = None
    """The first of those, with the reference's own noise: like mixes give a change of nil however small it is."""
    obstacle: str = ""
    """Why there is no estimate, where there is none."""
    measured: Move | None = None
    glimpsed: Move | None = None
    """By labels that are too few for `measured`."""
    gaps: Sequence[Gap] = ()
    """On all examples, and then by slice."""
    is_all_labelled: bool = False
    """Labels can overrule an estimate only where they are of the same examples."""
    is_mostly_labelled: bool = False

    def routed(self, effect: float, half_width: float) -> "Outlook":
        """Without the `effect` of the model's getting other traffic than production as a whole has.

        The sets stand for all of production, so no new ones would take that away.
        """

        def rest(move: Move) -> Move:
            change = move.change - effect
            return replace(
                move,
                is_routed=True,
                start=move.start + effect,
                change=change,
                low=change - math.hypot(move.change - move.low, half_width),
                high=change + math.hypot(move.high - move.change, half_width),
            )

        return replace(
            self,
            estimated=[rest(move) for move in self.estimated],
            by_class_shares=None,  # it cannot tell what routing does to the classes' shares from a change
            with_noise=self.with_noise and rest(self.with_noise),
            measured=self.measured and rest(self.measured),
            glimpsed=self.glimpsed and rest(self.glimpsed),
            gaps=(),
        )


def judge(outlook: Outlook, other_winner: Finding | None = None) -> Iterator[Finding]:
    found = list(filter(None, [_measured_gap(outlook), _mix_moves_metric(outlook), other_winner]))
    yield from found
    if disagreement := _estimates_disagree(outlook):
        yield disagreement
    if not outlook.measured and outlook.estimated:
        yield label_free(outlook.reference, outlook.dataset, outlook.no_labels)
    elif not outlook.measured:
        message = f"{outlook.model}'s metric on {outlook.dataset} can be neither measured nor estimated"
        action = LabelMore(outlook.dataset, aside="Or widen window_days.")
        yield Finding(
            "too_little_data",
            "warn",
            f"{message}: {outlook.obstacle}.",
            action,
            outlook.dataset,
            evidence_for="inconclusive",
        )
    if not any(finding.evidence_for for finding in found) and (
        doubt := _alarming(outlook) or _undecided(outlook)
    ):
        yield doubt


def _measured_gap(outlook: Outlook) -> Finding | None:
    if not (measured := outlook.measured) or not measured.has_moved:
        return None
    message = f"{measured.words}."
    if outlook.estimated and outlook.is_all_labelled:
        message += (
            " Going by the kinds of example alone, it would be "
            f"{measured.digits.value(outlook.estimated[0].end)}."
        )
    # Reused examples would give the new sets the reweighted value, so that must be one that the labels bear out.
    low, high = measured.low - measured.margin, measured.high + measured.margin
    is_explained = bool(outlook.estimated) and low <= outlook.estimated[0].change <= high
    return measured.finding("production_gap", message, RESAMPLE if is_explained else RESAMPLE_AFRESH)


def _mix_moves_metric(outlook: Outlook) -> Finding | None:
    if not (moved := next((move for move in outlook.estimated if move.has_moved), None)):
        return None
    message, cause, measured = (
        f"{moved.expected}.",
        _cause(outlook.gaps),
        outlook.measured,
    )
    if cause:
        now, then = percents(cause.share, cause.reference_share)
        which = (
            f"tagged {cause.slice}" if cause.segment == "tag" else f"where {cause.segment} is {cause.slice}"
        )
        message += (
            f" Examples {which} are {now} of {moved.dataset} and {then} of {moved.reference}, which explains a "
            f"{'rise' if (cause.mix or 0) > 0 else 'fall'} of {moved.digits.difference(abs(cause.mix or 0))}."
        )
    else:
        message += " The two hold different kinds of example."
    is_refuted = bool(
        measured and not measured.has_moved and not measured.low <= moved.change <= measured.high
    )
    is_overruled = is_refuted and outlook.is_all_labelled
    if is_overruled:
        message += f" But {moved.dataset}'s own {outlook.truth} show no such change."
    finding = moved.finding("mix_moves_metric", message, RESAMPLE, changes_sets=not is_overruled)
    return finding.on(cause) if cause else finding


def _estimates_disagree(outlook: Outlook) -> Finding | None:
    """Without labels, a change in the inputs and a change in the classes' shares can look alike."""
    shares, measured = outlook.by_class_shares, outlook.measured
    if not shares or not outlook.estimated:
        return None
    inputs = outlook.estimated[0]
    is_found = any(move.has_moved for move in outlook.estimated)
    if is_found and not (shares.high < inputs.low or inputs.high < shares.low):
        return None
    if not is_found and not shares.has_moved:
        return None
    if measured and (measured.has_moved or not _is_vague(measured)):  # the labels have settled it
        return None
    message = (
        f"Two estimates of {shares.subject} on {shares.dataset} disagree. If only the classes' shares have "
        f"changed, {shares.expected}. If the inputs have changed, it would be about "
        f"{shares.digits.apart(shares.end, inputs.end).value(inputs.end)}. Only labels can tell which."
    )
    finding = shares.finding("estimates_disagree", message, LabelMore(outlook.dataset), changes_sets=False)
    return replace(finding, evidence_for="inconclusive")


def show_no_change(measured: Sequence[Move | None]) -> bool:
    """Whether labels are ample for the first model, which serves the most, and show a change for none."""
    if not measured or not measured[0] or _is_vague(measured[0]):
        return False
    return all(move.low <= 0 <= move.high or abs(move.change) <= move.margin for move in measured if move)


def _leans(measured: Move) -> bool:
    """Whether labels that are too few to decide still point to a change. It takes less for one to the worse."""
    toward_nil = measured.change - measured.low if measured.change > 0 else measured.high - measured.change
    return abs(measured.change) > max(measured.margin, toward_nil * (LEANING if measured.is_worse else 1))


def _cause(gaps: Sequence[Gap]) -> Gap | None:
    """The slice that accounts for the most of what the mix does, if that is a fair part of it."""
    whole = gaps[0].mix if gaps else None
    parts = [gap for gap in gaps[1:] if whole and (gap.mix or 0) / whole >= 0.25]
    return max(parts, key=lambda gap: (round(abs(gap.mix or 0), 12), gap.share), default=None)


def _is_vague(move: Move) -> bool:
    return (move.high - move.low) / 2 > move.scale / 2


def _alarming(outlook: Outlook) -> Finding | None:
    """Labels that are too few to judge by, and yet much worse than the reference would have them."""
    if not (move := outlook.glimpsed) or not move.has_moved or not move.is_worse:
        return None
    message = f"{move.dataset} has too few {outlook.truth} to judge by, but those that it has look bad. {move.words}."
    finding = move.finding("too_uncertain", message, LabelMore(outlook.dataset), changes_sets=False)
    return replace(finding, evidence_for="inconclusive")


def _undecided(outlook: Outlook) -> Finding | None:
    """Where nothing was found. A few labels take nothing from an estimate, unless they point to a change."""
    measured = outlook.measured
    moves = (
        [measured]
        if measured and (outlook.is_mostly_labelled or _leans(measured))
        else list(filter(None, [measured, outlook.with_noise]))
    )
    if not moves or not all(map(_is_vague, moves)):
        if measured and _is_vague(measured):
            return label_free(outlook.reference, outlook.dataset, f"has too few {outlook.truth} to judge by")
        return None
    move = min(moves, key=lambda found: found.high - found.low)
    return Finding(
        "too_uncertain",
        "warn",
        f"There are too few examples to tell whether {move.subject} has changed. It could be anywhere from "
        f"{move.digits.ends(move.start + move.low, move.start + move.high)} on {move.dataset}, {move.against}.",
        LabelMore(
            move.dataset,
            times=2 * ((move.high - move.low) / move.scale) ** 2 if move.scale else 2,
            aside=f"If {move.reference} is the smaller set, enlarge that; or widen window_days.",
        ),
        move.dataset,
        move.model,
        metric=move.metric,
        value=(move.high - move.low) / 2,
        bound=move.scale / 2,
        evidence_for="inconclusive",
    )


def biased_labels(
    dataset: str,
    column: str,
    lowest: tuple[str, float],
    highest: tuple[str, float],
    is_needed: bool,
    truth: str = "labels",
) -> Finding:
    """`lowest` and `highest` are values of the column, each with its label coverage.

    A dataset `is_needed` where models are ranked on it, so that nothing can be judged without its labels.
    """
    most, least = percents(highest[1], lowest[1])
    return Finding(
        "biased_labels",
        "warn",
        f"Which of {dataset}'s examples get {truth} depends on the model's output: {most} of those where {column!r} is "
        f"{highest[0]}, and {least} where it is {lowest[0]}. {SET_ASIDE}",
        LabelMore(
            dataset,
            aside="Or weigh each in `columns.sample_weight`: 100 for one that had a 1% chance of being chosen.",
        ),
        dataset,
        column_name=column,
        evidence_for="inconclusive" if is_needed else "unchecked",
    )


def compared_unweighted(reference: str, dataset: str, causes: Sequence[str]) -> Finding:
    return unchecked(
        "compared_unweighted",
        f"{reference} and {dataset} are compared unweighted, since they do not get {' and '.join(causes)} from "
        "the same source. The weighted metric may have moved unseen.",
        "Give both the same source: a rule under [tags], or a tags file or weight column for each.",
        dataset,
    )


def label_free(reference: str, dataset: str, why: str) -> Finding:
    return unchecked(
        "no_production_labels",
        f"{dataset} {why}, so its metric is only estimated. That assumes that "
        f"a model does as well on each kind of example as it does in {reference}.",
        LabelMore(dataset),
        dataset,
    )


def missing_roles(roles: Collection[str]) -> Iterator[Finding]:
    """What the config has no dataset for. A dataset with too few examples or labels is reported elsewhere."""
    if "dev" not in roles and "test" not in roles:
        yield unchecked(
            "no_reference",
            "There is no dev or test set to compare with production.",
            "Add one as [datasets.dev].",
        )
    elif "production" not in roles:
        message = "There is no production dataset, so it is unknown whether dev and test look like it."
        yield unchecked(
            "no_production",
            message,
            "Add its logs as [datasets.production]. Predictions are enough to start with.",
        )


def unchecked(check_name: str, message: str, action: Advice, dataset: str | None = None) -> Finding:
    return Finding(check_name, "info", message, action, dataset, evidence_for="unchecked")
