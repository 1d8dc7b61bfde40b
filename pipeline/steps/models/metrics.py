"""Makes `metrics`, `confusion`, `calibration`, `curves` and `score_tallies`."""

import functools
import itertools
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ....checks.ranking import places
from ....checks.values import Value
from ...measure.means import CALIBRATION_BINS
from ...measure.metric import NO_EXAMPLES, Estimate, Metric
from ...measure.tallies import Cells, Sums
from ...prepare import Examples, Model
from ...store.write import conform
from ...tally.slices import ALL, Grain, Slice
from ...tally.stacks import Stack, stacks_of
from ..night import Night
from ..output import Output, Part, Stowed, part, part_of_tuples
from .curves import Curves
from .missing import AtWorst, add_missing, at_worst_of, missing_of
from .reviewed import add_reviews
from .scoring import MOST_DETAILED_CLASSES, Scored, score, targets
from .standings import Standings, standings_of

MOST_HELD = 16
"""With more models, their curves and tallies of scores wait on disk until the run is stored."""
DETAILS = {
    "confusion": ("actual", "predicted", "n", "weight"),
    "calibration": ("bin", "predicted", "observed", "n", "weight"),
}
"""The columns of each table that a slice's sums give."""
MOST_CLASSES_TOGETHER = 1000
"""With more, models are measured one at a time, since each holds hundreds of megabytes of scores."""


@dataclass(frozen=True)
class Measured(Output):
    night: Night
    metrics: pl.DataFrame
    overall: dict[tuple[str, str], dict[str, Value]]
    """By dataset and metric: the models that have a value on all examples."""
    sums: dict[tuple[str, str], Sums]
    """By dataset and model, over all the examples that the primary metric counts."""
    whole_sums: dict[tuple[str, str], Sums]
    """The same over those that the task's own metrics count. They differ only where the primary is of a measure."""
    lacking: dict[tuple[str, str], dict[tuple[str, Slice], AtWorst]]
    """By dataset and model, and then by metric and slice, where values are missing."""
    standings: dict[str, Standings]
    """By dataset."""
    confusion: dict[tuple[str, str], pl.DataFrame]
    """By dataset and model, its rows of that table."""

    def of_model(self, examples: Examples, model: str) -> pl.DataFrame:
        """Its rows of `metrics`."""
        return self.metrics.slice(*self._stretches.get((examples.name, model), (0, 0)))

    @functools.cached_property
    def _stretches(self) -> dict[tuple[str, str], tuple[int, int]]:
        """By dataset and model, where its rows begin and how many they are. They stand together."""
        numbered = self.metrics.select("dataset", "model").with_row_index()
        found = numbered.group_by("dataset", "model").agg(pl.col("index").min(), pl.len())
        return {(dataset, model): (first, n) for dataset, model, first, n in found.rows()}

    def values(self, examples: Examples, metric: Metric | None = None) -> dict[str, Value]:
        """By model. The metric is the primary one by default, here and below."""
        return self.overall.get((examples.name, (metric or self.night.primary).name), {})

    def badness(self, examples: Examples, metric: Metric | None = None) -> dict[str, float]:
        """What models are ranked by: their values on one footing, where they scored different examples."""
        metric, comparable = metric or self.night.primary, self.standings[examples.name].values
        return {
            model: metric.badness(comparable.get((metric.name, model), found.value))
            for model, found in self.values(examples, metric).items()
        }

    def least_scale(self, examples: Examples, model: str) -> float:
        """The primary metric's; 0 where the model has no value."""
        if not (found := self.values(examples).get(model)):
            return 0.0
        return self.night.primary.least_scale(self.sums[examples.name, model], found.low, found.high)

    def scale(self, examples: Examples, model: str) -> float:
        """What `tolerance` is a share of: the model's distance from perfect, unless that is too small to be a scale."""
        return max(abs(self.badness(examples).get(model, 0.0)), self.least_scale(examples, model))

    def ranking(self, examples: Examples, metric: Metric | None = None) -> list[str]:
        """The models that have a value, the best first."""
        return list(places(self.badness(examples, metric)))

    def in_question(self, examples: Examples) -> str | None:
        """The model that findings are about: the champion, or else the best."""
        if self.night.champion in examples.models:
            return self.night.champion
        return next(iter([*self.ranking(examples), *examples.models]), None)

    def at_worst(
        self, examples: Examples, model: str, metric: Metric, value: float, slice: Slice = ALL
    ) -> float:
        """A model's value, were the values that it lacks as bad as they can be."""
        found = self.lacking[examples.name, model].get((metric.name, slice))
        return found.value if found else value

    def missing_share(self, examples: Examples, model: str) -> float:
        """Of a model's examples, those that lack a value of the primary metric's measure in some try."""
        rows = self.of_model(examples, model).filter(segment=ALL.segment, metric=self.night.primary.name)
        return float(rows["missing"].sum()) / examples.whole.models[model].n

    def why_undefined(self, examples: Examples, model: str, metric: Metric) -> str | None:
        """None where the model has a value."""
        if model in self.values(examples, metric):
            return None
        rows = self.of_model(examples, model).filter(segment=ALL.segment, metric=metric.name)
        return str(rows["reason"][0])


def measure_models(night: Night) -> Measured:
    jobs = [
        (examples, night.grains(examples, night.plan.metrics), stack)
        for examples in night.datasets.values()
        for stack in stacks_of(examples, ((model,) for model in examples.models.values()))
    ]

    def measure(job: tuple[Examples, list[Grain], Stack]) -> dict[tuple[str, str], _OfModel]:
        examples, grains, stack = job
        return {
            (examples.name, model.name): _measure(night, examples, grains, model, stack)
            for (model,) in stack.members
        }

    # Datasets take turns, so that a small one's Python overlaps a large one's queries.
    turns = sorted(jobs, key=lambda job: (job[2].members[0][0].number, job[0].n))
    is_heavy = len(night.prepared.names.classes) > MOST_CLASSES_TOGETHER
    found = ChainMap(*night.prepared.engine.together(measure, turns, is_heavy))
    night.prepared.engine.release()
    done = {
        (name, model): found[name, model]
        for name, examples in night.datasets.items()
        for model in examples.models
    }
    parts = [own for made in done.values() for own in made.parts]
    metrics = conform("metrics", [rows for table, rows in parts if table == "metrics"])
    overall: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
    defined = metrics.filter(pl.col("class").is_null(), segment=ALL.segment).drop_nulls("value")
    for value in itertools.starmap(Value, defined.select(Value._fields).rows()):
        overall[value.dataset, value.metric][value.model] = value
    standings = {name: _standings(night, examples, overall) for name, examples in night.datasets.items()}
    for (dataset, name), made in done.items():
        ranked_by = standings[dataset].values
        for (metric, slice), at_worst in made.at_worst.items():
            if slice == ALL and at_worst.by_tries:  # no rival's tries are like them, so they count against it
                own = ranked_by.get((metric, name), overall[dataset, metric][name].value)
                ranked_by[metric, name] = own + at_worst.by_tries
    metrics = _with_standings(metrics, standings)
    parts = [Part("metrics", metrics), *(made for made in parts if made.table != "metrics")]
    return Measured(
        parts=parts,
        findings=[],
        stowed=[own for made in done.values() for own in made.stowed],
        night=night,
        metrics=metrics,
        overall=dict(overall),
        sums={key: made.sums[night.datasets[key[0]].unweighed] for key, made in done.items()},
        whole_sums={key: made.sums[night.datasets[key[0]].whole.unweighed] for key, made in done.items()},
        lacking={key: made.at_worst for key, made in done.items()},
        standings=standings,
        confusion={
            key: rows for key, made in done.items() for table, rows in made.parts if table == "confusion"
        },
    )


def _standings(
    night: Night, examples: Examples, overall: Mapping[tuple[str, str], dict[str, Value]]
) -> Standings:
    found = Standings({}, {})
    for view, metrics in examples.views(night.plan.metrics):
        own = standings_of(night, view, {m.name: overall.get((view.name, m.name), {}) for m in metrics})
        found.values.update(own.values)
        if view is examples:
            found.arms.update(own.arms)
    return found


def _with_standings(metrics: pl.DataFrame, standings: dict[str, Standings]) -> pl.DataFrame:
    keys = ["dataset", "segment", "metric", "model"]
    rows = [
        (name, ALL.segment, *key, value)
        for name, own in standings.items()
        for key, value in own.values.items()
    ]
    comparable = pl.DataFrame(rows, metrics.select(*keys, "comparable").schema, orient="row")
    return (
        metrics.drop("comparable").join(comparable, keys, "left", maintain_order="left") if rows else metrics
    )


@dataclass
class _OfModel:
    """What is made of one model in one dataset."""

    parts: list[Part] = field(default_factory=list)
    stowed: list[Stowed] = field(default_factory=list)
    sums: dict[str, Sums] = field(default_factory=dict)
    """Over all examples, by the view that they are of."""
    at_worst: dict[tuple[str, Slice], AtWorst] = field(default_factory=dict)
    """By metric and slice, where values are missing."""


def _measure(
    night: Night, examples: Examples, grains: Sequence[Grain], model: Model, stack: Stack
) -> _OfModel:
    made, curves, lacking = _OfModel(), Curves(examples.whole, model), missing_of(night, examples, model)
    rows: dict[Slice, list[dict[str, object]]] = defaultdict(list)
    details: dict[str, dict[Slice, list[tuple[object, ...]]]] = defaultdict(dict)
    for view, metrics in examples.views(night.plan.metrics):
        own = view.models[model.name]
        for scored in score(view, own, [m for m in metrics if not own.lacks(m)], grains, curves.add, stack):
            slice, sums = scored.summed.slice, scored.tally.sums
            rows[slice] += _metric_rows(night, view, own, metrics, scored)
            if view is examples.whole and view.n_labelled:
                if model.predicts and "confusion" in examples.task.detail_tables:
                    details["confusion"][slice] = list(_confusion_rows(view, sums.cells))
                if model.has_calibration:
                    details["calibration"][slice] = list(_calibration_rows(sums))
            if slice == ALL:
                made.sums[view.unweighed] = sums
            if lacking:
                made.at_worst |= at_worst_of(metrics, scored, lacking)
        if view.unweighed not in made.sums:  # the model has no value at all
            made.sums[view.unweighed] = made.sums[examples.whole.unweighed].emptied()
    add_reviews(night.plan.metrics, rows)
    add_missing(night.plan.metrics, rows, lacking)
    slices, names = night.slices(examples), {"dataset": examples.name, "model": model.name}
    made.parts = [part("metrics", [row for slice in slices for row in rows.get(slice, ())], **names)]
    for table, by_slice in details.items():
        lines = [(*slice, *line) for slice in slices for line in by_slice.get(slice, ())]
        made.parts.append(part_of_tuples(table, (*Slice._fields, *DETAILS[table]), lines, **names))
    engine, are_many = examples.engine, any(len(own.models) > MOST_HELD for own in night.datasets.values())
    for table, frame in curves.tables(slices):
        if are_many:
            made.stowed.append(Stowed.of(engine.folder / engine.alias(table), table, frame, **names))
        else:
            made.parts.append(part(table, frame, **names))
    return made


def _metric_rows(
    night: Night, examples: Examples, model: Model, metrics: Sequence[Metric], scored: Scored
) -> Iterator[dict[str, object]]:
    """A metric that the model cannot have gets its row of nulls on `all`, and on slices only if it is judged."""
    slice, sums = scored.summed.slice, scored.tally.sums
    shared = slice._asdict() | {
        "n": int(sums.total("n")),
        "weight": sums.total("w"),
        "label_coverage": sums.total("n_scored") / scored.summed.n_scored,
        "heaviest": sums.w_max,
    }
    judged = {night.primary.name, *(gate.metric for gate in night.config.gates)}
    for metric in metrics:
        for target in targets(examples, metric, slice):
            estimate = scored.estimates.get((metric.name, target))
            if estimate or slice == ALL or metric.name in judged:
                estimate = estimate or Estimate.undefined(model.lacks(metric) or NO_EXAMPLES)
                name = None if target is None else examples.classes[target]
                support = (
                    metric.support(scored.tally, 1 if target is None else target)
                    if estimate.value is not None
                    else 0
                )
                row: dict[str, object] = shared.copy()
                row["metric"], row["class"], row["support"] = metric.name, name, support
                row["value"], row["low"], row["high"], row["unweighted"], row["reason"] = estimate
                yield row


def _confusion_rows(examples: Examples, cells: Cells) -> Iterator[tuple[object, ...]]:
    pairs = zip(cells.actual.tolist(), cells.predicted.tolist(), strict=True)
    occupied = {
        pair: (int(n), w) for pair, n, w in zip(pairs, cells.n.tolist(), cells.w.tolist(), strict=True) if n
    }
    dense, names = cells.classes <= MOST_DETAILED_CLASSES, examples.classes
    for actual, predicted in itertools.product(range(cells.classes), repeat=2) if dense else occupied:
        n, w = occupied.get((actual, predicted), (0, 0.0))
        yield names[actual], names[predicted], n, w


def _calibration_rows(sums: Sums) -> Iterator[tuple[object, ...]]:
    by_bin = [
        np.bincount(sums.columns["bin"], sums.columns[name], CALIBRATION_BINS).tolist()
        for name in ("n", "w", "confidence_w", "gap_w")
    ]
    for bin, (n, w, confidence, gap) in enumerate(zip(*by_bin, strict=True)):
        if n:
            observed = min(max((confidence + gap) / w, 0.0), 1.0)
            yield bin, confidence / w, observed, int(n), w
