"""Makes `comparisons`: the differences between models, overall and on each slice."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ....checks.values import Comparison, Value
from ...measure.comparisons import holm
from ...measure.metric import Metric
from ...prepare import Examples, Model
from ...tally.slices import ALL
from ...tally.stacks import stacks_of
from ..night import Night
from ..output import Output, part_of_tuples
from .metrics import Measured
from .needed import with_needed
from .pair import Pair, PairSamples

ALL_PAIRS_UP_TO = 5


@dataclass(frozen=True)
class Compared(Output):
    rows: list[Comparison]

    def of(self, examples: Examples, metric: Metric) -> list[Comparison]:
        return [row for row in self.rows if (row.dataset, row.metric) == (examples.name, metric.name)]

    def overall(self, examples: Examples, metric: Metric) -> dict[frozenset[str], Comparison]:
        """On all examples, by the two models."""
        return {row.models: row for row in self.of(examples, metric) if row.segment == ALL.segment}


def compare_models(night: Night, measured: Measured) -> Compared:
    rows = []
    for examples in night.datasets.values():
        pairs = pairs_to_compare(night, measured, examples)
        own = list(_of_pairs(night, measured, examples, pairs))
        rows += _adjusted(own, math.comb(len(examples.models), 2) / max(len(pairs), 1))
    return Compared([part_of_tuples("comparisons", Comparison._fields, rows)], [], rows)


def compare_finalists(
    night: Night, measured: Measured, compared: Compared, barred: Collection[str]
) -> Compared:
    """With many models and no champion, compares the best that may ship with the others that may."""
    if night.champion or not barred:
        return compared
    rows = []
    for examples in night.datasets.values():
        pairs = pairs_to_compare(night, measured, examples)
        own = [row for row in compared.rows if row.dataset == examples.name]
        allowed = [name for name in measured.ranking(examples) if name not in barred]
        added = [
            (a, b)
            for a, b in itertools.combinations(examples.models.values(), 2)
            if allowed[:1] in ([a.name], [b.name])
            and {a.name, b.name} <= set(allowed)
            and (a, b) not in pairs
        ]
        if added:
            own += _of_pairs(night, measured, examples, added)
            own = _adjusted(own, math.comb(len(examples.models), 2) / (len(pairs) + len(added)))
        rows += own
    return Compared([part_of_tuples("comparisons", Comparison._fields, rows)], [], rows)


def _of_pairs(
    night: Night, measured: Measured, examples: Examples, pairs: list[tuple[Model, Model]]
) -> Iterator[Comparison]:
    views = [
        (view, metrics, PairSamples(night, view, metrics, pairs))
        for view, metrics in examples.views(night.plan.metrics)
        if metrics and view.n_labelled
    ]
    stacks = {pair: stack for stack in stacks_of(examples, pairs) for pair in stack.members}
    for (a, b), (view, metrics, samples) in itertools.product(pairs, views):
        rows = Pair(night, measured, view, metrics, samples, stacks[a, b], a, b).rows()
        yield from (with_needed(night, measured, examples, row) for row in rows)


def _adjusted(rows: list[Comparison], pairs_for_each: float) -> list[Comparison]:
    """A metric's overall differences are one family of tests, and its differences on slices are another.

    The pairs that were left out count too, since those that were compared were chosen by the data.
    """
    families, rows = defaultdict(list), list(rows)
    for position, row in enumerate(rows):
        families[row.metric, row.segment == ALL.segment].append(position)
    for family in families.values():
        left_out = round(len(family) * (pairs_for_each - 1))
        adjusted = holm([rows[position].p_value for position in family], left_out)
        for position, p_value in zip(family, adjusted, strict=True):
            rows[position] = rows[position]._replace(p_adjusted=p_value)
    return rows


def lead_of(metric: Metric, ours: Value, theirs: Value, row: Comparison) -> float:
    """By how much our model is better than theirs."""
    if metric.better == "zero":
        return metric.badness(theirs.value) - metric.badness(ours.value)
    return -row.behind(ours.model, metric.better)


def lead_at_risk(metric: Metric, ours: Value, theirs: Value, row: Comparison, at_worst: float) -> float:
    """What our model's lead would lose if its value were `at_worst`, with all that it lacks.

    A paired lead leaves out the examples that ours lacks, and theirs may do better on those than on the rest.
    """
    own_loss = metric.badness(at_worst) - metric.badness(ours.value)
    if not own_loss or not row.paired:
        return own_loss
    lead_on_all = metric.badness(theirs.value) - metric.badness(at_worst)
    return max(own_loss, lead_of(metric, ours, theirs, row) - lead_on_all)


def pairs_to_compare(night: Night, measured: Measured, examples: Examples) -> list[tuple[Model, Model]]:
    """Every pair of a few models. Of many: each with the champion, or else the best; the top two; and preferences."""
    pairs = list(itertools.combinations(examples.models.values(), 2))
    if len(examples.models) <= ALL_PAIRS_UP_TO:
        return pairs
    top, champion = measured.ranking(examples)[:2], night.champion
    anchor = champion if champion in examples.models else next(iter([*top, *examples.models]))
    wanted = [set(top), *({preference.better, preference.worse} for preference in night.config.preferences)]
    return [(a, b) for a, b in pairs if anchor in (a.name, b.name) or {a.name, b.name} in wanted]
