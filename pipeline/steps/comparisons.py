"""Fills `comparisons`: the differences between models, overall and on each slice."""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

import polars as pl

from ..measure.comparisons import Difference, holm, paired_influences, paired_means, unpaired
from ..measure.intervals import INDEPENDENT, Design
from ..measure.metric import Estimate, Metric
from ..measure.sampling import Sampling
from ..measure.tallies import Floats, Ints, Rows
from ..prepare import Examples, Model
from ..tally.sample import Sample, sample_of
from ..tally.slices import ALL, Slice
from ..tally.sums import Paired, pairs_of
from .scoring import FEWEST_SAMPLED, score
from .study import Study

ALL_PAIRS_UP_TO = 5

Values = dict[tuple[Slice, str], tuple[Estimate, int]]
"""A model's estimate and number of examples, by slice and metric."""


def compare_models(study: Study) -> None:
    """One pair at a time: two samples of a million rows would not fit in 2 GB."""
    for examples in study.labelled:
        rows = [
            {**row, "model_a": a.name, "model_b": b.name}
            for a, b in pairs_to_compare(study, examples)
            for row in _Pair(study, examples, a, b).rows()
        ]
        # A metric's overall differences are one family of tests, and its differences on slices are another.
        for _, members in itertools.groupby(sorted(rows, key=_family), key=_family):
            family = list(members)
            for row, adjusted in zip(family, holm([row["p_value"] for row in family]), strict=True):  # type: ignore[misc]
                row["p_adjusted"] = adjusted
        study.add("comparisons", rows, dataset=examples.name)


def _family(row: dict[str, object]) -> tuple[str, bool]:
    return str(row["metric"]), row["segment"] == ALL.segment


def ranking(study: Study, examples: Examples, metric: Metric | None = None) -> list[str]:
    """The models that have a value of the metric, the primary one by default, on all examples: the best first."""
    metric = metric or study.primary
    rows = study.table("metrics").filter(dataset=examples.name, segment=ALL.segment, metric=metric.name)
    values = dict(rows.drop_nulls("value").select("model", "value").rows())
    return sorted(values, key=lambda name: float(f"{metric.badness(values[name]):.12g}"))


def pairs_to_compare(study: Study, examples: Examples) -> list[tuple[Model, Model]]:
    """Every pair of a few models. Of many: each with the champion, or else the best; the top two; and preferences."""
    pairs = list(itertools.combinations(examples.models.values(), 2))
    if len(examples.models) <= ALL_PAIRS_UP_TO:
        return pairs
    top, champion = ranking(study, examples)[:2], study.config.champion
    anchor = champion if champion in examples.models else next(iter(top), None)
    wanted = [set(top), *({one.better, one.worse} for one in study.config.preferences)]
    return [(a, b) for a, b in pairs if anchor in (a.name, b.name) or {a.name, b.name} in wanted]


class _Pair:
    """Means of losses are compared from exact sums. Other metrics get their variance from the rows of a sample."""

    def __init__(self, study: Study, examples: Examples, a: Model, b: Model) -> None:
        self.study, self.examples, self.models = study, examples, (a, b)
        self.judged = {
            study.primary.name,
            *(g.metric for g in study.config.gates if g.max_worsening is not None),
        }
        self.metrics = [
            metric
            for metric in study.plan.metrics
            if not (a.lacks(metric) or b.lacks(metric))
            and (examples.task.has_positive or not metric.per_class)
        ]
        grains = study.grains(examples)
        self.shared = {one.slice: one for g in grains for one in pairs_of(examples, a, b, self.metrics, g)}

    def rows(self) -> Iterator[dict[str, object]]:
        for one in (s for slicing in self.study.slicings(self.examples) for s in slicing.slices if s):
            for metric in self.metrics:
                if one == ALL or metric.loss or metric.name in self.judged:
                    difference, n = self._paired(one, metric) if self.shared else self._unpaired(one, metric)
                    if difference:
                        yield {
                            **one._asdict(),
                            "metric": metric.name,
                            **difference.within(metric.span)._asdict(),
                            "paired": bool(self.shared),
                            "n": n,
                        }

    def _unpaired(self, one: Slice, metric: Metric) -> tuple[Difference | None, int]:
        a, b = (values.get((one, metric.name)) for values in self.own_values)
        return (unpaired(a[0], b[0]), a[1] + b[1]) if a and b else (None, 0)

    def _paired(self, one: Slice, metric: Metric) -> tuple[Difference | None, int]:
        if not (shared := self.shared.get(one)):
            return None, 0
        return self._of_means(shared, metric) if metric.loss else self._of_rows(one, metric), shared.n

    def _of_means(self, shared: Paired, metric: Metric) -> Difference | None:
        if metric.name not in shared.sums:
            return None
        design = self._design(
            shared.slice if self.examples.has_groups and self._is_sampled(shared.slice) else ALL, metric
        )
        return paired_means(shared.sums[metric.name], metric.largest_step(self.examples.costs), design)

    def _design(self, one: Slice, metric: Metric) -> Design:
        if not self.examples.has_groups or one not in self.positions:
            return INDEPENDENT
        _, influence, w = self._linearised(one, metric)
        return self.sampling.take(self.positions[one]).design(influence, w)

    def _of_rows(self, one: Slice, metric: Metric) -> Difference | None:
        difference, influence, w = (
            self._linearised(one, metric) if self._is_sampled(one) else (math.nan, None, None)
        )
        if self.sample.rate < 1:
            a, b = (values.get((one, metric.name)) for values in self.shared_values)
            # A slice that the sample hardly holds is tested as if unpaired, which is on the safe side.
            exact = unpaired(a[0], b[0]) if a and b else None
            if exact is None or math.isnan(difference):
                return exact
            difference = exact.difference
        if influence is None or w is None or math.isnan(difference):
            return None
        jumps = bool(metric.largest_step(self.examples.costs))
        return paired_influences(difference, influence, w, self.sampling.take(self.positions[one]), jumps)

    def _is_sampled(self, one: Slice) -> bool:
        return len(self.positions.get(one, ())) >= (1 if self.sample.rate == 1 else FEWEST_SAMPLED)

    def _linearised(self, one: Slice, metric: Metric) -> tuple[float, Floats, Floats]:
        rows = [whole if one == ALL else whole.take(self.positions[one]) for whole in self.sampled_rows]
        a, b = (metric.linearise(part) for part in rows)
        return a.value - b.value, a.influence - b.influence, rows[0].w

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
        return dict(self.sample.split(self.study.slicings(self.examples)))

    @cached_property
    def own_values(self) -> list[Values]:
        table = self.study.table("metrics").filter(pl.col("class").is_null(), dataset=self.examples.name)
        return [
            {
                (Slice(*row[:3]), row[3]): (Estimate(*row[4:7]), row[7])
                for row in table.filter(model=model.name)
                .select(*Slice._fields, "metric", "value", "low", "high", "n")
                .rows()
            }
            for model in self.models
        ]

    @cached_property
    def shared_values(self) -> list[Values]:
        """Where the models did not score just the same examples, they are measured again on those they share."""
        if all(values[ALL, self.metrics[0].name][1] == self.shared[ALL].n for values in self.own_values):
            return self.own_values
        shared, metrics = self.examples.shared_by(*self.models), [one for one in self.metrics if not one.loss]
        grains = self.study.grains(self.examples, apart=self.examples.task.predicts_numbers)
        return [
            {
                (scored.summed.slice, name): (estimate, int(scored.tally.sums.total("n")))
                for scored in score(shared, model, metrics, grains)
                for (name, _), estimate in scored.estimates.items()
            }
            for model in self.models
        ]
