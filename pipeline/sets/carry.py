"""Keeps the files' own columns that segments, tags and features are made of, so that an example can be copied."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from ..config import TRAINING
from ..inputs.read import fold
from ..inputs.rules import DTYPES, FileColumn, Value
from ..inputs.spec import Field
from ..plan import DatasetPlan, Feature, Plan
from ..plan.catalog import FACT_ORDER, has
from ..prepare import Examples
from ..steps.night import Night


@dataclass(frozen=True)
class Carried(Feature):
    """A column that is only passed through, and is not compared."""

    source: FileColumn


def carrying(plan: Plan) -> Plan:
    """The plan, with a feature added for each file column that a segment, tag, feature or measure is made from."""
    attributes, derived = plan.attributes, set(map(fold, plan.config.derive))
    aliases = {*attributes.segments.values(), *attributes.rule_tags.values()}
    aliases |= {feature.column for feature in attributes.features}
    datasets = [dataset for dataset in plan.datasets.values() if dataset.role not in TRAINING]
    roots = {root for dataset in datasets for value in _values(dataset, aliases) for root in value.roots()}
    roots |= {root for dataset in datasets for root in dataset.measures.of_examples}
    roots |= {FileColumn(name, "text") for name in attributes.free_text}  # people may need it to label
    # Of a column that is read in two ways, the text is kept, since the other can be read from it again.
    by_name = {
        fold(root.name): root for root in sorted(roots, key=lambda r: (r.kind == "text", r.kind, r.name))
    }
    kinds = {
        fold(feature.name): feature.kind
        for feature in attributes.features
        if fold(feature.name) not in derived
    }
    carried = [
        Carried(
            root.name, f"carried_{number}", "vector" if root.kind == "vector" else "category", False, root
        )
        for number, (name, root) in enumerate(sorted(by_name.items()))
        if name not in kinds or (root.kind == "text" and kinds[name] != "category")
    ]
    for dataset in datasets:
        for feature in carried:
            _stage(dataset, feature)
    return replace(plan, attributes=replace(attributes, features=(*attributes.features, *carried)))


def without_carried(night: Night) -> Night:
    """The night as a run would see it."""

    @functools.cache
    def plain(name: str, is_fresh: bool) -> Examples | None:
        dataset = night.prepared.datasets[name]
        if is_fresh and dataset.fresh is dataset.measured:
            return plain(name, False)
        if not (examples := dataset.fresh if is_fresh else dataset.measured):
            return None
        return replace(examples, features=tuple(f for f in examples.features if not isinstance(f, Carried)))

    datasets = {
        name: replace(dataset, measured=plain(name, False), fresh=plain(name, True))
        for name, dataset in night.prepared.datasets.items()
    }
    return Night(night.plan, replace(night.prepared, datasets=datasets), night.date)


def own_columns(plan: Plan, rows: pl.DataFrame) -> dict[str, pl.Series]:
    """The carried columns and the features that are not derived, by folded name, from sampled examples."""
    columns, derived = {}, set(map(fold, plan.config.derive))
    for feature in plan.attributes.features:
        if feature.column not in rows.columns:
            continue
        values = rows[feature.column].alias(feature.name)
        if isinstance(feature, Carried):
            columns[fold(feature.name)] = values.cast(DTYPES[feature.source.kind])
        elif fold(feature.name) not in derived:
            columns[fold(feature.name)] = values
    return columns


def _values(dataset: DatasetPlan, aliases: set[str]) -> Iterator[Value]:
    readings = (reading for input in dataset.inputs.values() for reading in input.readings)
    for values in (dataset.late, *(reading.values for reading in readings)):
        yield from (values[alias] for alias in aliases & values.keys())


def _stage(dataset: DatasetPlan, carried: Carried) -> None:
    for input in (dataset.inputs[name] for name in FACT_ORDER if name in dataset.inputs and name != "splits"):
        if readings := [reading for reading in input.readings if has(reading.layout, carried.source)]:
            input.fields[carried.column] = Field(carried.name, carried.source.kind, "feature")
            for reading in readings:
                reading.values[carried.column] = carried.source
            return
