"""Makes `estimates` and `gaps`, and has the reference set judged against a production dataset."""

from collections.abc import Iterator
from functools import partial

from ....checks import production as checks
from ....checks import serving
from ....checks.findings import Finding
from ....checks.values import is_significant
from ....checks.winner import winner_changes
from ...measure.comparisons import Difference, unpaired
from ...measure.estimates import Projected
from ...measure.metric import Estimate
from ...tally.traffic import traffic_of
from ...tasks.model import LONE_MODEL
from ..models.comparisons import Compared
from ..output import Part, part
from .estimates import Estimates, Estimator
from .gaps import gaps_of
from .moves import Moves
from .sides import Pair
from .winner import challenge

CANARY = 0.1
"""A model that serves less than this share of production is a canary."""


def judge_production(
    estimator: Estimator, estimates: Estimates, compared: Compared, inputs_drifted: bool
) -> Iterator[Part | Finding]:
    pair, metric, moves = estimator.pair, estimator.metric.name, estimator.moves
    trusts_labels, alpha = pair.other.name not in moves.biased, moves.alarms.alpha
    yield part("estimates", list(estimator.rows(estimates)), **pair.names)
    for model in estimator.models:
        rows = [gap._asdict() for gap in gaps_of(estimator, model, trusts_labels)]
        yield part("gaps", rows, model=model.name, metric=metric, **pair.names)
    if not pair.weighted:
        yield checks.compared_unweighted(pair.reference.name, pair.other.name, pair.unlike_weights)
    if pair.reference.name in moves.biased or not (ranking := moves.ranking(pair)):
        return
    challenges = [challenge(pair, ranking[0], rival, estimator.mix, trusts_labels) for rival in ranking[1:]]
    names = (pair.reference.name, pair.other.name, ranking[0], metric)
    other_winner = winner_changes(*names, challenges, alpha, pair.other.is_all_labelled, moves.unit)
    findings: list[Finding] = []
    served = _served(pair, ranking)
    if other_winner and ranking[0] not in served:  # a shadow that has lost its lead may be run wrongly
        outlook = _outlook(estimator, estimates, ranking[0], trusts_labels)
        witnesses = list(_witnesses(pair, moves, compared, ranking[0]))
        by_inputs = partial(estimator.by_inputs, ranking[0])
        findings += serving.fails_when_served(outlook, witnesses, inputs_drifted, alpha, by_inputs)
    for position, (name, matters) in enumerate(served.items()):
        if name in ranking:
            outlook = _outlook(estimator, estimates, name, trusts_labels)
            witnesses = list(_witnesses(pair, moves, compared, name))
            by_inputs = partial(estimator.by_inputs, name)
            own = list(serving.fails_when_served(outlook, witnesses, inputs_drifted, alpha, by_inputs))
            own += checks.judge(outlook, None if position else other_winner)
        else:
            own = [serving.not_on_reference(name, pair.reference.name, pair.other.name, metric)]
        findings += own if matters else map(serving.of_a_canary, own)
    yield from dict.fromkeys(findings)


def _served(pair: Pair, ranking: list[str]) -> dict[str, bool]:
    """The models to judge, and whether a doubt about each holds up the verdict.

    They are the champion, and every model that has traffic of its own. Where it is unknown which of several is served,
    all are judged.
    """
    traffic, champion = traffic_of(pair.other.examples), pair.other.night.champion
    main = champion if champion in traffic.scored else traffic.busiest
    if main is None:
        main = next((name for name in ranking if name in traffic.scored), ranking[0])
        return {main: True} | {name: False for name in ranking if name in traffic.scored and name != main}
    if main == LONE_MODEL and main not in ranking:  # the logs do not say which model they are of
        return {champion if champion in ranking else ranking[0]: True}
    arms = [name for name in traffic.scored if traffic.are_arms(main, name)]
    return {main: True} | {name: traffic.scored[name] >= CANARY * traffic.n for name in arms}


def _witnesses(pair: Pair, moves: Moves, compared: Compared, model: str) -> Iterator[serving.Witness]:
    if not pair.reference.measured or not pair.other.measured:
        return
    before, after = (
        compared.overall(side, moves.metric) for side in (pair.reference.measured, pair.other.measured)
    )
    for models, row in after.items():
        if model in models and models in before and (move := moves.by_labels(pair, row.rival(model))):
            ends = (Estimate(found.difference, found.low, found.high) for found in (row, before[models]))
            if swing := unpaired(*ends):
                yield serving.Witness(
                    move, row.sign(model, moves.metric.better) * swing.difference, swing.p_value
                )


def _why_unmeasured(pair: Pair, model: str, trusts_labels: bool) -> str:
    truth = pair.other.night.truth
    if not pair.other.n_labelled:
        return f"has no {truth}"
    if not trusts_labels:
        return f"has only biased {truth}"
    if not pair.other.model(model):
        return f"has {truth}, but no output of {model} to compare with them"
    return f"has too few {truth} for {model} to judge by"


def _outlook(estimator: Estimator, estimates: Estimates, model: str, trusts_labels: bool) -> checks.Outlook:
    pair, moves = estimator.pair, estimator.moves
    by_method = {
        method: moves.by_change(pair, model, found.change, found.reach)
        for method, found in estimates[model].items()
        if isinstance(found, Projected)
    }
    by_class_shares = by_method.pop("prior_shift", None)
    shift = estimator.joint.row
    if moves.metric.has_tails and shift and not is_significant(shift.p_adjusted, moves.alarms.alpha):
        # A fit to a few huge losses is erratic, and can find a change between sets that are alike.
        by_method.pop("loss_model", None)
    first, with_noise = estimates[model]["reweighted"], None
    if isinstance(first, Projected) and first.reach:
        change, (down, up) = first.change.difference, first.reach
        with_noise = moves.by_change(pair, model, Difference(change, change - down, change + up))
    measured = moves.by_labels(pair, model) if trusts_labels else None
    outlook = checks.Outlook(
        model=model,
        **pair.names,
        estimated=[move for move in by_method.values() if move],
        by_class_shares=by_class_shares,
        truth=pair.other.night.truth,
        no_labels=_why_unmeasured(pair, model, trusts_labels),
        with_noise=with_noise,
        obstacle=first if isinstance(first, str) else "there is only one group",
        measured=measured,
        glimpsed=None if measured else moves.by_labels(pair, model, checks.FEWEST_LABELS),
        gaps=list(gaps_of(estimator, pair.reference.examples.models[model], trusts_labels=False)),
        is_all_labelled=pair.other.is_all_labelled,
        is_mostly_labelled=bool(pair.other.measured and 2 * pair.other.n_labelled > pair.other.measured.n),
    )
    routing = estimator.routing(model)
    if routing and routing.low is not None and routing.high is not None:
        return outlook.routed(routing.difference, (routing.high - routing.low) / 2)
    return outlook
