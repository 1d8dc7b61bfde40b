"""Joins a dataset's staged inputs into a row per id, one bucket of ids at a time."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ... import sql
from ..engines import Engine
from ..inputs.classes import code
from ..inputs.rules import DTYPES, FileColumn, Value
from ..inputs.source import MOST_CELLS
from ..plan import Plan
from ..plan.window import Days
from ..tasks import Joining, StagedModel, Table
from .drawn import with_marks
from .joined import Joined, ModelColumns, summarise
from .measuring import Measuring
from .names import Names
from .settle import Settler, within
from .staging import StagedDataset
from .votes import Poll, poll_of

FEW_MODELS = 3
MOST_COLUMNS_TOGETHER = 2100
"""With more, buckets are joined one at a time: each step of a join holds buffers for every column."""
MOST_UNSTEADY = 0.01
"""A feature describes the example if its rows disagree for no more than this share of the ids that have several."""


class _Column(NamedTuple):
    """A staged column, and its name in the joined table."""

    source: str
    alias: str
    model: int | None = None
    """The code of the model whose rows hold it; None where any row does."""


class _Side(NamedTuple):
    """One side of a join, with a row per id."""

    name: str
    rows: str
    join: str = "left"


class Joiner:
    def __init__(self, engine: Engine, plan: Plan, names: Names, staged: StagedDataset) -> None:
        self.engine, self.task, self.staged, self.dataset = engine, plan.task, staged, staged.plan
        self.flags = names.tagsets.columns[1:] if "tagset" in self.dataset.aliases else []
        self.tagsets = engine.register(names.tagsets)
        codes = pl.Series("code", names.vocabulary.codes(names.classes), pl.Int64)
        classes = engine.register(
            codes.to_frame().with_columns(number=pl.int_range(pl.len(), dtype=pl.Int32))
        )
        self.models = staged.models(names.models)
        is_production = plan.config.role(self.dataset.name) == "production"
        self.joining = Joining(
            self.models, plan.metrics, classes, self.dataset.labels_from, plan.config, is_production
        )
        self.unsteady: set[str] = set()
        """The aliases of the features that differ among the rows of one id, as latency does by model."""
        self.measuring = Measuring(engine, plan, names, self.dataset, self.models)

    def join(self, days: Days | None) -> Joined:
        """The predictions of these days, or all, with what the other inputs say of them."""
        engine, buckets = self.engine, range(self.staged.buckets)
        settlers = {name: Settler(engine, self.staged, name) for name in self.dataset.inputs}
        poll = poll_of(engine, settlers[self.dataset.labels_from]) if self.dataset.labels_from else None
        is_wide = sum(len(self._columns(name)) for name in settlers) > MOST_COLUMNS_TOGETHER
        with engine.joining_as_written():
            folders = engine.together(lambda own: self._bucket(own, days, settlers, poll), buckets, is_wide)
        engine.release()
        if self.dataset.late:
            folders = self._with_rules(folders)
        table = self.measuring.with_absent_tries(engine.attach(folders))
        marks = self.task.traffic_marks(engine, table, self.joining)
        models = [
            ModelColumns(
                model.name,
                model.number,
                [column.of(model.number) for column in self.task.carried_outputs(model)]
                + self.measuring.outputs(model),
                self.task.added_in_join(model, self.joining) + self.measuring.added(model),
                marks.get(model.number),
            )
            for model in self.models
        ]
        joined = summarise(engine, self.task, self.dataset, table, models, self.flags, settlers)
        return replace(joined, votes=poll.votes(joined.table)) if poll else joined

    def _bucket(
        self, bucket: int, days: Days | None, settlers: dict[str, Settler], poll: Poll | None
    ) -> Path:
        inputs, dropped = {}, None
        for name, settler in settlers.items():
            folder = self.staged.folder / name / str(bucket)
            table = self.engine.attach([folder])
            if days and name == "predictions":
                table = within(self.engine, table, days)
            table = with_marks(self.engine, settler.plan, table)
            inputs[name] = settler.settle(table, folder) if self.dataset.has_id else table
            if name == self.dataset.defaulted_input:
                dropped = settler.dropped.get(table)
            if bucket == 0 and self.dataset.has_id:  # a bucket is a random sample of the ids
                self.unsteady |= self._unsteady(name, inputs[name])
        every_row, votes = dict(inputs), None
        if poll:
            every_row[poll.input], inputs[poll.input], votes = poll.count(inputs[poll.input])
        predictions, *others = (
            self._side(name, table, inputs["predictions"]) for name, table in every_row.items()
        )
        columns = ["k1", "k2", *(f"n_{name}" for name in inputs)]
        columns += [c.alias for name in inputs for c in self._columns(name) if c.alias != "actual"]
        if self.dataset.weights:
            columns.append("first_predictions")
        joined = sql.subquery(
            "prepare/join",
            columns=columns,
            labelled=bool(self.dataset.labels_from),
            default_label=self._default_label(days),
            disputed=self._disputed(dropped, votes),
            predictions=predictions,
            others=others,
        )
        joined_by_task = self.task.join(Table(joined, [*columns, "actual"]), inputs, self.joining)
        folder = self.engine.materialise("prepare/bucket", joined=joined_by_task, has_id=self.dataset.has_id)
        return self.measuring.join(folder, inputs["predictions"]) if self.task.measures else folder

    def _disputed(self, dropped: Path | None, votes: str | None) -> str | None:
        """The ids that must not get `default_label`, since a label of theirs is quarantined or tied."""
        name = self.dataset.defaulted_input
        if self.dataset.default_label is None or not (name or votes):
            return None
        return sql.subquery(
            "prepare/disputed",
            rejected=self.engine.attach([self.staged.folder / name / "rejected"]) if name else None,
            votes=votes,
            dropped=self.engine.attach([dropped]) if dropped else None,
        )

    def _unsteady(self, name: str, staged: str) -> set[str]:
        """Among an input's features, and those that are derived from them."""
        input = self.dataset.inputs[name]
        if not input.repeats or not (columns := input.aliases("feature")):
            return set()
        shares = self.engine.collect("prepare/unsteady", staged=staged, columns=columns).row(0, named=True)
        found = {alias for alias, share in shares.items() if (share or 0) > MOST_UNSTEADY}
        roots = {root for root, alias in self.dataset.roots.items() if alias in found}
        return found | {
            alias for alias, rule in self.dataset.late.items() if roots.intersection(rule.roots())
        }

    def _default_label(self, days: Days | None) -> float | None:
        """As staged labels have it. None in the fresh window, whose labels may still come."""
        default, window = self.dataset.default_label, self.dataset.window
        if window and days != window.measured:
            return None
        return code(self.task.class_key(default)) if isinstance(default, str) else default

    def _columns(self, name: str) -> list[_Column]:
        """What an input gives to the example."""
        if name == "reviews":
            return [_Column(alias, alias) for alias in self.measuring.of_reviews]
        input = self.dataset.inputs[name]
        aliases = input.aliases("grade", "fact", "feature")
        if "tagset" in aliases:
            aliases.remove("tagset")
            aliases += self.flags
        columns = [_Column(alias, alias) for alias in aliases]
        if name == "predictions":
            columns += [column for model in self.models for column in self._outputs(model)]
        return columns

    def _outputs(self, model: StagedModel) -> list[_Column]:
        return [
            _Column(c.alias, c.of(model.number).alias, model.code) for c in self.task.carried_outputs(model)
        ]

    def _side(self, name: str, staged: str, predictions: str) -> _Side:
        if name == "reviews":
            return _Side(name, self.measuring.reviews(staged, predictions))
        input = self.dataset.inputs[name]
        if name == "predictions" and self._holds_only_a_few_models():
            return _Side(name, self._side_by_side(staged))
        if self.flags and "tagset" in input.fields:
            staged = sql.subquery("prepare/flagged", staged=staged, tagsets=self.tagsets)
        template = "prepare/grouped" if input.repeats else "prepare/single"
        rows = sql.subquery(template, input=name, staged=staged, columns=self._columns(name))
        adds_examples = name == self.dataset.labels_from and self.task.labels_add_examples(
            bool(self.dataset.window)
        )
        return _Side(name, rows, "full" if adds_examples else "left")

    def _holds_only_a_few_models(self) -> bool:
        """Whether the predictions have a row for each of a few models, with nothing in it but outputs."""
        others = self.dataset.inputs["predictions"].aliases("key", "fact", "feature")
        few = 1 < len(self.models) <= FEW_MODELS
        return few and not (others or self.dataset.slots or self.dataset.weights)

    def _side_by_side(self, staged: str) -> str:
        sides = []
        for model in sorted(self.models, key=lambda model: model.code or 0):
            name = f"model_{model.number}"
            rows = sql.subquery(
                "prepare/single", input=name, staged=model.rows_in(staged), columns=self._outputs(model)
            )
            sides.append(_Side(name, rows))
        columns = ["k1", "k2", *(column.alias for column in self._columns("predictions"))]
        return sql.subquery("prepare/side_by_side", columns=columns, models=sides)

    def _with_rules(self, folders: list[Path]) -> list[Path]:
        """The joined rows, with the columns that had to wait for the join."""
        target = self.engine.folder / self.engine.alias("ruled")
        target.mkdir()
        files = [file for folder in folders for file in sorted(folder.glob("*.parquet"))]
        work = functools.partial(_apply_rules, self.dataset.late, self.dataset.roots)
        list(self.engine.map(work, [(file, target / str(number)) for number, file in enumerate(files)]))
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
