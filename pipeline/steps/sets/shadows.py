"""Keeps a shadow model that has broken in production from passing for a change in the examples.

Every model's outputs tell of an example, so they all help to give the reference production's mix. But a change in the
examples shows in the features or in the served model's outputs too. One that only a shadow shows may be its own.
"""

from collections.abc import Iterator

from ....checks import serving
from ....checks.findings import Finding
from ...measure.domain import Domain
from .estimates import Target
from .joint import Joint
from .moves import Moves
from .sides import Pair

MOST_ROUNDS = 3
"""A classifier leans on one of several broken shadows, and on the next only once that is left out."""
TIMES_AS_FAR = 1.5
"""A second view of the same change, with noise of its own, sets the sides at most √2 times as far apart."""


def served_model(pair: Pair, moves: Moves) -> str | None:
    """The champion; or where that is unknown, the reference's best. None unless it is in production."""
    names = filter(None, [pair.other.night.champion, *moves.ranking(pair)])
    return next((name for name in names if pair.other.share_scored(name)), None)


def without_strays(joint: Joint, moves: Moves) -> Joint:
    """Without the outputs of shadows that set the two datasets much further apart than all other columns do."""
    pair = joint.pair
    if not pair.of_production or not (served := served_model(pair, moves)):
        return joint
    kept = tried = joint
    for _ in range(MOST_ROUNDS):
        if not (shadows := _leaned_on(tried, served)):
            break
        tried = Joint(pair, joint.alarms, without=tried.without | shadows)
        if _distance(kept, served) > TIMES_AS_FAR * _distance(tried, served):
            kept = tried
    return kept


def doubt(joint: Joint, steady: Joint, moves: Moves) -> Iterator[Finding]:
    """The strays may be right, and only labels can tell. `steady` is `joint` without them."""
    pair = joint.pair
    if not steady.without or not (served := served_model(pair, moves)) or moves.by_labels(pair, served):
        return
    if not (model := pair.reference.model(served)):
        return
    target = Target(joint.of_model(served))
    found = target.projection(model, target.mix).reweighted() if target.mix else None
    move = moves.by_change(pair, served, found.change) if found else None
    may_be_promoted = joint.drifted and not steady.without.isdisjoint(moves.ranking(pair)[:1])
    if not move or move.has_moved or may_be_promoted:
        yield serving.shadows_stray(sorted(steady.without), served, pair.other.name, moves.metric.name, move)


def _domains(joint: Joint, served: str) -> list[Domain]:
    """On all examples, and on the served model's if those are fewer."""
    own = joint.of_model(served)
    return [part.domain for part in ([joint] if own is joint else [joint, own]) if part.domain]


def _distance(joint: Joint, served: str) -> float:
    return max((domain.shift().distance for domain in _domains(joint, served)), default=0.0)


def _leaned_on(joint: Joint, served: str) -> frozenset[str]:
    """The shadows by whose outputs a classifier tells the two datasets apart."""
    models = joint.pair.other.examples.models
    shadows = {alias: name for name in models if name != served for alias in models[name].output_columns}
    return frozenset(
        shadows[column.alias]
        for domain in (_domains(joint, served) if shadows else ())
        if domain.shift().p_value < joint.alarms.alpha
        for column in domain.telling
        if column.alias in shadows
    )
