"""Where a dataset's files hold each measure: a column, or an expression over several."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...checks import quality
from ...checks.findings import Finding
from ..config import TRAINING, Config
from ..errors import BoresightError
from ..inputs.read import Kind, fold
from ..inputs.rules import FileColumn, Value, parse
from ..measure.measures import Measure
from ..measure.metrics import lookup
from ..measure.of_measures import metrics_of_measure
from ..tasks import Task
from .catalog import Catalog
from .review_files import MODEL, fits
from .reviews import Reviewed

_STAND_IN = "__model__"
"""For `{model}`, while an expression is parsed."""
_KINDS_OF_CLASSES: tuple[Kind, ...] = ("text", "number", "boolean")


@dataclass(frozen=True)
class Answer(FileColumn):
    """The label or a model's output as the metrics see it, whichever columns it came from."""

    key: Literal["label", "prediction", "score"]


@dataclass
class MeasuresPlan:
    """How one dataset's measures are worked out."""

    values: dict[str, dict[int, Value]] = field(default_factory=dict)
    """By model, or under the empty name for all; then by the measure's number. Without those that it lacks."""
    of_rows: dict[FileColumn, str] = field(default_factory=dict)
    """The aliases of the columns that those are made of, in the predictions."""
    of_examples: dict[FileColumn, str] = field(default_factory=dict)
    """The same in the other inputs."""
    using_label: set[int] = field(default_factory=set)
    people: dict[str, dict[str, Value]] = field(default_factory=dict)
    """By model as `values` are: the human values and their weights, by the column that each becomes."""
    of_reviews: dict[FileColumn, str] = field(default_factory=dict)
    """The aliases of the columns that those take from the files of reviews."""
    weighs_reviews: bool = False
    """Whether the reviews have a `sample_weight`."""

    def read(self, catalog: Catalog, value: Value) -> None:
        """Gives an alias to each column that the value is made of."""
        for root in value.roots():
            if isinstance(root, Reviewed):
                self.of_reviews.setdefault(root, f"review_{len(self.of_reviews)}")
            elif not isinstance(root, Answer):
                aliases = self.of_rows if catalog.owner(root, ["predictions"]) else self.of_examples
                aliases.setdefault(root, f"part_{len(self.of_rows) + len(self.of_examples)}")

    def has(self, number: int) -> bool:
        """Whether the dataset has the columns of this measure, for some model."""
        return any(number in own for own in self.values.values())


@dataclass(frozen=True)
class Formula:
    """A measure's `value`, once it is known to be a column or an expression."""

    measure: Measure
    text: str
    is_column: bool

    @property
    def key(self) -> str:
        return f"measures.{self.measure.name}"

    @property
    def names(self) -> list[str]:
        """The columns that it reads, some with `{model}`."""
        if self.is_column:
            return [self.text]
        roots = parse(self.key, self.text.replace(MODEL, _STAND_IN)).meta.root_names()
        return [name.replace(_STAND_IN, MODEL) for name in dict.fromkeys(roots)]

    def value(self, catalog: Catalog, task: Task, model: str) -> Value | None:
        """For one model; None where the dataset lacks a column."""
        if self.is_column and not _answers(catalog, task, self.text):
            return catalog.value(self.text.replace(MODEL, model), "grade")
        meanings: dict[str, str | Sequence[Value]] = {
            name.replace(MODEL, _STAND_IN): _answers(catalog, task, name) or name.replace(MODEL, model)
            for name in self.names
        }
        text = '"{}"'.format(self.text.replace('"', '""')) if self.is_column else self.text
        return catalog.rule(self.key, text.replace(MODEL, _STAND_IN), "grade", meanings=meanings)


def refuse_clashing_names(measures: Sequence[Measure]) -> None:
    taken: dict[str, str] = {}
    for measure in measures:
        for metric in metrics_of_measure(measure):
            if lookup(metric.name):
                raise BoresightError(
                    f"measures.{measure.name}: {metric.name!r} is the name of a built-in metric. Give the measure "
                    f'another name, and name its column with value = "{measure.name}".'
                )
            if metric.name.lower() in taken:
                raise BoresightError(
                    f"measures.{measure.name}: {metric.name!r} is also a metric of measures."
                    f"{taken[metric.name.lower()]}. Case does not tell names apart. Rename one."
                )
            taken[metric.name.lower()] = measure.name


def formulas_of(config: Config, task: Task, catalogs: Sequence[Catalog]) -> list[Formula]:
    """A `value` that some dataset has as a column is one, even if it could be read as SQL, as `judge-2` can."""
    columns = [*config.derive, *(name for catalog in catalogs for name in catalog.names())]
    formulas = []
    for measure in task.measures:
        text = config.measures[measure.name].value
        is_column = not text or any(fits(text, name) for name in columns)
        formulas.append(Formula(measure, text or measure.name, is_column))
    return formulas


def columns_of_measures(formulas: Sequence[Formula], catalogs: Sequence[Catalog]) -> set[str]:
    """The folded names of the predictions' columns that are measures as they stand, and so are outputs."""
    patterns = [formula.text for formula in formulas if formula.is_column and formula.text != MODEL]
    names = {name for catalog in catalogs for name in catalog.names("predictions")}
    found = {fold(name) for name in names if any(fits(pattern, name) for pattern in patterns)}
    for catalog in catalogs:  # people's values are no features, whichever input has them
        humans = [own.human for own in catalog.config.measures.values() if own.human not in (None, MODEL)]
        found |= {
            fold(name) for name in catalog.names() if any(human and fits(human, name) for human in humans)
        }
    return found


def _answers(catalog: Catalog, task: Task, name: str) -> list[Value]:
    """The ways to read a name that stands for the label or an output. A column with another use keeps its name."""
    for key in ("label", "prediction", "score", "probability"):
        if key not in task.answers:
            continue
        is_named = fold(name) == fold(catalog.named(key) or "")
        if is_named or (fold(name) == key and catalog.value(name, "text") is None):
            kinds = _KINDS_OF_CLASSES if task.schema[key].holds == "class" else ("number",)
            return [Answer(name, kind, "score" if key == "probability" else key) for kind in kinds]
    return []


def measures_plan(
    catalog: Catalog, task: Task, formulas: Sequence[Formula], models: Sequence[str], has_labels: bool
) -> MeasuresPlan:
    """`models` are those that have columns or files of their own, and the empty name for any others."""
    plan, truth = MeasuresPlan(), _truth(catalog, task)
    for model in models:
        plan.values[model] = {}
        for formula in formulas:
            if not (value := formula.value(catalog, task, model)):
                continue
            roots = list(value.roots())
            if any(
                root.key == "label" if isinstance(root, Answer) else fold(root.name) in truth
                for root in roots
            ):
                plan.using_label.add(formula.measure.number)
                if not has_labels:
                    continue
            plan.values[model][formula.measure.number] = value
            plan.read(catalog, value)
    return plan


def _truth(catalog: Catalog, task: Task) -> set[str]:
    """The folded names of the columns that the label is made of."""
    name = catalog.named(task.label) if task.label else None
    value = catalog.value(name, "text") if name else None
    return {fold(root.name) for root in value.roots()} if value else set()


def refuse_shared_columns(formulas: Sequence[Formula], plan: MeasuresPlan) -> None:
    """Where each model has columns of its own, a measure must read one of them."""
    for formula in formulas:
        values = [
            own[formula.measure.number] for own in plan.values.values() if formula.measure.number in own
        ]
        roots = [root for value in values for root in value.roots()]
        is_of_outputs = any(isinstance(root, Answer) and root.key != "label" for root in roots)
        if len(values) > 1 and len(set(values)) == 1 and not is_of_outputs:
            columns = [root.name for root in roots if not isinstance(root, Answer)]
            example = f'value = "{columns[0] if columns else "latency"}_{{model}}"'
            raise BoresightError(
                f"{formula.key} is the same for every model, though each has columns of its own. Put {{model}} in "
                f"its value, as in {example}."
            )


def refuse_absent_measures(
    formulas: Sequence[Formula], plans: Mapping[str, MeasuresPlan], catalogs: Sequence[Catalog], task: Task
) -> None:
    """Raises for a measure that no dataset has."""
    for formula in formulas:
        number = formula.measure.number
        if any(plan.has(number) for plan in plans.values()):
            continue
        if any(number in plan.using_label for plan in plans.values()):
            continue
        catalog = catalogs[0]
        model = next(iter(plans[catalog.name].values), "")
        names = [
            name.replace(MODEL, model or MODEL) for name in formula.names if not _answers(catalog, task, name)
        ]
        name = next(name for name in names if catalog.value(name, None) is None)
        fix = "Name its column, or an expression, with `value`. Text in an expression takes 'single quotes'."
        if MODEL in name:
            fix = "Where a column names the model, leave {model} out of `value`."
        raise catalog.missing_value(name, f"{formula.key} needs", fix)


def ungated(config: Config, task: Task, plans: Mapping[str, MeasuresPlan]) -> Iterator[Finding]:
    """A gate passes over a dataset that lacks its measure's columns. That is news, unless they come with labels."""
    for name, plan in plans.items():
        gates = [
            gate
            for gate in config.gates
            if (fold(gate.dataset) == fold(name) if gate.dataset else config.role(name) not in TRAINING)
        ]
        gated = {metric.measure for gate in gates if (metric := task.metric(gate.metric))}
        for measure in task.measures:
            is_graded = measure.number in plan.using_label or measure.valued == task.measurable
            if measure.number in gated and not plan.has(measure.number) and not is_graded:
                yield quality.column_absent(name, measure.name, "is not held to the gates on it")
