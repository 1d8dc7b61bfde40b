"""How one dataset's files become staged rows: which input supplies each column, under which alias."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...checks.schemas import Values
from ..config import Role
from ..errors import BoresightError
from ..inputs.classes import class_key, code
from ..inputs.read import Kind, Layout, fold
from ..inputs.rules import FileColumn, Rule, Value
from ..inputs.spec import Field, Part, Reading
from ..tasks import Task
from .catalog import FACT_ORDER, Catalog, has
from .outputs import FileOutputs, Outputs
from .window import Window, is_dated

OUTPUT_ALIASES = {"prediction": "predicted", "score": "score", "probability": "score", "rank": "place"}
LABEL_ORDER = ("labels", "predictions", "features")


@dataclass
class InputPlan:
    fields: dict[str, Field] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)
    where: Rule | None = None
    repeats: bool = False
    """Whether an id rightly has several rows."""

    def aliases(self, *parts: Part) -> list[str]:
        return [alias for alias, one in self.fields.items() if one.part in parts]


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
    names_unlabelled: bool = True
    """Whether the ids of unlabelled examples are wanted as text."""
    late: dict[str, Value] = field(default_factory=dict)
    """Worked out after the join, since they need more than the predictions. `keep` is the dataset's `where`."""
    roots: dict[FileColumn, str] = field(default_factory=dict)
    """The aliases of the columns that those are made of."""
    gaps: list[tuple[str, str]] = field(default_factory=list)
    """A column and a file that lacks it, while other files of the input have it."""

    @property
    def ids_from(self) -> str | None:
        """The input whose ids are kept as text. Labels have them once, and predictions once for each model."""
        if not self.has_id:
            return None
        return "labels" if "labels" in self.inputs and not self.names_unlabelled else "predictions"

    @property
    def aliases(self) -> set[str]:
        return {alias for input in self.inputs.values() for alias in input.fields} | self.late.keys()


class Builder:
    def __init__(self, catalog: Catalog, task: Task) -> None:
        self.catalog, self.task = catalog, task
        names = {input: catalog.newest_names(input) for input in catalog.layouts}
        self.plan = DatasetPlan(catalog.name, catalog.config.role(catalog.name), catalog.window, names)
        self.values: dict[str, dict[str, Value]] = {
            input: {} for input, found in catalog.layouts.items() if found
        }

    def build(
        self, outputs: Sequence[FileOutputs], classes: Sequence[str], attributes: Mapping[str, Value | None]
    ) -> DatasetPlan:
        """`outputs` has an entry for each predictions file; `classes` are those with a probability column."""
        if not outputs:
            return self.plan
        self.plan.inputs = {input: InputPlan() for input in self.values}
        ids = self._ids()
        self._roles()
        for alias, value in attributes.items():
            if value:
                self._carry(alias, value, "feature" if alias.startswith("f_") else "fact")
        self._where()
        self.plan.slots = sorted({model for one in outputs if one.model is None for model in one.outputs})
        if self.plan.slots and any(one.model is not None for one in outputs):
            raise BoresightError(
                f"datasets.{self.plan.name}.predictions: some paths name the model with {{model}} and some do not. "
                "Use it in all of them, or in none."
            )
        for input, plan in self.plan.inputs.items():
            plan.repeats = input == "tags" or "item" in plan.fields
            for number, layout in enumerate(self.catalog.layouts[input]):
                reading = Reading(layout, self._needed(ids, layout), self._values(input, layout))
                plan.readings.append(
                    self._with(reading, outputs, number, classes) if input == "predictions" else reading
                )
        predictions = self.plan.inputs["predictions"]
        models = {(reading.model, reading.layer) for reading in predictions.readings}
        predictions.repeats |= len(models) > 1 or isinstance(models.pop()[0], FileColumn | Rule)
        if (
            predictions.repeats
            and not self.plan.slots
            and self.plan.has_id
            and len(self.catalog.config.models or ()) != 1
        ):
            self._refuse_segments_of_rows(attributes, predictions.readings)
        return self.plan

    def _refuse_segments_of_rows(
        self, attributes: Mapping[str, Value | None], readings: Sequence[Reading]
    ) -> None:
        """The rows of one id would disagree on such a segment, and all be quarantined."""
        fields = self.plan.inputs["predictions"].fields
        models = {reading.model for reading in readings}
        of_rows = {fold(field.name) for field in fields.values() if field.part in ("output", "key")}
        of_rows |= {fold(model.name) for model in models if isinstance(model, FileColumn)}
        for value in (value for alias, value in attributes.items() if value and alias.startswith("seg_")):
            for root in (root for root in value.roots() if fold(root.name) in of_rows):
                raise BoresightError(
                    f"segments: {root.name!r} names a model or an item, or holds a model's output, so one example has "
                    "several values of it. Slice by what describes the example; every model is measured apart already."
                )

    def _ids(self) -> tuple[Value, ...]:
        catalog, key = self.catalog, "query" if self.task.ranks_items else "id"
        names = [catalog.columns.query or key] if self.task.ranks_items else catalog.columns.id or [key]
        ids = [catalog.value(name, "id") for name in names]
        if not any(ids) and len(catalog.layouts) == 1 and not getattr(catalog.columns, key) and key == "id":
            self.plan.has_id = False
            return ()
        if None in ids:
            fix = f"Name it with {key} under [columns]."
            raise catalog.missing_value(names[ids.index(None)], "identifies the examples", fix)
        return tuple(filter(None, ids))

    def _roles(self) -> None:
        catalog, task = self.catalog, self.task
        given = ["labels"] if "labels" in catalog.layouts else LABEL_ORDER
        label = Field("", "number", "grade" if task.ranks_items else "fact", "number")
        label = Field("", "text", "fact", coded="class") if task.has_classes else label
        labelled = self._role(task.label, "actual", label, given)
        expected = "labels" in self.values or (given != ["labels"] and self.plan.role in ("dev", "test"))
        if not labelled and expected:
            fix = f"Name it with {task.label} under [columns], or give the dataset a `labels` file."
            raise self._absent(task.label, "holds the truth", fix, "labels")
        weight_order = [*filter(None, [labelled]), *FACT_ORDER]
        for key in ("weight", "sample_weight"):
            self._role(key, key, Field("", "number", "fact", "weight"), weight_order)
        self._role("group", "grp", Field("", "id", "fact", required=True))
        self._role("fold", "fold", Field("", "text", "fact", required=True))
        tagged = self._role(
            "tag",
            "tagset",
            Field("", "tags", "fact", coded="tags"),
            ["tags"] if "tags" in catalog.layouts else FACT_ORDER,
        )
        if "tags" in self.values and not tagged:
            raise self._absent("tag", "holds the tags", "Name it with tag under [columns].", "tags")
        self._times(labelled)
        if task.ranks_items:
            for input in ("predictions", *filter(None, [labelled])):
                if not self._role("item", "item", Field("", "id", "key", required=True), [input]):
                    raise self._absent("item", "names the item", "Name it with item under [columns].", input)

    def _times(self, labelled: str | None) -> None:
        windowed = self.plan.window is not None
        timed = self._role("time", "time", Field("", "time", "time", required=windowed), ["predictions"])
        if windowed and not timed and not is_dated(self.catalog.dataset.predictions):
            raise BoresightError(
                f"datasets.{self.plan.name} has a window, but nothing tells the day of a prediction. Put {{date}} in "
                "the path of its predictions, or name one of their columns with time under [columns]."
            )
        if labelled:
            self._role("label_time", "label_time", Field("", "time", "time"), [labelled])

    def _role(self, key: str, alias: str, like: Field, order: Sequence[str] = FACT_ORDER) -> str | None:
        """Stages a column of `[columns]`, and returns the input that has it."""
        name = self.catalog.named(key)
        value = self.catalog.value(name, like.kind) if name else None
        owner = self.catalog.owner(value, order) if value else None
        if name and value and owner:
            defines = like.part != "time" and key not in ("group", "fold")
            self._add(
                owner,
                alias,
                value,
                Field(name, like.kind, like.part, like.values, like.required, like.coded, defines),
            )
        return owner

    def _absent(self, key: str, why: str, fix: str, input: str) -> BoresightError:
        name, layouts = self.catalog.named(key) or key, self.catalog.layouts.get(input)
        return (
            self.catalog.missing(name, why, fix, layouts[0])
            if layouts
            else self.catalog.missing_value(name, why, fix)
        )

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
        """A condition on the predictions sifts their rows. Any other sifts examples, and so does one on a query."""
        catalog, key = self.catalog, f"datasets.{self.plan.name}.where"
        if not catalog.dataset.where:
            return
        if not (rule := catalog.rule(key, catalog.dataset.where, "boolean")):
            raise catalog.missing_in_rule(key, catalog.dataset.where)
        of_items = {fold(catalog.named(key) or "") for key in ("item", "score", "rank", "model")}
        on_query = self.task.ranks_items and not of_items & {fold(root.name) for root in rule.roots()}
        if catalog.owner(rule, ["predictions"]) and not on_query:
            self.plan.inputs["predictions"].where = rule
            for layout in catalog.layouts["predictions"]:
                self._needed([rule], layout)
        else:
            self._defer("keep", rule, "fact")

    def _needed(self, values: Iterable[Value], layout: Layout) -> tuple[Value, ...]:
        for root in (root for value in values for root in value.roots() if not has(layout, root)):
            fix = "Mend the file, or give the column the same name in every file of the dataset."
            raise self.catalog.missing(root.name, "every file needs", fix, layout)
        return tuple(values)

    def _values(self, input: str, layout: Layout) -> dict[str, Value]:
        values, fields = self.values[input], self.plan.inputs[input].fields
        vital = [a for a in values if fields[a].required or a in ("weight", "sample_weight")]
        vital += {"labels": ["actual"], "tags": ["tagset"]}.get(input, [])
        self._needed([values[alias] for alias in vital], layout)
        self.plan.gaps += [(v.name, layout.source.name) for v in values.values() if not has(layout, v)]
        return {alias: value for alias, value in values.items() if has(layout, value)}

    def _with(
        self, reading: Reading, files: Sequence[FileOutputs], number: int, classes: Sequence[str]
    ) -> Reading:
        """A predictions file's reading, with its models' outputs."""
        file = files[number]
        slots = {self.plan.slots.index(model) if model else 0: one for model, one in file.outputs.items()}
        values = dict(reading.values)
        for slot, outputs in slots.items():
            values |= self._outputs(slot, outputs, classes)
        # Files with different models are parts of one row. Files that share a model are rivals for it.
        apart = file.model is None and _disjoint({frozenset(one.outputs) for one in files})
        layer = code(min(file.outputs)) if apart else 0
        return Reading(reading.layout, reading.ids, values, file.model, layer, tuple(slots))

    def _outputs(self, slot: int, outputs: Outputs, classes: Sequence[str]) -> dict[str, Value]:
        fields, values = self.plan.inputs["predictions"].fields, {}

        def declare(alias: str, name: str, kind: Kind, is_probability: bool = False) -> None:
            checked: Values = "any" if kind == "text" else "probability" if is_probability else "number"
            fields[alias] = Field(
                name, kind, "output", checked, coded="class" if kind == "text" else None, defines=True
            )

        for key, value in outputs.values.items():
            values[alias := f"{OUTPUT_ALIASES[key]}_{slot}"] = value
            assert value.kind
            declare(alias, value.name, value.kind, key == "probability")
        positions = {class_key(name): position for position, name in enumerate(classes)}
        for position, value in sorted(
            (positions[class_key(name)], v) for name, v in outputs.by_class.items()
        ):
            values[alias := f"p_{position}_{slot}"] = value
            declare(alias, value.name, "number", is_probability=True)
        if outputs.by_class:
            declare(f"predicted_{slot}", "prediction", "text")
            declare(f"squares_{slot}", "probabilities", "number")
        return values


def _disjoint(sets: set[frozenset[str]]) -> bool:
    return sum(map(len, sets)) == len(frozenset().union(*sets))
