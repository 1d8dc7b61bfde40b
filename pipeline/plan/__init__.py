"""From the config and the files' headers to a Plan: files, types, models and column aliases."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...checks import quality
from ...checks.findings import Finding
from ..config import Config
from ..errors import BoresightError
from ..inputs.classes import class_key, natural_order
from ..inputs.read import fold
from ..inputs.rules import Value
from ..measure.metric import Metric
from ..tasks import TASKS, Task
from .absences import absences
from .attributes import Attributes, Feature, attributes_of
from .builder import Builder
from .catalog import Catalog, Kinds
from .categorised import read_categorised
from .conditions import Taggable, taggable
from .dataset import DatasetPlan, InputPlan
from .gates import refuse_idle_gates
from .measures import (
    Formula,
    columns_of_measures,
    formulas_of,
    refuse_absent_measures,
    refuse_clashing_names,
    ungated,
)
from .outputs import FileOutputs, outputs_of
from .reviews import humans_of, refuse_absent_humans
from .sheets import MARK, is_sheet
from .shown import add_shown
from .target import metrics_of

__all__ = [
    "DatasetPlan",
    "Feature",
    "InputPlan",
    "Plan",
    "make_plan",
    "naming_only_labelled",
    "natural_order",
]


@dataclass(frozen=True)
class Plan:
    config: Config
    task: Task
    metrics: tuple[Metric, ...]
    primary: Metric
    attributes: Attributes
    probability_classes: tuple[str, ...]
    datasets: dict[str, DatasetPlan]
    findings: tuple[Finding, ...]
    taggable: dict[str, Taggable]
    """The features that a rule under `[tags]` can select by, by alias."""


def naming_only_labelled(plan: Plan) -> Plan:
    """The plan, keeping ids as text only for labelled examples. That is enough for a run, and far fewer."""
    if plan.primary.measure is not None:  # its worst examples may have no label
        return plan
    return replace(
        plan,
        datasets={name: replace(dataset, names_unlabelled=False) for name, dataset in plan.datasets.items()},
    )


def make_plan(config: Config, date: dt.date, scratch: Path) -> Plan:
    """Inputs that are not files are copied to `scratch`, which must last for as long as the plan is used."""
    task, kinds = TASKS[config.task].configured(config), Kinds()
    refuse_clashing_names(task.measures)
    metrics, primary = metrics_of(config, task)
    refuse_idle_gates(config, task)
    catalogs = [Catalog(config, name, date, kinds, scratch) for name in config.datasets]
    formulas = formulas_of(config, task, catalogs)
    outputs = {catalog.name: _outputs(catalog, task, formulas) for catalog in catalogs}
    present = [catalog for catalog in catalogs if outputs[catalog.name]]
    output_names = _output_names([file for files in outputs.values() for file in files])
    output_names |= columns_of_measures(formulas, present)
    attributes = attributes_of(config, present, output_names.union(*(_taken(c, task) for c in catalogs)))
    values = {catalog.name: attributes.values(catalog) for catalog in present}
    _refuse_tags_on_outputs(attributes, list(values.values()), output_names)
    classes = _probability_classes(config, outputs)
    datasets = {
        c.name: Builder(c, task, attributes, formulas).build(outputs[c.name], classes, values.get(c.name, {}))
        for c in catalogs
    }
    if len(present) == len(catalogs) and all(all(catalog.layouts.values()) for catalog in catalogs):
        refuse_absent_measures(
            formulas, {name: plan.measures for name, plan in datasets.items()}, catalogs, task
        )
        people = (own for plan in datasets.values() for own in plan.measures.people.values())
        refuse_absent_humans(catalogs, task.measures, {column for own in people for column in own})
    for catalog in present:
        add_shown(catalog, datasets[catalog.name])
        if catalog.categorised:
            ids, tag = catalog.all_named(task.id_key), catalog.named("tag") or "tag"
            datasets[catalog.name].categorised = read_categorised(catalog.categorised, ids, tag)
    findings = [*absences(present, datasets, outputs, attributes, task)]
    findings += ungated(config, task, {catalog.name: datasets[catalog.name].measures for catalog in present})
    findings += [
        finding for plan in datasets.values() for finding in quality.column_gaps(plan.name, plan.gaps)
    ]
    findings += map(quality.free_text, attributes.free_text)
    usable = {found.feature.column: found for found in taggable(attributes.features, present, output_names)}
    return Plan(config, task, metrics, primary, attributes, classes, datasets, tuple(findings), usable)


def _taken(catalog: Catalog, task: Task) -> set[str]:
    """The folded names of the columns that have a use other than a model's output."""
    keys = [key for key in task.schema if key not in task.outputs]
    if task.label and catalog.output_in(catalog.named(task.label) or task.label):
        keys.remove(task.label)  # the truth then comes from another file
    has_sheet = any(map(is_sheet, catalog.layouts.get("labels", ())))
    of_sheets = {MARK, "sample_weight"} if has_sheet else set()
    return {fold(name) for key in keys for name in catalog.all_named(key)} | of_sheets


def _outputs(catalog: Catalog, task: Task, formulas: Sequence[Formula]) -> list[FileOutputs]:
    layouts = catalog.layouts["predictions"]
    if not layouts and not catalog.window:
        raise BoresightError(
            f"The predictions of dataset {catalog.name!r} are empty: there is not even a header."
        )
    known: dict[object, FileOutputs] = {}
    measured = [name for formula in formulas for name in formula.names]
    measured += [human for _, human in humans_of(catalog, task.measures)]
    for layout in layouts:
        if (header := (layout.columns, layout.source.model)) not in known:
            known[header] = outputs_of(catalog, task, layout, _taken(catalog, task), measured)
    return [known[layout.columns, layout.source.model] for layout in layouts]


def _output_names(files: Sequence[FileOutputs]) -> set[str]:
    outputs = (outputs for file in files for outputs in file.outputs.values())
    values = {value for own in outputs for value in (*own.values.values(), *own.by_class.values())}
    return {fold(value.name.removeprefix("derive.")) for value in values}


def _refuse_tags_on_outputs(
    attributes: Attributes, values: Sequence[dict[str, Value | None]], outputs: set[str]
) -> None:
    for name, alias in attributes.rule_tags.items():
        for root in (root for dataset in values if (rule := dataset[alias]) for root in rule.roots()):
            if fold(root.name) in outputs:
                raise BoresightError(
                    f"tags.{name} uses {root.name!r}, which is a model's output. A weight must not depend on the "
                    "model that it judges: tag by the example's own columns, or price a mistake with metric.costs."
                )


def _probability_classes(config: Config, outputs: dict[str, list[FileOutputs]]) -> tuple[str, ...]:
    columns = [own for files in outputs.values() for file in files for own in file.outputs.values()]
    found = {class_key(name): name for own in columns for name in own.by_class}
    if found and (lacking := [name for name in config.classes or () if class_key(name) not in found]):
        raise BoresightError(
            f"There is no probability column for the class {lacking[0]!r}. Mend columns.probability."
        )
    return tuple(config.classes or sorted(found.values(), key=natural_order)) if found else ()
