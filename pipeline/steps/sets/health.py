"""Has train, dev and test judged among themselves: leaks, overfitting, and a set that is too small."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from ....checks import sets as checks
from ....checks.findings import Finding
from ...config import ROLES
from ...tally.distributions import shared_examples
from ...tally.slices import ALL
from ..models.comparisons import Compared
from ..models.metrics import Measured
from ..models.needed import aim_of
from ..night import Night
from .drift import Drift
from .joint import Joint
from .moves import Moves
from .sides import Pair


def leaks(night: Night) -> Iterator[Finding]:
    """By id and by group. Equal features are no leak, nor is a set that was sampled from production."""
    for roles in itertools.combinations(ROLES[:-1], 2):
        for seen, held_out in itertools.product(*map(night.with_role, roles)):
            by_id = shared_examples(seen, held_out, ["k1", "k2"]) if seen.ids and held_out.ids else 0
            by_group = (
                shared_examples(seen, held_out, ["grp"]) if seen.has_groups and held_out.has_groups else 0
            )
            if by_id:
                yield checks.leak(seen.name, held_out.name, "id", by_id, held_out.n)
            if by_group > by_id:
                yield checks.leak(seen.name, held_out.name, "group", by_group, held_out.n)


def differing_columns(joint: Joint, drift: Drift) -> list[str]:
    """The columns in which two sets differ. Outputs do not count, since overfitting moves them too."""
    names = {column.name for column in joint.pair.columns if column.source not in ("output", "measure")}
    alone = [row.column_name for row in drift.rows if row.drifted and row.segment == ALL.segment]
    return [name for name in dict.fromkeys(alone) if name in names] or (
        joint.telling if joint.drifted else []
    )


def overfitting(night: Night, moves: Moves, differing: Mapping[Pair, list[str]]) -> Iterator[Finding]:
    """Dev's best model and the champion against test; and every model of train against the first set to show a gap."""
    of_dev = [pair for pair in differing if pair.reference.role == "dev"]
    for pair in of_dev:
        for model in dict.fromkeys([*moves.ranking(pair)[:1], *filter(None, [night.champion])]):
            if (move := moves.by_labels(pair, model)) and (
                finding := checks.dev_against_test(move, differing[pair])
            ):
                yield finding
    for train in dict.fromkeys(pair.reference for pair in differing if pair.reference.role == "train"):
        of_train = {pair: columns for pair, columns in differing.items() if pair.reference is train}
        held_out = {pair: columns for pair, columns in of_train.items() if pair.other.role != "train_dev"}
        compared = all(map(_has_features, [*held_out, *of_dev]))
        # Train is not compared with dev column by column where there is a test set: that stands between them.
        through = [*dict.fromkeys(itertools.chain(*differing.values()))]
        held_out |= {Pair(train, pair.reference, []): through for pair in of_dev}
        for model in train.examples.models:
            if (split := _through_train_dev(moves, of_train, [*held_out], model)) is not None:
                yield from split
                continue
            for pair, columns in held_out.items():
                if (move := moves.by_labels(pair, model)) and (
                    finding := checks.train_against_held_out(move, columns, compared)
                ):
                    yield finding
                    break


def _has_features(pair: Pair) -> bool:
    return any(column.source in ("feature", "segment") for column in pair.columns)


def _through_train_dev(
    moves: Moves, of_train: Mapping[Pair, list[str]], held_out: Sequence[Pair], model: str
) -> list[Finding] | None:
    """Overfitting up to train_dev, and mismatch from there on. None where no train_dev has the model's metric."""
    for pair, columns in of_train.items():
        if pair.other.role == "train_dev" and (move := moves.by_labels(pair, model)):
            found = [checks.train_against_held_out(move, columns)]
            nearest = min(
                (later.other for later in held_out), key=lambda side: side.role != "dev", default=None
            )
            if nearest and (onward := moves.by_labels(Pair(pair.other, nearest, []), model)):
                found.append(checks.train_dev_against_held_out(onward))
            return list(filter(None, found))
    return None


def too_small(night: Night, measured: Measured, compared: Compared) -> Iterator[Finding]:
    """Whether the reference set tells its two best models apart."""
    examples, alarms = night.reference, night.config.alarms
    if not examples or len(top := measured.ranking(examples)[:2]) < 2:
        return
    if row := compared.overall(examples, night.primary).get(frozenset(top)):
        aim = aim_of(night, measured, examples, row)
        yield from checks.too_small(row, top[0], aim, alarms.alpha, night.unit(), night.counted)
