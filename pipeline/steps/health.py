"""Judges train, dev and test among themselves: leaks, overfitting, and a set that is too small."""

import itertools
from collections.abc import Iterator, Sequence

import polars as pl

from ...checks import sets as checks
from ...checks.findings import Finding
from ..config import ROLES
from ..tally.distributions import shared_examples
from ..tally.slices import ALL
from .comparisons import ranking
from .joint import Joint
from .pairs import Pair
from .study import Study
from .winner import ranked_on


def leaks(study: Study) -> Iterator[Finding]:
    """By id and by group. Equal features are no leak, nor is a set that was sampled from production."""
    for roles in itertools.combinations(ROLES[:3], 2):
        for seen, held_out in itertools.product(*map(study.with_role, roles)):
            by_id = shared_examples(seen, held_out, ["k1", "k2"]) if seen.ids and held_out.ids else 0
            by_group = (
                shared_examples(seen, held_out, ["grp"]) if seen.has_groups and held_out.has_groups else 0
            )
            if by_id:
                yield checks.leak(seen.name, held_out.name, "id", by_id, held_out.n)
            if by_group > by_id:
                yield checks.leak(seen.name, held_out.name, "group", by_group, held_out.n)


def overfitting(study: Study, joints: Sequence[Joint]) -> Iterator[Finding]:
    """Of dev, for its best model and the champion; and of train, for every model, against the first set to show it."""
    among = [joint for joint in joints if not joint.of_production]
    differing = {joint.pair: _differing(joint) for joint in among}
    for pair in (one for one in differing if one.reference.role == "dev"):
        for model in dict.fromkeys(
            [*ranked_on(pair, pair.reference)[:1], *filter(None, [study.config.champion])]
        ):
            if (move := pair.measured(model)) and (finding := checks.dev_against_test(move, differing[pair])):
                yield finding
    for train in dict.fromkeys(one.reference for one in differing if one.reference.role == "train"):
        held_out = {one: columns for one, columns in differing.items() if one.reference is train}
        # Train is not compared with dev column by column where there is a test set: that stands between them.
        through = [*dict.fromkeys(itertools.chain(*differing.values()))]
        held_out |= {
            Pair(train, one.reference, []): through for one in differing if one.reference.role == "dev"
        }
        for model in train.examples.models:
            moves = ((pair.measured(model), columns) for pair, columns in held_out.items())
            found = (checks.train_against_held_out(move, columns) for move, columns in moves if move)
            yield from itertools.islice(filter(None, found), 1)


def _differing(joint: Joint) -> list[str]:
    """The columns in which two sets differ. Outputs do not count, since overfitting moves them too."""
    names = [one.name for one in joint.pair.columns if one.source != "output"]
    rows = joint.study.table("drift").filter("drifted", segment=ALL.segment, **joint.pair.names)
    alone = rows.filter(pl.col("column_name").is_in(names))["column_name"].unique(maintain_order=True)
    return alone.to_list() or (joint.telling if joint.drifted else [])


def too_small(study: Study) -> Iterator[Finding]:
    """Whether the reference set tells its two best models apart."""
    examples, metric, alarms = study.reference, study.primary, study.config.alarms
    if not examples or len(top := ranking(study, examples)[:2]) < 2:
        return
    where = {"dataset": examples.name, "segment": ALL.segment, "metric": metric.name}
    best = study.table("metrics").filter(model=top[0], **where)["value"].item()
    rows = study.table("comparisons").filter(
        pl.col("model_a").is_in(top), pl.col("model_b").is_in(top), **where
    )
    for row in rows.filter(pl.col("p_value") >= alarms.alpha).to_dicts():
        half, margin = (row["high"] - row["low"]) / 2, alarms.tolerance * metric.badness(best)
        finding = checks.too_small(examples.name, top, metric.name, row["n"], row["difference"], half, margin)
        yield from filter(None, [finding])
