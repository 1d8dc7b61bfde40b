"""Finds what each gate is about in `metrics` and `comparisons`, and has it judged."""

import json
import unicodedata
from collections.abc import Iterator
from typing import Any, Literal

import polars as pl

from ...checks.gates import Judged, Limit, Place, Reading, judge
from ..config import Gate
from ..errors import listing
from ..inputs.classes import class_key
from ..inputs.read import fold
from ..measure.comparisons import unpaired
from ..measure.metric import Estimate, Metric
from ..plan.gates import columns_of, is_named
from ..prepare import Examples
from ..tally.slices import ALL, MISSING, Slice
from .scoring import MOST_DETAILED_CLASSES, is_detailed
from .study import Study

KINDS: tuple[Literal["min", "max", "max_worsening"], ...] = ("min", "max", "max_worsening")


def judge_gates(study: Study) -> list[Judged]:
    config, judged = study.config, []
    for number, gate in enumerate(config.gates, 1):
        limits = [
            Limit(number, gate.metric, kind, bound, gate.severity, gate.confident)
            for kind in KINDS
            if (bound := getattr(gate, kind)) is not None
        ]
        for limit in limits:
            judged += [
                Judged(limit, model, place, "passed", None)
                if limit.kind == "max_worsening" and model == config.champion
                else judge(limit, model, place, reading, config.alarms.min_n, config.champion)
                for model, place, reading in _readings(study, gate, limit)
            ]
    return judged


def covers(gate: Gate, segment: str) -> bool:
    """A gate that names a slice and no segment looks for the slice in every segment."""
    return is_named(segment, gate.segment) or (bool(gate.slice) and is_named(ALL.segment, gate.segment))


def _readings(study: Study, gate: Gate, limit: Limit) -> Iterator[tuple[str | None, Place, Reading]]:
    """Whatever the gate names and tonight's data lacks has a reading too, with no value."""
    named = next((name for name in study.config.datasets if fold(name) == fold(gate.dataset or "")), None)
    datasets = [one for one in study.labelled if (one.name == named if named else one.role != "train")]
    typed = Place(named, None if gate.slice and covers(gate, ALL.segment) else gate.segment, gate.slice)
    if not datasets:
        yield gate.model, typed, Reading(reason="there are no labelled examples")
    against = study.config.champion if limit.kind == "max_worsening" else None
    has_rival = False
    for examples in datasets:
        slices = [s for one in study.slicings(examples) for s in one.slices if s and covers(gate, s.segment)]
        if not (chosen := _chosen(gate, slices)):
            reason = f"no such slice is among {listing(one.slice for one in slices)}"
            reason = reason if slices else "there are no such slices"
            yield gate.model, typed._replace(dataset=examples.name), Reading(reason=reason)
        tables = _Tables(study, examples, gate.metric)
        expected = [*examples.models, *filter(None, [study.config.champion])]
        models = [gate.model] if gate.model else list(dict.fromkeys(expected))
        has_rival |= models != [against]
        for model in models:
            if model not in examples.models:
                absent = Reading(reason="the model has no predictions there")
                yield model, typed._replace(dataset=examples.name), absent
                continue
            for one in chosen:
                for class_ in _classes(study, gate, examples, tables.metric, one):
                    place = Place(examples.name, *one, class_)
                    yield (
                        model,
                        place,
                        tables.worsening(model, against, place) if against else tables.value(model, place),
                    )
    if datasets and not has_rival:
        yield None, typed, Reading(reason=f"there is no model to compare with {against}")


def _chosen(gate: Gate, slices: list[Slice]) -> list[Slice]:
    """The slice as it is spelled; or else whatever its case, spaces and the order of a crossing's columns."""
    if not gate.slice:
        return slices
    exact = [one for one in slices if _spelled(one, gate) == gate.slice]
    return exact or [one for one in slices if _loosely(_spelled(one, gate)) == _loosely(gate.slice)]


def _spelled(one: Slice, gate: Gate) -> str:
    keys = {fold(name): value for name, value in json.loads(one.slice_keys).items()}
    columns = columns_of(gate.segment)
    if len(columns) < 2 or set(columns) != keys.keys():
        return one.slice
    return ",".join(MISSING if keys[column] is None else keys[column] for column in columns)


def _loosely(name: str) -> list[str]:
    return [class_key(part) for part in unicodedata.normalize("NFC", name).split(",")]


def _classes(study: Study, gate: Gate, examples: Examples, metric: Metric, one: Slice) -> list[str | None]:
    if not metric.per_class or examples.task.has_positive or not is_detailed(examples, one):
        return [None]
    if not gate.class_:
        return list(examples.classes)
    key = study.prepared.names.vocabulary.key
    return [next((name for name in examples.classes if key(name) == key(gate.class_)), gate.class_)]


class _Tables:
    """One metric's rows in one dataset."""

    def __init__(self, study: Study, examples: Examples, name: str) -> None:
        self.examples = examples
        self.metric = next(metric for metric in study.plan.metrics if metric.name == name)
        self.values = self._by(study.table("metrics"), "model", "class")
        self.differences = self._by(study.table("comparisons"), "model_a", "model_b")

    def _by(self, table: pl.DataFrame, *keys: str) -> dict[tuple[Any, ...], dict[str, Any]]:
        rows = table.filter(dataset=self.examples.name, metric=self.metric.name)
        return rows.rows_by_key([*keys, *Slice._fields], named=True, unique=True)

    def value(self, model: str, place: Place) -> Reading:
        if row := self.values.get((model, place.class_, *place[1:4])):
            return Reading(*(row[field] for field in Reading._fields))
        if self.metric.per_class and not is_detailed(self.examples, Slice(*map(str, place[1:4]))):
            return Reading(reason=f"with over {MOST_DETAILED_CLASSES} classes, a slice has no value for each")
        return Reading(reason="the model has no such examples")

    def worsening(self, model: str, champion: str, place: Place) -> Reading:
        """From the paired difference where there is one, and else from the two values."""
        ours, theirs = self.value(model, place), self.value(champion, place)
        if ours.value is None:
            return ours
        if theirs.value is None:
            return Reading(reason=f"the champion, {champion}, has no value there")
        worse = {"lower": 1, "higher": -1, "zero": 0}[self.metric.better]
        for pair, sign in (((model, champion), worse), ((champion, model), -worse)):
            if sign and (row := self.differences.get((*pair, *place[1:4]))):
                ends = sorted(sign * row[end] for end in ("low", "high") if row[end] is not None)
                low, high = ends or (None, None)
                return Reading(sign * row["difference"], low, high, min(row["n"], ours.n, theirs.n))
        difference = unpaired(self._badness(ours), self._badness(theirs))
        assert difference
        return Reading(*difference[:3], min(ours.n, theirs.n))

    def _badness(self, reading: Reading) -> Estimate:
        assert reading.value is not None
        value = self.metric.badness(reading.value)
        if reading.low is None or reading.high is None:
            return Estimate(value)
        low, high = sorted(map(self.metric.badness, (reading.low, reading.high)))
        return Estimate(value, 0.0 if reading.low < self.metric.perfect < reading.high else low, high)
