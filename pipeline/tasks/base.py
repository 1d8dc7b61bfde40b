"""What every task supplies. The defaults suit a task with a row per model and example, and no classes."""

import copy
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from ...checks.findings import Finding
from ...checks.valid_rows import Schema
from ...sql import Snippet
from ..config import Config, Cost
from ..engines import Engine
from ..errors import BoresightError
from ..inputs.classes import class_key
from ..inputs.spec import OutputColumn, Part, Vocabulary
from ..measure.columns import DriftColumn
from ..measure.measures import Measure
from ..measure.metric import Metric
from ..measure.metrics import for_task, lookup
from ..measure.of_measures import metrics_of_measure
from ..measure.tallies import Floats
from .classes import SeenClasses
from .model import LONE_MODEL, JoinedModel, Model, StagedModel


class Table(NamedTuple):
    """A view or a subquery, with its columns."""

    sql: str
    columns: Sequence[str]

    def without(self, columns: Collection[str]) -> list[str]:
        return [column for column in self.columns if column not in columns]


class Joining(NamedTuple):
    """What a task may use when a dataset's inputs are joined."""

    models: Sequence[StagedModel]
    metrics: Sequence[Metric]
    classes: str
    """A table of each class's `code` and `number`."""
    labels_from: str | None
    """The input that holds the truth."""
    config: Config
    is_production: bool = False


class WrittenOutput(NamedTuple):
    """A column of the examples, as a predictions file would hold it."""

    key: str
    """Of `[columns]`."""
    values: pl.Series
    class_name: str = ""


class Task:
    name: str

    # The config and the files

    schema: Schema
    """Its keys of `[columns]`, and what a valid row holds in each."""
    settings: tuple[str, ...] = ()
    """The config keys that it takes, of those that not every task does."""
    id_key = "id"
    """The key of `[columns]` that identifies an example."""
    row_keys: tuple[str, ...] = ()
    """The keys of `[columns]` that tell apart one model's rows of one example."""
    label: str | None = "label"
    """The key of `[columns]` that holds the truth."""
    label_part: Part = "fact"
    class_key: Callable[[str], str] = staticmethod(class_key)

    @property
    def outputs(self) -> tuple[str, ...]:
        """The keys of `[columns]` that a model's output may sit in."""
        return tuple(key for key, expect in self.schema.items() if expect.needed == "from each model")

    @property
    def answers(self) -> tuple[str, ...]:
        """The keys of `[columns]` that a measure's expression may use by those names."""
        return () if self.row_keys else (*filter(None, [self.label]), *self.outputs)

    measures: tuple[Measure, ...] = ()

    def configured(self, config: Config) -> Self:
        """The task as this project has it: with the config's measures."""
        return self.with_measures(
            Measure(
                number,
                name,
                own.better,
                tuple(own.any_of),
                tuple(own.all_of),
                tuple(own.percentiles),
                is_reviewed=bool(own.human),
            )
            for number, (name, own) in enumerate(config.measures.items())
        )

    def with_measures(self, measures: Iterable[Measure]) -> Self:
        task = copy.copy(self)
        task.measures = tuple(measures)
        return task

    def threshold(self, config: Config, model: str) -> float | None:
        """The score from which a model that gives no prediction predicts the positive class, if scores allow it."""
        return None

    def check_config(self, config: Config) -> None:
        """Raises if its own settings make no sense."""

    def where_sifts_rows(self, keys: Collection[str]) -> bool:
        """Whether a `where` on the predictions, which uses these keys of `[columns]`, drops rows and not examples."""
        return True

    def default_label(self, config: Config, dataset: str) -> str | float:
        """The dataset's `default_label`, as a class or as a number. Raises if it can be no label."""
        raise BoresightError(
            f"datasets.{dataset}.default_label means nothing to a {self.name} task. Take it out."
        )

    # Classes

    def class_names(self, config: Config) -> dict[str, str]:
        """`[class_names]`, by the key of each name that the files have."""
        return {self.class_key(name): renamed for name, renamed in config.class_names.items()}

    def classes(self, config: Config, vocabulary: Vocabulary, seen: SeenClasses) -> tuple[str, ...]:
        """In the order of their numbers."""
        return ()

    def revise(self, vocabulary: Vocabulary, config: Config, seen: SeenClasses) -> Vocabulary:
        """The vocabulary that the files should have been read with, given the classes that they held."""
        return vocabulary

    def named_positive(self, config: Config) -> str | None:
        """As `positive`, before any file is read."""
        return None

    def positive(self, classes: Sequence[str]) -> str | None:
        """The class that scores and per-class metrics speak of, if the task has one."""
        return None

    def class_of_curve(self, classes: Sequence[str], target: int) -> str | None:
        """What the store's `class` column says of the curve of the class with this number."""
        return classes[target]

    def threshold_costs(self, costs: Floats) -> tuple[float, float]:
        """What a miss and a false alarm cost, on the curve of one class against the rest."""
        return 1.0, 1.0

    def cost_matrix(self, costs: Sequence[Cost], classes: Sequence[str]) -> Floats:
        """Rows are the truth. A cost of a class that is not among `classes` is left out."""
        numbers = {self.class_key(name): number for number, name in enumerate(classes)}
        matrix = 1 - np.eye(len(classes))
        for cost in costs:
            actual, predicted = self.class_key(cost.actual), self.class_key(cost.predicted)
            if actual in numbers and predicted in numbers:
                matrix[numbers[actual], numbers[predicted]] = cost.cost
        return matrix

    # From staged rows to examples

    measurable = Snippet("actual is not null")
    """The condition on a joined row under which metrics count it."""

    def carried_outputs(self, model: StagedModel) -> Sequence[OutputColumn]:
        """The staged outputs that the join gives to the example as they are."""
        return model.outputs

    def settled_by(self, outputs: Sequence[OutputColumn]) -> Sequence[OutputColumn]:
        """The scores and ranks by which the best of rows with the same keys stands. With none, they conflict."""
        return ()

    def labels_add_examples(self, has_window: bool) -> bool:
        """Whether an id with a label and no prediction is an example."""
        return False

    def join(self, joined: Table, inputs: Mapping[str, str], joining: Joining) -> str:
        """Its SQL over one bucket's joined ids, which is run once and kept. `inputs` are the bucket's staged rows."""
        return joined.sql

    def added_in_join(self, model: StagedModel, joining: Joining) -> list[str]:
        """The model's columns that `join` adds."""
        return []

    def traffic_marks(self, engine: Engine, joined: str, joining: Joining) -> dict[int, str]:
        """By a model's number, a joined column that is null on others' traffic, where no carried output shows that."""
        return {}

    def model(self, joined: JoinedModel, config: Config, classes: Sequence[str]) -> Model:
        """What the model can be measured on, given what it filled in."""
        return Model(joined.name, joined.number, joined.n, predicts="predicted" in joined.complete)

    def examples(self, engine: Engine, examples: Table, models: Sequence[Model]) -> str:
        """Its view over the examples, for what depends on the whole of the data and is cheap to work out."""
        return examples.sql

    def priced(self, engine: Engine, examples: str, models: Iterable[Model], costs: Floats) -> str:
        """The examples, with whatever depends on `metric.costs`."""
        return examples

    def doubts(
        self, engine: Engine, dataset: str, examples: str, models: Sequence[Model], classes: Sequence[str]
    ) -> Iterable[Finding]:
        """Has the examples judged for labels and outputs that cannot mean what the config says."""
        return ()

    def suspects(self, engine: Engine, examples: str, models: Sequence[Model], most: int) -> pl.DataFrame:
        """The rows of `sql/tally/suspects.sql` in order, with the `suggested` label and the models' answers."""
        return pl.DataFrame()

    # Metrics and drift

    primary: str
    """The default primary metric."""
    loss: str
    """The metric whose value on one example says how bad that example is, where the primary one cannot."""
    overall: tuple[str, ...]
    """The metrics of overall quality, which are expected to agree on the best model."""
    detail_tables: tuple[str, ...] = ()
    """The tables of the store that only some tasks fill."""

    def metrics(self, cutoffs: Sequence[int] = ()) -> list[Metric]:
        built_in = [self.adapted(metric) for metric in for_task(self.name, cutoffs)]
        return [*built_in, *(metric for measure in self.measures for metric in metrics_of_measure(measure))]

    def metric(self, name: str) -> Metric | None:
        if declared := lookup(name, self.name):
            return self.adapted(declared)
        return next((metric for metric in self.metrics() if metric.name == name), None)

    def adapted(self, metric: Metric) -> Metric:
        """A declared metric, as this task has it."""
        return metric

    def drift_columns(
        self, models: Iterable[Model], classes: tuple[str, ...], labelled: bool
    ) -> list[DriftColumn]:
        """The outputs and the label, as columns to compare between datasets."""
        return []

    # Showing and writing examples

    def shown(self, values: pl.Series, classes: Sequence[str]) -> pl.Series:
        """Labels or predictions of the examples as text for the store; null where an example has no single one."""
        return values.clear(len(values))

    def read_shown(self, text: str) -> str | float:
        """What `shown` stored, as the name or the number that it is."""
        return text

    def written(self, values: pl.Series, classes: Sequence[str]) -> pl.Series:
        """Labels or predictions of the examples, as a file would hold them."""
        return values

    def written_scores(
        self, rows: pl.DataFrame, model: Model, config: Config, classes: Sequence[str]
    ) -> Iterable[WrittenOutput]:
        """The scores that a model gave these examples."""
        return ()


def answer_columns(answer: DriftColumn, models: Iterable[Model], labelled: bool) -> Iterator[DriftColumn]:
    """Each model's prediction and score, and the label. Predictions and labels are of the kind of `answer`."""
    for model in models:
        suffix = "" if model.name == LONE_MODEL else f":{model.name}"
        if model.predicts:
            yield answer._replace(name=f"prediction{suffix}", alias=model.column("predicted"))
        if model.scores:
            yield DriftColumn(f"score{suffix}", model.column("score"), "number", "output")
    if labelled:
        yield answer._replace(name="label", alias="actual", source="label")
