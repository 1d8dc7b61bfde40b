"""Fills `estimates`: each model's primary metric as production would see it, without production's labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import polars as pl

from ..measure.boosting import Inputs
from ..measure.columns import Drawn
from ..measure.comparisons import Difference
from ..measure.domain import Domain
from ..measure.estimates import Projected, Projection
from ..measure.reweighting import Mix, mix_of
from ..measure.tallies import Floats
from ..prepare import Model
from ..tally.slices import Slicing
from .drift import Row
from .joint import Joint

METHODS = ("reweighted", "loss_model")
MOST_RIVALS = 3


@dataclass(frozen=True)
class Estimator:
    """For the reference set and one production dataset."""

    joint: Joint
    projected: dict[tuple[str, str], Projected | str] = field(default_factory=dict)
    """By model and method, after `fit`: the estimate, or why there is none."""

    @cached_property
    def models(self) -> list[Model]:
        reference = self.joint.pair.reference
        return [model for name in reference.examples.models if (model := reference.model(name))]

    @cached_property
    def slicings(self) -> list[Slicing]:
        return self.joint.pair.slicings(without=self.joint.separating)

    @cached_property
    def obstacle(self) -> str | None:
        """Why there can be no estimate, if there cannot."""
        joint, (reference, dataset) = self.joint, self.joint.pair.names.values()
        if not joint.has_enough or not joint.pair.reference.population.labelled:
            return f"too little data: {reference} and {dataset} each need {joint.study.config.alarms.min_n} examples"
        if not joint.inputs.columns:
            return f"{reference} and {dataset} share no feature, segment, tag or model output that varies"
        return None

    @cached_property
    def mix(self) -> Mix | None:
        return self._mix(self.joint.pair.other.drawn, self.joint.domain)

    @cached_property
    def earlier_mix(self) -> Mix | None:
        """That of the window which has waited for its labels, by its slices."""
        sample = self.joint.pair.other.labelled.where(pl.col("s") > 0)
        return self._mix(Drawn(sample.frame, sample.frame["s"].to_numpy(), sample.sampling.groups), None)

    def _mix(self, production: Drawn, domain: Domain | None) -> Mix | None:
        if self.obstacle:
            return None
        reference = self.joint.pair.reference.drawn
        margins = [(one.level_of(reference.frame), one.level_of(production.frame)) for one in self.slicings]
        return mix_of(reference, production, margins, domain, self.joint.study.config.alarms.alpha)

    def projection(self, model: Model, mix: Mix) -> Projection:
        pair, sample = self.joint.pair, self.joint.pair.reference.sample
        rows, scored = (
            pair.rows(sample.scored_by(model), model),
            sample.frame[model.column("scored")].to_numpy(),
        )
        return Projection(self.joint.study.primary, mix, rows, scored)

    def fit(self) -> None:
        project = partial(self._project, self.mix)
        found = self.joint.study.prepared.engine.together(project, self.models)
        for model, both in zip(self.models, found, strict=True):
            self.projected.update(zip([(model.name, method) for method in METHODS], both, strict=True))

    def changes(self, model: str) -> list[Difference]:
        found = (self.projected.get((model, method)) for method in METHODS)
        return [one.change for one in found if isinstance(one, Projected)]

    def _project(self, mix: Mix | None, model: Model) -> tuple[Projected | str, Projected | str]:
        pair, metric = self.joint.pair, self.joint.study.primary
        reference, dataset = pair.names.values()
        undefined = f"the metric is undefined on {reference}, or too few examples have a label and a weight"
        if self.obstacle or pair.reference.value(model.name, pair.weighted).value is None:
            return (self.obstacle or undefined,) * 2
        if not mix:
            return (f"no example of {dataset} is in slices that {reference} has",) * 2
        projection = self.projection(model, mix)
        if not metric.loss:
            return projection.reweighted() or undefined, f"{metric.name} is not a mean of each example's loss"
        losses = projection.rows.columns[f"loss_{metric.alias}"]
        by_model = projection.by_loss_model(self._inputs(model), losses, self.harm * mix.covered)
        return projection.reweighted() or undefined, by_model or undefined

    def _inputs(self, model: Model) -> Inputs:
        """Rivals' outputs tell of a model's mistakes. With many, a few serve, or time would grow with their square."""
        inputs = self.joint.inputs
        endings = tuple(one.column("") for one in [model, *self.models[:MOST_RIVALS]])
        return inputs.only([one.source != "output" or one.alias.endswith(endings) for one in inputs.columns])

    @cached_property
    def harm(self) -> Floats:
        """The weight of each row of production's sample, leaving out its `sample_weight`."""
        pair = self.joint.pair
        return pair.other.drawn.frame["h"].to_numpy() if pair.weighted else pair.other.drawn.w

    def rows(self) -> Iterator[Row]:
        joint, pair, metric = self.joint, self.joint.pair, self.joint.study.primary
        uncovered = max((one.share for one in joint.uncovered), default=0.0) if joint.has_enough else None
        notes = ["unweighted, since the two are not weighted alike"] * (not pair.weighted)
        if uncovered and uncovered > joint.study.config.alarms.max_uncovered:
            notes.append(f"it cannot speak for the part of {pair.other.name} that is uncovered")
        for (model, method), found in self.projected.items():
            start, measured = (side.value(model, pair.weighted).value for side in pair.sides)
            row: Row = {"model": model, "metric": metric.name, "method": method, "uncovered": uncovered}
            row |= {"reference_value": start, "measured": measured}
            if isinstance(found, str) or start is None:
                yield row | {"reason": found}
                continue
            value = start + found.change.difference
            ends = {"low": value - found.reach[0], "high": value + found.reach[1]} if found.reach else {}
            row |= {name: float(np.clip(x, *metric.bounds)) for name, x in {"value": value, **ends}.items()}
            yield row | {"reason": "; ".join(notes) or None}
