"""Columns that the config names and a dataset lacks: an error if no dataset has them, and else a finding."""

from collections.abc import Iterator, Mapping, Sequence

from ...checks import quality
from ...checks.findings import Finding
from ..tasks import LONE_MODEL, Task
from .attributes import Attributes
from .catalog import Catalog
from .dataset import ALIASES, DatasetPlan
from .outputs import FileOutputs

_TELLING = ("weight", "group", "prediction", "score", "probability", "confidence")
"""Columns whose absence from a dataset changes what its numbers mean."""
_WITH_LABELS = ("weight", "sample_weight", "label_time", "annotator")
"""Columns that may come only when the labels do."""


def absences(
    catalogs: Sequence[Catalog],
    datasets: Mapping[str, DatasetPlan],
    outputs: Mapping[str, Sequence[FileOutputs]],
    attributes: Attributes,
    task: Task,
) -> Iterator[Finding]:
    """`catalogs` are those of the datasets that have predictions tonight."""
    present = {catalog.name: _present(datasets[catalog.name], outputs[catalog.name]) for catalog in catalogs}
    # An input with no files tonight may be the one that has the column.
    whole = len(catalogs) == len(datasets) and all(all(catalog.layouts.values()) for catalog in catalogs)
    anywhere = set().union(*present.values()) if whole else None
    shown = {name for dataset in datasets.values() for name in dataset.shown}
    if whole and (lacking := [name for name in catalogs[0].config.show if name not in shown]):
        raise catalogs[0].missing_value(
            lacking[0], "`show` names", "Mend `show`, or add the file that has it."
        )
    for catalog in catalogs:
        yield from _absent_keys(catalog, task, present[catalog.name], anywhere)
        yield from _absent_attributes(catalog, attributes, present[catalog.name], anywhere)


def _present(dataset: DatasetPlan, files: Sequence[FileOutputs]) -> set[str]:
    """The aliases that a dataset has, and its keys of `[columns]`."""
    aliases = dataset.aliases
    keys = {key for key, alias in ALIASES.items() if alias in aliases}
    keys.update(key for file in files for outputs in file.outputs.values() for key in outputs.keys)
    if any(file.model != LONE_MODEL for file in files):
        keys.add("model")
    if dataset.categorised is not None:
        keys.add("tag")
    if dataset.measures.weighs_reviews:
        keys.add("sample_weight")
    return aliases | keys


def _absent_keys(
    catalog: Catalog, task: Task, present: set[str], anywhere: set[str] | None
) -> Iterator[Finding]:
    """A dataset must also have each column that it names for itself."""
    awaits_labels = task.label is not None and "actual" not in present
    for key in (*ALIASES, *task.outputs, "model"):
        name = getattr(catalog.columns, key)
        if not name or key in present or (awaits_labels and key in _WITH_LABELS):
            continue
        if getattr(catalog.dataset.columns, key) or (anywhere is not None and key not in anywhere):
            fix = "Mend the name, or take it out."
            if key == "annotator" and task.label is None:
                fix += " To average several graders of one output, name their column with trial."
            raise catalog.missing_value(name, f"columns.{key} names", fix)
        if key in _TELLING:
            yield quality.column_absent(catalog.name, name, f"is measured without columns.{key}")


def _absent_attributes(
    catalog: Catalog, attributes: Attributes, present: set[str], anywhere: set[str] | None
) -> Iterator[Finding]:
    for name, alias in attributes.segments.items():
        if anywhere is not None and alias not in anywhere:
            raise catalog.missing_value(name, "is a segment", "Mend `segments`, or add the file that has it.")
        if alias not in present:
            yield quality.column_absent(catalog.name, name, "is all (missing) there")
    for name, alias in attributes.rule_tags.items():
        if anywhere is not None and alias not in anywhere:
            raise catalog.missing_in_rule(f"tags.{name}", catalog.config.tags[name])
        if alias not in present:
            yield quality.column_absent(catalog.name, name, "lacks that tag")
