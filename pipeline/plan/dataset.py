"""How one dataset's files become staged rows: which input supplies each column, under which alias."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from ...checks.valid_rows import Expect
from ..config import Role
from ..errors import BoresightError
from ..inputs.classes import class_key, code
from ..inputs.read import Layout, fold
from ..inputs.rules import FileColumn, Rule, Value
from ..inputs.spec import Field, OutputColumn, OutputKind, Part, Reading, kind_of
from ..tasks import LONE_MODEL, Task
from .attributes import Attributes
from .catalog import FACT_ORDER, Catalog, has
from .measures import Formula, MeasuresPlan, measures_plan, refuse_shared_columns
from .outputs import FileOutputs, Outputs
from .reviews import staged_reviews, values_of_people, weighs_reviews
from .sheets import MARK, ONCE, is_sheet
from .window import Window, is_dated

ALIASES = {"weight": "weight", "sample_weight": "sample_weight", "group": "grp", "fold": "fold"}
ALIASES |= {"time": "time", "label_time": "label_time", "annotator": "annotator", "tag": "tagset"}
ALIASES |= {"trial": "trial"}
"""Of the keys of `[columns]` that a dataset may do without."""
OUTPUT_KINDS: dict[str, OutputKind] = {
    "prediction": "predicted",
    "score": "score",
    "probability": "score",
    "confidence": "score",
    "rank": "place",
}
_NOT_IN_VERSION = ("group", "fold", "time", "label_time")
LABEL_ORDER = ("labels", "predictions", "features")


@dataclass
class InputPlan:
    fields: dict[str, Field] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)
    where: Rule | None = None
    repeats: bool = False
    """Whether an id rightly has several rows."""
    settled_by: Sequence[OutputColumn] = ()
    """The outputs by which the best of one key's rows stands."""
    shown: dict[str, str] = field(default_factory=dict)
    """The aliases of the columns of `show` that it supplies. They are no fields, so no row is judged by them."""

    def aliases(self, *parts: Part) -> list[str]:
        return [alias for alias, field in self.fields.items() if field.part in parts]

    @property
    def outputs(self) -> list[OutputColumn]:
        return [field.output for field in self.fields.values() if field.output]


@dataclass
class DatasetPlan:
    name: str
    role: Role
    window: Window | None
    column_names: dict[str, list[str]]
    inputs: dict[str, InputPlan] = field(default_factory=dict)
    """Empty where the window has no logs."""
    slots: list[str] = field(default_factory=list)
    """The models, where each has columns of its own."""
    has_id: bool = True
    default_label: str | float | None = None
    """A class or a number. None too where there is no file of labels tonight, since then nobody has looked."""
    names_unlabelled: bool = True
    """Whether the ids of unlabelled examples are wanted as text."""
    late: dict[str, Value] = field(default_factory=dict)
    """Worked out after the join, since they need more than the predictions. `keep` is the dataset's `where`."""
    roots: dict[FileColumn, str] = field(default_factory=dict)
    """The aliases of the columns that those are made of."""
    gaps: list[tuple[str, str]] = field(default_factory=list)
    """A column and a file that lacks it, while other files of the input have it."""
    categorised: pl.DataFrame | None = None
    """The rows of the files of `mistakes --sample` among its tags."""
    only_sheets_weigh: bool = False
    """Whether its `sample_weight` is only in files of `boresight sample`."""
    measures: MeasuresPlan = field(default_factory=MeasuresPlan)

    def layer_of(self, model: str) -> int:
        """What the staged rows that have this model's own columns hold in `model`."""
        slot = self.slots.index(model)
        return next(
            reading.layer for reading in self.inputs["predictions"].readings if slot in reading.outputs
        )

    @property
    def ids_from(self) -> str | None:
        """The input whose ids are kept as text. Labels have them once, and predictions once for each model."""
        if not self.has_id:
            return None
        if self.names_unlabelled or self.default_label is not None:  # a default label has no row
            return "predictions"
        return "labels" if "labels" in self.inputs else "predictions"

    @property
    def labels_from(self) -> str | None:
        """The input that holds the truth."""
        return next((name for name, input in self.inputs.items() if "actual" in input.fields), None)

    @property
    def defaulted_input(self) -> str | None:
        """The input whose absent rows stand for `default_label`. A row that is quarantined is not absent."""
        return (
            self.labels_from if self.default_label is not None and self.labels_from != "predictions" else None
        )

    @property
    def shown(self) -> list[str]:
        """Those of the columns of `show` that it has."""
        return [name for input in self.inputs.values() for name in input.shown]

    @property
    def reviews_name_models(self) -> bool:
        """Whether each row of its reviews is of one model."""
        return "reviews" in self.inputs and any(reading.model for reading in self.inputs["reviews"].readings)

    @property
    def weights(self) -> list[str]:
        """Its columns of weights."""
        return [alias for alias in ("weight", "sample_weight") if alias in self.aliases]

    @property
    def aliases(self) -> set[str]:
        return {alias for input in self.inputs.values() for alias in input.fields} | self.late.keys()


class Builder:
    def __init__(
        self, catalog: Catalog, task: Task, attributes: Attributes, formulas: Sequence[Formula] = ()
    ) -> None:
        self.catalog, self.task, self.attributes, self.formulas = catalog, task, attributes, formulas
        names = {input: catalog.newest_names(input) for input in catalog.layouts}
        self.plan = DatasetPlan(catalog.name, catalog.config.role(catalog.name), catalog.window, names)
        self.values: dict[str, dict[str, Value]] = {
            input: {} for input, found in catalog.layouts.items() if found
        }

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
        self.plan.inputs = {input: InputPlan() for input in self.values}
        ids = self._ids()
        self._named_columns()
        if self.plan.labels_from:
            self.plan.default_label = default
        facts = {*self.attributes.segments.values(), *self.attributes.rule_tags.values()}
        for alias, value in attributes.items():
            if value:
                self._carry(alias, value, "fact" if alias in facts else "feature")
        self._where()
        self.plan.slots = sorted({model for file in files if file.model is None for model in file.outputs})
        if self.plan.slots and any(file.model is not None for file in files):
            raise BoresightError(
                f"datasets.{self.plan.name}.predictions: some paths name the model with {{model}} and some do not. "
                "Use it in all of them, or in none."
            )
        self._measures(files)
        for input, plan in self.plan.inputs.items():
            plan.repeats = input == "tags" or bool(plan.aliases("key"))
            for number, layout in enumerate(self.catalog.layouts[input]):
                reading = Reading(layout, self._needed(ids, layout), self._values(input, layout))
                if input == "predictions":
                    reading = self._with_outputs(reading, files, number, classes)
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
            self._carry(alias, column, "feature")

    def _people(self, models: Sequence[str], names_models: bool) -> None:
        """Where there are no labels, a `sample_weight` beside the human values is theirs, and not the examples'."""
        own, measures = self.plan.measures, self.task.measures
        owner = next((input for input, values in self.values.items() if "sample_weight" in values), None)
        weighs = bool(owner and not self.plan.labels_from and weighs_reviews(self.catalog, measures, owner))
        if owner and weighs:
            del self.values[owner]["sample_weight"], self.plan.inputs[owner].fields["sample_weight"]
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

    def _ids(self) -> tuple[Value, ...]:
        """There may be none where one input holds everything, and each of its rows is an example."""
        catalog, key = self.catalog, self.task.id_key
        names = catalog.all_named(key)
        ids = [catalog.value(name, "id") for name in names]
        if (
            not any(ids)
            and len(catalog.layouts) == 1
            and not getattr(catalog.columns, key)
            and not self.task.row_keys
        ):
            self.plan.has_id = False
            return ()
        if None in ids:
            fix = f"Name it with {key} under [columns]."
            raise catalog.missing_value(names[ids.index(None)], "identifies the examples", fix)
        return tuple(filter(None, ids))

    def _named_columns(self) -> None:
        """Stages the columns of the task's schema, but for ids and outputs."""
        labelled = self._label(self.task.label) if self.task.label else None
        labels_from = [labelled] if labelled else []
        for key in ("weight", "sample_weight"):
            self._stage(key, "fact", [*labels_from, *FACT_ORDER])
        if labelled == "labels" and any(map(is_sheet, self.catalog.layouts["labels"])):
            self._sheets()
        self._stage("group", "fact", FACT_ORDER)
        self._stage("fold", "fact", FACT_ORDER)
        tagged = self._stage("tag", "fact", ["tags"] if "tags" in self.catalog.layouts else FACT_ORDER)
        if "tags" in self.values and not tagged:
            raise self._absent("tag", "holds the tags", "Name it with tag under [columns].", "tags")
        timed = self._stage("time", "time", ["predictions"])
        if self.plan.window and not timed and not is_dated(self.catalog.dataset.predictions):
            raise BoresightError(
                f"datasets.{self.plan.name} has a window, but nothing tells the day of a prediction. Put {{date}} in "
                "the path of its predictions, or name one of their columns with time under [columns]."
            )
        if labels_from:
            self._stage("label_time", "time", labels_from)
            self._annotator(labels_from[0])
        for key in self.task.row_keys:
            for input in ("predictions", *labels_from):
                if not self._stage(key, "key", [input]) and key not in ALIASES:
                    raise self._absent(key, f"names the {key}", f"Name it with {key} under [columns].", input)

    def _sheets(self) -> None:
        """The files of `boresight sample` are read with their weights, whether or not the config names those."""
        weight = FileColumn(self.catalog.columns.sample_weight or "sample_weight", "number")
        for input, values in self.values.items():
            values.pop("sample_weight", None)
            self.plan.inputs[input].fields.pop("sample_weight", None)
        field = Field(weight.name, "number", "fact", self.task.schema["sample_weight"], in_version=True)
        self._add("labels", "sample_weight", weight, field)
        self._add("labels", "stratum", FileColumn(MARK, "text"), Field(MARK, "text", "fact", Expect("text")))
        others = (layout for layout in self.catalog.layouts["labels"] if not is_sheet(layout))
        self.plan.only_sheets_weigh = not any(self._names_weights(layout) for layout in others)

    def _names_weights(self, layout: Layout) -> bool:
        name = self.catalog.columns.sample_weight
        return name is not None and fold(name) in layout.positions

    def _annotator(self, input: str) -> None:
        """With annotators, the rows of one id need not agree on the label."""
        if not self._stage("annotator", "key", [input]):
            return
        fields = self.plan.inputs[input].fields
        if not self.plan.has_id:
            why = "tells whose labels are of one example"
            raise self.catalog.missing_value("id", why, "Name it with id under [columns].")
        if fields["actual"].expect.holds not in ("class", "number"):
            raise BoresightError("columns.annotator needs a label that is one class or one number.")
        fields["actual"] = replace(fields["actual"], part="grade")

    def _label(self, key: str) -> str | None:
        """Stages the truth, and returns the input that has it."""
        catalog, name = self.catalog, self.catalog.named(key) or key
        has_own_input = "labels" in catalog.layouts
        inputs = ["labels"] if has_own_input else list(LABEL_ORDER)
        if output := catalog.output_in(name):
            inputs = [input for input in inputs if not catalog.shares_files(input, "predictions")]
        owner = self._stage(key, self.task.label_part, inputs)
        needs_labels = self.plan.role in ("train_dev", "dev", "test") or catalog.dataset.default_label
        expected = "labels" in self.values if has_own_input else needs_labels
        if expected and not owner:
            if output and inputs != ["labels"]:
                raise BoresightError(
                    f"In dataset {catalog.name!r}, {name!r} would be both the truth and columns.{output}, so a "
                    f"model would be judged against itself. Name another column with {key} or {output} under "
                    "[columns], or give the dataset a `labels` file of its own."
                )
            fix = f"Name it with {key} under [columns], or give the dataset a `labels` file."
            raise self._absent(key, "holds the truth", fix, "labels")
        return owner

    def _stage(self, key: str, part: Part, inputs: Sequence[str]) -> str | None:
        """Stages a column of `[columns]` from the first of these inputs that has it, and returns that input."""
        name, expect = self.catalog.named(key), self.task.schema[key]
        if expect.needed == "in a window" and self.plan.window:
            expect = expect._replace(needed="always")
        value = self.catalog.value(name, kind_of(expect)) if name else None
        owner = self.catalog.owner(value, inputs) if value else None
        if name and value and owner:
            alias = "actual" if key == self.task.label else ALIASES.get(key, key)
            self._add(
                owner, alias, value, Field(name, kind_of(expect), part, expect, key not in _NOT_IN_VERSION)
            )
        return owner

    def _absent(self, key: str, why: str, fix: str, input: str) -> BoresightError:
        name, layouts = self.catalog.named(key) or key, self.catalog.layouts.get(input)
        if layouts:
            return self.catalog.missing(name, why, fix, layouts[0])
        return self.catalog.missing_value(name, why, fix)

    def _add(self, input: str, alias: str, value: Value, field: Field) -> None:
        self.plan.inputs[input].fields[alias] = field
        self.values[input][alias] = value

    def _carry(self, alias: str, value: Value, part: Part) -> None:
        """A rule over another input waits for the join, where an example without a row there has nulls."""
        owners = {self.catalog.owner(root) for root in value.roots()}
        if isinstance(value, FileColumn) or owners <= {"predictions"}:
            assert value.kind
            self._add(
                next(filter(None, owners), "predictions"), alias, value, Field(value.name, value.kind, part)
            )
        else:
            self._defer(alias, value, part)

    def _defer(self, alias: str, value: Value, part: Part) -> None:
        self.plan.late[alias] = value
        for root in value.roots():
            if root not in self.plan.roots:
                self.plan.roots[root] = f"c_{len(self.plan.roots)}"
                self._carry(self.plan.roots[root], root, part)

    def _where(self) -> None:
        """A condition on the predictions sifts their rows, if the task agrees, and one on annotators their labels.

        Any other sifts examples, as a file of `splits` does.
        """
        catalog, key = self.catalog, f"datasets.{self.plan.name}.where"
        conditions = []
        if where := catalog.dataset.where:
            if not (rule := catalog.rule(key, where, "boolean")):
                raise catalog.missing_in_rule(key, where)
            if not self._sifts_rows(rule):
                conditions.append(where)
        if "split" in catalog.headers.get("splits", ()):
            conditions.append("split = '{}'".format(self.plan.name.replace("'", "''")))
        elif catalog.dataset.splits and "fold" not in catalog.headers.get("splits", ()):
            raise BoresightError(
                f"datasets.{self.plan.name}.splits has no column `split` or `fold`. Name a file of `boresight split`."
            )
        text = " and ".join(f"({each}\n)" if len(conditions) > 1 else each for each in conditions)
        if text and (rule := catalog.rule(key, text, "boolean")):
            self._defer("keep", rule, "fact")

    def _sifts_rows(self, rule: Rule) -> bool:
        """Gives the rule to the input whose rows it sifts, if there is one."""
        catalog = self.catalog
        columns = {fold(root.name) for root in rule.roots()}
        keys = {key for key in self.task.schema if columns & set(map(fold, catalog.all_named(key)))}
        sifted = "predictions" if self.task.where_sifts_rows(keys) else None
        if "annotator" in keys and "annotator" in self.plan.aliases:
            sifted = self.plan.labels_from
        if sifted and catalog.owner(rule, [sifted]):
            self.plan.inputs[sifted].where = rule
            for layout in catalog.layouts[sifted]:
                self._needed([rule], layout)
            return True
        return False

    def _needed(self, values: Sequence[Value], layout: Layout) -> tuple[Value, ...]:
        """The values, once it is sure that the file has them."""
        for root in (root for value in values for root in value.roots()):
            if not has(layout, root):
                fix = "Mend the file, or give the column the same name in every file of the dataset."
                raise self.catalog.missing(root.name, "every file needs", fix, layout)
        return tuple(values)

    def _values(self, input: str, layout: Layout) -> dict[str, Value]:
        """Those of the input's values that one file has."""
        values, fields = self.values[input], self.plan.inputs[input].fields
        if "stratum" in values and not is_sheet(layout):
            values = {alias: value for alias, value in values.items() if alias != "stratum"}
            if not self._names_weights(layout):
                values["sample_weight"] = ONCE
        elif "stratum" in values and "label_time" in values and not has(layout, values["label_time"]):
            values = {alias: value for alias, value in values.items() if alias != "label_time"}
        vital = [alias for alias in values if fields[alias].expect.needed in ("always", "with a label")]
        vital += {"labels": ["actual"] if self.task.label else [], "tags": ["tagset"]}.get(input, [])
        self._needed([values[alias] for alias in vital], layout)
        self.plan.gaps += [(v.name, layout.source.name) for v in values.values() if not has(layout, v)]
        return {alias: value for alias, value in values.items() if has(layout, value)}

    def _with_outputs(
        self, reading: Reading, files: Sequence[FileOutputs], number: int, classes: Sequence[str]
    ) -> Reading:
        """A predictions file's reading, with its models' outputs."""
        file, values, slots = files[number], dict(reading.values), {}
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
        apart = file.model is None and _disjoint({frozenset(other.outputs) for other in files})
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
