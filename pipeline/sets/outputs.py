"""The models' outputs on the chosen examples, as a predictions file in the project's own layout."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ..config import Config
from ..plan.dataset import OUTPUT_ALIASES
from ..prepare import Examples
from ..prepare.join import EPOCH, Joiner
from ..prepare.settle import Settler
from ..steps.night import Night
from .candidates import KEY
from .ids import unused


@dataclass(frozen=True)
class Output:
    """One model's values under one key of `[columns]`."""

    model: str
    key: str
    values: pl.DataFrame
    """`k1`, `k2`, `value`, and for retrieval `item`."""
    class_name: str = ""


def outputs_of(night: Night, examples: Examples, rows: pl.DataFrame) -> Iterator[Output]:
    """Each model's outputs on the chosen `rows` of one dataset."""
    if examples.task.ranks_items:
        yield from _results(night, examples, rows)
        return
    given = night.plan.datasets[examples.name].aliases
    # A prediction that a threshold made is left to be made again, under whatever threshold is set then.
    has_predictions = any(alias.startswith("predicted_") for alias in given)
    columns = night.config.columns
    score = "probability" if columns.probability and not columns.score else "score"
    for model in examples.models.values():
        own = rows.filter(model.column("scored"))
        found = []
        if model.predicts and has_predictions:
            found.append(("prediction", spelled(examples, own[model.column("predicted")]), ""))
        if model.scores and examples.task.has_positive:
            found.append((score, own[model.column("score")], examples.classes[1]))
        elif model.scores:
            found += [("probability", own[model.column(f"p_{i}")], c) for i, c in enumerate(examples.classes)]
        for key, values, class_name in found:
            yield Output(model.name, key, own.select(*KEY, value=values), class_name)


def spelled(examples: Examples, values: pl.Series) -> pl.Series:
    """Labels or predictions, with classes by name."""
    return (
        pl.Series(examples.classes, dtype=pl.String).gather(values) if examples.task.has_classes else values
    )


def laid_out(config: Config, outputs: list[Output]) -> tuple[pl.DataFrame, dict[str, str]]:
    """A row per example, or per example and model, as `[columns]` has it; and the names that it uses."""
    named = {output.key: getattr(config.columns, output.key) for output in outputs}
    wide = any("{model}" in name for name in config.columns.model_dump().values() if isinstance(name, str))
    patterns = {}
    for key, name in named.items():
        plain = "p_{class}" if key == "probability" else key
        patterns[key] = name or (f"{plain}_{{model}}" if wide else plain)

    def column(output: Output) -> str:
        return patterns[output.key].replace("{class}", output.class_name).replace("{model}", output.model)

    for output in outputs:
        while unused(column(output), config) != column(output):
            patterns[output.key] += "_"
    long = pl.concat(
        (
            output.values.with_columns(model=pl.lit(output.model), column=pl.lit(column(output)))
            for output in outputs
        ),
        how="diagonal_relaxed",
    )
    index = [*KEY] if wide else [*KEY, "model"]
    if "item" in long.columns:
        index.append("item")
    table = long.pivot("column", index=index, values="value")
    if not wide:
        patterns["model"] = unused(config.columns.model or "model", config)
        table = table.rename({"model": patterns["model"]})
    return table, patterns


def staged_rows(night: Night, examples: Examples, input: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Retrieval: the results or judgments of the chosen queries, which the examples hold only the sums of."""
    engine, staged = examples.engine, night.prepared.datasets[examples.name].staged
    table = engine.attach([staged.folder / input / str(bucket) for bucket in range(staged.buckets)])
    table = engine.view("sets/chosen_rows", table=table, chosen=engine.register(rows.select(KEY)))
    if (window := staged.plan.window) and input == "predictions":
        first, last = (window.measured[0] - EPOCH).days, (window.fresh[1] - EPOCH).days
        table = engine.view("prepare/window", staged=table, first=first, last=last)
    codes = Joiner(engine, night.plan, night.prepared.names, staged).codes if input == "predictions" else []
    table = Settler(engine, input, staged.plan.inputs[input], codes).settle(table)
    return engine.collect("sets/chosen_rows", table=table, chosen=engine.register(rows.select(KEY)))


def _results(night: Night, examples: Examples, rows: pl.DataFrame) -> Iterator[Output]:
    results, names = staged_rows(night, examples, "predictions", rows), night.prepared.names
    staged = night.prepared.datasets[examples.name].staged
    for model, name in zip(
        Joiner(examples.engine, night.plan, names, staged).models, examples.models, strict=True
    ):
        own = results if model["code"] is None else results.filter(model=model["code"])
        for key in examples.task.outputs:
            if (alias := f"{OUTPUT_ALIASES[key]}_{model['slot']}") in own.columns:
                yield Output(name, key, own.select(*KEY, "item", value=alias).drop_nulls("value"))
