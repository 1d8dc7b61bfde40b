"""The models' outputs on the chosen examples, as a predictions file in the project's own layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from ..config import Config
from ..inputs.cells import spelled
from ..inputs.read import fold
from ..inputs.rules import DTYPES, FileColumn
from ..plan.dataset import OUTPUT_KINDS
from ..prepare import Examples
from ..prepare.drawn import with_marks
from ..prepare.settle import Settler, within
from ..prepare.votes import poll_of
from ..steps.night import Night
from ..tasks import WrittenOutput
from .candidates import KEY
from .ids import unused


@dataclass(frozen=True)
class Output:
    """One model's values under one key of `[columns]`."""

    model: str
    key: str
    values: pl.DataFrame
    """`k1`, `k2`, the task's `row_keys`, and `value`."""
    class_name: str = ""
    column: str | None = None
    """Of a column that a measure reads, which has no key: its name."""


def outputs_of(night: Night, examples: Examples, rows: pl.DataFrame) -> Iterator[Output]:
    """Each model's outputs on the chosen `rows` of one dataset."""
    task = examples.task
    if task.measures:
        yield from _parts_of_measures(night, examples, rows)
    if task.row_keys:
        yield from _staged_outputs(night, examples, rows)
        return
    # A prediction that a threshold made is left to be made again, under whatever threshold is set then.
    given = night.plan.datasets[examples.name].inputs["predictions"].outputs
    has_predictions = any(column.kind == "predicted" for column in given)
    for model in examples.models.values():
        own = rows.filter(model.column("scored"))
        found = []
        if model.predicts and has_predictions:
            found.append(
                WrittenOutput("prediction", task.written(own[model.column("predicted")], examples.classes))
            )
        found += task.written_scores(own, model, night.config, examples.classes)
        for key, values, class_name in found:
            yield Output(model.name, key, own.select(*KEY, value=values), class_name)


def laid_out(
    config: Config, outputs: list[Output], row_keys: Sequence[str]
) -> tuple[pl.DataFrame, dict[str, str]]:
    """A row per example, or per example and model, as `[columns]` has it; and the names that it uses."""
    parts, outputs = [o for o in outputs if o.column], [o for o in outputs if not o.column]
    named = {output.key: getattr(config.columns, output.key) for output in outputs}
    wide = any("{model}" in name for name in config.columns.model_dump().values() if isinstance(name, str))
    wide |= not outputs and any("{model}" in (measure.value or "") for measure in config.measures.values())
    patterns = {}
    for key, name in named.items():
        plain = "p_{class}" if key == "probability" else key
        patterns[key] = name or (f"{plain}_{{model}}" if wide else plain)

    def column(output: Output) -> str:
        if output.column:
            return output.column
        return patterns[output.key].replace("{class}", output.class_name).replace("{model}", output.model)

    for output in outputs:
        while unused(column(output), config) != column(output):
            patterns[output.key] += "_"
    written = {fold(column(output)) for output in outputs}
    outputs += [part for part in parts if fold(column(part)) not in written]
    long = pl.concat(
        (
            output.values.with_columns(model=pl.lit(output.model), column=pl.lit(column(output)))
            for output in outputs
        ),
        how="diagonal_relaxed",
    )
    index = [*KEY, *row_keys] if wide else [*KEY, "model", *row_keys]
    # Models with columns of their own may share one that a measure reads.
    table = long.pivot("column", index=index, values="value", aggregate_function=pl.element().max())
    if not wide:
        patterns["model"] = unused(config.columns.model or "model", config)
        table = table.rename({"model": patterns["model"]})
    return table, patterns


def staged_rows(night: Night, examples: Examples, input: str, rows: pl.DataFrame) -> pl.DataFrame:
    """The chosen examples' rows of one input, for a task whose examples only sum up those rows."""
    engine, staged = examples.engine, night.prepared.datasets[examples.name].staged
    table = engine.attach([staged.folder / input / str(bucket) for bucket in range(staged.buckets)])
    table = engine.view("sets/chosen_rows", table=table, chosen=engine.register(rows.select(KEY)))
    if (window := staged.plan.window) and input == "predictions":
        table = within(engine, table, (window.measured[0], window.fresh[1]))
    settler = Settler(engine, staged, input)
    table = settler.settle(with_marks(engine, settler.plan, table))
    if poll := poll_of(engine, settler):
        table = poll.count(table).merged
    return engine.collect("sets/chosen_rows", table=table, chosen=engine.register(rows.select(KEY)))


def _parts_of_measures(night: Night, examples: Examples, rows: pl.DataFrame) -> Iterator[Output]:
    """The predictions' columns that measures read. Those that only other datasets have are empty, to be filled in."""
    staged, task = night.prepared.datasets[examples.name].staged, examples.task
    results, own = staged_rows(night, examples, "predictions", rows), staged.plan.measures.of_rows
    results = results.with_columns(
        pl.lit("1").alias(key) for key in task.row_keys if key not in results.columns
    )
    readings = staged.plan.inputs["predictions"].readings
    keys = {fold(value.name) for reading in readings for value in reading.ids}
    keys |= {fold(reading.model.name) for reading in readings if isinstance(reading.model, FileColumn)}
    keys |= {
        fold(field.name) for field in staged.plan.inputs["predictions"].fields.values() if field.part == "key"
    }
    everywhere = {part for dataset in night.plan.datasets.values() for part in dataset.measures.of_rows}
    for dataset in night.plan.datasets.values():  # new sets need reviews of their own
        everywhere |= {part for part in dataset.measures.of_reviews if part.kind == "grade"}
    # Of a column that is read in two ways, the text is kept, since the other can be read from it again.
    ordered = sorted(everywhere, key=lambda part: (part in own, part.kind == "text", part.kind, part.name))
    parts = {fold(part.name): part for part in ordered if fold(part.name) not in keys}
    for model in staged.models(night.prepared.names.models):
        code = staged.plan.layer_of(model.name) if staged.plan.slots else model.code
        answered = results if code is None else results.filter(model=code)
        for _, part in sorted(parts.items()):
            value = pl.col(own[part]).cast(DTYPES[part.kind]) if part in own else pl.lit(None)
            values = answered.select(*KEY, *task.row_keys, value=value)
            values = values.with_columns(value=spelled(values["value"]))
            yield Output(model.name, "", values, column=part.name)


def _staged_outputs(night: Night, examples: Examples, rows: pl.DataFrame) -> Iterator[Output]:
    results, task = staged_rows(night, examples, "predictions", rows), examples.task
    keys = {OUTPUT_KINDS[key]: key for key in task.outputs}
    for model in night.prepared.datasets[examples.name].staged.models(night.prepared.names.models):
        own = results if model.code is None else results.filter(model=model.code)
        for column in model.outputs:
            values = own.select(*KEY, *task.row_keys, value=column.alias).drop_nulls("value")
            yield Output(model.name, keys[column.kind], values)
