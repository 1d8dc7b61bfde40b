"""Makes `ladder`: a model's metric at each step from people to production, and what each step adds to it."""

import math
from collections.abc import Iterator, Mapping, Sequence

from ....checks.ladder import RUNGS, causes
from ...config import ROLES
from ...measure.comparisons import Difference, unpaired
from ...measure.metric import Estimate
from ..labels.human_level import HumanLevel
from ..night import Night
from ..output import Part, part
from .moves import Moves
from .sides import Pair, Side


class _Unweighted(Pair):
    """Two rungs of a ladder whose datasets cannot all be weighted alike."""

    @property
    def weighted(self) -> bool:
        return False


def ladders(
    night: Night,
    moves: Moves,
    pairs: Sequence[Pair],
    differing: Mapping[Pair, list[str]],
    human: HumanLevel | None,
) -> Iterator[Part]:
    """`differing` has the columns in which two sets differ, where they were compared."""
    known = {side.name: side for pair in pairs for side in pair.sides}
    firsts = [examples for role in ROLES for examples in night.with_role(role)[:1]]
    sides = [known.get(examples.name) or Side(night, examples) for examples in firsts]
    unlike = {(pair.reference.name, pair.other.name): columns for pair, columns in differing.items()}
    for model in night.prepared.names.models:
        if len(sides) + bool(human) > 1:
            yield part(
                "ladder", _rungs(moves, sides, model, unlike, human), model=model, metric=night.primary.name
            )


def _rungs(
    moves: Moves,
    sides: Sequence[Side],
    model: str,
    unlike: Mapping[tuple[str, str], list[str]],
    human: HumanLevel | None,
) -> list[dict[str, object]]:
    reasons = {side: _why_left_out(moves, side, model) for side in sides}
    usable = [side for side in sides if not reasons[side]]
    rows: list[dict[str, object]] = [
        {"rung": side.role, "dataset": side.name, "reason": reason}
        for side, reason in reasons.items()
        if reason
    ]
    weighted = all(Pair(usable[0], side, []).weighted for side in usable[1:])
    pair_of = Pair if weighted else _Unweighted
    if human:
        rows.append({"rung": "human", "dataset": human.dataset, "n": human.n, "reason": human.reason})
        rows[-1] |= _figures(human.estimate)
    for above, side in zip([None, *usable], usable, strict=False):
        pair = pair_of(above or side, side, [])
        estimate = moves.value(pair, side, model)
        n = int(moves.measured.sums[side.name, model].total("n"))
        row = {"rung": side.role, "dataset": side.name, "n": n, **_figures(estimate)}
        notes = (
            [] if weighted else ["The sets get their weights from different sources, so these are left out."]
        )
        if above:
            move = moves.by_labels(pair, model)
            change = unpaired(estimate, moves.value(pair, above, model))
            row |= _gap(Difference(move.change, move.low, move.high) if move else change)
            columns = unlike.get((above.name, side.name), [])
            row["cause"] = causes(above.role, side.role, bool(columns))
            if columns:
                notes.append(f"{above.name} and {side.name} differ in {', '.join(map(repr, columns[:5]))}.")
        elif human and human.estimate.value is not None:
            row |= _gap(unpaired(estimate, human.estimate)) | {"cause": causes("human", side.role)}
            if (
                human.dataset
                and weighted
                and (side.examples.weights or side.examples.has & {"weight", "sample_weight"})
            ):
                notes.append("The annotators' level is unweighted, and the model's is weighted.")
        rows.append(row | {"reason": " ".join(notes) or None})
    return sorted(rows, key=lambda row: RUNGS.index(str(row["rung"]))) if usable else []


def _why_left_out(moves: Moves, side: Side, model: str) -> str | None:
    if side.name in moves.biased:
        return f"{side.name} is left out, since its {side.night.truth} are biased."
    if moves.value(Pair(side, side, []), side, model).value is None:
        return (
            f"{side.name} is left out: the metric is undefined there, or has under {moves.alarms.min_n} "
            f"{side.night.truth}."
        )
    return None


def _figures(estimate: Estimate) -> dict[str, object]:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high}


def _gap(change: Difference | None) -> dict[str, object]:
    if change is None or not math.isfinite(change.difference):
        return {}
    return {"gap": change.difference, "gap_low": change.low, "gap_high": change.high}
