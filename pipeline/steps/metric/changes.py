"""Changes to the metric that might rank the models as wanted, the smallest of each kind first."""

import functools
import itertools
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ....checks.figures import PLAIN
from ....checks.ranking import beats
from ...config import Config, Cost
from ...inputs.read import fold
from ...inputs.rules import bin_names
from ...measure.measures import OfMeasure
from ...plan.conditions import Condition, rule
from ...prepare import Examples
from ...tally.slices import Slice
from ...tally.stacks import Member
from ...tally.tagging import with_tags
from ...tally.weights import gaps_of
from ..models.comparisons import Compared
from ..models.metrics import Measured
from ..night import Night
from .break_even import ordering_metric, weighable_tags
from .conflicts import Conflicts

ROUND = (*(float(f"{digit}e{power}") for power in range(-2, 3) for digit in (1, 2, 3, 5)), 1000.0)
MARGIN = 1.1
"""A number must work when it is this much nearer to today's too, so that it does not sit on the break-even."""
MOST_CANDIDATES = 6
"""Of tags, of slices and of kinds of mistake."""
TELLING_P = 0.1
"""A slice on which the wanted model's lead is less sure, after Bonferroni's correction, may favour it by chance."""

ONE_SIDED = ("precision", "recall", "fpr", "specificity", "bias", "ece")

Badness = Mapping[str, float]
Rules = Mapping[str, Sequence[Condition]]


@dataclass(frozen=True)
class Change:
    words: str
    config: Config
    tags: Rules = field(default_factory=dict)
    """Those that the change adds."""


class Search:
    """Looks for changes under which the ranking on `examples` has none of the conflicts."""

    def __init__(
        self, night: Night, measured: Measured, compared: Compared, examples: Examples, conflicts: Conflicts
    ) -> None:
        self.night, self.measured, self.compared, self.config = night, measured, compared, night.config
        self.examples, self.conflicts = examples, conflicts
        self.models = list(measured.values(examples))
        self.barred = conflicts.barred(self.models)

    def changes(self) -> Iterator[Change]:
        """They are made one by one, since the first usually works."""
        p_values = self._p_values()
        tags = {
            tag: 0.0 if tag in self.examples.weights else p_values.get(("tag", tag), 1.0)
            for tag in weighable_tags(self.examples)
        }
        likely = sorted(tags, key=tags.__getitem__)[:MOST_CANDIDATES]
        yield from self._weights([tag for tag in likely if tags[tag] < TELLING_P / len(tags)], {})
        yield from self._weights([], dict(itertools.islice(self._new_tags(p_values), MOST_CANDIDATES)))
        kinds = (self._costs, self._primaries)
        for kind in kinds if self.night.primary.name in ("error", "accuracy", "cost") else reversed(kinds):
            yield from kind()
        yield from self._weights([tag for tag in likely if tags[tag] >= TELLING_P / len(tags)], {})

    def agrees(self, badness: Badness, barred: set[str]) -> bool:
        """Whether a ranking puts right what is wrong, spoils no preference, and is led by no barred model."""
        if any(math.isnan(badness.get(name, math.nan)) for name in self.models):
            return False
        for better, worse in self.conflicts.held:
            if beats(badness[worse], badness[better]):
                return False
            if (better, worse) in self.conflicts.wanted and not beats(badness[better], badness[worse]):
                return False
        best_allowed = min((badness[name] for name in self.models if name not in barred), default=math.inf)
        return all(beats(best_allowed, badness[name]) for name in barred)

    def _p_values(self) -> dict[tuple[str, str], float]:
        """By segment and slice, where a wanted model leads. A slice that misses a gate has 0."""
        metric, found = self.night.primary, {}
        for row in self.compared.of(self.examples, metric):
            for better, worse in self.conflicts.wanted:
                leads = row.models == {better, worse} and row.behind(better, metric.better) <= 0
                if leads and row.p_value is not None:
                    # A handful of examples can be no surer than as many coins that all fall alike.
                    found[row.segment, row.slice] = max(row.p_value, 2.0 ** (1 - row.n))
        for gate in self.conflicts.gates:
            if gate.outcome == "missed" and gate.model in self.barred and not gate.limit.is_requirement:
                found[gate.place.segment or "", gate.place.slice or ""] = 0.0
        return found

    def _new_tags(self, p_values: Mapping[tuple[str, str], float]) -> Iterator[tuple[str, list[Condition]]]:
        """Names and rules for tags that select a segment's slice, the most telling first."""
        slices = [
            (p_values.get((slice.segment, slice.slice), 1.0), len(conditions), slice, conditions)
            for slicing in self.night.slicings(self.examples)
            for slice in slicing.slices
            if slice and slicing.columns and (conditions := self._conditions(slice))
        ]
        taken = {
            name.casefold() for name in (*self.examples.tags, *self.config.tags, *self.config.metric.weights)
        }
        for p_value, _, slice, conditions in sorted(slices, key=lambda found: found[:3]):
            if p_value < TELLING_P / len(slices):
                taken.add(name := _tag_name(slice, taken))
                yield name, conditions

    def _conditions(self, slice: Slice) -> list[Condition] | None:
        """None where no rule can select the slice."""
        columns = {found.feature.name: column for column, found in self.night.plan.taggable.items()}
        binned, conditions = {fold(name): edges for name, edges in self.config.bins.items()}, []
        for name, value in json.loads(slice.slice_keys).items():
            if name not in columns:
                return None
            if value is not None and (edges := binned.get(fold(name))):
                ends, position = [None, *edges, None], bin_names(tuple(edges)).index(value)
                conditions.append(Condition(columns[name], None, ends[position], ends[position + 1]))
            else:
                conditions.append(Condition(columns[name], value))
        return conditions

    def _weights(self, tags: Sequence[str], new: Rules) -> Iterator[Change]:
        examples, metric, names = with_tags(self.examples, new), ordering_metric(self.night), [*tags, *new]
        alone: dict[Member, list[str]] = {
            (examples.models[name],) * 2: names for name in self.models if names
        }
        gaps = {pair[0].name: own for pair, own in gaps_of(examples, metric, alone)}

        def badness(tag: str, weight: float) -> Badness:
            return {
                name: metric.badness(own[tag].values(weight)[0]) for name, own in gaps.items() if tag in own
            }

        found = []
        for tag in names:
            current = examples.weights.get(tag, 1.0)
            for size, weight in self._round_numbers(current, functools.partial(badness, tag)):
                kept = self.config.metric.weights
                spelled = next((name for name in kept if name.casefold() == tag.casefold()), tag)
                config = self._with(weights=kept | {spelled: weight})
                words = f"Weigh {tag} {PLAIN.exact(weight)} in place of {PLAIN.exact(current)}"
                if tag in new:
                    text = rule(new[tag], self.night.plan.taggable)
                    config = config.model_copy(update={"tags": config.tags | {tag: text}})
                    words = f"Tag the examples where {text} and weigh them {PLAIN.exact(weight)}"
                found.append((size, Change(words, config, {tag: new[tag]} if tag in new else {})))
        return (change for _, change in sorted(found, key=lambda sized: sized[0]))

    def _costs(self) -> Iterator[Change]:
        examples, key = self.examples, self.night.prepared.names.vocabulary.key
        if not examples.classes or not all(examples.models[name].predicts for name in self.models):
            return
        shares = {name: self._shares(name) for name in self.models}
        costs = {
            name: sum(share * examples.costs[c] for c, share in own.items()) for name, own in shares.items()
        }
        better, worse = self.conflicts.wanted[0]
        leads = {
            cell: shares[worse].get(cell, 0.0) - shares[better].get(cell, 0.0)
            for cell in sorted({*shares[better], *shares[worse]})
        }
        cells = [cell for cell, lead in leads.items() if lead > 0 or examples.costs[cell] != 1]

        def badness(cell: tuple[int, int], cost: float) -> Badness:
            return {
                name: costs[name] + (cost - examples.costs[cell]) * shares[name].get(cell, 0.0)
                for name in costs
            }

        found = []
        for cell in sorted(cells, key=lambda cell: -abs(leads[cell]))[:MOST_CANDIDATES]:
            actual, predicted = (examples.classes[number] for number in cell)
            mistake = (key(actual), key(predicted))
            kept = [c for c in self.config.metric.costs if (key(c.actual), key(c.predicted)) != mistake]
            for size, cost in self._round_numbers(examples.costs[cell], functools.partial(badness, cell)):
                config = self._with(
                    primary="cost", costs=[*kept, Cost(actual=actual, predicted=predicted, cost=cost)]
                )
                words = f"Rank by cost, with predicting {predicted} for {actual} costing {PLAIN.exact(cost)}"
                found.append((size, Change(words, config)))
        if self.config.metric.costs and self.night.primary.name != "cost" and self.agrees(costs, self.barred):
            yield Change("Rank by cost, under the costs that the config has", self._with(primary="cost"))
        yield from (change for _, change in sorted(found, key=lambda sized: sized[0]))

    def _shares(self, model: str) -> dict[tuple[int, int], float]:
        """Of each kind of mistake, by the true and the predicted class."""
        cells = self.measured.whole_sums[self.examples.name, model].cells
        found = zip(
            cells.actual.tolist(), cells.predicted.tolist(), (cells.w / np.sum(cells.w)).tolist(), strict=True
        )
        return {(actual, predicted): share for actual, predicted, share in found if actual != predicted}

    def _primaries(self) -> Iterator[Change]:
        """A metric that a model can ace by giving up, such as recall, is no target, nor is another measure.

        Gated ones come first.
        """
        gated = {gate.metric for gate in self.config.gates}
        for metric in sorted(self.night.plan.metrics, key=lambda metric: metric.name not in gated):
            if metric.name.removeprefix("macro_") in ONE_SIDED or metric.for_each_class:
                continue
            if metric.measure not in (None, self.night.primary.measure):
                continue
            if (
                isinstance(metric, OfMeasure)
                and metric.source.is_reviewed
                and metric.name != metric.source.name
            ):
                continue  # only the corrected mean says what people would
            if self.agrees(self.measured.badness(self.examples, metric), self.barred):
                words = f"Rank by {metric.name} in place of {self.night.primary.name}"
                yield Change(words, self._with(primary=metric.name))

    def _round_numbers(
        self, current: float, badness: Callable[[float], Badness]
    ) -> Iterator[tuple[float, float]]:
        """The size of the step and the number, for the nearest round numbers above and below today's that work."""
        for numbers, nearer in (
            ([n for n in ROUND if n > current], 1 / MARGIN),
            ([n for n in ROUND[::-1] if n < current], MARGIN),
        ):
            for number in numbers:
                if all(self.agrees(badness(tried), self.barred) for tried in (number, number * nearer)):
                    size = abs(math.log(number / (current or ROUND[0])))
                    if number < min(current, 1):
                        # Playing a slice down says less of what users want than naming the one that they care about.
                        size += math.log(ROUND[-1])
                    yield size, number
                    break

    def _with(self, **target: object) -> Config:
        return self.config.model_copy(update={"metric": self.config.metric.model_copy(update=target)})


def _tag_name(slice: Slice, taken: set[str]) -> str:
    text = f"{slice.segment} {slice.slice}".replace("<", " under ").replace(">=", " from ")
    name = re.sub(r"\W+", "_", text.casefold())[:40].strip("_") or "slice"
    while name in taken:
        name += "_2"
    return name
