"""Which of a dataset's inputs supplies each column that is no model's output."""

from collections.abc import Sequence
from dataclasses import replace

from ...checks.valid_rows import Expect
from ..errors import BoresightError
from ..inputs.read import Kind, Layout, fold
from ..inputs.rules import Ahead, FileColumn, Rule, Value
from ..inputs.spec import Field, Part, kind_of
from ..tasks import Task
from .catalog import FACT_ORDER, Catalog, has
from .dataset import ALIASES, DatasetPlan
from .sheets import MARK, ONCE, is_sheet
from .window import is_dated

_NOT_IN_VERSION = ("group", "fold", "time", "label_time")
LABEL_ORDER = ("labels", "predictions", "features")


class Supply:
    """Declares columns in a plan, and keeps where each input's files have them."""

    def __init__(self, catalog: Catalog, task: Task, plan: DatasetPlan) -> None:
        self.catalog, self.task, self.plan = catalog, task, plan
        self.values: dict[str, dict[str, Value]] = {
            input: {} for input, found in catalog.layouts.items() if found
        }

    def ids(self) -> tuple[Value, ...]:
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

    def add_named(self) -> None:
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

    def carry(self, alias: str, value: Value, part: Part) -> None:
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
        if input := self._input_with_text(value):
            self.plan.late[alias] = self._ahead(input, value, part)
            return
        self.plan.late[alias] = value
        for root in value.roots():
            if root not in self.plan.roots:
                self.plan.roots[root] = f"c_{len(self.plan.roots)}"
                self.carry(self.plan.roots[root], root, part)

    def _input_with_text(self, value: Value) -> str | None:
        """The input with a row for each example that has all of a value's columns, if one of them is free text."""
        input, *others = {self.catalog.owner(root) for root in value.roots()} or {None}
        if others or input not in ("features", "labels") or self.plan.inputs[input].aliases("key"):
            return None
        names = (root.name for root in value.roots())
        return input if self.catalog.kinds.are_free_text([self.catalog.layouts[input]], names) else None

    def _ahead(self, input: str, value: Value, part: Part) -> Ahead:
        """Stages the value in place of its columns, since the join would hold all of their text."""
        assert value.kind
        has_row = Rule(value.name, "cell is null", (("cell", next(value.roots())),), "boolean")  # never null

        def staged(own: Value, kind: Kind) -> FileColumn:
            alias = f"c_{len(self.plan.roots)}"
            column = FileColumn(f"{value.name} ({alias})", kind)
            self.plan.roots[column] = alias
            self._add(input, alias, own, Field(value.name, kind, part))
            return column

        return Ahead(value, staged(value, value.kind), staged(has_row, "boolean"))

    def add_where(self) -> None:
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
                self.needed([rule], layout)
            return True
        return False

    def needed(self, values: Sequence[Value], layout: Layout) -> tuple[Value, ...]:
        """The values, once it is sure that the file has them."""
        for root in (root for value in values for root in value.roots()):
            if not has(layout, root):
                fix = "Mend the file, or give the column the same name in every file of the dataset."
                raise self.catalog.missing(root.name, "every file needs", fix, layout)
        return tuple(values)

    def of_file(self, input: str, layout: Layout) -> dict[str, Value]:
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
        self.needed([values[alias] for alias in vital], layout)
        self.plan.gaps += [(v.name, layout.source.name) for v in values.values() if not has(layout, v)]
        return {alias: value for alias, value in values.items() if has(layout, value)}
