"""Makes `estimates` and `gaps`, and has the reference set judged against a production dataset."""

from collections.abc import Iterator

from ....checks import production as checks
from ....checks.findings import Finding
from ....checks.winner import winner_changes
from ...measure.comparisons import Difference
from ...measure.estimates import Projected
from ..output import Part, part
from .estimates import Estimates, Estimator
from .gaps import gaps_of
from .labelling import label_bias
from .winner import challenge


def judge_production(estimator: Estimator, estimates: Estimates) -> Iterator[Part | Finding]:
    pair, metric = estimator.pair, estimator.metric.name
    yield part("estimates", list(estimator.rows(estimates)), **pair.names)
    if bias := label_bias(pair.other):
        yield bias
    for model in estimator.models:
        rows = [gap._asdict() for gap in gaps_of(estimator, model, trusts_labels=not bias)]
        yield part("gaps", rows, model=model.name, metric=metric, **pair.names)
    if not pair.weighted:
        yield checks.compared_unweighted(pair.reference.name, pair.other.name, pair.unlike_weights)
    if ranking := estimator.moves.ranking(pair):
        champion = pair.reference.night.config.champion
        model_name = champion if champion and champion in ranking else ranking[0]
        challenges = [challenge(pair, ranking[0], rival, estimator.mix, not bias) for rival in ranking[1:]]
        names = (pair.reference.name, pair.other.name, ranking[0], metric)
        other_winner = winner_changes(
            *names, challenges, estimator.joint.alarms.alpha, pair.other.is_all_labelled
        )
        yield from checks.judge(_outlook(estimator, estimates, model_name, not bias), other_winner)


def _outlook(estimator: Estimator, estimates: Estimates, model: str, trusts_labels: bool) -> checks.Outlook:
    pair, moves = estimator.pair, estimator.moves
    projected = [found for found in estimates[model].values() if isinstance(found, Projected)]
    first, with_noise = estimates[model]["reweighted"], None
    if isinstance(first, Projected) and first.reach:
        change, (down, up) = first.change.difference, first.reach
        with_noise = moves.by_change(pair, model, Difference(change, change - down, change + up))
    return checks.Outlook(
        model=model,
        **pair.names,
        estimated=[move for found in projected if (move := moves.by_change(pair, model, found.change))],
        with_noise=with_noise,
        obstacle=first if isinstance(first, str) else "there is only one group",
        measured=moves.by_labels(pair, model) if trusts_labels else None,
        gaps=list(gaps_of(estimator, pair.reference.examples.models[model], trusts_labels=False)),
        is_all_labelled=pair.other.is_all_labelled,
        is_mostly_labelled=bool(pair.other.measured and 2 * pair.other.n_labelled > pair.other.measured.n),
    )
