"""What is said of a model because it is served."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .figures import listed
from .findings import Finding, LabelMore
from .production import Outlook
from .sets import Move
from .values import is_significant


class Witness(NamedTuple):
    """A rival that is measured on both sets."""

    move: Move
    swing: float
    """How much further the model is behind this rival in production, on like traffic, than on the reference."""
    p_value: float | None


def fails_when_served(
    outlook: Outlook,
    witnesses: Sequence[Witness],
    inputs_drifted: bool,
    alpha: float,
    by_inputs: Callable[[], Sequence[float]],
) -> Iterator[Finding]:
    """A change in the world would hurt the rival too, or show in the inputs. What is left is how the model is run.

    The estimates go by the model's outputs too, so they foresee its fault. `by_inputs` estimates the change by the
    inputs alone, which tells a drift that matters from one that only came on the same night.
    """
    move = outlook.measured
    if not move or not move.has_moved or not move.is_worse:
        return
    is_foreseen = inputs_drifted and any(
        estimate.change / move.change >= 0.5 for estimate in outlook.estimated
    )
    for rival, swing, p_value in witnesses:
        holds = not rival.is_worse or abs(rival.change) < abs(move.change) / 4
        if holds and swing > abs(move.change) / 2 and is_significant(p_value, alpha / len(witnesses)):
            if is_foreseen and max((change / move.change for change in by_inputs()), default=1) >= 0.25:
                return
            unit = move.digits
            message = (
                f"{move.model} seems to be broken where it is served. {move.words}. On like traffic, "
                f"{rival.model} holds up ({unit.value(rival.start)} on {rival.reference}, "
                f"{unit.value(rival.end)} on {rival.dataset})."
            )
            action = (
                f"Check how {move.model} is served: its version, and whether its inputs are prepared as for "
                f"{move.reference}. New sets would only hide this."
            )
            yield Finding(
                "fails_when_served", "warn", message, action, move.dataset, move.model, metric=move.metric,
                value=move.change, bound=move.margin, evidence_for="fix_pipeline",
            )  # fmt: skip
            return


def shadows_stray(
    shadows: Sequence[str], model: str, dataset: str, metric: str, move: Move | None
) -> Finding:
    """`move` is the model's estimate if the shadows' outputs are believed; None where there then is none."""
    names = listed(shadows)
    otherwise = move.expected if move else f"{model}'s {metric} cannot be estimated"
    message = (
        f"The outputs of {names} have changed in {dataset} far more than the features or the outputs of {model}, "
        f"so the estimates leave them out. If it is the examples that have changed, {otherwise}."
    )
    action = LabelMore(dataset, aside=f"But first check the version and the inputs of {names} there.")
    finding = Finding("estimates_disagree", "warn", message, action, dataset, model, metric=metric)
    return replace(finding, evidence_for="inconclusive")


def not_on_reference(model: str, reference: str, dataset: str, metric: str) -> Finding:
    message = f"{model} serves {dataset}, but has no {metric} on {reference} to compare with."
    action = f"Evaluate {model} on {reference}."
    return Finding("too_little_data", "warn", message, action, dataset, model, evidence_for="inconclusive")


def of_a_canary(finding: Finding) -> Finding:
    """What cannot be told of a model that serves little of production is listed, and does not hold up the verdict."""
    return (
        replace(finding, severity="info", evidence_for="unchecked")
        if finding.evidence_for == "inconclusive"
        else finding
    )
