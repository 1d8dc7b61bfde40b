"""Which model to ship: promote a challenger, roll one back, or stay."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .commands import Commands
from .figures import PLAIN, Unit, listed, turned
from .findings import LabelMore
from .sets import Aim, labels_to_compare, would_take

LOOKS = 40
"""People look every night, so data that changes nightly is tested at `alpha` over this. A month is 30 looks."""


class Decision(NamedTuple):
    name: Literal["promote", "roll_back", "stay"]
    model: str | None
    reason: str


class Contest(NamedTuple):
    """How much better a challenger is than an incumbent on one dataset."""

    dataset: str
    lead: float
    half: float
    """Half the width of the lead's 95% interval."""
    p_value: float
    n: int
    margin: float
    """A lead that is too small to matter."""
    is_live: bool = False
    is_nightly: bool = False
    is_arm: bool = False
    """The challenger serves traffic of its own there."""
    allowance: float = 0.0
    """What the lead would lose if the challenger were wrong on all the examples that it skipped."""
    note: str | None = None
    ends: tuple[float, float] | None = None
    """Of the lead's interval, where that is not the same on both sides."""

    @property
    def interval(self) -> tuple[float, float]:
        return self.ends or (self.lead - self.half, self.lead + self.half)


def level_of(alpha: float, models: int, is_nightly: bool) -> float:
    """The p-value that a decision takes."""
    return alpha / max(models - 1, 1) / (LOOKS if is_nightly else 1)


@dataclass(frozen=True, kw_only=True)
class Field:
    """The models in the running, and all that is known of them."""

    metric: str
    alpha: float
    champion: str | None
    models: Sequence[str]
    """The best first."""
    contests: Mapping[tuple[str, str], Sequence[Contest]]
    """By challenger and incumbent: on production first, and then on the set that models are chosen on."""
    barred: Mapping[str, str] = field(default_factory=dict)
    """Why a model may not be promoted."""
    unfit: Collection[str] = ()
    """Those of the barred that miss a requirement. Such a champion gives way to a model that is no better."""
    refuted: Collection[tuple[str, str]] = ()
    """A challenger and an incumbent whose order on dev is contradicted by a held-out set or by production's mix."""
    commands: Commands = field(default_factory=Commands)
    unit: Unit = PLAIN
    examples: str = "examples"
    """What the `n` of a contest counts."""

    def level(self, contest: Contest) -> float:
        return level_of(self.alpha, len(self.models), contest.is_nightly)

    def is_clear(self, contest: Contest) -> bool:
        return contest.p_value < self.level(contest)

    def deciding(self, challenger: str, incumbent: str) -> Contest | None:
        """Live evidence outranks dev's. A shadow's gives way where it cannot tell, and dev can and is not at odds."""
        contests = self.contests.get((challenger, incumbent), ())
        live = min(
            (c for c in contests if c.is_live),
            key=lambda c: (c.lead > 0 or not self.is_clear(c), c.p_value),
            default=None,
        )
        dev = next((contest for contest in contests if not contest.is_live), None)
        if not live or not dev:
            return live or dev
        if live.is_arm or self.is_clear(live) or not self.is_clear(dev):
            return live
        has_seen_less = live.lead + (live.half**2 + dev.half**2) ** 0.5 < dev.lead
        would_have_seen = live.half < dev.lead and not (live.lead > 0 and live.p_value < self.alpha)
        return live if has_seen_less or would_have_seen else dev

    def win(self, challenger: str, incumbent: str) -> Contest | None:
        contest = self.deciding(challenger, incumbent)
        if not contest or contest.lead <= contest.allowance or not self.is_clear(contest):
            return None
        is_refuted = not contest.is_live and (challenger, incumbent) in self.refuted
        return (
            None
            if is_refuted or (contest.allowance and contest.lead - contest.allowance < contest.half)
            else contest
        )


def decide(field: Field) -> Decision | None:
    """None with one model."""
    if len(field.models) < 2:
        return None
    return _against_champion(field, field.champion) if field.champion else _among_equals(field)


def _against_champion(field: Field, champion: str) -> Decision:
    challengers = [model for model in field.models if model != champion]
    if champion in field.unfit and (replaced := _replacement(field, champion)):
        return replaced
    losses = [
        (contest.lead, model, contest)
        for model in challengers
        for contest in field.contests.get((model, champion), ())
        if contest.is_live and contest.is_arm and contest.lead < 0 and field.is_clear(contest)
    ]
    if losses:
        _, model, loss = min(losses, key=lambda found: found[0])
        others = [other for other in dict.fromkeys(loser for _, loser, _ in losses) if other != model]
        also = f" The same goes for {listed(others, 10)}." if others else ""
        return Decision("roll_back", model, f"{_told(field, model, champion, loss)}.{also}")
    wins = {model: contest for model in challengers if (contest := field.win(model, champion))}
    if allowed := [model for model in wins if model not in field.barred]:
        model = max(allowed, key=lambda model: (wins[model].is_live, wins[model].lead))
        return Decision("promote", model, f"{_told(field, model, champion, wins[model])}.")
    judged = [model for model in challengers if field.deciding(model, champion)]
    why = _why_not(field, next(iter([*wins, *judged, *challengers])), champion)
    if champion in field.unfit:
        is_alone = all(model in field.barred for model in challengers)
        instead = f"{challengers[0]} {field.barred[challengers[0]]}." if is_alone else why
        why = f"{champion} {field.barred[champion]}, but no other model may take its place: {instead}"
    return Decision("stay", champion, why)


def _replacement(field: Field, champion: str) -> Decision | None:
    """The best model that may ship, for a champion that may not."""
    contests = {
        model: contest
        for model in field.models
        if model not in field.barred and (contest := field.deciding(model, champion))
    }
    if not contests:
        return None
    unbeaten = [model for model in contests if not any(field.win(other, model) for other in contests)]
    model = max(unbeaten or contests, key=lambda model: contests[model].lead - contests[model].allowance)
    return Decision(
        "promote",
        model,
        f"{champion} {field.barred[champion]}, and {model} is the best model that meets every gate. "
        f"{_standing(field, model, champion, contests[model])}.",
    )


def _among_equals(field: Field) -> Decision:
    """With no champion, a model must clearly beat every other that may be promoted."""
    allowed = [model for model in field.models if model not in field.barred]
    if not allowed:
        return Decision(
            "stay",
            None,
            f"No model may be promoted: the best, {field.models[0]}, {field.barred[field.models[0]]}.",
        )
    if len(allowed) == 1:
        other = next(model for model in field.models if model != allowed[0])
        if not field.deciding(allowed[0], other):
            return Decision("stay", None, _why_not(field, allowed[0], other))
        return Decision(
            "promote",
            allowed[0],
            f"{allowed[0]} is the only model in the running: {other} {field.barred[other]}.",
        )
    leader = field.models[0]
    out = f"{leader} ranks first, but {field.barred[leader]}. " if leader in field.barred else ""
    for model in allowed:
        wins = {
            other: contest for other in allowed if other != model and (contest := field.win(model, other))
        }
        if len(wins) == len(allowed) - 1:
            nearest = min(wins, key=lambda other: wins[other].lead)
            return Decision("promote", model, f"{out}{_told(field, model, nearest, wins[nearest])}.")
    unbeaten = next(other for other in allowed[1:] if not field.win(allowed[0], other))
    return Decision("stay", None, out + _why_not(field, allowed[0], unbeaten))


def _margin(field: Field, contest: Contest) -> str:
    size = field.unit.difference(*turned((contest.lead, *contest.interval)))
    return f"by {size} in {field.unit.named(field.metric)}"


def _told(field: Field, challenger: str, incumbent: str, contest: Contest) -> str:
    how = f", {contest.note}" if contest.note else ""
    return (
        f"{challenger} is {'better' if contest.lead > 0 else 'worse'} than {incumbent} on {contest.dataset} "
        f"{_margin(field, contest)}{how}"
    )


def _standing(field: Field, challenger: str, incumbent: str, contest: Contest) -> str:
    if field.is_clear(contest):
        return _told(field, challenger, incumbent, contest)
    side = "ahead" if contest.lead > 0 else "behind"
    place = f"{challenger} is {side} {_margin(field, contest)}"
    if not contest.lead:
        place = f"they tie in {field.unit.named(field.metric)}"
    return f"{contest.dataset}'s {contest.n:,} {field.examples} cannot tell {challenger} from {incumbent}: {place}"


def _why_not(field: Field, challenger: str, incumbent: str) -> str:
    if not (contest := field.deciding(challenger, incumbent)):
        reviewed = ", with enough of their outputs reviewed" if field.commands.needs_reviews else ""
        return (
            f"{challenger} and {incumbent} cannot be compared: no dataset has enough sound results of both on like "
            f"examples. Evaluate both on one dev set{reviewed}."
        )
    told = _standing(field, challenger, incumbent, contest)
    if field.is_clear(contest):
        if contest.lead < 0:
            return f"{told}."
        if challenger in field.barred:
            return f"{told}, but it {field.barred[challenger]}."
        if contest.allowance:
            return f"{told}, but the examples that it skipped could undo that."
        return f"{told}, but that does not hold on another set, or on examples like production's."
    told += "."
    if contest.p_value < field.alpha:
        allowed_for = "it is tested every night" if contest.is_nightly else "several models were tried"
        told += f" That could still be chance, since {allowed_for}."
    wanted, needed = Aim(contest.margin, field.level(contest)).needs(contest.n, contest.half, contest.lead)
    digits = field.unit.within(*contest.interval)
    if not needed:
        return (
            f"{told} There are enough examples to have found a difference of {digits.difference(wanted)}."
            if wanted
            else told
        )
    size = labels_to_compare(field.metric, contest.n, contest.half, needed) if not contest.is_arm else needed
    advice = field.commands.spelled(LabelMore(contest.dataset, size, compare=(challenger, incumbent)))
    return f"{told} {would_take(needed, wanted, digits, field.examples)} {advice}"
