"""Makes `estimates`: each model's primary metric as production would see it, without production's labels."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import polars as pl

from ...measure.boosting import Inputs
from ...measure.columns import Drawn
from ...measure.domain import Domain
from ...measure.estimates import Projected, Projection
from ...measure.reweighting import Mix, mix_of
from ...measure.tallies import Floats
from ...prepare import Model
from .joint import Joint
from .moves import Moves

MOST_RIVALS = 3

Estimates = dict[str, dict[str, Projected | str]]
"""By model and method: the estimate, or why there is none."""


class Estimator:
    """For the reference set and one production dataset."""

    def __init__(self, joint: Joint, moves: Moves) -> None:
        self.joint, self.pair, self.moves, self.metric = joint, joint.pair, moves, moves.metric
        reference = self.pair.reference
        self.models = [model for name in reference.examples.models if (model := reference.model(name))]

    @cached_property
    def obstacle(self) -> str | None:
        """Why there can be no estimate, if there cannot."""
        joint, (reference, dataset) = self.joint, self.pair.names.values()
        if not joint.has_enough or not self.pair.reference.population.labelled:
            return f"too little data: {reference} and {dataset} each need {joint.alarms.min_n} examples"
        if not joint.inputs.columns:
            return f"{reference} and {dataset} share no feature, segment, tag or model output that varies"
        return None

    @cached_property
    def mix(self) -> Mix | None:
        return self._mix(self.pair.other.drawn, self.joint.domain)

    @cached_property
    def earlier_mix(self) -> Mix | None:
        """The mix of slices in the window that has waited for its labels."""
        sample = self.pair.other.labelled.where(pl.col("s") > 0)
        return self._mix(Drawn(sample.frame, sample.frame["s"].to_numpy(), sample.sampling.groups), None)

    def _mix(self, production: Drawn, domain: Domain | None) -> Mix | None:
        if self.obstacle:
            return None
        reference = self.pair.reference.drawn
        margins = [
            (slicing.level_of(reference.frame), slicing.level_of(production.frame))
            for slicing in self.pair.slicings(without=self.joint.separating)
        ]
        return mix_of(reference, production, margins, domain, self.joint.alarms.alpha)

    def projection(self, model: Model, mix: Mix) -> Projection:
        sample = self.pair.reference.sample
        scored = sample.frame[model.column("scored")].to_numpy()
        return Projection(self.metric, mix, self.pair.rows(sample.scored_by(model), model), scored)

    def estimates(self) -> Estimates:
        engine = self.pair.reference.night.prepared.engine
        found = engine.together(partial(self._project, self.mix), self.models)
        return {
            model.name: {"reweighted": reweighted, "loss_model": by_loss_model}
            for model, (reweighted, by_loss_model) in zip(self.models, found, strict=True)
        }

    def _project(self, mix: Mix | None, model: Model) -> tuple[Projected | str, Projected | str]:
        pair, metric, (reference, dataset) = self.pair, self.metric, self.pair.names.values()
        undefined = f"the metric is undefined on {reference}, or too few examples have a label and a weight"
        if self.obstacle or self.moves.value(pair, pair.reference, model.name).value is None:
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
        outputs = {alias for used in [model, *self.models[:MOST_RIVALS]] for alias in used.output_columns}
        inputs = self.joint.inputs
        return inputs.only(
            [column.source != "output" or column.alias in outputs for column in inputs.columns]
        )

    @cached_property
    def harm(self) -> Floats:
        """The weight of each row of production's sample, leaving out its `sample_weight`."""
        drawn = self.pair.other.drawn
        return drawn.frame["h"].to_numpy() if self.pair.weighted else drawn.w

    def rows(self, estimates: Estimates) -> Iterator[dict[str, object]]:
        joint, pair, metric = self.joint, self.pair, self.metric
        uncovered = max((hole.share for hole in joint.uncovered), default=0.0) if joint.has_enough else None
        notes = [] if pair.weighted else ["unweighted, since the two are not weighted alike"]
        if uncovered and uncovered > joint.alarms.max_uncovered:
            notes.append(f"it cannot speak for the part of {pair.other.name} that is uncovered")
        for model, by_method in estimates.items():
            start, measured = (self.moves.value(pair, side, model).value for side in pair.sides)
            for method, found in by_method.items():
                row: dict[str, object] = {"model": model, "metric": metric.name, "method": method}
                row |= {"uncovered": uncovered, "reference_value": start, "measured": measured}
                if isinstance(found, str) or start is None:
                    yield row | {"reason": found}
                    continue
                value = start + found.change.difference
                ends = {"low": value - found.reach[0], "high": value + found.reach[1]} if found.reach else {}
                row |= {
                    name: float(np.clip(x, *metric.limits(pair.reference.examples.costs)))
                    for name, x in {"value": value, **ends}.items()
                }
                yield row | {"reason": "; ".join(notes) or None}
