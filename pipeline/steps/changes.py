"""Changes to the metric that might rank the models as wanted, the smallest of each kind first."""

import functools
import itertools
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...checks.gates import outclassed
from ..config import Config, Cost
from ..inputs.read import fold
from ..inputs.rules import bin_names
from ..plan.conditions import Condition, rule
from ..prepare import Examples
from ..tally.slices import Slice
from ..tally.tagging import with_tags
from ..tally.weights import Reweigher
from .break_even import ordering_metric, weighable_tags
from .conflicts import Conflicts, overall_values
from .study import Study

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
    def __init__(self, study: Study, examples: Examples, conflicts: Conflicts) -> None:
        self.study, self.examples, self.conflicts, self.config = study, examples, conflicts, study.config
        self.models = list(overall_values(study, examples, study.primary.name))
        self.barred = {name for name in self.models if any(outclassed(name, conflicts.gates, self.models))}

    def changes(self) -> Iterator[Change]:
        """Lazily, since the first usually works."""
        doubt = self._doubts()
        tags = {tag: doubt.get(("tag", tag), 1.0) for tag in weighable_tags(self.examples)}
        tags |= {tag: 0.0 for tag in tags if tag in self.examples.weights}
        likely = sorted(tags, key=tags.__getitem__)[:MOST_CANDIDATES]
        yield from self._weights([tag for tag in likely if tags[tag] < TELLING_P / len(tags)], {})
        yield from self._weights([], dict(itertools.islice(self._new_tags(doubt), MOST_CANDIDATES)))
        kinds = (self._costs, self._primaries)
        for kind in kinds if self.study.primary.name in ("error", "accuracy", "cost") else reversed(kinds):
            yield from kind()
        yield from self._weights([tag for tag in likely if tags[tag] >= TELLING_P / len(tags)], {})

    def agrees(self, badness: Badness, barred: set[str]) -> bool:
        """Whether a ranking puts right what is wrong, and spoils no preference."""
        if any(math.isnan(badness.get(name, math.nan)) for name in self.models):
            return False

        def ahead(one: str, other: str) -> bool:
            return badness[one] < badness[other] * (1 - 1e-9)

        conflicts, allowed = self.conflicts, [name for name in self.models if name not in barred]
        return all(
            ahead(*pair) if pair in conflicts.wanted else not ahead(*reversed(pair))
            for pair in conflicts.held
        ) and all(any(ahead(other, name) for other in allowed) for name in barred)

    def _doubts(self) -> dict[tuple[str, str], float]:
        """By segment and slice, where a wanted model leads: the p-value. A slice that misses a gate has 0."""
        metric, doubt = self.study.primary, {}
        rows = self.study.table("comparisons").filter(dataset=self.examples.name, metric=metric.name)
        for row in rows.drop_nulls("p_value").iter_rows(named=True):
            pair = (row["model_a"], row["model_b"])
            leading = pair if (row["difference"] < 0) == (metric.better == "lower") else pair[::-1]
            if leading in self.conflicts.wanted or (
                metric.better == "zero" and pair in self.conflicts.wanted
            ):
                # A handful of examples can be no surer than as many coins that all fall alike.
                doubt[row["segment"], row["slice"]] = max(row["p_value"], 2.0 ** (1 - row["n"]))
        missed = (one for one in self.conflicts.gates if one.outcome == "missed" and one.model in self.barred)
        return doubt | {(one.place.segment or "", one.place.slice or ""): 0.0 for one in missed}

    def _new_tags(self, doubt: Mapping[tuple[str, str], float]) -> Iterator[tuple[str, list[Condition]]]:
        """Of the slices of segments, the surest first."""
        slices = [
            (doubt.get(one[:2], 1.0), len(conditions), one, conditions)
            for slicing in self.study.slicings(self.examples)
            for one in slicing.slices
            if one and slicing.columns and (conditions := self._conditions(one))
        ]
        taken = {
            name.casefold() for name in (*self.examples.tags, *self.config.tags, *self.config.metric.weights)
        }
        for p_value, _, one, conditions in sorted(slices, key=lambda found: found[:3]):
            if p_value < TELLING_P / len(slices):
                taken.add(name := _tag_name(one, taken))
                yield name, conditions

    def _conditions(self, one: Slice) -> list[Condition] | None:
        """None where no rule can select the slice."""
        columns = {found.feature.name: column for column, found in self.study.plan.taggable.items()}
        binned, conditions = {fold(name): edges for name, edges in self.config.bins.items()}, []
        for name, value in json.loads(one.slice_keys).items():
            if name not in columns:
                return None
            if value is not None and (edges := binned.get(fold(name))):
                ends, position = [None, *edges, None], bin_names(tuple(edges)).index(value)
                conditions.append(Condition(columns[name], None, ends[position], ends[position + 1]))
            else:
                conditions.append(Condition(columns[name], value))
        return conditions

    def _weights(self, tags: Sequence[str], new: Rules) -> Iterator[Change]:
        examples, metric, names = with_tags(self.examples, new), ordering_metric(self.study), [*tags, *new]
        gaps = {
            name: dict(Reweigher(examples, examples.models[name], examples.models[name], metric).gaps(names))
            for name in self.models
            if names
        }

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
                words = f"Weigh {tag} {weight:g} in place of {current:g}"
                if tag in new:
                    text = rule(new[tag], self.study.plan.taggable)
                    config = config.model_copy(update={"tags": config.tags | {tag: text}})
                    words = f"Tag the examples where {text} and weigh them {weight:g}"
                found.append((size, Change(words, config, {tag: new[tag]} if tag in new else {})))
        return (change for _, change in sorted(found, key=lambda one: one[0]))

    def _costs(self) -> Iterator[Change]:
        examples, key = self.examples, self.study.prepared.names.vocabulary.key
        if not examples.task.has_classes or not all(examples.models[name].predicts for name in self.models):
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
            kept = [
                one
                for one in self.config.metric.costs
                if (key(one.actual), key(one.predicted)) != (key(actual), key(predicted))
            ]
            for size, cost in self._round_numbers(examples.costs[cell], functools.partial(badness, cell)):
                config = self._with(
                    primary="cost", costs=[*kept, Cost(actual=actual, predicted=predicted, cost=cost)]
                )
                words = f"Rank by cost, with predicting {predicted} for {actual} costing {cost:g}"
                found.append((size, Change(words, config)))
        if self.config.metric.costs and self.study.primary.name != "cost" and self.agrees(costs, self.barred):
            yield Change("Rank by cost, under the costs that the config has", self._with(primary="cost"))
        yield from (change for _, change in sorted(found, key=lambda one: one[0]))

    def _shares(self, model: str) -> dict[tuple[int, int], float]:
        """Of each kind of mistake, by the true and the predicted class."""
        cells = self.study.overall[self.examples.name, model].sums.cells
        found = zip(
            cells.actual.tolist(), cells.predicted.tolist(), (cells.w / np.sum(cells.w)).tolist(), strict=True
        )
        return {(actual, predicted): share for actual, predicted, share in found if actual != predicted}

    def _primaries(self) -> Iterator[Change]:
        """A metric that a model can ace by giving up, such as recall, is no target. Gated ones come first."""
        task, gated = self.examples.task, {gate.metric for gate in self.config.gates}
        for metric in sorted(self.study.plan.metrics, key=lambda metric: metric.name not in gated):
            if metric.name.removeprefix("macro_") in ONE_SIDED or (
                metric.per_class and not task.has_positive
            ):
                continue
            values = overall_values(self.study, self.examples, metric.name)
            if self.agrees({name: metric.badness(value) for name, value in values.items()}, self.barred):
                words = f"Rank by {metric.name} in place of {self.study.primary.name}"
                yield Change(words, self._with(primary=metric.name))

    def _round_numbers(
        self, current: float, badness: Callable[[float], Badness]
    ) -> Iterator[tuple[float, float]]:
        """The nearest that works above today's, and below it, each after the size of the step."""
        for numbers, nearer in (
            ([n for n in ROUND if n > current], 1 / MARGIN),
            ([n for n in ROUND[::-1] if n < current], MARGIN),
        ):
            for number in numbers:
                if all(self.agrees(badness(one), self.barred) for one in (number, number * nearer)):
                    # Playing a slice down says less of what users want than naming the one that they care about.
                    drop = number < min(current, 1)
                    yield abs(math.log(number / (current or ROUND[0]))) + drop * math.log(ROUND[-1]), number
                    break

    def _with(self, **target: object) -> Config:
        return self.config.model_copy(update={"metric": self.config.metric.model_copy(update=target)})


def _tag_name(one: Slice, taken: set[str]) -> str:
    text = f"{one.segment} {one.slice}".replace("<", " under ").replace(">=", " from ")
    name = re.sub(r"\W+", "_", text.casefold())[:40].strip("_") or "slice"
    while name in taken:
        name += "_2"
    return name
