"""Each model's primary metric on the two sides of a pair, under the weights that both have."""

from collections.abc import Collection

from ....checks.ranking import places
from ....checks.sets import Move
from ...measure.comparisons import Difference, unpaired
from ...measure.metric import Estimate
from ...measure.tails import Sampled, allowing_for_tails
from ...tally.slices import WHOLE, grains_of
from ..models.metrics import Measured
from ..models.scoring import score
from .sides import Pair, Side


class Moves:
    def __init__(self, measured: Measured, biased: Collection[str]) -> None:
        """`biased` names the datasets whose labels cannot be trusted."""
        self.biased = biased
        self.measured, self.metric, self.alarms = (
            measured,
            measured.night.primary,
            measured.night.config.alarms,
        )
        self.unit = measured.night.unit()
        self._unweighted: dict[tuple[str, str], Estimate] = {}

    def value(self, pair: Pair, side: Side, name: str, fewest: int | None = None) -> Estimate:
        """On all examples; undefined where under `fewest`, by default `min_n`, have a label."""
        fewest = self.alarms.min_n if fewest is None else fewest
        examples, model = side.measured, side.model(name)
        if not model or not examples or self.measured.sums[side.name, name].total("n") < fewest:
            return Estimate(None)
        if pair.weighted or not (examples.weights or "weight" in examples.has):
            found = self.measured.values(examples).get(name)
            return Estimate(found.value, found.low, found.high) if found else Estimate(None)
        if (side.name, name) not in self._unweighted:
            plain = examples.unweighted()
            (scored,) = score(plain, model, [self.metric], grains_of(plain, [WHOLE]))
            self._unweighted[side.name, name] = scored.estimates[self.metric.name, None]
        return self._unweighted[side.name, name]

    def ranking(self, pair: Pair) -> list[str]:
        """The models that have a value on the reference, the best first."""
        values = {
            name: self.value(pair, pair.reference, name).value for name in pair.reference.examples.models
        }
        if pair.weighted and pair.reference.measured:
            return [
                name
                for name in self.measured.ranking(pair.reference.measured)
                if values.get(name) is not None
            ]
        return list(
            places({name: self.metric.badness(value) for name, value in values.items() if value is not None})
        )

    def by_labels(self, pair: Pair, model: str, fewest: int | None = None) -> Move | None:
        """None unless both sides have enough labels for the model's metric, and fair ones."""
        if any(side.name in self.biased for side in pair.sides):
            return None
        start, end = self.value(pair, pair.reference, model), self.value(pair, pair.other, model, fewest)
        change = unpaired(end, start)
        if change and self.metric.has_tails:
            change = allowing_for_tails(
                self.metric, change, *(_sampled(pair, side, model) for side in pair.sides)
            )
        return self.by_change(pair, model, change)

    def by_change(
        self, pair: Pair, model: str, change: Difference | None, reach: tuple[float, float] | None = None
    ) -> Move | None:
        """`reach` is how far below and above an estimate its own interval goes."""
        start = self.value(pair, pair.reference, model).value
        if start is None or change is None:
            return None
        reference = pair.reference.examples
        lowest, highest = self.metric.limits(reference.costs)
        difference, low, high, _ = change.between(lowest - start, highest - start)
        if low is None or high is None:
            return None
        names = (model, self.metric.name, pair.reference.name, pair.other.name)
        limits = (self.metric.perfect, self.alarms.tolerance)
        least_scale = self.measured.least_scale(reference, model)
        end = start + change.difference
        ends = reach and (max(end - reach[0], lowest), min(end + reach[1], highest))
        return Move(
            *names, start, difference, low, high, *limits, pair.weighted, least_scale, self.unit, ends
        )


def _sampled(pair: Pair, side: Side, name: str) -> Sampled:
    model = side.model(name)
    assert model
    sample = side.labelled.of_models(model).scored_by(model)
    return Sampled(pair.rows(sample, model), sample.sampling)
