"""Builds a dataset's plan: its columns, its measures, and a reading of each file with its models' outputs."""

from collections.abc import Iterable, Mapping, Sequence

from ...checks.valid_rows import Expect
from ..errors import BoresightError
from ..inputs.classes import class_key, code
from ..inputs.read import fold
from ..inputs.rules import FileColumn, Rule, Value
from ..inputs.spec import Field, OutputColumn, Reading, kind_of
from ..tasks import LONE_MODEL, Task
from .attributes import Attributes
from .catalog import Catalog, has
from .dataset import OUTPUT_KINDS, DatasetPlan, InputPlan
from .measures import Formula, measures_plan, refuse_shared_columns
from .outputs import FileOutputs, Outputs
from .reviews import staged_reviews, values_of_people, weighs_reviews
from .supply import Supply


class Builder:
    def __init__(
        self, catalog: Catalog, task: Task, attributes: Attributes, formulas: Sequence[Formula] = ()
    ) -> None:
        self.catalog, self.task, self.attributes, self.formulas = catalog, task, attributes, formulas
        names = {input: catalog.newest_names(input) for input in catalog.layouts}
        self.plan = DatasetPlan(catalog.name, catalog.config.role(catalog.name), catalog.window, names)
        self.supply = Supply(catalog, task, self.plan)

    def build(
        self, files: Sequence[FileOutputs], classes: Sequence[str], attributes: Mapping[str, Value | None]
    ) -> DatasetPlan:
        """`files` has an entry for each predictions file; `classes` are those with a probability column."""
        catalog = self.catalog
        default = (
            self.task.default_label(catalog.config, catalog.name) if catalog.dataset.default_label else None
        )
        if not files:
            return self.plan
        self.plan.inputs = {input: InputPlan() for input in self.supply.values}
        ids = self.supply.ids()
        self.supply.add_named()
        if self.plan.labels_from:
            self.plan.default_label = default
        facts = {*self.attributes.segments.values(), *self.attributes.rule_tags.values()}
        for alias, value in attributes.items():
            if value:
                self.supply.carry(alias, value, "fact" if alias in facts else "feature")
        self.supply.add_where()
        self.plan.slots = sorted({model for file in files if file.model is None for model in file.outputs})
        if self.plan.slots and any(file.model is not None for file in files):
            raise BoresightError(
                f"datasets.{self.plan.name}.predictions: some paths name the model with {{model}} and some do not. "
                "Use it in all of them, or in none."
            )
        self._measures(files)
        are_disjoint = _disjoint({frozenset(file.outputs) for file in files})
        for input, plan in self.plan.inputs.items():
            plan.repeats = input == "tags" or bool(plan.aliases("key"))
            for number, layout in enumerate(self.catalog.layouts[input]):
                reading = Reading(layout, self.supply.needed(ids, layout), self.supply.of_file(input, layout))
                if input == "predictions":
                    reading = self._with_outputs(reading, files[number], classes, are_disjoint)
                plan.readings.append(reading)
        if catalog.reviews:
            fields, readings = staged_reviews(
                catalog, self.plan.measures.of_reviews, ids, _names_models(files)
            )
            self.plan.inputs["reviews"] = InputPlan(fields, readings, repeats=True)
        predictions = self.plan.inputs["predictions"]
        models = {(reading.model, reading.layer) for reading in predictions.readings}
        predictions.repeats |= len(models) > 1 or isinstance(models.pop()[0], FileColumn | Rule)
        predictions.settled_by = self.task.settled_by(predictions.outputs)
        one_model = len(self.catalog.config.models or ()) == 1
        if predictions.repeats and self.plan.has_id and not self.plan.slots and not one_model:
            self._refuse_segments_of_rows(attributes[alias] for alias in self.attributes.segments.values())
        return self.plan

    def _measures(self, files: Sequence[FileOutputs]) -> None:
        """Stages the columns that measures are made of. The measures themselves wait for the join."""
        models = self.plan.slots or sorted(
            {file.model if isinstance(file.model, str) else "" for file in files}
        )
        own = measures_plan(self.catalog, self.task, self.formulas, models, bool(self.plan.labels_from))
        self.plan.measures = own
        self._people(models, _names_models(files))
        if self.plan.slots:
            refuse_shared_columns(self.formulas, own)
        for column, alias in own.of_rows.items():
            expect = Expect("number" if column.kind == "grade" else "anything")
            self.plan.inputs["predictions"].fields[alias] = Field(
                column.name, column.kind, "output", expect, True
            )
        for column, alias in own.of_examples.items():
            if self.plan.inputs[self.catalog.owner(column) or "predictions"].aliases("key"):
                raise BoresightError(
                    f"measures: {column.name!r} has a value for each item, and a measure is of a whole example. "
                    "Use the columns of the predictions or the features."
                )
            self.supply.carry(alias, column, "feature")

    def _people(self, models: Sequence[str], names_models: bool) -> None:
        """Where there are no labels, a `sample_weight` beside the human values is theirs, and not the examples'."""
        own, measures = self.plan.measures, self.task.measures
        owner = next(
            (input for input, values in self.supply.values.items() if "sample_weight" in values), None
        )
        weighs = bool(owner and not self.plan.labels_from and weighs_reviews(self.catalog, measures, owner))
        if owner and weighs:
            del self.supply.values[owner]["sample_weight"], self.plan.inputs[owner].fields["sample_weight"]
        has_rivals = names_models and (len(models) > 1 or models == [""])
        has_rivals &= len(self.catalog.config.models or ()) != 1
        for model in models:
            own.people[model] = values_of_people(self.catalog, measures, model, has_rivals, weighs)
            own.weighs_reviews |= any(measure.stands_for in own.people[model] for measure in measures)
            for value in own.people[model].values():
                own.read(self.catalog, value)

    def _refuse_segments_of_rows(self, segments: Iterable[Value | None]) -> None:
        """The rows of one id would disagree on such a segment, and all be quarantined."""
        predictions = self.plan.inputs["predictions"]
        fields = [predictions.fields[alias] for alias in predictions.aliases("output", "key")]
        # A column that a measure's expression reads may just describe the example.
        of_rows = {fold(field.name) for field in fields if field.expect.holds != "anything"}
        of_rows |= {fold(r.model.name) for r in predictions.readings if isinstance(r.model, FileColumn)}
        for root in (root for segment in segments if segment for root in segment.roots()):
            if fold(root.name) in of_rows:
                raise BoresightError(
                    f"segments: {root.name!r} names a model or an item, or holds a model's output, so one example has "
                    "several values of it. Slice by what describes the example; every model is measured apart already."
                )

    def _with_outputs(
        self, reading: Reading, file: FileOutputs, classes: Sequence[str], are_disjoint: bool
    ) -> Reading:
        """A predictions file's reading, with its models' outputs."""
        values, slots = dict(reading.values), {}
        confidences = []
        values |= {alias: c for c, alias in self.plan.measures.of_rows.items() if has(reading.layout, c)}
        for model, outputs in file.outputs.items():
            slot = self.plan.slots.index(model) if model else 0
            columns = self._outputs(slot, outputs, classes)
            values |= {column.alias: value for column, value in columns.items()}
            slots[slot] = list(columns)
            if "confidence" in outputs.values:
                confidences.append(slot)
        # Files with different models are parts of one row. Files that share a model are rivals for it.
        apart = file.model is None and are_disjoint
        layer = code(min(file.outputs)) if apart else 0
        return Reading(reading.layout, reading.ids, values, file.model, layer, slots, tuple(confidences))

    def _outputs(self, slot: int, outputs: Outputs, classes: Sequence[str]) -> dict[OutputColumn, Value]:
        """Declares one model's staged columns, and returns those that come from the file."""
        fields, values = self.plan.inputs["predictions"].fields, {}

        def declare(column: OutputColumn, name: str, expect: Expect) -> None:
            is_read = column.kind != "squares"  # those are worked out, and their rounding may differ
            fields[column.alias] = Field(name, kind_of(expect), "output", expect, is_read, column)

        for key, value in outputs.values.items():
            values[column := OutputColumn(OUTPUT_KINDS[key], slot)] = value
            declare(column, value.name, self.task.schema[key])
        numbers = {class_key(name): number for number, name in enumerate(classes)}
        for number, value in sorted((numbers[class_key(name)], v) for name, v in outputs.by_class.items()):
            values[column := OutputColumn("p", slot, number)] = value
            declare(column, value.name, Expect("distribution", "from each model"))
        if outputs.by_class:  # staging works these out
            declare(OutputColumn("predicted", slot), "prediction", Expect("class"))
            declare(OutputColumn("squares", slot), "probabilities", Expect("number"))
        return values


def _names_models(files: Sequence[FileOutputs]) -> bool:
    return any(file.model != LONE_MODEL for file in files)


def _disjoint(sets: set[frozenset[str]]) -> bool:
    return sum(map(len, sets)) == len(frozenset().union(*sets))
