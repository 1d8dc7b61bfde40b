"""Makes `comparisons`: the differences between models, overall and on each slice."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ....checks.values import Comparison, Value
from ...measure.by_people import ByPeople
from ...measure.comparisons import Difference, holm, paired_influences, paired_means, tested, unpaired
from ...measure.intervals import INDEPENDENT, Design, Z
from ...measure.metric import Estimate, Metric
from ...measure.sampling import Sampling
from ...measure.tallies import Floats, Ints, Rows
from ...prepare import Examples, Model
from ...tally.sample import Sample, sample_of
from ...tally.slices import ALL, Slice
from ...tally.sums import Paired, pairs_of
from ...tally.traffic import traffic_of
from ..night import Night
from ..output import Output, part
from .arms import Arms, arms_of
from .metrics import Measured
from .needed import with_needed
from .scoring import FEWEST_SAMPLED, score

ALL_PAIRS_UP_TO = 5

Values = dict[tuple[Slice, str], tuple[Estimate, int]]
"""A model's estimate and number of examples, by slice and metric."""


@dataclass(frozen=True)
class Compared(Output):
    rows: list[Comparison]

    def of(self, examples: Examples, metric: Metric) -> list[Comparison]:
        return [row for row in self.rows if (row.dataset, row.metric) == (examples.name, metric.name)]

    def overall(self, examples: Examples, metric: Metric) -> dict[frozenset[str], Comparison]:
        """On all examples, by the two models."""
        return {row.models: row for row in self.of(examples, metric) if row.segment == ALL.segment}


def compare_models(night: Night, measured: Measured) -> Compared:
    """One pair at a time: two samples of a million rows would not fit in 2 GB."""
    rows = []
    for examples in night.datasets.values():
        pairs = pairs_to_compare(night, measured, examples)
        own = list(_of_pairs(night, measured, examples, pairs))
        rows += _adjusted(own, math.comb(len(examples.models), 2) / max(len(pairs), 1))
    return Compared([part("comparisons", [row._asdict() for row in rows])], [], rows)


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
        allowed = [examples.models[name] for name in measured.ranking(examples) if name not in barred]
        added = [
            (a, b)
            for a, b in itertools.combinations(examples.models.values(), 2)
            if a in allowed and b in allowed and allowed[0] in (a, b) and (a, b) not in pairs
        ]
        if added:
            own += _of_pairs(night, measured, examples, added)
            own = _adjusted(own, math.comb(len(examples.models), 2) / (len(pairs) + len(added)))
        rows += own
    return Compared([part("comparisons", [row._asdict() for row in rows])], [], rows)


def _of_pairs(
    night: Night, measured: Measured, examples: Examples, pairs: list[tuple[Model, Model]]
) -> Iterator[Comparison]:
    for (a, b), (view, metrics) in itertools.product(pairs, examples.views(night.plan.metrics)):
        if metrics and view.n_labelled:
            rows = _Pair(night, measured, view, metrics, a, b).rows()
            yield from (with_needed(night, measured, examples, row) for row in rows)


def _adjusted(rows: list[Comparison], pairs_for_each: float) -> list[Comparison]:
    """A metric's overall differences are one family of tests, and its differences on slices are another.

    The pairs that were left out count too, since those that were compared were chosen by the data.
    """
    families, rows = defaultdict(list), list(rows)
    for position, row in enumerate(rows):
        families[row.metric, row.segment == ALL.segment].append(position)
    for family in families.values():
        left_out = [1.0] * round(len(family) * (pairs_for_each - 1))
        adjusted = holm([*(rows[position].p_value for position in family), *left_out])
        for position, p_value in zip(family, adjusted, strict=False):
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


class _Pair:
    """Means of losses are compared from exact sums. Other metrics get their variance from the rows of a sample."""

    def __init__(
        self, night: Night, measured: Measured, examples: Examples, metrics: list[Metric], a: Model, b: Model
    ) -> None:
        self.night, self.measured, self.examples, self.models = night, measured, examples, (a, b)
        self.metrics = [
            metric for metric in metrics if not (a.lacks(metric) or b.lacks(metric) or metric.for_each_class)
        ]
        self.arms: Arms | None = None
        self.shared: dict[Slice, Paired] = {}
        if traffic_of(examples).are_arms(a.name, b.name):
            known = (
                measured.standings[examples.name].arms if examples is night.datasets[examples.name] else {}
            )
            self.arms = known.get((a.name, b.name)) or arms_of(night, examples, a, b)
        else:
            for grain in night.grains(examples):
                self.shared |= {sums.slice: sums for sums in pairs_of(examples, a, b, self.metrics, grain)}

    def rows(self) -> Iterator[Comparison]:
        (a, b), paired, note = self.models, bool(self.shared), self.arms.note if self.arms else None
        judged = {self.night.primary.name, *(gate.metric for gate in self.night.config.gates)}
        for slice, metric in itertools.product(self.night.slices(self.examples), self.metrics):
            if slice == ALL or metric.loss or metric.name in judged or isinstance(metric, ByPeople):
                difference, n = self._paired(slice, metric) if paired else self._unpaired(slice, metric)
                if difference and n < metric.fewest_tested:
                    difference = Difference(difference.difference)
                if difference and metric.better == "zero":
                    difference = self._of_nearness(slice, metric, difference)
                if difference:
                    value, low, high, p_value = difference.within(metric.span_under(self.examples.costs))
                    names = (self.examples.name, *slice, metric.name, a.name, b.name)
                    yield Comparison(*names, paired, n, value, low, high, p_value, reason=note)

    def _of_nearness(self, slice: Slice, metric: Metric, difference: Difference) -> Difference:
        """With the p-value of one model being nearer zero.

        Values on opposite sides of zero can differ surely, and yet be equally far from it. So their sum is tested too.
        The models' errors may move together, and then the margins of that sum add up.
        """
        total, error = 0.0, 0.0
        for values in self.own_values:
            own = values[slice, metric.name][0]
            if difference.p_value is None or own.value is None or own.low is None or own.high is None:
                return difference._replace(p_value=None)
            total += own.value
            error += (own.high - own.low) / (2 * Z)
        return difference._replace(
            p_value=max(difference.p_value or 0.0, tested(total, error**2).p_value or 0.0)
        )

    def _unpaired(self, slice: Slice, metric: Metric) -> tuple[Difference | None, int]:
        if self.arms and self.arms.standardised:
            return self.arms.standardised.difference(metric, slice)
        a, b = (values.get((slice, metric.name)) for values in self.own_values)
        return (unpaired(a[0], b[0]), a[1] + b[1]) if a and b else (None, 0)

    def _paired(self, slice: Slice, metric: Metric) -> tuple[Difference | None, int]:
        if not (shared := self.shared.get(slice)):
            return None, 0
        if isinstance(metric, ByPeople):
            return self._of_reviews(slice, metric), self._fewer_reviews(slice, metric)
        return self._of_means(shared, metric) if metric.loss else self._of_rows(slice, metric), shared.n

    def _of_means(self, shared: Paired, metric: Metric) -> Difference | None:
        if metric.name not in shared.sums:
            return None
        step = metric.largest_step(self.examples.costs)
        sums = shared.sums[metric.name]
        if metric.needs == "prediction" and metric.measure is None:
            sums = sums._replace(w_max=min(sums.w_max, self.heaviest_disagreement))
        return paired_means(sums, step, self._design(shared.slice, metric))

    def _design(self, slice: Slice, metric: Metric) -> Design:
        """What groups do to the variance. A slice that the sample hardly holds borrows the whole dataset's."""
        if not self.examples.has_design or ALL not in self.positions:
            return INDEPENDENT
        slice = slice if self._is_sampled(slice) else ALL
        _, influence, w = self._linearised(slice, metric)
        return self.sampling.take(self.positions[slice]).design(influence, w)

    def _of_rows(self, slice: Slice, metric: Metric) -> Difference | None:
        difference, influence, w = (
            self._linearised(slice, metric) if self._is_sampled(slice) else (math.nan, None, None)
        )
        if self.sample.rate < 1:
            a, b = (values.get((slice, metric.name)) for values in self.shared_values)
            # A slice that the sample hardly holds is tested as if unpaired, which is on the safe side.
            exact = unpaired(a[0], b[0]) if a and b else None
            if exact is None or math.isnan(difference):
                return exact
            difference = exact.difference
        if influence is None or w is None or math.isnan(difference):
            return None
        jumps = bool(metric.largest_step(self.examples.costs))
        sampling = self.sampling.take(self.positions[slice])
        return paired_influences(difference, influence, w, sampling, jumps, self.heaviest_disagreement)

    def _of_reviews(self, slice: Slice, metric: ByPeople) -> Difference | None:
        """A partial sample holds too few of the reviews. They are then tested as if unpaired, on the safe side."""
        if self.sample.rate < 1:
            a, b = (values.get((slice, metric.name)) for values in self.shared_values)
            return unpaired(a[0], b[0]) if a and b else None
        if (positions := self.positions.get(slice)) is None:
            return None
        first, second = (whole.take(positions) for whole in self.sampled_rows)
        return metric.paired(first, second, self.sampling.take(positions))

    def _fewer_reviews(self, slice: Slice, metric: ByPeople) -> int:
        """Of the two models' numbers of human values, which are what a difference rests on."""
        key = (slice, metric.source.of_people)
        return min(values[key][1] if key in values else 0 for values in self.own_values)

    def _is_sampled(self, slice: Slice) -> bool:
        return len(self.positions.get(slice, ())) >= (1 if self.sample.rate == 1 else FEWEST_SAMPLED)

    def _linearised(self, slice: Slice, metric: Metric) -> tuple[float, Floats, Floats]:
        rows = [whole if slice == ALL else whole.take(self.positions[slice]) for whole in self.sampled_rows]
        a, b = map(metric.linearise, rows)
        return a.value - b.value, a.influence - b.influence, rows[0].w

    @cached_property
    def heaviest_disagreement(self) -> float:
        """The most that one more disagreement could weigh.

        Which examples the models disagree on is known without labels. Where a draw's labels stand for all of those,
        none hides behind the heavy labels on which they agree.
        """
        a, b = self.models
        if not (self.examples.draws and self.examples.classes and a.predicts and b.predicts):
            return math.inf
        n, stood_for, heaviest = self.examples.engine.collect(
            "tally/disagreements", examples=self.examples.unweighed, a=a.number, b=b.number
        ).row(0)
        harm = self.sample.frame.select((pl.col("w") / pl.col("s")).fill_nan(0).max()).item() or 0.0
        return float(max(heaviest, n - stood_for, 1.0) * harm)

    @cached_property
    def sample(self) -> Sample:
        return sample_of(self.examples, self.models, self.metrics).scored_by(*self.models)

    @cached_property
    def sampling(self) -> Sampling:
        return self.sample.sampling

    @cached_property
    def sampled_rows(self) -> list[Rows]:
        return [self.sample.rows(model) for model in self.models]

    @cached_property
    def positions(self) -> dict[Slice, Ints]:
        return dict(self.sample.split(self.night.slicings(self.examples)))

    @cached_property
    def own_values(self) -> list[Values]:
        table = self.measured.metrics.filter(pl.col("class").is_null(), dataset=self.examples.name)
        columns = (*Slice._fields, "metric", "value", "low", "high", "n")
        return [
            {
                (Slice(*slice), metric): (Estimate(value, low, high), n)
                for *slice, metric, value, low, high, n in table.filter(model=model.name)
                .select(columns)
                .rows()
            }
            for model in self.models
        ]

    @cached_property
    def shared_values(self) -> list[Values]:
        """Where the models did not score just the same examples, they are measured again on those they share."""
        if all(values[ALL, self.metrics[0].name][1] == self.shared[ALL].n for values in self.own_values):
            return self.own_values
        shared, metrics = self.examples.shared_by(*self.models), [m for m in self.metrics if not m.loss]
        return [
            {
                (scored.summed.slice, name): (estimate, int(scored.tally.sums.total("n")))
                for scored in score(shared, model, metrics, self.night.grains(self.examples, metrics))
                for (name, _), estimate in scored.estimates.items()
            }
            for model in self.models
        ]
