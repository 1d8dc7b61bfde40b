"""Holds the judge of each measure against people's reviews."""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ....checks import judges as checks
from ....checks.findings import Finding
from ....checks.ranking import beats
from ....checks.values import is_significant
from ...config import TRAINING
from ...measure.by_people import FEWEST_REVIEWS, ByPeople, by_grade
from ...measure.comparisons import Difference, unpaired
from ...measure.measures import OfMeasure
from ...measure.metric import Estimate
from ...measure.reviewed import Reviews
from ...prepare import Examples, Model
from ...tally.sample import Sample, sample_of
from ...tally.slices import ALL
from ...tally.traffic import traffic_of
from ..models.metrics import Measured
from ..night import Night
from ..output import Output
from .reviewing import can_draw_reviews

SHARE_OF_ALPHA = 0.2
"""Reviews stay for many nights, and so would a false alarm about them."""


def check_judges(night: Night, measured: Measured) -> Output:
    findings = list(_uncorrected(night))
    for metric in night.plan.metrics:
        if not (isinstance(metric, ByPeople) and metric.uses_judge):
            continue
        for examples in night.datasets.values():
            if examples.role not in TRAINING and examples.seen_by(metric).n_labelled:
                judge = _Judge(night, measured, examples.seen_by(metric), metric)
                findings += [*judge.misranked(), *judge.of_reviews()]
    return Output([], findings)


def _uncorrected(night: Night) -> Iterator[Finding]:
    for name in dict.fromkeys([night.primary.name, *(gate.metric for gate in night.config.gates)]):
        metric = night.metric(name)
        if isinstance(metric, OfMeasure) and metric.source.is_reviewed and not isinstance(metric, ByPeople):
            yield checks.uncorrected(name, metric.source.name)


class _Judge:
    """Of one measure, in one dataset."""

    def __init__(self, night: Night, measured: Measured, examples: Examples, metric: ByPeople) -> None:
        self.night, self.measured, self.examples, self.metric = night, measured, examples, metric
        self.of_judge, self.alpha = night.metric(metric.source.of_judge), night.config.alarms.alpha
        self.judged, self.corrected = (measured.values(examples, own) for own in (self.of_judge, metric))
        self.models = [examples.models[name] for name in self.judged]
        rows = measured.metrics.filter(
            dataset=examples.name, segment=ALL.segment, metric=metric.source.of_people
        )
        self.counts: dict[str, int] = dict(rows.select("model", "support").rows())
        """Of each model's reviews."""
        self.fewest = max(night.config.alarms.min_n, FEWEST_REVIEWS)

    @cached_property
    def sample(self) -> Sample:
        return sample_of(self.examples, self.models, [self.metric])

    def misranked(self) -> Iterator[Finding]:
        """Every pair counts in the correction, since the data chose those that are reversed."""
        by_judge, by_people = (self.measured.badness(self.examples, m) for m in (self.of_judge, self.metric))
        reviewed = [name for name in by_people if self.counts[name] >= self.fewest]
        pairs = math.comb(len(reviewed), 2)
        for better, worse in itertools.permutations(reviewed, 2):
            if beats(by_people[better], by_people[worse]) and beats(by_judge[worse], by_judge[better]):
                found = self._difference_in_bias(self.examples.models[better], self.examples.models[worse])
                if found and found.p_value is not None and is_significant(found.p_value * pairs, self.alpha):
                    first, second = (
                        checks.Graded(name, self.judged[name].value, self.corrected[name].value)
                        for name in (better, worse)
                    )
                    p_value = found.p_value * pairs
                    yield checks.misranks(self.examples.name, self.metric.name, first, second, p_value)

    def _difference_in_bias(self, a: Model, b: Model) -> Difference | None:
        """Paired, where the sample holds every example and the models share them."""
        if self.sample.rate == 1 and not traffic_of(self.examples).are_arms(a.name, b.name):
            shared = self.sample.scored_by(a, b)
            return self.metric.paired(shared.rows(a), shared.rows(b), shared.sampling, of_bias=True)
        return unpaired(self._bias(a), self._bias(b))

    def _bias(self, model: Model) -> Estimate:
        judge, found = self.judged[model.name].value, self.corrected[model.name]
        if found.low is None or found.high is None:
            return Estimate(judge - found.value)
        return Estimate(judge - found.value, judge - found.high, judge - found.low)

    def of_reviews(self) -> Iterator[Finding]:
        """Whether each model has enough, and whether they are a fair sample."""
        night, examples, name = self.night, self.examples, self.metric.name
        counts, fewest = self.counts, self.fewest
        is_judged = night.judged is not None and night.judged.name == examples.name
        for model in self.models:
            if weightless := examples.valued[self.metric.measure].weightless[model.name]:
                yield checks.weightless_reviews(examples.name, model.name, name, weightless)
            if counts[model.name] < fewest:
                decides = is_judged and night.primary.name == name
                can_draw = can_draw_reviews(night, examples, self.metric.measure)
                few = checks.too_few_reviews(
                    examples.name, model.name, name, counts[model.name], fewest, decides, can_draw
                )
                yield self._if_moved(few, model)
            sample = self.sample.scored_by(model)
            reviews = self.metric.reviews_of(sample.rows(model).weighted(sample.frame["s"].to_numpy()))
            if np.count_nonzero(reviews.weights) >= FEWEST_REVIEWS:
                yield from list(self._by_grade(model, sample, reviews)) or self._by_slice(
                    model, sample, reviews
                )

    def _if_moved(self, few: Finding, model: Model) -> Finding:
        """Production without reviews has only the judge to show that something has changed."""
        night, reference = self.night, self.night.reference
        if self.examples.role != "production" or not reference or night.primary.name != self.metric.name:
            return few
        here, there = self.judged[model.name], self.measured.values(reference, self.of_judge).get(model.name)
        if not there:
            return few
        move = unpaired(*(Estimate(own.value, own.low, own.high) for own in (here, there)))
        margin = night.config.alarms.tolerance * abs(self.of_judge.badness(there.value))
        if move and is_significant(move.p_value, self.alpha) and abs(move.difference) > margin:
            return checks.moved_unreviewed(few, reference.name, there.value, here.value)
        return few

    def _by_slice(self, model: Model, sample: Sample, reviews: Reviews) -> Iterator[Finding]:
        """Reviewers may be given as many outputs of a small slice as of a large one.

        To be cautious, the test takes each group to lie in one slice, and the larger of the two shares' variances.
        """
        of_all, of_reviews = reviews.w / reviews.w.sum(), reviews.weights / reviews.weights.sum()
        excess, groups = of_reviews - of_all, sample.sampling.groups
        noise = float(np.sum((excess if groups is None else np.bincount(groups, excess)) ** 2))
        slicings = [slicing for slicing in self.night.slicings(self.examples.whole) if slicing.columns]
        tests = []
        for slice, at in sample.split(slicings):
            shares = float(of_reviews[at].sum()), float(of_all[at].sum())
            if (variance := noise * max(share * (1 - share) for share in shares)) > 1e-18:
                p_value = math.erfc(abs(shares[0] - shares[1]) / math.sqrt(2 * variance))
                tests.append((p_value, f"{slice.segment} = {slice.slice}", shares))
        if not tests:
            return
        lowest, name, shares = min(tests)
        if is_significant(p_value := lowest * len(tests) * len(self.models), self.alpha * SHARE_OF_ALPHA):
            yield checks.uneven_reviews(
                self.examples.name, model.name, self.metric.name, name, *shares, p_value
            )

    def _by_grade(self, model: Model, sample: Sample, reviews: Reviews) -> Iterator[Finding]:
        """Reviewers may be sent the failures, which moves the mean grade, or the doubtful cases, which narrows it."""
        mean = float(np.average(reviews.judge, weights=reviews.w))
        shapes = [reviews.judge]
        if self.metric.source.seen.has_fractions:
            shapes.append(np.abs(reviews.judge - mean))
        tests = [by_grade(reviews, sample.sampling, shape) for shape in shapes]
        lowest = min((test.p_value for test in tests if test.p_value is not None), default=1.0)
        if is_significant(p_value := lowest * len(tests) * len(self.models), self.alpha * SHARE_OF_ALPHA):
            weighted = self.night.plan.datasets[self.examples.name].measures.weighs_reviews
            means = (mean + tests[0].difference, mean)
            yield checks.biased_reviews(
                self.examples.name, model.name, self.metric.name, *means, p_value, weighted
            )
