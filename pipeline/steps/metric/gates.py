"""Finds what each gate is about in `metrics` and `comparisons`, and has it judged."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

import polars as pl

from ....checks.gates import Judged, Limit, Place, Reading, judge
from ....checks.values import is_significant
from ...config import TRAINING, Gate
from ...errors import listing
from ...inputs.classes import class_key
from ...inputs.read import fold
from ...measure.comparisons import unpaired
from ...measure.metric import Estimate, Metric
from ...plan.gates import columns_of, is_named
from ...prepare import Examples
from ...tally.slices import ALL, MISSING, Slice
from ...tally.traffic import traffic_of
from ..models.comparisons import Compared
from ..models.fairness import Fairness
from ..models.metrics import Measured
from ..models.scoring import MOST_DETAILED_CLASSES, is_detailed
from ..night import Night

KINDS: tuple[Literal["min", "max", "max_worsening"], ...] = ("min", "max", "max_worsening")


class Gates:
    """Every gate, judged for each model at each place that it covers."""

    def __init__(self, night: Night, measured: Measured, compared: Compared, fairness: Fairness) -> None:
        self.night = night
        self.tables = {
            (examples.name, name): _Tables(measured, compared, fairness, examples, night.metric(name))
            for examples in night.datasets.values()
            for name in {gate.metric for gate in night.config.gates}
        }
        self.judged: list[Judged] = []
        for number, gate in enumerate(night.config.gates, 1):
            is_requirement = night.metric(gate.metric).is_apart_from(night.primary)
            for kind in KINDS:
                if (bound := getattr(gate, kind)) is not None:
                    limit = Limit(
                        number,
                        gate.metric,
                        kind,
                        bound,
                        gate.severity,
                        gate.confident,
                        gate.model,
                        is_requirement,
                        night.unit(night.metric(gate.metric)),
                    )
                    for model, place, reading in _readings(night, self.tables, gate, limit):
                        self.judged.append(
                            judge(limit, model, place, reading, night.config.alarms.min_n, night.champion)
                        )
        self.tests = Counter(result.limit.gate for result in self.judged)

    def is_beaten(self, miss: Judged, rival: str) -> bool:
        """Corrected for all the models and places of the gate, since this miss and this rival were picked from them."""
        place = miss.place
        assert place.dataset and place.segment and place.slice and place.slice_keys and miss.model
        tables, slice = (
            self.tables[place.dataset, miss.limit.metric],
            Slice(place.segment, place.slice, place.slice_keys),
        )
        p_value = tables.p_value(miss.model, rival, slice, place.class_)
        return is_significant(p_value, self.night.config.alarms.alpha / self.tests[miss.limit.gate])


def covers(gate: Gate, segment: str) -> bool:
    """A gate that names a slice and no segment looks for the slice in every segment."""
    return is_named(segment, gate.segment) or (bool(gate.slice) and is_named(ALL.segment, gate.segment))


def _readings(
    night: Night, all_tables: Mapping[tuple[str, str], "_Tables"], gate: Gate, limit: Limit
) -> Iterator[tuple[str | None, Place, Reading]]:
    """Whatever the gate names and tonight's data lacks has a reading too, with no value."""
    named = next((name for name in night.config.datasets if fold(name) == fold(gate.dataset or "")), None)
    metric = night.metric(gate.metric)
    datasets = [
        examples
        for examples in night.datasets.values()
        if (examples.name == named if named else examples.role not in TRAINING)
        and examples.should_have(metric)
    ]
    typed = Place(named, None if gate.slice and covers(gate, ALL.segment) else gate.segment, gate.slice)
    if not datasets:
        reason = "there are no labelled examples" if metric.measure is None else "no example has a value"
        yield gate.model, typed, Reading(reason=reason)
    against = night.champion if limit.kind == "max_worsening" else None
    has_rival = False
    for examples in datasets:
        slices = [slice for slice in night.slices(examples) if covers(gate, slice.segment)]
        if not (chosen := _chosen(gate, slices)):
            reason = f"no such slice is among {listing(slice.slice for slice in slices)}"
            reason = reason if slices else "there are no such slices"
            yield gate.model, typed._replace(dataset=examples.name), Reading(reason=reason)
        tables = all_tables[examples.name, gate.metric]
        expected = [*examples.models, *filter(None, [night.champion])]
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

    def __init__(
        self, measured: Measured, compared: Compared, fairness: Fairness, examples: Examples, metric: Metric
    ) -> None:
        self.examples, self.metric, self.fairness = examples.seen_by(metric), metric, fairness
        rows = measured.metrics.filter(dataset=examples.name, metric=metric.name)
        fullest = pl.col("weight").max().over("segment", "slice_keys")
        rows = rows.with_columns(skipped=(1 - pl.col("weight") / fullest).fill_nan(0))
        min_n = measured.night.config.alarms.min_n
        too_few = pl.col("n") < (pl.col("n") + pl.col("missing")).clip(upper_bound=min_n)
        is_withheld = too_few & ((pl.col("n") == 0) | (pl.col("n") + pl.col("missing") >= min_n))
        lacking = rows.filter(is_withheld).select("model", *Slice._fields).rows()
        self.lacking = {(model, Slice(*slice)) for model, *slice in lacking}
        """Where a model has no value left, or too few, for those that it lacks."""
        columns = ("model", "class", *Slice._fields, "value", "low", "high", "support", "reason", "skipped")
        self.values: dict[tuple[str, str | None, Slice], Reading] = {}
        for model, class_, *slice, value, low, high, support, reason, skipped in rows.select(columns).rows():
            at_worst = None
            if value is not None:
                at_worst = measured.at_worst(examples, model, metric, value, Slice(*slice))
                at_worst = fairness.at_worst(examples, model, metric, at_worst, skipped)
            self.values[model, class_, Slice(*slice)] = Reading(value, low, high, support, reason, at_worst)
        self.differences = {
            (row.models, row.segment, row.slice, row.slice_keys): row for row in compared.of(examples, metric)
        }

    def value(self, model: str, slice: Slice, class_: str | None) -> Reading:
        if self.examples.name in self.fairness.biased and self.examples.are_labelled:
            return Reading(reason="which examples can be measured depends on a model's output")
        if reading := self.values.get((model, class_, slice)):
            return reading._replace(is_withheld=(model, slice) in self.lacking)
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
        row, n = self.differences.get((frozenset((model, champion)), *slice)), min(ours.n, theirs.n)
        if row and (sign := row.sign(model, self.metric.better)):
            low, high = sorted(sign * end for end in (row.low, row.high) if end is not None) or (None, None)
            reading = Reading(sign * row.difference, low, high, min(row.n, n))
        elif self._differ_in_mix(model, champion):
            return Reading(reason=f"it serves other traffic than the champion, {champion}, does there")
        else:
            difference = unpaired(self._badness(ours), self._badness(theirs))
            assert difference
            reading = Reading(difference.difference, difference.low, difference.high, n)
        assert reading.value is not None and ours.at_worst is not None
        allowance = self.metric.badness(ours.at_worst) - self.metric.badness(ours.value)
        at_worst = reading.value + allowance
        if allowance and row and row.paired:  # the champion may do better on what ours lacks than on the rest
            at_worst = max(at_worst, self.metric.badness(ours.at_worst) - self.metric.badness(theirs.value))
        return reading._replace(at_worst=at_worst)

    def p_value(self, model: str, rival: str, slice: Slice, class_: str | None) -> float | None:
        """Of the difference between two models there."""
        if row := self.differences.get((frozenset((model, rival)), *slice)):
            return row.p_value
        a, b = (self.value(name, slice, class_) for name in (model, rival))
        difference = unpaired(Estimate(a.value, a.low, a.high), Estimate(b.value, b.low, b.high))
        return difference.p_value if difference and not self._differ_in_mix(model, rival) else None

    def _differ_in_mix(self, model: str, rival: str) -> bool:
        """Whether two arms get traffic so unlike that their own values do not compare."""
        if not traffic_of(self.examples).are_arms(model, rival):
            return False
        overall = self.differences.get((frozenset((model, rival)), *ALL))
        return overall is None or overall.reason is not None

    def _badness(self, reading: Reading) -> Estimate:
        assert reading.value is not None
        value = self.metric.badness(reading.value)
        if reading.low is None or reading.high is None:
            return Estimate(value)
        low, high = sorted(map(self.metric.badness, (reading.low, reading.high)))
        spans_zero = self.metric.better == "zero" and reading.low < 0 < reading.high
        return Estimate(value, 0.0 if spans_zero else low, high)
