"""The differences between two models in one dataset."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import polars as pl

from ....checks.values import Comparison
from ...measure.by_people import ByPeople
from ...measure.comparisons import Difference, paired_influences, paired_means, tested, unpaired
from ...measure.intervals import INDEPENDENT, Design, Z
from ...measure.metric import Estimate, Metric
from ...measure.sampling import Sampling
from ...measure.tallies import Floats, Ints, Rows
from ...prepare import Examples, Model
from ...tally.sample import Sample, sample_of
from ...tally.slices import ALL, Slice
from ...tally.stacks import Stack
from ...tally.sums import Paired, pairs_of
from ...tally.traffic import traffic_of
from ..night import Night
from .arms import Arms, arms_of
from .metrics import Measured
from .scoring import FEWEST_SAMPLED, score

MOST_SHARED = 2_000_000
"""The values of a sample that serves several pairs."""
MOST_SHARING = 20
FEWEST_IN_THREADS = 100_000
"""With fewer rows, a thread for each model would only wait for the other."""

Values = dict[tuple[Slice, str], tuple[Estimate, int]]
"""A model's estimate and number of examples, by slice and metric."""


def _on_slices(night: Night, metric: Metric) -> bool:
    """Whether models are compared in a metric on each slice, and not just on all examples."""
    judged = (night.primary.name, *(gate.metric for gate in night.config.gates))
    return bool(metric.loss) or metric.name in judged or isinstance(metric, ByPeople)


class PairSamples:
    """The rows behind the differences that sums cannot give. In a small dataset, one sample serves several pairs.

    One is held at a time: two samples of a million rows would not fit in 2 GB.
    """

    def __init__(
        self, night: Night, examples: Examples, metrics: list[Metric], pairs: list[tuple[Model, Model]]
    ) -> None:
        self.metrics = [m for m in metrics if examples.has_design or isinstance(m, ByPeople) or not m.loss]
        is_sliced = any(_on_slices(night, metric) for metric in self.metrics)
        self.examples, self.pairs = examples if is_sliced else replace(examples, segments={}), pairs
        self._last: Sample | None = None

    def of(self, a: Model, b: Model) -> Sample:
        """The measurable examples that both scored."""
        if self._last and {a.number, b.number} <= self._last.outputs.keys():
            return self._last.scored_by(a, b)
        start = self.pairs.index((a, b))
        pairs = self.pairs[start : start + self._together()]
        models = list(dict.fromkeys(itertools.chain(*pairs)))
        sample = sample_of(self.examples, models, self.metrics, ordered=False)
        self.examples.engine.release()
        self._last = sample if len(pairs) > 1 else None
        return sample.scored_by(a, b)

    def _together(self) -> int:
        """So few pairs that their sample holds every example that a pair's own would."""
        examples = self.examples
        width = max(len(model.output_columns) for model in examples.models.values()) + 2 * len(self.metrics)
        room = MOST_SHARED // examples.n_labelled - len(examples.segments) - len(examples.tags)
        return min(max(room // (2 * width), 1), MOST_SHARING)


class Pair:
    """Means of losses are compared from exact sums. Other metrics get their variance from the rows of a sample."""

    def __init__(
        self,
        night: Night,
        measured: Measured,
        examples: Examples,
        metrics: list[Metric],
        samples: PairSamples,
        stack: Stack,
        a: Model,
        b: Model,
    ) -> None:
        self.samples = samples
        self.night, self.measured, self.examples, self.models = night, measured, examples, (a, b)
        self.metrics = [
            metric for metric in metrics if not (a.lacks(metric) or b.lacks(metric) or metric.for_each_class)
        ]
        self.steps = {metric.name: metric.largest_step(examples.costs) for metric in self.metrics}
        self.arms: Arms | None = None
        self.shared: dict[Slice, Paired] = {}
        if traffic_of(examples).are_arms(a.name, b.name):
            known = (
                measured.standings[examples.name].arms if examples is night.datasets[examples.name] else {}
            )
            self.arms = known.get((a.name, b.name)) or arms_of(night, examples, a, b)
        else:
            for grain in night.grains(examples):
                self.shared |= {
                    sums.slice: sums for sums in pairs_of(examples, a, b, self.metrics, grain, stack)
                }

    def rows(self) -> Iterator[Comparison]:
        (a, b), paired, note = self.models, bool(self.shared), self.arms.note if self.arms else None
        on_slices = [metric for metric in self.metrics if _on_slices(self.night, metric)]
        spans = {metric.name: metric.span_under(self.examples.costs) for metric in self.metrics}
        for slice in self.night.slices(self.examples):
            for metric in self.metrics if slice == ALL else on_slices:
                difference, n = self._paired(slice, metric) if paired else self._unpaired(slice, metric)
                if difference and n < metric.fewest_tested:
                    difference = Difference(difference.difference)
                if difference and metric.better == "zero":
                    difference = self._of_nearness(slice, metric, difference)
                if difference:
                    value, low, high, p_value = difference.within(spans[metric.name])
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
        step, sums = self.steps[metric.name], shared.sums[metric.name]
        if (
            metric.needs == "prediction"
            and metric.measure is None
            and self.heaviest_disagreement < sums.w_max
        ):
            sums = sums._replace(w_max=self.heaviest_disagreement)
        return paired_means(sums, step, self._design(shared.slice, metric))

    def _design(self, slice: Slice, metric: Metric) -> Design:
        """What groups do to the variance. A slice that the sample hardly holds borrows the whole dataset's."""
        if not self.examples.has_design or not self.sample.frame.height:
            return INDEPENDENT
        slice = slice if self._is_sampled(slice) else ALL
        _, influence, w = self._linearised(slice, metric)
        return self._sampling(slice).design(influence, w)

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
        jumps = bool(self.steps[metric.name])
        return paired_influences(
            difference, influence, w, self._sampling(slice), jumps, self.heaviest_disagreement
        )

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
        n = self.sample.frame.height if slice == ALL else len(self.positions.get(slice, ()))
        return n >= (1 if self.sample.rate == 1 else FEWEST_SAMPLED)

    def _sampling(self, slice: Slice) -> Sampling:
        return self.sampling if slice == ALL else self.sampling.take(self.positions[slice])

    def _linearised(self, slice: Slice, metric: Metric) -> tuple[float, Floats, Floats]:
        rows = [whole if slice == ALL else whole.take(self.positions[slice]) for whole in self.sampled_rows]
        is_large = len(rows[0]) >= FEWEST_IN_THREADS
        a, b = (
            self.examples.engine.together(metric.linearise, rows) if is_large else map(metric.linearise, rows)
        )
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
        return self.samples.of(*self.models)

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
        columns = (*Slice._fields, "metric", "value", "low", "high", "n")
        return [
            {
                (Slice(*slice), metric): (Estimate(value, low, high), n)
                for *slice, metric, value, low, high, n in self.measured.of_model(self.examples, model.name)
                .filter(pl.col("class").is_null())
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
