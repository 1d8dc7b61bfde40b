"""Joins a dataset's staged inputs into a row per id, one bucket of ids at a time."""

import datetime as dt
import functools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ..engines import Engine
from ..inputs.classes import code
from ..inputs.rules import DTYPES, FileColumn, Value
from ..inputs.source import MOST_CELLS
from ..inputs.validate import slot_of
from ..plan import Plan
from ..plan.window import Days
from .names import Names, models_in
from .settle import Settler
from .staging import StagedDataset

EPOCH = dt.date(1970, 1, 1)
FEW_MODELS = 3
WEIGHTS = ("weight", "sample_weight")


@dataclass(frozen=True)
class Joined:
    table: str
    columns: set[str]
    flags: list[str]
    """The tags that came from files."""
    outputs: dict[int, list[str]]
    """The columns of each model, by its number."""
    overview: dict[str, dict[str, Any]]
    """The rows of `sql/prepare/overview.sql`, by outcome."""
    settlers: dict[str, Settler]

    def count(self, column: str, outcomes: tuple[str, ...] = ("used", "unlabelled")) -> int:
        return sum(row.get(column, 0) for outcome, row in self.overview.items() if outcome in outcomes)

    def score_range(self, model: int) -> list[float]:
        rows = (row for outcome, row in self.overview.items() if outcome in ("used", "unlabelled"))
        ends = (row.get(f"{end}_score_{model}") for row in rows for end in ("min", "max"))
        return [end for end in ends if end is not None]


class Joiner:
    def __init__(self, engine: Engine, plan: Plan, names: Names, staged: StagedDataset) -> None:
        self.engine, self.plan, self.names, self.staged = engine, plan, names, staged
        self.dataset = dataset = staged.plan
        predictions = dataset.inputs["predictions"]
        found = models_in(staged)
        self.codes = sorted(
            {r.layer for r in predictions.readings} if dataset.slots else set(map(code, found))
        )
        self.models = [
            {
                "number": number,
                "slot": dataset.slots.index(name) if dataset.slots else 0,
                "code": None if dataset.slots or len(self.codes) == 1 else code(name),
            }
            for number, name in enumerate(names.models)
            if name in found
        ]
        self.outputs = [
            {"alias": re.sub(r"\d+$", str(model["number"]), alias), "source": alias, **model}
            for model in self.models
            for alias in predictions.aliases("output")
            if slot_of(alias) == model["slot"]
        ]
        self.flags = names.tagsets.columns[1:] if "tagset" in dataset.aliases else []
        self.weights = [alias for alias in WEIGHTS if alias in dataset.aliases]
        classes = pl.Series("code", names.vocabulary.codes(names.classes), pl.Int64)
        numbers = classes.to_frame().with_columns(number=pl.int_range(pl.len(), dtype=pl.Int32))
        self.tables = {"classes": engine.register(numbers), "tagsets": engine.register(names.tagsets)}

    def join(self, days: Days | None) -> Joined:
        engine, dataset = self.engine, self.dataset
        settlers = {
            name: Settler(engine, name, input, self.codes if name == "predictions" else [])
            for name, input in dataset.inputs.items()
        }
        with engine.joining_as_written():
            folders = engine.together(
                lambda bucket: self._bucket(bucket, days, settlers), range(self.staged.buckets)
            )
        if dataset.late:
            folders = self._with_rules(folders)
        columns = {*dataset.aliases, *self._columns()}
        outputs: dict[int, list[str]] = {model["number"]: [] for model in self.models}  # type: ignore[misc]
        for output in [] if self.plan.task.ranks_items else self.outputs:
            outputs[output["number"]].append(output["alias"])  # type: ignore[index, arg-type]
        probable = [number for number, aliases in outputs.items() if f"squares_{number}" in aliases]
        absent = [
            (alias, "string") for alias in self.plan.attributes.segments.values() if alias not in columns
        ]
        if "actual" not in columns:
            absent += [("actual", "int" if self.plan.task.has_classes else "double")]
            absent += [(f"p_true_{number}", "double") for number in probable]
        table = engine.view(
            "prepare/sorted",
            joined=engine.attach(folders),
            absent=absent,
            has_where="keep" in columns,
            has_label="actual" in columns,
            weights=self.weights,
        )
        given = {n: [a for a in aliases if not a.startswith("p_")] for n, aliases in outputs.items()}
        overview = engine.collect(
            "prepare/overview",
            joined=table,
            inputs=list(dataset.inputs),
            outputs=[alias for aliases in given.values() for alias in aliases],
            scores=[alias for aliases in given.values() for alias in aliases if alias.startswith("score_")],
            models=list(given.items()),
        )
        by_outcome = {row["outcome"]: row for row in overview.to_dicts()}
        return Joined(table, columns, self.flags, outputs, by_outcome, settlers)

    def _bucket(self, bucket: int, days: Days | None, settlers: dict[str, Settler]) -> Path:
        engine, tables = self.engine, {}
        for name, settler in settlers.items():
            folder = self.staged.folder / name / str(bucket)
            table = engine.attach([folder])
            if days and name == "predictions":
                table = engine.view(
                    "prepare/window", staged=table, first=(days[0] - EPOCH).days, last=(days[1] - EPOCH).days
                )
            tables[name] = settler.settle(table, folder) if self.dataset.has_id else table
        ranked, columns = self._ranked(tables), self._columns()
        coded = [
            a for a in columns if self.plan.task.has_classes and re.fullmatch(r"actual|predicted_\d+", a)
        ]
        by_class = {
            m["number"]: [int(a.split("_")[1]) for a in columns if re.fullmatch(rf"p_\d+_{m['number']}", a)]
            for m in self.models
        }
        return engine.materialise(
            "prepare/join",
            **self.tables,
            inputs=[self._input(name, table) for name, table in tables.items()],
            ranked=ranked,
            coded=coded,
            plain=[alias for alias in columns if alias not in coded],
            probabilities=[(number, classes) for number, classes in by_class.items() if classes],
            has_id=self.dataset.has_id,
        )

    def _columns(self) -> list[str]:
        """Of the joined table."""
        columns = [*self.flags, *(["pos"] if self.weights else [])]
        for name in self.dataset.inputs:
            columns += [*self._carried(name), f"n_{name}"]
        if not self.plan.task.ranks_items:
            return [*columns, *(str(output["alias"]) for output in self.outputs)]
        terms = [term for metric in self.plan.metrics for term in metric.terms.values()]
        judged = self.models if "actual" in self.dataset.aliases else []
        return [*columns, *(term.format(m=f"_{model['number']}") for model in judged for term in terms)]

    def _carried(self, name: str) -> list[str]:
        return [
            alias
            for alias in self.dataset.inputs[name].aliases("grade", "fact", "feature")
            if alias != "tagset"
        ]

    def _input(self, name: str, table: str) -> dict[str, object]:
        input, ranks_items = self.dataset.inputs[name], self.plan.task.ranks_items
        bare = name == "predictions" and not (ranks_items or self.weights or input.aliases("fact", "feature"))
        return {
            "by_model": self.codes
            if bare and not self.dataset.slots and 1 < len(self.codes) <= FEW_MODELS
            else [],
            "name": name,
            "table": table,
            "grouped": input.repeats,
            "columns": self._carried(name),
            "outputs": self.outputs if name == "predictions" and not ranks_items else [],
            "flags": self.flags if "tagset" in input.fields else [],
            "with_position": name == "predictions" and bool(self.weights),
            # A judged query with no results scores 0; but not in a window, where it may just not have been asked.
            "adds_examples": ranks_items and "actual" in input.fields and not self.dataset.window,
        }

    def _ranked(self, tables: dict[str, str]) -> str | None:
        judgments = [name for name, input in self.dataset.inputs.items() if "actual" in input.fields]
        if not self.plan.task.ranks_items or not judgments:
            return None
        models = [
            {
                **model,
                "outputs": [
                    str(o["source"]).rpartition("_")[0]
                    for o in self.outputs
                    if o["number"] == model["number"]
                ],
            }
            for model in self.models
        ]
        cutoffs = sorted(
            {int(metric.name.partition("@")[2]) for metric in self.plan.metrics if "@" in metric.name}
        )
        return self.engine.view(
            "prepare/ranked",
            predictions=tables["predictions"],
            judgments=tables[judgments[0]],
            models=models,
            cutoffs=cutoffs,
        )

    def _with_rules(self, folders: list[Path]) -> list[Path]:
        target = self.engine.folder / self.engine.alias("ruled")
        target.mkdir()
        files = [file for folder in folders for file in sorted(folder.glob("*.parquet"))]
        work = functools.partial(_apply_rules, self.dataset.late, self.dataset.roots)
        for _ in self.engine.map(work, [(file, target / str(number)) for number, file in enumerate(files)]):
            pass
        self.engine.discard(folders)
        return [target]


def _apply_rules(rules: dict[str, Value], roots: dict[FileColumn, str], paths: tuple[Path, Path]) -> None:
    source = pl.scan_parquet(paths[0], glob=False)
    height, step = source.select(pl.len()).collect().item(), MOST_CELLS // len(source.collect_schema())
    for start in range(0, max(height, 1), step):
        frame = source.slice(start, step).collect()
        # Times are staged as numbers.
        fetch = {column: frame[a].cast(DTYPES[column.kind]) for column, a in roots.items()}.__getitem__
        made = {alias: rule.evaluate(fetch, frame.height) for alias, rule in rules.items()}
        with open(f"{paths[1]}-{start}.parquet", "wb") as file:
            frame.with_columns(**made).drop(roots.values()).write_parquet(file, compression="uncompressed")
