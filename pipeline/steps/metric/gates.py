"""Finds what each gate is about in `metrics` and `comparisons`, and has it judged."""

import itertools
import json
import unicodedata
from collections.abc import Iterator
from typing import Literal

from ....checks.gates import Judged, Limit, Place, Reading, judge
from ...config import Gate
from ...errors import listing
from ...inputs.classes import class_key
from ...inputs.read import fold
from ...measure.comparisons import unpaired
from ...measure.metric import Estimate, Metric
from ...plan.gates import columns_of, is_named
from ...prepare import Examples
from ...tally.slices import ALL, MISSING, Slice
from ..models.comparisons import Compared
from ..models.metrics import Measured
from ..models.scoring import MOST_DETAILED_CLASSES, is_detailed
from ..night import Night

KINDS: tuple[Literal["min", "max", "max_worsening"], ...] = ("min", "max", "max_worsening")


def judge_gates(night: Night, measured: Measured, compared: Compared) -> list[Judged]:
    config, judged = night.config, []
    for number, gate in enumerate(config.gates, 1):
        for kind in KINDS:
            if (bound := getattr(gate, kind)) is not None:
                limit = Limit(number, gate.metric, kind, bound, gate.severity, gate.confident)
                for model, place, reading in _readings(night, measured, compared, gate, limit):
                    judged.append(judge(limit, model, place, reading, config.alarms.min_n, config.champion))
    return judged


def covers(gate: Gate, segment: str) -> bool:
    """A gate that names a slice and no segment looks for the slice in every segment."""
    return is_named(segment, gate.segment) or (bool(gate.slice) and is_named(ALL.segment, gate.segment))


def _readings(
    night: Night, measured: Measured, compared: Compared, gate: Gate, limit: Limit
) -> Iterator[tuple[str | None, Place, Reading]]:
    """Whatever the gate names and tonight's data lacks has a reading too, with no value."""
    named = next((name for name in night.config.datasets if fold(name) == fold(gate.dataset or "")), None)
    datasets = (
        [examples for examples in night.labelled if examples.name == named] if named else night.held_out
    )
    typed = Place(named, None if gate.slice and covers(gate, ALL.segment) else gate.segment, gate.slice)
    if not datasets:
        yield gate.model, typed, Reading(reason="there are no labelled examples")
    against = night.config.champion if limit.kind == "max_worsening" else None
    has_rival = False
    for examples in datasets:
        slices = [slice for slice in night.slices(examples) if covers(gate, slice.segment)]
        if not (chosen := _chosen(gate, slices)):
            reason = f"no such slice is among {listing(slice.slice for slice in slices)}"
            reason = reason if slices else "there are no such slices"
            yield gate.model, typed._replace(dataset=examples.name), Reading(reason=reason)
        tables = _Tables(measured, compared, examples, night.metric(gate.metric))
        expected = [*examples.models, *filter(None, [night.config.champion])]
        models = [gate.model] if gate.model else list(dict.fromkeys(expected))
        has_rival |= models != [against]
        for model in models:
            if model not in examples.models:
                yield (
                    model,
                    typed._replace(dataset=examples.name),
                    Reading(reason="the model has no predictions there"),
                )
                continue
            for slice in chosen:
                for class_ in _classes(night, gate, examples, tables.metric, slice):
                    reading = (
                        tables.worsening(model, against, slice, class_)
                        if against
                        else tables.value(model, slice, class_)
                    )
                    yield model, Place(examples.name, *slice, class_), reading
    if datasets and not has_rival:
        yield None, typed, Reading(reason=f"there is no model to compare with {against}")


def _chosen(gate: Gate, slices: list[Slice]) -> list[Slice]:
    """The slice as it is spelled; or else whatever its case, spaces and the order of a crossing's columns."""
    if not gate.slice:
        return slices
    exact = [slice for slice in slices if _spelled(slice, gate) == gate.slice]
    return exact or [slice for slice in slices if _loosely(_spelled(slice, gate)) == _loosely(gate.slice)]


def _spelled(slice: Slice, gate: Gate) -> str:
    keys = {fold(name): value for name, value in json.loads(slice.slice_keys).items()}
    columns = columns_of(gate.segment)
    if len(columns) < 2 or set(columns) != keys.keys():
        return slice.slice
    return ",".join(MISSING if keys[column] is None else keys[column] for column in columns)


def _loosely(name: str) -> list[str]:
    return [class_key(part) for part in unicodedata.normalize("NFC", name).split(",")]


def _classes(night: Night, gate: Gate, examples: Examples, metric: Metric, slice: Slice) -> list[str | None]:
    if not metric.for_each_class or not is_detailed(examples, slice):
        return [None]
    if not gate.class_:
        return list(examples.classes)
    key = night.prepared.names.vocabulary.key
    return [next((name for name in examples.classes if key(name) == key(gate.class_)), gate.class_)]


class _Tables:
    """One metric's values and differences in one dataset."""

    def __init__(self, measured: Measured, compared: Compared, examples: Examples, metric: Metric) -> None:
        self.examples, self.metric = examples, metric
        rows = measured.metrics.filter(dataset=examples.name, metric=metric.name)
        keys = rows.select("model", "class", *Slice._fields).rows()
        self.values = dict(
            zip(keys, itertools.starmap(Reading, rows.select(Reading._fields).rows()), strict=True)
        )
        self.differences = {
            (row.models, row.segment, row.slice, row.slice_keys): row for row in compared.of(examples, metric)
        }

    def value(self, model: str, slice: Slice, class_: str | None) -> Reading:
        if reading := self.values.get((model, class_, *slice)):
            return reading
        if self.metric.for_each_class and not is_detailed(self.examples, slice):
            return Reading(reason=f"with over {MOST_DETAILED_CLASSES} classes, a slice has no value for each")
        return Reading(reason="the model has no such examples")

    def worsening(self, model: str, champion: str, slice: Slice, class_: str | None) -> Reading:
        """From the paired difference where there is one, and else from the two values."""
        ours, theirs = self.value(model, slice, class_), self.value(champion, slice, class_)
        if ours.value is None:
            return ours
        if theirs.value is None:
            return Reading(reason=f"the champion, {champion}, has no value there")
        row = self.differences.get((frozenset((model, champion)), *slice))
        if row and (sign := row.sign(model, self.metric.better)):
            low, high = sorted(sign * end for end in (row.low, row.high) if end is not None) or (None, None)
            return Reading(sign * row.difference, low, high, min(row.n, ours.n, theirs.n))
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
