"""Makes `estimates`: each model's primary metric as production would see it, without production's labels."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
import polars as pl

from ....checks.figures import listed, percent
from ...measure.boosting import Inputs
from ...measure.columns import Drawn
from ...measure.comparisons import Difference
from ...measure.domain import Domain
from ...measure.estimates import Projected, Projection
from ...measure.prior_shift import MOST_CLASSES
from ...measure.reweighting import Mix, mix_of
from ...measure.tallies import Floats
from ...prepare import Model
from .joint import MOST_RIVALS, Joint
from .moves import Moves

MOST_UNCOVERED = 0.5
"""Past this share, a figure would speak for the smaller part of production."""
UNDEFINED = "the metric is undefined on {reference}, or too few of its examples can be measured"

Estimates = dict[str, dict[str, Projected | str]]
"""By model and method: the estimate, or why there is none."""


class Target:
    """Some of production, or all of it, and the weights that give the reference its mix."""

    def __init__(self, joint: Joint) -> None:
        self.joint, self.pair, self.metric = joint, joint.pair, joint.pair.reference.night.primary

    @property
    def uncovered(self) -> float | None:
        return (
            max((hole.share for hole in self.joint.uncovered), default=0.0) if self.joint.has_enough else None
        )

    @cached_property
    def obstacle(self) -> str | None:
        """Why there can be no estimate, if there cannot."""
        joint, (reference, dataset) = self.joint, self.pair.names.values()
        if not joint.has_enough or not self.pair.reference.population.labelled:
            scored = " that the model scored" if joint.whole else ""
            return (
                f"too little data: {reference} and {dataset} each need {joint.alarms.min_n} examples{scored}"
            )
        if not joint.inputs.columns:
            return f"{reference} and {dataset} share no feature, segment, tag or model output that varies"
        if (uncovered := self.uncovered or 0.0) > MOST_UNCOVERED:
            return f"{reference} has no examples like {percent(uncovered)} of {dataset}"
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
        sample = self.pair.reference.sample.of_models(model)
        scored = sample.frame[model.column("scored")].to_numpy()
        return Projection(self.metric, mix, self.pair.rows(sample.scored_by(model), model), scored)

    def by_loss_model(self, model: Model, projection: Projection) -> Projected | str | None:
        if not self.metric.loss:
            return f"{self.metric.name} is not a mean of each example's loss"
        losses = projection.rows.columns[f"loss_{self.metric.alias}"]
        return projection.by_loss_model(self._inputs(model), losses, self.harm * projection.mix.covered)

    def by_prior_shift(self, model: Model, projection: Projection) -> Projected | str | None:
        reference, production = self.pair.sides
        if len(reference.examples.classes) > MOST_CLASSES:
            return f"there are over {MOST_CLASSES} classes"
        # The classes' shares are the same for every model, so one that is not in production borrows another's outputs.
        name = model.name if production.share_scored(model.name) else self._main_model
        guide = reference.examples.models.get(name or "")
        shared = {column.alias for column in self.pair.columns}
        for output in ("predicted", "score"):
            if not guide or (alias := guide.column(output)) not in shared:
                continue
            ours, theirs = (
                reference.drawn.frame[alias].filter(projection.scored),
                production.drawn.frame[alias],
            )
            if ours.has_nulls() or theirs.has_nulls():
                continue
            if output == "score":  # with no threshold, as many count as positive as are
                cut = ours.quantile(float(np.mean(projection.rows.actual == 0)), "lower")
                ours, theirs = ours > cut, theirs > cut
            return projection.by_prior_shift(
                self._inputs(model), ours.cast(pl.Int64).to_numpy(), theirs.cast(pl.Int64).to_numpy()
            )
        return f"no model gives predictions for all of both {reference.name} and {production.name}"

    @property
    def _main_model(self) -> str | None:
        return (self.joint.whole or self.joint).main_model

    def _inputs(self, model: Model) -> Inputs:
        rivals = list(self.pair.reference.examples.models.values())[:MOST_RIVALS]
        outputs = {alias for used in [model, *rivals] for alias in used.output_columns}
        inputs = self.joint.inputs
        return inputs.only(
            [column.source != "output" or column.alias in outputs for column in inputs.columns]
        )

    @cached_property
    def harm(self) -> Floats:
        """The whole weight of each row of production's sample."""
        drawn = self.pair.other.drawn
        return drawn.frame["h"].to_numpy() * drawn.w if self.pair.weighted else drawn.w


class Estimator:
    """For the reference set and one production dataset. Each model is estimated on the traffic that it gets."""

    def __init__(self, joint: Joint, moves: Moves) -> None:
        self.joint, self.pair, self.moves, self.metric = joint, joint.pair, moves, moves.metric
        reference = self.pair.reference
        self.models = [model for name in reference.examples.models if (model := reference.model(name))]
        self._whole = Target(joint)
        self._targets: dict[str, Target] = {}

    def target(self, name: str) -> Target:
        """The production examples that a model scored; all of them for a model that is not in production."""
        if name not in self._targets:
            joint = self.joint.of_model(name)
            self._targets[name] = self._whole if joint is self.joint else Target(joint)
        return self._targets[name]

    @property
    def mix(self) -> Mix | None:
        """That of production as a whole, over every row of the reference's sample."""
        main = self.joint.main_model
        return (self.target(main) if main else self._whole).mix

    def routing(self, name: str) -> Difference | None:
        """What it does to a model's metric that it gets other traffic than production as a whole has, if it does."""
        joint, model = self.joint.routed(name), self.pair.reference.model(name)
        if not joint or not model:
            return None
        own, whole = (
            target.projection(model, target.mix).reweighted() if target.mix else None
            for target in (Target(joint), self._whole)
        )
        if not own or not whole or own.change.low is None or own.change.high is None:
            return None
        return Difference(
            *(
                end - whole.change.difference
                for end in (own.change.difference, own.change.low, own.change.high)
            )
        )

    def by_inputs(self, name: str) -> list[float]:
        """Estimates of the change in a model's metric by the inputs alone, with no model's outputs to go by."""
        joint = Joint(self.pair, self.joint.alarms, without=frozenset(self.pair.other.examples.models))
        target, model = Target(joint.of_model(name)), self.pair.reference.model(name)
        if not model or not target.mix:
            return []
        projection = target.projection(model, target.mix)
        found = (projection.reweighted(), target.by_loss_model(model, projection))
        return [estimate.change.difference for estimate in found if isinstance(estimate, Projected)]

    def estimates(self) -> Estimates:
        engine = self.pair.reference.night.prepared.engine
        # What several models share is fitted once, before their threads start.
        if any(self.target(model.name) is self._whole for model in self.models):
            _ = self._whole.mix
        found = engine.together(self._project, self.models)
        return {model.name: by_method for model, by_method in zip(self.models, found, strict=True)}

    def _project(self, model: Model) -> dict[str, Projected | str]:
        pair, target = self.pair, self.target(model.name)
        methods: dict[str, Callable[[Projection], Projected | str | None]] = {
            "reweighted": Projection.reweighted,
            "loss_model": partial(target.by_loss_model, model),
        }
        if pair.reference.examples.classes and pair.reference.examples.are_labelled:
            methods["prior_shift"] = partial(target.by_prior_shift, model)
        undefined = UNDEFINED.format(**pair.names)
        if target.obstacle or self.moves.value(pair, pair.reference, model.name).value is None:
            return dict.fromkeys(methods, target.obstacle or undefined)
        if not target.mix:
            return dict.fromkeys(
                methods, f"most of {pair.other.name} is in slices that {pair.reference.name} lacks"
            )
        projection = target.projection(model, target.mix)
        return {name: method(projection) or undefined for name, method in methods.items()}

    def _notes(self, name: str) -> Iterator[str]:
        """What a reader of the model's estimates should know."""
        production = self.pair.other
        if not self.pair.weighted:
            yield (
                f"unweighted, since {self.pair.reference.name} and {production.name} get their weights from "
                "different sources"
            )
        if self.joint.without:
            yield f"without the outputs of {listed(sorted(self.joint.without))}, which have changed more than all else"
        if 0 < (share := production.share_scored(name)) < 1:
            yield f"on the {percent(share)} of {production.name} that {name} scored"
        if (self.target(name).uncovered or 0.0) > self.joint.alarms.max_uncovered:
            yield f"it leaves out the part of {production.name} that is unlike anything in {self.pair.reference.name}"

    def rows(self, estimates: Estimates) -> Iterator[dict[str, object]]:
        pair, metric = self.pair, self.metric
        for model, by_method in estimates.items():
            uncovered, notes = self.target(model).uncovered, list(self._notes(model))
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
