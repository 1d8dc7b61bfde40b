"""Works out the measures on each row of the predictions, and gives every example each model's mean of its rows."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from ... import sql
from ...checks.schemas import LARGEST
from ..engines import Engine
from ..errors import BoresightError
from ..inputs.classes import code
from ..inputs.numbers import grades
from ..inputs.rules import DTYPES, SPELLS, FileColumn, Rule, Value, on_nothing
from ..inputs.source import MOST_CELLS
from ..inputs.spec import OutputColumn
from ..measure.measures import Measure
from ..plan import DatasetPlan, Plan
from ..plan.measures import Answer
from ..tasks import StagedModel, Task
from .names import Names

_ORDERS = re.compile(r"(?i)[<>+]|\b(greatest|least|between)\b")


def columns_of(measures: Sequence[Measure]) -> list[str]:
    """What each model has for these measures, without its number."""
    return [
        column
        for measure in measures
        for column in (measure.value, measure.lacks, *measure.of_tries, *measure.of_reviews)
    ]


@dataclass(frozen=True)
class _Model:
    number: int
    code: int | None
    """What its rows hold in `model`; None where every row is its own."""
    values: Mapping[int, Value]
    outputs: Mapping[str, str]
    """The alias of each kind of its outputs."""
    threshold: float | None
    people: Mapping[str, Value]
    reviews: Mapping[FileColumn, str]
    """The alias that each column of the files of reviews has for it."""


@dataclass(frozen=True)
class _Work:
    """It travels to Spark's executors."""

    task: Task
    classes: tuple[str, ...]
    codes: tuple[int, ...]
    aliases: Mapping[FileColumn, str]
    models: Sequence[_Model]

    def __call__(self, paths: tuple[Path, Path]) -> None:
        source = pl.scan_parquet(paths[0], glob=False)
        height = source.select(pl.len()).collect().item()
        step = MOST_CELLS // (len(source.collect_schema()) + len(self.models) * len(self.task.measures))
        for start in range(0, max(height, 1), max(step, 1)):
            rows = source.slice(start, step).collect()
            with open(f"{paths[1]}-{start}.parquet", "wb") as file:
                valued = pl.concat(self._valued(rows, model) for model in self.models)
                valued.write_parquet(file, compression="uncompressed")

    def _valued(self, rows: pl.DataFrame, model: _Model) -> pl.DataFrame:
        """A result that is infinite, as of a division by 0, is missing."""
        rows = rows if model.code is None else rows.filter(model=model.code)
        columns = {}
        for measure in self.task.measures:
            wanted = {measure.value: model.values.get(measure.number)}
            wanted |= {column: model.people.get(column) for column in measure.of_reviews}
            for column, value in wanted.items():
                default = 1.0 if column == measure.stands_for else None
                values = pl.repeat(default, rows.height, dtype=pl.Float64, eager=True)
                if value:
                    value = _with_ordered_classes(value, self.task, self.classes)
                    values = value.evaluate(functools.partial(self._fetch, rows, model), rows.height)
                columns[column] = values.set((values.abs() > LARGEST).fill_null(False), None)
        return rows.select("k1", "k2").with_columns(model=pl.lit(model.number, pl.Int32), **columns)

    def _fetch(self, rows: pl.DataFrame, model: _Model, column: FileColumn) -> pl.Series:
        if column in model.reviews:
            return rows[model.reviews[column]]
        if not isinstance(column, Answer):
            return rows[self.aliases[column]].cast(DTYPES[column.kind])  # times are staged as numbers
        nothing = pl.repeat(None, rows.height, dtype=pl.Float64, eager=True)
        score = rows[model.outputs["score"]] if "score" in model.outputs else nothing
        if column.key == "score":
            return score
        if column.key == "label":
            return self._read(rows["actual"], column)
        predicted = rows[model.outputs["predicted"]] if "predicted" in model.outputs else nothing
        if self.classes:
            numbers = {code: number for number, code in enumerate(self.codes)}
            predicted = predicted.cast(pl.Int64).replace_strict(numbers, default=None, return_dtype=pl.Int64)
        if model.threshold is not None:
            predicted = predicted.fill_null((score >= model.threshold).cast(pl.Int64))
        return self._read(predicted, column)

    def _read(self, answers: pl.Series, column: Answer) -> pl.Series:
        """Classes by name, or as numbers."""
        if not self.classes or column.kind == "text":
            return self.task.written(answers, self.classes).cast(DTYPES[column.kind])
        return _numbers_of(self.task, self.classes).gather(answers.cast(pl.Int64)).cast(DTYPES[column.kind])


def _numbers_of(task: Task, classes: tuple[str, ...]) -> pl.Series:
    """What each class is in arithmetic. The positive class is 1, unless its name is another number."""
    numbers = grades(pl.Series(classes, dtype=pl.String))
    if task.positive(classes) and (numbers.has_nulls() or set(numbers) == {0, 1}):
        return pl.Series([0.0, 1.0])
    return numbers


def _with_ordered_classes(value: Value, task: Task, classes: tuple[str, ...]) -> Value:
    """An expression that orders or adds classes, with numbers for them. As text, 10 would come before 9."""
    if not classes or not isinstance(value, Rule) or not _ORDERS.search(value.text):
        return value
    numbers = _numbers_of(task, classes)
    uses_names = SPELLS.search(value.text) or any(f"'{name}'" in value.text for name in classes)
    if uses_names or numbers.has_nulls() or numbers.is_duplicated().any():
        return value
    inputs = tuple(
        (name, replace(read, kind="number") if isinstance(read, Answer) and read.kind == "text" else read)
        for name, read in value.inputs
    )
    numbered = replace(value, inputs=inputs)
    try:
        on_nothing(numbered)
    except BoresightError:  # it holds a class against other text
        return value
    return numbered


class Measuring:
    """For one dataset."""

    def __init__(
        self, engine: Engine, plan: Plan, names: Names, dataset: DatasetPlan, models: Sequence[StagedModel]
    ) -> None:
        self.engine, self.task, self.dataset, self.models = engine, plan.task, dataset, models
        own = dataset.measures
        self.work = _Work(
            plan.task,
            names.classes,
            names.vocabulary.codes(names.classes),
            own.of_rows | own.of_examples,
            [
                _Model(
                    model.number,
                    dataset.layer_of(model.name) if dataset.slots else model.code,
                    own.values.get(model.name, own.values.get("", {})),
                    {column.kind: column.alias for column in model.outputs},
                    plan.task.threshold(plan.config, model.name),
                    own.people.get(model.name, own.people.get("", {})),
                    {
                        column: f"{alias}_{model.number}" if dataset.reviews_name_models else alias
                        for column, alias in own.of_reviews.items()
                    },
                )
                for model in models
            ],
        )
        self.of_reviews = sorted({alias for model in self.work.models for alias in model.reviews.values()})
        """The columns that the files of reviews give to an example."""

    def reviews(self, staged: str, predictions: str) -> str:
        """A bucket's staged reviews, with a row per id."""
        return sql.subquery(
            "prepare/reviewed",
            staged=staged,
            predictions=None if self.dataset.slots else predictions,
            columns=list(self.dataset.measures.of_reviews.values()),
            by_model=self.dataset.reviews_name_models,
            models=[(model.number, code(model.name)) for model in self.models],
        )

    def outputs(self, model: StagedModel) -> list[OutputColumn]:
        """Where a task has no outputs of its own, a model has scored the examples that it has a row for."""
        return [] if self.task.outputs or not self.task.measures else [OutputColumn("answered", model.number)]

    def added(self, model: StagedModel) -> list[str]:
        return [f"{column}_{model.number}" for column in columns_of(self.task.measures)]

    def with_absent_tries(self, joined: str) -> str:
        """The joined table, in which tries that were never logged count as missing.

        That takes a set number of tries, which shows in a model that has its most on over half of its examples.
        """
        if not self.models or "trial" not in self.dataset.aliases:
            return joined
        numbers, measures = [model.number for model in self.models], self.task.measures
        counts = self.engine.collect("prepare/tries_overview", joined=joined, models=numbers)
        fullest = counts.filter(pl.col("tries") == pl.col("tries").max().over("model"))
        totals = dict(counts.group_by("model").agg(pl.col("n").sum()).rows())
        if not any(n > totals[model] / 2 for model, _, n in fullest.rows()):
            return joined
        most_tries = sorted((model, tries) for model, tries, _ in fullest.rows())
        replaced = {f"{measure.lacks}_{model}" for measure in measures for model, _ in most_tries}
        columns = self.engine.collect("prepare/columns", table=joined).columns
        others = [column for column in columns if column not in replaced]
        return self.engine.view(
            "prepare/untried", joined=joined, measures=measures, most_tries=most_tries, others=others
        )

    def join(self, bucket: Path, predictions: str) -> Path:
        """A bucket's joined ids with their measures. `predictions` are its staged rows."""
        engine, own, measures = self.engine, self.dataset.measures, self.task.measures
        joined = engine.attach([bucket])
        answers = [
            c.alias for c in self.dataset.inputs["predictions"].outputs if c.kind in ("predicted", "score")
        ]
        rows = engine.materialise(
            "prepare/to_measure",
            predictions=predictions,
            joined=joined,
            of_rows=[*own.of_rows.values(), *answers],
            of_examples=[
                *own.of_examples.values(),
                *self.of_reviews,
                *(["actual"] if own.using_label else []),
            ],
        )
        valued = engine.folder / engine.alias("valued")
        valued.mkdir()
        if self.models:
            files = enumerate(sorted(rows.glob("*.parquet")))
            list(engine.map(self.work, [(file, valued / str(number)) for number, file in files]))
        else:  # every row was set aside
            columns = {"k1": pl.Int64, "k2": pl.Int32, "model": pl.Int32}
            names = [name for measure in measures for name in (measure.value, *measure.of_reviews)]
            empty = pl.DataFrame(schema=columns | dict.fromkeys(names, pl.Float64))
            empty.write_parquet(valued / "empty.parquet")
        tries = sql.subquery("prepare/tries", valued=engine.attach([valued]), measures=measures)
        measured = engine.materialise(
            "prepare/measured",
            joined=joined,
            tries=tries,
            measures=measures,
            columns=columns_of(measures),
            models=[model.number for model in self.models],
        )
        engine.discard([bucket, rows, valued])
        return measured
